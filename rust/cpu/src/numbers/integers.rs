//! Integers of every width, and the bits of floats that are no decimals.

use shufflepack_format::tile::{Numbers, TileHeader};
use shufflepack_format::{Kind, Result};

use super::Workspace;
use crate::simd::vectorised;
use crate::words::WordReader;

fn each<const N: usize>(values: &[u8]) -> impl ExactSizeIterator<Item = [u8; N]> {
    values.as_chunks().0.iter().copied()
}

/// Appends the values' numbers.
pub fn encode(
    workspace: &mut Workspace,
    kind: Kind,
    values: &[u8],
    tail_bytes: u8,
    output: &mut Vec<u8>,
) -> TileHeader {
    let mut high_halves = None;
    let numbers = match kind.value_bytes() {
        1 => workspace.encode_narrow(each(values).map(|value| i8::from_le_bytes(value).into()), output),
        2 => workspace.encode_narrow(each(values).map(|value| i16::from_le_bytes(value).into()), output),
        4 => workspace.encode_narrow(each(values).map(i32::from_le_bytes), output),
        8 => workspace.encode(each(values).map(i64::from_le_bytes), output),
        _ => {
            let halves =
                || values.as_chunks().0.as_chunks().0.iter().map(|halves: &[_; 2]| halves.map(i64::from_le_bytes));
            let low_halves = workspace.encode(halves().map(|[low, _]| low), output);
            if vectorised!(workspace.simd, halves().fold(0, |past, [low, high]| past | high ^ (low >> 63))) != 0 {
                high_halves = Some(workspace.encode(halves().map(|[_, high]| high), output));
            }
            low_halves
        }
    };
    TileHeader::Integers { tail_bytes, numbers, high_halves }
}

pub fn decode(
    workspace: &mut Workspace,
    kind: Kind,
    reader: &mut WordReader,
    numbers: Numbers,
    high_halves: Option<Numbers>,
    values: &mut [u8],
) -> Result<()> {
    match kind.value_bytes() {
        1 => workspace.decode(reader, numbers, values, |number, value| *value = (number as u8).to_le_bytes()),
        2 => workspace.decode(reader, numbers, values, |number, value| *value = (number as u16).to_le_bytes()),
        4 => workspace.decode(reader, numbers, values, |number, value| *value = (number as u32).to_le_bytes()),
        8 => workspace.decode(reader, numbers, values, |number, value| *value = number.to_le_bytes()),
        _ => workspace.decode(reader, numbers, values, |low, value| *value = i128::from(low as i64).to_le_bytes()),
    }?;
    let store_high = |high: u64, value: &mut [u8; 16]| value[8..].copy_from_slice(&high.to_le_bytes());
    high_halves.map_or(Ok(()), |numbers| workspace.decode(reader, numbers, values, store_high))
}
