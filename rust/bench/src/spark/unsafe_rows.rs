//! Writes rows as plain Spark shuffles them: each is a big-endian length and an `UnsafeRow`.

use std::ops::Range;

use arrow_schema::{DataType, Fields};
use shufflepack_cudf_fixtures::{Column, Data, FixedType};

const WORD_BYTES: usize = 8;
const WIDE_DECIMAL_BYTES: usize = 16;

/// Some columns, ready to be read by row.
pub struct UnsafeRows<'a>(Vec<Values<'a>>);

struct Values<'a> {
    validity: Option<&'a [bool]>,
    kind: Kind<'a>,
}

enum Kind<'a> {
    /// Little-endian values of that many bytes.
    Fixed(&'a [u8], usize),
    /// Spark holds every decimal of up to 18 digits as a long.
    Decimal32(&'a [u8]),
    WideDecimal(&'a [u8]),
    Bytes(Offsets<'a>, &'a [u8]),
    Array(Offsets<'a>, Box<Values<'a>>),
    /// With the keys and the values.
    Map(Offsets<'a>, Vec<Values<'a>>),
    Struct(Vec<Values<'a>>),
}

#[derive(Clone, Copy)]
struct Offsets<'a>(&'a [[u8; 4]]);

impl<'a> UnsafeRows<'a> {
    /// `fields` are the Arrow types that the columns were made from, as only those tell a map from an array.
    pub fn new(fields: &Fields, columns: &'a [Column]) -> Self {
        UnsafeRows(Values::of_fields(fields, columns))
    }

    pub fn write(&self, rows: Range<usize>) -> Vec<u8> {
        let mut output = Vec::new();
        for row in rows {
            let length_at = output.len();
            output.extend([0; 4]);
            write_struct(&self.0, row, &mut output);
            let length = (output.len() - length_at - 4) as u32;
            output[length_at..][..4].copy_from_slice(&length.to_be_bytes());
        }
        output
    }
}

impl<'a> Values<'a> {
    fn of_fields(fields: &Fields, columns: &'a [Column]) -> Vec<Self> {
        fields.iter().zip(columns).map(|(field, column)| Values::new(field.data_type(), column)).collect()
    }

    fn new(data_type: &DataType, column: &'a Column) -> Self {
        let kind = match (&column.data, data_type) {
            (_, DataType::Dictionary(_, entry)) => return Values::new(entry, column),
            (Data::Fixed(FixedType::Decimal32, bytes), _) => Kind::Decimal32(bytes),
            (Data::Fixed(FixedType::Decimal128, bytes), _) => Kind::WideDecimal(bytes),
            (Data::Fixed(fixed_type, bytes), _) => Kind::Fixed(bytes, fixed_type.value_bytes()),
            (Data::Strings { offsets, characters }, _) => Kind::Bytes(Offsets::of(offsets), characters),
            (Data::Lists { offsets, elements }, DataType::Map(entry, _)) => {
                let Kind::Struct(parts) = Values::new(entry.data_type(), elements).kind else {
                    unreachable!("a map's entries are structs")
                };
                Kind::Map(Offsets::of(offsets), parts)
            }
            (
                Data::Lists { offsets, elements },
                DataType::List(element) | DataType::LargeList(element) | DataType::FixedSizeList(element, _),
            ) => Kind::Array(Offsets::of(offsets), Box::new(Values::new(element.data_type(), elements))),
            (Data::Lists { offsets, elements }, _binary) => Kind::Bytes(Offsets::of(offsets), fixed_bytes(elements)),
            (Data::Structs(columns), DataType::Struct(fields)) => Kind::Struct(Values::of_fields(fields, columns)),
            (Data::Structs(_), other) => unreachable!("{other} is no struct"),
        };
        Values { validity: column.validity.as_deref(), kind }
    }

    fn is_null(&self, row: usize) -> bool {
        self.validity.is_some_and(|validity| !validity[row])
    }

    /// Fills a value's slot in the struct or array that starts at `base`, and appends what the slot points at.
    fn write(&self, row: usize, base: usize, slot: usize, output: &mut Vec<u8>) {
        let start = output.len();
        match &self.kind {
            Kind::Fixed(bytes, width) => return put(&bytes[row * width..][..*width], slot, output),
            Kind::Decimal32(bytes) => {
                return put(&i64::from(i32::from_le_bytes(bytes.as_chunks().0[row])).to_le_bytes(), slot, output);
            }
            Kind::WideDecimal(bytes) => write_big_integer(i128::from_le_bytes(bytes.as_chunks().0[row]), output),
            Kind::Bytes(offsets, bytes) => output.extend_from_slice(&bytes[offsets.range(row)]),
            Kind::Array(offsets, elements) => write_array(elements, offsets.range(row), output),
            Kind::Map(offsets, parts) => {
                output.extend([0; WORD_BYTES]);
                write_array(&parts[0], offsets.range(row), output);
                put(&((output.len() - start - WORD_BYTES) as u64).to_le_bytes(), start, output);
                write_array(&parts[1], offsets.range(row), output);
            }
            Kind::Struct(fields) => write_struct(fields, row, output),
        }
        let length = output.len() - start;
        put_pointer(start - base, length, slot, output);
        output.resize(start + length.next_multiple_of(WORD_BYTES), 0);
    }
}

impl<'a> Offsets<'a> {
    fn of(column: &'a Column) -> Self {
        Offsets(fixed_bytes(column).as_chunks().0)
    }

    fn range(self, row: usize) -> Range<usize> {
        u32::from_le_bytes(self.0[row]) as usize..u32::from_le_bytes(self.0[row + 1]) as usize
    }
}

fn fixed_bytes(column: &Column) -> &[u8] {
    let Data::Fixed(_, bytes) = &column.data else { unreachable!("offsets and bytes have a fixed width") };
    bytes
}

/// Null bits, a word for each field, and what those point at.
fn write_struct(fields: &[Values], row: usize, output: &mut Vec<u8>) {
    let base = output.len();
    let slots = base + null_bits_bytes(fields.len());
    output.resize(slots + WORD_BYTES * fields.len(), 0);
    for (index, field) in fields.iter().enumerate() {
        let slot = slots + WORD_BYTES * index;
        let start = output.len();
        if field.is_null(row) {
            output[base + index / 8] |= 1 << (index % 8);
        } else {
            field.write(row, base, slot, output);
        }
        // Such a field keeps all its room, even for a null, so that it can be updated in place.
        if matches!(field.kind, Kind::WideDecimal(_)) {
            if field.is_null(row) {
                put_pointer(start - base, 0, slot, output);
            }
            output.resize(start + WIDE_DECIMAL_BYTES, 0);
        }
    }
}

/// A count, null bits, the elements at their own width, and what those point at.
fn write_array(elements: &Values, rows: Range<usize>, output: &mut Vec<u8>) {
    let base = output.len();
    output.extend((rows.len() as u64).to_le_bytes());
    let null_bits = output.len();
    let slots = null_bits + null_bits_bytes(rows.len());
    let width = if let Kind::Fixed(_, width) = elements.kind { width } else { WORD_BYTES };
    output.resize(slots + (width * rows.len()).next_multiple_of(WORD_BYTES), 0);
    for (index, row) in rows.enumerate() {
        if elements.is_null(row) {
            output[null_bits + index / 8] |= 1 << (index % 8);
        } else {
            elements.write(row, base, slots + width * index, output);
        }
    }
}

/// As Java's `BigInteger` gives it: big-endian, in the fewest bytes that hold the sign.
fn write_big_integer(value: i128, output: &mut Vec<u8>) {
    let sign_bits = if value < 0 { value.leading_ones() } else { value.leading_zeros() };
    let spare_bytes = (sign_bits as usize - 1) / 8;
    output.extend_from_slice(&value.to_be_bytes()[spare_bytes..]);
}

fn null_bits_bytes(count: usize) -> usize {
    count.div_ceil(64) * WORD_BYTES
}

fn put_pointer(offset: usize, length: usize, slot: usize, output: &mut [u8]) {
    put(&((offset as u64) << 32 | length as u64).to_le_bytes(), slot, output);
}

fn put(bytes: &[u8], at: usize, output: &mut [u8]) {
    output[at..][..bytes.len()].copy_from_slice(bytes);
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::builder::{Decimal128Builder, MapBuilder, StringBuilder};
    use arrow_array::types::Int16Type;
    use arrow_array::*;

    use super::*;
    use crate::rows::lay_out;

    /// The words that Spark 3.5.7 shuffles for the two rows below, in hexadecimal.
    const SPARKS_ROWS: [&str; 2] = [
        "0 ffffffff ffffffffffffff6a 4000000002 5000000009 6000000018 7800000048 c000000020 7fff 0 \
         213131322d776f72 21 2 2 1 20 1 0 1800000001 6b 1 0 1800000002 8000 0 1 1800000002 201",
        "c ffffffff ffffffffffffff6a 4000000000 0 5000000018 6800000048 b000000020 0 0 2 0 20001 20 1 0 1800000001 \
         6b 1 0 1800000002 8000 0 1 1800000002 201",
    ];

    #[test]
    fn every_type_is_laid_out_as_spark_does_it() {
        let decimals = |values: [Option<i128>; 2], digits| {
            Arc::new(Decimal128Array::from(values.to_vec()).with_precision_and_scale(digits, 2).unwrap())
        };
        let wide_decimals = Decimal128Builder::new().with_precision_and_scale(30, 2).unwrap();
        let mut maps = MapBuilder::new(None, StringBuilder::new(), wide_decimals);
        for _ in 0..2 {
            maps.keys().append_value("k");
            maps.values().append_value(128);
            maps.append(true).unwrap();
        }
        let lists = [Some([Some(1), None]), Some([Some(1), Some(2)])];
        let fields: [(_, ArrayRef); 2] = [
            ("flag", Arc::new(BooleanArray::from(vec![true; 2]))),
            ("bytes", Arc::new(BinaryArray::from_vec(vec![&[1, 2]; 2]))),
        ];
        let columns: [(_, ArrayRef); 7] = [
            ("int", Arc::new(Int32Array::from(vec![-1; 2]))),
            ("decimal", decimals([Some(-150); 2], 5)),
            ("wide", decimals([Some(-129), None], 30)),
            ("string", Arc::new(StringArray::from(vec![Some("row-211!!"), None]))),
            ("array", Arc::new(ListArray::from_iter_primitive::<Int16Type, _, _>(lists))),
            ("map", Arc::new(maps.finish())),
            ("struct", Arc::new(StructArray::try_from(fields.to_vec()).unwrap())),
        ];
        let batch = RecordBatch::try_from_iter(columns).unwrap();
        let columns = lay_out(&batch).unwrap();
        let rows = UnsafeRows::new(batch.schema_ref().fields(), &columns);
        for (row, words) in SPARKS_ROWS.iter().enumerate() {
            let words = words.split_whitespace().map(|word| u64::from_str_radix(word, 16).unwrap());
            let expected: Vec<u8> = words.flat_map(u64::to_le_bytes).collect();
            assert_eq!(rows.write(row..row + 1), [&(expected.len() as u32).to_be_bytes()[..], &expected].concat());
        }
    }
}
