//! Compresses and decompresses batches that lie back to back in host memory, on either device.

mod cpu;
mod gpu;

use shufflepack_cpu::{Codec, Simd};
use shufflepack_cuda::Gpu;
use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Encodings, Format, Layout, Position, Result};

use self::gpu::GpuEngine;
use crate::options::{DeviceChoice, FIRST_GPU};

/// One buffer of a batch to compress.
pub struct Part {
    pub layout: Layout,
    pub position: Position,
}

/// One buffer of a batch to decompress.
#[derive(Clone, Copy)]
pub struct Lengths {
    pub compressed: u64,
    pub uncompressed: u64,
}

pub trait Engine {
    /// Compresses the `parts` that make up `input`, and returns the results back to back.
    fn compress(&mut self, input: &[u8], parts: &[Part], format: Format) -> Result<Vec<u8>>;

    /// Decompresses the `buffers` that make up `input`, and returns the results back to back.
    fn decompress(&mut self, input: &[u8], buffers: &[Lengths], chunk_size: ChunkSize) -> Result<Vec<u8>>;
}

/// The device that engines run on.
#[derive(Clone, Copy)]
pub enum Device {
    Cpu,
    Gpu { ordinal: u16 },
}

impl Device {
    pub fn choose(choice: DeviceChoice) -> Result<Device> {
        let Some(gpu) = choice.open_gpu()? else {
            log::info!("running on the CPU");
            return Ok(Device::Cpu);
        };
        log::info!("running on the GPU: {}", gpu.name()?);
        Ok(Device::Gpu { ordinal: FIRST_GPU })
    }

    /// An engine for the calling thread, which chooses only among `allowed`.
    pub fn engine(self, allowed: Encodings) -> Result<Box<dyn Engine>> {
        Ok(match self {
            Device::Cpu => Box::new(Codec::with(allowed, Simd::best())),
            Device::Gpu { ordinal } => Box::new(GpuEngine { gpu: Gpu::open(ordinal)?, allowed }),
        })
    }

    /// How many uncompressed bytes of a stream an engine takes in one call.
    pub fn batch_bytes(self) -> u64 {
        match self {
            // Enough to outweigh waking a thread, and little enough to stay in its cache.
            Device::Cpu => 1 << 20,
            // Enough to outweigh allocating device memory. The threads' batches fill the card together.
            Device::Gpu { .. } => 8 << 20,
        }
    }
}
