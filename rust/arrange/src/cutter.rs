//! Decides how much of a stream each stretch is cut from, and follows the records that are longer than that.

use shufflepack_format::kudo::Envelope;

use crate::cut::{Cut, Shape, longest_run, shape_of_rows};
use crate::kudo::{Header, LongRecord};
use crate::rows::layout::Framing;
use crate::rows::records::claimed_bytes;

/// What a writer holds of a stream before it first asks for more.
pub const LEAST_WINDOW_BYTES: usize = 128 << 10;
/// The most that it asks for. A longer Kudo record is cut into windows.
pub const MOST_WINDOW_BYTES: usize = 4 << 20;
/// More rows make dictionaries and headers no cheaper, and only leave the cache.
const WINDOW_ROWS: usize = 8192;
/// Narrow rows get at least this, which is what Spark's zstd looks back over.
const NARROW_WINDOW_BYTES: usize = 512 << 10;
/// A task reads all its spills at once, and holds a stretch of each.
const SPILL_WINDOW_BYTES: usize = 256 << 10;
/// Bytes with no columns may be a spill too.
const PLAIN_WINDOW_BYTES: usize = 1 << 20;
/// Short Kudo records share a frame up to this, and a long one's columns are cut at it.
const KUDO_WINDOW_BYTES: usize = 1 << 20;
/// What a stretch leaves of its window has to be moved, so the next window is at most this many times the stretch.
const MOST_GROWTH: usize = 32;

/// Cuts one stream into stretches.
#[derive(Default)]
pub struct Cutter {
    /// The shape and the length of the latest stretch.
    latest: Option<(Shape, usize)>,
    /// While the stream is of rows, their framing, and how far from the latest stretch the next one starts.
    rows: Option<(Framing, usize)>,
    long_record: Option<Box<LongRecord>>,
    /// How much is still to come of an envelope that the latest stretch ended in.
    envelope_bytes_left: usize,
}

impl Cutter {
    /// How much of the stream the next stretch is cut from, given the start of what is not yet written.
    ///
    /// It is at most `affordable_bytes`, unless that is less than [`LEAST_WINDOW_BYTES`] or than a whole Kudo record.
    /// What `may_get_zstd` asks for the most, as each frame pays again for what repeats from the one before.
    pub fn window_bytes(
        &self,
        unwritten: &[u8],
        affordable_bytes: usize,
        may_get_zstd: impl Fn(Shape) -> bool,
    ) -> usize {
        let afford =
            |bytes: usize| bytes.next_power_of_two().min(affordable_bytes).clamp(LEAST_WINDOW_BYTES, MOST_WINDOW_BYTES);
        if let Some(record) = &self.long_record {
            let is_for_zstd = self.latest.is_some_and(|(shape, _)| shape == Shape::Plain || may_get_zstd(shape));
            let bytes = afford(if is_for_zstd && record.held_bytes() < MOST_WINDOW_BYTES {
                MOST_WINDOW_BYTES
            } else {
                KUDO_WINDOW_BYTES
            });
            let seen_bytes = record.seen_bytes();
            return if seen_bytes >= bytes / 4 { seen_bytes } else { bytes.min(record.bytes_left()) };
        }
        let start = &unwritten[..unwritten.len().min(LEAST_WINDOW_BYTES)];
        if self.envelope_bytes_left > 0 || envelope_bytes(start).is_some() {
            return LEAST_WINDOW_BYTES;
        }
        let wanted_bytes = match Header::parse(start).map(|header| header.record_bytes) {
            Some(..=LEAST_WINDOW_BYTES) => KUDO_WINDOW_BYTES,
            Some(record_bytes @ ..=MOST_WINDOW_BYTES) => return record_bytes,
            Some(_) => LEAST_WINDOW_BYTES,
            None => self.wanted_for_rows(start, may_get_zstd),
        };
        afford(wanted_bytes.min(self.latest.map_or(usize::MAX, |(_, bytes)| MOST_GROWTH * bytes)))
    }

    /// Cuts a stretch from the start of `window`: at least one byte, if there is one.
    pub fn cut(&mut self, window: &[u8]) -> Cut {
        if self.long_record.is_none() {
            if let Some(cut) = self.cut_envelopes(window) {
                return cut;
            }
            let header = Header::parse(window).filter(|header| header.record_bytes > MOST_WINDOW_BYTES);
            self.long_record = header.map(|header| Box::new(LongRecord::new(header)));
        }
        let cut = self.cut_long_record(window).or_else(|| self.cut_long_rows(window)).unwrap_or_else(|| {
            let cut = Cut::of(window);
            self.rows = if let Shape::Rows { framing, .. } = cut.shape { Some((framing, 0)) } else { None };
            cut
        });
        self.latest = Some((cut.shape, cut.bytes));
        cut
    }

    fn wanted_for_rows(&self, start: &[u8], may_get_zstd: impl Fn(Shape) -> bool) -> usize {
        let run = longest_run(start).filter(|_| self.rows.is_none_or(|(_, distance)| distance == 0));
        let framing = run.map(|(framing, ..)| framing).or(self.rows.map(|(framing, _)| framing));
        match (framing, run) {
            (Some(Framing::Shuffle), Some(_)) if may_get_zstd(shape_of_rows(Framing::Shuffle, start)) => {
                MOST_WINDOW_BYTES
            }
            (Some(Framing::Shuffle), Some((_, count, bytes))) => (WINDOW_ROWS * bytes / count).max(NARROW_WINDOW_BYTES),
            (Some(Framing::Shuffle), None) => MOST_WINDOW_BYTES,
            (Some(Framing::Sort | Framing::Aggregation), _) => SPILL_WINDOW_BYTES,
            (None, _) => PLAIN_WINDOW_BYTES,
        }
    }

    /// They are only stored, so a stretch may end anywhere in one.
    fn cut_envelopes(&mut self, window: &[u8]) -> Option<Cut> {
        let mut end = self.envelope_bytes_left;
        while let Some(bytes) = window.get(end..).and_then(envelope_bytes) {
            end += bytes;
        }
        let bytes = Some(end.min(window.len())).filter(|&bytes| bytes > 0)?;
        self.envelope_bytes_left = end - bytes;
        self.rows = None;
        self.latest = Some((Shape::Envelopes, bytes));
        Some(Cut::new(bytes, Shape::Envelopes))
    }

    fn cut_long_record(&mut self, window: &[u8]) -> Option<Cut> {
        let record = self.long_record.as_mut()?;
        let (bytes, plan) = record.cut(&window[..window.len().min(record.bytes_left())]);
        let column_count = record.column_count();
        let shape = plan
            .as_ref()
            .map_or(Shape::Plain, |plan| Shape::KudoWindow { column_count, first_column: plan.first_column });
        self.long_record.take_if(|record| record.bytes_left() == 0);
        self.rows = None;
        Some(Cut { window_plan: plan.map(Box::new), ..Cut::new(bytes, shape) })
    }

    /// Rows that are longer than a window are plain bytes, up to the first row that is not. Searching for that one
    /// could miss it, as long rows show too little of their chain.
    fn cut_long_rows(&mut self, window: &[u8]) -> Option<Cut> {
        let first_of_stream = self.latest.is_none().then_some((Framing::Shuffle, 0));
        let (framing, mut end) = self.rows.or(first_of_stream)?;
        if let Some(bytes) = window.get(end..).and_then(|next| claimed_bytes(framing, next))
            && bytes > window.len()
        {
            end += bytes;
        }
        let bytes = Some(end.min(window.len())).filter(|&bytes| bytes > 0)?;
        self.rows = Some((framing, end - bytes));
        Some(Cut::new(bytes, Shape::Plain))
    }
}

/// The length of the envelope that `bytes` start with, if they do.
fn envelope_bytes(bytes: &[u8]) -> Option<usize> {
    Header::parse(bytes).filter(|_| Envelope::is_marked(bytes)).map(|header| header.record_bytes)
}
