//! Turns envelopes back into Kudo records. Their parts are decoded straight into place.

use std::ops::Range;

use shufflepack_format::kudo::Envelope;
use shufflepack_format::kudo::envelope::{HEAD_AT, LAST_WORD_AT};
use shufflepack_format::{Error, Result};

use super::moves::{Moves, send};
use super::record_ranges;
use crate::memory::Loan;
use crate::scratch::{Region, ScratchPlan};
use crate::{Codec, DecompressPlan, DeviceSlice, DeviceSliceMut, PieceOutput, Stream};

/// The work of opening the envelopes among some Kudo records, worked out on the host alone. It keeps the output borrowed.
#[derive(Debug)]
pub struct OpenPlan<'a> {
    frames: DecompressPlan<'a>,
    /// All that no frame holds: plain records, heads, tails and the bases of offsets.
    finish: Moves,
    buffers: Loan<'a>,
    list: Region,
    decoder: Region,
    scratch: ScratchPlan,
}

impl<'a> OpenPlan<'a> {
    /// Plans to fill `output` with the plain records, back to back.
    ///
    /// `records` are envelopes and plain records in any mix, and `uploaded` has the same bytes. `offsets` has where
    /// each starts, and where the last ends.
    pub fn new(records: &[u8], offsets: &[u64], uploaded: DeviceSlice<'a>, output: DeviceSliceMut<'a>) -> Result<Self> {
        let (uploaded, output_bytes) = (uploaded.part(0, records.len() as u64)?, output.bytes());
        let buffers = uploaded.loan().join(output.loan())?;
        let envelopes = read_all(records, offsets)?;
        let plain_bytes = |(range, envelope): &(Range<u64>, Option<Envelope>)| {
            envelope.as_ref().map_or(range.end - range.start, |envelope| envelope.plain_bytes() as u64)
        };
        let wanted_bytes: u64 = envelopes.iter().map(plain_bytes).sum();
        if wanted_bytes != output_bytes {
            let message = format!("the records hold {wanted_bytes} bytes, and their output has {output_bytes}");
            return Err(Error::InvalidArgument(message));
        }

        let (mut frames, mut finish, mut unfilled) = (Vec::new(), Moves::default(), output);
        for record @ (range, envelope) in &envelopes {
            let source = uploaded.part(range.start, range.end - range.start)?;
            let target;
            (target, unfilled) = unfilled.split_at(plain_bytes(record))?;
            match envelope {
                Some(envelope) => frames.push(place(envelope, source, target, &mut finish)?),
                None => finish.copy(source.address(), target.address(), source.bytes())?,
            }
        }
        let frames = DecompressPlan::from_pieces(frames)?;
        let mut scratch = ScratchPlan::default();
        let list = scratch.reserve::<u8>(finish.as_bytes().len() as u64);
        let decoder = scratch.reserve::<u8>(frames.scratch_bytes());
        Ok(OpenPlan { frames, finish, buffers, list, decoder, scratch })
    }

    /// The device memory that [`Codec::open`] needs: some tens of bytes for each column of each record.
    pub fn scratch_bytes(&self) -> u64 {
        self.scratch.bytes()
    }
}

impl Codec {
    /// Verifies and decodes the envelopes, for which it waits. One more launch, which finishes the records, stays queued.
    ///
    /// After an error the output holds rubbish, and no other memory is harmed.
    pub fn open(&self, plan: &OpenPlan, scratch: DeviceSliceMut, stream: Stream) -> Result<()> {
        self.check_context([plan.buffers, scratch.loan()])?;
        let [list, decoder] = plan.scratch.place(scratch)?.into_parts([plan.list, plan.decoder])?;
        let [list_address] = send(self, [plan.finish.as_bytes()], list, stream)?;
        self.decompress(&plan.frames, decoder, stream).map_err(Envelope::blame)?;
        // SAFETY: each target is a range of the output of its own. Its source is itself, or lies in the upload.
        unsafe { plan.finish.launch(self, list_address, stream) }
    }
}

fn read_all<'a>(records: &'a [u8], offsets: &[u64]) -> Result<Vec<(Range<u64>, Option<Envelope<'a>>)>> {
    let read = |(index, range): (usize, Range<u64>)| {
        let envelope = Envelope::of_record(&records[range.start as usize..range.end as usize]);
        Ok((range, envelope.map_err(|error| error.within(format_args!("record {index}")))?))
    };
    record_ranges(offsets, records.len() as u64)?.enumerate().filter(|(_, range)| !range.is_empty()).map(read).collect()
}

/// Returns an envelope's frame with the places of its parts, and adds the rest of its record to `finish`.
fn place<'a>(
    envelope: &Envelope,
    source: DeviceSlice<'a>,
    record: DeviceSliceMut<'a>,
    finish: &mut Moves,
) -> Result<(DeviceSlice<'a>, Vec<PieceOutput<'a>>)> {
    let [head_bytes, tail_bytes, frame_bytes] =
        [envelope.head(), envelope.tail(), envelope.frame()].map(|bytes| bytes.len() as u64);
    finish.copy(source.address() + HEAD_AT as u64, record.address(), head_bytes)?;
    let last_word_end = source.address() + LAST_WORD_AT as u64 + 4;
    finish.copy(last_word_end - tail_bytes, record.address() + record.bytes() - tail_bytes, tail_bytes)?;

    let parts = envelope.placed_parts();
    let slices = record.into_parts(parts.iter().map(|(_, part)| part.range().start as u64..part.range().end as u64))?;
    for ((_, part), slice) in parts.iter().zip(&slices).filter(|((_, part), _)| part.base != 0) {
        finish.add(slice.address(), slice.address(), slice.bytes(), part.base)?;
    }
    let outputs = parts.into_iter().zip(slices).map(|((start, _), bytes)| PieceOutput { start, bytes });
    Ok((source.part(source.bytes() - frame_bytes, frame_bytes)?, outputs.collect()))
}
