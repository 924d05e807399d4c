//! Puts records together again from their parts. It need not know what a part means.

use std::collections::HashMap;

use shufflepack_columns::{ColumnReader, ReadColumns, Span, Strings, copy_at_least};
use shufflepack_cpu::{Simd, vectorised};
use shufflepack_format::{Error, Result, ensure_intact};

use super::record::{FIELD_COUNT, FIXED_HEADER_BYTES, MAGIC, ROW_COUNT_FIELD};
use super::role::{BY_ROWS, BYTES, HEADER, MAX_PARTS, OFFSETS, OFFSETS_OF_TEXT, STRINGS, TEXT};
use crate::bytes::{read, write};
use crate::ledger::{ColumnCost, Holds, Ledger};

/// One part of all the records. `counts` and `fields` lie among those of [`Records`], `firsts` among the values, and a
/// `next` moves on.
enum Part {
    Header {
        fields: usize,
    },
    Bytes {
        next: usize,
    },
    Numbers {
        bytes: usize,
        counts: usize,
        next: usize,
    },
    Offsets {
        counts: usize,
        firsts: usize,
        lengths: Lengths,
    },
    /// A record has `fewer` strings less than its count, or none.
    Text {
        counts: usize,
        fewer: usize,
        strings: Strings,
    },
}

enum Lengths {
    Numbers {
        next: usize,
    },
    Strings {
        next: usize,
    },
    /// Until the part of its text is read.
    Awaited,
}

/// The parts of a stretch, which are known to give exactly its length.
pub struct Records {
    record_count: usize,
    parts: Vec<Part>,
    /// The counts and the headers' fields of all the parts.
    counts: Vec<usize>,
}

impl Part {
    fn holds(&self) -> Holds {
        match self {
            Part::Header { .. } => Holds::Numbers(size_of::<u32>()),
            Part::Numbers { bytes, .. } => Holds::Numbers(*bytes),
            Part::Offsets { .. } => Holds::ListLengths,
            Part::Bytes { .. } | Part::Text { .. } => Holds::Strings,
        }
    }

    /// Such offsets have the same `counts` as their text, and no other part does.
    fn counts_of_text_offsets(&self) -> Option<usize> {
        if let Part::Offsets { counts, lengths: Lengths::Strings { .. }, .. } = self { Some(*counts) } else { None }
    }
}

impl Records {
    pub fn parse(columns: &mut ColumnReader, stretch_bytes: usize, mut ledger: Option<&mut Ledger>) -> Result<Self> {
        let record_count = columns.count(MAX_PARTS, "records")?;
        let part_count = columns.count(MAX_PARTS / record_count.max(1), "parts")?;
        let counts = Vec::with_capacity(record_count * (part_count + FIELD_COUNT));
        let mut parser = Parser { columns, record_count, counts, header_fields: None, bytes_left: stretch_bytes };
        let mut parts = Vec::with_capacity(part_count);
        if let Some(ledger) = &mut ledger {
            ledger.start((parser.columns.unread(), parser.bytes_left));
        }
        for _ in 0..part_count {
            let part = parser.part(&mut parts)?;
            if let Some(ledger) = &mut ledger {
                ledger.end((parser.columns.unread(), parser.bytes_left), 1, part.holds(), 0);
            }
            parts.push(part);
        }
        let lacks_text = parts.iter().any(|part| matches!(part, Part::Offsets { lengths: Lengths::Awaited, .. }));
        ensure_intact!(!lacks_text, "offsets lack their text");
        ensure_intact!(parser.bytes_left == 0, "its columns fall {} bytes short of its stretch", parser.bytes_left);
        Ok(Records { record_count, parts, counts: parser.counts })
    }

    /// Turns what each part cost into what each column did.
    pub fn columns_of(&self, mut parts: Vec<ColumnCost>) -> Vec<ColumnCost> {
        let offsets_by_counts: HashMap<usize, usize> =
            (0..).zip(&self.parts).filter_map(|(index, part)| Some((part.counts_of_text_offsets()?, index))).collect();
        for (index, part) in self.parts.iter().enumerate() {
            if let Part::Text { counts, .. } = part
                && let Some(&offsets) = offsets_by_counts.get(counts)
            {
                parts[index].bytes += std::mem::take(&mut parts[offsets].bytes);
                parts[index].coded_bytes += std::mem::take(&mut parts[offsets].coded_bytes);
            }
        }
        // Whole records start with their header and their validity, and end with their padding.
        let is_whole = matches!(
            self.parts[..],
            [
                Part::Header { .. } | Part::Bytes { .. },
                Part::Numbers { bytes: 1, .. },
                ..,
                Part::Numbers { bytes: 1, .. }
            ]
        );
        let columns = if is_whole { 2..parts.len() - 1 } else { 0..parts.len() };
        columns
            .filter(|&index| self.parts[index].counts_of_text_offsets().is_none())
            .map(|index| parts[index])
            .collect()
    }

    pub fn restore(mut self, simd: Simd, columns: &ReadColumns, output: &mut [u8]) {
        let (values, spans) = (columns.values(), columns.spans());
        let mut filled = 0;
        for record in 0..self.record_count {
            let count = |counts: usize| self.counts[counts + record];
            for part in &mut self.parts {
                let output = &mut output[filled..];
                filled += match part {
                    Part::Header { fields } => {
                        write(output, 0, MAGIC);
                        let fields = &self.counts[*fields + FIELD_COUNT * record..][..FIELD_COUNT];
                        (1..)
                            .zip(fields)
                            .for_each(|(word, &field)| write(output, 4 * word, (field as u32).to_be_bytes()));
                        FIXED_HEADER_BYTES
                    }
                    Part::Bytes { next } => copy(values, spans[*next + record], output),
                    Part::Numbers { bytes, counts, next } => {
                        let length = copy(values, Span::new(*next, *bytes * count(*counts)), output);
                        *next += length;
                        length
                    }
                    Part::Offsets { counts, firsts, lengths } => {
                        let offsets = &mut output.as_chunks_mut().0[..count(*counts)];
                        lengths.write_offsets(columns, u32::from_le_bytes(read(values, *firsts + 4 * record)), offsets);
                        size_of_val(offsets)
                    }
                    Part::Text { counts, fewer, strings } => {
                        let first = strings.spans.start;
                        strings.spans.start += count(*counts).saturating_sub(*fewer);
                        vectorised!(simd, join(values, &spans[first..strings.spans.start], strings, output))
                    }
                };
            }
        }
    }
}

fn copy(values: &[u8], span: Span, output: &mut [u8]) -> usize {
    copy_at_least::<32>(values, span, output, 0);
    span.length as usize
}

/// Writes some of a column's strings back to back, and returns their length.
#[inline(always)]
fn join(values: &[u8], spans: &[Span], strings: &Strings, output: &mut [u8]) -> usize {
    #[inline(always)]
    fn each<const MOVE_BYTES: usize>(values: &[u8], spans: &[Span], output: &mut [u8]) -> usize {
        spans.iter().fold(0, |filled, &span| {
            copy_at_least::<MOVE_BYTES>(values, span, output, filled);
            filled + span.length as usize
        })
    }
    match (spans.first().zip(spans.last()), strings.longest) {
        (Some((first, last)), _) if strings.are_adjacent => {
            copy(values, Span::new(first.start as usize, last.range().end - first.start as usize), output)
        }
        (_, ..=16) => each::<16>(values, spans, output),
        (_, ..=32) => each::<32>(values, spans, output),
        _ => each::<64>(values, spans, output),
    }
}

impl Lengths {
    fn write_offsets(&mut self, columns: &ReadColumns, first: u32, offsets: &mut [[u8; 4]]) {
        let Some((start, rest)) = offsets.split_first_mut() else { return };
        *start = first.to_le_bytes();
        let count = rest.len();
        let add = |offset: u32, (place, length): (&mut [u8; 4], u32)| {
            *place = offset.wrapping_add(length).to_le_bytes();
            offset.wrapping_add(length)
        };
        match self {
            Lengths::Numbers { next } => {
                let lengths = columns.values()[*next..].as_chunks().0.iter().map(|&length| u32::from_le_bytes(length));
                rest.iter_mut().zip(lengths).fold(first, add);
                *next += 4 * count;
            }
            Lengths::Strings { next } => {
                rest.iter_mut().zip(columns.spans()[*next..].iter().map(|span| span.length)).fold(first, add);
                *next += count;
            }
            Lengths::Awaited => unreachable!("parsing refuses it"),
        }
    }
}

struct Parser<'a, 'b> {
    columns: &'a mut ColumnReader<'b>,
    record_count: usize,
    counts: Vec<usize>,
    /// Where those of the latest header start among the counts.
    header_fields: Option<usize>,
    /// Of the stretch. Spending them first bounds every count, and so all that is allocated.
    bytes_left: usize,
}

impl Parser<'_, '_> {
    fn part(&mut self, earlier: &mut [Part]) -> Result<Part> {
        let tag = self.columns.count(usize::MAX, "roles")?;
        let (role, is_by_rows) = (tag & !BY_ROWS, tag & BY_ROWS != 0);
        Ok(match role {
            ..BYTES => {
                let counts = self.counts(is_by_rows, 0)?;
                let (bytes, count) = (1 << role, self.sum(counts, 0));
                self.spend(bytes * count)?;
                Part::Numbers { bytes, counts, next: self.columns.numbers(bytes, count)? }
            }
            OFFSETS | OFFSETS_OF_TEXT => {
                let counts = self.counts(is_by_rows, 1)?;
                self.spend(4 * self.sum(counts, 0))?;
                let firsts = self.columns.numbers(4, self.record_count)?;
                let lengths = match role {
                    OFFSETS => Lengths::Numbers { next: self.columns.numbers(4, self.sum(counts, 1))? },
                    _ => Lengths::Awaited,
                };
                Part::Offsets { counts, firsts, lengths }
            }
            BYTES if !is_by_rows => Part::Bytes { next: self.strings(self.record_count)?.spans.start },
            TEXT if !is_by_rows => {
                let part = self.columns.count(MAX_PARTS, "parts")?;
                let Some(Part::Offsets { counts, lengths: lengths @ Lengths::Awaited, .. }) = earlier.get_mut(part)
                else {
                    return Err(Error::Corrupt(format!("part {part} awaits no text")));
                };
                let strings = self.strings(self.sum(*counts, 1))?;
                *lengths = Lengths::Strings { next: strings.spans.start };
                Part::Text { counts: *counts, fewer: 1, strings }
            }
            HEADER if !is_by_rows => {
                self.spend(FIXED_HEADER_BYTES * self.record_count)?;
                let fields = self.take_counts(FIELD_COUNT * self.record_count)?;
                self.header_fields = Some(fields);
                Part::Header { fields }
            }
            STRINGS if !is_by_rows => {
                let counts = self.take_counts(self.record_count)?;
                let count = self.sum(counts, 0);
                ensure_intact!(count <= self.bytes_left, "{count} strings are more than the bytes that are left");
                let bytes_left = self.bytes_left;
                let strings = self.strings(count)?;
                ensure_intact!(count <= bytes_left - self.bytes_left, "{count} strings are more than their bytes");
                Part::Text { counts, fewer: 0, strings }
            }
            _ => return Err(Error::Corrupt(format!("a part has no role {tag}"))),
        })
    }

    /// Takes a count for each record, unless they are `extra` more than its rows. Returns where they start.
    fn counts(&mut self, is_by_rows: bool, extra: usize) -> Result<usize> {
        let start = self.counts.len();
        if is_by_rows {
            let fields = self.header_fields.ok_or_else(|| Error::Corrupt("no header has given the rows".into()))?;
            for record in 0..self.record_count {
                self.counts.push(self.counts[fields + FIELD_COUNT * record + ROW_COUNT_FIELD] + extra);
            }
        } else {
            let column = self.columns.numbers(4, self.record_count)?;
            let counts = &self.columns.values()[column..].as_chunks().0[..self.record_count];
            self.counts.extend(counts.iter().map(|&count| u32::from_le_bytes(count) as usize));
        }
        Ok(start)
    }

    /// Takes varints below 2^32, and returns where they start.
    fn take_counts(&mut self, count: usize) -> Result<usize> {
        for _ in 0..count {
            self.counts.push(self.columns.count(u32::MAX as usize, "in a count")?);
        }
        Ok(self.counts.len() - count)
    }

    fn strings(&mut self, count: usize) -> Result<Strings> {
        let strings = self.columns.strings(count)?;
        let spans = &self.columns.spans()[strings.spans.clone()];
        self.spend(vectorised!(self.columns.simd(), spans.iter().map(|span| span.length as usize).sum()))?;
        Ok(strings)
    }

    /// The sum of the records' counts, each less `fewer` as far as that goes.
    fn sum(&self, counts: usize, fewer: usize) -> usize {
        self.counts[counts..][..self.record_count].iter().map(|count| count.saturating_sub(fewer)).sum()
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        ensure_intact!(bytes <= self.bytes_left, "its columns give more bytes than its stretch has");
        self.bytes_left -= bytes;
        Ok(())
    }
}
