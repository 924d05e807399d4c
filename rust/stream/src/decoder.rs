use shufflepack_arrange::{Arranged, ColumnCost, v1};
use shufflepack_columns::{Costs, FrameCodec, ReadColumns, ZstdReader};
use shufflepack_cpu::Simd;
use shufflepack_format::stream_frame::{Content, Sections, StreamFrame};
use shufflepack_format::{Arrangement, Error, Frame, Result, ensure_intact};

use crate::reader::AnyFrame;

/// Turns frames back into their stretches.
pub struct Decoder {
    simd: Simd,
    zstd: ZstdReader,
    columns: ReadColumns,
    /// That of a frame of version 1. It only grows, so that it is zeroed only once.
    buffer: Vec<u8>,
}

/// A frame that is decoded as far as that takes no output.
pub struct Decoded<'a> {
    stretch_bytes: usize,
    rest: Rest<'a>,
}

enum Rest<'a> {
    Stored(&'a [u8]),
    Zstd(&'a [u8], &'a mut ZstdReader),
    Tiles(Frame<'a>),
    Columns(Arranged, &'a ReadColumns),
    V1(v1::Arranged<'a>),
}

impl Decoder {
    /// A decoder that has allocated little yet.
    pub fn new(simd: Simd) -> Decoder {
        Decoder { simd, zstd: ZstdReader::default(), columns: ReadColumns::default(), buffer: Vec::new() }
    }

    /// Appends the stretch of a frame that a [`Reader`](crate::Reader) has passed.
    pub fn decode(&mut self, codec: &mut dyn FrameCodec, frame: &AnyFrame, output: &mut Vec<u8>) -> Result<()> {
        let decoded = self.start(codec, frame)?;
        let start = output.len();
        output.resize(start + decoded.stretch_bytes, 0);
        decoded.restore(codec, &mut output[start..])
    }

    /// Does the part of [`Self::decode`] that needs no output, for a caller that can lend its own only briefly.
    pub fn start<'a>(&'a mut self, codec: &mut dyn FrameCodec, frame: &AnyFrame<'a>) -> Result<Decoded<'a>> {
        match frame {
            AnyFrame::V1(frame) => self.start_v1(codec, frame),
            AnyFrame::V2(frame) => self.start_v2(codec, frame),
        }
    }

    /// What each column of a frame takes before and after, unless it has none.
    pub fn column_costs(&mut self, codec: &mut dyn FrameCodec, frame: &StreamFrame) -> Result<Option<Vec<ColumnCost>>> {
        let of_columns = match frame.header.content {
            Content::Rows => ColumnCost::of_rows,
            Content::Kudo => ColumnCost::of_kudo,
            _ => return Ok(None),
        };
        let stretch_bytes = frame.header.stretch_bytes;
        let sections = Sections::parse(frame.body, stretch_bytes)?;
        let columns = self.columns.load(self.simd, codec, &mut self.zstd, &sections, stretch_bytes)?;
        of_columns(columns, stretch_bytes, &Costs::of(&sections)?).map(Some)
    }

    fn start_v1<'a>(&'a mut self, codec: &mut dyn FrameCodec, frame: &Frame<'a>) -> Result<Decoded<'a>> {
        let buffer_bytes = frame.buffer_bytes() as usize;
        let arrangement = frame.header().position.arrangement;
        if arrangement == Arrangement::PLAIN {
            return Ok(Decoded { stretch_bytes: buffer_bytes, rest: Rest::Tiles(frame.clone()) });
        }
        self.buffer.resize(self.buffer.len().max(buffer_bytes), 0);
        let buffer = &mut self.buffer[..buffer_bytes];
        codec.decompress(frame, buffer)?;
        let arranged = v1::Arranged::parse(self.simd, arrangement, buffer)?;
        Ok(Decoded { stretch_bytes: arranged.stretch_bytes(), rest: Rest::V1(arranged) })
    }

    fn start_v2<'a>(&'a mut self, codec: &mut dyn FrameCodec, frame: &StreamFrame<'a>) -> Result<Decoded<'a>> {
        let stretch_bytes = frame.header.stretch_bytes;
        let rest = match frame.header.content {
            Content::Stored => {
                let stored_bytes = frame.body.len();
                ensure_intact!(stored_bytes == stretch_bytes, "it stores {stored_bytes} bytes, not {stretch_bytes}");
                Rest::Stored(frame.body)
            }
            Content::Zstd => Rest::Zstd(frame.body, &mut self.zstd),
            Content::Tiles => Rest::Tiles(Frame::parse(frame.body)?),
            content => {
                let sections = Sections::parse(frame.body, stretch_bytes)?;
                let columns = self.columns.load(self.simd, codec, &mut self.zstd, &sections, stretch_bytes)?;
                let parse = if content == Content::Rows { Arranged::parse_rows } else { Arranged::parse_kudo };
                Rest::Columns(parse(columns, stretch_bytes)?, &self.columns)
            }
        };
        Ok(Decoded { stretch_bytes, rest })
    }
}

impl Decoded<'_> {
    /// The length of the stretch.
    pub fn stretch_bytes(&self) -> usize {
        self.stretch_bytes
    }

    /// Writes the stretch to an output of its length.
    pub fn restore(self, codec: &mut dyn FrameCodec, output: &mut [u8]) -> Result<()> {
        if output.len() != self.stretch_bytes {
            let message = format!("a stretch of {} bytes has an output of {}", self.stretch_bytes, output.len());
            return Err(Error::InvalidArgument(message));
        }
        match self.rest {
            Rest::Stored(bytes) => output.copy_from_slice(bytes),
            Rest::Zstd(coded, zstd) => zstd.decompress(coded, output)?,
            Rest::Tiles(frame) => codec.decompress(&frame, output)?,
            Rest::Columns(arranged, columns) => arranged.restore(columns, output),
            Rest::V1(arranged) => arranged.restore(output)?,
        }
        Ok(())
    }
}
