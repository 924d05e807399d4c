use shufflepack_arrange::{Arranger, Cut, Shape};
use shufflepack_columns::{ColumnWriter, FrameCodec, SectionWriter, TextChoices, ZstdWriter};
use shufflepack_cpu::{PieceInput, Simd};
use shufflepack_format::stream_frame::{Content, write_frame};
use shufflepack_format::{Encodings, Error, Kind, Position, Result};

use crate::texture::Texture;
use crate::verdicts::{Choice, Key, Trial, Verdicts};
use crate::{repeats, speed};

/// Text gets faster coders only as far as the columns then stay within this fraction of what zstd takes.
const FAST_TEXT_LEAD: f32 = 0.9;

/// What an [`Encoder`] needs to know of a stretch, besides its bytes.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// Its length and its shape.
    pub cut: Cut,
    /// Its frame's place in the stream.
    pub position: Position,
}

/// Turns stretches into frames: of columns, or of zstd where there are none or they would be larger.
///
/// It remembers which did better for each shape, so a frame's bytes depend on the frames before it. It holds nothing of
/// theirs, and needs none of them to be read.
pub struct Encoder {
    allowed: Encodings,
    arranger: Arranger,
    columns: ColumnWriter,
    sections: SectionWriter,
    zstd: ZstdWriter,
    verdicts: Verdicts,
    /// Of a stretch that is lent only briefly.
    copy: Vec<u8>,
    body: Vec<u8>,
}

/// Calls its argument with the bytes of a stretch.
type Lend<'a, E> = &'a mut dyn FnMut(&mut dyn FnMut(&[u8])) -> Result<(), E>;

impl Encoder {
    /// An encoder that chooses only among `allowed`, as its [`FrameCodec`] should.
    pub fn new(simd: Simd, allowed: Encodings) -> Encoder {
        Encoder {
            allowed,
            arranger: Arranger::default(),
            columns: ColumnWriter::new(simd, allowed),
            sections: SectionWriter::default(),
            zstd: ZstdWriter::default(),
            verdicts: Verdicts::new(),
            copy: Vec::new(),
            body: Vec::new(),
        }
    }

    /// Whether the latest stretch of this shape was better off without columns.
    pub(crate) fn prefers_zstd(&self, shape: Shape) -> bool {
        self.verdicts.prefers_zstd(shape)
    }

    /// Appends the frame of the stretch that `unwritten` starts with.
    pub fn encode(
        &mut self,
        codec: &mut dyn FrameCodec,
        stretch: &Stretch,
        unwritten: &[u8],
        output: &mut Vec<u8>,
    ) -> Result<()> {
        let mut lend = |read: &mut dyn FnMut(&[u8])| {
            read(&unwritten[..stretch.cut.bytes]);
            Ok(())
        };
        self.encode_lent(codec, stretch, &mut lend, output)
    }

    /// The same, for a caller that can lend the stretch only briefly: to be copied, or laid out as columns.
    pub fn encode_lent<E: From<Error>>(
        &mut self,
        codec: &mut dyn FrameCodec,
        stretch: &Stretch,
        lend: Lend<E>,
        output: &mut Vec<u8>,
    ) -> Result<(), E> {
        let Stretch { cut, position } = stretch;
        let content = if cut.shape == Shape::Envelopes {
            lend(&mut |stretch| stretch.clone_into(&mut self.body))?;
            Content::Stored
        } else if cut.shape == Shape::Plain {
            self.write_plain(codec, lend)?
        } else if !self.allowed.has(Encodings::ZSTD) {
            self.write_as(&Choice::Columns(TextChoices::ALL_ZSTD), codec, cut, lend)?
        } else {
            self.write_by_verdict(codec, cut, lend)?
        };
        // Columns may be larger than their stretch, and no frame may be much larger.
        let content = if self.body.len() > cut.bytes { self.write_plain(codec, lend)? } else { content };
        write_frame(*position, content, cut.bytes, &self.body, output);
        Ok(())
    }

    fn write_by_verdict<E: From<Error>>(
        &mut self,
        codec: &mut dyn FrameCodec,
        cut: &Cut,
        lend: Lend<E>,
    ) -> Result<Content, E> {
        let mut texture = Texture::default();
        lend(&mut |stretch| texture = Texture::of(stretch))?;
        let key = Key::of(cut, texture);
        let Some(choice) = self.verdicts.choice_for(key, cut.bytes).cloned() else {
            return self.try_both(key, codec, cut, lend);
        };
        let mut content = self.write_as(&choice, codec, cut, lend)?;
        let has_columns = matches!(content, Content::Rows | Content::Kudo);
        let is_expected = self.verdicts.expects(key, cut.bytes, self.body.len());
        if is_expected && !(has_columns && self.zstd_may_have_gained(key, content, cut, lend)?) {
            return Ok(content);
        }

        // One more coding takes less time than a trial. It may find the rival's data, and holds columns to the floor.
        let can_try = self.verdicts.can_try(cut.bytes);
        let floor = (has_columns && !can_try).then_some(Choice::Zstd);
        if let Some(other) = self.verdicts.rival_choice(key, cut.bytes).cloned().or(floor)
            && let Some(smaller) = self.write_if_smaller(&other, codec, cut, lend)?
        {
            content = smaller;
            if self.verdicts.turn_to_rival(key) && self.verdicts.expects(key, cut.bytes, self.body.len()) {
                return Ok(content);
            }
        }
        if can_try { self.try_both(key, codec, cut, lend) } else { Ok(content) }
    }

    /// Rows and lists that come to repeat whole leave the ratio of their columns as it was.
    fn zstd_may_have_gained<E>(&mut self, key: Key, content: Content, cut: &Cut, lend: Lend<E>) -> Result<bool, E> {
        Ok(self.verdicts.finds_new_repeats(key, || count_repeats(lend))?
            || content == Content::Rows && self.sample_favours_zstd(cut, lend)?)
    }

    /// Too few repeats to count may still undo a narrow lead. A part of some rows is like the whole, unlike one of Kudo's.
    fn sample_favours_zstd<E>(&mut self, cut: &Cut, lend: Lend<E>) -> Result<bool, E> {
        let Some(bytes) = self.verdicts.due_sample_bytes(cut.bytes) else { return Ok(false) };
        lend(&mut |stretch| stretch[(cut.bytes - bytes) / 2..][..bytes].clone_into(&mut self.copy))?;
        let zstd_bytes = self.zstd.compress(&self.copy).map_or(bytes, <[u8]>::len);
        Ok(self.verdicts.heeds_sample(zstd_bytes as f32 / bytes as f32, self.body.len() as f32 / cut.bytes as f32))
    }

    /// Codes the stretch again, and keeps the body in hand if that is smaller.
    fn write_if_smaller<E: From<Error>>(
        &mut self,
        choice: &Choice,
        codec: &mut dyn FrameCodec,
        cut: &Cut,
        lend: Lend<E>,
    ) -> Result<Option<Content>, E> {
        let first = std::mem::take(&mut self.body);
        let content = self.write_as(choice, codec, cut, lend)?;
        if self.body.len() <= first.len() {
            return Ok(Some(content));
        }
        self.body = first;
        Ok(None)
    }

    fn write_as<E: From<Error>>(
        &mut self,
        choice: &Choice,
        codec: &mut dyn FrameCodec,
        cut: &Cut,
        lend: Lend<E>,
    ) -> Result<Content, E> {
        if let Choice::Columns(text_choices) = choice
            && let Some(content) = self.arrange(cut, lend)?
        {
            self.sections.write(&mut self.columns, text_choices, codec, &mut self.zstd, &mut self.body)?;
            return Ok(content);
        }
        self.write_plain(codec, lend)
    }

    /// Codes a stretch both ways for a verdict, and leaves the better body.
    fn try_both<E: From<Error>>(
        &mut self,
        key: Key,
        codec: &mut dyn FrameCodec,
        cut: &Cut,
        lend: Lend<E>,
    ) -> Result<Content, E> {
        let mut best = self.write_plain(codec, lend)?;
        let mut trial =
            Trial { bytes: cut.bytes, zstd_bytes: self.body.len(), repeat_count: count_repeats(lend)?, columns: None };
        self.arranger.doubt(cut.shape);
        if let Some(content) = self.arrange(cut, lend)? {
            let mut body = Vec::new();
            self.sections.write(&mut self.columns, &TextChoices::ALL_ZSTD, codec, &mut self.zstd, &mut body)?;
            let most_bytes = (FAST_TEXT_LEAD * trial.zstd_bytes as f32) as usize;
            let mut columns =
                speed::Columns { stretch_bytes: cut.bytes, coded_bytes: body.len(), work: self.columns.work() };
            let text_choices =
                TextChoices::of(&self.columns, &mut self.zstd, body.len(), most_bytes, columns.are_quick());
            let is_recoded = body.len() >= most_bytes && text_choices.descriptor;
            let recoded_bytes = if is_recoded { self.columns.descriptor_bytes() } else { 0 };
            if text_choices != TextChoices::ALL_ZSTD {
                self.sections.write(&mut self.columns, &text_choices, codec, &mut self.zstd, &mut body)?;
                columns.coded_bytes = body.len();
            }
            trial.columns =
                columns.are_fast_enough(trial.zstd_bytes, recoded_bytes).then_some((body.len(), text_choices));
            if trial.favours_columns() {
                (best, self.body) = (content, body);
            }
        }
        self.verdicts.record(key, trial);
        Ok(best)
    }

    fn arrange<E>(&mut self, cut: &Cut, lend: Lend<E>) -> Result<Option<Content>, E> {
        let mut content = None;
        lend(&mut |stretch| content = self.arranger.arrange(stretch, cut, &mut self.columns))?;
        Ok(content)
    }

    /// Leaves a body that is no longer than the stretch.
    fn write_plain<E: From<Error>>(&mut self, codec: &mut dyn FrameCodec, lend: Lend<E>) -> Result<Content, E> {
        lend(&mut |stretch| stretch.clone_into(&mut self.copy))?;
        self.body.clear();
        let content = if self.allowed.has(Encodings::ZSTD) {
            self.body.extend_from_slice(self.zstd.compress_stretch(&self.copy).unwrap_or_default());
            Content::Zstd
        } else {
            codec.compress(&[PieceInput { kind: Kind::Bytes, bytes: &self.copy }], &mut self.body)?;
            Content::Tiles
        };
        if (1..self.copy.len()).contains(&self.body.len()) {
            return Ok(content);
        }
        std::mem::swap(&mut self.body, &mut self.copy);
        Ok(Content::Stored)
    }
}

fn count_repeats<E>(lend: Lend<E>) -> Result<usize, E> {
    let mut count = 0;
    lend(&mut |stretch| count = repeats::count(stretch))?;
    Ok(count)
}
