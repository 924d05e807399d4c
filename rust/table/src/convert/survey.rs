//! Opens each of some files in advance, to find the one table that they make.

use std::path::PathBuf;

use arrow_schema::{DataType, Schema};

use super::file::{FileRows, InputFile};
use super::types::common_schema;
use crate::error::{Error, Result, ensure_valid, invalid};
use crate::folder::PartOrder;
use crate::schema;

/// What tells how many tasks can share a file.
#[derive(Clone, Copy, Debug)]
pub struct FileSize {
    /// Its length, or 0 for a pipe.
    pub bytes: u64,
    /// Other formats than Parquet count as one.
    pub row_group_count: usize,
}

/// What the files so far have in common.
#[derive(Default)]
pub struct Survey {
    /// The one that was asked for, or else the first file's.
    pub dataset: Option<String>,
    /// Those with rows.
    files: Vec<InputFile>,
    /// Of each of those.
    pub sizes: Vec<FileSize>,
    schema: Option<Schema>,
    row_count: u64,
    has_uncounted_rows: bool,
    /// Writers guess the types of a file without rows, so this counts only if there is no other.
    first_empty_schema: Option<Schema>,
    first_file_of_no_bytes: Option<PathBuf>,
    /// Whether some are of a format whose writers never leave a file of no bytes.
    needs_bytes: bool,
    parts: PartOrder,
}

impl Survey {
    pub fn of_dataset(dataset: Option<String>) -> Survey {
        Survey { dataset, ..Survey::default() }
    }

    /// A file that `is_alone` may be any part of a table.
    pub fn add(&mut self, path: PathBuf, is_alone: bool) -> Result<()> {
        // Spark and Hive leave such files for tasks that had no rows.
        if !is_alone && path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
            self.first_file_of_no_bytes.get_or_insert(path);
            return Ok(());
        }
        let in_file = |error: Error| error.in_file(&path);
        let file = InputFile::new(path.clone()).map_err(in_file)?;
        let mut rows = file.open(self.dataset.as_deref()).map_err(in_file)?;
        schema::check(&rows.schema).map_err(in_file)?;
        let is_matrix = rows.dataset.is_some();
        ensure_valid!(is_matrix || self.dataset.is_none(), "{} is not HDF5, so it has no datasets", path.display());
        self.dataset = rows.dataset.take();
        self.needs_bytes |= is_matrix || rows.sequence.is_some();
        if let Some(sequence) = rows.sequence.filter(|_| !is_alone) {
            self.parts.add(sequence, &path)?;
        }
        if !has_rows(&mut rows).map_err(in_file)? {
            self.first_empty_schema.get_or_insert_with(|| (*rows.schema).clone());
            return Ok(());
        }

        let merged = match &self.schema {
            None => Ok((*rows.schema).clone()),
            Some(before) if is_matrix && before.fields() != rows.schema.fields() => {
                Err(format!("it has {}, and not {}", matrix_columns(&rows.schema), matrix_columns(before)))
            }
            Some(before) => common_schema(before, &rows.schema),
        };
        let first = self.files.first().unwrap_or(&file).path.display();
        let differs = |cause| invalid!("{} does not have the same columns as {first}: {cause}", path.display());
        self.schema = Some(merged.map_err(differs)?);
        self.row_count = self.row_count.saturating_add(rows.row_count.unwrap_or(0));
        self.has_uncounted_rows |= rows.row_count.is_none();
        let bytes = path.metadata().map_or(0, |metadata| metadata.len());
        self.sizes.push(FileSize { bytes, row_group_count: rows.row_group_count });
        self.files.push(file);
        Ok(())
    }

    /// For after the last file.
    pub fn check_nothing_is_lost(&self) -> Result<()> {
        match &self.first_file_of_no_bytes {
            Some(path) if self.needs_bytes || self.schema().is_none() => Err(invalid!("it is empty").in_file(path)),
            _ => self.parts.finish(),
        }
    }

    /// It holds every file's values.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref().or(self.first_empty_schema.as_ref())
    }

    pub fn row_count(&self) -> Option<u64> {
        (!self.has_uncounted_rows).then_some(self.row_count)
    }

    pub fn into_files_with_rows(self) -> Vec<InputFile> {
        self.files
    }
}

fn has_rows(rows: &mut FileRows) -> Result<bool> {
    if let Some(count) = rows.row_count {
        return Ok(count > 0);
    }
    let first = rows.batches.find(|batch| !batch.as_ref().is_ok_and(|batch| batch.num_rows() == 0));
    Ok(first.transpose()?.is_some())
}

fn matrix_columns(schema: &Schema) -> String {
    let data_type = schema.fields().first().map_or(&DataType::Null, |field| field.data_type());
    format!("{} of {data_type}", schema.fields().len())
}
