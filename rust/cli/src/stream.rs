//! Streams as the Spark codec writes them: numbered frames, of which the last is flagged.

use anyhow::{Context, Result};
use shufflepack_format::frame::HEADER_BYTES;
use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Arrangement, Error, Format, Frame, Header, Position, ensure_intact};
use shufflepack_stream::{Arranged, Arranger, MAX_FRAME_BYTES, window_bytes};

use crate::engine::{Engine, Lengths, Part};
use crate::files::{Input, Output};

/// Writes all of `input` as one stream, or nothing if it is empty. The host arranges it, and the engine codes it.
pub fn compress(engine: &mut dyn Engine, input: &mut Input, output: &mut Output) -> Result<()> {
    let (mut arranger, mut unwritten, mut previous) = (Arranger::new(), Vec::new(), None);
    let (mut batch, mut parts) = (Vec::new(), Vec::new());
    while !(unwritten.is_empty() && input.is_at_end()?) {
        // The window grows once it shows the start of a long record.
        while unwritten.len() < window_bytes(&unwritten) && !input.is_at_end()? {
            input.read_up_to((window_bytes(&unwritten) - unwritten.len()) as u64, &mut unwritten)?;
        }
        let stretch = arranger.arrange(&unwritten);
        batch.extend_from_slice(stretch.buffer(&unwritten));
        unwritten.drain(..stretch.bytes);

        let last = unwritten.is_empty() && input.is_at_end()?;
        let position = Position { index: Position::index_after(previous), last, arrangement: stretch.arrangement };
        parts.push(Part { layout: stretch.layout, position: *previous.insert(position) });
        if last || batch.len() as u64 >= engine.batch_bytes() {
            output.write(&engine.compress(&batch, &parts, Format::Frame)?)?;
            batch.clear();
            parts.clear();
        }
    }
    Ok(())
}

/// Decodes any number of whole streams, and returns how many bytes they held.
///
/// `start` is what was already taken from `input`, at most a header.
pub fn decompress(engine: &mut dyn Engine, start: Vec<u8>, input: &mut Input, output: &mut Output) -> Result<u64> {
    let mut reader = FrameReader { input, next_header: start, offset: 0, previous: None };
    let (mut restored, mut total_bytes) = (Vec::new(), 0);
    loop {
        let mut offset = reader.offset;
        let Batch { bytes, frames, arrangements } = reader.read_batch(engine.batch_bytes())?;
        if frames.is_empty() {
            Position::check_end(reader.previous)?;
            return Ok(total_bytes);
        }
        let decoded = engine.decompress(&bytes, &frames, ChunkSize::default());
        let decoded = decoded.with_context(|| place(offset, frames.len()))?;
        let mut buffers = decoded.as_slice();
        for (lengths, arrangement) in frames.iter().zip(arrangements) {
            let buffer = buffers.split_off(..lengths.uncompressed as usize).expect("the output is their sum");
            let stretch = restore(arrangement, buffer, &mut restored).with_context(|| place(offset, 1))?;
            output.write(stretch)?;
            total_bytes += stretch.len() as u64;
            offset += lengths.compressed;
        }
    }
}

/// The bytes of the stream that a frame's buffer stands for.
fn restore<'a>(arrangement: Arrangement, buffer: &'a [u8], restored: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    if arrangement == Arrangement::PLAIN {
        return Ok(buffer);
    }
    let arranged = Arranged::parse(arrangement, buffer)?;
    restored.resize(arranged.stretch_bytes(), 0);
    arranged.restore(restored)?;
    Ok(restored)
}

fn place(offset: u64, frame_count: usize) -> String {
    match frame_count {
        1 => format!("the frame at byte {offset}"),
        _ => format!("the {frame_count} frames from byte {offset}"),
    }
}

/// Frames, back to back.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    frames: Vec<Lengths>,
    arrangements: Vec<Arrangement>,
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
    fn read_batch(&mut self, batch_bytes: u64) -> Result<Batch> {
        let (mut batch, mut taken_bytes) = (Batch::default(), 0);
        while taken_bytes < batch_bytes && !(self.next_header.is_empty() && self.input.is_at_end()?) {
            let (lengths, arrangement) = self.read_frame(&mut batch.bytes).with_context(|| place(self.offset, 1))?;
            self.offset += lengths.compressed;
            taken_bytes += lengths.compressed.max(lengths.uncompressed);
            batch.frames.push(lengths);
            batch.arrangements.push(arrangement);
        }
        Ok(batch)
    }

    fn read_frame(&mut self, batch: &mut Vec<u8>) -> Result<(Lengths, Arrangement)> {
        self.input.read_up_to((HEADER_BYTES - self.next_header.len()) as u64, &mut self.next_header)?;
        let header = Header::parse(&self.next_header)?;
        header.position.check_follows(self.previous)?;
        self.previous = Some(header.position);
        let compressed = header.frame_bytes();
        check_limit(header, compressed)?;

        let start = batch.len();
        batch.append(&mut self.next_header);
        self.input.read_up_to(compressed - HEADER_BYTES as u64, batch)?;
        let uncompressed = Frame::parse(&batch[start..])?.buffer_bytes();
        check_limit(header, uncompressed)?;
        Ok((Lengths { compressed, uncompressed }, header.position.arrangement))
    }
}

/// Only a plain frame that stands alone, a table's, may be longer than the Spark codec allows.
fn check_limit(header: Header, bytes: u64) -> Result<(), Error> {
    let is_allowed = header.position == Position::ALONE || bytes <= MAX_FRAME_BYTES as u64;
    ensure_intact!(is_allowed, "it claims {bytes} bytes, and the limit in a stream is {MAX_FRAME_BYTES}");
    Ok(())
}
