use super::reader::Reader;
use crate::{Result, ensure_intact};

/// Decodes one LZ4 block that must give `length` bytes.
pub fn decode(block: &[u8], length: usize) -> Result<Vec<u8>> {
    let (mut reader, mut output) = (Reader::new(block), Vec::new());
    loop {
        let token = reader.integer(1)? as usize;
        let literal_count = extended(token / 16, &mut reader)?;
        output.extend(reader.bytes(literal_count)?);
        if reader.remaining() == 0 {
            ensure_intact!(output.len() == length, "an LZ4 block gives {} bytes, not {length}", output.len());
            return Ok(output);
        }
        let distance = reader.integer(2)? as usize;
        let match_length = 4 + extended(token % 16, &mut reader)?;
        ensure_intact!((1..=output.len()).contains(&distance), "an LZ4 match starts outside its block");
        ensure_intact!(output.len() + match_length <= length, "an LZ4 block gives more than {length} bytes");
        for _ in 0..match_length {
            output.push(output[output.len() - distance]);
        }
    }
}

/// A length from a token's four bits, and the bytes that add to it when those are full.
fn extended(mut length: usize, reader: &mut Reader) -> Result<usize> {
    let mut more = length == 15;
    while more {
        let byte = reader.integer(1)? as usize;
        length += byte;
        more = byte == 255;
    }
    Ok(length)
}
