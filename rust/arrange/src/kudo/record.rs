//! Whole records in a stream.

pub use shufflepack_format::kudo::{FIELD_COUNT, FIXED_HEADER_BYTES, Header, MAGIC, ROW_COUNT_FIELD, fields};

/// A shorter record does not pay for ending a frame of other data early.
const MIN_RESUMED_BYTES: usize = 1 << 10;

/// Whether `bytes` start with a record that is reason enough to end the frame before it.
pub fn is_worth_a_frame(bytes: &[u8]) -> bool {
    Header::parse(bytes).is_some_and(|header| header.record_bytes >= MIN_RESUMED_BYTES)
}

/// A whole record.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub header: Header,
    pub bytes: &'a [u8],
}

impl<'a> Record<'a> {
    /// The whole records at the start of `bytes`.
    pub fn all_of(mut bytes: &'a [u8]) -> impl Iterator<Item = Record<'a>> {
        std::iter::from_fn(move || {
            let header = Header::parse(bytes)?;
            Some(Record { header, bytes: bytes.split_off(..header.record_bytes)? })
        })
    }

    pub fn offsets(self) -> &'a [[u8; 4]] {
        self.bytes[self.header.offsets_start..self.header.data_start].as_chunks().0
    }

    pub fn data(self) -> &'a [u8] {
        &self.bytes[self.header.data_start..]
    }
}

/// The differences between neighbouring offsets, wrapping.
#[inline(always)]
pub fn lengths(offsets: &[[u8; 4]]) -> impl ExactSizeIterator<Item = u32> {
    let pairs = offsets.iter().zip(offsets.get(1..).unwrap_or_default());
    pairs.map(|(&start, &end)| u32::from_le_bytes(end).wrapping_sub(u32::from_le_bytes(start)))
}
