//! No stream is more than 2% larger than with zstd at Spark's level.

use fastrand::Rng;
use shufflepack_cpu::Simd;
use shufflepack_format::Encodings;

use crate::generator::generated_stream;
use crate::round_trip::{Compressor, decode, zstd_bytes};
use crate::samples::{Field, Kudo, array, drawn_from, flat_record, noise, prose, records, rows, shuffled};

/// What a frame's header and checksum take beyond zstd's own.
const FRAMING_BYTES: usize = 12;

/// Compresses each in turn with one encoder, and names those that are larger than they may be.
fn losses(originals: impl IntoIterator<Item = Vec<u8>>) -> Vec<String> {
    let mut compressor = Compressor::new(Simd::best(), Encodings::ALL);
    let mut losses = Vec::new();
    for (index, original) in originals.into_iter().enumerate() {
        let stream = compressor.compress(&original);
        assert!(decode(&stream).unwrap() == original);
        let zstd_bytes = zstd_bytes(&original);
        if stream.len() > zstd_bytes + zstd_bytes / 50 + FRAMING_BYTES {
            losses.push(format!("input {index} takes {} bytes, and {zstd_bytes} with zstd", stream.len()));
        }
    }
    losses
}

#[track_caller]
pub fn assert_floor_holds(originals: impl IntoIterator<Item = Vec<u8>>) {
    assert_eq!(losses(originals), [""; 0]);
}

fn numbers(count: usize, bits: u32) -> Vec<Vec<u8>> {
    rows(count, |random, _| (0..12).map(|_| Field::Word(random.u64(..) >> (64 - bits))).collect())
}

#[test]
fn data_on_which_columns_lose_is_as_small_as_with_zstd() {
    let embedding =
        |random: &mut Rng| (0..256).map(|_| Field::Word((random.f32() - 0.5).to_bits().into())).collect::<Vec<_>>();
    let originals = [
        drawn_from(&numbers(300, 64), 4000),
        drawn_from(&numbers(3, 64), 20),
        shuffled(500, |random, _| vec![Field::Bytes(array(4, &embedding(random)))]),
        shuffled(3000, |random, _| vec![Field::Bytes(noise(random.usize(20..60))); 5]),
        flat_record(300).repeat(40),
        prose(&mut Rng::with_seed(1), 300_000),
        noise(300_000),
    ];
    originals.into_iter().for_each(|original| assert_floor_holds([original]));
}

#[test]
fn rows_that_recur_over_several_megabytes_are_as_small_as_with_zstd() {
    assert_floor_holds([drawn_from(&numbers(300, 64), 30_000)]);
}

#[test]
fn rows_of_any_schema_are_as_small_as_with_zstd() {
    for seed in 0..300 {
        println!("seed {seed}");
        assert_floor_holds([generated_stream(seed, 4000)]);
    }
}

/// Other rows may have the same shape and ratio by chance, and then get a verdict that is not theirs.
#[test]
fn one_encoder_seldom_misjudges_rows_of_many_schemas() {
    let losses = losses((0..600).map(|seed| generated_stream(seed, 4000)));
    assert!(losses.len() <= 600 / 50, "{losses:#?}");
}

#[test]
fn a_verdict_is_not_kept_for_data_of_the_same_shape_and_another_ratio() {
    let columns_win = records(0, numbers(4000, 9));
    let zstd_wins = drawn_from(&numbers(1000, 64), 4000);
    assert_floor_holds([&columns_win, &zstd_wins].repeat(4).into_iter().cloned());
}

#[test]
fn a_verdict_is_not_kept_for_data_that_only_zstd_tells_apart() {
    let mut rows = numbers(4000, 60);
    let columns_win = records(0, rows.clone());
    // A sixth of the rows repeat an earlier one, which is too few for a dictionary.
    (20..rows.len()).step_by(6).for_each(|index| rows[index] = rows[index - 10].clone());
    let zstd_wins = records(0, rows);
    assert_floor_holds([&columns_win, &zstd_wins].repeat(4).into_iter().cloned());
}

/// Their columns have the same ratio, and a block is shorter than the distance at which repeats are counted otherwise.
#[test]
fn short_blocks_of_joined_rows_keep_the_floor_between_those_of_unique_ones() {
    let vectors = rows(2000, |random, _| {
        let elements: Vec<_> = (0..25).map(|_| Field::Word(random.u64(..1 << 56))).collect();
        vec![Field::Bytes(array(8, &elements))]
    });
    let (joined, unique) = (drawn_from(&vectors[..700], 2000), records(0, vectors));
    assert_floor_holds([&joined, &joined, &unique].repeat(6).into_iter().cloned());
}

#[test]
fn a_verdict_is_not_kept_for_a_ratio_between_two_that_it_was_tried_on() {
    let repeating = numbers(1000, 40).chunks(20).flat_map(|group| [group; 4].concat()).collect();
    assert_floor_holds([numbers(4000, 6), numbers(4000, 60), repeating].map(|rows| records(0, rows)));
}

#[test]
fn repeats_in_kudo_records_are_as_small_as_with_zstd() {
    let mut random = Rng::with_seed(1);
    let doubles: Vec<f64> = (0..20_000).map(|_| random.f64()).collect();
    let drawn = |count: usize, random: &mut Rng| {
        Kudo::default().numbers(count, |_| random.choice(&doubles).unwrap().to_le_bytes()).record(count)
    };
    let vectors = |rows: usize, element: &dyn Fn(usize, usize) -> usize| {
        let float = |index: usize| (doubles[element(index / 128, index % 128) % doubles.len()] as f32).to_le_bytes();
        Kudo::default().lists(vec![128; rows]).numbers(128 * rows, float).record(rows)
    };
    let joined = |row: usize, place: usize| row / 20 * 128 + place;
    let sliding = |row: usize, place: usize| row + place;
    let originals = [
        drawn(200_000, &mut random),
        drawn(1_500_000, &mut random),
        vectors(4000, &joined),
        vectors(20_000, &joined),
        vectors(4000, &sliding),
    ];
    originals.into_iter().for_each(|original| assert_floor_holds([original]));
}
