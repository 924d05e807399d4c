use std::marker::PhantomData;

use shufflepack_format::{Error, Result};

/// Borrowed device memory, at any alignment. Dropping it frees nothing.
#[derive(Clone, Copy, Debug)]
pub struct DeviceSlice<'a> {
    address: u64,
    bytes: u64,
    owner: PhantomData<&'a ()>,
}

impl<'a> DeviceSlice<'a> {
    /// Borrows `bytes` of device memory at `address`.
    ///
    /// # Safety
    /// The memory must belong to the current context. It must stay allocated for `'a`, and after that be freed only
    /// in the order of the stream on which it was used.
    pub unsafe fn from_raw(address: u64, bytes: u64) -> Self {
        DeviceSlice { address, bytes, owner: PhantomData }
    }

    /// The address of its first byte.
    pub fn address(self) -> u64 {
        self.address
    }

    /// Its length.
    pub fn bytes(self) -> u64 {
        self.bytes
    }

    /// The `bytes` that start at `offset`.
    pub fn part(self, offset: u64, bytes: u64) -> Result<DeviceSlice<'a>> {
        if offset.checked_add(bytes).is_none_or(|end| end > self.bytes) {
            let message = format!("{bytes} bytes at offset {offset} do not fit in a device buffer of {}", self.bytes);
            return Err(Error::InvalidArgument(message));
        }
        Ok(DeviceSlice { address: self.address + offset, bytes, owner: PhantomData })
    }
}
