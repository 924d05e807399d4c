//! Turns rows, read from files or generated, into partitions of Spark's types, and those into cuDF's tables.

mod columns;
pub mod tpch;

use std::hash::{DefaultHasher, Hasher};

use anyhow::{Context, Result, ensure};
use arrow_array::{RecordBatch, UInt64Array};
use arrow_row::{Row, RowConverter, SortField};
use arrow_select::concat::concat_batches;
use arrow_select::take::take_record_batch;
use shufflepack_cudf_fixtures::{Column, PackedTable, Release};

/// How many rows are generated at a time.
const BATCH_ROWS: usize = 8192;

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>>>;

/// At least one row, in Arrow's layout.
pub struct Rows {
    batch: RecordBatch,
    /// About how long they are as a packed table.
    pub packed_bytes: u64,
}

impl Rows {
    /// Takes `batches`, which have the same columns, until they would pack into `bytes`, or there are no more.
    pub fn collect(batches: impl Iterator<Item = Result<RecordBatch>>, bytes: u64) -> Result<Rows> {
        let mut taken = Vec::new();
        let mut packed_bytes = 0;
        for batch in batches {
            let batch = batch?;
            if batch.num_rows() == 0 {
                continue;
            }
            packed_bytes += pack(&batch)?.buffer.len() as u64;
            taken.push(batch);
            if packed_bytes >= bytes {
                break;
            }
        }
        ensure!(packed_bytes > 0, "it has no rows");
        Ok(Rows { batch: concat_batches(&taken[0].schema(), &taken)?, packed_bytes })
    }

    /// The first rows, as many as pack into about `bytes`.
    pub fn first(&self, bytes: u64) -> Rows {
        let packed_bytes = bytes.min(self.packed_bytes);
        let fraction = packed_bytes as f64 / self.packed_bytes as f64;
        let count = (self.batch.num_rows() as f64 * fraction) as usize;
        Rows { batch: self.batch.slice(0, count.max(1)), packed_bytes }
    }

    /// Splits the rows by a hash of the columns named in `key`, or of the first column, and keeps their order.
    ///
    /// Partitions that get no row are left out, as a shuffle does not send them.
    pub fn partition(&self, key: &[String], count: usize) -> Result<Vec<PackedTable>> {
        let mut partitions = vec![Vec::new(); count];
        for (row, partition) in (0u64..).zip(partition_of_each_row(&self.batch, key, count)?) {
            partitions[partition].push(row);
        }
        let partitions = partitions.into_iter().filter(|rows| !rows.is_empty());
        partitions.map(|rows| pack(&take_record_batch(&self.batch, &UInt64Array::from(rows))?)).collect()
    }
}

/// Keeps the columns of those names, or all if there are none.
pub fn select(batches: Batches, names: Vec<String>) -> Batches {
    if names.is_empty() {
        return batches;
    }
    Box::new(batches.map(move |batch| named_columns(&batch?, &names)))
}

/// By a hash of the columns named in `key`, or of the first column.
pub fn partition_of_each_row(batch: &RecordBatch, key: &[String], count: usize) -> Result<Vec<usize>> {
    ensure!(batch.num_columns() > 0, "it has no columns");
    let key = if key.is_empty() { batch.project(&[0])? } else { named_columns(batch, key)? };
    let fields = key.columns().iter().map(|column| SortField::new(column.data_type().clone())).collect();
    let keys = RowConverter::new(fields).and_then(|rows| rows.convert_columns(key.columns()));
    let partition = |key: Row| {
        let mut hasher = DefaultHasher::new();
        hasher.write(key.as_ref());
        hasher.finish() as usize % count
    };
    Ok(keys.context("cannot hash the key")?.iter().map(partition).collect())
}

/// The columns in Spark's types.
pub fn lay_out(batch: &RecordBatch) -> Result<Vec<Column>> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns()).map(|(field, array)| {
        columns::from_arrow(array).with_context(|| format!("cannot lay out column {}", field.name()))
    });
    columns.collect()
}

fn named_columns(batch: &RecordBatch, names: &[String]) -> Result<RecordBatch> {
    let index =
        |name: &String| batch.schema_ref().index_of(name).ok().with_context(|| format!("it has no column {name}"));
    Ok(batch.project(&names.iter().map(index).collect::<Result<Vec<_>>>()?)?)
}

fn pack(batch: &RecordBatch) -> Result<PackedTable> {
    Ok(PackedTable::new(&lay_out(batch)?, Release::default()))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{ArrayRef, Int64Array};

    use super::*;

    /// Columns of 8,192 rows, so that they pack without padding: `id` counts up, and `group` is `id` modulo 3.
    fn batch() -> Result<RecordBatch> {
        let column = |modulus| Arc::new(Int64Array::from_iter_values((0..8192).map(|id| id % modulus))) as ArrayRef;
        Ok(RecordBatch::try_from_iter([("id", column(i64::MAX)), ("group", column(3))])?)
    }

    #[test]
    fn no_more_batches_are_taken_than_the_size_needs() {
        let rows = Rows::collect(std::iter::repeat_with(batch), 200_000).unwrap();
        assert_eq!(rows.packed_bytes, 2 * 8192 * 16);
        assert_eq!(rows.first(1600).batch.num_rows(), 100);
    }

    #[test]
    fn every_row_lands_in_one_partition_in_order() {
        let rows = Rows::collect(std::iter::once(batch()), u64::MAX).unwrap();
        let mut all_ids = Vec::new();
        for table in rows.partition(&[], 10).unwrap() {
            // The size field of the first column's entry, which follows a dummy entry of 40 bytes.
            let row_count = bytemuck::pod_read_unaligned::<u32>(&table.metadata[48..52]) as usize;
            let ids: Vec<i64> = bytemuck::pod_collect_to_vec(&table.buffer[..8 * row_count]);
            assert!(ids.is_sorted() && (700..950).contains(&row_count), "{row_count} rows");
            all_ids.extend(ids);
        }
        all_ids.sort_unstable();
        assert!(all_ids.into_iter().eq(0..8192));
    }

    #[test]
    fn rows_with_the_same_key_stay_together() {
        let rows = Rows::collect(std::iter::once(batch()), u64::MAX).unwrap();
        assert!((1..=3).contains(&rows.partition(&["group".into()], 100).unwrap().len()));
    }
}
