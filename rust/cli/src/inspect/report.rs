//! What `inspect` found. Its fields are the JSON's.

use serde::Serialize;
use shufflepack_format::survey::{PieceSurvey, Survey, TileTally};
use shufflepack_stream::AnyFrame;

use super::shapes::{Bytes, ReasonReport, ShapeReport};

#[derive(Default, Serialize)]
pub struct Report {
    /// The latest among its frames.
    pub version: u8,
    pub stream_count: u64,
    pub frame_count: u64,
    pub bytes: u64,
    pub compressed_bytes: u64,
    pub shapes: Vec<ShapeReport>,
    /// Kudo records that the GPU had already compressed by column.
    pub envelopes: Bytes,
    pub not_as_columns: Vec<ReasonReport>,
    pub frames: Vec<FrameReport>,
    pub spending: Spending,
}

#[derive(Serialize)]
pub struct FrameReport {
    pub offset: u64,
    pub bytes: u64,
    pub compressed_bytes: u64,
    pub pieces: Vec<PieceReport>,
}

#[derive(Serialize)]
pub struct PieceReport {
    pub kind: &'static str,
    pub bytes: u64,
    pub compressed_bytes: u64,
    pub codebook_bytes: u64,
    pub tiles: Vec<TileReport>,
}

#[derive(Serialize)]
pub struct TileReport {
    pub encodings: Vec<String>,
    pub count: u64,
    pub bytes: u64,
    pub compressed_bytes: u64,
}

#[derive(Default, Serialize)]
pub struct Spending {
    pub data: u64,
    pub codebooks: u64,
    pub padding: u64,
    pub tile_headers: u64,
    pub directory: u64,
    pub frame_headers: u64,
}

impl Report {
    pub fn add(&mut self, frame: &AnyFrame, compressed_bytes: u64, survey: &Survey) {
        let bytes = frame.decoded_bytes();
        let pieces = survey.pieces.iter().map(PieceReport::from).collect();
        self.frames.push(FrameReport { offset: self.compressed_bytes, bytes, compressed_bytes, pieces });
        self.version = self.version.max(frame.version() as u8);
        self.stream_count += u64::from(frame.position().last);
        self.frame_count += 1;
        self.bytes += bytes;
        self.compressed_bytes += compressed_bytes;

        let (sum, more) = (&mut self.spending, survey.spending);
        sum.data += more.data;
        sum.codebooks += more.codebooks;
        sum.padding += more.padding;
        sum.tile_headers += more.tile_headers;
        sum.directory += more.directory;
        sum.frame_headers += more.frame_headers;
    }
}

impl From<&PieceSurvey> for PieceReport {
    fn from(piece: &PieceSurvey) -> PieceReport {
        let tile = |tally: &TileTally| TileReport {
            encodings: tally.encodings.names(),
            count: tally.tile_count,
            bytes: tally.bytes,
            compressed_bytes: tally.coded_bytes,
        };
        PieceReport {
            kind: piece.kind.name(),
            bytes: piece.bytes,
            compressed_bytes: piece.coded_bytes,
            codebook_bytes: piece.codebook_bytes,
            tiles: piece.tiles.iter().map(tile).collect(),
        }
    }
}
