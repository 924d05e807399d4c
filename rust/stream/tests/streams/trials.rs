//! Trying both columns and zstd takes several times as long as either, so a thread must seldom do it.

use shufflepack_cpu::{Codec, PieceInput, Simd};
use shufflepack_format::{Encodings, Frame, Result};
use shufflepack_stream::{Encoder, FrameCodec};

use crate::round_trip::{decode, write_stream};
use crate::samples::{Field, array, drawn_from, hexadecimal, records, rows, shuffled};

const VALUE_BYTES: usize = 200;

/// Counts how often columns are coded.
struct CountingCodec(Codec, usize);

impl FrameCodec for CountingCodec {
    fn compress(&mut self, pieces: &[PieceInput], output: &mut Vec<u8>) -> Result<()> {
        self.1 += 1;
        FrameCodec::compress(&mut self.0, pieces, output)
    }

    fn decompress(&mut self, frame: &Frame, output: &mut [u8]) -> Result<()> {
        FrameCodec::decompress(&mut self.0, frame, output)
    }
}

/// For each of `blocks`, how often one encoder codes its columns.
fn codings(blocks: &[&Vec<u8>]) -> Vec<usize> {
    let mut encoder = Encoder::new(Simd::best(), Encodings::ALL);
    let code = |block: &&Vec<u8>| {
        let mut codec = CountingCodec(Codec::default(), 0);
        assert!(decode(&write_stream(&mut encoder, &mut codec, block)).unwrap() == **block);
        codec.1
    };
    blocks.iter().map(code).collect()
}

#[test]
fn two_shuffles_whose_rows_look_alike_are_not_tried_again_at_each_switch() {
    let hashes = shuffled(2000, |random, index| {
        vec![Field::Word(index), Field::Bytes(hexadecimal(random, &"x".repeat(VALUE_BYTES)))]
    });
    let vectors = rows(300, |random, index| {
        let elements: Vec<_> = (0..VALUE_BYTES / 8 - 2).map(|_| Field::Word(random.f64().to_bits())).collect();
        vec![Field::Word(index), Field::Bytes(array(8, &elements))]
    });
    let joined_vectors = drawn_from(&vectors, 2000);
    assert_eq!(hashes.len(), joined_vectors.len());

    // Once tried, the hashes are coded as columns alone, and the vectors by zstd alone.
    assert_eq!(codings(&[&hashes, &joined_vectors].repeat(4))[2..], [1, 0].repeat(3));
}

#[test]
fn two_shuffles_that_differ_only_in_their_repeats_cost_one_more_coding_at_a_switch() {
    let vectors = rows(2500, |random, index| {
        let elements: Vec<_> = (0..VALUE_BYTES / 8).map(|_| Field::Word(random.u64(..1 << 44))).collect();
        vec![Field::Word(index), Field::Bytes(array(8, &elements))]
    });
    let joined = drawn_from(&vectors[..300], 2500);
    let unique = records(0, vectors);

    // The first joined block of a task is coded as columns in vain, and the first unique one by zstd.
    assert_eq!(codings(&[&unique, &unique, &joined, &joined].repeat(4))[4..], [1, 1, 1, 0].repeat(3));
}
