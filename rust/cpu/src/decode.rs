//! Walks a frame's pieces, and hands each tile to its encoding.

use shufflepack_format::frame::PieceEntry;
use shufflepack_format::tile::TileHeader;
use shufflepack_format::{Encodings, Error, Frame, Kind, Result, ensure_intact};

use crate::dictionary::{self, string_reader::StringReader};
use crate::numbers::{Workspace, decimals, integers};
use crate::text::SymbolReader;
use crate::words::WordReader;
use crate::{Simd, lz4};

pub struct Decoder {
    numbers: Workspace,
    strings: StringReader,
    symbols: SymbolReader,
    /// The codebook that `strings` or `symbols` holds for the piece in hand.
    loaded: Option<u32>,
}

impl Decoder {
    pub fn new(simd: Simd) -> Decoder {
        let numbers = Workspace::new(simd, Encodings::ALL);
        Decoder { numbers, strings: StringReader::default(), symbols: SymbolReader::new(), loaded: None }
    }

    /// `output` must be as long as the frame's buffer.
    pub fn decode(&mut self, frame: &Frame, mut output: &mut [u8]) -> Result<()> {
        let mut uncoded_text = None;
        for piece in frame.pieces() {
            let bytes = output.split_off_mut(..piece.bytes.len()).expect("the pieces cover the output");
            if piece.tiles.is_empty() {
                uncoded_text = Some(bytes);
                continue;
            }
            let mut text = uncoded_text.take().map(|bytes| Text { bytes, filled: 0 });
            self.loaded = None;
            for (tile, output) in piece.tiles.clone().zip(bytes.chunks_mut(piece.kind.tile_bytes())) {
                self.decode_tile(frame, piece, tile, text.as_mut(), output)
                    .map_err(|error| error.within(format_args!("tile {tile}")))?;
            }
        }
        Ok(())
    }

    /// `text` is the piece before, if this tile's strings are to fill it.
    fn decode_tile(
        &mut self,
        frame: &Frame,
        piece: &PieceEntry,
        tile: usize,
        text: Option<&mut Text>,
        output: &mut [u8],
    ) -> Result<()> {
        let (kind, mut reader) = (piece.kind, WordReader(frame.tile(tile)));
        let raw = match (TileHeader::parse(reader.word()?, kind)?, text) {
            (TileHeader::Dictionary { tail_bytes, codebook }, Some(text)) => {
                let (offsets, tail) = split_tail(output, kind, tail_bytes)?;
                if self.loaded.replace(codebook) != Some(codebook) {
                    self.strings.load(frame.codebook(piece, codebook)?)?;
                }
                self.strings.decode_tile(
                    &mut self.numbers,
                    &mut reader,
                    kind,
                    tile + 1 == piece.tiles.end,
                    text,
                    offsets,
                )?;
                tail
            }
            (_, Some(_)) => return Err(Error::Corrupt("it has no dictionary, and its text no tiles".into())),
            (TileHeader::Stored, _) => output,
            (TileHeader::Lz4 { block_bytes }, _) => {
                lz4::decode(reader.padded(block_bytes as usize)?, output)?;
                &mut []
            }
            (TileHeader::Integers { tail_bytes, numbers, high_halves }, _) => {
                let (values, tail) = split_tail(output, kind, tail_bytes)?;
                integers::decode(&mut self.numbers, kind, &mut reader, numbers, high_halves, values)?;
                tail
            }
            (TileHeader::Decimals { tail_bytes, numbers, exponent, exception_count }, _) => {
                let (values, tail) = split_tail(output, kind, tail_bytes)?;
                decimals::decode(&mut self.numbers, kind, &mut reader, numbers, exponent, values)?;
                decimals::read_exceptions(kind, &mut reader, exception_count, values)?;
                tail
            }
            (TileHeader::Dictionary { tail_bytes, codebook }, _) => {
                ensure_intact!(!kind.is_offsets(), "it has a dictionary, and its text has tiles too");
                let (values, tail) = split_tail(output, kind, tail_bytes)?;
                dictionary::numbers::decode(
                    &mut self.numbers,
                    kind,
                    &mut reader,
                    frame.codebook(piece, codebook)?,
                    values,
                )?;
                tail
            }
            (TileHeader::Symbols { codebook }, _) => {
                if self.loaded.replace(codebook) != Some(codebook) {
                    self.symbols.load(frame.codebook(piece, codebook)?)?;
                }
                self.symbols.decode(reader.padded(reader.0.len())?, output)?;
                &mut []
            }
        };
        reader.copy_to(raw)?;
        reader.finish()
    }
}

/// A piece of text that the tiles of its offsets fill in turn.
pub struct Text<'a> {
    pub bytes: &'a mut [u8],
    pub filled: usize,
}

fn split_tail(output: &mut [u8], kind: Kind, tail_bytes: u8) -> Result<(&mut [u8], &mut [u8])> {
    let (length, value_bytes) = (output.len(), output.len().saturating_sub(tail_bytes.into()));
    let whole_values = value_bytes > 0 && value_bytes.is_multiple_of(kind.value_bytes());
    ensure_intact!(whole_values, "a tail of {tail_bytes} bytes leaves no whole values in {length}");
    Ok(output.split_at_mut(value_bytes))
}
