//! The columns of a stream's frame, as "Columns" in `docs/streams.md` specifies them.
//!
//! A [`ColumnWriter`] takes bitmaps, numbers and strings, and a [`ColumnReader`] gives them back in the same order.
//! Neither knows what they mean. Short columns are coded at once, into the frame's descriptor. Long columns of numbers
//! become tiles, on either device, and text goes through zstd or symbols.

#![forbid(unsafe_code)]

mod arena;
pub mod bitmap;
mod cost;
mod frame_codec;
mod hex;
mod numbers;
mod reader;
mod sections;
mod span;
mod strings;
mod writer;
mod zstd;

pub use self::cost::{Costs, Unread};
pub use self::frame_codec::FrameCodec;
pub use self::numbers::MAX_ENTRIES;
pub use self::reader::{ColumnReader, ReadColumns};
pub use self::sections::{SectionWriter, TextChoices};
pub use self::span::{Span, copy_at_least};
pub use self::strings::Strings;
pub use self::writer::{ColumnWriter, Work};
pub use self::zstd::{ZstdReader, ZstdWriter};
