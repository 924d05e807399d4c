//! Inputs too large for every run.

use fastrand::Rng;
use shufflepack_cpu::Codec;
use shufflepack_format::{Frame, Hint, Kind, Layout, Position};
use shufflepack_tables::Column;
use shufflepack_tests::device::{Device, Input};
use shufflepack_tests::samples::sentence;

fn a_string_of_100_mb_comes_back(device: &Device) {
    let long = sentence(&mut Rng::with_seed(1), 1 << 20).repeat(17);
    assert!(long.len() > 100_000_000);
    let inputs = [Input::of_columns("100 MB", &[Column::strings(["a", "", "a", &long, "a"])])];
    let frames = device.compress(&inputs);
    assert!(frames[0].len() < long.len() / 2);
    device.assert_restores(&inputs, &frames, Default::default());
}

#[test]
#[ignore = "slow"]
fn a_string_of_100_mb_comes_back_on_the_cpu() {
    a_string_of_100_mb_comes_back(&Device::Cpu);
}

#[test]
#[ignore = "slow, and needs a GPU"]
fn a_string_of_100_mb_comes_back_on_the_gpu() {
    a_string_of_100_mb_comes_back(&Device::gpu());
}

#[test]
#[ignore = "slow"]
fn a_buffer_past_4_gib_comes_back_on_the_cpu() {
    let value = |row: u64| row + (row >> 10);
    let mut values: Vec<u64> = (0..(1 << 29) + 5000).map(value).collect();
    let hints = [0, (1 << 32) + 800].map(|start| Hint { kind: Kind::Int64, start, value_count: None });
    let layout = Layout::from_hints(hints.to_vec(), 8 * values.len() as u64).unwrap();
    let (mut codec, mut frame) = (Codec::new(), Vec::new());
    codec.compress(bytemuck::cast_slice(&values), &layout, Position::ALONE, &mut frame).unwrap();
    values.fill(0);
    codec.decompress_frame(&Frame::parse(&frame).unwrap(), bytemuck::cast_slice_mut(&mut values)).unwrap();
    assert!(values.iter().zip(0..).all(|(&restored, row)| restored == value(row)));
}
