//! Every form of cuDF's metadata gives a layout, and no metadata can cost a byte.

use fastrand::Rng;
use shufflepack_format::{Kind, Layout};
use shufflepack_tables::{Column, Data, FixedType, PackedTable, Release};
use shufflepack_tests::device::{Device, Input};
use shufflepack_tests::samples::{named, table_meta};

on_each_device!(every_release_round_trips, garbled_metadata_costs_no_bytes);

const RELEASES: [Release; 4] = [Release::V23_12, Release::V24_02, Release::Snapshot26_08, Release::V26_08];

fn table(release: Release) -> PackedTable {
    let binary = Column::lists([3; 300], Column::fixed(FixedType::UInt8, [9u8; 900]));
    let nested = Data::Structs(vec![named("lists of structs").column(300), binary]);
    let columns = [
        named("times with nulls").column(300),
        named("categories").column(300),
        nested.into(),
        named("prices").column(300),
    ];
    PackedTable::new(&columns, release)
}

fn kinds(metadata: &[u8], buffer_bytes: usize) -> Vec<Kind> {
    Layout::from_metadata(metadata, buffer_bytes as u64).unwrap().pieces().iter().map(|piece| piece.kind).collect()
}

#[test]
fn every_prefix_gives_the_pieces_of_nested_columns_bare_or_wrapped() {
    use Kind::*;
    for release in RELEASES {
        let strings = if release == Release::V23_12 { [Int32, Text] } else { [Text, Offsets32] };
        let expected =
            [&[Validity, Int64], &strings, &[Int32, Int32], &strings, &[Int32, Text], &[Float64][..]].concat();
        let PackedTable { buffer, metadata } = table(release);
        assert_eq!(kinds(&metadata, buffer.len()), expected, "{release:?}");
        assert_eq!(kinds(&table_meta(&metadata), buffer.len()), expected, "{release:?} in a TableMeta");
    }
}

#[test]
fn unreadable_metadata_means_plain_bytes() {
    let metadata = table(Release::V26_08).metadata;
    let later_version = [&[3], &metadata[1..]].concat();
    for unreadable in [&[][..], b"x", &metadata[..metadata.len() - 1], &later_version, &table_meta(&metadata)[..100]] {
        assert_eq!(kinds(unreadable, 100_000), [Kind::Bytes]);
    }
}

#[test]
fn nesting_needs_no_stack() {
    let entry = |type_id: i32, data_offset: i32, child_count: i32| {
        [type_id, 0, 64, 0, data_offset, data_offset >> 31, -1, -1, child_count, 0]
    };
    let integers: Vec<i32> = [&[1, 1][..], &entry(28, -1, 1).repeat(100_000), &entry(3, 0, 0)].concat();
    assert_eq!(kinds(bytemuck::cast_slice(&integers), 256), [Kind::Int32]);
}

fn every_release_round_trips(device: &Device) {
    device.assert_round_trips(&RELEASES.map(|release| Input::of_table(format!("{release:?}"), table(release))));
}

fn garbled_metadata_costs_no_bytes(device: &Device) {
    let garbled = |seed| {
        let (mut random, mut table) = (Rng::with_seed(seed), table(Release::default()));
        if seed % 4 == 0 {
            table.metadata = table_meta(&table.metadata);
        }
        for _ in 0..30 {
            let byte = random.usize(..table.metadata.len() / 4) * 4 + random.usize(..2);
            table.metadata[byte] = random.u8(..32);
        }
        Input::of_table(format!("seed {seed}"), table)
    };
    device.assert_round_trips(&(0..40).map(garbled).collect::<Vec<_>>());
}
