use shufflepack_format::checksum::checksum;
use shufflepack_format::frame::{self, CHECKSUM_BYTES, FRAME_LENGTH_WORD, TILE_ENTRY_BYTES};
use shufflepack_format::stock::{ChunkSize, is_stock};
use shufflepack_format::{Frame, Header, Layout, Position, Result, ensure_intact};

use crate::numbers::Workspace;
use crate::simd::vectorised;
use crate::words::WordWriter;
use crate::{Simd, stock, tile};

/// Compresses and decompresses on one thread. It holds some tens of kilobytes of scratch, so keep one for each.
pub struct Codec {
    simd: Simd,
    workspace: Box<Workspace>,
}

impl Default for Codec {
    fn default() -> Self {
        Self::new()
    }
}

impl Codec {
    /// A codec that uses the best instruction set of this CPU.
    pub fn new() -> Codec {
        Self::with_simd(Simd::best())
    }

    /// A codec that uses `simd`. Every instruction set writes the same bytes.
    pub fn with_simd(simd: Simd) -> Codec {
        Codec { simd, workspace: Box::new(Workspace::new(simd)) }
    }

    /// Appends the frame of `input` to `output`: at most [`Layout::max_frame_bytes`].
    pub fn compress(&mut self, input: &[u8], layout: &Layout, position: Position, output: &mut Vec<u8>) -> Result<()> {
        layout.check_describes(input.len() as u64)?;
        let start = output.len();
        let header = Header { position, frame_words: 0, piece_count: layout.pieces().len() as u32 };
        header.to_words().into_iter().for_each(|word| output.put_word(word));
        output.extend(frame::piece_entries(layout).flat_map(u64::to_le_bytes));
        let mut tile_entry = output.len();
        output.resize(tile_entry + layout.tile_count() as usize * TILE_ENTRY_BYTES, 0);

        let mut rest = input;
        for piece in layout.pieces() {
            let bytes = rest.split_off(..piece.bytes as usize).expect("the pieces cover the input");
            let mut tiles = bytes.chunks(piece.kind.tile_bytes()).peekable();
            while let Some(bytes) = tiles.next() {
                let tail_bytes = if tiles.peek().is_none() { piece.tail_bytes } else { 0 };
                tile::encode(&mut self.workspace, piece.kind, bytes, tail_bytes, output);
                output.set_word(tile_entry, ((output.len() - start) / 4) as u32);
                tile_entry += TILE_ENTRY_BYTES;
            }
        }

        let frame_words = (output.len() - start + CHECKSUM_BYTES) / 4;
        output.set_word(start + 4 * FRAME_LENGTH_WORD, frame_words as u32);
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

        for piece in frame.pieces() {
            let outputs = output[piece.bytes.clone()].chunks_mut(piece.kind.tile_bytes());
            for (index, output) in piece.tiles.clone().zip(outputs) {
                tile::decode(&mut self.workspace, piece.kind, frame.tile(index), output)
                    .map_err(|error| error.within(format_args!("tile {index}")))?;
            }
        }
        Ok(())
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
