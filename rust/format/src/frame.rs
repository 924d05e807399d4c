//! The frame around the tiles: header, directory and checksum.

use std::ops::Range;

use crate::checksum::checksum;
use crate::{Error, Kind, MAX_BUFFER_BYTES, MAX_PIECES, Position, Result, Version, ensure_intact};

/// The length of a [`Header`].
pub const HEADER_BYTES: usize = 16;
/// Which word of a header holds [`Header::frame_words`].
pub const FRAME_LENGTH_WORD: usize = 2;
/// The length of a piece's entry in the directory.
pub const PIECE_ENTRY_BYTES: usize = 8;
/// The length of a tile's entry in the directory.
pub const TILE_ENTRY_BYTES: usize = 4;
/// The length of the checksum that ends a frame.
pub const CHECKSUM_BYTES: usize = 8;

/// The longest coded tile or codebook.
pub const MAX_CODED_BYTES: usize = 2 << 20;

const END_BYTE_BITS: u32 = 34;
const END_TILE_BITS: u32 = 25;

/// The start of a frame, which is enough to find its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The version by which all the rest is read.
    pub version: Version,
    /// The frame's place in its stream.
    pub position: Position,
    /// The frame's length in 4-byte words.
    pub frame_words: u32,
    /// The number of pieces.
    pub piece_count: u32,
}

impl Header {
    /// Reads the header at the start of `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Header> {
        let version = Version::of(bytes)?;
        ensure_intact!(
            version == Version::V1,
            "a frame of format version {} is part of a stream, and no table",
            version as u8
        );
        require_length(bytes, HEADER_BYTES as u64)?;
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let header =
            Header { version, position: Position::from_word(word(0)), frame_words: word(2), piece_count: word(3) };
        let pieces = header.piece_count as usize;
        let length = header.frame_bytes();
        ensure_intact!(pieces <= MAX_PIECES, "{pieces} pieces exceed the limit of {MAX_PIECES}");
        let least = HEADER_BYTES + pieces * PIECE_ENTRY_BYTES + CHECKSUM_BYTES;
        ensure_intact!(length >= least as u64, "a frame of {length} bytes cannot hold {pieces} pieces");
        Ok(header)
    }

    /// The length of the whole frame.
    pub fn frame_bytes(self) -> u64 {
        4 * u64::from(self.frame_words)
    }

    /// The header as it is stored.
    pub fn to_words(self) -> [u32; HEADER_BYTES / 4] {
        [self.position.to_word(), self.version.to_word(), self.frame_words, self.piece_count]
    }
}

pub(crate) fn require_length(bytes: &[u8], needed: u64) -> Result<()> {
    let available = bytes.len() as u64;
    if available < needed { Err(Error::Truncated { needed, available }) } else { Ok(()) }
}

/// The bytes of a frame that are not its tiles and codebooks, of which it has `tile_count`.
pub fn framing_bytes(piece_count: u64, tile_count: u64) -> u64 {
    (HEADER_BYTES + CHECKSUM_BYTES) as u64
        + piece_count * PIECE_ENTRY_BYTES as u64
        + tile_count * TILE_ENTRY_BYTES as u64
}

/// A piece's entry in the directory. `end_tile` counts the tiles and codebooks up to its own last.
pub fn piece_entry(kind: Kind, end_byte: u64, end_tile: u64) -> u64 {
    end_byte | end_tile << END_BYTE_BITS | (kind as u64) << (END_BYTE_BITS + END_TILE_BITS)
}

/// The length of the buffer of the frame that is all of `bytes`, without reading the rest of its directory.
pub(crate) fn buffer_bytes(bytes: &[u8]) -> Result<u64> {
    let (_, entries, _) = split_directory(bytes)?;
    Ok(entries.last().map_or(0, |&entry| u64::from_le_bytes(entry) & ((1 << END_BYTE_BITS) - 1)))
}

type StoredEntry = [u8; PIECE_ENTRY_BYTES];

/// The header of the frame that is all of `bytes`, its pieces' entries, and what follows up to the checksum.
fn split_directory(bytes: &[u8]) -> Result<(Header, &[StoredEntry], &[u8])> {
    let header = Header::parse(bytes)?;
    require_length(bytes, header.frame_bytes())?;
    let extra = bytes.len() as u64 - header.frame_bytes();
    ensure_intact!(extra == 0, "{extra} bytes follow the frame");
    let body = &bytes[HEADER_BYTES..bytes.len() - CHECKSUM_BYTES];
    let (entries, rest) = body.split_at(header.piece_count as usize * PIECE_ENTRY_BYTES);
    Ok((header, entries.as_chunks().0, rest))
}

/// A piece of a parsed frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PieceEntry {
    /// What it holds.
    pub kind: Kind,
    /// Its place in the uncompressed buffer.
    pub bytes: Range<usize>,
    /// The numbers of its tiles. Text has none where the offsets after it are dictionary-coded.
    pub tiles: Range<usize>,
    /// The numbers of its codebooks, which the directory lists as it does tiles.
    pub codebooks: Range<usize>,
}

impl PieceEntry {
    /// The uncompressed length of one of its tiles.
    pub fn tile_bytes(&self, tile: usize) -> usize {
        let bytes_before = (tile - self.tiles.start) * self.kind.tile_bytes();
        self.kind.tile_bytes().min(self.bytes.len() - bytes_before)
    }
}

/// A frame whose header and directory are sound. Its tiles and checksum are not yet checked.
#[derive(Clone, Debug)]
pub struct Frame<'a> {
    bytes: &'a [u8],
    header: Header,
    pieces: Vec<PieceEntry>,
    tile_ends: &'a [[u8; TILE_ENTRY_BYTES]],
}

impl<'a> Frame<'a> {
    /// Reads the frame that is all of `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Frame<'a>> {
        let (header, entries, rest) = split_directory(bytes)?;
        let pieces = parse_pieces(entries)?;
        let tile_count = pieces.last().map_or(0, |piece| piece.codebooks.end);
        let tile_ends = rest.as_chunks().0.get(..tile_count);
        let tile_ends = tile_ends.ok_or_else(|| Error::Corrupt(format!("no room for {tile_count} tiles")))?;

        let frame = Frame { bytes, header, pieces, tile_ends };
        for tile in 0..tile_count {
            let length = frame.tile_start(tile + 1).saturating_sub(frame.tile_start(tile));
            ensure_intact!((1..=MAX_CODED_BYTES).contains(&length), "tile {tile} has a length of {length}");
        }
        let ends_at_checksum = frame.tile_start(tile_count) == bytes.len() - CHECKSUM_BYTES;
        ensure_intact!(ends_at_checksum, "the tiles do not end where the checksum starts");
        Ok(frame)
    }

    /// All its bytes.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The frame's header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// The length of the uncompressed buffer.
    pub fn buffer_bytes(&self) -> u64 {
        self.pieces.last().map_or(0, |piece| piece.bytes.end as u64)
    }

    /// The pieces, in the buffer's order.
    pub fn pieces(&self) -> &[PieceEntry] {
        &self.pieces
    }

    /// The coded bytes of a tile or codebook: one or more whole words.
    pub fn tile(&self, tile: usize) -> &'a [u8] {
        &self.bytes[self.tile_start(tile)..self.tile_start(tile + 1)]
    }

    /// The coded bytes of the codebook that a tile of `piece` names.
    pub fn codebook(&self, piece: &PieceEntry, index: u32) -> Result<&'a [u8]> {
        let tile = piece.codebooks.clone().nth(index as usize);
        tile.map(|tile| self.tile(tile)).ok_or_else(|| Error::Corrupt(format!("there is no codebook {index}")))
    }

    /// Refuses a frame whose checksum is wrong.
    #[inline(always)] // So that the caller's instruction set applies.
    pub fn verify(&self) -> Result<()> {
        let (covered, expected) = self.bytes.split_last_chunk().expect("the header's length leaves room for it");
        ensure_intact!(checksum(covered) == u64::from_le_bytes(*expected), "the checksum does not match");
        Ok(())
    }

    fn tile_start(&self, tile: usize) -> usize {
        match tile.checked_sub(1) {
            Some(before) => 4 * u32::from_le_bytes(self.tile_ends[before]) as usize,
            None => HEADER_BYTES + self.pieces.len() * PIECE_ENTRY_BYTES + self.tile_ends.len() * TILE_ENTRY_BYTES,
        }
    }
}

fn parse_pieces(entries: &[[u8; PIECE_ENTRY_BYTES]]) -> Result<Vec<PieceEntry>> {
    let mut pieces = Vec::with_capacity(entries.len());
    let (mut start_byte, mut start_tile) = (0, 0);
    for (index, entry) in entries.iter().map(|entry| u64::from_le_bytes(*entry)).enumerate() {
        let end_byte = entry & ((1 << END_BYTE_BITS) - 1);
        let end_tile = entry >> END_BYTE_BITS & ((1 << END_TILE_BITS) - 1);
        let number = (entry >> (END_BYTE_BITS + END_TILE_BITS)) as u8;
        let kind = Kind::from_number(number);
        let kind = kind.ok_or_else(|| Error::Corrupt(format!("piece {index} is of unknown kind {number}")))?;
        let ends_well = (start_byte + 1..=MAX_BUFFER_BYTES).contains(&end_byte);
        ensure_intact!(ends_well, "piece {index} starts at byte {start_byte} and ends at {end_byte}");
        let tile_count =
            if kind == Kind::Text && end_tile == start_tile { 0 } else { kind.tile_count(end_byte - start_byte) };
        ensure_intact!(end_tile >= start_tile + tile_count, "piece {index} has too few tiles for its length");
        let first_codebook = (start_tile + tile_count) as usize;
        let tiles = start_tile as usize..first_codebook;
        let codebooks = first_codebook..end_tile as usize;
        pieces.push(PieceEntry { kind, bytes: start_byte as usize..end_byte as usize, tiles, codebooks });
        (start_byte, start_tile) = (end_byte, end_tile);
    }
    for (index, piece) in pieces.iter().enumerate() {
        let precedes_offsets = pieces.get(index + 1).is_some_and(|next| next.kind.is_offsets());
        ensure_intact!(
            precedes_offsets || !piece.tiles.is_empty(),
            "piece {index} has no tiles, and no offsets follow"
        );
    }
    Ok(pieces)
}
