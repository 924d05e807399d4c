//! shufflepack on the GPU: a whole batch of device buffers a call, on the caller's stream and in the caller's memory.
//!
//! A call makes a few launches however many buffers it has. It waits on the host once, or twice if it takes LZ4.
//!
//! ```no_run
//! # use shufflepack_cuda::*;
//! # use shufflepack_format::{Format, Result};
//! # fn run(gpu: &Gpu, tables: &[Table]) -> Result<()> {
//! let plan = CompressPlan::new(tables, Format::Frame)?; // host arithmetic only
//! let mut scratch = gpu.allocate(plan.scratch_bytes())?;
//! let encoded = Codec::current()?.compress(plan, scratch.slice_mut(), Stream::PER_THREAD)?; // waits
//! let mut frames = encoded.lengths().iter().map(|&length| gpu.allocate(length)).collect::<Result<Vec<_>>>()?;
//! encoded.write_to(&mut frames.iter_mut().map(DeviceBuffer::slice_mut).collect::<Vec<_>>())?;
//! # Ok(()) }
//! ```
//!
//! `examples/round_trip.rs` is a whole program. [`Gpu`] is for programs that have no allocator of their own.

mod abi;
mod codec;
mod compress;
mod context;
mod decompress;
mod driver;
mod envelope;
mod event;
mod gpu;
mod image;
mod inventory;
mod memory;
mod module;
mod pinned;
mod scratch;
mod staging;
mod stream;

pub use codec::Codec;
pub use compress::{CompressPlan, Encoded, PieceInput, Table};
pub use decompress::{DecompressPlan, PieceOutput, Transfer};
pub use envelope::{OpenPlan, SealPlan};
pub use event::Event;
pub use gpu::{DeviceBuffer, Gpu};
pub use image::MACHINE_CODE;
pub use inventory::{Driver, GpuProperties};
pub use memory::{DeviceSlice, DeviceSliceMut};
pub use pinned::PinnedBuffer;
pub use shufflepack_policy::envelopes::WAVE_BYTES;
pub use stream::Stream;
