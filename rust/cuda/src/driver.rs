//! Finds the CUDA driver and puts its errors into words.

use std::sync::OnceLock;

use cudarc::driver::{DriverError, result, sys};
use shufflepack_format::{Error, Result};

/// Must come before any other call into the driver, because cudarc panics where there is none.
pub fn initialise() -> Result<()> {
    static OUTCOME: OnceLock<Result<()>> = OnceLock::new();
    let start = || {
        // SAFETY: this only opens the driver's library, as the calls that follow would.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::Device("no CUDA driver is installed (libcuda.so.1 was not found)".into()));
        }
        result::init().during("starting the driver")
    };
    OUTCOME.get_or_init(start).clone()
}

/// The newest CUDA that the driver runs, as major and minor.
pub fn cuda_version() -> Result<(i32, i32)> {
    initialise()?;
    let mut version = 0;
    // SAFETY: it only writes to `version`.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result().during("asking for the driver's version")?;
    Ok((version / 1000, version % 1000 / 10))
}

/// An older driver cannot load the PTX, and lacks calls for which cudarc would panic.
pub fn require_cuda_12((major, minor): (i32, i32)) -> Result<()> {
    if major < 12 {
        return Err(Error::Device(format!("the driver runs CUDA {major}.{minor}, and the kernels need 12.0 (R525)")));
    }
    Ok(())
}

pub trait During<T> {
    /// Names the step at which the driver failed.
    fn during(self, step: &str) -> Result<T>;
}

impl<T> During<T> for Result<T, DriverError> {
    fn during(self, step: &str) -> Result<T> {
        self.map_err(|error| Error::Device(format!("CUDA failed while {step}: {:?}", error.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_before_cuda_12_is_refused_by_its_version() {
        assert!(require_cuda_12((11, 4)).unwrap_err().to_string().contains("CUDA 11.4"));
        assert!(require_cuda_12((12, 0)).is_ok());
    }
}
