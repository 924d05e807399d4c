use std::ops::Range;

use crate::column::{LIST, STRING, STRUCT};
use crate::{Column, Data};

/// A table cut into Kudo records, as RAPIDS' GPU writer leaves them.
#[derive(Clone, Debug, Default)]
pub struct KudoSplit {
    /// One record for each partition, back to back. The padding is pseudo-random, as stale memory is left there.
    pub records: Vec<u8>,
    /// Where each record starts, and where the last ends.
    pub offsets: Vec<u64>,
    /// cuDF's type ID and the number of children of each column, depth first and parents first.
    pub schema: Vec<[i32; 2]>,
}

impl KudoSplit {
    /// Makes a record of the rows between each two neighbours in `row_offsets`.
    pub fn new(columns: &[Column], row_offsets: impl IntoIterator<Item = usize>) -> KudoSplit {
        let mut split = KudoSplit { offsets: vec![0], ..Default::default() };
        columns.iter().for_each(|column| split.add_to_schema(column));
        let mut random = fastrand::Rng::with_seed(0);
        for bounds in row_offsets.into_iter().collect::<Vec<_>>().windows(2) {
            let mut sections = Sections::default();
            columns.iter().for_each(|column| sections.add(column, bounds[0]..bounds[1]));
            sections.write(bounds[0]..bounds[1], &mut random, &mut split.records);
            split.offsets.push(split.records.len() as u64);
        }
        split
    }

    fn add_to_schema(&mut self, column: &Column) {
        let (type_id, children) = match &column.data {
            Data::Fixed(fixed_type, _) => (*fixed_type as i32, &[][..]),
            Data::Strings { .. } => (STRING, &[][..]),
            Data::Lists { elements, .. } => (LIST, std::slice::from_ref(&**elements)),
            Data::Structs(fields) => (STRUCT, &fields[..]),
        };
        self.schema.push([type_id, children.len() as i32]);
        children.iter().for_each(|child| self.add_to_schema(child));
    }
}

#[derive(Default)]
struct Sections {
    has_validity: Vec<bool>,
    validity: Vec<u8>,
    offsets: Vec<u8>,
    data: Vec<u8>,
}

impl Sections {
    fn add(&mut self, column: &Column, rows: Range<usize>) {
        let validity = column.validity.as_ref().filter(|_| !rows.is_empty());
        self.has_validity.push(validity.is_some());
        if let Some(validity) = validity {
            // Whole bytes of the column's mask are copied, with the bits of other rows.
            let end = validity.len().min(rows.end.next_multiple_of(8));
            self.validity.extend(bits(&validity[rows.start / 8 * 8..end]));
        }
        match &column.data {
            Data::Fixed(fixed_type, bytes) => {
                let width = fixed_type.value_bytes();
                self.data.extend_from_slice(&bytes[rows.start * width..rows.end * width]);
            }
            Data::Strings { offsets, characters } => {
                let text = self.add_offsets(offsets, rows);
                self.data.extend_from_slice(&characters[text]);
            }
            Data::Lists { offsets, elements } => {
                let element_rows = self.add_offsets(offsets, rows);
                self.add(elements, element_rows);
            }
            Data::Structs(fields) => fields.iter().for_each(|field| self.add(field, rows.clone())),
        }
    }

    /// Returns the characters or elements that `rows` hold.
    fn add_offsets(&mut self, offsets: &Column, rows: Range<usize>) -> Range<usize> {
        let Data::Fixed(_, bytes) = &offsets.data else { panic!("offsets are integers") };
        if rows.is_empty() {
            return 0..0;
        }
        let words = &bytes.as_chunks().0[rows.start..=rows.end];
        self.offsets.extend_from_slice(words.as_flattened());
        u32::from_le_bytes(words[0]) as usize..u32::from_le_bytes(words[rows.len()]) as usize
    }

    fn write(mut self, rows: Range<usize>, random: &mut fastrand::Rng, output: &mut Vec<u8>) {
        let flags: Vec<u8> = bits(&self.has_validity).collect();
        let validity_bytes = (flags.len() + self.validity.len()).next_multiple_of(4) - flags.len();
        self.validity.resize_with(validity_bytes, || random.u8(..));
        self.data.resize_with(self.data.len().next_multiple_of(4), || random.u8(..));
        let body_bytes = validity_bytes + self.offsets.len() + self.data.len();
        let fields = [rows.start, rows.len(), validity_bytes, self.offsets.len(), body_bytes, self.has_validity.len()];
        output.extend_from_slice(b"KUD0");
        output.extend(fields.into_iter().flat_map(|field| (field as u32).to_be_bytes()));
        [flags, self.validity, self.offsets, self.data].iter().for_each(|bytes| output.extend_from_slice(bytes));
    }
}

/// Eight to a byte, from the lowest.
fn bits(values: &[bool]) -> impl Iterator<Item = u8> {
    values.chunks(8).map(|eight| eight.iter().rfold(0, |byte, &is_set| byte << 1 | u8::from(is_set)))
}
