//! A plain, slow decoder that follows `docs/format.md` section by section.
//!
//! It shares no code with the codecs, not even constants, so that it can settle a dispute between them.

mod dictionary;
mod envelope;
mod kind;
mod lz4;
mod numbers;
mod reader;
pub mod stream;
mod symbols;
mod tile;
mod tile_parts;

pub use self::envelope::open_envelope;
use self::kind::{Kind, Role, kind};
use self::reader::{Reader, bits};
use crate::{Error, Result, ensure_intact};

/// Decodes the frame that is all of `frame`.
pub fn decode(frame: &[u8]) -> Result<Vec<u8>> {
    decode_at_most(frame, usize::MAX)
}

fn decode_at_most(frame: &[u8], max_buffer_bytes: usize) -> Result<Vec<u8>> {
    let mut reader = Reader::new(frame);
    let piece_count = header(&mut reader, frame.len())?;
    verify_checksum(frame)?;

    let pieces = pieces(&mut reader, piece_count)?;
    let buffer_bytes: usize = pieces.iter().map(|piece| piece.length).sum();
    ensure_intact!(buffer_bytes <= max_buffer_bytes, "a buffer of {buffer_bytes} bytes is too long");
    let mut entries =
        entries(&mut reader, pieces.iter().map(|piece| piece.entry_count).sum(), frame.len())?.into_iter();
    let mut buffer = Vec::new();
    let mut uncoded_text = None;
    for (index, piece) in pieces.iter().enumerate() {
        let entries: Vec<&[u8]> = entries.by_ref().take(piece.entry_count).collect();
        if piece.kind.role == Role::Text && entries.is_empty() && uncoded_text.is_none() {
            uncoded_text = Some(piece.length);
            continue;
        }
        let decoded = decode_piece(piece, &entries, uncoded_text.take());
        buffer.extend(decoded.map_err(|error| error.within(format_args!("piece {index}")))?);
    }
    ensure_intact!(uncoded_text.is_none(), "the last piece has no tiles");
    Ok(buffer)
}

/// Returns the piece's bytes, after those of the text before it if that has `uncoded_text` bytes and no tiles.
fn decode_piece(piece: &Piece, entries: &[&[u8]], uncoded_text: Option<usize>) -> Result<Vec<u8>> {
    let tile_bytes = piece.kind.tile_bytes;
    let tile_count = piece.length.div_ceil(tile_bytes);
    ensure_intact!(tile_count <= entries.len(), "too few tiles");
    let (tiles, codebooks) = entries.split_at(tile_count);
    let tiles =
        tiles.iter().enumerate().map(|(index, &coded)| (coded, tile_bytes.min(piece.length - index * tile_bytes)));
    match uncoded_text {
        Some(text_bytes) => dictionary::strings(tiles.collect(), codebooks, piece.kind, text_bytes),
        None => tiles
            .map(|(coded, length)| tile::decode(coded, codebooks, piece.kind, length))
            .collect::<Result<Vec<_>>>()
            .map(|tiles| tiles.concat()),
    }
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
    ensure_intact!(piece_count <= 1 << 18, "{piece_count} pieces are too many");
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

struct Piece {
    kind: Kind,
    length: usize,
    /// Its tiles and codebooks.
    entry_count: usize,
}

fn pieces(reader: &mut Reader, piece_count: u64) -> Result<Vec<Piece>> {
    let (mut pieces, mut start, mut start_tile) = (Vec::new(), 0, 0);
    for index in 0..piece_count {
        let entry = reader.integer(8)?;
        let (end, end_tile) = (bits(entry, 0, 34), bits(entry, 34, 25));
        let kind = kind(bits(entry, 59, 5))?;
        ensure_intact!(start < end && end <= 15 << 30 && start_tile <= end_tile, "piece {index} ends before it starts");
        pieces.push(Piece { kind, length: (end - start) as usize, entry_count: (end_tile - start_tile) as usize });
        (start, start_tile) = (end, end_tile);
    }
    Ok(pieces)
}

/// Returns the coded bytes of every codebook and tile.
fn entries<'a>(reader: &mut Reader<'a>, count: usize, frame_bytes: usize) -> Result<Vec<&'a [u8]>> {
    let ends: Vec<u64> = (0..count).map(|_| reader.word()).collect::<Result<_>>()?;
    let mut entries = Vec::new();
    for end in ends {
        let length = (4 * end as usize).saturating_sub(frame_bytes - reader.remaining());
        ensure_intact!((1..=4 << 19).contains(&length), "tile {} has a length of {length}", entries.len());
        entries.push(reader.bytes(length)?);
    }
    ensure_intact!(reader.remaining() == 8, "the tiles do not end where the checksum starts");
    Ok(entries)
}
