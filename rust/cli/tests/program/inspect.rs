use serde_json::{Value, json};
use shufflepack_cudf_fixtures::{Column, FixedType, KudoSplit};

use crate::samples::{FRAME_INPUT_BYTES, VERSION_1, envelope, rows_and_kudo, rows_with_text, table, text};
use crate::sandbox::Sandbox;

fn compressed_table(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let table = table();
    sandbox.write("meta", &table.metadata);
    sandbox.compress(&table.buffer, &format!("--layout meta --device cpu {options}"));
    sandbox
}

fn report(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_slice(&sandbox.run(&format!("inspect {name} --json")).stdout).unwrap()
}

fn spent_bytes(report: &Value) -> usize {
    report["spending"].as_object().unwrap().values().map(|bytes| bytes.as_u64().unwrap() as usize).sum()
}

#[test]
fn each_piece_is_shown_and_every_byte_accounted_for() {
    let sandbox = compressed_table("");
    let report = report(&sandbox, "to");
    let keys = &report["frames"][0]["pieces"][0];
    assert_eq!((&report["version"], &keys["kind"], &keys["bytes"]), (&json!(1), &json!("int64"), &json!(160_000)));
    assert_eq!(keys["tiles"][0]["encodings"], json!(["bitpack", "delta"]));
    assert_eq!(spent_bytes(&report), sandbox.read("to").len());
}

#[test]
fn every_byte_of_a_stream_is_accounted_for() {
    let sandbox = Sandbox::new();
    let mixed = [rows_with_text(), rows_and_kudo(), text(10_000)].concat();
    for (original, options) in [(&mixed[..], ""), (&mixed, "--encodings lz4"), (b"too short", ""), (b"", "")] {
        let stream = sandbox.compress(original, &format!("--device cpu {options}"));
        let report = report(&sandbox, "to");
        assert_eq!((&report["version"], &report["bytes"]), (&json!(2), &json!(original.len())));
        assert_eq!((spent_bytes(&report), &report["compressed_bytes"]), (stream.len(), &json!(stream.len())));
        sandbox.run("inspect to");
    }
    sandbox.write("old", VERSION_1[0]);
    assert_eq!(spent_bytes(&report(&sandbox, "old")), VERSION_1[0].len());
}

#[test]
fn what_the_allowed_encodings_cannot_shrink_is_shown_as_stored() {
    let sandbox = compressed_table("--encodings lz4,symbols");
    let shown = String::from_utf8(sandbox.run("inspect to").stdout).unwrap();
    assert!(shown.contains("20 x stored raw: did not shrink") && !shown.contains("bitpack"), "{shown}");
}

#[test]
fn a_shuffle_file_is_many_streams() {
    let sandbox = Sandbox::new();
    let streams = [100, 5 * FRAME_INPUT_BYTES / 2, 7000].map(|bytes| sandbox.compress(&text(bytes), "--device cpu"));
    sandbox.write("shuffle.data", &streams.concat());
    let report = report(&sandbox, "shuffle.data");
    assert_eq!((&report["stream_count"], &report["bytes"]), (&json!(3), &json!(7100 + 5 * FRAME_INPUT_BYTES / 2)));
    assert_eq!(report["frames"][1]["offset"], json!(streams[0].len()));
}

/// Shuffled rows of these words, with no nulls.
fn rows_of_words<const N: usize>(rows: impl Iterator<Item = [u64; N]>) -> Vec<u8> {
    let length = (8 + 8 * N as u32).to_be_bytes();
    rows.flat_map(|words| length.into_iter().chain([0; 8]).chain(words.into_iter().flat_map(u64::to_le_bytes)))
        .collect()
}

/// A sandbox with a stream for each of `blocks` in `shuffle.data`.
fn shuffle_of(blocks: &[Vec<u8>]) -> Sandbox {
    let sandbox = Sandbox::new();
    let streams: Vec<_> = blocks.iter().map(|block| sandbox.compress(block, "--device cpu")).collect();
    sandbox.write("shuffle.data", &streams.concat());
    sandbox
}

#[test]
fn each_field_gets_its_own_bytes() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut block = |rows| rows_of_words((0..rows).map(|_| [random.u64(..256), 0, random.u64(..1 << 40)]));
    // The columns of the first are short, and those of the second are tiles.
    let report = report(&shuffle_of(&[block(200), block(19_800)]), "shuffle.data");
    assert_eq!((report["shapes"].as_array().unwrap().len(), &report["not_as_columns"]), (1, &json!([])));
    let columns = report["shapes"][0]["columns"].as_array().unwrap();
    let expected = [("4-byte numbers", 1.0), ("zeros or nulls", 0.0), ("8-byte numbers", 5.0)];
    assert_eq!(columns.len(), expected.len());
    for (column, (holds, bytes_per_row)) in columns.iter().zip(expected) {
        assert_eq!((&column["holds"], &column["bytes"]), (&json!(holds), &json!(8 * 20_000)));
        assert!((column["compressed_bytes"].as_f64().unwrap() / 20_000.0 - bytes_per_row).abs() < 0.1, "{column}");
    }
}

#[test]
fn a_kudo_column_of_strings_counts_with_its_offsets() {
    let mut random = fastrand::Rng::with_seed(7);
    let names = Column::strings((0..5000).map(|_| format!("name {}", random.u8(10..26))));
    let keys = Column::fixed(FixedType::Int64, (0..5000).map(|_| random.i64(1 << 40..(1 << 40) + 65_536)));
    let report = report(&shuffle_of(&[KudoSplit::new(&[keys, names], [0, 5000]).records]), "shuffle.data");
    let columns = report["shapes"][0]["columns"].as_array().unwrap();
    let found: Vec<_> = columns.iter().map(|column| json!([column["holds"], column["bytes"]])).collect();
    assert_eq!(found, [json!(["8-byte numbers", 40_000]), json!(["strings", 4 * 5001 + 7 * 5000])]);
    assert!((2500..2800).contains(&columns[1]["compressed_bytes"].as_u64().unwrap()), "{columns:?}");
}

#[test]
fn the_frames_of_a_long_kudo_record_are_summed_by_type() {
    let mut random = fastrand::Rng::with_seed(10);
    let row_count = 400_000;
    let keys = Column::fixed(FixedType::Int64, (0..row_count).map(|row| row as i64 * 1_000_003));
    let counts = Column::fixed(FixedType::Int32, (0..row_count).map(|_| random.i32(0..1000)));
    let report = report(&shuffle_of(&[KudoSplit::new(&[keys, counts], [0, row_count]).records]), "shuffle.data");
    let [shape] = &report["shapes"].as_array().unwrap()[..] else { panic!("{}", report["shapes"]) };
    assert_eq!(shape["content"], "long-kudo");
    for (holds, value_bytes) in [("8-byte numbers", 8), ("4-byte numbers", 4)] {
        let column = shape["columns"].as_array().unwrap().iter().find(|column| column["holds"] == holds);
        assert_eq!(column.map(|column| &column["bytes"]), Some(&json!(value_bytes * row_count)), "{shape}");
    }
}

#[test]
fn what_has_no_columns_is_counted_by_its_reason() {
    let mut random = fastrand::Rng::with_seed(8);
    let few_rows = rows_of_words((0..50).map(|_| [(); 30].map(|()| random.u64(..))));
    let text_bytes = 5_000_000;
    let fixed_part = [0, 16 << 32 | u64::from(text_bytes)].map(u64::to_le_bytes);
    let long_row =
        [&(16u32 + text_bytes).to_be_bytes(), fixed_part.as_flattened(), &text(text_bytes as usize)].concat();
    // PySpark's blocks start with what could be the length of a row.
    let pickles = [&[9, 0, 0, 0, 0, 0, 0, 0, 0][..], &text(3 * FRAME_INPUT_BYTES / 2)].concat();
    let cases = [
        (pickles, "neither rows nor Kudo"),
        (few_rows.repeat(40), "rows that zstd codes as well"),
        (long_row, "too long"),
        (std::iter::repeat_with(|| random.u8(..)).take(5000).collect(), "too random"),
    ];
    let report = report(&shuffle_of(&cases.clone().map(|(block, _)| block)), "shuffle.data");
    let reasons = report["not_as_columns"].as_array().unwrap();
    for (block, words) in cases {
        let reason = reasons.iter().find(|reason| reason["reason"].as_str().unwrap().contains(words));
        assert_eq!(reason.map(|reason| &reason["bytes"]), Some(&json!(block.len())), "{words}: {reasons:?}");
    }
}

#[test]
fn envelopes_count_as_coded_by_column_however_many_frames_they_span() {
    let record = KudoSplit::new(&[Column::fixed(FixedType::Int64, 0..2000i64)], [0, 2000]).records;
    let sandbox =
        shuffle_of(&[[envelope(400_000), record, envelope(6000), envelope(200_000)].concat(), envelope(4000)]);
    let report = report(&sandbox, "shuffle.data");
    assert_eq!((&report["envelopes"]["bytes"], &report["not_as_columns"]), (&json!(610_000), &json!([])));
    let shown = String::from_utf8(sandbox.run("inspect shuffle.data").stdout).unwrap();
    assert!(shown.contains("Already compressed by column on the GPU: 97.4% of the bytes"), "{shown}");
}

#[test]
fn many_frames_of_wide_rows_fit_a_screen() {
    let mut random = fastrand::Rng::with_seed(9);
    let rows = rows_of_words((0..1000).map(|_| [(); 60].map(|()| random.u64(..1000))));
    let sandbox = shuffle_of(&[text(rows.len() / 3), rows]);
    sandbox.write("shuffle.data", &sandbox.read("shuffle.data").repeat(10));
    let shown = |options| String::from_utf8(sandbox.run(&format!("inspect shuffle.data {options}")).stdout).unwrap();
    let (summary, detail) = (shown(""), shown("--detail"));
    assert!(summary.lines().count() < 40 && summary.contains("36 smaller fields"), "{summary}");
    assert!(summary.contains("Not coded as columns: 25.0% of the bytes"), "{summary}");
    assert!(detail.contains("59: 4-byte numbers") && detail.matches("Frame at byte").count() == 20, "{detail}");
}

#[test]
fn bad_input_names_its_cause() {
    let sandbox = compressed_table("");
    let mut frame = sandbox.read("to");
    sandbox.write("cut", &frame[..frame.len() / 2]);
    frame[1000] ^= 1;
    sandbox.write("flipped", &frame);
    sandbox.write("lz4", b"LZ4Block and so on");
    sandbox.assert_fails("inspect lz4", "`shufflepack bench` takes");
    sandbox.write("shuffle_0_0_0.data", &rows_with_text());
    sandbox.assert_fails("inspect shuffle_0_0_0.data", "`shufflepack bench` takes");
    sandbox.assert_fails("inspect .", "name one of its files, such as ./shuffle_0_0_0.data");
    sandbox.assert_fails("inspect cut", "truncated");
    sandbox.assert_fails("inspect flipped", "checksum");
    sandbox.assert_fails("inspect meta", "not a shufflepack frame");
    sandbox.assert_fails("compress from out --encodings rle", "no encoding \"rle\"");
    sandbox.assert_fails("compress from out --encodings lz4 --format lz4", "does not apply");
}
