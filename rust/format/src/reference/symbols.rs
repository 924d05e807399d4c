use super::reader::{Reader, bits};
use crate::{Result, ensure_intact};

/// Decodes the codes of a tile that must give `length` bytes.
pub fn decode(codes: &[u8], table: Reader, length: usize) -> Result<Vec<u8>> {
    let symbols = symbols(table)?;
    let mut output = Vec::new();
    for (index, &code) in codes.iter().enumerate() {
        if code != 255 && index > 0 && codes[index - 1] == 255 {
            output.push(code);
        } else if let Some(symbol) = symbols.get(usize::from(code)) {
            output.extend(*symbol);
        }
    }
    ensure_intact!(output.len() == length, "the symbols give {} bytes, not {length}", output.len());
    Ok(output)
}

fn symbols<'a>(mut table: Reader<'a>) -> Result<Vec<&'a [u8]>> {
    let count = bits(table.word()?, 0, 8) as usize;
    let lengths = table.padded(count.div_ceil(2))?;
    let length = |index: usize| 1 + bits(lengths[index / 2].into(), 4 * (index as u32 % 2), 3) as usize;
    (0..count).map(|index| table.bytes(length(index))).collect()
}
