//! How Spark shares a table's files among its map tasks, as in `FilePartition.scala`.

use std::num::NonZeroUsize;

use shufflepack_table::convert::FileSize;

/// Spark's defaults for `spark.sql.files.maxPartitionBytes` and `spark.sql.files.openCostInBytes`.
const MOST_TASK_BYTES: u64 = 128 << 20;
const OPEN_COST_BYTES: u64 = 4 << 20;

/// About how many tasks get rows. Spark joins and cuts files so that no core idles, but never cuts a row group.
pub fn task_count(files: &[FileSize], cores: NonZeroUsize) -> u64 {
    let cost_bytes: u64 = files.iter().map(|file| file.bytes + OPEN_COST_BYTES).sum();
    let task_bytes = cost_bytes.div_ceil(cores.get() as u64).clamp(OPEN_COST_BYTES, MOST_TASK_BYTES);
    let pieces = |file: &FileSize| file.bytes.div_ceil(task_bytes).min(file.row_group_count as u64);
    cost_bytes.div_ceil(task_bytes).min(files.iter().map(pieces).sum()).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tasks(file_count: usize, mebibytes: u64, row_group_count: usize) -> u64 {
        let files = vec![FileSize { bytes: mebibytes << 20, row_group_count }; file_count];
        task_count(&files, NonZeroUsize::new(4).unwrap())
    }

    #[test]
    fn a_file_is_cut_only_between_its_row_groups() {
        assert_eq!([tasks(1, 60, 1), tasks(1, 60, 2), tasks(1, 60, 50)], [1, 2, 4]);
        assert_eq!([tasks(1, 1000, 1), tasks(1, 1000, 50)], [1, 8]);
        assert_eq!(tasks(1, 3, 50), 1);
    }

    #[test]
    fn small_files_are_joined_but_leave_no_core_idle() {
        assert_eq!([tasks(2, 1, 1), tasks(12, 1, 1), tasks(1024, 1, 1)], [2, 4, 40]);
    }
}
