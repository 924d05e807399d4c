//! A schema and a Kudo record, which need not agree. What the GPU seals opens to the same bytes.

use shufflepack_cudf_fixtures::{Column, KudoSplit};
use shufflepack_format::kudo::{Envelope, Header, Schema};

use super::options::{SKEW_MASK, split_options, with_options};
use crate::device::Device;
use crate::samples::named;

/// The input has a type and a count of children for so many columns, of which the record's header takes the first.
const SCHEMA_COLUMNS: usize = 8;

pub fn seeds() -> Vec<Vec<u8>> {
    let tables = [
        vec![named("flags").column(500), named("prices").column(500)],
        vec![
            Column::lists([2; 500], named("flags").column(1000)).with_validity([true; 500]),
            named("runs").column(500),
        ],
    ];
    let seed = |columns: Vec<Column>| {
        let split = KudoSplit::new(&columns, [3, 500]);
        let mut schema: Vec<u8> = split.schema.as_flattened().iter().map(|&number| number as u8).collect();
        schema.resize(2 * SCHEMA_COLUMNS, 0);
        with_options([0], &[schema, split.records].concat())
    };
    tables.map(seed).to_vec()
}

pub fn check(input: &[u8]) {
    let Some(([flags], rest)) = split_options(input) else { return };
    let Some((schema, record)) = rest.split_at_checked(2 * SCHEMA_COLUMNS) else { return };
    let Some(header) = Header::parse(record).filter(|_| !Envelope::is_marked(record)) else { return };
    if header.record_bytes > 2 * record.len() {
        return;
    }
    let mut record = record.to_vec();
    record.resize(header.record_bytes, 0);
    let columns = schema.as_chunks().0.iter().take(header.column_count).map(|column: &[u8; 2]| column.map(i32::from));
    let (device, records) = (Device::skewed_gpu(flags & SKEW_MASK), [record.clone(), record]);
    device.assert_opens(&device.seal(&records, &Schema::from_cudf(columns)), &records);
}
