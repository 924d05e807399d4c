//! Text that no dictionary takes: as codes into a table of symbols, or as LZ4 where long repeats make that better.

mod reader;
mod table;
mod train;

use shufflepack_format::codebook::ESCAPE;
use shufflepack_format::{Encodings, Kind};

pub use self::reader::SymbolReader;
use self::table::{Symbol, SymbolTable};
use self::train::Trainer;
use crate::lz4;
use crate::simd::bytes_at;

const TILE_BYTES: usize = Kind::Text.tile_bytes();
/// Less text than this cannot pay for a table.
const MIN_TRAINED_BYTES: usize = 512;

/// How to code a group of tiles.
pub struct TextPlan {
    /// The table, unless LZ4 is better.
    pub symbols: Option<Vec<Symbol>>,
    pub estimated_bytes: usize,
}

pub struct TextCoder {
    allowed: Encodings,
    table: SymbolTable,
    trainer: Trainer,
}

impl TextCoder {
    pub fn new(allowed: Encodings) -> TextCoder {
        TextCoder { allowed, table: SymbolTable::new(), trainer: Trainer::default() }
    }

    /// Chooses from samples of `text`. A table takes at most `table_bytes`.
    pub fn plan(&mut self, text: &[u8], table_bytes: usize) -> TextPlan {
        let mut plan = TextPlan { symbols: None, estimated_bytes: text.len() };
        if text.len() < MIN_TRAINED_BYTES {
            return plan;
        }
        if self.allowed.has(Encodings::LZ4) {
            let sample = &text[text.len().saturating_sub(TILE_BYTES) / 2..][..TILE_BYTES.min(text.len())];
            plan.estimated_bytes = text.len().min(lz4::encode(sample, &mut Vec::new()) * text.len() / sample.len());
        }
        // No symbol is longer than 8 bytes, and few are that long.
        if self.allowed.has(Encodings::SYMBOLS) && plan.estimated_bytes > text.len() / 6 {
            let (symbols, estimated_bytes) = self.trainer.train(&mut self.table, text, table_bytes);
            if estimated_bytes < plan.estimated_bytes {
                plan = TextPlan { symbols: Some(symbols), estimated_bytes };
            }
        }
        plan
    }

    /// Makes `symbols` the table that `encode` uses, and returns its codebook.
    pub fn adopt(&mut self, symbols: &[Symbol]) -> Vec<u8> {
        self.table.set(symbols);
        table::codebook(symbols)
    }

    /// Appends the codes of a tile, in whole words.
    pub fn encode(&self, bytes: &[u8], output: &mut Vec<u8>) {
        // Each code waits on the one before, so several parts of the tile are coded in turns.
        const PARTS: usize = 4;
        let mut text = [0; TILE_BYTES + 8];
        text[..bytes.len()].copy_from_slice(bytes);
        let mut codes = [0; 2 * TILE_BYTES + 2];
        let bound = |part: usize| part * bytes.len() / PARTS;
        let mut cursors: [(usize, usize); PARTS] = std::array::from_fn(|part| (bound(part), 2 * bound(part)));
        let mut step = |(read, written): &mut (usize, usize), left: usize| {
            let window = u64::from_le_bytes(bytes_at(&text, *read % TILE_BYTES));
            let (code, length) = self.table.longest(window, left);
            codes[*written % (2 * TILE_BYTES)..][..2].copy_from_slice(&[code, window as u8]);
            (*read, *written) = (*read + length, *written + 1 + usize::from(code == ESCAPE));
        };
        // The last symbols of a part go one at a time, because they must not pass its end.
        while let Some(steps @ 1..) =
            (0..PARTS).map(|part| (bound(part + 1) - cursors[part].0).saturating_sub(1) / 8).min()
        {
            (0..steps).for_each(|_| cursors.iter_mut().for_each(|cursor| step(cursor, 8)));
        }
        for (part, cursor) in cursors.iter_mut().enumerate() {
            while let left @ 1.. = bound(part + 1) - cursor.0 {
                step(cursor, left);
            }
        }
        let start = output.len();
        (0..PARTS).for_each(|part| output.extend_from_slice(&codes[2 * bound(part)..cursors[part].1]));
        output.resize(start + (output.len() - start).next_multiple_of(4), ESCAPE);
    }
}
