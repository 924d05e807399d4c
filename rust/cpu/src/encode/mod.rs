//! Chooses the encodings of each piece, and writes its tiles and codebooks.

mod body;

use std::ops::Range;

use shufflepack_format::codebook::Groups;
use shufflepack_format::tile::{TILE_VALUES, TileHeader};
use shufflepack_format::{Encodings, Kind, Layout, Piece, Position};

pub use self::body::Body;
use crate::Simd;
use crate::dictionary::strings::StringColumn;
use crate::dictionary::{self, Distinct};
use crate::numbers::{Workspace, decimals, integers};
use crate::text::{TextCoder, Topic};
use crate::words::WordWriter;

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
    codes: Vec<u16>,
    text: TextCoder,
}

impl Encoder {
    pub fn new(simd: Simd, allowed: Encodings) -> Encoder {
        Encoder {
            allowed,
            numbers: Workspace::new(simd, allowed),
            distinct: Distinct::default(),
            codes: Vec::new(),
            text: TextCoder::new(simd, allowed),
        }
    }

    /// Appends a frame without its checksum.
    pub fn encode(&mut self, mut buffer: &[u8], layout: &Layout, position: Position, output: &mut Vec<u8>) {
        let mut body = Body::new(output, layout.pieces().len());
        self.text.start_frame(buffer.len());
        let (mut text_index, text_count) = (0, layout.pieces().iter().filter(|piece| piece.kind == Kind::Text).count());
        let cut = |piece| Input {
            piece,
            bytes: buffer.split_off(..piece.bytes as usize).expect("the pieces cover the buffer"),
        };
        let mut inputs = layout.pieces().iter().map::<Input, _>(cut).peekable();
        while let Some(input) = inputs.next() {
            match input.piece.kind {
                Kind::Bytes => {
                    body.add_byte_tiles(self.allowed, input.bytes);
                    body.end_piece(input.piece, &[]);
                }
                Kind::Text => {
                    let offsets = inputs.next_if(|next| next.piece.kind.is_offsets());
                    self.add_strings(&mut body, input, offsets, (text_index, text_count));
                    text_index += 1;
                }
                _ => self.add_numbers(&mut body, input),
            }
        }
        body.finish(position);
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
            let (simd, distinct) = (self.numbers.simd(), &mut self.distinct);
            let Some(codebook) = dictionary::numbers::build(simd, distinct, kind, values, plain_bytes, &mut self.codes)
            else {
                continue;
            };

            body.drop_from(first);
            for (tile, codes) in tiles.zip(self.codes.chunks(TILE_VALUES)) {
                body.add_tile(|output| {
                    let (_, tail) = input.split_tiles(tile..tile + 1);
                    self.numbers.encode_codes(codes, output);
                    output.put_padded(tail);
                    TileHeader::Dictionary { tail_bytes: tail.len() as u8, codebook: codebooks.len() as u32 }
                });
            }
            codebooks.push(codebook);
        }
        body.end_piece(input.piece, &codebooks);
    }

    /// Adds a piece of text, and the piece of its offsets if it has one. `place` is as in [`Topic`].
    fn add_strings(&mut self, body: &mut Body, text: Input, offsets: Option<Input>, place: (usize, usize)) {
        let string_count = offsets.map(|offsets| offsets.bytes.len() / offsets.piece.kind.value_bytes());
        let string_bytes = string_count.map_or(0.0, |count| text.bytes.len() as f32 / count as f32);
        let topic_of = |group: &[u8]| Topic::of(group, place, string_bytes);
        let groups = || Groups::of(text.piece).tiles().map(|tiles| text.of_tiles(tiles));

        let column = offsets.filter(|_| self.allowed.has(Encodings::DICTIONARY));
        let column = column
            .and_then(|offsets| StringColumn::build(self.numbers.simd(), &mut self.distinct, text.bytes, offsets));
        let mut estimate =
            |group: &[u8]| (self.text.estimate_share(topic_of(group), group) * group.len() as f32) as usize;
        if let Some(column) =
            column.filter(|column| column.is_sure_to_beat_text() || column.beats(groups().map(&mut estimate).sum()))
        {
            body.end_piece(text.piece, &[]);
            for tile in 0..column.offsets.piece.tile_count() as usize {
                body.add_tile(|output| column.encode_tile(&mut self.numbers, tile, output));
            }
            return body.end_piece(column.offsets.piece, &column.codebooks);
        }

        if groups().next().is_some_and(|first| self.text.add_as_bytes(body, topic_of(first), first, text.bytes)) {
            body.end_piece(&Piece { kind: Kind::Bytes, ..*text.piece }, &[]);
        } else {
            let mut codebooks = Vec::new();
            groups().for_each(|group| self.text.add_group(body, topic_of(group), group, &mut codebooks));
            body.end_piece(text.piece, &codebooks);
        }
        offsets.into_iter().for_each(|offsets| self.add_numbers(body, offsets));
    }
}
