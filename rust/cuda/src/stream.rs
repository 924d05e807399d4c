use std::marker::PhantomData;

use bytemuck::Pod;
use shufflepack_format::{Error, Result};

use crate::driver::{self, Handle};
use crate::{DeviceSlice, DeviceSliceMut};

/// A borrowed CUDA stream.
///
/// It stays on its thread, because the per-thread handle that RAPIDS passes names another stream on every other.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    pub(crate) handle: Handle,
    on_this_thread: PhantomData<*const ()>,
}

impl Stream {
    /// The calling thread's own stream.
    pub const PER_THREAD: Stream = Stream { handle: 2, on_this_thread: PhantomData };

    /// Borrows a `CUstream` or `cudaStream_t`.
    ///
    /// # Safety
    /// The stream must outlive every use of the result, and belong to the context that is then current. Work may still
    /// be queued when a borrow of device memory ends, so the caller must order this stream with any other on which the
    /// same memory is used. That includes [`Self::PER_THREAD`], which [`DeviceBuffer`](crate::DeviceBuffer) uses.
    pub unsafe fn from_raw(handle: u64) -> Stream {
        Stream { handle: handle as Handle, on_this_thread: PhantomData }
    }

    /// Waits for all the work that is queued.
    pub fn wait(self) -> Result<()> {
        // SAFETY: the stream is alive, as its constructors require.
        unsafe { (driver::api()?.cuStreamSynchronize)(self.handle) }.during("running the queued work")
    }

    /// Copies `values` to the start of `target` after the work that is queued, and waits for that.
    pub fn upload<T: Pod>(self, values: &[T], target: DeviceSliceMut) -> Result<()> {
        let target = target.part(0, size_of_val(values) as u64)?;
        // SAFETY: the values outlive the wait. The driver would read them after this call if they are pinned.
        unsafe { self.queue_upload(values.as_ptr().cast(), target) }?;
        self.wait()
    }

    /// Queues a copy of `source` to the start of `target`.
    pub(crate) fn copy(self, source: DeviceSlice, target: DeviceSliceMut) -> Result<()> {
        let target = target.part(0, source.bytes())?;
        let bytes = source.bytes() as usize;
        source.loan().join(target.loan())?.require_current()?;
        // SAFETY: both slices are that long, cannot overlap, and are freed only after the work that is queued on them.
        unsafe { (driver::api()?.cuMemcpyDtoDAsync_v2)(target.address(), source.address(), bytes, self.handle) }
            .during("copying on the device")
    }

    /// Waits for all the work that is queued, and returns what `source` then holds.
    pub fn download<T: Pod>(self, source: DeviceSlice) -> Result<Vec<T>> {
        let mut values: Vec<T> = bytemuck::zeroed_vec(source.bytes() as usize / size_of::<T>());
        self.download_to(source.part(0, size_of_val(&values[..]) as u64)?, &mut values)?;
        Ok(values)
    }

    /// The same, to the start of `target`.
    pub fn download_to<T: Pod>(self, source: DeviceSlice, target: &mut [T]) -> Result<()> {
        if source.bytes() > size_of_val(target) as u64 {
            let message = format!("{} bytes do not fit in a host buffer of {}", source.bytes(), size_of_val(target));
            return Err(Error::InvalidArgument(message));
        }
        // SAFETY: the target has room for the source, and is not touched before the wait.
        unsafe { self.queue_download(source, target.as_mut_ptr().cast()) }?;
        self.wait()
    }

    /// # Safety
    /// `source` must have as many bytes as `target`, and they must last unchanged until the copy has run.
    pub(crate) unsafe fn queue_upload(self, source: *const u8, target: DeviceSliceMut) -> Result<()> {
        target.loan().require_current()?;
        if target.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the target is borrowed for writing, and the caller answers for the source.
        unsafe { (driver::api()?.cuMemcpyHtoDAsync_v2)(target.address(), source, target.bytes() as usize, self.handle) }
            .during("copying to the device")
    }

    /// # Safety
    /// `target` must have room for `source`, and last untouched until the copy has run.
    pub(crate) unsafe fn queue_download(self, source: DeviceSlice, target: *mut u8) -> Result<()> {
        source.loan().require_current()?;
        if source.bytes() == 0 {
            return Ok(());
        }
        // SAFETY: the source is borrowed, and the caller answers for the target.
        unsafe { (driver::api()?.cuMemcpyDtoHAsync_v2)(target, source.address(), source.bytes() as usize, self.handle) }
            .during("copying to the host")
    }
}
