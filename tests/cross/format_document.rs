//! The worked example of `docs/format.md` is a real frame.

use shufflepack_format::reference;
use shufflepack_tests::device::Device;

on_each_device!(the_worked_example_decodes_as_it_says);

/// The hexadecimal bytes that start the lines of a document's last block of code.
pub fn example_in(document: &str) -> Vec<u8> {
    let block = document.rsplit("```").nth(1).unwrap();
    let digits = block.lines().skip(1).flat_map(|line| line.split("  ").next().unwrap().split_whitespace());
    digits.map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

fn the_worked_example_decodes_as_it_says(device: &Device) {
    let example = example_in(include_str!("../../docs/format.md"));
    let integers = [500, 500, 0, 700, 700, 700, 600, 90_500i32].map(i32::to_le_bytes);
    let expected = [integers.as_flattened(), b"xy"].concat();
    assert_eq!(reference::decode(&example), Ok(expected.clone()));
    assert_eq!(device.decompress_one(&example, expected.len()), Ok(expected));
}
