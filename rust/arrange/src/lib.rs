//! Finds the columns in a stream that has no schema, as `docs/streams.md` specifies.
//!
//! A [`Cutter`] says where each stretch of a stream ends, and what it seems to hold. An [`Arranger`] hands the columns of
//! its rows or Kudo records to a writer of columns, and [`Arranged`] puts them together again.

#![forbid(unsafe_code)]

mod arranged;
mod arranger;
mod bytes;
mod cut;
mod cutter;
mod kudo;
mod ledger;
mod rows;
pub mod v1;

pub use arranged::Arranged;
pub use arranger::Arranger;
pub use cut::{Cut, Shape};
pub use cutter::{Cutter, LEAST_WINDOW_BYTES, MOST_WINDOW_BYTES};
pub use ledger::{ColumnCost, Holds};
