//! Streams as the values of `spark.io.compression.codec` write them.

mod lz4;
mod ours;
mod zstd;

use anyhow::Result;

pub use self::lz4::SparkLz4;
pub use self::ours::Ours;
pub use self::zstd::SparkZstd;
use super::Windows;

pub trait StreamCodec {
    /// Appends one whole stream. Only our codec minds the windows.
    fn compress(&mut self, stream: &[u8], windows: Windows, output: &mut Vec<u8>) -> Result<()>;

    /// Takes one stream from the start of `input`, and appends what it holds. It may stop early at `enough`.
    fn decompress(&mut self, input: &mut &[u8], output: &mut Vec<u8>, enough: Enough) -> Result<()>;
}

/// Where a reader may stop, between two of a stream's frames.
#[derive(Clone, Copy)]
pub struct Enough {
    /// Once no more than this is left of the input, unless it is `None`.
    pub input_left: Option<usize>,
    /// Once the output is this long.
    pub output_bytes: usize,
}

impl Enough {
    pub const NEVER: Enough = Enough { input_left: None, output_bytes: usize::MAX };

    pub fn is_reached(&self, input: &[u8], output: &[u8]) -> bool {
        self.input_left.is_some_and(|bytes| input.len() <= bytes) || output.len() >= self.output_bytes
    }
}

/// Takes the start of `input`.
fn take<'a>(input: &mut &'a [u8], bytes: usize) -> Result<&'a [u8]> {
    input.split_off(..bytes).ok_or_else(|| anyhow::anyhow!("a stream is cut short"))
}
