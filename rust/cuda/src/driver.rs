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

pub trait During<T> {
    /// Names the step at which the driver failed.
    fn during(self, step: &str) -> Result<T>;
}

impl<T> During<T> for Result<T, DriverError> {
    fn during(self, step: &str) -> Result<T> {
        self.map_err(|error| Error::Device(format!("CUDA failed while {step}: {:?}", error.0)))
    }
}
