//! Text that no dictionary takes: as codes into a table of symbols, or as LZ4 where long repeats make that better.

mod lessons;
mod reader;
mod table;
mod train;
mod writer;

use shufflepack_format::tile::{TILE_HEADER_BYTES, TileHeader};
use shufflepack_format::{Encodings, Kind};

use self::lessons::Lessons;
pub use self::lessons::Topic;
pub use self::reader::SymbolReader;
use self::train::Trainer;
use self::writer::SymbolWriter;
use crate::encode::Body;
use crate::{Simd, lz4};

const TILE_BYTES: usize = Kind::Text.tile_bytes();
/// Less text than this cannot pay for a table.
const MIN_TRAINED_BYTES: usize = 512;

/// Where the lesson for some text came from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    None,
    EarlierText,
    ThisText,
}

pub struct TextCoder {
    allowed: Encodings,
    lessons: Lessons,
    trainer: Trainer,
    writer: SymbolWriter,
}

impl TextCoder {
    pub fn new(simd: Simd, allowed: Encodings) -> TextCoder {
        TextCoder { allowed, lessons: Lessons::new(), trainer: Trainer::default(), writer: SymbolWriter::new(simd) }
    }

    /// Counts a frame's input towards the time that training may take.
    pub fn start_frame(&mut self, buffer_bytes: usize) {
        self.lessons.earn(buffer_bytes);
    }

    /// About the coded bytes for each byte of `text`.
    pub fn estimate_share(&mut self, topic: Topic, text: &[u8]) -> f32 {
        if self.find_lesson(topic, text) == Source::None { 1.0 } else { self.lessons.current().share }
    }

    /// Adds the tiles of a group, and its codebook if it has one. Together they are no longer than stored tiles.
    pub fn add_group(&mut self, body: &mut Body, topic: Topic, text: &[u8], codebooks: &mut Vec<Vec<u8>>) {
        let (first, mut source) = (body.tile_count(), self.find_lesson(topic, text));
        while source != Source::None {
            let codebook = self.add_tiles(body, text, codebooks.len() as u32);
            let bytes = body.bytes_from(first) + codebook.as_ref().map_or(0, |codebook| codebook.len() + 3);
            let is_outdated = self.lessons.current().is_outdated_by(bytes as f32 / text.len() as f32);
            if source == Source::EarlierText && is_outdated && self.lessons.can_afford_one() {
                source = self.learn(topic, text);
            } else if codebook.is_none() || bytes < text.len() + text.len().div_ceil(TILE_BYTES) * TILE_HEADER_BYTES {
                return codebooks.extend(codebook);
            } else {
                source = Source::None;
            }
            body.drop_from(first);
        }
        text.chunks(TILE_BYTES).for_each(|bytes| body.add_byte_tile(self.allowed, bytes));
    }

    /// Codes `text` by the current lesson, and returns the codebook if it needs one.
    fn add_tiles(&mut self, body: &mut Body, text: &[u8], codebook: u32) -> Option<Vec<u8>> {
        let (table, mut has_symbols) = (self.lessons.current().table.as_deref(), false);
        for bytes in text.chunks(TILE_BYTES) {
            let is_added = table.is_some_and(|table| {
                body.add_smaller_tile(bytes, |output| {
                    self.writer.encode(table, bytes, output);
                    TileHeader::Symbols { codebook }
                })
            });
            if !is_added {
                body.add_byte_tile(self.allowed, bytes);
            }
            has_symbols |= is_added;
        }
        table.map(|table| self.writer.take_codebook(table)).filter(|_| has_symbols)
    }

    fn find_lesson(&mut self, topic: Topic, text: &[u8]) -> Source {
        if text.len() < MIN_TRAINED_BYTES {
            Source::None
        } else if self.lessons.recall(topic) {
            Source::EarlierText
        } else if self.lessons.can_afford_one() {
            self.learn(topic, text)
        } else {
            Source::None
        }
    }

    /// Chooses between LZ4 and a new table, from samples of `text`.
    fn learn(&mut self, topic: Topic, text: &[u8]) -> Source {
        let (mut table, mut share) = (None, 1f32);
        if self.allowed.has(Encodings::LZ4) {
            let sample = &text[text.len().saturating_sub(TILE_BYTES) / 2..][..TILE_BYTES.min(text.len())];
            share = share.min(lz4::encode(sample, &mut Vec::new()) as f32 / sample.len() as f32);
        }
        // No symbol is longer than 8 bytes, and few are that long.
        if self.allowed.has(Encodings::SYMBOLS) && share > 1.0 / 6.0 {
            let (trained, trained_share) = self.trainer.train(text);
            if trained_share < share {
                (table, share) = (Some(Box::new(trained)), trained_share);
            }
        }
        self.lessons.add(topic, table, share);
        Source::ThisText
    }
}
