//! `bench` on rows that it shuffles itself, as plain Spark or as Kudo records.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use parquet::basic::Compression;
use serde_json::Value;

use crate::bench::{bench, nested_rows, number, rows, write_parquet};
use crate::sandbox::Sandbox;

const ROW_COUNT: usize = 40_000;
/// A length, the null bits and two words.
const ROW_BYTES: usize = 28;

fn sandbox_with_pairs(name: &str) -> Sandbox {
    let mut random = fastrand::Rng::with_seed(3);
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ROW_COUNT as i64));
    let amounts: ArrayRef = Arc::new(Int64Array::from_iter_values((0..ROW_COUNT).map(|_| random.i64(0..1000))));
    let pairs = RecordBatch::try_from_iter([("id", ids), ("amount", amounts)]).unwrap();
    let sandbox = Sandbox::new();
    write_parquet(&sandbox, name, &pairs, Compression::UNCOMPRESSED);
    sandbox
}

fn section(sandbox: &Sandbox, arguments: &str) -> Value {
    bench(sandbox, &format!("--device cpu --codecs shufflepack {arguments}")).remove(0)
}

#[test]
fn on_the_cpu_the_default_is_plain_sparks_rows() {
    let section = section(&sandbox_with_pairs("pairs"), "pairs");
    assert_eq!((section["layout"].as_str(), section["tables"].as_u64()), (Some("rows"), Some(200)));
    assert_eq!(section["bytes"], ROW_COUNT * ROW_BYTES);
    assert_eq!(rows(&section)[0]["shuffle_bytes"], rows(&section)[0]["compressed_bytes"]);
}

#[test]
fn each_partition_is_one_kudo_record() {
    let section = section(&sandbox_with_pairs("pairs"), "pairs --layout kudo --partitions 5");
    assert_eq!(section["bytes"], 5 * 32 + 16 * ROW_COUNT);
}

#[test]
fn the_report_names_its_layout_and_what_it_assumed() {
    let sandbox = Sandbox::new();
    write_parquet(&sandbox, "rows", &nested_rows(), Compression::UNCOMPRESSED);
    for (options, words) in [
        ("", "Layout: plain Spark's rows"),
        ("--task-rows 2000 --partitions 7", "a map task sends 2000 rows (--task-rows) to 7 partitions"),
        ("--layout kudo", "Layout: Kudo records"),
        ("--layout cudf", "Layout: cuDF's tables"),
        ("--shape single", "Layout: cuDF's tables"),
    ] {
        let report = sandbox.run(&format!("bench rows --runs 1 --size 2MiB --device cpu {options}")).stdout;
        let report = String::from_utf8(report).unwrap();
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn shorter_tasks_have_more_blocks_and_compress_worse() {
    let sandbox = sandbox_with_pairs("pairs");
    let [long, short] =
        ["", "--task-rows 1000"].map(|task| section(&sandbox, &format!("pairs --partitions 20 {task}")));
    assert_eq!((long["tables"].as_u64(), short["tables"].as_u64()), (Some(20), Some(40 * 20)));
    assert!(number(&rows(&short)[0]["ratio"]) < number(&rows(&long)[0]["ratio"]));
}

#[test]
fn a_sample_keeps_its_blocks_whole_and_predicts_the_rest() {
    let sandbox = sandbox_with_pairs("pairs");
    let [all, some] = ["", "--size 300KiB"].map(|size| section(&sandbox, &format!("pairs --partitions 20 {size}")));
    assert_eq!(some["tables"], 5);
    let predicted = number(&rows(&some)[0]["shuffle_bytes"]) / number(&rows(&all)[0]["compressed_bytes"]);
    assert!((predicted - 1.0).abs() < 0.02, "{predicted}");
    assert_eq!(section(&sandbox, "pairs --partitions 1 --size 1KiB")["tables"], 1);
}

#[test]
fn the_columns_may_be_chosen_and_those_in_folder_names_count() {
    let sandbox = sandbox_with_pairs("out/day=3/part");
    assert_eq!(section(&sandbox, "out")["bytes"], ROW_COUNT * (ROW_BYTES + 8));
    let section = section(&sandbox, "out --columns day");
    assert_eq!((section["bytes"].as_u64(), section["tables"].as_u64()), (Some(20 * ROW_COUNT as u64), Some(1)));
}
