//! Reads a table's layout from what cuDF and RAPIDS say about it.

mod packed;
mod reader;
mod table_meta;
pub mod types;

pub use reader::LayoutReader;
