//! Reads a table's layout from what cuDF and RAPIDS say about it.

mod packed;
mod table_meta;

use crate::Hint;

/// The ranges that `metadata` describes, or `None` if it is in no form that we know.
pub fn hints(metadata: &[u8]) -> Option<Vec<Hint>> {
    // A flatbuffer starts with an offset of at least 4, and packed metadata with 0, 1 or 2.
    packed::hints(metadata).or_else(|| packed::hints(table_meta::packed_metadata(metadata)?))
}
