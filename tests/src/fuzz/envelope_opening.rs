//! An envelope, whose lengths and checksums are corrected. A device gives what the reference gives, or refuses it.

use shufflepack_format::kudo::envelope::{HEAD_AT, head_bytes};
use shufflepack_format::kudo::{Envelope, Header};
use shufflepack_format::{Frame, reference};

use super::options::{SKEW_MASK, split_options, with_options};
use crate::damage::{is_refusal, seal};
use crate::device::Device;
use crate::envelopes::small_envelopes;

/// The reference takes too long over a longer record.
const MAX_RECORD_BYTES: u64 = 128 << 10;

pub fn seeds() -> Vec<Vec<u8>> {
    small_envelopes().into_iter().map(|(envelope, _)| with_options([0], &envelope)).collect()
}

pub fn check(device: fn(usize) -> Device, input: &[u8]) {
    let Some(([flags], envelope)) = split_options(input) else { return };
    let mut envelope = envelope.to_vec();
    let frame = repair(&mut envelope).and_then(|start| Frame::parse(&envelope[start..]).ok());
    let frame_starts: Vec<usize> = frame.iter().flat_map(Frame::pieces).map(|piece| piece.bytes.start).collect();
    let parsed = Envelope::of_record(&envelope);
    let claimed_bytes = parsed.iter().flatten().map(|parsed| parsed.plain_bytes() as u64);
    if !Envelope::is_marked(&envelope)
        || claimed_bytes.chain(frame.map(|frame| frame.buffer_bytes())).any(|bytes| bytes > MAX_RECORD_BYTES)
    {
        return;
    }
    // The reference decodes a frame whole, so it does not mind where the pieces end.
    let placed_parts = parsed.iter().flatten().flat_map(Envelope::placed_parts);
    let cuts_a_piece = placed_parts.into_iter().any(|(start, _)| !frame_starts.contains(&(start as usize)));
    let outcome = device(flags & SKEW_MASK).open(std::slice::from_ref(&envelope));
    match reference::open_envelope(&envelope) {
        Ok(record) if !cuts_a_piece => assert!(outcome.unwrap() == record, "the reference gets other bytes"),
        _ => assert!(is_refusal(outcome), "it is not refused"),
    }
}

/// Corrects the body's length and both checksums, as far as they can be found. Returns where the frame starts.
fn repair(envelope: &mut [u8]) -> Option<usize> {
    let header = Header::parse(envelope.get(HEAD_AT..)?)?;
    let body_bytes = (envelope.len() - Header::bytes_for(1)) as u32;
    let words = envelope.as_chunks_mut().0;
    (words[3], words[5]) = (body_bytes.to_be_bytes(), body_bytes.to_be_bytes());
    let checksum_at = HEAD_AT + head_bytes(header.column_count) + 12 * u32::from_le_bytes(words[8]) as usize;
    let (descriptor, rest) = envelope.split_at_mut_checked(checksum_at)?;
    let (checksum, frame) = rest.split_first_chunk_mut()?;
    *checksum = crc32fast::hash(descriptor).to_le_bytes();
    if frame.len() >= 8 {
        seal(frame);
    }
    Some(checksum_at + 4)
}
