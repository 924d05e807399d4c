//! cuDF's packed metadata: a prefix, then one entry for each column, each followed by its children's.

use super::types::{LIST, STRING, UINT8, fixed_width_kind};
use crate::{Hint, Kind};

const ENTRY_BYTES: usize = 40;

pub type Entry = [u8; ENTRY_BYTES];

// Where the fields that matter here lie in an entry. A negative size or offset means that there is none.
const TYPE_AT: usize = 0;
const SIZE_AT: usize = 8;
const DATA_OFFSET_AT: usize = 16;
const VALIDITY_OFFSET_AT: usize = 24;
const CHILD_COUNT_AT: usize = 32;

fn int32(entry: &Entry, at: usize) -> i32 {
    i32::from_le_bytes(entry.as_chunks().0[at / 4])
}

fn int64(entry: &Entry, at: usize) -> i64 {
    i64::from_le_bytes(entry.as_chunks().0[at / 8])
}

/// All that decides which ranges an entry has. Partitions of one table agree in it.
#[inline(always)]
pub fn signature(entry: &Entry) -> u64 {
    let field = |at| u64::from(int32(entry, at).cast_unsigned());
    let is_absent = |at| u64::from(int64(entry, at) < 0);
    let type_and_children = field(CHILD_COUNT_AT) << 32 | field(TYPE_AT);
    type_and_children << 2 | is_absent(DATA_OFFSET_AT) << 1 | is_absent(VALIDITY_OFFSET_AT)
}

/// A range of a table's buffer, as the place in its metadata that tells of it.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub kind: Kind,
    /// No entry gives the length of a string column's characters, so they reach to the next range.
    pub is_open: bool,
    entry: usize,
    /// What one of its column's rows takes.
    row_bits: u8,
}

impl Range {
    fn new(kind: Kind, is_open: bool, entry: usize) -> Range {
        let row_bits = if kind == Kind::Validity { 1 } else { 8 * kind.value_bytes() as u8 };
        Range { kind, is_open, entry, row_bits }
    }

    /// Its start, and its bytes unless it is open. Either may be negative.
    #[inline(always)]
    pub fn read(&self, entries: &[Entry]) -> (i64, i64) {
        let entry = &entries[self.entry];
        let bits = i64::from(int32(entry, SIZE_AT)) * i64::from(self.row_bits);
        match self.kind {
            // Rounded up to whole words of 32 bits, at 4 bytes a word.
            Kind::Validity => (int64(entry, VALIDITY_OFFSET_AT), (bits + 31) >> 5 << 2),
            _ => (int64(entry, DATA_OFFSET_AT), bits >> 3),
        }
    }

    pub fn hint(&self, entries: &[Entry]) -> Option<Hint> {
        let (start, bytes) = self.read(entries);
        let value_count = bytes >> self.kind.value_bytes().ilog2();
        let value_count = if self.is_open { None } else { Some(value_count.try_into().ok()?) };
        Some(Hint { kind: self.kind, start: start.try_into().ok()?, value_count })
    }
}

fn data_kind(type_id: i32, parent_type: Option<i32>) -> Option<Kind> {
    match (parent_type, fixed_width_kind(type_id)) {
        _ if type_id == STRING => Some(Kind::Text),
        // Up to cuDF 23.12 the characters are a child. Spark's binary type is a list of bytes.
        (Some(STRING), Some(Kind::Int8)) => Some(Kind::Text),
        (Some(STRING), Some(Kind::Int32)) => Some(Kind::Offsets32),
        (Some(STRING), Some(Kind::Int64)) => Some(Kind::Offsets64),
        (Some(LIST), _) if type_id == UINT8 => Some(Kind::Text),
        (_, kind) => kind,
    }
}

/// The entries after the prefix, whose first integer tells its length.
pub fn entries(metadata: &[u8]) -> Option<&[Entry]> {
    let prefix_bytes = match metadata.first_chunk().map(|first| i32::from_le_bytes(*first)) {
        None => 0,
        Some(0) => ENTRY_BYTES, // A dummy entry.
        Some(1) => 8,           // The version and the column count.
        Some(2) => 16,          // Those, the row count and padding.
        Some(_) => return None,
    };
    let (entries, rest) = metadata.get(prefix_bytes..)?.as_chunks();
    rest.is_empty().then_some(entries)
}

/// In the order in which cuDF lays them out.
pub fn ranges(entries: &[Entry]) -> Vec<Range> {
    let mut ranges: Vec<Range> = Vec::with_capacity(2 * entries.len());
    let mut parents: Vec<Parent> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let type_id = int32(entry, TYPE_AT);
        if int64(entry, VALIDITY_OFFSET_AT) >= 0 {
            ranges.push(Range::new(Kind::Validity, false, index));
        }
        let kind = data_kind(type_id, parents.last().map(|parent| parent.type_id));
        if let Some(kind) = kind.filter(|_| int64(entry, DATA_OFFSET_AT) >= 0) {
            let previous_kind = ranges.last().map(|previous| previous.kind);
            ranges.push(Range::new(kind.after(previous_kind), type_id == STRING, index));
        }
        let parent = parents.pop().map(|parent| Parent { children_left: parent.children_left - 1, ..parent });
        let this = Parent { type_id, children_left: int32(entry, CHILD_COUNT_AT) };
        parents.extend(parent.into_iter().chain([this]).filter(|column| column.children_left > 0));
    }
    ranges
}

/// A column whose children's entries are still to come.
struct Parent {
    type_id: i32,
    children_left: i32,
}
