use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::bench::{bench, number, rows, sandbox_with_table};
use crate::sandbox::{Sandbox, succeeds};

/// Two copies of a batch of two tables.
const SMALL_RUN: &str = "table.bin --partitions 2 --size 1MiB --device gpu";

#[test]
#[ignore = "needs a GPU"]
fn our_codecs_report_their_scratch_and_the_hosts_share() {
    let sections = bench(&sandbox_with_table(), &format!("{SMALL_RUN} --codecs shufflepack,shufflepack-lz4,copy"));
    let [frames, lz4, copy] = rows(&sections[0]) else { panic!("{sections:?}") };
    assert!(number(&frames["ratio"]) > number(&lz4["ratio"]) && copy["ratio"] == 1.0);
    for call in [frames, lz4].into_iter().flat_map(|row| [&row["compress"], &row["decompress"]]) {
        assert!(number(&call["host_seconds"]) < number(&call["seconds"]), "{call}");
        assert!(number(&call["scratch_bytes"]) > 0.0 && number(&call["stream_seconds"]) > 0.0, "{call}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_peer_that_is_missing_or_broken_is_reported_and_the_rest_go_on() {
    for (library, cause) in [("./missing.so", "cannot open nvCOMP"), ("libc.so.6", "no nvcompGetProperties")] {
        let arguments = format!("{SMALL_RUN} --nvcomp {library} --codecs nvcomp-lz4,copy");
        let sections = bench(&sandbox_with_table(), &arguments);
        let [peer, copy] = rows(&sections[0]) else { panic!("{sections:?}") };
        assert!(peer["error"].as_str().unwrap().contains(cause), "{peer}");
        assert_eq!(copy["ratio"], 1.0);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn kudo_records_are_timed_with_their_copy_to_the_host() {
    let arguments = "--tpch lineitem --layout kudo --task-rows 2000 --partitions 4 --device gpu";
    let sections = bench(&Sandbox::new(), arguments);
    let [ours, lz4, zstd, _, copy] = rows(&sections[0]) else { panic!("{sections:?}") };
    assert!(sections.len() == 1 && sections[0]["tables"] == 4, "{sections:?}");
    assert!([copy, lz4, zstd, ours].map(|row| number(&row["ratio"])).is_sorted_by(|less, more| less < more));
    assert!(copy["ratio"] == 1.0 && number(&ours["compress"]["scratch_bytes"]) > 0.0);
    assert!(number(&ours["decompress"]["stream_seconds"]) > 0.0 && number(&copy["compress"]["stream_seconds"]) > 0.0);
}

/// Runs every nvCOMP codec on `nvcomp_stand_in.c`, built against the real headers with `macro_definition`.
fn bench_with_stand_in(sandbox: &Sandbox, macro_definition: &str) -> Vec<Value> {
    let home = PathBuf::from(std::env::var_os("NVCOMP_HOME").expect("scripts/test --full sets NVCOMP_HOME"));
    sandbox.write("stand_in.c", include_bytes!("nvcomp_stand_in.c"));
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "-D", macro_definition, "stand_in.c", "-o", "stand_in.so", "-ldl", "-I"]);
    succeeds(compile.arg(home.join("include")).current_dir(sandbox.path(".")));
    let codecs = "nvcomp-lz4,nvcomp-lz4-cudf,nvcomp-cascaded,nvcomp-zstd,nvcomp-ans,nvcomp-bitcomp";
    rows(&bench(sandbox, &format!("{SMALL_RUN} --nvcomp ./stand_in.so --codecs {codecs}"))[0]).to_vec()
}

#[test]
#[ignore = "slow"]
fn slow_nvcomp_is_called_as_its_headers_declare() {
    let sandbox = sandbox_with_table();
    let table_bytes = sandbox.read("table.bin").len();
    // The stand-in adds a byte to each chunk, and cuDF's framing 8.
    let expected_bytes = 2 * (table_bytes + 9 * table_bytes.div_ceil(65536));
    let rows = bench_with_stand_in(&sandbox, "LOST_BYTES=0");
    assert!(rows.len() == 6 && rows.iter().all(|row| row["compressed_bytes"] == expected_bytes), "{rows:?}");
}

#[test]
#[ignore = "slow"]
fn slow_peer_that_loses_a_byte_gets_no_figures() {
    let rows = bench_with_stand_in(&sandbox_with_table(), "LOST_BYTES=1");
    assert_eq!(rows.len(), 6);
    assert!(rows.iter().all(|row| row["error"] == "table 0 did not come back as it was"), "{rows:?}");
}
