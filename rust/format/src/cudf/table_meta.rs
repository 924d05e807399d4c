//! RAPIDS' `TableMeta` flatbuffer, of which only the packed metadata is wanted.

use flatbuffers::{Follow, ForwardsUOffset, InvalidFlatbuffer, Table, VOffsetT, Vector, Verifiable, Verifier};

/// Where the vtable holds the third field, after `buffer_meta` and `row_count`.
const PACKED_META: VOffsetT = 8;

type ByteVector<'a> = ForwardsUOffset<Vector<'a, u8>>;

struct PackedMeta;

impl Verifiable for PackedMeta {
    fn run_verifier(verifier: &mut Verifier, position: usize) -> Result<(), InvalidFlatbuffer> {
        verifier.visit_table(position)?.visit_field::<ByteVector>("packed_meta", PACKED_META, false)?.finish();
        Ok(())
    }
}

#[allow(unsafe_code)]
impl<'a> Follow<'a> for PackedMeta {
    type Inner = &'a [u8];

    unsafe fn follow(buffer: &'a [u8], position: usize) -> &'a [u8] {
        // SAFETY: the caller has run the verifier above, which checks this table and this field.
        let field = unsafe { Table::new(buffer, position).get::<ByteVector>(PACKED_META, None) };
        field.map_or(&[], |vector| vector.bytes())
    }
}

/// The packed metadata inside `table_meta`, if that verifies. It is empty for a table without columns.
pub fn packed_metadata(table_meta: &[u8]) -> Option<&[u8]> {
    flatbuffers::root::<PackedMeta>(table_meta).ok()
}
