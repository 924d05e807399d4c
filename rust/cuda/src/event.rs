//! What a benchmark needs: the device's own clock, and a plain copy to compare with.

use std::marker::PhantomData;
use std::time::Duration;

use cudarc::driver::{result, sys};
use shufflepack_format::Result;

use crate::driver::During;
use crate::{DeviceSlice, Gpu, Stream};

/// A moment in a stream's work, by the device's clock.
#[derive(Debug)]
pub struct Event<'a> {
    handle: sys::CUevent,
    gpu: PhantomData<&'a Gpu>,
}

impl Gpu {
    /// An event that is yet to be recorded.
    pub fn event(&self) -> Result<Event<'_>> {
        let handle = result::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT).during("creating an event")?;
        Ok(Event { handle, gpu: PhantomData })
    }

    /// Queues a copy of `source` to the start of `target` on [`Stream::PER_THREAD`].
    pub fn copy(&self, source: DeviceSlice, target: DeviceSlice) -> Result<()> {
        let (target, bytes) = (target.part(0, source.bytes())?, source.bytes() as usize);
        // SAFETY: both slices are that long, and are freed only after the work that is queued on them.
        unsafe { result::memcpy_dtod_async(target.address(), source.address(), bytes, Stream::PER_THREAD.0) }
            .during("copying on the device")
    }
}

impl Event<'_> {
    /// Makes this the moment at which `stream` finishes what is now queued.
    pub fn record(&self, stream: Stream) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        unsafe { result::event::record(self.handle, stream.0) }.during("recording an event")
    }

    /// Waits for this event, and returns how long after `earlier` it came.
    pub fn since(&self, earlier: &Event) -> Result<Duration> {
        // SAFETY: both events are alive.
        let milliseconds = unsafe {
            result::event::synchronize(self.handle).and_then(|()| result::event::elapsed(earlier.handle, self.handle))
        };
        Ok(Duration::from_secs_f64(f64::from(milliseconds.during("timing the queued work")?.max(0.0)) / 1e3))
    }
}

impl Drop for Event<'_> {
    fn drop(&mut self) {
        // SAFETY: this value owns the event.
        let destroyed = unsafe { result::event::destroy(self.handle) }.during("destroying an event");
        destroyed.unwrap_or_else(|error| log::warn!("{error}"));
    }
}
