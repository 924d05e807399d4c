//! Streams as the Spark codec writes them: numbered frames, of which the last is flagged.

mod compress;
mod decompress;

pub use self::compress::compress;
pub use self::decompress::decompress;
