//! The values of options that several commands share.

use clap::ValueEnum;

/// Where the work is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Device {
    /// The GPU if one opens, else the CPU
    #[default]
    Auto,
    /// The first GPU, or an error
    Gpu,
    /// The CPU, without touching the CUDA driver
    Cpu,
}

impl Device {
    /// The GPU to use, or `None` for the CPU.
    pub fn open_gpu(self) -> shufflepack_format::Result<Option<shufflepack_cuda::Gpu>> {
        let open = || shufflepack_cuda::Gpu::open(0);
        match self {
            Device::Auto => Ok(open().inspect_err(|error| log::info!("no GPU: {error}")).ok()),
            Device::Gpu => open().map(Some),
            Device::Cpu => Ok(None),
        }
    }
}

/// A compressed format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum FormatName {
    /// shufflepack's own frames
    #[default]
    Frame,
    /// One buffer of LZ4 chunks in cuDF's framing, as RAPIDS' lz4 codec has it
    Lz4,
}
