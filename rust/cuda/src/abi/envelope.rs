//! What the host tells the kernels that take Kudo records apart and put them together.

/// A warp's share of a move. A multiple of 4, so that no word of offsets is cut.
pub const MOVE_WARP_BYTES: u32 = 8 << 10;
/// Each lane of a walk holds the row count of one depth. Deeper lists are misread, which costs only ratio.
pub const MAX_WALKED_DEPTH: u32 = 31;

with_cuda_twin! {
    /// A record that reaches at least a word past its head.
    pub struct WalkTask {
        pub record: u64,
        pub bytes: u64,
    }
}

with_cuda_twin! {
    /// A copy of at least one byte. Its source is its target, or else overlaps no target of its launch.
    pub struct Move {
        pub source: u64,
        pub target: u64,
        pub bytes: u64,
        /// Added to each word. Unless it is 0, the bytes are whole words.
        pub addend: u32,
        /// The warps of this move and of those before it.
        pub end_warp: u32,
    }
}
