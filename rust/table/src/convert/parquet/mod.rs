//! Reads Parquet one row group at a time, as a batch that spans two would need both their dictionaries.

mod footer;
mod hints;
mod int96;
mod intervals;
mod write;

use std::fs::File;
use std::sync::Arc;

use arrow_schema::{ArrowError, DataType, IntervalUnit};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{ConvertedType, Type};
use parquet::column::page::{Page, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

pub use self::write::write;
use super::file::FileRows;
use super::types::{map_columns, map_types};
use crate::error::{Error, Result, invalid};

const MOST_BATCH_ROWS: u64 = 8192;
const BATCH_BYTES: u64 = 8 << 20;

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Error {
        match error {
            ParquetError::External(cause) => {
                cause.downcast().map_or_else(|other| ArrowError::ExternalError(other).into(), |cause| Error::Io(*cause))
            }
            other => Error::InvalidArgument(other.to_string()),
        }
    }
}

pub fn encrypted() -> Error {
    invalid!("it is encrypted Parquet, which must be decrypted first")
}

pub fn open(file: File) -> Result<FileRows> {
    let file = Arc::new(file);
    let metadata = footer::read(&file)?;
    let written_types = hints::written_types(&metadata);
    let columns = metadata.file_metadata().schema_descr();
    let is_whole_interval = |(column, written_type): (&ColumnDescPtr, &Option<DataType>)| {
        // Arrow's shorter intervals fill only the parts that the crate reads.
        let is_short =
            matches!(written_type, Some(DataType::Interval(IntervalUnit::YearMonth | IntervalUnit::DayTime)));
        column.converted_type() == ConvertedType::INTERVAL && !is_short
    };
    let are_intervals: Vec<bool> = columns.columns().iter().zip(&written_types).map(is_whole_interval).collect();
    let columns = Arc::new(intervals::annotated(columns, &are_intervals, ConvertedType::NONE)?);
    let metadata = Arc::new(footer::with_schema(metadata.file_metadata(), metadata.row_groups().to_vec(), columns));

    let mut reading = ArrowReaderMetadata::try_new(metadata.clone(), ArrowReaderOptions::new())?;
    if let Some(schema) = hints::better_schema(&file, &metadata, reading.schema(), &written_types)? {
        reading = ArrowReaderMetadata::try_new(metadata.clone(), ArrowReaderOptions::new().with_schema(schema.into()))?;
    }
    let mut are_intervals = are_intervals.into_iter();
    let schema = Arc::new(map_types(reading.schema(), &mut |data_type| match are_intervals.next() {
        Some(true) if data_type == intervals::STORED => intervals::WHOLE,
        _ => data_type,
    }));

    let batches = (0..metadata.num_row_groups()).flat_map(move |index| {
        let (reader, error) = match read_row_group(&file, &reading, index) {
            Ok(reader) => (Some(reader), None),
            Err(error) => (None, Some(Err(error))),
        };
        reader.into_iter().flatten().map(|batch| Ok(batch?)).chain(error)
    });
    let row_count = Some(metadata.file_metadata().num_rows() as u64);
    let rows = FileRows::new(
        schema.clone(),
        row_count,
        batches.map(move |batch| map_columns(&batch?, &schema, intervals::convert)),
    );
    Ok(FileRows { row_group_count: metadata.num_row_groups(), ..rows })
}

/// Whether a dictionary of such entries is read as it was written. Others would get the order in which values come.
fn keeps_dictionary(entry: &DataType) -> bool {
    use DataType::*;
    matches!(entry, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView)
}

fn read_row_group(file: &Arc<File>, reading: &ArrowReaderMetadata, index: usize) -> Result<ParquetRecordBatchReader> {
    let row_group = reading.metadata().row_group(index);
    let mut bytes = 1u64;
    for column in row_group.columns() {
        bytes = bytes.saturating_add(decoded_bytes(file, column)?);
    }
    let batch_rows = (BATCH_BYTES.saturating_mul(row_group.num_rows() as u64) / bytes).clamp(1, MOST_BATCH_ROWS);
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file.try_clone()?, reading.clone());
    Ok(builder.with_row_groups(vec![index]).with_batch_size(batch_rows as usize).build()?)
}

/// About what a column takes once its dictionary is expanded.
fn decoded_bytes(file: &Arc<File>, column: &ColumnChunkMetaData) -> Result<u64> {
    const NUMBER_BYTES: u64 = 8;
    let value_count = column.num_values() as u64;
    let value_bytes = match (column.column_type(), column.unencoded_byte_array_data_bytes()) {
        (_, Some(bytes)) => return Ok(bytes as u64),
        (Type::BYTE_ARRAY, None) if value_count > 0 => match pages(file, column)?.get_next_page()? {
            Some(Page::DictionaryPage { buf, num_values, .. }) => buf.len() as u64 / u64::from(num_values.max(1)),
            _ => 0,
        },
        (Type::FIXED_LEN_BYTE_ARRAY, None) => column.column_descr().type_length() as u64,
        _ => NUMBER_BYTES,
    };
    Ok(value_count.saturating_mul(value_bytes).max(column.uncompressed_size() as u64))
}

fn pages(file: &Arc<File>, column: &ColumnChunkMetaData) -> Result<SerializedPageReader<File>> {
    Ok(SerializedPageReader::new(file.clone(), column, column.num_values() as usize, None)?)
}
