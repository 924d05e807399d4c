//! A device and plain allocations on it, for programs that do not run inside RAPIDS.

use std::marker::PhantomData;

use shufflepack_format::Result;

use crate::context::ContextId;
use crate::driver::{self, Handle};
use crate::{DeviceSlice, DeviceSliceMut, Stream, inventory};

/// A GPU whose primary context is current on this thread.
///
/// While another context is, as after opening another GPU, it and its buffers are refused. Opening it again ends that.
#[derive(Debug)]
pub struct Gpu {
    device: i32,
    context_handle: Handle,
    pub(crate) context: ContextId,
    on_this_thread: PhantomData<*const ()>,
}

impl Gpu {
    /// Makes the primary context of device `ordinal` current. It is kept for the life of the process.
    pub fn open(ordinal: u16) -> Result<Gpu> {
        let api = driver::api()?;
        let device = inventory::device(ordinal.into())?;
        let mut context_handle = 0;
        // SAFETY: the device came from the driver, and the context is never released.
        unsafe {
            (api.cuDevicePrimaryCtxRetain)(&mut context_handle, device).during("opening the GPU")?;
            (api.cuCtxSetCurrent)(context_handle).during("opening the GPU")?;
        }
        Ok(Gpu { device, context_handle, context: ContextId::current()?, on_this_thread: PhantomData })
    }

    /// What the driver calls the device.
    pub fn name(&self) -> Result<String> {
        inventory::name(self.device)
    }

    /// Allocates `bytes`, which hold anything at first.
    pub fn allocate(&self, bytes: u64) -> Result<DeviceBuffer<'_>> {
        self.context.require_current()?;
        let mut address = 0;
        if bytes > 0 {
            // SAFETY: it only writes to `address`.
            unsafe { (driver::api()?.cuMemAlloc_v2)(&mut address, bytes as usize) }
                .during(&format!("allocating {bytes} bytes"))?;
        }
        Ok(DeviceBuffer { address, bytes, gpu: self })
    }

    /// Allocates a buffer and copies `bytes` to it on [`Stream::PER_THREAD`].
    pub fn upload(&self, bytes: &[u8]) -> Result<DeviceBuffer<'_>> {
        let mut buffer = self.allocate(bytes.len() as u64)?;
        Stream::PER_THREAD.upload(bytes, buffer.slice_mut())?;
        Ok(buffer)
    }

    /// Frees in this GPU's context whichever is current, so that the driver waits for the right work.
    ///
    /// # Safety
    /// `address` must come from [`Self::allocate`], and never be used again.
    unsafe fn free(&self, address: u64) -> Result<()> {
        let api = driver::api()?;
        let step = "freeing memory";
        // SAFETY: the context is never released, and the caller answers for the address.
        unsafe {
            (api.cuCtxPushCurrent_v2)(self.context_handle).during(step)?;
            let freed = (api.cuMemFree_v2)(address).during(step);
            (api.cuCtxPopCurrent_v2)(&mut 0).during(step).and(freed)
        }
    }
}

/// Owned device memory. Dropping it waits for the device and frees it.
#[derive(Debug)]
pub struct DeviceBuffer<'a> {
    address: u64,
    bytes: u64,
    gpu: &'a Gpu,
}

impl DeviceBuffer<'_> {
    /// Borrows all of it for reading.
    pub fn slice(&self) -> DeviceSlice<'_> {
        // SAFETY: it lives as long as the borrow, writing takes `&mut self`, and `cuMemFree` waits for queued work.
        unsafe { DeviceSlice::in_context(self.gpu.context, self.address, self.bytes) }
    }

    /// Borrows all of it for writing.
    pub fn slice_mut(&mut self) -> DeviceSliceMut<'_> {
        // SAFETY: every other way to the memory borrows `self`.
        unsafe { DeviceSliceMut::assume_exclusive(self.slice()) }
    }

    /// Borrows it as scratch, after replacing it if it has under `bytes`.
    pub fn at_least(&mut self, bytes: u64) -> Result<DeviceSliceMut<'_>> {
        if self.bytes < bytes {
            *self = self.gpu.allocate(bytes)?;
        }
        Ok(self.slice_mut())
    }

    /// What it holds once the work on [`Stream::PER_THREAD`] is done.
    pub fn download(&self) -> Result<Vec<u8>> {
        Stream::PER_THREAD.download(self.slice())
    }
}

impl Drop for DeviceBuffer<'_> {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: this buffer owns the allocation, and nothing borrows it any more.
            unsafe { self.gpu.free(self.address) }.unwrap_or_else(|error| log::warn!("{error}"));
        }
    }
}
