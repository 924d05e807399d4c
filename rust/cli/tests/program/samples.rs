use shufflepack_cudf_fixtures::{Column, FixedType, KudoSplit, PackedTable, Release};
use shufflepack_format::kudo::envelope::{Descriptor, head_bytes};
use shufflepack_stream::AnyFrame;

/// Of plain bytes.
pub const FRAME_INPUT_BYTES: usize = 1 << 20;

/// Streams of version 1, and their original.
pub const VERSION_1: [&[u8]; 2] = [
    include_bytes!("../../../../tests/golden/v1/streams.spk"),
    include_bytes!("../../../../tests/golden/v1/streams.bin"),
];

/// Words in a random order, which compress a few times.
pub fn text(bytes: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(bytes as u64);
    let words = std::iter::repeat_with(|| random.choice(["shuffle ", "partition ", "column ", "row "]).unwrap());
    words.flat_map(str::bytes).take(bytes).collect()
}

/// A table that compresses far better with its layout than without.
pub fn table() -> PackedTable {
    let mut random = fastrand::Rng::with_seed(1);
    let keys = Column::fixed(FixedType::Int64, (0..20_000i64).map(|row| row * 1_000_003));
    let counts = Column::fixed(FixedType::Int32, (0..20_000).map(|_| random.i32(0..8)));
    PackedTable::new(&[keys, counts], Release::default())
}

/// Shuffled rows of a key and a short string, and then a Kudo record of one column that is longer than the least window.
pub fn rows_and_kudo() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(2);
    let mut stream = Vec::new();
    for key in 0..9000 {
        // An UnsafeRow after its length: no nulls, the key, the string's offset and length, and its one letter.
        stream.extend(32u32.to_be_bytes());
        stream.extend([0, key, 24 << 32 | 1, random.u64(65..70)].into_iter().flat_map(u64::to_le_bytes));
    }
    let row_count = 50_000;
    stream.extend(b"KUD0");
    // The row offset and count, the bytes of validity, of offsets and of all data, the column count, and no masks.
    stream.extend([0, row_count, 3, 0, 3 + 8 * row_count, 1, 0].into_iter().flat_map(u32::to_be_bytes));
    stream.extend((0..row_count).flat_map(|_| random.u64(..16).to_le_bytes()));
    stream
}

/// Shuffled rows of a key and 64 bytes of text.
pub fn rows_with_text() -> Vec<u8> {
    rows_of_text(&text(64 * 2000))
}

/// Such rows for any bytes.
pub fn rows_of_text(text: &[u8]) -> Vec<u8> {
    let mut stream = Vec::new();
    for (text, key) in text.chunks(64).zip(0..) {
        stream.extend(88u32.to_be_bytes());
        stream.extend([0, key, 24 << 32 | 64].into_iter().flat_map(u64::to_le_bytes));
        stream.extend(text);
    }
    stream
}

/// Cuts a stream into its frames.
pub fn frames(mut stream: &[u8]) -> Vec<&[u8]> {
    let mut frames = Vec::new();
    while !stream.is_empty() {
        frames.push(stream.split_off(..AnyFrame::peek(stream).unwrap().1 as usize).unwrap());
    }
    frames
}

/// An envelope of `bytes`, for a record that is four times as long. Its frame is noise, which only opening it would show.
pub fn envelope(bytes: usize) -> Vec<u8> {
    let row_count = bytes / 2 - 4;
    let record = KudoSplit::new(&[Column::fixed(FixedType::Int64, vec![0i64; row_count])], [0, row_count]).records;
    let descriptor = Descriptor::new(&record[..head_bytes(1)], [0; 4], []);
    let mut envelope = Vec::new();
    descriptor.write(bytes - descriptor.bytes(), &mut envelope);
    let mut random = fastrand::Rng::with_seed(bytes as u64);
    envelope.resize_with(bytes, || random.u8(..));
    envelope
}
