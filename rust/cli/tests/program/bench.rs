use std::fs::{self, File};
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{DataType, Field};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde_json::Value;

use crate::samples::table;
use crate::sandbox::Sandbox;

/// The sections of the JSON report.
pub fn bench(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    serde_json::from_slice(&sandbox.run(&format!("bench --json --runs 1 {arguments}")).stdout).unwrap()
}

pub fn rows(section: &Value) -> &[Value] {
    section["codecs"].as_array().unwrap()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// A sandbox with a packed table in `table.bin`.
pub fn sandbox_with_table() -> Sandbox {
    let sandbox = Sandbox::new();
    let table = table();
    sandbox.write("table.bin", &table.buffer);
    sandbox.write("table.meta", &table.metadata);
    sandbox
}

pub fn nested_rows() -> RecordBatch {
    let ids = || 0..5000;
    let prices = Decimal128Array::from_iter(ids().map(|id| (id % 7 != 0).then_some(i128::from(id) * 25)));
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>(ids().map(|id| Some((0..id % 4).map(Some))));
    let names: ArrayRef = Arc::new(StringArray::from_iter_values(ids().map(|id| format!("name {}", id % 50))));
    let columns: [(_, ArrayRef); 5] = [
        ("id", Arc::new(Int32Array::from_iter_values(ids()))),
        ("flag", Arc::new(BooleanArray::from_iter(ids().map(|id| Some(id % 2 == 0))))),
        ("price", Arc::new(prices.with_precision_and_scale(12, 2).unwrap())),
        ("list", Arc::new(lists)),
        ("struct", Arc::new(StructArray::try_from(vec![("name", names)]).unwrap())),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

pub fn write_parquet(sandbox: &Sandbox, name: &str, rows: &RecordBatch, compression: Compression) {
    fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    let properties = WriterProperties::builder().set_compression(compression).build();
    let file = File::create(sandbox.path(name)).unwrap();
    let mut writer = ArrowWriter::try_new(file, rows.schema(), Some(properties)).unwrap();
    writer.write(rows).unwrap();
    writer.close().unwrap();
}

#[test]
fn a_packed_table_gets_the_ratio_that_compress_gives_beside_its_peers() {
    let sandbox = sandbox_with_table();
    let [section] = &bench(&sandbox, "table.bin --partitions 3 --size 1MiB --device cpu")[..] else { panic!() };
    assert_eq!(section["bytes"], 3 * table().buffer.len());
    let names: Vec<_> = rows(section).iter().map(|row| &row["codec"]).collect();
    assert_eq!(names, ["shufflepack", "shufflepack-lz4", "liblz4", "zstd-1", "zstd-3"]);
    let frame = sandbox.compress(&table().buffer, "--layout table.meta --device cpu");
    assert_eq!(rows(section)[0]["compressed_bytes"], 3 * frame.len());

    for row in rows(section) {
        let [compress, decompress] = ["compress", "decompress"].map(|way| number(&row[way]["bytes_per_second"]));
        let break_even = (1.0 - 1.0 / number(&row["ratio"])) / (1.0 / compress + 1.0 / decompress);
        assert!((number(&row["break_even_bytes_per_second"]) / break_even - 1.0).abs() < 1e-9, "{row}");
    }
}

#[test]
fn a_packed_table_is_not_passed_off_as_another_layout() {
    let sandbox = sandbox_with_table();
    for options in ["--layout kudo", "--layout rows", "--task-rows 10", "--columns a"] {
        sandbox.assert_fails(&format!("bench table.bin --device cpu {options}"), "is for rows");
    }
}

#[test]
fn a_folder_of_packed_tables_prints_a_table_for_each() {
    let sandbox = sandbox_with_table();
    sandbox.write("other.bin", &table().buffer);
    sandbox.write("other.meta", &table().metadata);
    let report = sandbox.run("bench . --size 1MiB --runs 1 --device cpu --codecs liblz4").stdout;
    let report = String::from_utf8(report).unwrap();
    assert!(report.starts_with("other.bin: 4 x") && report.contains("\ntable.bin: 4 x"), "{report}");
    assert_eq!(report.lines().filter(|line| line.contains("liblz4") && line.contains("GB/s")).count(), 2);
}

#[test]
fn a_folder_as_spark_leaves_it_is_one_input() {
    let sandbox = Sandbox::new();
    let compressions = [
        Compression::SNAPPY,
        Compression::GZIP(Default::default()),
        Compression::LZ4,
        Compression::LZ4_RAW,
        Compression::BROTLI(Default::default()),
        Compression::ZSTD(Default::default()),
    ];
    for (day, compression) in compressions.into_iter().enumerate() {
        write_parquet(&sandbox, &format!("out/day={day}/part-00000.parquet"), &nested_rows(), compression);
        sandbox.write(&format!("out/day={day}/.part-00000.parquet.crc"), b"crc");
    }
    sandbox.write("out/_SUCCESS", b"");

    let sections =
        bench(&sandbox, "out out/day=0/part-00000.parquet --partitions 4 --size 3MiB --layout cudf --device cpu");
    let [folder, part] = &sections[..] else { panic!("{sections:?}") };
    assert_eq!(folder["tables"], 4);
    assert_eq!((number(&folder["bytes"]) / number(&part["bytes"])).round(), 6.0);
    let [frames, _, liblz4, ..] = rows(folder) else { panic!("{folder}") };
    assert!(number(&frames["ratio"]) > number(&liblz4["ratio"]), "no better than LZ4: {folder}");
}

#[test]
fn parts_may_differ_in_which_columns_are_required() {
    let sandbox = Sandbox::new();
    for (name, id) in [("out/required", Some(1)), ("out/optional", None)] {
        let ids: ArrayRef = Arc::new(Int32Array::from(vec![id; 1000]));
        let field = Arc::new(Field::new("id", DataType::Int32, id.is_none()));
        let nested: ArrayRef = Arc::new(StructArray::from(vec![(field, ids.clone())]));
        let rows = RecordBatch::try_from_iter([("id", ids), ("nested", nested)]).unwrap();
        write_parquet(&sandbox, name, &rows, Compression::UNCOMPRESSED);
    }
    let sections = bench(&sandbox, "out --shape single --size 1MiB --device cpu --codecs shufflepack");
    // Two columns of 2,000 values, each with a mask.
    assert_eq!(sections[0]["bytes"], 2 * (8000 + 256));
}

#[test]
fn arrow_files_and_streams_give_the_tables_that_parquet_does() {
    let sandbox = Sandbox::new();
    let batch = nested_rows();
    write_parquet(&sandbox, "parquet", &batch, Compression::UNCOMPRESSED);
    let mut file = FileWriter::try_new(File::create(sandbox.path("file")).unwrap(), &batch.schema()).unwrap();
    file.write(&batch).and_then(|()| file.finish()).unwrap();
    let mut stream = StreamWriter::try_new(File::create(sandbox.path("stream")).unwrap(), &batch.schema()).unwrap();
    stream.write(&batch).and_then(|()| stream.finish()).unwrap();

    let sections =
        bench(&sandbox, "parquet file stream --key flag,struct --size 1MiB --device cpu --codecs shufflepack");
    let sizes: Vec<_> = sections.iter().map(|section| number(&rows(section)[0]["compressed_bytes"])).collect();
    assert_eq!(sizes, [sizes[0]; 3]);
    assert!(number(&sections[0]["tables"]) <= 50.0, "the key has only 50 values");
}

#[test]
fn with_no_path_tpch_is_cut_into_three_shapes() {
    let sections = bench(&Sandbox::new(), "--tpch orders --layout cudf --size 8MiB --device cpu --codecs shufflepack");
    assert_eq!(sections.len(), 3);
    for (section, (tables, kib)) in sections.iter().zip([(4.0, 2048.0), (200.0, 32.0), (1.0, 8192.0)]) {
        assert_eq!(section["tables"], tables);
        assert!((number(&section["bytes"]) / (tables * kib * 1024.0) - 1.0).abs() < 0.05, "{section}");
    }
}

#[test]
fn a_short_input_is_repeated_to_fill_a_shape() {
    let sandbox = Sandbox::new();
    write_parquet(&sandbox, "rows", &nested_rows(), Compression::UNCOMPRESSED);
    assert_eq!(bench(&sandbox, "rows --shape small --size 8MiB --device cpu --codecs liblz4")[0]["tables"], 200);
}

#[test]
fn an_input_that_cannot_be_used_is_explained() {
    let sandbox = sandbox_with_table();
    let times: ArrayRef = Arc::new(Time64MicrosecondArray::from(vec![1]));
    let shop: ArrayRef = Arc::new(StructArray::try_from(vec![("opens_at", times)]).unwrap());
    let times = RecordBatch::try_from_iter([("shop", shop)]).unwrap();
    for (name, rows) in [
        ("times", &times),
        ("rows", &nested_rows()),
        ("no-rows", &nested_rows().slice(0, 0)),
        ("mixed/a", &nested_rows()),
        ("mixed/b", &times),
    ] {
        write_parquet(&sandbox, name, rows, Compression::UNCOMPRESSED);
    }
    sandbox.write("cut", &sandbox.read("rows")[..1000]);
    sandbox.write("text", b"a,b");
    fs::create_dir(sandbox.path("empty")).unwrap();

    for (arguments, cause) in [
        ("missing", "cannot read missing"),
        ("empty", "holds no data files"),
        ("text", "neither Parquet"),
        ("cut", "cannot read cut"),
        ("no-rows", "no rows"),
        ("mixed", "mixed/b does not have the same columns as mixed/a"),
        ("times", "column shop: field opens_at: Spark has no type for Time64"),
        ("rows --key nothing", "no column nothing"),
        ("rows --size 10", "at least 1KiB"),
        ("rows --codecs copy", "none of the chosen codecs"),
        ("rows --columns nothing", "no column nothing"),
        ("rows --layout rows --shape small", "--shape is for --layout cudf"),
        ("rows --layout cudf --task-rows 9", "--task-rows is for"),
        ("table.bin --shape small", "cannot be cut"),
    ] {
        sandbox.assert_fails(&format!("bench {arguments} --device cpu"), cause);
    }
}
