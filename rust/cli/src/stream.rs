//! Streams as the Spark codec writes them: numbered frames, of which the last is flagged.

use anyhow::{Context, Result};
use shufflepack_format::frame::HEADER_BYTES;
use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Error, Format, Frame, Header, Layout, Position};

use crate::engine::{Engine, Lengths, Part};
use crate::files::{Input, Output};

/// The uncompressed length of every frame of a stream but the last.
pub const FRAME_INPUT_BYTES: u64 = 64 << 10;

/// The longest frame that the Spark codec reads. Only a frame that stands alone, a table's, may be longer here.
const MAX_FRAME_BYTES: u64 = 16 << 20;

/// Writes all of `input` as one stream, or nothing if it is empty.
pub fn compress(engine: &mut dyn Engine, input: &mut Input, output: &mut Output) -> Result<()> {
    let (mut batch, mut previous) = (Vec::new(), None);
    while !input.is_at_end()? {
        batch.clear();
        input.read_up_to(engine.batch_bytes(), &mut batch)?;
        let is_last_batch = input.is_at_end()?;

        let mut parts = Vec::new();
        let mut buffers = batch.chunks(FRAME_INPUT_BYTES as usize).peekable();
        while let Some(buffer) = buffers.next() {
            let last = is_last_batch && buffers.peek().is_none();
            let position =
                *previous.insert(Position { index: Position::index_after(previous), last, ..Position::ALONE });
            parts.push(Part { layout: Layout::bytes(buffer.len() as u64)?, position });
        }
        output.write(&engine.compress(&batch, &parts, Format::Frame)?)?;
    }
    Ok(())
}

/// Decodes any number of whole streams, and returns how many bytes they held.
///
/// `start` is what was already taken from `input`, at most a header.
pub fn decompress(engine: &mut dyn Engine, start: Vec<u8>, input: &mut Input, output: &mut Output) -> Result<u64> {
    let mut reader = FrameReader { input, next_header: start, offset: 0, previous: None };
    let mut total_bytes = 0;
    loop {
        let offset = reader.offset;
        let (batch, frames) = reader.read_batch(engine.batch_bytes())?;
        if frames.is_empty() {
            Position::check_end(reader.previous)?;
            return Ok(total_bytes);
        }
        let decoded = engine.decompress(&batch, &frames, ChunkSize::default());
        let decoded = decoded.with_context(|| place(offset, frames.len()))?;
        output.write(&decoded)?;
        total_bytes += decoded.len() as u64;
    }
}

fn place(offset: u64, frame_count: usize) -> String {
    match frame_count {
        1 => format!("the frame at byte {offset}"),
        _ => format!("the {frame_count} frames from byte {offset}"),
    }
}

/// Cuts its input into frames, and checks their order and their directories.
struct FrameReader<'a> {
    input: &'a mut Input,
    /// As much of the next frame's header as has been read.
    next_header: Vec<u8>,
    /// Where the next frame starts.
    offset: u64,
    previous: Option<Position>,
}

impl FrameReader<'_> {
    /// The next frames, up to the one with which they reach `batch_bytes`, compressed or not.
    fn read_batch(&mut self, batch_bytes: u64) -> Result<(Vec<u8>, Vec<Lengths>)> {
        let (mut batch, mut frames, mut taken_bytes) = (Vec::new(), Vec::new(), 0);
        while taken_bytes < batch_bytes && !(self.next_header.is_empty() && self.input.is_at_end()?) {
            let lengths = self.read_frame(&mut batch).with_context(|| place(self.offset, 1))?;
            self.offset += lengths.compressed;
            taken_bytes += lengths.compressed.max(lengths.uncompressed);
            frames.push(lengths);
        }
        Ok((batch, frames))
    }

    fn read_frame(&mut self, batch: &mut Vec<u8>) -> Result<Lengths> {
        self.input.read_up_to((HEADER_BYTES - self.next_header.len()) as u64, &mut self.next_header)?;
        let header = Header::parse(&self.next_header)?;
        header.position.check_follows(self.previous)?;
        self.previous = Some(header.position);
        let compressed = header.frame_bytes();
        if header.position != Position::ALONE && compressed > MAX_FRAME_BYTES {
            let cause = format!("it claims {compressed} bytes, and the limit in a stream is {MAX_FRAME_BYTES}");
            return Err(Error::Corrupt(cause).into());
        }

        let start = batch.len();
        batch.append(&mut self.next_header);
        self.input.read_up_to(compressed - HEADER_BYTES as u64, batch)?;
        Ok(Lengths { compressed, uncompressed: Frame::parse(&batch[start..])?.buffer_bytes() })
    }
}
