//! The one writer and the one reader of the streams that `docs/streams.md` specifies.
//!
//! Neither does any I/O, and neither holds any bytes. A [`Writer`] or a [`Reader`] is a stream's place among its
//! frames. The scratch is in an [`Encoder`] or a [`Decoder`], of which one serves all the streams of a thread.
//!
//! ```
//! use shufflepack_cpu::{Codec, Simd};
//! use shufflepack_format::Encodings;
//! use shufflepack_stream::{Decoder, Encoder, Next, Reader, Supply, Writer};
//!
//! // Rows of one field: a length, the null bits and a word.
//! let row = |key: u64| [&16u32.to_be_bytes()[..], &[0; 8], &key.to_le_bytes()].concat();
//! let rows: Vec<u8> = (0..1000).flat_map(row).collect();
//!
//! let (mut codec, mut compressed) = (Codec::new(), Vec::new());
//! let Next::Frame(stretch) = Writer::default().next(&rows, Supply::Ended) else { unreachable!() };
//! Encoder::new(Simd::best(), Encodings::ALL).encode(&mut codec, &stretch, &rows, &mut compressed)?;
//! assert!(stretch.position.last && compressed.len() < 100);
//!
//! let (mut reader, mut decoder, mut restored) = (Reader::default(), Decoder::new(Simd::best()), Vec::new());
//! assert_eq!(reader.start_frame(&compressed)?, compressed.len());
//! decoder.decode(&mut codec, &reader.end_frame(&compressed)?, &mut restored)?;
//! reader.end_input()?;
//! assert_eq!(restored, rows);
//! # Ok::<(), shufflepack_format::Error>(())
//! ```

#![forbid(unsafe_code)]

mod decoder;
mod encoder;
mod reader;
mod repeats;
mod speed;
mod texture;
mod verdicts;
pub mod workers;
mod writer;

pub use decoder::{Decoded, Decoder};
pub use encoder::{Encoder, Stretch};
pub use reader::{AnyFrame, HEADER_BYTES, Reader};
pub use shufflepack_arrange::{ColumnCost, Cutter, Holds, LEAST_WINDOW_BYTES, MOST_WINDOW_BYTES, Shape};
pub use shufflepack_columns::FrameCodec;
pub use writer::{Next, Supply, Writer};
