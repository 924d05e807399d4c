//! The shuffle files that Spark has written. The job may still be running, so any of them may vanish at any time.

mod block;
mod find;
mod sample;

pub use self::find::ShuffleFiles;
