//! Shares out a frame's coded bytes among its columns, which is for people to look at and no part of decoding.

use shufflepack_format::Result;
use shufflepack_format::stream_frame::{Block, Sections};
use shufflepack_format::survey::Survey;

use crate::reader::ColumnReader;

/// How much of each section a reader has yet to take.
#[derive(Clone, Copy, Debug)]
pub struct Unread {
    descriptor_bytes: usize,
    tile_bytes: usize,
    shared_text_bytes: usize,
    long_text_count: usize,
}

impl ColumnReader<'_> {
    /// Where it stands.
    pub fn unread(&self) -> Unread {
        Unread {
            descriptor_bytes: self.descriptor.0.len(),
            tile_bytes: self.tiles.len(),
            shared_text_bytes: self.shared_text.len(),
            long_text_count: self.store.long_texts.len(),
        }
    }
}

/// What the sections of a frame were coded to. Columns that were coded together share by their lengths.
pub struct Costs {
    descriptor_fraction: f64,
    shared_text_fraction: f64,
    /// For each piece from the last: the bytes after it, what those were coded to, and its own coded fraction.
    pieces: Vec<(usize, f64, f64)>,
    /// What the last so many were coded to.
    long_texts: Vec<usize>,
}

impl Costs {
    /// Reads the headers of the tiles.
    pub fn of(sections: &Sections) -> Result<Costs> {
        let fraction = |block: &Block| block.stored.len() as f64 / block.bytes.max(1) as f64;
        let survey = sections.tiles.as_ref().map(Survey::of).transpose()?.unwrap_or_default();
        let mut pieces = Vec::new();
        let (mut bytes, mut coded_bytes) = (0, 0.0);
        for piece in survey.pieces.iter().rev() {
            pieces.push((bytes, coded_bytes, piece.coded_bytes as f64 / piece.bytes.max(1) as f64));
            bytes += piece.bytes as usize;
            coded_bytes += piece.coded_bytes as f64;
        }
        let mut long_texts = vec![0];
        for block in sections.long_texts.iter().rev() {
            long_texts.push(long_texts[long_texts.len() - 1] + block.stored.len());
        }
        Ok(Costs {
            descriptor_fraction: fraction(&sections.descriptor),
            shared_text_fraction: fraction(&sections.shared_text),
            pieces,
            long_texts,
        })
    }

    /// The coded bytes of all that is `unread`.
    pub fn of_unread(&self, unread: Unread) -> f64 {
        let reached_pieces = &self.pieces[..self.pieces.partition_point(|&(after, ..)| after < unread.tile_bytes)];
        let tiles = reached_pieces
            .last()
            .map_or(0.0, |&(after, coded_after, fraction)| coded_after + fraction * (unread.tile_bytes - after) as f64);
        tiles
            + self.descriptor_fraction * unread.descriptor_bytes as f64
            + self.shared_text_fraction * unread.shared_text_bytes as f64
            + self.long_texts[unread.long_text_count] as f64
    }
}
