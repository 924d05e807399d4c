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
/// LZ4 is slower than symbols, and must save this share of the text for that.
const LZ4_HANDICAP: f32 = 0.02;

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

    /// Adds all of `text` as tiles of plain bytes, if LZ4 suits its `first_group`. Those are longer than tiles of text,
    /// so it finds more repeats.
    pub fn add_as_bytes(&mut self, body: &mut Body, topic: Topic, first_group: &[u8], text: &[u8]) -> bool {
        let (first, source) = (body.tile_count(), self.find_lesson(topic, first_group));
        if source == Source::None || self.lessons.current().table.is_some() {
            return false;
        }
        body.add_byte_tiles(self.allowed, text);
        if self.should_relearn(source, body.bytes_from(first), text) {
            self.learn(topic, first_group);
        }
        let suits = self.lessons.current().table.is_none();
        if !suits {
            body.drop_from(first);
        }
        suits
    }

    /// Adds the tiles of a group, and its codebook if it has one. Together they are no longer than stored tiles.
    pub fn add_group(&mut self, body: &mut Body, topic: Topic, text: &[u8], codebooks: &mut Vec<Vec<u8>>) {
        let (first, mut source) = (body.tile_count(), self.find_lesson(topic, text));
        while source != Source::None {
            let codebook = self.add_tiles(body, text, codebooks.len() as u32);
            let bytes = body.bytes_from(first) + codebook.as_ref().map_or(0, |codebook| codebook.len() + 3);
            if self.should_relearn(source, bytes, text) {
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

    fn should_relearn(&self, source: Source, coded_bytes: usize, text: &[u8]) -> bool {
        let is_outdated = self.lessons.current().is_outdated_by(coded_bytes as f32 / text.len() as f32);
        source == Source::EarlierText && is_outdated && self.lessons.can_afford_one()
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
            let sample_bytes = text.len().min(Kind::Bytes.tile_bytes());
            let sample = &text[(text.len() - sample_bytes) / 2..][..sample_bytes];
            share = share.min(lz4::encode(sample, &mut Vec::new()) as f32 / sample.len() as f32);
        }
        // No symbol is longer than 8 bytes, and few are that long.
        if self.allowed.has(Encodings::SYMBOLS) && share > 1.0 / 6.0 {
            let (trained, trained_share) = self.trainer.train(text);
            if trained_share < (share + LZ4_HANDICAP).min(1.0) {
                (table, share) = (Some(Box::new(trained)), trained_share);
            }
        }
        self.lessons.add(topic, table, share);
        Source::ThisText
    }
}
