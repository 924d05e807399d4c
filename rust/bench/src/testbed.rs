use anyhow::Result;
use bytesize::ByteSize;
use shufflepack_cuda::Gpu;

use crate::codec::Codec;
use crate::gpu::GpuCodecs;
use crate::layout::Layout;
use crate::options::Options;
use crate::trial::Trial;
use crate::workload::Workload;

/// A device to measure on.
pub enum Device {
    /// A GPU that the calling thread has opened.
    Gpu(Gpu),
    /// The core that the calling thread runs on, with the processor's make and model for the report.
    Cpu(String),
}

/// A device, with what the options mean for it.
pub struct Testbed {
    /// "gpu" or "cpu".
    pub device: &'static str,
    pub hardware: String,
    /// The most uncompressed bytes in a batch.
    pub size: u64,
    /// The one that rows get.
    pub layout: Layout,
    gpu: Option<GpuCodecs>,
}

impl Testbed {
    pub fn new(device: Device, options: &Options) -> Result<Testbed> {
        // The CPU's codecs take Kudo records too, and 200 of 2 MiB are enough to fill a card.
        let gpu_size = if options.layout() == Some(Layout::Kudo) { ByteSize::mib(400) } else { ByteSize::gib(1) };
        Ok(match device {
            Device::Gpu(gpu) => Testbed {
                device: "gpu",
                hardware: gpu.name()?,
                size: options.size.unwrap_or(gpu_size).as_u64(),
                layout: options.layout().unwrap_or(Layout::Cudf),
                gpu: Some(GpuCodecs::new(gpu, &options.nvcomp)),
            },
            Device::Cpu(model) => Testbed {
                device: "cpu",
                hardware: format!("one core of {model}"),
                size: options.size.unwrap_or(ByteSize::mib(64)).as_u64(),
                layout: options.layout().unwrap_or(Layout::Rows),
                gpu: None,
            },
        })
    }

    pub fn has_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    /// Whether it has the codec for that layout, or with none for shuffle files.
    pub fn runs(&self, codec: Codec, layout: Option<Layout>) -> bool {
        match (&self.gpu, layout) {
            (Some(_), Some(Layout::Cudf)) => !codec.is_cpu_peer(),
            (None, Some(Layout::Cudf)) => codec.is_ours() || codec.is_cpu_peer(),
            (Some(_), Some(Layout::Kudo)) => codec.is_sparks() || codec == Codec::Copy,
            (Some(_), _) => false,
            (None, _) => codec.is_sparks(),
        }
    }

    /// Puts the workload in place, and allocates what the codec needs, as a memory pool would have it ready.
    pub fn prepare<'a>(&'a self, codec: Codec, workload: &'a Workload) -> Result<Box<dyn Trial + 'a>> {
        match &self.gpu {
            Some(gpu) => gpu.prepare(codec, workload),
            None if workload.is_of_streams() => crate::spark::prepare(codec, workload),
            None => crate::cpu::prepare(codec, workload),
        }
    }
}
