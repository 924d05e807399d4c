//! Dictionaries of numbers and of strings. Entries are numbered in the order in which they first occur.

pub mod numbers;
pub mod strings;

/// An odd number whose products spread well over the high bits.
const HASH_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;
/// Past this many probes for one value the table counts as full, which bounds the time that colliding values take.
const MAX_PROBES: usize = 256;

/// The bits that the codes of `entry_count` entries take each.
fn code_bits(entry_count: usize) -> usize {
    entry_count.next_power_of_two().trailing_zeros() as usize
}

/// A hash table that numbers distinct values. The caller keeps the values, and compares them.
#[derive(Default)]
pub struct Distinct {
    /// Some bits of the hash above an entry's number plus one, or 0.
    slots: Vec<u32>,
    count: usize,
    limit: usize,
}

impl Distinct {
    /// Empties the table, and lets it take up to `limit` entries.
    fn reset(&mut self, limit: usize) {
        self.slots.clear();
        self.slots.resize((3 * limit).next_power_of_two(), 0);
        (self.count, self.limit) = (0, limit);
    }

    /// The number of the entry for which `equals` holds, or else a new one. `None` if that would pass the limit.
    #[inline(always)]
    fn number(&mut self, hash: u64, equals: impl Fn(usize) -> bool) -> Option<usize> {
        let (tag, mask) = ((hash >> 16) as u32 & !0xffff, self.slots.len() - 1);
        for probe in 0..MAX_PROBES {
            let slot = &mut self.slots[((hash >> 48) as usize + probe) & mask];
            let entry = ((*slot ^ tag) as usize).wrapping_sub(1);
            if entry < 0xffff && equals(entry) {
                return Some(entry);
            }
            if *slot == 0 {
                self.count += 1;
                *slot = tag | self.count as u32;
                return (self.count <= self.limit).then(|| self.count - 1);
            }
        }
        None
    }
}
