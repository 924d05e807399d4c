//! Gives back the Kudo record that an envelope holds.

use shufflepack_format::kudo::Envelope;
use shufflepack_format::{Error, Frame, Result};

use crate::{Codec, PieceOutput};

impl Codec {
    /// Verifies `envelope`, and decodes the body of its record: all that follows [`Envelope::plain_header`].
    pub fn open_envelope(&mut self, envelope: &Envelope, body: &mut [u8]) -> Result<()> {
        let header_bytes = envelope.plain_header().len();
        let wanted_bytes = envelope.plain_bytes() - header_bytes;
        if body.len() != wanted_bytes {
            let message = format!("an envelope holds a body of {wanted_bytes} bytes, not of {}", body.len());
            return Err(Error::InvalidArgument(message));
        }
        let mut unfilled = body;
        let mut take = |bytes: usize| unfilled.split_off_mut(..bytes).expect("head, parts and tail cover the record");
        let rest_of_head = &envelope.head()[header_bytes..];
        take(rest_of_head.len()).copy_from_slice(rest_of_head);
        let placed_parts = envelope.placed_parts().into_iter();
        let mut outputs: Vec<_> =
            placed_parts.map(|(start, part)| PieceOutput { start, bytes: take(part.bytes as usize) }).collect();
        take(envelope.tail().len()).copy_from_slice(envelope.tail());

        outputs.sort_unstable_by_key(|output| output.start);
        let frame = Frame::parse(envelope.frame()).map_err(Envelope::blame)?;
        self.decompress_pieces(&frame, &mut outputs).map_err(Envelope::blame)?;
        for (output, part) in outputs.iter_mut().zip(envelope.parts()).filter(|(_, part)| part.base != 0) {
            for word in output.bytes.as_chunks_mut().0 {
                *word = u32::from_le_bytes(*word).wrapping_add(part.base).to_le_bytes();
            }
        }
        Ok(())
    }
}
