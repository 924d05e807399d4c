//! Finds the stretch that a window starts with, and what it seems to hold. It reads little but lengths.

use shufflepack_format::kudo::Envelope;

use crate::kudo::{self, Header, Record, WindowPlan};
use crate::rows;
use crate::rows::layout::Framing;
use crate::rows::records::{claimed_bytes, for_each_record, may_be_length, records, rows_of};

/// So many records tell their framing and their length.
const SAMPLED_RECORDS: usize = 16;
/// Fewer bytes of rows do not pay for a frame of their own, and may be chance.
const LEAST_RUN_BYTES: usize = 8 << 10;
const LEAST_RESUMED_RECORDS: usize = 8;

/// What a stretch seems to hold. Stretches that agree in it tend to compress alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Bytes with no columns.
    Plain,
    /// Whole records of Spark's rows.
    #[expect(missing_docs, reason = "they are those of the first record")]
    Rows { framing: Framing, field_count: usize },
    /// Whole Kudo records.
    #[expect(missing_docs, reason = "it is that of the first record")]
    Kudo { column_count: usize },
    /// Some of a Kudo record that is too long to hold.
    KudoWindow {
        /// That of the record.
        column_count: usize,
        /// Which of its arrays and columns the stretch starts in.
        first_column: usize,
    },
    /// Kudo records that the GPU has compressed, whole or in part.
    Envelopes,
}

/// The stretch of one frame.
#[derive(Clone, Debug)]
pub struct Cut {
    /// Its length.
    pub bytes: usize,
    /// What it seems to hold.
    pub shape: Shape,
    /// How many rows it has, if any.
    pub row_count: usize,
    pub(crate) window_plan: Option<Box<WindowPlan>>,
}

impl Cut {
    /// Cuts a stretch from the start of `window`: at least one byte, if there is one.
    pub(crate) fn of(window: &[u8]) -> Cut {
        let cut = Self::of_kudo(window).or_else(|| Self::of_rows(window));
        // A few bytes of something else at the end of a short stream would cost a frame of their own.
        let is_worth_a_frame = |cut: &Cut| {
            cut.bytes == window.len()
                || cut.bytes >= LEAST_RUN_BYTES
                || Envelope::is_marked(&window[cut.bytes..])
                || kudo::is_worth_a_frame(&window[cut.bytes..])
        };
        // Nothing starts inside a record that was cut short.
        let plain_bytes = || {
            if Header::parse(window).is_some_and(|header| header.record_bytes > window.len()) {
                window.len()
            } else {
                next_start(window)
            }
        };
        cut.filter(is_worth_a_frame).unwrap_or_else(|| Cut::new(plain_bytes(), Shape::Plain))
    }

    pub(crate) fn new(bytes: usize, shape: Shape) -> Cut {
        Cut { bytes, shape, row_count: 0, window_plan: None }
    }

    fn of_kudo(window: &[u8]) -> Option<Cut> {
        let column_count = Record::all_of(window).next()?.header.column_count;
        let mut cut = Cut::new(0, Shape::Kudo { column_count });
        let plain_records = Record::all_of(window).take_while(|record| !Envelope::is_marked(record.bytes));
        for record in plain_records.take(kudo::most_records(column_count)) {
            cut.bytes += record.bytes.len();
            cut.row_count += record.header.row_count;
        }
        Some(cut).filter(|cut| cut.bytes > 0)
    }

    fn of_rows(window: &[u8]) -> Option<Cut> {
        let (framing, ..) = longest_run(window)?;
        let mut cut = Cut::new(0, shape_of_rows(framing, window));
        for_each_record(framing, window, |record| {
            cut.bytes = record.range().end;
            cut.row_count += 1;
        });
        Some(cut)
    }
}

pub(crate) fn shape_of_rows(framing: Framing, bytes: &[u8]) -> Shape {
    let first_row = records(framing, bytes).next().map(|record| rows_of(framing, bytes, record)[0]);
    Shape::Rows { framing, field_count: first_row.and_then(|row| rows::field_count(&bytes[row.range()])).unwrap_or(0) }
}

/// The framing in which most of the first records follow one another, with their number and their length.
pub(crate) fn longest_run(bytes: &[u8]) -> Option<(Framing, usize, usize)> {
    let runs = Framing::ALL.into_iter().rev().map(|framing| {
        let (count, length) = records(framing, bytes)
            .take(SAMPLED_RECORDS)
            .fold((0, 0), |(count, _), record| (count + 1, record.range().end));
        (framing, count, length)
    });
    runs.max_by_key(|&(framing, count, length)| {
        (length == bytes.len(), count, claimed_bytes(framing, &bytes[length..]).is_some())
    })
    .filter(|&(_, count, _)| count > 0)
}

/// How far a chain of enough records reaches from the start of `bytes`, as far as that matters, or else 0.
fn chain_bytes(bytes: &[u8]) -> usize {
    let reach = |framing| {
        let mut end = 0;
        for record in records(framing, bytes).skip(LEAST_RESUMED_RECORDS - 1) {
            end = record.range().end;
            if end >= LEAST_RUN_BYTES {
                break;
            }
        }
        end
    };
    Framing::ALL.map(reach).into_iter().max().unwrap_or(0)
}

/// Where rows or Kudo records resume, or else the window's end. Both lie at multiples of 4 bytes in their streams.
fn next_start(window: &[u8]) -> usize {
    const WORDS_AT_ONCE: usize = 64;
    let may_start = |&word: &[u8; 4]| (word == kudo::MAGIC) | may_be_length(word);
    // A chain that breaks too soon is not followed again from each of its records.
    let mut followed_bytes = 0;
    for (index, words) in window.as_chunks().0.chunks(WORDS_AT_ONCE).enumerate() {
        // Without an early exit this is vector code, which is all that most other data meets.
        if !words.iter().fold(false, |any, word| any | may_start(word)) {
            continue;
        }
        let offsets = (4 * WORDS_AT_ONCE * index..).step_by(4);
        for (_, offset) in words.iter().zip(offsets).filter(|&(word, offset)| offset > 0 && may_start(word)) {
            let chain_bytes = if offset < followed_bytes { 0 } else { chain_bytes(&window[offset..]) };
            if chain_bytes >= LEAST_RUN_BYTES || kudo::is_worth_a_frame(&window[offset..]) {
                return offset;
            }
            followed_bytes = followed_bytes.max(offset + chain_bytes);
        }
    }
    window.len()
}
