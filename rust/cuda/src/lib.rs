//! shufflepack on the GPU: a whole batch of device buffers a call, on the caller's stream and in the caller's memory.
//!
//! A call makes a fixed number of launches and copies however many buffers it has, and waits on the host once.
//!
//! ```no_run
//! # use shufflepack_cuda::*;
//! # use shufflepack_format::{Format, Result};
//! # fn run(gpu: &Gpu, tables: &[Table]) -> Result<()> {
//! let plan = CompressPlan::new(tables, Format::Frame)?; // host arithmetic only
//! let scratch = gpu.allocate(plan.scratch_bytes())?;
//! let encoded = Codec::current()?.compress(plan, scratch.slice(), Stream::PER_THREAD)?; // the only wait
//! let frames = encoded.lengths().iter().map(|&length| gpu.allocate(length)).collect::<Result<Vec<_>>>()?;
//! encoded.write_to(&frames.iter().map(DeviceBuffer::slice).collect::<Vec<_>>())?;
//! # Ok(()) }
//! ```
//!
//! `examples/round_trip.rs` is a whole program. [`Gpu`] is for programs that have no allocator of their own.

mod codec;
mod compress;
mod decompress;
mod driver;
mod event;
mod gpu;
mod inventory;
mod memory;
mod scratch;
mod stream;

pub use codec::Codec;
pub use compress::{CompressPlan, Encoded, Table};
pub use decompress::{DecompressPlan, Transfer};
pub use event::Event;
pub use gpu::{DeviceBuffer, Gpu};
pub use inventory::{Driver, GpuProperties};
pub use memory::DeviceSlice;
pub use stream::Stream;
