//! Reads the blocks of a map output back into the bytes that its codec was given.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Result, bail};
use shufflepack_format::{Version, kudo};

use crate::spark::codecs::{Enough, Ours, SparkLz4, SparkZstd, StreamCodec};

/// More than a frame takes, so that the one which a part of a block ends in can be read to its end.
const OVERRUN_BYTES: u64 = 8 << 20;
/// So much of a file tells what wrote it. Under the least, even plain bytes may not shrink.
const TELLING_BYTES: u64 = 16 << 10;
const LEAST_TELLING_BYTES: usize = 256;
const SNAPPY_MAGIC: &[u8] = b"\x82SNAPPY\0";
const LZF_MAGICS: [&[u8]; 2] = [b"ZV\0", b"ZV\x01"];

/// What wrote a map output.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WrittenBy {
    Lz4,
    Zstd,
    Shufflepack,
    NoCodec,
}

impl WrittenBy {
    fn of(start: &[u8]) -> Result<WrittenBy> {
        let other = |name| bail!("Spark's {name} wrote it; run the job with lz4, zstd or shufflepack");
        match start {
            _ if start.starts_with(SparkLz4::MAGIC) => Ok(WrittenBy::Lz4),
            _ if start.starts_with(SparkZstd::MAGIC) => Ok(WrittenBy::Zstd),
            _ if Version::of(start).is_ok() => Ok(WrittenBy::Shufflepack),
            _ if start.starts_with(SNAPPY_MAGIC) => other("snappy"),
            _ if LZF_MAGICS.iter().any(|magic| start.starts_with(magic)) => other("lzf"),
            _ if looks_encrypted(start)? => {
                bail!("it is encrypted (spark.io.encryption.enabled), or random, or of an unknown codec")
            }
            _ => Ok(WrittenBy::NoCodec),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            WrittenBy::Lz4 => "lz4",
            WrittenBy::Zstd => "zstd",
            WrittenBy::Shufflepack => "shufflepack",
            WrittenBy::NoCodec => "no compression",
        }
    }
}

/// Encrypted bytes have no magic, and do not shrink. Nor does a row of one image, but that follows its length.
fn looks_encrypted(start: &[u8]) -> Result<bool> {
    let may_be_rows = matches!(start, [0, _, _, low, ..] if low % 8 == 0);
    let is_known = may_be_rows || start.starts_with(&kudo::MAGIC);
    Ok(!is_known && start.len() >= LEAST_TELLING_BYTES && zstd::bulk::compress(start, 1)?.len() >= start.len())
}

/// An open map output. It stays readable if Spark deletes it.
pub struct DataFile {
    file: File,
    pub written_by: WrittenBy,
}

/// A block, or the start of one.
pub struct Part {
    /// More than one where Spark has joined a task's spills, or RAPIDS its batches.
    pub streams: Vec<Vec<u8>>,
    /// What those took in the file.
    pub stored_bytes: u64,
}

impl DataFile {
    pub fn open(path: &Path) -> Result<DataFile> {
        let file = File::open(path)?;
        let mut start = Vec::new();
        (&file).take(TELLING_BYTES).read_to_end(&mut start)?;
        Ok(DataFile { written_by: WrittenBy::of(&start)?, file })
    }
}

pub struct BlockReader {
    lz4: SparkLz4,
    zstd: SparkZstd,
    ours: Ours,
    stream: Vec<u8>,
}

impl BlockReader {
    pub fn new() -> BlockReader {
        BlockReader { lz4: SparkLz4::new(), zstd: SparkZstd { level: 1 }, ours: Ours::new(), stream: Vec::new() }
    }

    /// Reads whole frames of a block until they took `stored_bytes`, or have given `decoded_bytes`.
    pub fn read(&mut self, data: &DataFile, block: Range<u64>, stored_bytes: u64, decoded_bytes: u64) -> Result<Part> {
        let block_bytes = block.end - block.start;
        let stored_bytes = stored_bytes.min(decoded_bytes).min(block_bytes);
        let read_start = |bytes: u64| {
            let mut stored = vec![0; bytes as usize];
            data.file.read_exact_at(&mut stored, block.start).map(|()| stored)
        };
        let codec: &mut dyn StreamCodec = match data.written_by {
            WrittenBy::Lz4 => &mut self.lz4,
            WrittenBy::Zstd => &mut self.zstd,
            WrittenBy::Shufflepack => &mut self.ours,
            WrittenBy::NoCodec => return Ok(Part { streams: vec![read_start(stored_bytes)?], stored_bytes }),
        };

        let stored = read_start(block_bytes.min(stored_bytes + OVERRUN_BYTES))?;
        let mut input = stored.as_slice();
        let mut enough = Enough {
            input_left: (stored_bytes < block_bytes).then(|| stored.len() - stored_bytes as usize),
            output_bytes: decoded_bytes as usize,
        };
        let mut streams = Vec::new();
        while !input.is_empty() {
            self.stream.clear();
            codec.decompress(&mut input, &mut self.stream, enough)?;
            streams.extend(Some(self.stream.clone()).filter(|stream| !stream.is_empty()));
            if enough.is_reached(input, &self.stream) {
                break;
            }
            enough.output_bytes -= self.stream.len();
        }
        Ok(Part { streams, stored_bytes: (stored.len() - input.len()) as u64 })
    }
}
