//! Tells apart stretches whose rows look alike, such as JSON and vectors of one length, by the kinds of byte in a sample.

const SAMPLE_BYTES: usize = 128;
/// Two samples of the same data differ in more of their bytes than this only by a rare chance.
const MOST_DIFFERING_BYTES: usize = SAMPLE_BYTES / 4;
/// Its multiples spread evenly over a stretch, and fall in step with no length of row.
const GOLDEN_FRACTION: u32 = 0x9E37_79B9;
const WORD_BYTES: usize = 8;

/// How many of the sampled bytes are zeros, printable ASCII, and neither.
#[derive(Clone, Copy, Debug, Default)]
pub struct Texture([usize; 3]);

impl Texture {
    pub fn of(stretch: &[u8]) -> Texture {
        let (words, _) = stretch.as_chunks::<WORD_BYTES>();
        let (mut zeros, mut printable) = (0, 0);
        for index in 0..SAMPLE_BYTES {
            let place = (u64::from(GOLDEN_FRACTION.wrapping_mul(index as u32)) * words.len() as u64) >> 32;
            // Each byte of a word is drawn equally often, as the high ones of numbers are mostly zeros.
            let byte = words.get(place as usize).map_or(0, |word| word[index % WORD_BYTES]);
            zeros += usize::from(byte == 0);
            printable += usize::from((b' '..=b'~').contains(&byte));
        }
        Texture([zeros, printable, SAMPLE_BYTES - zeros - printable])
    }

    pub fn is_like(self, other: Texture) -> bool {
        self.0.iter().zip(other.0).all(|(count, other_count)| count.abs_diff(other_count) <= MOST_DIFFERING_BYTES)
    }
}
