//! shufflepack on the CPU. It writes and reads the same frames as the GPU codec.
//!
//! ```
//! use shufflepack_cpu::Codec;
//! use shufflepack_format::{Frame, Hint, Kind, Layout, Position};
//!
//! let column: Vec<u8> = (0..10_000i32).flat_map(|row| (row * 7).to_le_bytes()).collect();
//! let hint = Hint { kind: Kind::Int32, start: 0, value_count: None };
//! let layout = Layout::from_hints(vec![hint], column.len() as u64)?;
//!
//! let (mut codec, mut compressed) = (Codec::new(), Vec::new());
//! codec.compress(&column, &layout, Position::ALONE, &mut compressed)?;
//! assert!(compressed.len() < column.len() / 100);
//!
//! let frame = Frame::parse(&compressed)?;
//! let mut restored = vec![0; frame.buffer_bytes() as usize];
//! codec.decompress_frame(&frame, &mut restored)?;
//! assert_eq!(restored, column);
//! # Ok::<(), shufflepack_format::Error>(())
//! ```

#![deny(unsafe_code)]

mod body;
mod choose;
mod codec;
mod decode;
pub mod distinct;
mod encoding;
mod envelope;
mod numbers;
mod piece;
#[allow(unsafe_code)]
mod simd;
pub mod stock;
mod words;

pub use codec::Codec;
pub use encoding::decimals::estimate_exponent;
pub use encoding::symbols::estimate_symbols;
pub use piece::{PieceInput, PieceOutput};
pub use simd::{Simd, bytes_at};
