//! The values of options that several commands share.

use clap::ValueEnum;
use shufflepack_cuda::Gpu;
use shufflepack_format::Result;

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
    pub fn open_gpu(self) -> Result<Option<Gpu>> {
        match self {
            Device::Auto => Ok(Gpu::open(0).inspect_err(|error| log::info!("no GPU: {error}")).ok()),
            Device::Gpu => Gpu::open(0).map(Some),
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

/// How `value` is written on the command line.
pub fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().expect("no value is hidden").get_name().into()
}
