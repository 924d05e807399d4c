//! Each fuzz target holds on its seeds, and on a few seeded changes to each.

use fastrand::Rng;
use shufflepack_tests::fuzz;
use shufflepack_tests::streams::mutation::mutate;

fn assert_holds(name: &str, changes_per_seed: usize) {
    let target = fuzz::named(name);
    let mut random = Rng::with_seed(1);
    // libFuzzer starts with this.
    (target.check)(&[]);
    for seed in (target.seeds)() {
        (target.check)(&seed);
        for _ in 0..changes_per_seed {
            let mut input = seed.clone();
            mutate(&mut random, &mut input);
            (target.check)(&input);
        }
    }
}

#[test]
fn cpu_decoding() {
    assert_holds("cpu-decoding", 100);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_decoding() {
    assert_holds("gpu-decoding", 3);
}

#[test]
fn cpu_encoding() {
    assert_holds("cpu-encoding", 40);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_encoding() {
    assert_holds("gpu-encoding", 2);
}

#[test]
fn cpu_envelope_opening() {
    assert_holds("cpu-envelope-opening", 2000);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_envelope_opening() {
    assert_holds("gpu-envelope-opening", 100);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_envelope_sealing() {
    assert_holds("gpu-envelope-sealing", 10);
}

#[test]
fn stream_decoding() {
    assert_holds("stream-decoding", 300);
}

#[test]
fn stream_encoding() {
    assert_holds("stream-encoding", 40);
}

#[test]
fn table_decoding() {
    assert_holds("table-decoding", 200);
}

#[test]
fn v1_stream_decoding() {
    assert_holds("v1-stream-decoding", 500);
}
