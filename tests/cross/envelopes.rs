//! Reading envelopes: the specification, damage, and the stream that carries them.

use fastrand::Rng;
use shufflepack_cudf_fixtures::{Column, Data, FixedType, KudoSplit};
use shufflepack_format::kudo::envelope::{Descriptor, head_bytes};
use shufflepack_format::kudo::{Envelope, Header, Part, Schema, Span};
use shufflepack_format::stream_frame::Content;
use shufflepack_format::{Error, Kind, reference};
use shufflepack_tests::damage::is_refusal;
use shufflepack_tests::device::Device;
use shufflepack_tests::envelopes::{cut, schema_of, seal_on_cpu, small_envelopes, spans};
use shufflepack_tests::samples::{named, noise, random_column};
use shufflepack_tests::streams::round_trip::round_trip;

use crate::format_document::example_in;

on_each_device!(
    the_worked_example_opens_as_it_says,
    envelopes_and_plain_records_open_in_any_mix,
    damage_to_any_byte_is_an_error,
    an_envelope_of_another_length_is_an_error,
    parts_that_do_not_fit_are_an_error,
);

fn the_worked_example_opens_as_it_says(device: &Device) {
    let record = KudoSplit::new(&[Column::strings(["first", "a", "bc"])], [1, 3]).records;
    let envelope = example_in(include_str!("../../docs/envelopes.md"));
    let zero_padded = [&record[..29], &[0; 3], &record[32..47], &[0]].concat();
    device.assert_opens(&[envelope], &[zero_padded]);
}

fn envelopes_and_plain_records_open_in_any_mix(device: &Device) {
    let mut random = Rng::with_seed(1);
    for _ in 0..10 {
        let columns: Vec<_> = (0..random.usize(1..5)).map(|_| random_column(&mut random, 300, 3)).collect();
        let split = KudoSplit::new(&columns, [0, 0, 1, 13, 13, 150, 300]);
        let records = cut(&split.records, &split.offsets);
        let seal =
            |record: &Vec<u8>| if random.bool() { seal_on_cpu(record, &schema_of(&split)) } else { record.clone() };
        device.assert_opens(&records.iter().map(seal).collect::<Vec<_>>(), &records);
    }
    device.assert_opens(&[], &[]);
}

fn damage_to_any_byte_is_an_error(device: &Device) {
    let bits = if matches!(device, Device::Cpu) { 8 } else { 1 };
    for (envelope, _) in small_envelopes() {
        for (place, step) in (0..envelope.len()).flat_map(|place| (0..bits).map(move |step| (place, step))) {
            let mut damaged = envelope.clone();
            damaged[place] ^= 1 << ((place + step) % 8);
            assert!(Envelope::is_marked(&damaged), "a change to byte {place} makes it a plain record");
            assert!(is_refusal(device.open(&[damaged])), "byte {place} of {}", envelope.len());
        }
    }
}

fn an_envelope_of_another_length_is_an_error(device: &Device) {
    let (envelope, _) = small_envelopes().remove(1);
    for length in (1..envelope.len() + 9).filter(|&length| length != envelope.len()) {
        let mut changed = envelope.clone();
        changed.resize(length, 0);
        assert!(is_refusal(device.open(&[changed])), "{length} of {} bytes", envelope.len());
    }
}

fn parts_that_do_not_fit_are_an_error(device: &Device) {
    let (sealed, record) = small_envelopes().remove(0);
    let envelope = Envelope::of_record(&sealed).unwrap().unwrap();
    let &[Part { start, bytes, .. }] = envelope.parts() else { panic!("one column is one part") };
    let part = |start, bytes, base| Part { start, bytes, base };
    let cases = [
        (vec![], "its parts end at"),
        (vec![part(start, bytes - 4, 0)], "its parts end at"),
        (vec![part(start, bytes + 4, 0)], "its parts end at"),
        (vec![part(start, bytes - 1, 0)], "its frame holds"),
        (vec![part(start + 4, bytes - 4, 0)], "is due"),
        (vec![part(start, bytes, 0), part(start, 4, 0)], "is due"),
        (vec![part(start, bytes, 0), part(start + bytes, 0, 0)], "has a length of 0"),
        (vec![part(start, 2, 1), part(start + 2, bytes - 2, 0)], "has a length of 2"),
        (vec![part(start, 8, 0), part(start + 8, bytes - 8, 0)], "do not fit its frame"),
    ];
    for (parts, words) in cases {
        let mut changed = Vec::new();
        Descriptor { head: envelope.head(), last_word: *record.last_chunk().unwrap(), parts }
            .write(envelope.frame().len(), &mut changed);
        changed.extend_from_slice(envelope.frame());
        let outcome = device.open(&[changed]);
        assert!(matches!(&outcome, Err(Error::Corrupt(cause)) if cause.contains(words)), "{words}: {outcome:?}");
    }
}

#[test]
fn a_later_version_is_refused_by_name() {
    let (mut envelope, _) = small_envelopes().remove(0);
    envelope[31] = 2;
    assert!(Envelope::of_record(&envelope).unwrap_err().to_string().contains("it has version 2"));
    assert!(reference::open_envelope(&envelope).is_err());
}

#[test]
fn an_envelope_is_a_kudo_record_of_the_same_rows() {
    for (envelope, record) in small_envelopes() {
        let [own, plain] = [&envelope, &record].map(|bytes| Header::parse(bytes).unwrap());
        assert_eq!((own.row_count, own.column_count, own.record_bytes), (plain.row_count, 1, envelope.len()));
        assert!(envelope.len().is_multiple_of(4));
    }
}

#[test]
fn no_record_of_one_column_has_a_mark() {
    let signature = Column::fixed(FixedType::Int32, [i32::from_le_bytes(*b"\0SE\x01"); 100]);
    for column in [signature.clone(), signature.with_validity([false; 100]), Column::strings(["SE"; 100])] {
        let split = KudoSplit::new(&[column], [0, 0, 1, 100]);
        assert!(cut(&split.records, &split.offsets).iter().all(|record| !Envelope::is_marked(record)));
    }
}

#[test]
fn text_comes_before_its_offsets_at_any_depth() {
    let bytes = Column::fixed(FixedType::UInt8, [7u8; 30]);
    let fields = vec![Column::strings(["ab"; 20]), Column::fixed(FixedType::Int16, [1i16; 20])];
    let columns = [Column::lists([2; 10], Data::Structs(fields).into()), Column::lists([3; 10], bytes)];
    let split = KudoSplit::new(&columns, [4, 9]);
    let (header, schema) = (Header::parse(&split.records).unwrap(), schema_of(&split));
    let pieces = schema.pieces(header, spans(&split.records, header, &schema));
    let found: Vec<_> = pieces.iter().map(|&(kind, part)| (kind, part.bytes, part.base)).collect();
    use Kind::*;
    assert_eq!(
        found,
        [(Int32, 24, 0), (Text, 20, 0), (Offsets32, 44, 16), (Int16, 20, 0), (Text, 15, 0), (Offsets32, 24, 12)]
    );
}

#[test]
fn the_pieces_cover_a_record_whatever_its_schema_and_spans() {
    let mut random = Rng::with_seed(2);
    for _ in 0..5000 {
        let column_count = random.usize(..12);
        let type_id =
            |random: &mut Rng| if random.bool() { random.i32(-1..31) } else { [5, 23, 24, 28][random.usize(..4)] };
        let schema = Schema::from_cudf((0..column_count).map(|_| [type_id(&mut random), random.i32(-1..4)]));
        let offsets_start = Header::bytes_for(column_count) + random.usize(..20);
        let data_start = offsets_start + 4 * random.usize(..50);
        let record_bytes = data_start + random.usize(4..500);
        let header = Header { row_count: random.usize(..20), column_count, offsets_start, data_start, record_bytes };
        let spans: Vec<_> =
            (0..random.usize(..12)).map(|_| Span { first: random.u32(..9), last: random.u32(..40) }).collect();

        let mut pieces = schema.pieces(header, spans);
        pieces.sort_by_key(|(_, part)| part.start);
        let end = pieces.iter().fold(head_bytes(column_count), |end, &(kind, part)| {
            assert_eq!(part.range().start, end);
            assert!((part.bytes as usize).is_multiple_of(kind.value_bytes()) && (part.base == 0 || kind.is_offsets()));
            part.range().end
        });
        assert!((end..end + 4).contains(&record_bytes));
    }
}

#[test]
fn a_stream_stores_envelopes_and_codes_the_records_between() {
    let split = KudoSplit::new(&[named("runs").column(3000), named("flags").column(3000)], [0, 3000]);
    let short = seal_on_cpu(&split.records, &schema_of(&split));
    // Its frame stores these bytes, which zstd would shrink if it were asked.
    let repeats = noise(&mut Rng::with_seed(3), 100_000).repeat(50);
    let long = KudoSplit::new(&[Column::fixed(FixedType::Int8, repeats)], [0, 5_000_000]);
    let long = seal_on_cpu(&long.records, &schema_of(&long));

    let coded = round_trip(&[&split.records[..], &short, &long, &split.records, &short].concat());
    let contents = coded.contents();
    let runs = contents.chunk_by(|one, next| one.0 == next.0);
    let runs: Vec<(Content, usize)> = runs.map(|run| (run[0].0, run.iter().map(|(_, bytes)| bytes).sum())).collect();
    let plain = (Content::Kudo, split.records.len());
    assert_eq!(runs, [plain, (Content::Stored, short.len() + long.len()), plain, (Content::Stored, short.len())]);
}
