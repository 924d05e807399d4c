//! The fuzz targets. Each takes any bytes, and panics if the product and the reference disagree about them.
//!
//! `scripts/fuzz` drives them with libFuzzer, and `cross/fuzz_targets.rs` with a few seeded changes.

mod decoding;
mod encoding;
mod envelope_opening;
mod envelope_sealing;
mod options;
mod stream_decoding;
mod stream_encoding;
mod table_decoding;
mod v1_stream_decoding;

use crate::device::Device;

pub struct Target {
    pub name: &'static str,
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    pub check: fn(&[u8]),
}

pub const TARGETS: &[Target] = &[
    Target { name: "cpu-decoding", seeds: decoding::seeds, check: |input| decoding::check(|_| Device::Cpu, input) },
    Target { name: "gpu-decoding", seeds: decoding::seeds, check: |input| decoding::check(Device::skewed_gpu, input) },
    Target { name: "cpu-encoding", seeds: encoding::seeds, check: |input| encoding::check(|_| Device::Cpu, input) },
    Target { name: "gpu-encoding", seeds: encoding::seeds, check: |input| encoding::check(Device::skewed_gpu, input) },
    Target {
        name: "cpu-envelope-opening",
        seeds: envelope_opening::seeds,
        check: |input| envelope_opening::check(|_| Device::Cpu, input),
    },
    Target {
        name: "gpu-envelope-opening",
        seeds: envelope_opening::seeds,
        check: |input| envelope_opening::check(Device::skewed_gpu, input),
    },
    Target { name: "gpu-envelope-sealing", seeds: envelope_sealing::seeds, check: envelope_sealing::check },
    Target { name: "stream-decoding", seeds: stream_decoding::seeds, check: stream_decoding::check },
    Target { name: "stream-encoding", seeds: stream_encoding::seeds, check: stream_encoding::check },
    Target { name: "table-decoding", seeds: table_decoding::seeds, check: table_decoding::check },
    Target { name: "v1-stream-decoding", seeds: v1_stream_decoding::seeds, check: v1_stream_decoding::check },
];

pub fn named(name: &str) -> &'static Target {
    let names = || TARGETS.iter().map(|target| target.name).collect::<Vec<_>>();
    let target = TARGETS.iter().find(|target| target.name == name);
    target.unwrap_or_else(|| panic!("there is no fuzz target {name:?}; choose among {:?}", names()))
}
