//! Spreads batches over threads, and collects the results in order.

use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::{panic, thread};

use anyhow::Result;
use shufflepack_format::Encodings;

use crate::engine::{Device, Engine};

/// Threads that each have an engine of their own, which no other thread may use.
#[derive(Clone, Copy)]
pub struct Workers {
    pub device: Device,
    pub allowed: Encodings,
    pub count: NonZeroUsize,
}

impl Workers {
    /// Passes each of `batches` through `work` to `write`, and stops at the first error in that order.
    ///
    /// The workers take turns. So no more than a few batches for each are in memory, and the output does not depend on
    /// their timing, although an engine learns from the batches that it has had.
    pub fn run<Batch: Send>(
        self,
        batches: impl Iterator<Item = Result<Batch>>,
        work: impl Fn(&mut dyn Engine, Batch) -> Result<Vec<u8>> + Sync,
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        thread::scope(|scope| {
            let start_worker = |_| {
                let ((to_worker, inbox), (outbox, from_worker)) = (sync_channel(1), sync_channel(1));
                let work = &work;
                scope.spawn(move || self.serve(inbox, work, outbox));
                (to_worker, from_worker)
            };
            let (to_workers, from_workers): (Vec<_>, Vec<_>) = (0..self.count.get()).map(start_worker).unzip();
            let writer = scope.spawn(move || {
                from_workers.iter().cycle().map_while(|worker| worker.recv().ok()).try_for_each(|bytes| write(&bytes?))
            });

            for (batch, worker) in batches.zip(to_workers.iter().cycle()) {
                let is_error = batch.is_err();
                if worker.send(batch).is_err() || is_error {
                    break;
                }
            }
            drop(to_workers);
            writer.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
        })
    }

    /// Returns when there are no more batches, or the writer has stopped.
    fn serve<Batch>(
        self,
        inbox: Receiver<Result<Batch>>,
        work: impl Fn(&mut dyn Engine, Batch) -> Result<Vec<u8>>,
        outbox: SyncSender<Result<Vec<u8>>>,
    ) {
        let mut engine = None;
        for batch in inbox {
            let outcome = match engine.get_or_insert_with(|| self.device.engine(self.allowed)) {
                Ok(engine) => batch.and_then(|batch| work(engine.as_mut(), batch)),
                Err(error) => Err(error.clone().into()),
            };
            if outbox.send(outcome).is_err() {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::Duration;

    use anyhow::{anyhow, ensure};

    use super::*;

    const COUNT: usize = 4;
    const WORKERS: Workers =
        Workers { device: Device::Cpu, allowed: Encodings::ALL, count: NonZeroUsize::new(COUNT).unwrap() };

    #[test]
    fn all_workers_run_at_once_and_the_order_is_kept() {
        let (all_busy, mut written) = (Barrier::new(COUNT), Vec::<u8>::new());
        let work = |_: &mut dyn Engine, batch: u8| {
            all_busy.wait();
            thread::sleep(Duration::from_millis(u64::from(12 - batch)));
            Ok(vec![batch])
        };
        WORKERS.run((0..12).map(Ok), work, |bytes| Ok(std::io::Write::write_all(&mut written, bytes)?)).unwrap();
        assert!(written.into_iter().eq(0..12));
    }

    #[test]
    fn the_earliest_error_is_the_one_reported() {
        let batches = (0..).map(|batch| if batch < 7 { Ok(batch) } else { Err(anyhow!("reading {batch}")) });
        let work = |_: &mut dyn Engine, batch: u8| {
            ensure!(batch < 5, "coding {batch}");
            Ok(Vec::new())
        };
        assert_eq!(WORKERS.run(batches, work, |_| Ok(())).unwrap_err().to_string(), "coding 5");
    }

    #[test]
    fn a_stalled_writer_stalls_an_endless_input() {
        let taken = AtomicUsize::new(0);
        let batches = std::iter::repeat_with(|| Ok(taken.fetch_add(1, Ordering::Relaxed)));
        let stall = |_: &[u8]| {
            thread::sleep(Duration::from_millis(200));
            Err(anyhow!("full"))
        };
        assert!(WORKERS.run(batches, |_, _| Ok(Vec::new()), stall).is_err());
        assert!(taken.into_inner() <= 5 * COUNT);
    }
}
