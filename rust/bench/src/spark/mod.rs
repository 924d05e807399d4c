//! Spark's own shuffle, in which each block is a stream through `spark.io.compression.codec`.

pub mod codecs;
pub mod envelopes;
mod executor;
pub mod files;
mod map_tasks;
pub mod scan;
mod trial;
mod unsafe_rows;

use shufflepack_format::kudo::Schema;

pub use self::executor::{Executor, Windows};
pub use self::map_tasks::MapTasks;
pub use self::trial::prepare;
use crate::workload::Stream;

/// A stream costs time however short it is, so it uses up at least this much of a sample's size.
const LEAST_STREAM_BYTES: usize = 2 << 10;

/// Some of the streams of a shuffle, or all of them.
pub struct Sample {
    pub streams: Vec<Stream>,
    /// That of the streams, if each is a Kudo record of known columns.
    pub kudo_schema: Schema,
    /// How many times larger the whole shuffle is, if that is known.
    pub scale: Option<f64>,
    /// Sentences that say what was sampled, and what was assumed.
    pub notes: Vec<String>,
}
