//! `bench` on the files that Spark writes.

use std::fs;

use serde_json::Value;

use crate::bench::{bench, number, rows};
use crate::samples::{envelope, rows_of_text, rows_with_text, text};
use crate::sandbox::Sandbox;

/// What Spark 3.5.7 wrote with its `lz4` and its `zstd` for three rows of one number.
const SPARKS_LZ4: &str = "4c5a34426c6f636b251b0000003c00000048bec4055e0000001000010005140016011c00051400800200000000000000\
    4c5a34426c6f636b15000000000000000000000000";
const SPARKS_ZSTD: &str = "28b52ffd0048ec0000980000001000100001001000020000000000000004100019179c614f0b010000";

fn from_hex(digits: &str) -> Vec<u8> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

/// As Spark does, it puts the two files in different subfolders.
fn write_map_output(sandbox: &Sandbox, executor: &str, name: &str, blocks: &[Vec<u8>]) {
    let ends = blocks.iter().scan(0, |end, block| {
        *end += block.len() as u64;
        Some(*end)
    });
    let index = [0].into_iter().chain(ends).flat_map(u64::to_be_bytes).collect();
    for (subfolder, extension, bytes) in [("0c", "data", blocks.concat()), ("30", "index", index)] {
        let folder = format!("{executor}/{subfolder}");
        fs::create_dir_all(sandbox.path(&folder)).unwrap();
        sandbox.write(&format!("{folder}/{name}.{extension}"), &bytes);
    }
}

fn section(sandbox: &Sandbox, arguments: &str) -> Value {
    let [section] = bench(sandbox, &format!("--device cpu {arguments}")).try_into().unwrap();
    section
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

#[test]
fn sparks_codecs_are_read_and_written_at_their_own_lengths() {
    let (lz4, zstd) = (from_hex(SPARKS_LZ4), from_hex(SPARKS_ZSTD));
    for stream in [&lz4, &zstd] {
        let sandbox = Sandbox::new();
        // A block of two streams, as merged spills leave it.
        write_map_output(&sandbox, "blockmgr-a", "shuffle_0_0_0", &[vec![], stream.repeat(2), vec![], stream.clone()]);
        let section = section(&sandbox, ". --codecs lz4,zstd");
        assert_eq!((section["tables"].as_u64(), section["bytes"].as_u64()), (Some(3), Some(3 * 60)));
        let lengths: Vec<_> = rows(&section).iter().map(|row| &row["shuffle_bytes"]).collect();
        assert_eq!(lengths, [3 * lz4.len(), 3 * zstd.len()]);
    }
}

#[test]
fn the_prediction_is_what_we_write_whichever_codec_wrote_the_file() {
    let sandbox = Sandbox::new();
    let block = rows_with_text();
    let ours = sandbox.compress(&block, "--device cpu");
    for (name, stored) in [("none", block.clone()), ("zstd", zstd(&block)), ("ours", ours.clone())] {
        write_map_output(&sandbox, &format!("blockmgr-{name}"), "shuffle_0_0_0", &[stored]);
        for path in ["", "/0c/shuffle_0_0_0.data", "/30/shuffle_0_0_0.index"] {
            let section = section(&sandbox, &format!("blockmgr-{name}{path} --codecs shufflepack"));
            assert_eq!(section["bytes"], block.len());
            let predicted = number(&rows(&section)[0]["shuffle_bytes"]) / ours.len() as f64;
            assert!((predicted - 1.0).abs() < 0.02, "{name}: {predicted}");
        }
    }
    // They share a name, and each finds its own index.
    assert_eq!(section(&sandbox, "blockmgr-none blockmgr-zstd blockmgr-ours")["bytes"], 3 * block.len());
}

#[test]
fn what_the_codec_chose_for_one_part_of_a_shuffle_does_not_decide_the_rest() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(7);
    // The second's text shrinks, but too little for an encoder that has met the first to try again at once.
    for (name, most_byte, block_count) in [("first", 255, 92), ("second", 149, 4)] {
        let text: Vec<u8> = (0..64_000).map(|_| random.u8(..=most_byte)).collect();
        write_map_output(&sandbox, name, &format!("shuffle_{name}"), &vec![rows_of_text(&text); block_count]);
    }
    let [both, first, second] = [".", "first", "second"]
        .map(|path| number(&rows(&section(&sandbox, &format!("{path} --codecs shufflepack")))[0]["shuffle_bytes"]));
    assert_eq!(both, first + second);
}

#[test]
fn the_report_ends_with_a_sentence() {
    let sandbox = Sandbox::new();
    write_map_output(&sandbox, "local/blockmgr-a", "shuffle_0_0_0", &[rows_with_text()]);
    let section = section(&sandbox, "local");
    let bytes = |row: usize| number(&rows(&section)[row]["compressed_bytes"]);
    let start =
        format!("local: shufflepack writes {:.0}% fewer bytes than lz4 at ", 100.0 * (1.0 - bytes(0) / bytes(1)));
    let report = String::from_utf8(sandbox.run("bench local --runs 1 --device cpu").stdout).unwrap();
    let last_line = report.lines().last().unwrap();
    assert!(last_line.starts_with(&start) && last_line.ends_with("% of its CPU time."), "{report}");
}

#[test]
fn the_report_says_what_the_gpu_had_already_compressed() {
    let sandbox = Sandbox::new();
    let blocks = [[envelope(200_000), envelope(100_000)].concat(), text(100_000)];
    write_map_output(&sandbox, "blockmgr-a", "shuffle_0_0_0", &blocks.map(|block| zstd(&block)));
    let report = String::from_utf8(sandbox.run("bench . --runs 1 --device cpu").stdout).unwrap();
    let words = "75% of these bytes are envelopes, which the GPU had already compressed at a ratio of 4.00.";
    assert!(report.lines().last().unwrap().starts_with(words), "{report}");
}

#[test]
fn a_sample_stays_within_its_size_and_weighs_each_shuffle_by_its_bytes() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(4);
    let mut digits = |bytes| zstd(&std::iter::repeat_with(|| random.u8(..16)).take(bytes).collect::<Vec<_>>());
    write_map_output(&sandbox, "blockmgr-a", "shuffle_0_0_0", &vec![zstd(&text(20_000)); 600]);
    write_map_output(&sandbox, "blockmgr-a", "shuffle_1_1_0", &[digits(12_000_000), digits(3000)]);
    let [all, some] = ["", "--size 6MiB"].map(|size| section(&sandbox, &format!(". --codecs lz4 {size}")));
    assert!((3 << 20..=6 << 20).contains(&some["bytes"].as_u64().unwrap()), "{some}");
    assert!(some["notes"][0].as_str().unwrap().contains("One byte in"), "{some}");
    let predicted = number(&rows(&some)[0]["shuffle_bytes"]) / number(&rows(&all)[0]["compressed_bytes"]);
    assert!((predicted - 1.0).abs() < 0.02, "{predicted}");
    assert!(number(&section(&sandbox, ". --codecs lz4 --size 1KiB")["bytes"]) < 300_000.0);
}

#[test]
fn what_a_running_job_has_not_finished_is_left_out_and_counted() {
    let sandbox = Sandbox::new();
    let block = zstd(&text(5000));
    for name in ["shuffle_0_0_0", "shuffle_0_1_0", "shuffle_0_2_0", "shuffle_0_3_0"] {
        write_map_output(&sandbox, "blockmgr-a", name, std::slice::from_ref(&block));
    }
    write_map_output(&sandbox, "blockmgr-a", "shuffle_1_8_0", &vec![block.clone(); 3]);
    write_map_output(&sandbox, "blockmgr-a", "shuffle_0_4_0", &[block.clone(), block[..40].to_vec()]);
    write_map_output(&sandbox, "blockmgr-a", "shuffle_0_5_0", &[vec![], vec![]]);
    fs::remove_file(sandbox.path("blockmgr-a/30/shuffle_0_1_0.index")).unwrap();
    fs::remove_file(sandbox.path("blockmgr-a/0c/shuffle_0_2_0.data")).unwrap();
    sandbox.write("blockmgr-a/0c/shuffle_0_3_0.data", &block[..40]);
    sandbox.write("blockmgr-a/0c/shuffle_0_6_0.data.5f1e", &block[..40]);
    sandbox.write("blockmgr-a/0c/temp_shuffle_5f1e", &block[..40]);
    std::os::unix::fs::symlink("gone", sandbox.path("blockmgr-a/0c/shuffle_0_7_0.data")).unwrap();

    let section = section(&sandbox, ".");
    assert_eq!(section["bytes"], 4 * 5000);
    let notes = section["notes"].to_string();
    for words in ["3 map outputs", "0_1_0: it has no .index", "0_3_0: its length is not", "0_4_0: a stream is cut"] {
        assert!(notes.contains(words), "{notes}");
    }
}

#[test]
fn an_uncompressed_row_of_random_bytes_is_not_taken_for_encrypted() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(6);
    let row = 80_000u32.to_be_bytes().into_iter().chain((0..80_000).map(|_| random.u8(..))).collect();
    write_map_output(&sandbox, "blockmgr-a", "shuffle_0_0_0", &[row]);
    assert_eq!(section(&sandbox, ". --codecs lz4")["bytes"], 80_004);
}

#[test]
fn files_that_cannot_be_measured_are_explained() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(5);
    let mut flipped = from_hex(SPARKS_LZ4);
    flipped[25] ^= 1;
    for (name, block, cause) in [
        ("encrypted", std::iter::repeat_with(|| random.u8(..)).take(3000).collect(), "it is encrypted"),
        ("snappy", b"\x82SNAPPY\0\0\0\0\x01".to_vec(), "Spark's snappy wrote it"),
        ("lzf", b"ZV\0\0\x01a".to_vec(), "Spark's lzf wrote it"),
        ("flipped", flipped, "fails its checksum"),
        ("empty", Vec::new(), "all empty"),
    ] {
        write_map_output(&sandbox, &format!("{name}/blockmgr-a"), "shuffle_0_0_0", &[block]);
        sandbox.assert_fails(&format!("bench {name} --device cpu"), cause);
    }
    // Its blocks are each too short to tell, and another file is.
    let short_blocks: Vec<Vec<u8>> = (0..100).map(|_| (0..60).map(|_| random.u8(1..)).collect()).collect();
    write_map_output(&sandbox, "short/blockmgr-a", "shuffle_0_0_0", &short_blocks);
    write_map_output(&sandbox, "short/blockmgr-a", "shuffle_1_1_0", &short_blocks[..1]);
    sandbox.assert_fails("bench short --device cpu", "it is encrypted");
    sandbox.assert_fails("bench short --partitions 8", "--partitions is for tables");
    fs::create_dir_all(sandbox.path("ended/blockmgr-a/0c")).unwrap();
    sandbox.assert_fails("bench ended --device cpu", "has no shuffle files");
}
