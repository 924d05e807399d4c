//! One file of rows. Formats are told apart by their first bytes.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::StreamReader;
use arrow_schema::SchemaRef;

use super::{hdf5, ipc, parquet};
use crate::contents::{MAGIC, Sequence};
use crate::error::{Result, invalid};
use crate::read::{ReadOptions, Storage, Table};

const STANDARD_INPUT: &str = "-";
const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// HDF5's signature may follow a block of the user's, of this length or twice that and so on. MATLAB's files have one.
const LEAST_USER_BLOCK_BYTES: u64 = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Parquet,
    EncryptedParquet,
    ArrowFile,
    ArrowStream,
    Hdf5,
    Table,
}

impl Format {
    fn of(file: &File) -> io::Result<Option<Format>> {
        let length = file.length()?;
        let has = |offset: u64, magic: &[u8]| {
            let mut bytes = vec![0; magic.len()];
            let fits = offset + magic.len() as u64 <= length;
            Ok::<_, io::Error>(fits && file.read_at(offset, &mut bytes).map(|()| bytes == magic)?)
        };
        let starts: [(&[u8], _); _] = [
            (b"PAR1", Format::Parquet),
            (b"PARE", Format::EncryptedParquet),
            (b"ARROW1", Format::ArrowFile),
            (b"\xff\xff\xff\xff", Format::ArrowStream),
            (HDF5_SIGNATURE, Format::Hdf5),
            (&MAGIC, Format::Table),
        ];
        let later = std::iter::successors(Some(LEAST_USER_BLOCK_BYTES), |offset| Some(2 * offset));
        let later = later.take_while(|&offset| offset < length).map(|offset| (offset, (HDF5_SIGNATURE, Format::Hdf5)));
        for (offset, (magic, format)) in starts.into_iter().map(|start| (0, start)).chain(later) {
            if has(offset, magic)? {
                return Ok(Some(format));
            }
        }
        Ok(None)
    }
}

/// Whether a file is of a format that a [`Source`](super::Source) reads.
pub fn holds_rows(path: &Path) -> bool {
    let holds_rows = |file: File| match Format::of(&file).ok()?? {
        // Any buffer may start as a stream does.
        Format::ArrowStream => StreamReader::try_new_buffered(file, None).ok().map(drop),
        _ => Some(()),
    };
    path.is_file() && File::open(path).ok().and_then(holds_rows).is_some()
}

/// Whether a file is Parquet, Arrow IPC or HDF5.
pub fn holds_foreign_rows(path: &Path) -> bool {
    holds_rows(path) && File::open(path).and_then(|file| Format::of(&file)).is_ok_and(|own| own != Some(Format::Table))
}

/// The rows of one file.
pub struct FileRows {
    /// The one that was read, if the file is HDF5.
    pub dataset: Option<String>,
    /// Its place among the parts, if the file is a table.
    pub sequence: Option<Sequence>,
    pub schema: SchemaRef,
    /// If the format tells it in advance.
    pub row_count: Option<u64>,
    /// Other formats than Parquet count as one.
    pub row_group_count: usize,
    pub batches: Box<dyn Iterator<Item = Result<RecordBatch>> + Send>,
}

/// A file that can be opened more than once.
pub struct InputFile {
    pub path: PathBuf,
    /// All that a pipe gave. Parquet and HDF5 cannot be read from start to end.
    copy: Option<File>,
}

impl InputFile {
    pub fn is_standard_input(path: &Path) -> bool {
        path == Path::new(STANDARD_INPUT)
    }

    pub fn new(path: PathBuf) -> Result<InputFile> {
        let mut pipe = match InputFile::is_standard_input(&path) {
            true => File::from(io::stdin().as_fd().try_clone_to_owned()?),
            false if path.is_file() => return Ok(InputFile { path, copy: None }),
            false => File::open(&path)?,
        };
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut pipe, &mut copy)?;
        Ok(InputFile { path, copy: Some(copy) })
    }

    pub fn open(&self, dataset: Option<&str>) -> Result<FileRows> {
        let mut file = self.copy.as_ref().map_or_else(|| File::open(&self.path), File::try_clone)?;
        file.rewind()?;
        let unknown = || match file.length() {
            Ok(0) => invalid!("it is empty"),
            _ => invalid!("it is neither Parquet, nor Arrow IPC, nor HDF5, nor a shufflepack table"),
        };
        match Format::of(&file)?.ok_or_else(unknown)? {
            Format::Parquet => parquet::open(file),
            Format::EncryptedParquet => Err(parquet::encrypted()),
            Format::Hdf5 => hdf5::open(file, dataset),
            Format::ArrowFile => ipc::open_file(file),
            Format::ArrowStream => ipc::open_stream(file),
            Format::Table => FileRows::of_table(&Table::from_storage(file)?),
        }
    }
}

impl FileRows {
    pub fn new(
        schema: SchemaRef,
        row_count: Option<u64>,
        batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    ) -> FileRows {
        FileRows { dataset: None, sequence: None, schema, row_count, row_group_count: 1, batches: Box::new(batches) }
    }

    pub fn of(row_count: Option<u64>, reader: impl RecordBatchReader + Send + 'static) -> FileRows {
        FileRows::new(reader.schema(), row_count, reader.map(|batch| Ok(batch?)))
    }

    fn of_table(table: &Table) -> Result<FileRows> {
        let rows = FileRows::of(Some(table.row_count()), table.read(&ReadOptions::default())?);
        Ok(FileRows { sequence: Some(table.parts[0].contents.sequence), ..rows })
    }
}
