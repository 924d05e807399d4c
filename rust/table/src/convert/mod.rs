//! Other formats: a [`Source`] reads Parquet, Arrow IPC and HDF5, and [`export`] writes the first two.

mod export;
mod file;
mod hdf5;
mod ipc;
mod pandas;
mod parquet;
mod partitions;
mod source;
mod survey;
mod types;

pub use self::export::{ExportFormat, export};
pub use self::file::{holds_foreign_rows, holds_rows};
pub use self::pandas::without_range_index;
pub use self::source::{Source, SourceOptions};
pub use self::survey::FileSize;
pub use crate::folder::data_files;
