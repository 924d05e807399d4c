//! Sealing Kudo records on the GPU.

use fastrand::Rng;
use shufflepack_cuda::{Codec, Gpu, OpenPlan, Stream, WAVE_BYTES};
use shufflepack_cudf_fixtures::{Column, Data, FixedType, KudoSplit};
use shufflepack_format::kudo::{Envelope, Schema};
use shufflepack_format::survey::Survey;
use shufflepack_format::{Encodings, Error, Frame};
use shufflepack_tests::device::{Device, Input};
use shufflepack_tests::envelopes::{cut, offsets_of, schema_of, seal_on_cpu};
use shufflepack_tests::samples::{named, noise, random_column};

fn records_of(columns: &[Column], row_offsets: impl IntoIterator<Item = usize>) -> (Vec<Vec<u8>>, Schema) {
    let split = KudoSplit::new(columns, row_offsets);
    (cut(&split.records, &split.offsets), schema_of(&split))
}

fn which_are_sealed(records: &[Vec<u8>]) -> Vec<bool> {
    records.iter().map(|record| Envelope::is_marked(record)).collect()
}

fn parsed(envelope: &[u8]) -> Envelope<'_> {
    Envelope::of_record(envelope).unwrap().expect("the record is sealed")
}

/// Strings of odd lengths come first, so that the numbers lie at any alignment.
fn mixed_columns(row_count: usize) -> Vec<Column> {
    let mut random = Rng::with_seed(1);
    let keys: Vec<i64> = (0..20).map(|_| random.i64(..)).collect();
    vec![
        Column::strings((0..row_count).map(|_| ["AIR", "TRUCK", "", "REGULAR AIR"][random.usize(..4)])),
        Column::fixed(FixedType::Int64, (0..row_count).map(|_| keys[random.usize(..keys.len())])),
        named("prices").column(row_count).with_validity((0..row_count).map(|row| row % 7 > 0)),
    ]
}

#[test]
#[ignore = "needs a GPU"]
fn nested_tables_come_back_and_are_cut_as_on_the_host() {
    let mut random = Rng::with_seed(1);
    let mut sealed_count = 0;
    for skew in [0, 0, 0, 0, 0, 0, 1, 2, 4, 7] {
        let columns: Vec<_> = (0..random.usize(1..6)).map(|_| random_column(&mut random, 2400, 3)).collect();
        let (records, schema) = records_of(&columns, [0, 0, 3, 1001, 1001, 1030, 2400, 2400]);
        let device = Device::skewed_gpu(skew);
        let sealed = device.seal(&records, &schema);
        device.assert_opens(&sealed, &records);
        for (envelope, record) in sealed.iter().zip(&records).filter(|(sealed, _)| Envelope::is_marked(sealed)) {
            assert!(envelope.len() < record.len());
            assert_eq!(parsed(envelope).parts(), parsed(&seal_on_cpu(record, &schema)).parts());
            sealed_count += 1;
        }
    }
    assert!(sealed_count >= 15, "only {sealed_count} records were sealed");
}

#[test]
#[ignore = "needs a GPU"]
fn unaligned_columns_get_dictionaries_and_the_ratio_of_a_packed_table() {
    let (device, columns) = (Device::gpu(), mixed_columns(6000));
    let (records, schema) = records_of(&columns, [0, 1001, 3000, 6000]);
    for envelope in device.seal(&records, &schema) {
        let frame = Frame::parse(parsed(&envelope).frame()).unwrap();
        assert!(Survey::of(&frame).unwrap().encodings().has(Encodings::DICTIONARY));
        assert_eq!(frame.pieces().iter().filter(|piece| !piece.codebooks.is_empty()).count(), 2);
    }
    let (records, schema) = records_of(&columns, [0, 6000]);
    let packed_bytes = device.compress(&[Input::of_columns("packed", &columns)])[0].len();
    assert!(device.seal(&records, &schema)[0].len() <= packed_bytes * 103 / 100);
}

/// The last text ends the allocation, so a memory checker sees if its dictionary is built where it lies.
#[test]
#[ignore = "needs a GPU"]
fn long_texts_that_are_read_in_place_come_back_though_their_envelopes_overwrite_them() {
    let mut random = Rng::with_seed(1);
    let mut columns = ["flags", "comments", "long shared prefixes"].map(|name| named(name).column(3000)).to_vec();
    columns.push(Column::strings((0..3000).map(|_| noise(&mut random, 41))));
    columns.push(Column::strings((0..3000).map(|row| ["a", "b", "c"][row * row % 7 % 3].repeat(35))));
    let (records, schema) = records_of(&columns, [0, 1001, 2000, 3000]);
    let device = Device::gpu();
    for wave_bytes in [1, WAVE_BYTES] {
        let (sealed, _) = device.seal_in_waves(&records, &schema, wave_bytes);
        device.assert_opens(&sealed, &records);
        for envelope in &sealed {
            let encodings = Survey::of(&Frame::parse(parsed(envelope).frame()).unwrap()).unwrap().encodings();
            assert!(encodings.has(Encodings::DICTIONARY) && encodings.has(Encodings::SYMBOLS));
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn more_columns_of_offsets_than_a_warp_has_lanes_and_deeper_lists_come_back() {
    let wide = (0..70).map(|column| Column::strings((0..200).map(|row| "x".repeat((row + column) % 3)))).collect();
    let deep = (0..40).fold(named("flags").column(200), |elements, _| Column::lists([1; 200], elements));
    let device = Device::gpu();
    for (columns, is_walked_whole) in [(wide, true), (vec![deep], false)] {
        let (records, schema) = records_of(&columns, [5, 200]);
        let sealed = device.seal(&records, &schema);
        device.assert_opens(&sealed, &records);
        assert!(sealed[0].len() < records[0].len() / 2);
        assert!(!is_walked_whole || parsed(&sealed[0]).parts() == parsed(&seal_on_cpu(&records[0], &schema)).parts());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn short_and_incompressible_records_stay_plain_and_move_up() {
    let mut random = Rng::with_seed(1);
    let stretches = [
        vec![0; 100],
        noise(&mut random, 9000),
        vec![1; 5000],
        noise(&mut random, 30_001),
        vec![2; 50],
        vec![3; 5000],
        vec![4; 7],
    ];
    let row_offsets = offsets_of(&stretches).into_iter().map(|offset| offset as usize);
    let (records, schema) = records_of(&[Column::fixed(FixedType::Int8, stretches.concat())], row_offsets);
    let device = Device::gpu();
    for wave_bytes in [1, 20_000, WAVE_BYTES] {
        let (sealed, _) = device.seal_in_waves(&records, &schema, wave_bytes);
        assert_eq!(which_are_sealed(&sealed), [false, false, true, false, false, true, false]);
        device.assert_opens(&sealed, &records);
    }
    for plain in [&records[..0], &records[..1], &records[..2]] {
        assert_eq!(device.seal(plain, &schema), plain);
    }
    assert_eq!(device.seal_in_waves(&records[..1], &schema, WAVE_BYTES).1, 0);
}

#[test]
#[ignore = "needs a GPU"]
fn scratch_follows_the_wave_and_not_the_batch() {
    let (records, schema) = records_of(&mixed_columns(40_000), (0..=40).map(|part| part * 1000));
    let (device, wave_bytes) = (Device::gpu(), 100_000);
    let (sealed, scratch_bytes) = device.seal_in_waves(&records, &schema, wave_bytes);
    assert!(scratch_bytes < 3 * wave_bytes && records.concat().len() as u64 > 9 * wave_bytes, "{scratch_bytes}");
    device.assert_opens(&sealed, &records);
    // Enough partitions to share their symbols.
    device.assert_opens(&device.seal(&records, &schema), &records);
}

#[test]
#[ignore = "needs a GPU"]
fn a_wrong_schema_costs_only_ratio() {
    let mut columns = mixed_columns(700);
    columns.push(Column::lists([2; 700], Data::Structs(mixed_columns(1400)).into()));
    let (records, right) = records_of(&columns, [3, 400, 700]);
    let (mut random, device) = (Rng::with_seed(1), Device::gpu());
    for column_count in [right.column_count(); 12].into_iter().chain([0, 1, 100]) {
        let mut column = |_| [[0, 1, 3, 5, 10, 23, 23, 24, 24, 27, 28][random.usize(..11)], random.i32(0..3)];
        device.assert_opens(&device.seal(&records, &Schema::from_cudf((0..column_count).map(&mut column))), &records);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn what_is_no_plain_record_is_left_as_it_is() {
    let (mut records, schema) = records_of(&[named("runs").column(5000)], [0, 5000]);
    let mut random = Rng::with_seed(1);
    let long_envelope =
        seal_on_cpu(&records_of(&[Column::fixed(FixedType::Int8, noise(&mut random, 9000))], [0, 9000]).0[0], &schema);
    records.extend([vec![0; 5000], [&records[0][..], &[0; 4]].concat(), long_envelope, Vec::new()]);
    let sealed = Device::gpu().seal(&records, &schema);
    assert!(sealed[0].len() < records[0].len() && sealed[1..] == records[1..]);
}

#[test]
#[ignore = "needs a GPU"]
fn wrong_arguments_are_refused_with_the_records_unchanged() {
    let (gpu, stream) = (Gpu::open(0).unwrap(), Stream::PER_THREAD);
    let codec = Codec::current().unwrap();
    let split = KudoSplit::new(&mixed_columns(1500), [0, 500, 1500]);
    let (schema, [_, middle, end]) = (schema_of(&split), split.offsets[..].try_into().unwrap());
    let mut buffer = gpu.upload(&split.records).unwrap();
    for offsets in [&[][..], &[0, middle], &[4, end], &[0, end + 4], &[0, middle, 4, end]] {
        let outcome = codec.plan_seal(buffer.slice_mut(), offsets, &schema, WAVE_BYTES, stream);
        assert!(matches!(outcome, Err(Error::InvalidArgument(_))), "{offsets:?}");
    }
    let plan = codec.plan_seal(buffer.slice_mut(), &split.offsets, &schema, 1, stream).unwrap();
    let mut scratch = gpu.allocate(plan.scratch_bytes() - 1).unwrap();
    assert!(matches!(codec.seal(plan, scratch.slice_mut(), stream), Err(Error::InvalidArgument(_))));
    assert!(buffer.download().unwrap() == split.records);

    let mut output = gpu.allocate(end + 1).unwrap();
    let outcome = OpenPlan::new(&split.records, &split.offsets, buffer.slice(), output.slice_mut());
    assert!(matches!(outcome, Err(Error::InvalidArgument(_))));
}
