use std::ops::Range;

use anyhow::{Result, ensure};
use shufflepack_cudf_fixtures::PackedTable;
use shufflepack_format::kudo::Schema;

use crate::spark::Windows;

/// As RAPIDS' memory pool aligns every buffer.
pub const BUFFER_ALIGNMENT: u64 = 256;

/// More than the last-level cache of a GPU, or of the cores around one core.
const BEYOND_CACHES_BYTES: u64 = 256 << 20;

/// What Spark's codec is given between its opening and its closing.
pub struct Stream {
    pub bytes: Vec<u8>,
    pub windows: Windows,
}

/// A batch of streams, or of tables in enough copies that each has left the caches when its turn comes again.
pub struct Workload {
    /// All the copies, back to back.
    pub memory: Vec<u8>,
    pub copies: usize,
    /// Each table's packed metadata.
    pub metadata: Vec<Vec<u8>>,
    /// Those of each stream. It is empty for tables.
    pub windows: Vec<Windows>,
    /// That of the streams, if each is a Kudo record of known columns.
    pub kudo_schema: Schema,
    /// Where the tables lie in the first copy.
    ranges: Vec<Range<usize>>,
}

impl Workload {
    /// Makes no more copies than fit in `size`.
    pub fn new<'t>(tables: impl IntoIterator<Item = &'t PackedTable>, size: u64) -> Workload {
        let mut memory = Vec::new();
        let mut metadata = Vec::new();
        let mut ranges = Vec::new();
        for table in tables {
            ranges.push(memory.len()..memory.len() + table.buffer.len());
            memory.extend_from_slice(&table.buffer);
            memory.resize(memory.len().next_multiple_of(BUFFER_ALIGNMENT as usize), 0);
            metadata.push(table.metadata.clone());
        }
        let copies = (size.min(BEYOND_CACHES_BYTES) as usize / memory.len()).max(1);
        let memory = if copies > 1 { memory.repeat(copies) } else { memory };
        Workload { memory, copies, metadata, windows: Vec::new(), kudo_schema: Schema::default(), ranges }
    }

    /// One copy, as our codec learns from the streams that it has met.
    pub fn of_streams(streams: Vec<Stream>, kudo_schema: Schema) -> Workload {
        let windows = streams.iter().map(|stream| stream.windows).collect();
        let buffers = streams.into_iter().map(|stream| PackedTable { buffer: stream.bytes, metadata: Vec::new() });
        Workload { windows, kudo_schema, ..Workload::new(&buffers.collect::<Vec<_>>(), 0) }
    }

    pub fn is_of_streams(&self) -> bool {
        !self.windows.is_empty()
    }

    pub fn table_count(&self) -> usize {
        self.ranges.len()
    }

    /// The uncompressed bytes of one batch.
    pub fn bytes(&self) -> u64 {
        self.ranges.iter().map(|range| range.len() as u64).sum()
    }

    /// Where a copy lies in [`Self::memory`].
    pub fn span(&self, copy: usize) -> Range<usize> {
        let length = self.memory.len() / self.copies;
        copy * length..(copy + 1) * length
    }

    /// Where each table of a copy lies in [`Self::memory`].
    pub fn ranges(&self, copy: usize) -> impl Iterator<Item = Range<usize>> {
        let start = self.span(copy).start;
        self.ranges.iter().map(move |range| start + range.start..start + range.end)
    }

    /// Memory to decompress into. It differs from the tables in every byte, so a byte left unwritten shows.
    pub fn blank_memory(&self) -> Vec<u8> {
        self.memory.iter().map(|byte| !byte).collect()
    }

    /// Checks that `restored` holds every table where [`Self::memory`] does.
    pub fn verify(&self, restored: &[u8]) -> Result<()> {
        for (table, range) in (0..self.copies).flat_map(|copy| self.ranges(copy).enumerate()) {
            ensure!(restored[range.clone()] == self.memory[range], "table {table} did not come back as it was");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn workload(size: u64) -> Workload {
        let table = PackedTable { buffer: vec![7; 300], metadata: Vec::new() };
        Workload::new([&table, &table], size)
    }

    #[test]
    fn a_small_batch_is_copied_to_fill_the_size() {
        assert_eq!(workload(100).copies, 1);
        assert_eq!(workload(3500).copies, 3);
        assert!(workload(3500).ranges(2).eq([2048..2348, 2560..2860]));
    }

    #[test]
    fn one_wrong_byte_in_any_copy_fails_the_round_trip() {
        let workload = workload(3500);
        let mut restored = workload.memory.clone();
        assert!(workload.verify(&restored).is_ok());
        restored[2859] = workload.blank_memory()[2859];
        assert_eq!(workload.verify(&restored).unwrap_err().to_string(), "table 1 did not come back as it was");
    }
}
