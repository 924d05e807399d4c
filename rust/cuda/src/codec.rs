use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

use cudarc::driver::{result, sys};
use parking_lot::Mutex;
use shufflepack_format::{Error, Result};

use crate::Stream;
use crate::driver::{self, During};

/// A link to `kernels/`, which `cargo package` replaces with the file.
const PTX: &str = concat!(include_str!("../shufflepack.ptx"), "\0");

const WARP_THREADS: u32 = 32;
/// `kBlockThreads` of `kernels/block.cuh`.
const BLOCK_THREADS: u32 = 256;

/// The entries of the PTX.
const NAMES: [&CStr; 9] = [
    c"encode_tiles",
    c"build_string_dictionaries",
    c"build_codebooks",
    c"encode_stock_chunks",
    c"measure_tables",
    c"fill_frames",
    c"fill_stock_buffers",
    c"open_buffers",
    c"decode_buffers",
];

#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    EncodeTiles,
    BuildStringDictionaries { threads: u32 },
    BuildCodebooks,
    EncodeStockChunks,
    MeasureTables,
    FillFrames,
    FillStockBuffers,
    OpenBuffers,
    DecodeBuffers,
}

impl Kernel {
    /// Its place in [`NAMES`], and the threads of a block.
    fn entry(self) -> (usize, u32) {
        match self {
            Kernel::EncodeTiles => (0, WARP_THREADS),
            Kernel::BuildStringDictionaries { threads } => (1, threads),
            Kernel::BuildCodebooks => (2, BLOCK_THREADS),
            Kernel::EncodeStockChunks => (3, WARP_THREADS),
            Kernel::MeasureTables => (4, BLOCK_THREADS),
            Kernel::FillFrames => (5, BLOCK_THREADS),
            Kernel::FillStockBuffers => (6, BLOCK_THREADS),
            Kernel::OpenBuffers => (7, BLOCK_THREADS),
            Kernel::DecodeBuffers => (8, WARP_THREADS),
        }
    }
}

/// The handles of a loaded module's entries.
type Functions = [usize; NAMES.len()];

/// The kernels, loaded into the context that is current on this thread.
#[derive(Clone, Copy, Debug)]
pub struct Codec {
    functions: Functions,
    on_this_thread: PhantomData<*const ()>,
}

impl Codec {
    /// The codec for this thread's current context. The first call in a context loads the kernels, for good.
    pub fn current() -> Result<Codec> {
        // By the context's ID, which unlike its handle is never used again.
        static LOADED: Mutex<BTreeMap<u64, Functions>> = Mutex::new(BTreeMap::new());

        driver::require_cuda_12(driver::cuda_version()?)?;
        let context = result::ctx::get_current().during("finding the current context")?;
        let context = context.ok_or_else(|| Error::Device("no CUDA context is current on this thread".into()))?;
        let mut id = 0;
        // SAFETY: the context is current, so it is alive.
        unsafe { sys::cuCtxGetId(context, &mut id) }.result().during("identifying the context")?;

        let mut loaded = LOADED.lock();
        let functions = match loaded.get(&id) {
            Some(&functions) => functions,
            None => *loaded.entry(id).or_insert(load_kernels()?),
        };
        Ok(Codec { functions, on_this_thread: PhantomData })
    }

    /// Queues `block_count` blocks of a kernel, if there are any.
    ///
    /// # Safety
    /// `arguments` must start with the kernel's, each widened to 64 bits, and describe memory as the kernel expects.
    pub(crate) unsafe fn launch<const N: usize>(
        &self,
        kernel: Kernel,
        block_count: u32,
        stream: Stream,
        mut arguments: [u64; N],
    ) -> Result<()> {
        if block_count == 0 {
            return Ok(());
        }
        let (entry, threads) = kernel.entry();
        let (function, grid, block) = (self.functions[entry] as sys::CUfunction, (block_count, 1, 1), (threads, 1, 1));
        // CUDA's hosts are little-endian, so a 32-bit parameter finds its value at the same address.
        let mut pointers = arguments.each_mut().map(|argument| std::ptr::from_mut(argument).cast::<c_void>());
        // SAFETY: the module is never unloaded, and the caller answers for the arguments.
        unsafe { result::launch_kernel(function, grid, block, 0, stream.0, &mut pointers) }.during("launching a kernel")
    }
}

fn load_kernels() -> Result<Functions> {
    // SAFETY: the PTX ends in a NUL.
    let module = unsafe { result::module::load_data(PTX.as_ptr().cast()) }.during("loading the kernels")?;
    let mut functions = Functions::default();
    for (function, name) in functions.iter_mut().zip(NAMES) {
        // SAFETY: the module was just loaded.
        *function = unsafe { result::module::get_function(module, name.into()) }.during("finding a kernel")? as usize;
    }
    log::debug!("loaded {} kernels", functions.len());
    Ok(functions)
}

/// Checks that the tiles or blocks of a batch can be numbered, and launched as one grid.
pub fn grid_count(count: u64) -> Result<u32> {
    let too_many = |_| Error::InvalidArgument(format!("a batch of {count} tiles exceeds the limit of {}", i32::MAX));
    i32::try_from(count).map(i32::cast_unsigned).map_err(too_many)
}
