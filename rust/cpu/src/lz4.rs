//! Raw LZ4 blocks.

use lz4_flex::block;
use shufflepack_format::{Error, Result, ensure_intact};

/// Appends the block of `input` and returns its length.
pub fn encode(input: &[u8], output: &mut Vec<u8>) -> usize {
    let start = output.len();
    output.resize(start + block::get_maximum_output_size(input.len()), 0);
    let length = block::compress_into(input, &mut output[start..]).expect("there is room for the worst case");
    output.truncate(start + length);
    length
}

/// Decodes a block that must fill `output`.
pub fn decode(block: &[u8], output: &mut [u8]) -> Result<()> {
    let length = block::decompress_into(block, output).map_err(|error| Error::Corrupt(format!("LZ4: {error}")))?;
    ensure_intact!(length == output.len(), "an LZ4 block gives {length} bytes, not {}", output.len());
    Ok(())
}
