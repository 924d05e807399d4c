//! A device and plain allocations on it, for programs that do not run inside RAPIDS.

use std::marker::PhantomData;

use cudarc::driver::{result, sys};
use shufflepack_format::Result;

use crate::driver::{self, During};
use crate::{DeviceSlice, Stream};

/// A GPU whose primary context is current on this thread.
#[derive(Debug)]
pub struct Gpu {
    device: sys::CUdevice,
    on_this_thread: PhantomData<*const ()>,
}

impl Gpu {
    /// Makes the primary context of device `ordinal` current. It is kept for the life of the process.
    pub fn open(ordinal: u16) -> Result<Gpu> {
        driver::initialise()?;
        let device = result::device::get(ordinal.into()).during("finding the GPU")?;
        // SAFETY: the device came from the driver, and the context is never released.
        unsafe { result::primary_ctx::retain(device).and_then(|context| result::ctx::set_current(context)) }
            .during("opening the GPU")?;
        Ok(Gpu { device, on_this_thread: PhantomData })
    }

    /// What the driver calls the device.
    pub fn name(&self) -> Result<String> {
        result::device::get_name(self.device).during("naming the GPU")
    }

    /// Allocates `bytes`, which hold anything at first.
    pub fn allocate(&self, bytes: u64) -> Result<DeviceBuffer<'_>> {
        let address = match bytes {
            0 => 0,
            // SAFETY: the memory is only ever seen as bytes.
            _ => unsafe { result::malloc_sync(bytes as usize) }.during(&format!("allocating {bytes} bytes"))?,
        };
        Ok(DeviceBuffer { address, bytes, gpu: PhantomData })
    }

    /// Allocates a buffer and queues a copy of `bytes` to it on [`Stream::PER_THREAD`].
    pub fn upload(&self, bytes: &[u8]) -> Result<DeviceBuffer<'_>> {
        let buffer = self.allocate(bytes.len() as u64)?;
        Stream::PER_THREAD.upload(bytes, buffer.slice())?;
        Ok(buffer)
    }
}

/// Owned device memory. Dropping it waits for the device and frees it.
#[derive(Debug)]
pub struct DeviceBuffer<'a> {
    address: u64,
    bytes: u64,
    gpu: PhantomData<&'a Gpu>,
}

impl DeviceBuffer<'_> {
    /// Borrows all of it.
    pub fn slice(&self) -> DeviceSlice<'_> {
        // SAFETY: it lives as long as the borrow, and `cuMemFree` waits for the work that uses it.
        unsafe { DeviceSlice::from_raw(self.address, self.bytes) }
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
            let freed = unsafe { result::free_sync(self.address) }.during("freeing memory");
            freed.unwrap_or_else(|error| log::warn!("{error}"));
        }
    }
}
