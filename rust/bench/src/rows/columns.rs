//! Arrow's types as Spark reads them, and as RAPIDS then holds them in cuDF.

use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, Int64Array, OffsetSizeTrait};
use arrow_schema::{DataType, TimeUnit};
use arrow_select::take::take;
use bytemuck::Pod;
use shufflepack_cudf_fixtures::{Column, Data, FixedType};

const MILLIS_PER_DAY: i64 = 86_400_000;

/// The column has a mask if the array has nulls, and zeros in the slots under them.
pub fn from_arrow(array: &dyn Array) -> Result<Column> {
    let column = values(array)?;
    Ok(match array.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => column.with_validity(&nulls),
        None => column,
    })
}

fn values(array: &dyn Array) -> Result<Column> {
    use std::convert::identity;

    use FixedType as Cudf;
    Ok(match array.data_type() {
        DataType::Null => Column::fixed(Cudf::Int8, vec![0i8; array.len()]),
        DataType::Boolean => {
            Column::fixed(Cudf::Bool, array.as_boolean().iter().map(|flag| u8::from(flag == Some(true))))
        }
        DataType::Int8 => fixed::<Int8Type, _>(array, Cudf::Int8, identity),
        DataType::Int16 => fixed::<Int16Type, _>(array, Cudf::Int16, identity),
        DataType::Int32 => fixed::<Int32Type, _>(array, Cudf::Int32, identity),
        DataType::Int64 => fixed::<Int64Type, _>(array, Cudf::Int64, identity),
        // Spark has no unsigned types, and takes the next wider one.
        DataType::UInt8 => fixed::<UInt8Type, _>(array, Cudf::Int16, i16::from),
        DataType::UInt16 => fixed::<UInt16Type, _>(array, Cudf::Int32, i32::from),
        DataType::UInt32 => fixed::<UInt32Type, _>(array, Cudf::Int64, i64::from),
        DataType::UInt64 => fixed::<UInt64Type, _>(array, Cudf::Decimal128, i128::from),
        DataType::Float16 => fixed::<Float16Type, _>(array, Cudf::Float32, f32::from),
        DataType::Float32 => fixed::<Float32Type, _>(array, Cudf::Float32, identity),
        DataType::Float64 => fixed::<Float64Type, _>(array, Cudf::Float64, identity),
        DataType::Date32 => fixed::<Date32Type, _>(array, Cudf::Date, identity),
        DataType::Date64 => {
            fixed::<Date64Type, _>(array, Cudf::Date, |millis| millis.div_euclid(MILLIS_PER_DAY) as i32)
        }
        DataType::Timestamp(unit, _) => microseconds(array, *unit, Cudf::Timestamp),
        // RAPIDS holds Spark's intervals of days and time so.
        DataType::Duration(unit) => microseconds(array, *unit, Cudf::Int64),
        DataType::Decimal32(precision, _) => decimals::<Decimal32Type>(array, *precision),
        DataType::Decimal64(precision, _) => decimals::<Decimal64Type>(array, *precision),
        DataType::Decimal128(precision, _) => decimals::<Decimal128Type>(array, *precision),
        DataType::Utf8 => strings(array.as_string::<i32>())?,
        DataType::LargeUtf8 => strings(array.as_string::<i64>())?,
        DataType::Utf8View => strings(array.as_string_view())?,
        DataType::Binary => binaries(array.as_binary::<i32>())?,
        DataType::LargeBinary => binaries(array.as_binary::<i64>())?,
        DataType::BinaryView => binaries(array.as_binary_view())?,
        DataType::FixedSizeBinary(_) => binaries(array.as_fixed_size_binary())?,
        DataType::List(_) => lists(array.as_list::<i32>().value_offsets(), array.as_list::<i32>().values())?,
        DataType::LargeList(_) => lists(array.as_list::<i64>().value_offsets(), array.as_list::<i64>().values())?,
        DataType::Map(..) => lists(array.as_map().value_offsets(), array.as_map().entries())?,
        DataType::FixedSizeList(_, length) => {
            let offsets: Vec<i64> = (0..=array.len() as i64).map(|row| row * i64::from(*length)).collect();
            lists(&offsets, array.as_fixed_size_list().values())?
        }
        DataType::Struct(fields) => {
            let mut columns = Vec::new();
            for (field, array) in fields.iter().zip(array.as_struct().columns()) {
                columns.push(from_arrow(array).with_context(|| format!("field {}", field.name()))?);
            }
            Data::Structs(columns).into()
        }
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            values(&take(dictionary.values(), dictionary.keys(), None)?)?
        }
        other => bail!("Spark has no type for {other}"),
    })
}

fn fixed<T: ArrowPrimitiveType, V: Pod>(array: &dyn Array, to: FixedType, convert: impl Fn(T::Native) -> V) -> Column {
    Column::fixed(to, array.as_primitive::<T>().iter().map(|value| convert(value.unwrap_or_default())))
}

/// Of timestamps or durations.
fn microseconds(array: &dyn Array, unit: TimeUnit, to: FixedType) -> Column {
    let data = array.to_data();
    let times = Int64Array::new(data.buffer::<i64>(0)[..data.len()].to_vec().into(), data.nulls().cloned());
    fixed::<Int64Type, _>(&times, to, |time| match unit {
        TimeUnit::Second => time.saturating_mul(1_000_000),
        TimeUnit::Millisecond => time.saturating_mul(1000),
        TimeUnit::Microsecond => time,
        TimeUnit::Nanosecond => time.div_euclid(1000),
    })
}

/// The narrowest type that holds `precision` digits.
fn decimals<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, precision: u8) -> Column {
    match precision {
        ..=9 => fixed::<T, _>(array, FixedType::Decimal32, |value| value.into() as i32),
        10..=18 => fixed::<T, _>(array, FixedType::Decimal64, |value| value.into() as i64),
        _ => fixed::<T, i128>(array, FixedType::Decimal128, Into::into),
    }
}

fn strings<'a>(array: impl IntoIterator<Item = Option<&'a str>> + Copy) -> Result<Column> {
    check_offsets_reach(array.into_iter().flatten().map(str::len).sum())?;
    Ok(Column::strings(array.into_iter().map(Option::unwrap_or_default)))
}

/// Spark's binary type is a list of bytes.
fn binaries<'a>(array: impl IntoIterator<Item = Option<&'a [u8]>>) -> Result<Column> {
    let values: Vec<&[u8]> = array.into_iter().map(Option::unwrap_or_default).collect();
    let bytes = values.concat();
    check_offsets_reach(bytes.len())?;
    Ok(Column::lists(values.iter().map(|value| value.len()), Data::Fixed(FixedType::UInt8, bytes).into()))
}

/// The offsets of a sliced array need not start at 0, nor end where its elements do.
fn lists<O: OffsetSizeTrait>(offsets: &[O], elements: &dyn Array) -> Result<Column> {
    let start = offsets[0].as_usize();
    let end = offsets[offsets.len() - 1].as_usize();
    check_offsets_reach(end - start)?;
    let lengths = offsets.windows(2).map(|ends| (ends[1] - ends[0]).as_usize());
    Ok(Column::lists(lengths, from_arrow(&elements.slice(start, end - start))?))
}

fn check_offsets_reach(count: usize) -> Result<()> {
    ensure!(i32::try_from(count).is_ok(), "{count} characters or elements are too many for cuDF's 32-bit offsets");
    Ok(())
}

#[cfg(test)]
mod tests {
    use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
    use arrow_array::*;
    use shufflepack_cudf_fixtures::{PackedTable, Release};

    use super::*;

    #[track_caller]
    fn assert_becomes(array: &dyn Array, expected: Column) {
        let found = PackedTable::new(&[from_arrow(array).unwrap()], Release::default());
        let expected = PackedTable::new(&[expected], Release::default());
        assert_eq!((found.metadata, found.buffer), (expected.metadata, expected.buffer));
    }

    #[test]
    fn a_decimal_takes_the_narrowest_type_for_its_precision() {
        let decimals = |precision| Decimal128Array::from(vec![-5, 7]).with_precision_and_scale(precision, 2).unwrap();
        assert_becomes(&decimals(9), Column::fixed(FixedType::Decimal32, [-5i32, 7]));
        assert_becomes(&decimals(10), Column::fixed(FixedType::Decimal64, [-5i64, 7]));
        assert_becomes(&decimals(18), Column::fixed(FixedType::Decimal64, [-5i64, 7]));
        assert_becomes(&decimals(19), Column::fixed(FixedType::Decimal128, [-5i128, 7]));
    }

    #[test]
    fn booleans_become_bytes_and_nulls_a_mask_over_zeros() {
        let expected = Column::fixed(FixedType::Bool, [1u8, 0, 0]).with_validity([true, false, true]);
        assert_becomes(&BooleanArray::from(vec![Some(true), None, Some(false)]), expected);
    }

    #[test]
    fn timestamps_become_microseconds() {
        assert_becomes(&TimestampNanosecondArray::from(vec![5000]), Column::fixed(FixedType::Timestamp, [5i64]));
        assert_becomes(&TimestampMillisecondArray::from(vec![5]), Column::fixed(FixedType::Timestamp, [5000i64]));
    }

    #[test]
    fn durations_long_dates_and_half_floats_become_what_spark_has() {
        assert_becomes(
            &DurationSecondArray::from(vec![9, 2]).slice(1, 1),
            Column::fixed(FixedType::Int64, [2_000_000i64]),
        );
        assert_becomes(&Date64Array::from(vec![-MILLIS_PER_DAY]), Column::fixed(FixedType::Date, [-1]));
        let half = <Float16Type as ArrowPrimitiveType>::Native::from_f32(1.5);
        assert_becomes(&Float16Array::from(vec![half]), Column::fixed(FixedType::Float32, [1.5f32]));
    }

    #[test]
    fn a_dictionary_is_expanded() {
        let array: DictionaryArray<Int8Type> = [Some("a"), None, Some("bc"), Some("a")].into_iter().collect();
        assert_becomes(&array, Column::strings(["a", "", "bc", "a"]).with_validity([true, false, true, true]));
    }

    #[test]
    fn binary_values_become_lists_of_bytes() {
        let expected = Column::lists([2, 1], Column::fixed(FixedType::UInt8, *b"abc"));
        assert_becomes(&BinaryArray::from_vec(vec![b"ab", b"c"]), expected);
    }

    #[test]
    fn a_sliced_list_keeps_only_its_own_elements() {
        let rows = [vec![1], vec![2, 3], vec![], vec![4]].map(|row| Some(row.into_iter().map(Some)));
        let array = ListArray::from_iter_primitive::<Int32Type, _, _>(rows).slice(1, 2);
        assert_becomes(&array, Column::lists([2, 0], Column::fixed(FixedType::Int32, [2, 3])));
    }

    #[test]
    fn a_map_becomes_a_list_of_structs() {
        let mut map = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
        map.keys().append_value("k");
        map.values().append_value(9);
        map.append(true).unwrap();
        let entries = Data::Structs(vec![Column::strings(["k"]), Column::fixed(FixedType::Int32, [9])]);
        assert_becomes(&map.finish(), Column::lists([1], entries.into()));
    }
}
