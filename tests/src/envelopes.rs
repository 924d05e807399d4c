//! Seals Kudo records and opens envelopes, on either device.

use shufflepack_cpu::PieceInput;
use shufflepack_cuda::{Codec, OpenPlan, Stream};
use shufflepack_cudf_fixtures::{Column, KudoSplit};
use shufflepack_format::kudo::envelope::{Descriptor, head_bytes};
use shufflepack_format::kudo::{Envelope, Header, Schema, Span};
use shufflepack_format::{Error, Position, Result, reference};

use crate::device::{Device, Guarded};
use crate::samples::named;

pub fn schema_of(split: &KudoSplit) -> Schema {
    Schema::from_cudf(split.schema.iter().copied())
}

pub fn cut(bytes: &[u8], offsets: &[u64]) -> Vec<Vec<u8>> {
    offsets.windows(2).map(|pair| bytes[pair[0] as usize..pair[1] as usize].to_vec()).collect()
}

pub fn offsets_of(records: &[Vec<u8>]) -> Vec<u64> {
    let ends = records.iter().scan(0, |end, record| {
        *end += record.len() as u64;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

/// Short envelopes, which between them have every kind of part, and tails of several lengths.
pub fn small_envelopes() -> Vec<(Vec<u8>, Vec<u8>)> {
    let tables = [
        vec![named("runs").column(70)],
        vec![named("flags").column(70).with_validity((0..70).map(|row| row % 5 > 0)), named("prices").column(70)],
        vec![Column::lists([2; 70], named("flags").column(140)), Column::strings(["abc"; 70])],
    ];
    let with_record = |columns: Vec<Column>| {
        let split = KudoSplit::new(&columns, [9, 70]);
        (seal_on_cpu(&split.records, &schema_of(&split)), split.records)
    };
    tables.map(with_record).to_vec()
}

/// The envelope of a record, however long that is. The product seals only on the GPU.
pub fn seal_on_cpu(record: &[u8], schema: &Schema) -> Vec<u8> {
    let header = Header::parse(record).unwrap();
    let pieces = schema.pieces(header, spans(record, header, schema));
    let mut rebased: Vec<Vec<u8>> = pieces.iter().map(|(_, part)| record[part.range()].to_vec()).collect();
    for (bytes, (_, part)) in rebased.iter_mut().zip(&pieces) {
        for word in bytes.as_chunks_mut().0 {
            *word = u32::from_le_bytes(*word).wrapping_sub(part.base).to_le_bytes();
        }
    }
    let inputs: Vec<_> = pieces.iter().zip(&rebased).map(|(&(kind, _), bytes)| PieceInput { kind, bytes }).collect();
    let (mut frame, mut envelope) = (Vec::new(), Vec::new());
    shufflepack_cpu::Codec::new().compress_pieces(&inputs, Position::ALONE, &mut frame).unwrap();
    let (head, last_word) = (&record[..head_bytes(header.column_count)], *record.last_chunk().unwrap());
    Descriptor::new(head, last_word, pieces.iter().map(|&(_, part)| part)).write(frame.len(), &mut envelope);
    [envelope, frame].concat()
}

/// What the GPU's walk finds.
pub fn spans(record: &[u8], header: Header, schema: &Schema) -> Vec<Span> {
    let mut offsets = record[header.offsets_start..].as_chunks().0;
    let mut row_counts = vec![header.row_count];
    let span = |depth: usize| {
        let own = Some(row_counts[depth]).filter(|&count| count > 0).and_then(|count| offsets.split_off(..=count));
        let span_of =
            |own: &[[u8; 4]]| Span { first: u32::from_le_bytes(own[0]), last: u32::from_le_bytes(own[own.len() - 1]) };
        let span = own.map(span_of).unwrap_or_default();
        row_counts.truncate(depth + 1);
        row_counts.push(span.last.wrapping_sub(span.first) as usize);
        span
    };
    schema.offset_depths().map(span).collect()
}

impl Device {
    /// The records after the GPU has sealed them, `wave_bytes` at a time, and the scratch that this took.
    pub fn seal_in_waves(&self, records: &[Vec<u8>], schema: &Schema, wave_bytes: u64) -> (Vec<Vec<u8>>, u64) {
        let Device::Gpu { gpu, skew, .. } = self else { panic!("only the GPU seals") };
        let (codec, stream) = (Codec::current().unwrap(), Stream::PER_THREAD);
        let mut buffer = Guarded::holding(gpu, *skew, &records.concat()).unwrap();
        let plan = codec.plan_seal(buffer.slice_mut(), &offsets_of(records), schema, wave_bytes, stream).unwrap();
        let mut scratch = Guarded::empty(gpu, *skew, plan.scratch_bytes()).unwrap();
        let offsets = codec.seal(plan, scratch.slice_mut(), stream).unwrap();
        (cut(&buffer.download().unwrap(), &offsets), scratch.download().unwrap().len() as u64)
    }

    pub fn seal(&self, records: &[Vec<u8>], schema: &Schema) -> Vec<Vec<u8>> {
        self.seal_in_waves(records, schema, shufflepack_cuda::WAVE_BYTES).0
    }

    /// The plain form of envelopes and plain records, back to back.
    pub fn open(&self, records: &[Vec<u8>]) -> Result<Vec<u8>> {
        let Device::Gpu { gpu, skew, .. } = self else {
            return Ok(records.iter().map(|record| open_on_cpu(record)).collect::<Result<Vec<_>>>()?.concat());
        };
        let plain_bytes = |record: &Vec<u8>| match Envelope::of_record(record) {
            Ok(Some(envelope)) => envelope.plain_bytes() as u64,
            _ => record.len() as u64,
        };
        let joined = records.concat();
        let uploaded = Guarded::holding(gpu, *skew, &joined)?;
        let mut output = Guarded::empty(gpu, *skew, records.iter().map(plain_bytes).sum())?;
        let plan = OpenPlan::new(&joined, &offsets_of(records), uploaded.slice(), output.slice_mut())?;
        let mut scratch = Guarded::empty(gpu, *skew, plan.scratch_bytes())?;
        let outcome = Codec::current()?.open(&plan, scratch.slice_mut(), Stream::PER_THREAD);
        scratch.download()?;
        outcome.and(output.download())
    }

    /// Has the GPU, the CPU and the reference open what was `sealed`.
    pub fn assert_opens(&self, sealed: &[Vec<u8>], records: &[Vec<u8>]) {
        assert_eq!(sealed.len(), records.len());
        for (index, (sealed, record)) in sealed.iter().zip(records).enumerate() {
            let is_envelope = Envelope::is_marked(sealed);
            let opened = if is_envelope { reference::open_envelope(sealed).unwrap() } else { sealed.clone() };
            assert!(opened == *record, "the reference gets other bytes for record {index}");
        }
        for device in [self, &Device::Cpu] {
            assert!(device.open(sealed).unwrap() == records.concat(), "a device gets other bytes");
        }
    }
}

fn open_on_cpu(record: &[u8]) -> Result<Vec<u8>, Error> {
    let Some(envelope) = Envelope::of_record(record)? else { return Ok(record.to_vec()) };
    let mut body = vec![0xa5; envelope.plain_bytes() - envelope.plain_header().len()];
    shufflepack_cpu::Codec::new().open_envelope(&envelope, &mut body)?;
    Ok([envelope.plain_header(), &body].concat())
}
