//! Sums the frames of streams by the columns that they hold, or by why they hold none.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use shufflepack_cpu::{Codec, Simd};
use shufflepack_format::kudo;
use shufflepack_format::stream_frame::{Content, StreamFrame};
use shufflepack_stream::{AnyFrame, ColumnCost, Cutter, Decoder, Holds, LEAST_WINDOW_BYTES, Shape};

#[derive(Clone, Copy, Default, Serialize)]
pub struct Bytes {
    pub bytes: u64,
    pub compressed_bytes: u64,
}

/// The frames that have the same content and number of columns.
#[derive(Serialize)]
pub struct ShapeReport {
    /// [`ROWS`], [`KUDO`] or [`LONG_KUDO`].
    pub content: &'static str,
    pub frame_count: u64,
    #[serde(flatten)]
    pub all: Bytes,
    pub columns: Vec<ColumnReport>,
}

#[derive(Serialize)]
pub struct ColumnReport {
    pub holds: String,
    #[serde(flatten)]
    pub own: Bytes,
}

/// The frames that have no columns, for one reason.
#[derive(Serialize)]
pub struct ReasonReport {
    pub reason: &'static str,
    #[serde(flatten)]
    pub all: Bytes,
}

pub const ROWS: &str = "rows";
pub const KUDO: &str = "kudo";
/// Each frame has only a part of such a record, and does not say which. So its columns are summed by what they hold.
pub const LONG_KUDO: &str = "long-kudo";

const OUTDONE_ROWS: &str = "rows that zstd codes as well, or far faster";
const OUTDONE_KUDO: &str = "Kudo records whose columns were not found, or that zstd codes as well";
const LONG_ROWS: &str = "rows that are too long to gather";
const UNKNOWN: &str = "neither rows nor Kudo records, as with pickles, Kryo and Java objects";
const INCOMPRESSIBLE: &str = "too short or too random to shrink";
const VERSION_1: &str = "tables, or streams of format 1, whose columns only --detail shows";

#[derive(Default)]
struct ShapeTally {
    frame_count: u64,
    all: Bytes,
    columns: Vec<ColumnTally>,
}

#[derive(Clone, Default)]
struct ColumnTally {
    /// A frame without negative numbers, say, takes them for narrower ones.
    bytes_by_kind: BTreeMap<Holds, usize>,
    coded_bytes: f64,
}

pub struct Shapes {
    codec: Codec,
    decoder: Decoder,
    stretch: Vec<u8>,
    /// By content and number of columns.
    shapes: BTreeMap<(&'static str, usize), ShapeTally>,
    reasons: BTreeMap<&'static str, Bytes>,
    /// Why bytes that show nothing have no columns, going by what their stream held before them.
    reason_in_stream: &'static str,
    pub envelopes: Bytes,
    /// Follows an envelope from one frame into the next.
    envelope_cutter: Cutter,
}

impl Shapes {
    pub fn new() -> Shapes {
        Shapes {
            codec: Codec::new(),
            decoder: Decoder::new(Simd::best()),
            stretch: Vec::new(),
            shapes: BTreeMap::new(),
            reasons: BTreeMap::new(),
            reason_in_stream: UNKNOWN,
            envelopes: Bytes::default(),
            envelope_cutter: Cutter::default(),
        }
    }

    pub fn add(&mut self, frame: &AnyFrame, compressed_bytes: u64) -> Result<()> {
        if frame.position().index == 0 {
            self.reason_in_stream = UNKNOWN;
            self.envelope_cutter = Cutter::default();
        }
        let sum = match frame {
            AnyFrame::V1(_) => self.reasons.entry(VERSION_1).or_default(),
            AnyFrame::V2(frame) => match self.decoder.column_costs(&mut self.codec, frame)? {
                Some(columns) => self.add_columns(frame, &columns)?,
                None => self.add_without_columns(frame)?,
            },
        };
        sum.bytes += frame.decoded_bytes();
        sum.compressed_bytes += compressed_bytes;
        Ok(())
    }

    /// Each has the largest first.
    pub fn into_reports(self) -> (Vec<ShapeReport>, Vec<ReasonReport>) {
        let shape = |((content, _), ShapeTally { frame_count, all, columns })| ShapeReport {
            content,
            frame_count,
            all,
            columns: columns.iter().map(ColumnTally::report).collect(),
        };
        let mut shapes: Vec<_> = self.shapes.into_iter().map(shape).collect();
        shapes.sort_by_key(|shape| std::cmp::Reverse(shape.all.compressed_bytes));
        let mut reasons: Vec<_> = self.reasons.into_iter().map(|(reason, all)| ReasonReport { reason, all }).collect();
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.all.compressed_bytes));
        (shapes, reasons)
    }

    /// Returns the sum that the frame counts in.
    fn add_columns(&mut self, frame: &StreamFrame, columns: &[ColumnCost]) -> Result<&mut Bytes> {
        let key = match frame.header.content {
            Content::Rows => (ROWS, columns.len()),
            _ if starts_with_whole_record(self.decode(frame)?) => (KUDO, columns.len()),
            _ => (LONG_KUDO, 0),
        };
        self.reason_in_stream = if key.0 == ROWS { LONG_ROWS } else { OUTDONE_KUDO };
        let shape = self.shapes.entry(key).or_default();
        shape.frame_count += 1;
        for (index, column) in columns.iter().enumerate() {
            let place = if key.0 == LONG_KUDO { shape.place_for(column.holds) } else { index };
            shape.columns.resize(shape.columns.len().max(place + 1), ColumnTally::default());
            let tally = &mut shape.columns[place];
            *tally.bytes_by_kind.entry(column.holds).or_default() += column.bytes;
            tally.coded_bytes += column.coded_bytes;
        }
        Ok(&mut shape.all)
    }

    fn decode(&mut self, frame: &StreamFrame) -> Result<&[u8]> {
        self.stretch.clear();
        self.decoder.decode(&mut self.codec, &AnyFrame::V2(*frame), &mut self.stretch)?;
        Ok(&self.stretch)
    }

    /// Returns the sum that the frame counts in.
    fn add_without_columns(&mut self, frame: &StreamFrame) -> Result<&mut Bytes> {
        self.decode(frame)?;
        if frame.header.content == Content::Stored && self.envelope_cutter.cut(&self.stretch).shape == Shape::Envelopes
        {
            return Ok(&mut self.envelopes);
        }
        self.envelope_cutter = Cutter::default();
        let reason = self.reason_for_no_columns(frame);
        Ok(self.reasons.entry(reason).or_default())
    }

    /// A frame does not say. So this looks at its stretch as the writer did.
    fn reason_for_no_columns(&mut self, frame: &StreamFrame) -> &'static str {
        let reason = if self.stretch.starts_with(&kudo::MAGIC) {
            self.reason_in_stream = OUTDONE_KUDO;
            OUTDONE_KUDO
        } else if self.reason_in_stream == OUTDONE_KUDO {
            OUTDONE_KUDO
        } else if matches!(Cutter::default().cut(&self.stretch).shape, Shape::Rows { .. }) {
            self.reason_in_stream = LONG_ROWS;
            if starts_with_long_row(&self.stretch) { LONG_ROWS } else { OUTDONE_ROWS }
        } else {
            if frame.header.position.index == 0 && !frame.header.position.last && starts_with_long_row(&self.stretch) {
                self.reason_in_stream = LONG_ROWS;
            }
            self.reason_in_stream
        };
        if frame.header.content == Content::Stored { INCOMPRESSIBLE } else { reason }
    }
}

impl ShapeTally {
    /// That of the column that holds the same, or else the next.
    fn place_for(&self, holds: Holds) -> usize {
        self.columns.iter().position(|tally| tally.bytes_by_kind.contains_key(&holds)).unwrap_or(self.columns.len())
    }
}

impl ColumnTally {
    fn report(&self) -> ColumnReport {
        let commonest = self.bytes_by_kind.iter().max_by_key(|&(&holds, bytes)| (holds != Holds::Nothing, bytes));
        let holds = match commonest.map_or(Holds::Nothing, |(&holds, _)| holds) {
            Holds::Nothing => "zeros or nulls".into(),
            Holds::Numbers(bytes) => format!("{bytes}-byte numbers"),
            Holds::Strings => "strings".into(),
            Holds::Nested => "nested values".into(),
            Holds::ListLengths => "offsets".into(),
        };
        let bytes = self.bytes_by_kind.values().sum::<usize>() as u64;
        ColumnReport { holds, own: Bytes { bytes, compressed_bytes: self.coded_bytes as u64 } }
    }
}

fn starts_with_whole_record(stretch: &[u8]) -> bool {
    kudo::Header::parse(stretch).is_some_and(|header| header.record_bytes <= stretch.len())
}

/// Such a row follows its length. Among its first words is the length and the offset of a value behind them.
fn starts_with_long_row(stretch: &[u8]) -> bool {
    const MOST_FIXED_BYTES: usize = 8 << 10;
    let Some((&length, row)) = stretch.split_first_chunk() else { return false };
    let row_bytes = u32::from_be_bytes(length) as usize;
    let words = row.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    let points_into_row = |(place, word): (usize, u64)| {
        let (offset, bytes) = ((word >> 32) as usize, word as u32 as usize);
        offset.is_multiple_of(8) && (place + 1..=MOST_FIXED_BYTES).contains(&offset) && offset + bytes <= row_bytes
    };
    row_bytes.is_multiple_of(8)
        && row_bytes >= LEAST_WINDOW_BYTES
        && (0..MOST_FIXED_BYTES).step_by(8).zip(words).any(points_into_row)
}
