use shufflepack_format::checksum::checksum;
use shufflepack_format::stock::{ChunkSize, is_stock};
use shufflepack_format::{Encodings, Frame, Layout, Position, Result, ensure_intact};

use crate::decode::Decoder;
use crate::encode::Encoder;
use crate::simd::vectorised;
use crate::{Simd, stock};

/// Compresses and decompresses on one thread. Keep one for each: it holds scratch, and up to 64 tables of symbols that
/// it reuses for like text, which makes small frames several times faster.
///
/// So a frame's bytes depend on the frames before it, but it holds nothing of theirs and needs none of them to be read.
pub struct Codec {
    simd: Simd,
    encoder: Box<Encoder>,
    decoder: Box<Decoder>,
}

impl Default for Codec {
    fn default() -> Self {
        Self::new()
    }
}

impl Codec {
    /// A codec that may choose any encoding, and uses the best instruction set of this CPU.
    pub fn new() -> Codec {
        Self::with(Encodings::ALL, Simd::best())
    }

    /// A codec that chooses only among `allowed`, and reads everything. Every instruction set writes the same bytes.
    pub fn with(allowed: Encodings, simd: Simd) -> Codec {
        Codec { simd, encoder: Box::new(Encoder::new(simd, allowed)), decoder: Box::new(Decoder::new(simd)) }
    }

    /// Appends the frame of `input` to `output`: at most [`Layout::max_frame_bytes`].
    pub fn compress(&mut self, input: &[u8], layout: &Layout, position: Position, output: &mut Vec<u8>) -> Result<()> {
        layout.check_describes(input.len() as u64)?;
        let start = output.len();
        self.encoder.encode(input, layout, position, output);
        let sum = self.checksum(&output[start..]);
        output.extend(sum.to_le_bytes());
        Ok(())
    }

    /// Verifies `frame` and decodes it into `output`, which must be [`Frame::buffer_bytes`] long.
    pub fn decompress_frame(&mut self, frame: &Frame, output: &mut [u8]) -> Result<()> {
        let (covered, expected) = frame.checksummed();
        ensure_intact!(self.checksum(covered) == expected, "the checksum does not match");
        let (held, wanted) = (frame.buffer_bytes(), output.len() as u64);
        ensure_intact!(held == wanted, "the frame holds {held} bytes, not the {wanted} expected");
        self.decoder.decode(frame, output)
    }

    /// Decodes one frame, or one stock buffer with chunks of `chunk_size`, whichever `input` is. It must fill `output`.
    pub fn decompress(&mut self, input: &[u8], output: &mut [u8], chunk_size: ChunkSize) -> Result<()> {
        if is_stock(input) {
            stock::decompress(input, output, chunk_size)
        } else {
            self.decompress_frame(&Frame::parse(input)?, output)
        }
    }

    fn checksum(&self, bytes: &[u8]) -> u64 {
        vectorised!(self.simd, checksum(bytes))
    }
}
