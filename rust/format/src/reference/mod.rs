//! A plain, slow decoder that follows `docs/format.md` section by section.
//!
//! It shares no code with the codecs, not even constants, so that it can settle a dispute between them.

mod lz4;
mod numbers;
mod reader;
mod tile;

use self::reader::{Reader, bits};
use crate::{Error, Result, ensure_intact};

/// Decodes the frame that is all of `frame`.
pub fn decode(frame: &[u8]) -> Result<Vec<u8>> {
    let mut reader = Reader::new(frame);
    let piece_count = header(&mut reader, frame.len())?;
    verify_checksum(frame)?;

    let tiles = pieces(&mut reader, piece_count)?;
    let tile_ends: Vec<u64> = tiles.iter().map(|_| reader.word()).collect::<Result<_>>()?;
    let mut buffer = Vec::new();
    for (index, (&(kind, length), end)) in tiles.iter().zip(tile_ends).enumerate() {
        let coded_bytes = (4 * end as usize).saturating_sub(frame.len() - reader.remaining());
        let decoded = reader.bytes(coded_bytes).and_then(|coded| tile::decode(coded, kind, length));
        buffer.extend(decoded.map_err(|error| error.within(format_args!("tile {index}")))?);
    }
    ensure_intact!(reader.remaining() == 8, "the tiles do not end where the checksum starts");
    Ok(buffer)
}

/// Returns the number of pieces.
fn header(reader: &mut Reader, frame_bytes: usize) -> Result<u64> {
    let _position = reader.word()?;
    ensure_intact!(reader.bytes(3)? == b"SPK", "not a shufflepack frame");
    match reader.bytes(1)?[0] {
        1 => {}
        version => return Err(Error::UnknownVersion(version)),
    }
    let (frame_words, piece_count) = (reader.word()?, reader.word()?);
    ensure_intact!(4 * frame_words == frame_bytes as u64, "{frame_bytes} bytes are not {frame_words} words");
    ensure_intact!(piece_count <= 1 << 20, "{piece_count} pieces are too many");
    Ok(piece_count)
}

fn verify_checksum(frame: &[u8]) -> Result<()> {
    let mut reader = Reader::new(frame);
    let mut sum = 0u64;
    for index in 0..frame.len() as u64 / 4 - 2 {
        let key = bits((2 * index + 1).wrapping_mul(0x9E37_79B1), 0, 32);
        let mixed = bits((reader.word()? ^ key) * 0x85EB_CA6B, 0, 32);
        sum = sum.wrapping_add((mixed ^ (mixed >> 15)) * key);
    }
    ensure_intact!(sum == reader.integer(8)?, "the checksum does not match");
    Ok(())
}

#[derive(Clone, Copy)]
struct Kind {
    tile_bytes: u64,
    /// 0 if the values are not numbers.
    value_bytes: usize,
    float: bool,
}

fn kind(number: u64) -> Result<Kind> {
    let numeric = |value_bytes: usize, float| Kind { tile_bytes: 1024 * value_bytes as u64, value_bytes, float };
    Ok(match number {
        0 => Kind { tile_bytes: 65536, value_bytes: 0, float: false },
        1 => Kind { tile_bytes: 16384, value_bytes: 0, float: false },
        2 | 3 => numeric(1, false),
        4..=7 => numeric(1 << (number - 3), false),
        8 => numeric(4, true),
        9 => numeric(8, true),
        _ => return Err(Error::Corrupt(format!("unknown kind {number}"))),
    })
}

/// Returns the kind and the uncompressed length of every tile.
fn pieces(reader: &mut Reader, piece_count: u64) -> Result<Vec<(Kind, usize)>> {
    let (mut tiles, mut start) = (Vec::new(), 0);
    for index in 0..piece_count {
        let entry = reader.integer(8)?;
        let (end, end_tile, kind) = (bits(entry, 0, 34), bits(entry, 34, 25), kind(bits(entry, 59, 5))?);
        ensure_intact!(start < end && end <= 15 << 30, "piece {index} starts at byte {start} and ends at {end}");
        ensure_intact!(end_tile <= reader.remaining() as u64 / 4, "no room for {end_tile} tiles");
        while start < end && (tiles.len() as u64) < end_tile {
            let length = kind.tile_bytes.min(end - start);
            tiles.push((kind, length as usize));
            start += length;
        }
        ensure_intact!(start == end && tiles.len() as u64 == end_tile, "piece {index} has the wrong number of tiles");
    }
    Ok(tiles)
}
