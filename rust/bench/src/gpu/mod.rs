//! The codecs that run on the GPU. cuDF's tables stay in its memory, and Kudo records go to the host, as in RAPIDS.

mod clock;
mod copy;
mod nvcomp;
mod ours;
mod pool;
mod resident;
mod to_host;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use shufflepack_cuda::Gpu;
use shufflepack_format::Format;
use shufflepack_format::stock::ChunkSize;

use self::nvcomp::{CudfSequence, KernelsAlone, Library};
use self::resident::Resident;
use crate::codec::Codec;
use crate::trial::Trial;
use crate::workload::Workload;

pub struct GpuCodecs {
    gpu: Gpu,
    nvcomp_path: PathBuf,
    /// Opened when one of its codecs is first asked for.
    nvcomp: OnceCell<Result<Library>>,
}

impl GpuCodecs {
    pub fn new(gpu: Gpu, nvcomp_path: &Path) -> GpuCodecs {
        GpuCodecs { gpu, nvcomp_path: nvcomp_path.into(), nvcomp: OnceCell::new() }
    }

    fn nvcomp(&self) -> Result<&Library> {
        let opened = self.nvcomp.get_or_init(|| Library::open(&self.nvcomp_path));
        opened.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    pub fn prepare<'a>(&'a self, codec: Codec, workload: &'a Workload) -> Result<Box<dyn Trial + 'a>> {
        if workload.is_of_streams() {
            let copy = to_host::Plain::new(&self.gpu, workload)?;
            return Ok(match codec {
                Codec::Copy => Box::new(copy),
                Codec::Shufflepack => Box::new(to_host::Sealed::new(copy)?),
                _ => Box::new(to_host::ThenOnOneCore { copy, codec: crate::spark::prepare(codec, workload)? }),
            });
        }
        let resident = || Resident::new(&self.gpu, workload);
        let peer = |algorithm| KernelsAlone::new(self.nvcomp()?, algorithm, resident()?);
        Ok(match codec {
            Codec::Shufflepack => Box::new(ours::Ours::new(resident()?, Format::Frame)?),
            Codec::ShufflepackLz4 => Box::new(ours::Ours::new(resident()?, Format::Lz4(ChunkSize::default()))?),
            Codec::Copy => Box::new(copy::PlainCopy::new(resident()?)?),
            Codec::NvcompLz4 => Box::new(peer(nvcomp::LZ4)?),
            Codec::NvcompLz4Cudf => Box::new(CudfSequence::new(peer(nvcomp::LZ4)?)?),
            Codec::NvcompCascaded => Box::new(peer(nvcomp::CASCADED)?),
            Codec::NvcompZstd => Box::new(peer(nvcomp::ZSTD)?),
            Codec::NvcompAns => Box::new(peer(nvcomp::ANS)?),
            Codec::NvcompBitcomp => Box::new(peer(nvcomp::BITCOMP)?),
            Codec::Liblz4 | Codec::Zstd1 | Codec::Zstd3 => bail!("it does not run on the GPU"),
        })
    }
}
