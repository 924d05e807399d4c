//! Cuts a record into pieces by its table's schema, which the record does not hold.

use std::ops::Range;

use super::envelope::head_bytes;
use super::{Header, Part};
use crate::Kind;
use crate::cudf::types::{LIST, STRING, STRUCT, UINT8, fixed_width_kind};

/// The columns of a table, depth first and parents first. A wrong one compresses worse, but never corrupts data.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    columns: Vec<Column>,
}

#[derive(Clone, Copy, Debug)]
struct Column {
    content: Content,
    /// How many lists it lies in.
    depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    Values(Kind),
    Strings,
    Lists,
    /// The elements of a list of bytes, which is Spark's binary type.
    Binary,
    Structs,
    Unknown,
}

/// The first and the last offset of a column of strings or lists. Both are 0 if it has no rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The place of its first character or element in the table that was split.
    pub first: u32,
    /// The place after its last.
    pub last: u32,
}

impl Schema {
    /// Each column comes as cuDF's type ID and its number of children: none for strings, and one for lists.
    pub fn from_cudf(columns: impl IntoIterator<Item = [i32; 2]>) -> Schema {
        struct Parent {
            is_list: bool,
            /// That of its children.
            depth: usize,
            children_left: i32,
        }
        let mut parents: Vec<Parent> = Vec::new();
        let read = |[type_id, child_count]: [i32; 2]| {
            let (is_element, depth) = parents.last().map_or((false, 0), |parent| (parent.is_list, parent.depth));
            let content = match type_id {
                STRING => Content::Strings,
                LIST => Content::Lists,
                STRUCT => Content::Structs,
                UINT8 if is_element => Content::Binary,
                _ => fixed_width_kind(type_id).map_or(Content::Unknown, Content::Values),
            };
            let is_list = content == Content::Lists;
            // A list's elements are its first child, whatever else it claims to have.
            let parent = parents.pop().map(|it| Parent { is_list: false, children_left: it.children_left - 1, ..it });
            let this = Parent { is_list, depth: depth + usize::from(is_list), children_left: child_count };
            parents.extend(parent.into_iter().chain([this]).filter(|column| column.children_left > 0));
            Column { content, depth }
        };
        Schema { columns: columns.into_iter().map(read).collect() }
    }

    /// All its columns, nested ones too.
    pub fn column_count(&self) -> usize {
        self.columns.len()
    }

    /// For each column that has offsets, how many lists it lies in. That is all that it takes to find their spans.
    pub fn offset_depths(&self) -> impl Iterator<Item = usize> {
        let has_offsets = |column: &&Column| matches!(column.content, Content::Strings | Content::Lists);
        self.columns.iter().filter(has_offsets).map(|column| column.depth)
    }

    /// The pieces of a record's frame, given the span of each column that has offsets.
    ///
    /// Whatever those are, the pieces take each byte after the record's head once, but for up to 3 at its end. The
    /// record must reach past its head, and be no longer than an envelope holds.
    pub fn pieces(&self, header: Header, spans: impl IntoIterator<Item = Span>) -> Vec<(Kind, Part)> {
        let head_end = head_bytes(header.column_count);
        let [offsets_start, data_start] = [header.offsets_start, header.data_start].map(|start| start.max(head_end));
        let mut offsets = Section(offsets_start..data_start);
        let mut data = Section(data_start..header.record_bytes);

        // The offsets of lists go first, where they mostly share one part with the validity.
        let mut pieces = vec![Section(head_end..offsets_start).take_rest(Kind::Validity)];
        let mut of_data = Vec::with_capacity(2 * self.columns.len());
        let mut row_counts = vec![header.row_count];
        let mut spans = spans.into_iter();
        let mut latest_span = Span::default();
        for &Column { content, depth } in &self.columns {
            let row_count = row_counts[depth];
            let offset_count = if row_count == 0 { 0 } else { row_count + 1 };
            if let Content::Strings | Content::Lists = content {
                latest_span = spans.next().unwrap_or_default();
            }
            let element_count = latest_span.last.wrapping_sub(latest_span.first) as usize;
            // Dictionaries need the offsets of strings to follow their text, and to start at 0.
            let rebased = |(_, part)| (Kind::Offsets32, Part { base: latest_span.first, ..part });
            match content {
                Content::Values(kind) => of_data.push(data.take(kind, row_count)),
                Content::Strings => {
                    let own_offsets = offsets.take(Kind::Int32, offset_count);
                    of_data.extend([data.take(Kind::Text, element_count), rebased(own_offsets)]);
                }
                Content::Lists => {
                    pieces.push(offsets.take(Kind::Int32, offset_count));
                    row_counts.truncate(depth + 1);
                    row_counts.push(element_count);
                }
                Content::Binary => {
                    of_data.push(data.take(Kind::Text, row_count));
                    of_data.extend(pieces.pop().map(rebased));
                }
                Content::Structs => {}
                Content::Unknown => break,
            }
        }
        pieces.push(offsets.take_rest(Kind::Bytes));
        pieces.append(&mut of_data);
        // Less than a word is padding, which the envelope keeps beside the frame.
        pieces.extend((data.0.len() >= 4).then(|| data.take_rest(Kind::Bytes)));
        pieces.retain(|(_, part)| part.bytes > 0);
        pieces
    }
}

/// What is left of one of a record's sections.
struct Section(Range<usize>);

impl Section {
    /// Takes `count` values, or as many as are left.
    fn take(&mut self, kind: Kind, count: usize) -> (Kind, Part) {
        let bytes = count.min(self.0.len() / kind.value_bytes()) * kind.value_bytes();
        let part = Part { start: self.0.start as u32, bytes: bytes as u32, base: 0 };
        self.0.start += bytes;
        (kind, part)
    }

    fn take_rest(&mut self, kind: Kind) -> (Kind, Part) {
        self.take(kind, usize::MAX)
    }
}
