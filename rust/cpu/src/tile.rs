//! One tile: the choice among its encodings, and its header and tail.

use shufflepack_format::tile::{TILE_HEADER_BYTES, TileHeader};
use shufflepack_format::{Kind, Result, ensure_intact};

use crate::lz4;
use crate::numbers::{Workspace, decimals, integers};
use crate::words::{WordReader, WordWriter};

/// Appends the tile of `bytes`, the last `tail_bytes` of which are not values.
pub fn encode(workspace: &mut Workspace, kind: Kind, bytes: &[u8], tail_bytes: u8, output: &mut Vec<u8>) {
    let start = output.len();
    output.put_word(0);
    let mut header = if kind.is_numeric() {
        let (values, tail) = bytes.split_at(bytes.len() - usize::from(tail_bytes));
        let header = decimals::encode(workspace, kind, values, tail_bytes, output)
            .unwrap_or_else(|| integers::encode(workspace, kind, values, tail_bytes, output));
        output.put_padded(tail);
        header
    } else {
        let block_bytes = lz4::encode(bytes, output);
        output.pad(block_bytes);
        TileHeader::Lz4 { block_bytes: block_bytes as u32 }
    };
    if output.len() - start >= TILE_HEADER_BYTES + bytes.len() {
        output.truncate(start + TILE_HEADER_BYTES);
        output.put_padded(bytes);
        header = TileHeader::Stored;
    }
    output.set_word(start, header.to_word());
}

/// Decodes a tile that must fill `output`.
pub fn decode(workspace: &mut Workspace, kind: Kind, tile: &[u8], output: &mut [u8]) -> Result<()> {
    let mut reader = WordReader(tile);
    let raw = match TileHeader::parse(reader.word()?, kind)? {
        TileHeader::Stored => output,
        TileHeader::Lz4 { block_bytes } => {
            lz4::decode(reader.padded(block_bytes as usize)?, output)?;
            &mut []
        }
        TileHeader::Integers { tail_bytes, numbers, high_halves } => {
            let (values, tail) = split_tail(output, kind, tail_bytes)?;
            integers::decode(workspace, kind, &mut reader, numbers, high_halves, values)?;
            tail
        }
        TileHeader::Decimals { tail_bytes, numbers, exponent, exception_count } => {
            let (values, tail) = split_tail(output, kind, tail_bytes)?;
            decimals::decode(workspace, kind, &mut reader, numbers, exponent, values)?;
            decimals::read_exceptions(kind, &mut reader, exception_count, values)?;
            tail
        }
    };
    raw.copy_from_slice(reader.padded(raw.len())?);
    reader.finish()
}

fn split_tail(output: &mut [u8], kind: Kind, tail_bytes: u8) -> Result<(&mut [u8], &mut [u8])> {
    let (length, value_bytes) = (output.len(), output.len().saturating_sub(tail_bytes.into()));
    let whole_values = value_bytes > 0 && value_bytes.is_multiple_of(kind.value_bytes());
    ensure_intact!(whole_values, "a tail of {tail_bytes} bytes leaves no whole values in {length}");
    Ok(output.split_at_mut(value_bytes))
}
