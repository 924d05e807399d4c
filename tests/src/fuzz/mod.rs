//! The fuzz targets. Each takes any bytes, and panics if the product and the reference disagree about them.
//!
//! `scripts/fuzz` drives them with libFuzzer, and `cross/fuzz_targets.rs` with a few seeded changes.

mod decoding;
mod encoding;
mod streams;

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
    Target { name: "streams", seeds: streams::seeds, check: streams::check },
];

pub fn named(name: &str) -> &'static Target {
    let names = || TARGETS.iter().map(|target| target.name).collect::<Vec<_>>();
    let target = TARGETS.iter().find(|target| target.name == name);
    target.unwrap_or_else(|| panic!("there is no fuzz target {name:?}; choose among {:?}", names()))
}

/// Splits off `N` numbers of 16 bits, with which an input starts.
fn split_options<const N: usize>(input: &[u8]) -> Option<([usize; N], &[u8])> {
    let (options, rest) = input.split_at_checked(2 * N)?;
    Some((std::array::from_fn(|index| u16::from_le_bytes(options.as_chunks().0[index]).into()), rest))
}

fn with_options<const N: usize>(options: [usize; N], rest: &[u8]) -> Vec<u8> {
    [options.map(|option| u16::try_from(option).unwrap().to_le_bytes()).as_flattened(), rest].concat()
}
