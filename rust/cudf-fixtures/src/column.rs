use bytemuck::Pod;

// cuDF's IDs of the types that have no fixed width.
pub(crate) const STRING: i32 = 23;
pub(crate) const LIST: i32 = 24;
pub(crate) const STRUCT: i32 = 28;

/// The fixed-width types that Spark has. The discriminant is cuDF's type ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FixedType {
    Int8 = 1,
    Int16 = 2,
    Int32 = 3,
    Int64 = 4,
    UInt8 = 5,
    Float32 = 9,
    Float64 = 10,
    Bool = 11,
    Date = 12,
    Timestamp = 15,
    Decimal32 = 25,
    Decimal64 = 26,
    Decimal128 = 27,
}

impl FixedType {
    /// The bytes of one value.
    pub fn value_bytes(self) -> usize {
        use FixedType::*;
        match self {
            Int8 | UInt8 | Bool => 1,
            Int16 => 2,
            Int32 | Float32 | Date | Decimal32 => 4,
            Int64 | Float64 | Timestamp | Decimal64 => 8,
            Decimal128 => 16,
        }
    }
}

/// A column's values. Nothing checks that they make sense, so that tests can make ones that do not.
#[derive(Clone, Debug)]
pub enum Data {
    /// Little-endian values.
    Fixed(FixedType, Vec<u8>),
    /// Strings, back to back.
    Strings {
        /// One more than there are rows.
        offsets: Box<Column>,
        /// All their bytes.
        characters: Vec<u8>,
    },
    /// Lists, and so also maps and binary values.
    Lists {
        /// One more than there are rows.
        offsets: Box<Column>,
        /// All their elements.
        elements: Box<Column>,
    },
    /// One column for each field.
    Structs(Vec<Column>),
}

/// A column, with or without nulls.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its values, with something in the slots under nulls.
    pub data: Data,
    /// Whether each row is valid, if the column has a mask.
    pub validity: Option<Vec<bool>>,
}

impl From<Data> for Column {
    fn from(data: Data) -> Column {
        Column { data, validity: None }
    }
}

impl Column {
    /// A column of `values`, which must be as wide as the type.
    pub fn fixed<T: Pod>(fixed_type: FixedType, values: impl IntoIterator<Item = T>) -> Column {
        assert_eq!(size_of::<T>(), fixed_type.value_bytes(), "the values do not fit {fixed_type:?}");
        Data::Fixed(fixed_type, bytemuck::cast_slice(&values.into_iter().collect::<Vec<T>>()).to_vec()).into()
    }

    /// A column of strings, with 32-bit offsets.
    pub fn strings(strings: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Column {
        let mut characters = Vec::new();
        let offsets = Self::offsets(strings.into_iter().map(|string| {
            characters.extend_from_slice(string.as_ref());
            string.as_ref().len()
        }));
        Data::Strings { offsets, characters }.into()
    }

    /// A column of lists that take `lengths` of `elements` in turn.
    pub fn lists(lengths: impl IntoIterator<Item = usize>, elements: Column) -> Column {
        Data::Lists { offsets: Self::offsets(lengths.into_iter()), elements: Box::new(elements) }.into()
    }

    /// The same column with a mask.
    #[must_use]
    pub fn with_validity(self, validity: impl IntoIterator<Item = bool>) -> Column {
        Column { validity: Some(validity.into_iter().collect()), ..self }
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        match &self.data {
            Data::Fixed(fixed_type, bytes) => bytes.len() / fixed_type.value_bytes(),
            Data::Strings { offsets, .. } | Data::Lists { offsets, .. } => offsets.row_count().saturating_sub(1),
            Data::Structs(fields) => fields.first().map_or(0, Column::row_count),
        }
    }

    fn offsets(lengths: impl Iterator<Item = usize>) -> Box<Column> {
        let ends = lengths.scan(0, |end, length| {
            *end += length;
            Some(i32::try_from(*end).expect("a column holds fewer than 2^31 characters or elements"))
        });
        Box::new(Column::fixed(FixedType::Int32, [0].into_iter().chain(ends)))
    }
}
