//! Our codec, driven as `FrameOutputStream.java` drives it on one thread.

use anyhow::Result;
use shufflepack_cpu::{Codec, Simd};
use shufflepack_format::Encodings;
use shufflepack_stream::{Decoder, Encoder, LEAST_WINDOW_BYTES, Next, Reader, Supply, Writer};

use super::{Enough, StreamCodec, Windows, take};

pub struct Ours {
    codec: Codec,
    encoder: Encoder,
    decoder: Decoder,
}

impl Ours {
    pub fn new() -> Ours {
        let simd = Simd::best();
        Ours { codec: Codec::new(), encoder: Encoder::new(simd, Encodings::ALL), decoder: Decoder::new(simd) }
    }
}

impl StreamCodec for Ours {
    fn compress(&mut self, mut stream: &[u8], windows: Windows, output: &mut Vec<u8>) -> Result<()> {
        let mut writer = Writer::default();
        let mut has_ended = false;
        loop {
            has_ended |= stream.len() <= LEAST_WINDOW_BYTES;
            let affordable_bytes = if writer.index == 0 { windows.first_bytes } else { windows.later_bytes };
            let supply = if has_ended { Supply::Ended } else { Supply::Open { affordable_bytes } };
            let Next::Frame(stretch) = writer.next_for(&self.encoder, stream, supply) else {
                has_ended = true;
                continue;
            };
            self.encoder.encode(&mut self.codec, &stretch, stream, output)?;
            if stretch.position.last {
                return Ok(());
            }
            stream = &stream[stretch.cut.bytes..];
        }
    }

    fn decompress(&mut self, input: &mut &[u8], output: &mut Vec<u8>, enough: Enough) -> Result<()> {
        let mut reader = Reader::default();
        loop {
            let frame_bytes = reader.start_frame(input)?;
            let frame = reader.end_frame(take(input, frame_bytes)?)?;
            self.decoder.decode(&mut self.codec, &frame, output)?;
            if frame.position().last || enough.is_reached(input, output) {
                return Ok(());
            }
        }
    }
}
