//! Lays out columns in host memory as cuDF's `contiguous_split` and RAPIDS' Kudo writer do, for benchmarks and tests
//! that have neither.

#![forbid(unsafe_code)]

mod column;
mod kudo;
mod pack;

pub use column::{Column, Data, FixedType};
pub use kudo::KudoSplit;
pub use pack::{PackedTable, Release};
