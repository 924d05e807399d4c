//! The records that are compressed together, and then overwritten by their envelopes.
//!
//! No record gets longer, so a wave writes only over itself and over what earlier waves have left free.

use shufflepack_format::kudo::Part;
use shufflepack_format::{Encodings, Kind, Layout, Result};
use shufflepack_policy::envelopes::LEAST_IN_PLACE_TEXT_BYTES;

use super::moves::{Moves, send};
use super::walk::Record;
use crate::abi::compress::STRING_OVERREAD;
use crate::abi::envelope::Move;
use crate::scratch::{Region, Scratch, ScratchPlan};
use crate::{Codec, CompressPlan, DeviceSliceMut, Stream};

/// The encoders' widest.
const LOAD_BYTES: u64 = 16;
/// That of a copy, which is a sector of device memory.
const PIECE_ALIGNMENT: u64 = 32;

#[derive(Debug)]
pub struct Wave {
    records: Vec<Record>,
    /// A table for each record that has pieces.
    frames: CompressPlan<'static>,
    /// For aligned copies of pieces, and later for the records that stay plain, which cannot move over themselves.
    copies: Region,
    /// For lists of moves, and for descriptors.
    lists: Region,
    encoder: Region,
    scratch: ScratchPlan,
}

/// Where the records lie, and how much of them is finished.
pub struct Progress<'a> {
    pub buffer: DeviceSliceMut<'a>,
    /// Where each finished record starts, and where the next will.
    pub offsets: Vec<u64>,
}

impl Wave {
    pub fn new(records: Vec<Record>) -> Result<Wave> {
        let cut = || records.iter().filter(|record| record.contents.is_some());
        let layouts = cut()
            .map(|record| Layout::from_pieces(record.pieces().iter().map(|(kind, part)| (*kind, part.bytes.into()))));
        let frames = CompressPlan::from_layouts(layouts)?.of_partitions();

        let piece_count: u64 = cut().map(|record| record.pieces().len() as u64).sum();
        let descriptors = records.iter().filter_map(|record| record.contents.as_ref());
        let descriptor_bytes: u64 = descriptors.map(|contents| contents.descriptor().bytes() as u64).sum();
        let most_moves = piece_count.max(2 * records.len() as u64);
        let mut scratch = ScratchPlan::default();
        let copies =
            scratch.reserve::<u8>(records.iter().map(Record::bytes).sum::<u64>() + PIECE_ALIGNMENT * piece_count);
        let lists = scratch.reserve::<Move>(most_moves + descriptor_bytes.div_ceil(size_of::<Move>() as u64));
        let encoder = scratch.reserve::<u8>(frames.scratch_bytes());
        Ok(Wave { records, frames, copies, lists, encoder, scratch })
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.scratch.bytes()
    }

    /// The wave must be the next in `progress`. Waits for its frames' lengths, and not for the last launches.
    pub fn seal(
        self,
        codec: &Codec,
        allowed: Encodings,
        progress: &mut Progress,
        scratch: DeviceSliceMut,
        stream: Stream,
    ) -> Result<()> {
        let Wave { records, frames, .. } = self;
        let scratch: Scratch = self.scratch.place(scratch)?;
        let [copies, mut lists, encoder] = scratch.into_parts([self.copies, self.lists, self.encoder])?;
        let records_end = progress.buffer.address() + progress.buffer.bytes();
        let places = Places { records: progress.buffer.address(), records_end, copies: copies.address() };

        let (gather, piece_addresses) = places.gather(&records)?;
        let [gather_list] = send(codec, [gather.as_bytes()], lists.reborrow(), stream)?;
        // SAFETY: the pieces lie in their records, and `copies` has room for them all.
        unsafe { gather.launch(codec, gather_list, stream) }?;
        // SAFETY: they lie there after the launch before, and nothing writes there meanwhile. The copy of a text is followed
        // by that of its offsets, and a text that is left in place by enough of the buffer.
        let frames = unsafe { frames.with_pieces_at(piece_addresses) };
        let encoded = codec.compress(frames.with_encodings(allowed), encoder, stream)?;

        let ending = places.ending(&records, encoded.lengths(), lists.address(), &mut progress.offsets)?;
        let arrays = [&ending.descriptors, ending.save.as_bytes(), ending.finish.as_bytes()];
        let [_, save_list, finish_list] = send(codec, arrays, lists, stream)?;
        // SAFETY: the plain records fit where the pieces were. Then all that is still needed of the wave is in
        // scratch, and the targets lie apart, between the end of the finished records and the end of the wave.
        unsafe {
            ending.save.launch(codec, save_list, stream)?;
            encoded.write_at(&ending.frames)?;
            ending.finish.launch(codec, finish_list, stream)
        }
    }
}

/// The addresses of all the records, of their end, and of a wave's copies.
#[derive(Clone, Copy)]
struct Places {
    records: u64,
    records_end: u64,
    copies: u64,
}

/// What is left to do once the frames' lengths are known.
#[derive(Default)]
struct Ending {
    descriptors: Vec<u8>,
    /// Takes the records that stay plain out of the way.
    save: Moves,
    /// Where each frame goes, unless its record stays plain.
    frames: Vec<Option<u64>>,
    /// Puts the descriptors and the plain records in their places.
    finish: Moves,
}

impl Places {
    /// The copies that the encoders need, and where they then find each piece.
    fn gather(self, records: &[Record]) -> Result<(Moves, Vec<u64>)> {
        let (mut moves, mut addresses, mut target) = (Moves::default(), Vec::new(), self.copies);
        for record in records {
            for &(kind, part) in record.pieces() {
                let source = self.records + record.range.start + u64::from(part.start);
                if self.is_read_in_place(kind, part, source) {
                    addresses.push(source);
                } else {
                    moves.add(source, target, part.bytes.into(), part.base.wrapping_neg())?;
                    addresses.push(target);
                    target += u64::from(part.bytes).next_multiple_of(PIECE_ALIGNMENT);
                }
            }
        }
        Ok((moves, addresses))
    }

    fn is_read_in_place(self, kind: Kind, part: Part, source: u64) -> bool {
        let is_padded = source + u64::from(part.bytes) + u64::from(STRING_OVERREAD) <= self.records_end;
        match kind {
            Kind::Text => is_padded && part.bytes >= LEAST_IN_PLACE_TEXT_BYTES,
            // They have a base to lose, and pad the copy of their text.
            Kind::Offsets32 => false,
            _ => part.base == 0 && source.is_multiple_of(LOAD_BYTES),
        }
    }

    /// Adds the records' new ends to `offsets`. The descriptors must be sent to `descriptors_address`.
    fn ending(
        self,
        records: &[Record],
        frame_lengths: &[u64],
        descriptors_address: u64,
        offsets: &mut Vec<u64>,
    ) -> Result<Ending> {
        let mut ending = Ending::default();
        let mut frame_lengths = frame_lengths.iter().copied();
        let mut copy = self.copies;
        for record in records {
            let start = offsets[offsets.len() - 1];
            let target = self.records + start;
            let coded =
                record.contents.as_ref().and_then(|contents| Some((contents.descriptor(), frame_lengths.next()?)));
            let has_frame = coded.is_some();
            match coded.filter(|(descriptor, frame_bytes)| descriptor.bytes() as u64 + frame_bytes < record.bytes()) {
                Some((descriptor, frame_bytes)) => {
                    let descriptor_bytes = descriptor.bytes() as u64;
                    ending.finish.copy(
                        descriptors_address + ending.descriptors.len() as u64,
                        target,
                        descriptor_bytes,
                    )?;
                    descriptor.write(frame_bytes as usize, &mut ending.descriptors);
                    ending.frames.push(Some(target + descriptor_bytes));
                    offsets.push(start + descriptor_bytes + frame_bytes);
                }
                None => {
                    if start < record.range.start {
                        ending.save.copy(self.records + record.range.start, copy, record.bytes())?;
                        ending.finish.copy(copy, target, record.bytes())?;
                        copy += record.bytes();
                    }
                    ending.frames.extend(has_frame.then_some(None));
                    offsets.push(start + record.bytes());
                }
            }
        }
        Ok(ending)
    }
}
