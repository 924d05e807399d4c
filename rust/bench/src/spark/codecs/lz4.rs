//! Spark's `lz4`: the `LZ4BlockOutputStream` of lz4-java.

use anyhow::{Context, Result, bail, ensure};
use twox_hash::XxHash32;

use super::{Enough, StreamCodec, Windows, take};

/// Spark's default for `spark.io.compression.lz4.blockSize`.
const BLOCK_BYTES: usize = 32 << 10;
/// The most that the setting allows.
const MOST_BLOCK_BYTES: usize = 32 << 20;
/// A header is the magic, a token, and three words: the stored length, the original length and a checksum.
const HEADER_BYTES: usize = SparkLz4::MAGIC.len() + 1 + 3 * 4;
/// A token is a method, and in its low bits how many times 1 KiB was doubled for the block size.
const METHOD_MASK: u8 = 0xf0;
const STORED: u8 = 0x10;
const COMPRESSED: u8 = 0x20;
const SIZE_BITS: u8 = (BLOCK_BYTES >> 10).ilog2() as u8;
const CHECKSUM_SEED: u32 = 0x9747_b28c;
const CHECKSUM_MASK: u32 = 0x0fff_ffff;

pub struct SparkLz4 {
    block: Vec<u8>,
}

impl SparkLz4 {
    pub const MAGIC: &[u8] = b"LZ4Block";

    pub fn new() -> SparkLz4 {
        // LZ4 adds far less than this to a block.
        SparkLz4 { block: vec![0; 2 * BLOCK_BYTES] }
    }
}

impl StreamCodec for SparkLz4 {
    fn compress(&mut self, stream: &[u8], _: Windows, output: &mut Vec<u8>) -> Result<()> {
        for original in stream.chunks(BLOCK_BYTES) {
            let length = lz4::block::compress_to_buffer(original, None, false, &mut self.block)?;
            let (method, stored) =
                if length < original.len() { (COMPRESSED, &self.block[..length]) } else { (STORED, original) };
            write_header(method, [stored.len() as u32, original.len() as u32, checksum(original)], output);
            output.extend_from_slice(stored);
        }
        write_header(STORED, [0; 3], output);
        Ok(())
    }

    fn decompress(&mut self, input: &mut &[u8], output: &mut Vec<u8>, enough: Enough) -> Result<()> {
        loop {
            let Some([token, words @ ..]) = take(input, HEADER_BYTES)?.strip_prefix(Self::MAGIC) else {
                bail!("an lz4 block has a damaged header");
            };
            let word = |index: usize| u32::from_le_bytes(words.as_chunks().0[index]);
            let original_bytes = word(1) as usize;
            if original_bytes == 0 {
                return Ok(());
            }
            ensure!(original_bytes <= MOST_BLOCK_BYTES, "an lz4 block claims to hold {original_bytes} bytes");
            let stored = take(input, word(0) as usize)?;
            let start = output.len();
            if token & METHOD_MASK == STORED {
                output.extend_from_slice(stored);
            } else {
                output.resize(start + original_bytes, 0);
                lz4::block::decompress_to_buffer(stored, Some(original_bytes as i32), &mut output[start..])
                    .context("an lz4 block is damaged")?;
            }
            ensure!(checksum(&output[start..]) == word(2), "an lz4 block fails its checksum");
            let only_the_end_mark_is_left = input.len() == HEADER_BYTES;
            if enough.is_reached(input, output) && !only_the_end_mark_is_left {
                return Ok(());
            }
        }
    }
}

fn write_header(method: u8, words: [u32; 3], output: &mut Vec<u8>) {
    output.extend_from_slice(SparkLz4::MAGIC);
    output.push(method | SIZE_BITS);
    output.extend_from_slice(words.map(u32::to_le_bytes).as_flattened());
}

fn checksum(bytes: &[u8]) -> u32 {
    XxHash32::oneshot(CHECKSUM_SEED, bytes) & CHECKSUM_MASK
}
