//! cuDF's packed metadata: a prefix, then one entry for each column, each followed by its children's.

use crate::{Hint, Kind};

const ENTRY_BYTES: usize = 40;

const UINT8: i32 = 5;
const STRING: i32 = 23;
const LIST: i32 = 24;

/// The fields of an entry that matter here. A negative size or offset means that there is none.
struct Column {
    type_id: i32,
    size: Option<u64>,
    data_offset: Option<u64>,
    validity_offset: Option<u64>,
    child_count: i32,
}

impl Column {
    fn parse(entry: &[u8; ENTRY_BYTES]) -> Column {
        let int32 = |at: usize| i32::from_le_bytes(entry.as_chunks().0[at / 4]);
        let int64 = |at: usize| i64::from_le_bytes(entry.as_chunks().0[at / 8]);
        Column {
            type_id: int32(0),
            size: int32(8).try_into().ok(),
            data_offset: int64(16).try_into().ok(),
            validity_offset: int64(24).try_into().ok(),
            child_count: int32(32),
        }
    }

    fn validity(&self) -> Option<Hint> {
        Some(Hint {
            kind: Kind::Validity,
            start: self.validity_offset?,
            value_count: Some(self.size?.div_ceil(32) * 4),
        })
    }

    fn data(&self, parent_type: Option<i32>) -> Option<Hint> {
        let (kind, value_count) = match (parent_type, fixed_width_kind(self.type_id)) {
            // No entry gives the length of a string column's characters.
            _ if self.type_id == STRING => (Kind::Text, None),
            // Up to cuDF 23.12 the characters are a child. Spark's binary type is a list of bytes.
            (Some(STRING), Some(Kind::Int8)) => (Kind::Text, Some(self.size?)),
            (Some(STRING), Some(Kind::Int32)) => (Kind::Offsets32, Some(self.size?)),
            (Some(STRING), Some(Kind::Int64)) => (Kind::Offsets64, Some(self.size?)),
            (Some(LIST), _) if self.type_id == UINT8 => (Kind::Text, Some(self.size?)),
            (_, kind) => (kind?, Some(self.size?)),
        };
        Some(Hint { kind, start: self.data_offset?, value_count })
    }
}

/// By the type IDs of `cudf/types.hpp`. Booleans, timestamps, durations and decimals are integers.
fn fixed_width_kind(type_id: i32) -> Option<Kind> {
    match type_id {
        1 | 5 | 11 => Some(Kind::Int8),
        2 | 6 => Some(Kind::Int16),
        3 | 7 | 12 | 17 | 25 => Some(Kind::Int32),
        4 | 8 | 13..=16 | 18..=21 | 26 => Some(Kind::Int64),
        27 => Some(Kind::Int128),
        9 => Some(Kind::Float32),
        10 => Some(Kind::Float64),
        _ => None,
    }
}

/// The entries after the prefix, whose first integer tells its length.
fn entries(metadata: &[u8]) -> Option<&[[u8; ENTRY_BYTES]]> {
    let prefix_bytes = match metadata.first_chunk().map(|first| i32::from_le_bytes(*first)) {
        None => 0,
        Some(0) => ENTRY_BYTES,
        Some(1) => 8,
        Some(2) => 16,
        Some(_) => return None,
    };
    let (entries, rest) = metadata.get(prefix_bytes..)?.as_chunks();
    rest.is_empty().then_some(entries)
}

pub fn hints(metadata: &[u8]) -> Option<Vec<Hint>> {
    let entries = entries(metadata)?;
    let mut hints = Vec::with_capacity(2 * entries.len());
    // The type of each column whose children are still to come, and how many of them.
    let mut parents: Vec<(i32, i32)> = Vec::new();
    for column in entries.iter().map(Column::parse) {
        let parent = parents.pop();
        parents.extend(parent.filter(|&(_, left)| left > 1).map(|(type_id, left)| (type_id, left - 1)));
        if let Some(validity) = column.validity() {
            hints.push(validity);
        }
        if let Some(data) = column.data(parent.map(|(type_id, _)| type_id)) {
            hints.push(data);
        }
        if column.child_count > 0 {
            parents.push((column.type_id, column.child_count));
        }
    }
    Some(hints)
}
