//! The tiles and codebooks of a frame that is being written, and the directory that then goes in front of them.

use shufflepack_format::frame::{self, CHECKSUM_BYTES};
use shufflepack_format::tile::{TILE_HEADER_BYTES, TileHeader};
use shufflepack_format::{Encodings, Header, Kind, Piece, Position};

use crate::lz4;
use crate::words::WordWriter;

pub struct Body<'a> {
    output: &'a mut Vec<u8>,
    /// Where the body starts in `output`, and where each tile ends.
    bounds: Vec<usize>,
    piece_entries: Vec<u64>,
    buffer_bytes: u64,
}

impl<'a> Body<'a> {
    pub fn new(output: &'a mut Vec<u8>, piece_count: usize) -> Self {
        let mut bounds = Vec::with_capacity(1 + 2 * piece_count);
        bounds.push(output.len());
        Body { bounds, output, piece_entries: Vec::with_capacity(piece_count), buffer_bytes: 0 }
    }

    pub fn tile_count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The coded bytes of the tiles from `first` on.
    pub fn bytes_from(&self, first: usize) -> usize {
        self.output.len() - self.bounds[first]
    }

    /// Takes back the tiles from `first` on.
    pub fn drop_from(&mut self, first: usize) {
        self.output.truncate(self.bounds[first]);
        self.bounds.truncate(first + 1);
    }

    /// Adds the tile whose words after the header `encode` appends.
    pub fn add_tile(&mut self, encode: impl FnOnce(&mut Vec<u8>) -> TileHeader) {
        let start = self.output.len();
        self.output.put_word(0);
        let header = encode(self.output);
        self.output.set_word(start, header.to_word());
        self.bounds.push(self.output.len());
    }

    /// The same, but takes it back and returns false unless it is shorter than `bytes` are when stored.
    pub fn add_smaller_tile(&mut self, bytes: &[u8], encode: impl FnOnce(&mut Vec<u8>) -> TileHeader) -> bool {
        let tile = self.tile_count();
        self.add_tile(encode);
        let is_smaller = self.bytes_from(tile) < TILE_HEADER_BYTES + bytes.len();
        if !is_smaller {
            self.drop_from(tile);
        }
        is_smaller
    }

    /// Adds a tile of LZ4 if that is allowed and smaller, or else a stored one.
    pub fn add_byte_tile(&mut self, allowed: Encodings, bytes: &[u8]) {
        let as_lz4 = |output: &mut Vec<u8>| {
            let block_bytes = lz4::encode(bytes, output);
            output.pad(block_bytes);
            TileHeader::Lz4 { block_bytes: block_bytes as u32 }
        };
        if !(allowed.has(Encodings::LZ4) && self.add_smaller_tile(bytes, as_lz4)) {
            self.add_stored_tile(bytes);
        }
    }

    /// Adds the tiles of a piece of plain bytes.
    pub fn add_byte_tiles(&mut self, allowed: Encodings, bytes: &[u8]) {
        bytes.chunks(Kind::Bytes.tile_bytes()).for_each(|bytes| self.add_byte_tile(allowed, bytes));
    }

    pub fn add_stored_tile(&mut self, bytes: &[u8]) {
        self.add_tile(|output| {
            output.put_padded(bytes);
            TileHeader::Stored
        });
    }

    /// Ends a piece whose tiles have been added.
    pub fn end_piece(&mut self, piece: &Piece, codebooks: &[Vec<u8>]) {
        for codebook in codebooks {
            self.output.put_padded(codebook);
            self.bounds.push(self.output.len());
        }
        self.buffer_bytes += piece.bytes;
        self.piece_entries.push(frame::piece_entry(piece.kind, self.buffer_bytes, self.tile_count() as u64));
    }

    /// Leaves a whole frame in the output, but for its checksum.
    pub fn finish(self, position: Position) {
        let (start, end, piece_count) = (self.bounds[0], self.output.len(), self.piece_entries.len());
        let head_bytes = frame::framing_bytes(piece_count as u64, self.tile_count() as u64) as usize - CHECKSUM_BYTES;
        let word_of = |offset: usize| ((head_bytes + offset - start) / 4) as u32;
        let header = Header { position, frame_words: word_of(end + CHECKSUM_BYTES), piece_count: piece_count as u32 };
        let piece_words = self.piece_entries.iter().flat_map(|&entry| [entry as u32, (entry >> 32) as u32]);
        let words =
            header.to_words().into_iter().chain(piece_words).chain(self.bounds[1..].iter().map(|&end| word_of(end)));

        self.output.resize(end + head_bytes, 0);
        self.output.copy_within(start..end, start + head_bytes);
        words.enumerate().for_each(|(index, word)| self.output.set_word(start + 4 * index, word));
    }
}
