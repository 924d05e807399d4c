use std::io;
use std::path::{Path, PathBuf};

use arrow_schema::ArrowError;

use crate::contents::VERSION;

/// Why a call failed. The variants follow what the caller can do next.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The bytes are damaged or cut short.
    #[error("damaged data: {0}")]
    Corrupt(String),
    /// The file is of a version that this release does not read.
    #[error("the table has format version {0}, and this release reads version {VERSION}")]
    UnknownVersion(u8),
    /// A later release coded a column in a new way. The other columns can still be read.
    #[error("column {column} has coding {coding}, which this release does not know")]
    UnknownCoding {
        /// The column's name.
        column: String,
        /// The number of the coding.
        coding: u8,
    },
    /// The caller asked for something impossible or past a limit, or gave a file of another format.
    #[error("{0}")]
    InvalidArgument(String),
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// One of the others, in a file that was being read.
    #[error("cannot read {}: {cause}", path.display())]
    InFile {
        /// The file or the folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: Box<Error>,
    },
}

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn in_file(self, path: &Path) -> Error {
        match self {
            Error::InFile { .. } => self,
            _ => Error::InFile { path: path.into(), cause: Box::new(self) },
        }
    }

    pub(crate) fn in_column(self, name: &str) -> Error {
        match self {
            Error::Corrupt(cause) => Error::Corrupt(format!("column {name}: {cause}")),
            Error::InvalidArgument(cause) => Error::InvalidArgument(format!("column {name}: {cause}")),
            Error::UnknownCoding { coding, .. } => Error::UnknownCoding { column: name.into(), coding },
            other => other,
        }
    }

    /// For what Arrow refuses to build from a file's bytes.
    pub(crate) fn corrupt(cause: impl ToString) -> Error {
        Error::Corrupt(cause.to_string())
    }
}

impl From<shufflepack_format::Error> for Error {
    fn from(error: shufflepack_format::Error) -> Error {
        match error {
            shufflepack_format::Error::Corrupt(cause) => Error::Corrupt(cause),
            shufflepack_format::Error::InvalidArgument(cause) => Error::InvalidArgument(cause),
            other => Error::corrupt(other),
        }
    }
}

/// An error of ours that passed through a `RecordBatchReader` comes back as it was.
impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Error {
        match error {
            ArrowError::ExternalError(cause) => {
                cause.downcast().map_or_else(|other| Error::InvalidArgument(other.to_string()), |ours| *ours)
            }
            ArrowError::IoError(_, cause) => Error::Io(cause),
            // It has its own preface.
            ArrowError::ParquetError(cause) => Error::InvalidArgument(cause),
            other => Error::InvalidArgument(other.to_string()),
        }
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> ArrowError {
        ArrowError::ExternalError(Box::new(error))
    }
}

/// Returns [`Error::Corrupt`] with the formatted message unless the condition holds.
macro_rules! ensure_intact {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Corrupt(format!($($message)+)));
        }
    };
}

/// [`Error::InvalidArgument`] with the formatted message.
macro_rules! invalid {
    ($($message:tt)+) => {
        $crate::Error::InvalidArgument(format!($($message)+))
    };
}

/// Returns that unless the condition holds.
macro_rules! ensure_valid {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::invalid!($($message)+));
        }
    };
}

pub(crate) use {ensure_intact, ensure_valid, invalid};
