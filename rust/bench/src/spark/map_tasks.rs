//! Shuffles rows as map tasks would. The length of a block decides much of the ratio, so a task is never cut short:
//! where one is larger than the sample may be, some of its partitions are left out.

use anyhow::Result;
use arrow_array::{RecordBatch, UInt64Array};
use arrow_select::interleave::interleave_record_batch;
use arrow_select::take::take_record_batch;
use shufflepack_cudf_fixtures::KudoSplit;
use shufflepack_format::kudo::Schema;

use super::unsafe_rows::UnsafeRows;
use super::{Executor, LEAST_STREAM_BYTES, Sample};
use crate::layout::Layout;
use crate::names::counted;
use crate::rows::{Batches, lay_out, partition_of_each_row};
use crate::workload::Stream;

/// How some rows are to be shuffled.
pub struct MapTasks<'a> {
    pub layout: Layout,
    pub key: &'a [String],
    pub partitions: usize,
    /// Without it, one task takes as many rows as fill the sample.
    pub task_rows: Option<u64>,
    pub executor: Executor,
    /// Whether the first task alone is wanted, as one batch for the GPU.
    pub is_one_batch: bool,
}

impl MapTasks<'_> {
    /// At most about `size` bytes of the blocks. `row_count` is that of all the `batches`, if it is known.
    pub fn sample(&self, batches: Batches, row_count: Option<u64>, size: u64) -> Result<Sample> {
        let mut rows = RowSupply { batches, rest: None, has_ended: false };
        let mut streams = Vec::new();
        let mut room = size as f64;
        let mut read_rows = 0;
        let mut sampled_rows = 0;
        let mut first_task_rows = None;
        let mut kudo_schema = Schema::default();
        loop {
            let task = self.run_task(&mut rows, room)?;
            let is_last = task.is_full || rows.has_ended || self.is_one_batch;
            // What room is left would give a later task shorter blocks than it has.
            if task.is_cut_short && !streams.is_empty() {
                break;
            }
            read_rows += task.read_rows;
            first_task_rows.get_or_insert(task.read_rows);
            sampled_rows += task.row_counts.iter().sum::<usize>();
            room -= task.held_bytes;
            if let (Layout::Kudo, Some(kept)) = (self.layout, task.batches.first()) {
                kudo_schema = Schema::from_cudf(KudoSplit::new(&lay_out(&kept.batch)?, []).schema);
            }
            streams.extend(self.write_blocks(task)?);
            if is_last {
                break;
            }
        }

        let row_count = row_count.or(rows.has_ended.then_some(read_rows));
        let of_all = row_count.map_or(String::new(), |count| format!(" of {count}"));
        let mut notes = vec![
            format!("Sampled: {}{of_all}, from the start (--size).", counted(sampled_rows, "row")),
            format!(
                "Assumed: a map task sends {} (--task-rows) to {} (--partitions).",
                counted(first_task_rows.unwrap_or(0) as usize, "row"),
                counted(self.partitions, "partition")
            ),
            "Assumed: every row is shuffled, with no filter, join or aggregate before.".into(),
        ];
        notes.extend((!self.is_one_batch).then(|| self.executor.to_string()));
        Ok(Sample { streams, kudo_schema, scale: row_count.map(|count| count as f64 / sampled_rows as f64), notes })
    }

    fn run_task(&self, rows: &mut RowSupply, room: f64) -> Result<Task> {
        let mut task = Task::new(self.partitions);
        let task_rows = self.task_rows.unwrap_or(u64::MAX);
        while task.read_rows < task_rows
            && let Some(batch) = rows.next(task_rows - task.read_rows)?
        {
            task.read_rows += batch.num_rows() as u64;
            let partitions = partition_of_each_row(&batch, self.key, self.partitions)?;
            let kept = Hashed { batch, partitions }.within(task.row_counts.len())?;
            let bytes = self.encode(&kept.batch, &[0, kept.batch.num_rows()])?[0].len();
            task.add(kept, bytes);

            task.is_full |= task.held_bytes >= room;
            if task.is_full && (self.task_rows.is_none() || !task.shrink_to(room)?) {
                task.is_cut_short = true;
                break;
            }
        }
        Ok(task)
    }

    fn write_blocks(&self, task: Task) -> Result<Vec<Stream>> {
        let mut places = vec![Vec::new(); task.row_counts.len()];
        for (batch, kept) in task.batches.iter().enumerate() {
            let rows = kept.partitions.iter().enumerate().filter(|&(_, &partition)| partition < task.row_counts.len());
            rows.for_each(|(row, &partition)| places[partition].push((batch, row)));
        }
        let places = places.concat();
        if places.is_empty() {
            return Ok(Vec::new());
        }
        let sorted =
            interleave_record_batch(&task.batches.iter().map(|kept| &kept.batch).collect::<Vec<_>>(), &places)?;

        let mut row_offsets = vec![0];
        for count in task.row_counts.iter().filter(|&&count| count > 0) {
            row_offsets.push(row_offsets[row_offsets.len() - 1] + count);
        }
        let blocks = self.encode(&sorted, &row_offsets)?;
        // The partitions that were left out are taken to be like the others.
        let partition_bytes = (0..self.partitions).map(|index| task.bytes[index % task.bytes.len()] as u64);
        let own_bytes = task.bytes.iter().filter(|&&bytes| bytes > 0.0);
        let windows = own_bytes.map(|&bytes| self.executor.windows(bytes as u64, partition_bytes.clone()));
        Ok(blocks.into_iter().zip(windows).map(|(bytes, windows)| Stream { bytes, windows }).collect())
    }

    /// One block for each range between `row_offsets`.
    fn encode(&self, batch: &RecordBatch, row_offsets: &[usize]) -> Result<Vec<Vec<u8>>> {
        let columns = lay_out(batch)?;
        if self.layout == Layout::Kudo {
            let KudoSplit { records, offsets, .. } = KudoSplit::new(&columns, row_offsets.iter().copied());
            return Ok(offsets.windows(2).map(|ends| records[ends[0] as usize..ends[1] as usize].to_vec()).collect());
        }
        let rows = UnsafeRows::new(batch.schema_ref().fields(), &columns);
        Ok(row_offsets.windows(2).map(|ends| rows.write(ends[0]..ends[1])).collect())
    }
}

struct RowSupply {
    batches: Batches,
    /// Of a batch in which a task ended.
    rest: Option<RecordBatch>,
    has_ended: bool,
}

impl RowSupply {
    fn next(&mut self, most_rows: u64) -> Result<Option<RecordBatch>> {
        let Some(batch) = self.rest.take().map(Ok).or_else(|| self.batches.next()).transpose()? else {
            self.has_ended = true;
            return Ok(None);
        };
        let count = most_rows.min(batch.num_rows() as u64) as usize;
        self.rest = (count < batch.num_rows()).then(|| batch.slice(count, batch.num_rows() - count));
        Ok(Some(batch.slice(0, count)))
    }
}

/// Some rows, with the partition of each.
struct Hashed {
    batch: RecordBatch,
    partitions: Vec<usize>,
}

impl Hashed {
    /// Those in the first `count` partitions.
    fn within(&self, count: usize) -> Result<Hashed> {
        let kept = (0..).zip(&self.partitions).filter(|&(_, &partition)| partition < count);
        let (rows, partitions): (Vec<u64>, _) = kept.unzip();
        Ok(Hashed { batch: take_record_batch(&self.batch, &UInt64Array::from(rows))?, partitions })
    }
}

/// What is kept of one task's rows.
#[derive(Default)]
struct Task {
    read_rows: u64,
    batches: Vec<Hashed>,
    /// What the batches still hold of partitions that have been left out.
    stale_bytes: f64,
    /// Of each partition that is kept, which are the first ones.
    row_counts: Vec<usize>,
    /// About how long each of those is.
    bytes: Vec<f64>,
    /// How much of the sample's size they take.
    held_bytes: f64,
    is_full: bool,
    is_cut_short: bool,
}

impl Task {
    fn new(partitions: usize) -> Task {
        Task { row_counts: vec![0; partitions], bytes: vec![0.0; partitions], ..Task::default() }
    }

    fn add(&mut self, kept: Hashed, batch_bytes: usize) {
        let row_bytes = batch_bytes as f64 / kept.partitions.len() as f64;
        for &partition in &kept.partitions {
            self.held_bytes -= charge(self.bytes[partition]);
            self.row_counts[partition] += 1;
            self.bytes[partition] += row_bytes;
            self.held_bytes += charge(self.bytes[partition]);
        }
        self.batches.push(kept);
    }

    /// Leaves out the last partitions, but never all that have rows. Returns whether the rest fit.
    fn shrink_to(&mut self, room: f64) -> Result<bool> {
        let first_with_rows = self.row_counts.iter().position(|&count| count > 0).unwrap_or(0);
        while self.held_bytes > room && self.row_counts.len() > first_with_rows + 1 {
            self.row_counts.pop();
            let bytes = self.bytes.pop().unwrap_or(0.0);
            self.held_bytes -= charge(bytes);
            self.stale_bytes += bytes;
        }
        if self.stale_bytes > room / 2.0 {
            self.stale_bytes = 0.0;
            for kept in &mut self.batches {
                *kept = kept.within(self.row_counts.len())?;
            }
        }
        Ok(self.held_bytes <= room)
    }
}

/// How much of the sample's size a block takes.
fn charge(block_bytes: f64) -> f64 {
    if block_bytes > 0.0 { block_bytes.max(LEAST_STREAM_BYTES as f64) } else { 0.0 }
}
