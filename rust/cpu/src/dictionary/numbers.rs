//! A dictionary of integers or floats, for a group of tiles.

use shufflepack_format::codebook::NumbersHeader;
use shufflepack_format::tile::TILE_VALUES;
use shufflepack_format::{Kind, Result};

use super::{Distinct, HASH_MULTIPLIER, code_bits};
use crate::numbers::Workspace;
use crate::words::{WordReader, WordWriter};

const MAX_ENTRIES: usize = 2048;
const SAMPLE_SIZE: usize = 256;

pub struct Dictionary {
    pub codebook: Vec<u8>,
    pub codes: Vec<u16>,
}

/// The dictionary of `values`, if that is clearly smaller than the `plain_bytes` that their tiles take without.
pub fn build(distinct: &mut Distinct, kind: Kind, values: &[u8], plain_bytes: usize) -> Option<Dictionary> {
    match kind.value_bytes() {
        4 => build_from(distinct, values.as_chunks().0, |value| i32::from_le_bytes(value).into(), plain_bytes),
        _ => build_from(distinct, values.as_chunks().0, i64::from_le_bytes, plain_bytes),
    }
}

/// What a dictionary may take, in bits.
struct Budget {
    bits: usize,
    /// The codes that are left once runs or zeros are taken out.
    kept_count: usize,
}

impl Budget {
    fn new(plain_bytes: usize, count: usize, kept_count: usize) -> Budget {
        let header_bits = 64 + 64 * count.div_ceil(TILE_VALUES);
        // A dictionary is slower, and must save a sixteenth for that.
        let bits = (plain_bytes * 15 / 2).saturating_sub(header_bits);
        if kept_count * 8 < count * 7 {
            Budget { bits: bits.saturating_sub(count), kept_count }
        } else {
            Budget { bits, kept_count: count }
        }
    }

    fn most_entries(&self, wide: bool) -> usize {
        let fitting = |width: usize| {
            (self.bits.saturating_sub(self.kept_count * width) >> (5 + usize::from(wide))).min(1 << width)
        };
        (1..=code_bits(MAX_ENTRIES)).map(fitting).max().unwrap_or(0)
    }
}

fn is_wide(number: i64) -> bool {
    i32::try_from(number).is_err()
}

fn build_from<T: Copy>(
    distinct: &mut Distinct,
    values: &[T],
    widen: impl Fn(T) -> i64,
    plain_bytes: usize,
) -> Option<Dictionary> {
    let count = values.len();
    let sample_size = count.min(SAMPLE_SIZE);
    let stride = count / sample_size;
    let indexes = (0..sample_size).map(|index| index * count / sample_size + index * 13 % 32 * stride / 32);
    let (mut sample, mut changes) = (Vec::with_capacity(sample_size), 0);
    for index in indexes {
        let number = widen(values[index]);
        changes += usize::from(number != widen(values[index.max(1) - 1]));
        sample.extend(Some(number).filter(|&number| number != 0));
    }
    let budget = Budget::new(plain_bytes, count, changes.min(sample.len()) * count / sample_size);
    let limit = budget.most_entries(sample.iter().any(|&number| is_wide(number)));
    if limit < 2 {
        return None;
    }

    // Among s samples of d equally likely values, about s * s / 2d repeat an earlier one.
    let sampled = number_all(distinct, sample.iter().copied(), limit.min(sample.len()))?.0.len();
    if sample_size < count && 2 * sample.len() * sampled > 5 * limit * (sample.len() - sampled) {
        return None;
    }
    let (entries, codes) = number_all(distinct, values.iter().map(|&value| widen(value)), limit)?;
    let wide = entries.iter().any(|&number| is_wide(number));
    // What a tile takes at most, whatever the sample suggested.
    let most_bytes = (4 + (4 << u8::from(wide)) * entries.len()) + 2 * count + 32 * count.div_ceil(TILE_VALUES);
    if entries.len() > budget.most_entries(wide) || most_bytes > size_of_val(values) {
        return None;
    }

    let mut codebook = Vec::new();
    codebook.put_word(NumbersHeader { entry_count: entries.len() as u16, wide }.to_word());
    entries.iter().for_each(|number| codebook.extend(&number.to_le_bytes()[..4 << u8::from(wide)]));
    Some(Dictionary { codebook, codes })
}

/// The distinct numbers and the code of each of `numbers`, unless there are more than `limit`.
fn number_all(
    distinct: &mut Distinct,
    numbers: impl ExactSizeIterator<Item = i64>,
    limit: usize,
) -> Option<(Vec<i64>, Vec<u16>)> {
    distinct.reset(limit);
    let (mut entries, mut codes) = (Vec::with_capacity(limit), vec![0; numbers.len()]);
    for (number, code) in numbers.zip(&mut codes) {
        let hash = ((number ^ number >> 32) as u64).wrapping_mul(HASH_MULTIPLIER);
        let entry = distinct.number(hash, |entry| entries[entry] == number)?;
        if entry == entries.len() {
            entries.push(number);
        }
        *code = entry as u16;
    }
    Some((entries, codes))
}

pub fn decode(
    workspace: &mut Workspace,
    kind: Kind,
    reader: &mut WordReader,
    codebook: &[u8],
    values: &mut [u8],
) -> Result<()> {
    let mut codebook = WordReader(codebook);
    let NumbersHeader { entry_count, wide } = NumbersHeader::from_word(codebook.word()?);
    let words = codebook.words(usize::from(entry_count) << u8::from(wide))?;
    let codes = workspace.decode_codes(reader, values.len() / kind.value_bytes(), entry_count)?;
    match (kind.value_bytes(), wide) {
        (4, _) => look_up(codes, values, |code| words[code << u8::from(wide)]),
        (_, false) => look_up(codes, values, |code| i64::from(i32::from_le_bytes(words[code])).to_le_bytes()),
        (_, true) => look_up::<8>(codes, values, |code| words.as_flattened().as_chunks().0[code]),
    }
    Ok(())
}

fn look_up<const N: usize>(codes: &[u32], values: &mut [u8], entry: impl Fn(usize) -> [u8; N]) {
    values.as_chunks_mut().0.iter_mut().zip(codes).for_each(|(value, &code)| *value = entry(code as usize));
}
