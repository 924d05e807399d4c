use shufflepack_cpu::{Codec, stock};
use shufflepack_format::stock::ChunkSize;
use shufflepack_format::{Format, Result};

use super::{Engine, Lengths, Part};

impl Engine for Codec {
    fn compress(&mut self, mut input: &[u8], parts: &[Part], format: Format) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        for Part { layout, position } in parts {
            let buffer = input.split_off(..layout.buffer_bytes() as usize).expect("the parts make up the input");
            match format {
                Format::Frame => Codec::compress(self, buffer, layout, *position, &mut output)?,
                Format::Lz4(chunk_size) => stock::compress(buffer, chunk_size, &mut output),
            }
        }
        Ok(output)
    }

    fn decompress(&mut self, mut input: &[u8], buffers: &[Lengths], chunk_size: ChunkSize) -> Result<Vec<u8>> {
        let mut output = vec![0; buffers.iter().map(|lengths| lengths.uncompressed as usize).sum()];
        let mut unfilled = output.as_mut_slice();
        for lengths in buffers {
            let from = input.split_off(..lengths.compressed as usize).expect("the buffers make up the input");
            let to = unfilled.split_off_mut(..lengths.uncompressed as usize).expect("the output is their sum");
            Codec::decompress(self, from, to, chunk_size)?;
        }
        Ok(output)
    }
}
