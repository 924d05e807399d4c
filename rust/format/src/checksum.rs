//! The frame's checksum: a sum with one term for each word, so that any number of workers can each add their part.

/// The odd multiplier that turns a word's index into its key.
const KEY_MULTIPLIER: u32 = 0x9E37_79B1;
const WORD_MULTIPLIER: u32 = 0x85EB_CA6B;

/// The checksum of `bytes`, which are the whole words of a frame from its start.
///
/// Each step from a word to its term can be undone, so a change within one word always changes the sum.
#[inline(always)] // So that the caller's instruction set applies.
pub fn checksum(bytes: &[u8]) -> u64 {
    let (mut sum, mut key) = (0u64, KEY_MULTIPLIER);
    for word in bytes.as_chunks().0 {
        let mixed = (u32::from_le_bytes(*word) ^ key).wrapping_mul(WORD_MULTIPLIER);
        sum = sum.wrapping_add(u64::from(mixed ^ (mixed >> 15)) * u64::from(key));
        key = key.wrapping_add(KEY_MULTIPLIER.wrapping_mul(2));
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_matters() {
        assert_ne!(checksum(b"abcdefgh"), checksum(b"efghabcd"));
    }

    #[test]
    fn no_two_bit_flips_cancel() {
        let flipped = |bits: &[usize]| {
            let mut bytes = [0u8; 96];
            bits.iter().for_each(|bit| bytes[bit / 8] ^= 1 << (bit % 8));
            checksum(&bytes)
        };
        for first in 0..96 * 8 {
            for second in 0..first {
                assert_ne!(flipped(&[first, second]), flipped(&[]), "bits {first} and {second}");
            }
        }
    }
}
