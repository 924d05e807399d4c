//! The shufflepack format, as `docs/format.md` specifies it: what the CPU and GPU codecs have in common.
//!
//! A buffer is cut into pieces by a [`Layout`], each piece into tiles, and the coded tiles make one [`Frame`].

// The one exception reads a flatbuffer, for which that crate has no safe call.
#![deny(unsafe_code)]

pub mod checksum;
pub mod codebook;
mod cudf;
mod encodings;
mod error;
pub mod frame;
mod kind;
pub mod kudo;
mod layout;
mod limit;
pub mod numbers;
pub mod plane;
mod position;
pub mod reference;
pub mod stock;
pub mod stream_frame;
pub mod survey;
pub mod tile;
pub mod varint;
mod version;
pub mod words;

pub use cudf::LayoutReader;
pub use encodings::Encodings;
pub use error::{Error, Result};
pub use frame::{Frame, Header};
pub use kind::Kind;
pub use layout::{Hint, Layout, Piece};
pub use limit::{MAX_FRAME_BYTES, within_limit};
pub use position::{Arrangement, Position};
pub use version::{MAGIC, Version};

/// The longest buffer that one frame holds, 15 GiB, so that 32 bits count the words of any frame.
pub const MAX_BUFFER_BYTES: u64 = 15 << 30;

/// The most pieces in one frame.
pub const MAX_PIECES: usize = 1 << 18;

/// Refuses a buffer that is longer than [`MAX_BUFFER_BYTES`].
pub fn check_buffer_bytes(bytes: u64) -> Result<()> {
    if bytes > MAX_BUFFER_BYTES {
        return Err(Error::InvalidArgument(format!(
            "a buffer of {bytes} bytes exceeds the limit of {MAX_BUFFER_BYTES}"
        )));
    }
    Ok(())
}

/// What a compressor writes. A decompressor tells the two apart by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// A shufflepack frame.
    #[default]
    Frame,
    /// LZ4 chunks in cuDF's framing, which nvCOMP reads. It has no checksum.
    Lz4(stock::ChunkSize),
}

impl Format {
    /// The most bytes that compressing a buffer with this layout can give.
    pub fn max_compressed_bytes(self, layout: &Layout) -> u64 {
        match self {
            Format::Frame => layout.max_frame_bytes(),
            Format::Lz4(chunk_size) => chunk_size.max_compressed_bytes(layout.buffer_bytes()),
        }
    }
}
