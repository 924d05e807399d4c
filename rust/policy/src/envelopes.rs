//! Which Kudo records are compressed on the GPU, and how many at a time.

/// A shorter record gains too little, and does better with the CPU codec, whose headers are smaller.
pub const LEAST_RECORD_BYTES: u64 = 4 << 10;
/// The same for a record of fewer bytes than these for each column.
pub const LEAST_COLUMN_BYTES: u64 = 128;

/// A shorter text is copied to an aligned place first. Shifting it as it is read would take longer than that.
pub const LEAST_IN_PLACE_TEXT_BYTES: u32 = 32 << 10;

/// The records that are compressed at a time come to about this, unless one alone is longer.
pub const WAVE_BYTES: u64 = 128 << 20;
/// What a piece counts for in that, besides its bytes: about its bookkeeping in scratch.
pub const PIECE_WEIGHT_BYTES: u64 = 256;
