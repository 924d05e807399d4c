//! Spark's `zstd`: one frame of unstated length, from a new context for each stream.

use std::io::Write;

use anyhow::{Context, Result};
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};
use zstd::zstd_safe::BLOCKSIZE_MAX;

use super::{Enough, StreamCodec, Windows, take};

/// Spark's default for `spark.io.compression.zstd.bufferSize`.
const BUFFER_BYTES: usize = 32 << 10;

pub struct SparkZstd {
    pub level: i32,
}

impl SparkZstd {
    pub const MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
}

impl StreamCodec for SparkZstd {
    fn compress(&mut self, stream: &[u8], _: Windows, output: &mut Vec<u8>) -> Result<()> {
        let mut encoder = zstd::Encoder::new(output, self.level)?;
        stream.chunks(BUFFER_BYTES).try_for_each(|buffer| encoder.write_all(buffer))?;
        // Spark flushes before it closes, which leaves an empty last block.
        encoder.flush()?;
        encoder.finish()?;
        Ok(())
    }

    fn decompress(&mut self, input: &mut &[u8], output: &mut Vec<u8>, enough: Enough) -> Result<()> {
        let mut decoder = Decoder::new()?;
        // zstd asks for one block at a time, so all the input that was taken has been decoded.
        let mut wanted_bytes = Self::MAGIC.len();
        while wanted_bytes > 0 {
            let mut block = InBuffer::around(take(input, wanted_bytes)?);
            let start = output.len();
            while block.pos() < block.src.len() {
                output.reserve(BLOCKSIZE_MAX as usize);
                let end = output.len();
                wanted_bytes = decoder
                    .run(&mut block, &mut OutBuffer::around_pos(output, end))
                    .context("a zstd stream is damaged")?;
            }
            if output.len() > start && enough.is_reached(input, output) {
                break;
            }
        }
        Ok(())
    }
}
