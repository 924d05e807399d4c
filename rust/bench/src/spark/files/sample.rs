//! Takes the same fraction of the bytes all along the files, so that each shuffle counts as much as it weighs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use anyhow::{Error, Result, bail, ensure};
use bytesize::ByteSize;

use super::block::{BlockReader, DataFile, WrittenBy};
use super::find::{MapOutput, ShuffleFiles};
use crate::names::counted;
use crate::spark::{Executor, LEAST_STREAM_BYTES, Sample};
use crate::workload::Stream;

/// How far the files expand is learnt by trying a fraction, so many times at most.
const MOST_ATTEMPTS: usize = 6;
/// The part of the size that a new fraction aims at.
const AIM: f64 = 0.8;
/// Long blocks are cut short, so that a sample has about this many places or more.
const LEAST_PLACES: f64 = 16.0;
/// It opens about this many files at most, however many there are.
const MOST_FILES: f64 = 4096.0;

impl ShuffleFiles {
    /// All the streams, or a sample of at most about `size` uncompressed bytes.
    pub fn sample(&self, size: u64, executor: Executor) -> Result<Sample> {
        let total_bytes: u64 = self.outputs.iter().map(|output| output.bytes).sum();
        ensure!(total_bytes > 0, "its shuffle files are all empty");
        let mut reader = BlockReader::new();
        let mut fraction = (size as f64 / total_bytes as f64).min(1.0);
        let mut attempts_left = MOST_ATTEMPTS;
        loop {
            let mut attempt = Attempt::new(fraction, total_bytes, size, executor);
            attempt.run(self, &mut reader);
            attempts_left -= 1;
            let is_too_small = fraction < 1.0 && attempt.used_bytes < size / 2;
            if attempts_left == 0 || attempt.streams.is_empty() || !(attempt.is_full() || is_too_small) {
                return attempt.into_sample(self, total_bytes);
            }
            let fitting_bytes = attempt.stored_bytes as f64 * size as f64 / attempt.used_bytes as f64;
            let readable_bytes = total_bytes - attempt.unreadable_bytes;
            fraction = (AIM * fitting_bytes / readable_bytes as f64).min(1.0);
        }
    }
}

/// One pass over the files.
struct Attempt<'a> {
    fraction: f64,
    /// That fraction of all the files' bytes.
    wanted_bytes: f64,
    size: u64,
    executor: Executor,
    /// How far the sample lags behind its fraction of the stored bytes so far.
    owed_bytes: f64,
    streams: Vec<Stream>,
    /// What they took in the files.
    stored_bytes: u64,
    /// How much of the size they take.
    used_bytes: u64,
    codecs: BTreeSet<WrittenBy>,
    /// By cause.
    unreadable: BTreeMap<String, Vec<&'a MapOutput>>,
    unreadable_bytes: u64,
}

impl<'a> Attempt<'a> {
    fn new(fraction: f64, total_bytes: u64, size: u64, executor: Executor) -> Self {
        Attempt {
            fraction,
            wanted_bytes: fraction * total_bytes as f64,
            size,
            executor,
            owed_bytes: 0.0,
            streams: Vec::new(),
            stored_bytes: 0,
            used_bytes: 0,
            codecs: BTreeSet::new(),
            unreadable: BTreeMap::new(),
            unreadable_bytes: 0,
        }
    }

    fn is_full(&self) -> bool {
        self.used_bytes >= self.size
    }

    fn run(&mut self, files: &'a ShuffleFiles, reader: &mut BlockReader) {
        for output in files.outputs.iter().filter(|output| output.bytes > 0) {
            let owed_bytes = self.owed_bytes + self.fraction * output.bytes as f64;
            if self.fraction < 1.0 && owed_bytes < self.wanted_bytes / MOST_FILES {
                self.owed_bytes = owed_bytes;
                continue;
            }
            let before = (self.owed_bytes, self.streams.len(), self.stored_bytes, self.used_bytes);
            if let Err(error) = self.take_from(files, output, reader) {
                let stream_count;
                (self.owed_bytes, stream_count, self.stored_bytes, self.used_bytes) = before;
                self.streams.truncate(stream_count);
                self.unreadable.entry(cause_of(&error)).or_default().push(output);
                self.unreadable_bytes += output.bytes;
            }
            if self.is_full() {
                return;
            }
        }
    }

    fn take_from(&mut self, files: &ShuffleFiles, output: &MapOutput, reader: &mut BlockReader) -> Result<()> {
        let data = DataFile::open(&output.path)?;
        let offsets = files.offsets(output)?;
        let blocks = || offsets.windows(2).map(|ends| ends[0]..ends[1]);
        for block in blocks().filter(|block| !block.is_empty()) {
            let block_bytes = (block.end - block.start) as f64;
            self.owed_bytes += self.fraction * block_bytes;
            let part_bytes = block_bytes.min(self.owed_bytes.max(self.wanted_bytes / LEAST_PLACES));
            if self.is_full() || self.owed_bytes < part_bytes / 2.0 {
                continue;
            }
            let part = reader.read(&data, block, part_bytes.ceil() as u64, self.size - self.used_bytes)?;
            self.owed_bytes -= part.stored_bytes as f64;
            self.stored_bytes += part.stored_bytes;

            let ratio = part.streams.iter().map(Vec::len).sum::<usize>() as f64 / part.stored_bytes as f64;
            let partition_bytes = blocks().map(|block| (ratio * (block.end - block.start) as f64) as u64);
            let windows = self.executor.windows((ratio * block_bytes) as u64, partition_bytes);
            for bytes in part.streams {
                self.used_bytes += bytes.len().max(LEAST_STREAM_BYTES) as u64;
                self.streams.push(Stream { bytes, windows });
            }
            self.codecs.insert(data.written_by);
        }
        Ok(())
    }

    fn into_sample(self, files: &ShuffleFiles, total_bytes: u64) -> Result<Sample> {
        let bytes_of = |outputs: &[&MapOutput]| outputs.iter().map(|output| output.bytes).sum::<u64>();
        let most_failed = self.unreadable.iter().max_by_key(|(_, outputs)| bytes_of(outputs));
        // The lesser part would say little of the job.
        let lacks_most = self.streams.is_empty() || self.unreadable_bytes > total_bytes / 2;
        if let Some((cause, outputs)) = most_failed.filter(|_| lacks_most) {
            bail!("cannot read {}: {cause}", outputs[0].path.display());
        }
        ensure!(!self.streams.is_empty(), "its shuffle files hold only empty streams");

        let readable_bytes = total_bytes - self.unreadable_bytes;
        let readable_count = files.outputs.len() - self.unreadable.values().map(Vec::len).sum::<usize>();
        let codecs: Vec<_> = self.codecs.iter().map(|codec| codec.name()).collect();
        let scale = readable_bytes as f64 / self.stored_bytes as f64;
        let taken = match self.stored_bytes == readable_bytes {
            true => "All were read".into(),
            false => format!("One byte in {scale:.1} was read, from all over them (--size)"),
        };
        let (outputs, stored) = (counted(readable_count, "map output"), ByteSize(readable_bytes));
        let mut notes = vec![format!("Found: {outputs} of {stored} in all, with {}. {taken}.", codecs.join(" and "))];
        for (cause, outputs) in &self.unreadable {
            let (count, first) = (counted(outputs.len(), "file"), outputs[0].stem.display());
            notes.push(format!("Left out: {count}, such as {first}: {cause}."));
        }
        notes.push(self.executor.to_string());
        Ok(Sample { kudo_schema: Default::default(), streams: self.streams, scale: Some(scale), notes })
    }
}

fn cause_of(error: &Error) -> String {
    match error.downcast_ref().map(io::Error::kind) {
        Some(io::ErrorKind::NotFound) => "Spark has deleted it, as its query or application has ended".into(),
        _ => format!("{error:#}"),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn files_that_vanish_once_they_are_found_are_said_to_be_deleted() {
        let folder = tempfile::tempdir().unwrap();
        let path = |task, extension| folder.path().join(format!("shuffle_0_{task}_0.{extension}"));
        for task in 0..4 {
            fs::write(path(task, "data"), [0; 100]).unwrap();
            fs::write(path(task, "index"), [0, 100].map(u64::to_be_bytes).as_flattened()).unwrap();
        }
        let mut files = ShuffleFiles::default();
        files.add(folder.path()).unwrap();

        fs::remove_file(path(0, "data")).unwrap();
        fs::remove_file(path(1, "index")).unwrap();
        let notes = files.sample(1 << 20, Executor::SMALL).unwrap().notes;
        assert!(notes[1].starts_with("Left out: 2 files, such as shuffle_0_0_0: Spark has deleted it"), "{notes:?}");
        drop(folder);
        assert!(files.sample(1 << 20, Executor::SMALL).err().unwrap().to_string().contains("Spark has deleted it"));
    }
}
