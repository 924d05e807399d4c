//! Files and folders of any format, read as one table.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader, new_null_array};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};

use super::file::{FileRows, InputFile};
use super::partitions::{Partitions, base_folder};
use super::survey::{FileSize, Survey};
use super::types::{conform, map_types, places_in};
use crate::error::{Error, Result, ensure_valid, invalid};
use crate::folder::data_files;
use crate::schema::batch_of;

/// How a [`Source`] reads.
#[derive(Clone, Debug, Default)]
pub struct SourceOptions {
    /// The dataset of HDF5 files. It may be left out if there is only one.
    pub dataset: Option<String>,
    /// Leaves out the columns that are in the names of folders, such as `day=3`.
    pub without_folder_columns: bool,
    /// Gives the values of dictionaries in their place.
    pub without_dictionaries: bool,
    /// Gives the rows of the files before one that does not fit, and only then the error. It suits a sample.
    pub defers_errors: bool,
}

/// The rows of Parquet, Arrow IPC, HDF5 and table files, in order and with one schema. It ends after an error.
pub struct Source {
    schema: SchemaRef,
    /// That of the columns that are in the files themselves.
    stored_schema: SchemaRef,
    row_count: Option<u64>,
    file_sizes: Vec<FileSize>,
    dataset: Option<String>,
    partitions: Partitions,
    /// Each is opened in its turn.
    files: std::iter::Enumerate<std::vec::IntoIter<InputFile>>,
    current: Option<OpenFile>,
    deferred_error: Option<Error>,
}

struct OpenFile {
    index: usize,
    path: PathBuf,
    rows: FileRows,
    /// Where it has each of the stored columns.
    places: Vec<Option<usize>>,
}

impl Source {
    /// Finds the files under `paths`, and checks that they make one table. `-` is standard input.
    pub fn open(paths: &[PathBuf], options: &SourceOptions) -> Result<Source> {
        let mut survey = Survey::of_dataset(options.dataset.clone());
        let is_alone = matches!(paths, [only] if !is_folder(only));
        let surveyed = paths
            .iter()
            .try_for_each(|path| find_files(path)?.into_iter().try_for_each(|file| survey.add(file, is_alone)))
            .and_then(|()| survey.check_nothing_is_lost());
        let deferred_error = match surveyed {
            Err(error) if !options.defers_errors || survey.schema().is_none() => return Err(error),
            other => other.err(),
        };
        let stored_schema = survey.schema().ok_or_else(|| invalid!("there are no files to read"))?.clone();
        let (row_count, dataset) = (survey.row_count(), survey.dataset.take());
        let file_sizes = std::mem::take(&mut survey.sizes);
        let files = survey.into_files_with_rows();

        let stored_schema = Arc::new(match options.without_dictionaries {
            true => map_types(&stored_schema, &mut |data_type| match data_type {
                DataType::Dictionary(_, entry) => *entry,
                other => other,
            }),
            false => stored_schema,
        });
        let base = base_folder(paths);
        let inner_paths: Vec<_> = files.iter().map(|file| file.path.strip_prefix(base).unwrap_or(&file.path)).collect();
        let partitions =
            Partitions::of(if options.without_folder_columns { &[] } else { &inner_paths }, &stored_schema);
        let fields: Vec<Field> =
            stored_schema.fields().iter().map(|field| (**field).clone()).chain(partitions.fields()).collect();
        Ok(Source {
            schema: Arc::new(Schema::new_with_metadata(fields, stored_schema.metadata().clone())),
            stored_schema,
            row_count,
            file_sizes,
            dataset,
            partitions,
            files: files.into_iter().enumerate(),
            current: None,
            deferred_error,
        })
    }

    /// How many rows it gives in all, unless some are in Arrow IPC, which does not say.
    pub fn row_count(&self) -> Option<u64> {
        self.row_count
    }

    /// Those of the files that give the rows.
    pub fn file_sizes(&self) -> &[FileSize] {
        &self.file_sizes
    }

    /// The error that will follow the rows. The files from there on count for nothing.
    pub fn deferred_error(&self) -> Option<&Error> {
        self.deferred_error.as_ref()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(file) = &mut self.current
                && let Some(batch) = file.rows.batches.next()
            {
                let file = self.current.as_ref().expect("it gave the batch");
                let batch = batch.and_then(|batch| self.conform(file, &batch));
                return batch.map(Some).map_err(|error| error.in_file(&file.path));
            }
            let Some((index, file)) = self.files.next() else {
                return self.deferred_error.take().map_or(Ok(None), Err);
            };
            let rows = file.open(self.dataset.as_deref()).map_err(|error| error.in_file(&file.path))?;
            let places = places_in(rows.schema.fields(), self.stored_schema.fields());
            self.current = Some(OpenFile { index, path: file.path, rows, places });
        }
    }

    fn conform(&self, file: &OpenFile, batch: &RecordBatch) -> Result<RecordBatch> {
        let column = |(field, place): (&Arc<Field>, &Option<usize>)| match place {
            Some(place) => conform(batch.column(*place), field),
            None => Ok(new_null_array(field.data_type(), batch.num_rows())),
        };
        let stored = self.stored_schema.fields().iter().zip(&file.places).map(column);
        let columns = stored.chain(self.partitions.columns(file.index, batch.num_rows()).map(Ok));
        batch_of(self.schema.clone(), columns.collect::<Result<_>>()?, batch.num_rows())
    }
}

impl Iterator for Source {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.next_batch().inspect_err(|_| {
            (self.current, self.deferred_error) = (None, None);
            self.files = Vec::new().into_iter().enumerate();
        });
        batch.map_err(ArrowError::from).transpose()
    }
}

impl RecordBatchReader for Source {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

fn is_folder(path: &Path) -> bool {
    !InputFile::is_standard_input(path) && path.is_dir()
}

fn find_files(path: &Path) -> Result<Vec<PathBuf>> {
    let files = if is_folder(path) { data_files(path)? } else { vec![path.into()] };
    ensure_valid!(!files.is_empty(), "{} holds no data files", path.display());
    Ok(files)
}
