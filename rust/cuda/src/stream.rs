use bytemuck::Pod;
use cudarc::driver::{result, sys};
use shufflepack_format::Result;

use crate::DeviceSlice;
use crate::driver::{self, During};

/// A borrowed CUDA stream.
///
/// It stays on its thread, because the per-thread handle that RAPIDS passes names another stream on every other.
#[derive(Clone, Copy, Debug)]
pub struct Stream(pub(crate) sys::CUstream);

impl Stream {
    /// The calling thread's own stream.
    pub const PER_THREAD: Stream = Stream(std::ptr::without_provenance_mut(2));

    /// Borrows a `CUstream` or `cudaStream_t`.
    ///
    /// # Safety
    /// The stream must belong to the current context and outlive every use of the result.
    pub unsafe fn from_raw(handle: u64) -> Stream {
        Stream(handle as sys::CUstream)
    }

    /// Waits for all the work that is queued.
    pub fn wait(self) -> Result<()> {
        driver::initialise()?;
        // SAFETY: the stream is alive, as its constructors require.
        unsafe { result::stream::synchronize(self.0) }.during("running the queued work")
    }

    /// Queues a copy of `values` to the start of `target`. They may be dropped at once.
    pub fn upload<T: Pod>(self, values: &[T], target: DeviceSlice) -> Result<()> {
        let target = target.part(0, size_of_val(values) as u64)?;
        if values.is_empty() {
            return Ok(());
        }
        driver::initialise()?;
        // SAFETY: the target has room, and the driver stages pageable memory before it returns.
        unsafe { result::memcpy_htod_async(target.address(), values, self.0) }.during("copying to the device")
    }

    /// Waits for all the work that is queued, and returns what `source` then holds.
    pub fn download<T: Pod>(self, source: DeviceSlice) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(source.bytes() as usize / size_of::<T>());
        if !values.is_empty() {
            driver::initialise()?;
            // SAFETY: the source is long enough, and `values` is not touched before the wait below.
            unsafe { result::memcpy_dtoh_async(&mut values, source.address(), self.0) }
                .during("copying to the host")?;
        }
        self.wait()?;
        Ok(values)
    }
}
