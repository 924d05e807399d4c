//! Opens the CUDA driver, finds the functions that we call, and puts their errors into words.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use libloading::Library;
use shufflepack_format::{Error, Result};

/// Only the driver installs this name. `libcuda.so` is also that of a toolkit's stub, in which every call fails.
const LIBRARY_NAME: &str = "libcuda.so.1";

/// A context, module, function, stream or event: a pointer that only the driver follows.
pub type Handle = usize;

macro_rules! entry_points {
    ($($name:ident($($parameter:ident: $type:ty),* $(,)?);)*) => {
        /// The driver's functions, by their exported names.
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter: $type),*) -> Status,)*
        }

        impl Api {
            fn find(library: &'static Library) -> Result<Api> {
                // SAFETY: the types are those of `cuda.h`.
                unsafe { Ok(Api { $($name: function(library, stringify!($name))?,)* }) }
            }
        }
    };
}

// All are in CUDA 12.0.
entry_points! {
    cuInit(flags: u32);
    cuGetErrorName(status: Status, name: &mut *const c_char);
    cuDriverGetVersion(version: &mut i32);

    cuDeviceGetCount(count: &mut i32);
    cuDeviceGet(device: &mut i32, ordinal: i32);
    cuDeviceGetName(name: *mut u8, capacity: i32, device: i32);
    cuDeviceGetAttribute(value: &mut i32, attribute: u32, device: i32);
    cuDeviceTotalMem_v2(bytes: &mut usize, device: i32);

    cuDevicePrimaryCtxRetain(context: &mut Handle, device: i32);
    cuCtxSetCurrent(context: Handle);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: &mut Handle);
    cuCtxGetCurrent(context: &mut Handle);
    cuCtxGetId(context: Handle, id: &mut u64);

    cuMemAlloc_v2(address: &mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(start: &mut *mut u8, bytes: usize, flags: u32);
    cuMemcpyHtoDAsync_v2(target: u64, source: *const u8, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(target: *mut u8, source: u64, bytes: usize, stream: Handle);
    cuMemcpyDtoDAsync_v2(target: u64, source: u64, bytes: usize, stream: Handle);
    cuStreamSynchronize(stream: Handle);

    cuModuleLoadData(module: &mut Handle, image: *const u8);
    cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    cuLaunchKernel(
        function: Handle,
        grid_x: u32, grid_y: u32, grid_z: u32,
        block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32,
        stream: Handle,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void,
    );

    cuEventCreate(event: &mut Handle, flags: u32);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventQuery(event: Handle);
    cuEventSynchronize(event: Handle);
    cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle);
    cuEventDestroy_v2(event: Handle);
}

/// Never closed. It is kept here and not leaked, as LeakSanitizer would fail every fuzzing run of the kernels.
static LIBRARY: OnceLock<Library> = OnceLock::new();
/// Set before the driver is started, so that it can name the error with which that fails.
static API: OnceLock<Api> = OnceLock::new();

/// The started driver. The first call's outcome holds for the life of the process.
pub fn api() -> Result<&'static Api> {
    static STARTED: OnceLock<Result<&Api>> = OnceLock::new();
    STARTED.get_or_init(start).clone()
}

fn start() -> Result<&'static Api> {
    // SAFETY: the driver's initialisers ask nothing of the caller.
    let library = unsafe { Library::new(LIBRARY_NAME) }.map_err(|error| {
        let cause = std::error::Error::source(&error).unwrap_or(&error);
        Error::Device(format!("no CUDA driver is installed ({cause})"))
    })?;
    let library = LIBRARY.get_or_init(|| library);

    // First, as an old driver's version says more than the name of a function that it lacks.
    // SAFETY: the type is that of `cuda.h`.
    let (major, minor) = ask_version(unsafe { function(library, "cuDriverGetVersion") }?)?;
    if major < 12 {
        return Err(Error::Device(format!("the driver runs CUDA {major}.{minor}, and the kernels need 12.0 (R525)")));
    }

    let api = Api::find(library)?;
    let api = API.get_or_init(|| api);
    // SAFETY: it may be called at any time, and again.
    unsafe { (api.cuInit)(0) }.during("starting the driver")?;
    Ok(api)
}

/// # Safety
/// `F` must be the function's type.
unsafe fn function<F: Copy>(library: &'static Library, name: &str) -> Result<F> {
    // SAFETY: the caller answers for the type, and the library is never closed.
    let symbol = unsafe { library.get::<F>(name) };
    symbol.map(|symbol| *symbol).map_err(|_| Error::Device(format!("{LIBRARY_NAME} has no function {name}")))
}

/// The newest CUDA that the driver runs, as major and minor.
pub fn cuda_version() -> Result<(i32, i32)> {
    ask_version(api()?.cuDriverGetVersion)
}

fn ask_version(get_version: unsafe extern "C" fn(&mut i32) -> Status) -> Result<(i32, i32)> {
    let mut version = 0;
    // SAFETY: it only writes to `version`, and needs no started driver.
    unsafe { get_version(&mut version) }.during("asking for the driver's version")?;
    Ok((version / 1000, version % 1000 / 10))
}

/// A `CUresult`. It is no enum, because each release of the driver adds values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[repr(transparent)]
pub struct Status(u32);

impl Status {
    const SUCCESS: Status = Status(0);
    const STUB_LIBRARY: Status = Status(34);
    pub const NOT_READY: Status = Status(600);

    /// Names the step at which the driver failed, if it did.
    pub fn during(self, step: &str) -> Result<()> {
        match self {
            Status::SUCCESS => Ok(()),
            // A stub cannot even name its error.
            Status::STUB_LIBRARY => Err(Error::Device(format!("{LIBRARY_NAME} is a toolkit's stub, not the driver"))),
            Status(number) => {
                let name = self.name().unwrap_or_else(|| format!("error {number}"));
                Err(Error::Device(format!("CUDA failed while {step}: {name}")))
            }
        }
    }

    fn name(self) -> Option<String> {
        let mut name = std::ptr::null();
        // SAFETY: it only writes to `name`, and needs no started driver.
        let is_known = unsafe { (API.get()?.cuGetErrorName)(self, &mut name) } == Status::SUCCESS;
        // SAFETY: the name of a known error is a static string.
        is_known.then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }
}
