//! Kudo records, in which RAPIDS' default shuffle sends its tables, and the envelopes that hold them compressed.

pub mod envelope;
mod header;
mod schema;

pub use self::envelope::{Envelope, Part};
pub use self::header::{FIELD_COUNT, FIXED_HEADER_BYTES, Header, MAGIC, ROW_COUNT_FIELD, fields};
pub use self::schema::{Schema, Span};
