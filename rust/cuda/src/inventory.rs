//! What the driver says of itself and its GPUs.

use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR,
};
use cudarc::driver::{DriverError, result};
use shufflepack_format::Result;

use crate::driver::{self, During};

/// The installed CUDA driver.
#[derive(Clone, Debug)]
pub struct Driver {
    /// The newest CUDA that it runs, as major and minor. The kernels need 12.0.
    pub cuda_version: (i32, i32),
    /// In the order of their ordinals.
    pub gpus: Vec<GpuProperties>,
}

/// One GPU that the driver shows to this process.
#[derive(Clone, Debug)]
pub struct GpuProperties {
    /// What the driver calls it.
    pub name: String,
    /// As major and minor. The kernels need 7.0.
    pub compute_capability: (i32, i32),
    /// All of its memory, used or not.
    pub memory_bytes: u64,
}

impl Driver {
    /// Starts the driver and asks it. This opens no context, and so takes no device memory.
    pub fn open() -> Result<Driver> {
        let cuda_version = driver::cuda_version()?;
        let gpus = result::device::get_count().and_then(|count| (0..count).map(properties).collect());
        Ok(Driver { cuda_version, gpus: gpus.during("listing the GPUs")? })
    }
}

fn properties(ordinal: i32) -> Result<GpuProperties, DriverError> {
    use result::device::{get, get_attribute, get_name, total_mem};
    let device = get(ordinal)?;
    // SAFETY: the device came from the driver.
    let (major, minor, bytes) =
        unsafe { (get_attribute(device, MAJOR)?, get_attribute(device, MINOR)?, total_mem(device)?) };
    Ok(GpuProperties { name: get_name(device)?, compute_capability: (major, minor), memory_bytes: bytes as u64 })
}
