//! Compresses and decompresses batches that lie back to back in host memory, on either device.

mod cpu;
mod gpu;

use shufflepack_cpu::{Codec, Simd};
use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Encodings, Format, Layout, Position, Result};

use self::gpu::GpuEngine;
use crate::options::Device;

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
    /// How many uncompressed bytes of a stream to take in one call.
    fn batch_bytes(&self) -> u64;

    /// Compresses the `parts` that make up `input`, and returns the results back to back.
    fn compress(&mut self, input: &[u8], parts: &[Part], format: Format) -> Result<Vec<u8>>;

    /// Decompresses the `buffers` that make up `input`, and returns the results back to back.
    fn decompress(&mut self, input: &[u8], buffers: &[Lengths], chunk_size: ChunkSize) -> Result<Vec<u8>>;
}

/// An engine that chooses only among `allowed`.
pub fn open(device: Device, allowed: Encodings) -> Result<Box<dyn Engine>> {
    Ok(match device.open_gpu()? {
        Some(gpu) => {
            log::info!("running on the GPU: {}", gpu.name()?);
            Box::new(GpuEngine { gpu, allowed })
        }
        None => {
            log::info!("running on the CPU");
            Box::new(Codec::with(allowed, Simd::best()))
        }
    })
}
