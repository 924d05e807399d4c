//! A record's header, and the sections that it gives.

/// The first bytes of a record.
pub const MAGIC: [u8; 4] = *b"KUD0";
/// The magic and the fields. Flags follow, which say which columns have validity.
pub const FIXED_HEADER_BYTES: usize = 28;
/// How many [`fields`] there are.
pub const FIELD_COUNT: usize = 6;
/// Which of them counts the rows.
pub const ROW_COUNT_FIELD: usize = 1;

/// What a header says. Places count from the start of the record.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The rows of its outermost columns.
    pub row_count: usize,
    /// All its columns, nested ones too.
    pub column_count: usize,
    /// Where validity ends and offsets start.
    pub offsets_start: usize,
    /// Where those end, and values and characters start.
    pub data_start: usize,
    /// The length of the header and the body.
    pub record_bytes: usize,
}

impl Header {
    /// Reads the header that `bytes` start with, if they do. Its flags need not be there.
    #[inline]
    pub fn parse(bytes: &[u8]) -> Option<Header> {
        let fixed = bytes.first_chunk().filter(|fixed| fixed.starts_with(&MAGIC))?;
        let [_row_offset, row_count, validity_bytes, offsets_bytes, body_bytes, column_count] =
            fields(fixed).map(|field| field as usize);
        let body_start = Self::bytes_for(column_count);
        let offsets_start = body_start + validity_bytes;
        let (data_start, record_bytes) = (offsets_start + offsets_bytes, body_start + body_bytes);
        let is_sound = offsets_bytes.is_multiple_of(4) && data_start <= record_bytes;
        is_sound.then_some(Header { row_count, column_count, offsets_start, data_start, record_bytes })
    }

    /// The length of a header, with its flags.
    #[inline]
    pub const fn bytes_for(column_count: usize) -> usize {
        FIXED_HEADER_BYTES + column_count.div_ceil(8)
    }

    /// Where the header ends.
    #[inline]
    pub fn body_start(self) -> usize {
        Self::bytes_for(self.column_count)
    }

    /// The offsets of all its columns together.
    #[inline]
    pub fn offset_count(self) -> usize {
        (self.data_start - self.offsets_start) / 4
    }

    /// The values and characters of all its columns together, with their padding.
    #[inline]
    pub fn data_bytes(self) -> usize {
        self.record_bytes - self.data_start
    }
}

/// The numbers that follow the magic: the row offset, the row count, the lengths of the validity, of the offsets and
/// of the whole body, and the column count.
#[inline]
pub fn fields(fixed_header: &[u8; FIXED_HEADER_BYTES]) -> [u32; FIELD_COUNT] {
    std::array::from_fn(|index| u32::from_be_bytes(fixed_header.as_chunks().0[1 + index]))
}
