use crate::column::{LIST, STRING, STRUCT};
use crate::{Column, Data, FixedType};

const ALIGNMENT: usize = 64;
/// The offset of a mask or of data that a column does not have.
const ABSENT: i64 = -1;

/// The releases of cuDF that pack a table differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Release {
    /// A string column's characters are a child, after its offsets.
    V23_12,
    /// From 24.02 to 26.06: the characters come first. The metadata starts with a dummy entry, as before.
    #[default]
    V24_02,
    /// Snapshots before 26.08: the metadata starts with a version and the column count.
    Snapshot26_08,
    /// From 26.08: the row count follows those.
    V26_08,
}

/// A table in one buffer, and the metadata that describes it.
#[derive(Clone, Debug, Default)]
pub struct PackedTable {
    /// The columns' pieces, each padded to 64 bytes.
    pub buffer: Vec<u8>,
    /// cuDF's packed metadata.
    pub metadata: Vec<u8>,
}

impl PackedTable {
    /// Packs `columns` as `release` would. The padding is pseudo-random, as cuDF leaves stale memory there.
    pub fn new(columns: &[Column], release: Release) -> PackedTable {
        let mut packer = Packer { table: PackedTable::default(), release, random: fastrand::Rng::with_seed(0) };
        let column_count = columns.len() as i32;
        let row_count = columns.first().map_or(0, Column::row_count) as i32;
        match release {
            Release::V23_12 | Release::V24_02 => packer.add_entry([0, 0, column_count, 0], ABSENT, ABSENT, 0),
            Release::Snapshot26_08 => packer.add_integers(&[1, column_count]),
            Release::V26_08 => packer.add_integers(&[2, column_count, row_count, 0]),
        }
        columns.iter().for_each(|column| packer.add_column(column));
        packer.table
    }
}

/// A bit for each row, from the lowest, in whole words of 32 bits.
fn mask(validity: &[bool]) -> Vec<u8> {
    let word = |rows: &[bool]| rows.iter().rfold(0, |word, &is_valid| word << 1 | u32::from(is_valid));
    validity.chunks(32).map(word).flat_map(u32::to_le_bytes).collect()
}

struct Packer {
    table: PackedTable,
    release: Release,
    random: fastrand::Rng,
}

impl Packer {
    fn add_column(&mut self, column: &Column) {
        let validity = column.validity.as_deref().unwrap_or_default();
        let validity_offset = if column.validity.is_some() { self.add_piece(&mask(validity)) } else { ABSENT };

        let character_child: Column;
        let (type_id, data, children): (i32, Option<&[u8]>, Vec<&Column>) = match &column.data {
            Data::Fixed(fixed_type, bytes) => (*fixed_type as i32, Some(bytes), vec![]),
            Data::Strings { offsets, characters } if self.release == Release::V23_12 => {
                character_child = Data::Fixed(FixedType::Int8, characters.clone()).into();
                (STRING, None, vec![offsets, &character_child])
            }
            Data::Strings { offsets, characters } => (STRING, Some(characters), vec![offsets]),
            Data::Lists { offsets, elements } => (LIST, None, vec![offsets, elements]),
            Data::Structs(fields) => (STRUCT, None, fields.iter().collect()),
        };
        let data_offset = data.map_or(ABSENT, |bytes| self.add_piece(bytes));
        let null_count = validity.iter().filter(|&&valid| !valid).count();
        let fields = [type_id, 0, column.row_count() as i32, null_count as i32];
        self.add_entry(fields, data_offset, validity_offset, children.len() as i32);
        children.into_iter().for_each(|child| self.add_column(child));
    }

    /// Returns its offset.
    fn add_piece(&mut self, bytes: &[u8]) -> i64 {
        let buffer = &mut self.table.buffer;
        let offset = buffer.len();
        buffer.extend_from_slice(bytes);
        buffer.resize_with(buffer.len().next_multiple_of(ALIGNMENT), || self.random.u8(..));
        offset as i64
    }

    /// `fields` are the type ID, the scale, the size and the null count.
    fn add_entry(&mut self, fields: [i32; 4], data_offset: i64, validity_offset: i64, child_count: i32) {
        self.add_integers(&fields);
        self.table.metadata.extend([data_offset, validity_offset].into_iter().flat_map(i64::to_le_bytes));
        self.add_integers(&[child_count, 0]);
    }

    fn add_integers(&mut self, integers: &[i32]) {
        self.table.metadata.extend(integers.iter().flat_map(|integer| integer.to_le_bytes()));
    }
}
