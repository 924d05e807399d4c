//! Learns from the device how to cut each record into pieces.

use std::ops::Range;

use bytemuck::cast_slice;
use shufflepack_format::kudo::envelope::{Descriptor, MAX_RECORD_BYTES, head_bytes};
use shufflepack_format::kudo::{Envelope, Header, Part, Schema, Span};
use shufflepack_format::{Kind, MAX_PIECES, Result};
use shufflepack_policy::envelopes::{LEAST_COLUMN_BYTES, LEAST_RECORD_BYTES};

use crate::abi::envelope::{MAX_WALKED_DEPTH, WalkTask};
use crate::abi::kernel::Kernel;
use crate::codec::grid_count;
use crate::scratch::ScratchPlan;
use crate::{Codec, DeviceSlice, Stream};

#[derive(Debug)]
pub struct Record {
    /// Its place among the records.
    pub range: Range<u64>,
    /// `None` if it stays as it is.
    pub contents: Option<Contents>,
}

impl Record {
    pub fn bytes(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn pieces(&self) -> &[(Kind, Part)] {
        self.contents.as_ref().map_or(&[], |contents| &contents.pieces)
    }
}

/// What the walk found in a record.
#[derive(Debug)]
pub struct Contents {
    head: Vec<u8>,
    last_word: [u8; 4],
    pieces: Vec<(Kind, Part)>,
}

impl Contents {
    /// `findings` are the record's, as `walk_records` lists them.
    fn of(schema: &Schema, findings: &[u32], record_bytes: u64) -> Option<Contents> {
        let (head, rest) = findings.split_at(head_bytes(schema.column_count()) / 4);
        let (head, last_word, spans) = (cast_slice(head), rest[0].to_le_bytes(), rest[1..].as_chunks().0);
        let header = Header::parse(head).filter(|_| !Envelope::is_marked(head))?;
        if header.column_count != schema.column_count() || header.record_bytes as u64 != record_bytes {
            return None;
        }
        let pieces = schema.pieces(header, spans.iter().map(|&[first, last]| Span { first, last }));
        (pieces.len() <= MAX_PIECES).then(|| Contents { head: head.to_vec(), last_word, pieces })
    }

    pub fn descriptor(&self) -> Descriptor<'_> {
        Descriptor::new(&self.head, self.last_word, self.pieces.iter().map(|&(_, part)| part))
    }
}

/// Walks the records that are worth compressing, and waits for `stream` if there are any.
pub fn walk(
    codec: &Codec,
    buffer: DeviceSlice,
    ranges: impl Iterator<Item = Range<u64>>,
    schema: &Schema,
    stream: Stream,
) -> Result<Vec<Record>> {
    let least_bytes = LEAST_RECORD_BYTES.max(LEAST_COLUMN_BYTES * schema.column_count() as u64);
    let mut records: Vec<_> = ranges.map(|range| Record { range, contents: None }).collect();
    let is_worth_it = |record: &&mut Record| (least_bytes..=MAX_RECORD_BYTES as u64).contains(&record.bytes());
    let walked: Vec<_> = records.iter_mut().filter(is_worth_it).collect();
    if walked.is_empty() {
        return Ok(records);
    }
    let depths: Vec<u32> = schema.offset_depths().map(|depth| depth.min(MAX_WALKED_DEPTH as usize) as u32).collect();
    let finding_words = head_bytes(schema.column_count()) / 4 + 1 + 2 * depths.len();

    let mut plan = ScratchPlan::default();
    let staged_tasks = plan.reserve::<WalkTask>(walked.len() as u64);
    let staged_depths = plan.reserve::<u32>(depths.len() as u64);
    let findings = plan.reserve::<u32>((walked.len() * finding_words) as u64);
    let mut staging = codec.staging(&plan)?;
    for (task, record) in staging.array_mut(staged_tasks).iter_mut().zip(&walked) {
        *task = WalkTask { record: buffer.address() + record.range.start, bytes: record.bytes() };
    }
    staging.array_mut(staged_depths).copy_from_slice(&depths);

    let lent = staging.lend(stream);
    let grid = Kernel::WalkRecords.blocks(grid_count(walked.len() as u64)?);
    let header_bytes = Header::bytes_for(schema.column_count()) as u64;
    let arguments = [lent.address(staged_depths), depths.len() as u64, header_bytes, lent.address(findings)];
    // SAFETY: each task lies in the buffer and is far longer than its head, and `findings` has room for all.
    unsafe { codec.launch(grid, stream, &lent.address(staged_tasks), &arguments) }?;
    let staging = lent.wait()?;
    for (record, findings) in walked.into_iter().zip(staging.array(findings).chunks(finding_words)) {
        record.contents = Contents::of(schema, findings, record.bytes());
    }
    Ok(records)
}
