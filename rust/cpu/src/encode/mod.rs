//! Chooses the encodings of each piece, and writes its tiles and codebooks.

mod body;

use std::ops::Range;

use shufflepack_format::codebook::Groups;
use shufflepack_format::tile::{TILE_VALUES, TileHeader};
use shufflepack_format::{Encodings, Kind, Layout, Piece, Position};

use self::body::Body;
use crate::dictionary::strings::StringColumn;
use crate::dictionary::{self, Distinct};
use crate::numbers::{Workspace, decimals, integers};
use crate::text::{TextCoder, TextPlan};
use crate::words::WordWriter;
use crate::{Simd, lz4};

/// A piece with its bytes.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub piece: &'a Piece,
    pub bytes: &'a [u8],
}

impl<'a> Input<'a> {
    /// The bytes of some tiles.
    pub fn of_tiles(self, tiles: Range<usize>) -> &'a [u8] {
        let tile_bytes = self.piece.kind.tile_bytes();
        &self.bytes[tiles.start * tile_bytes..self.bytes.len().min(tiles.end * tile_bytes)]
    }

    /// The values and the tail of some tiles.
    pub fn split_tiles(self, tiles: Range<usize>) -> (&'a [u8], &'a [u8]) {
        let tail_bytes = if tiles.end as u64 == self.piece.tile_count() { self.piece.tail_bytes.into() } else { 0 };
        let bytes = self.of_tiles(tiles);
        bytes.split_at(bytes.len() - tail_bytes)
    }
}

pub struct Encoder {
    allowed: Encodings,
    numbers: Workspace,
    distinct: Distinct,
    text: TextCoder,
}

impl Encoder {
    pub fn new(simd: Simd, allowed: Encodings) -> Encoder {
        Encoder {
            allowed,
            numbers: Workspace::new(simd, allowed),
            distinct: Distinct::default(),
            text: TextCoder::new(allowed),
        }
    }

    /// Appends a frame without its checksum.
    pub fn encode(&mut self, mut buffer: &[u8], layout: &Layout, position: Position, output: &mut Vec<u8>) {
        let mut body = Body::new(output);
        let cut = |piece| Input {
            piece,
            bytes: buffer.split_off(..piece.bytes as usize).expect("the pieces cover the buffer"),
        };
        let mut inputs = layout.pieces().iter().map::<Input, _>(cut).peekable();
        while let Some(input) = inputs.next() {
            match input.piece.kind {
                Kind::Bytes => {
                    input.bytes.chunks(Kind::Bytes.tile_bytes()).for_each(|bytes| self.add_byte_tile(&mut body, bytes));
                    body.end_piece(input.piece, &[]);
                }
                Kind::Text => self.add_strings(&mut body, input, inputs.next_if(|next| next.piece.kind.is_offsets())),
                _ => self.add_numbers(&mut body, input),
            }
        }
        body.finish(position);
    }

    fn add_byte_tile(&self, body: &mut Body, bytes: &[u8]) {
        let as_lz4 = |output: &mut Vec<u8>| {
            let block_bytes = lz4::encode(bytes, output);
            output.pad(block_bytes);
            TileHeader::Lz4 { block_bytes: block_bytes as u32 }
        };
        if !(self.allowed.has(Encodings::LZ4) && body.add_smaller_tile(bytes, as_lz4)) {
            body.add_stored_tile(bytes);
        }
    }

    fn add_numeric_tile(&mut self, body: &mut Body, input: Input, tile: usize) {
        let (kind, bytes) = (input.piece.kind, input.of_tiles(tile..tile + 1));
        let as_numbers = |output: &mut Vec<u8>| {
            let (values, tail) = input.split_tiles(tile..tile + 1);
            let header = decimals::encode(&mut self.numbers, kind, values, tail.len() as u8, output)
                .unwrap_or_else(|| integers::encode(&mut self.numbers, kind, values, tail.len() as u8, output));
            output.put_padded(tail);
            header
        };
        if !(self.allowed.packs_numbers() && body.add_smaller_tile(bytes, as_numbers)) {
            body.add_stored_tile(bytes);
        }
    }

    fn add_numbers(&mut self, body: &mut Body, input: Input) {
        let (kind, mut codebooks) = (input.piece.kind, Vec::new());
        if !(kind.has_dictionaries() && self.allowed.has(Encodings::DICTIONARY)) {
            (0..input.piece.tile_count() as usize).for_each(|tile| self.add_numeric_tile(body, input, tile));
            return body.end_piece(input.piece, &[]);
        }
        for tiles in Groups::of(input.piece).tiles() {
            // What the tiles take alone tells how large a dictionary could still pay.
            let first = body.tile_count();
            tiles.clone().for_each(|tile| self.add_numeric_tile(body, input, tile));
            let (values, tail) = input.split_tiles(tiles.clone());
            let plain_bytes = body.bytes_from(first).saturating_sub(tail.len());
            let Some(dictionary) = dictionary::numbers::build(&mut self.distinct, kind, values, plain_bytes) else {
                continue;
            };

            body.drop_from(first);
            for (tile, codes) in tiles.zip(dictionary.codes.chunks(TILE_VALUES)) {
                body.add_tile(|output| {
                    let (_, tail) = input.split_tiles(tile..tile + 1);
                    self.numbers.encode_codes(codes, output);
                    output.put_padded(tail);
                    TileHeader::Dictionary { tail_bytes: tail.len() as u8, codebook: codebooks.len() as u32 }
                });
            }
            codebooks.push(dictionary.codebook);
        }
        body.end_piece(input.piece, &codebooks);
    }

    /// Adds a piece of text, and the piece of its offsets if it has one.
    fn add_strings(&mut self, body: &mut Body, text: Input, offsets: Option<Input>) {
        let column = offsets.filter(|_| self.allowed.has(Encodings::DICTIONARY));
        let column = column.and_then(|offsets| StringColumn::build(&mut self.distinct, text.bytes, offsets));
        let mut plans = Vec::new();
        if !column.as_ref().is_some_and(|column| column.is_sure_to_beat_text()) {
            let groups = Groups::of(text.piece);
            plans.extend(groups.tiles().map(|tiles| self.text.plan(text.of_tiles(tiles), groups.spare_bytes as usize)));
        }
        match column
            .filter(|column| plans.is_empty() || column.beats(plans.iter().map(|plan| plan.estimated_bytes).sum()))
        {
            Some(column) => {
                body.end_piece(text.piece, &[]);
                for tile in 0..column.offsets.piece.tile_count() as usize {
                    body.add_tile(|output| column.encode_tile(&mut self.numbers, tile, output));
                }
                body.end_piece(column.offsets.piece, &column.codebooks);
            }
            None => {
                self.add_text(body, text, plans);
                offsets.into_iter().for_each(|offsets| self.add_numbers(body, offsets));
            }
        }
    }

    fn add_text(&mut self, body: &mut Body, text: Input, plans: Vec<TextPlan>) {
        let mut codebooks = Vec::new();
        for (tiles, plan) in Groups::of(text.piece).tiles().zip(plans) {
            let codebook = codebooks.len() as u32;
            if let Some(symbols) = &plan.symbols {
                codebooks.push(self.text.adopt(symbols));
            }
            for bytes in text.of_tiles(tiles).chunks(Kind::Text.tile_bytes()) {
                let as_symbols = |output: &mut Vec<u8>| {
                    self.text.encode(bytes, output);
                    TileHeader::Symbols { codebook }
                };
                if !(plan.symbols.is_some() && body.add_smaller_tile(bytes, as_symbols)) {
                    self.add_byte_tile(body, bytes);
                }
            }
        }
        body.end_piece(text.piece, &codebooks);
    }
}
