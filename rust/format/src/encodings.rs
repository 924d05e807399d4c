use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A set of encodings: those that an encoder may choose, or those that it chose.
///
/// It is written as names between commas. [`Encodings::NONE`] is `stored`, which an encoder can always fall back on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encodings(u32);

impl Encodings {
    /// Every tile is stored as it is.
    pub const NONE: Encodings = Encodings(0);
    /// Numbers as their distance from the least, in as few bits as that takes.
    pub const BITPACK: Encodings = Encodings(1 << 0);
    /// Differences between neighbours.
    pub const DELTA: Encodings = Encodings(1 << 1);
    /// One number for each run of equal ones.
    pub const RUNS: Encodings = Encodings(1 << 2);
    /// The commonest number left out.
    pub const SPARSE: Encodings = Encodings(1 << 3);
    /// Outliers kept apart, so that they do not widen the rest.
    pub const PATCHES: Encodings = Encodings(1 << 4);
    /// A common divisor taken out.
    pub const DIVISOR: Encodings = Encodings(1 << 5);
    /// Zero kept apart from the range of the other numbers.
    pub const ZERO: Encodings = Encodings(1 << 6);
    /// Floats as integers divided by a power of ten.
    pub const DECIMALS: Encodings = Encodings(1 << 7);
    /// Each distinct number or string once, and a code for each row.
    pub const DICTIONARY: Encodings = Encodings(1 << 8);
    /// Text as one-byte codes for common runs of up to 8 bytes.
    pub const SYMBOLS: Encodings = Encodings(1 << 9);
    /// LZ4.
    pub const LZ4: Encodings = Encodings(1 << 10);
    /// Every encoding.
    pub const ALL: Encodings = Encodings((1 << Self::NAMES.len()) - 1);

    /// The name of each encoding, in the order of their bits.
    pub const NAMES: [&str; 11] = [
        "bitpack",
        "delta",
        "runs",
        "sparse",
        "patches",
        "divisor",
        "zero",
        "decimals",
        "dictionary",
        "symbols",
        "lz4",
    ];
    const NAME_OF_NONE: &str = "stored";

    /// Whether it has any of `others`.
    pub fn has(self, others: Encodings) -> bool {
        self.0 & others.0 != 0
    }

    /// Whether numbers may be packed. Bit packing ends every encoding of numbers, so any of those allows it.
    pub fn packs_numbers(self) -> bool {
        self.has(Self::ALL.without(Self::SYMBOLS | Self::LZ4))
    }

    /// The set less `others`.
    #[must_use]
    pub fn without(self, others: Encodings) -> Encodings {
        Encodings(self.0 & !others.0)
    }

    /// One bit for each of [`Self::NAMES`].
    pub fn bits(self) -> u32 {
        self.0
    }
}

impl Default for Encodings {
    fn default() -> Self {
        Self::ALL
    }
}

impl std::ops::BitOr for Encodings {
    type Output = Encodings;

    fn bitor(self, others: Encodings) -> Encodings {
        Encodings(self.0 | others.0)
    }
}

impl fmt::Display for Encodings {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let names = Self::NAMES.iter().enumerate().filter(|(bit, _)| self.0 >> bit & 1 != 0);
        let names: Vec<&str> = names.map(|(_, &name)| name).collect();
        formatter.pad(&if names.is_empty() { Self::NAME_OF_NONE.into() } else { names.join(",") })
    }
}

impl FromStr for Encodings {
    type Err = Error;

    fn from_str(list: &str) -> Result<Encodings, Error> {
        list.split(',').map(str::trim).try_fold(Self::NONE, |set, name| {
            match Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name)) {
                Some(bit) => Ok(set | Encodings(1 << bit)),
                None if name.eq_ignore_ascii_case(Self::NAME_OF_NONE) => Ok(set),
                None => Err(Error::InvalidArgument(format!(
                    "there is no encoding {name:?}; choose among {}, {}",
                    Self::NAMES.join(", "),
                    Self::NAME_OF_NONE
                ))),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_reads_back_as_it_is_shown() {
        assert_eq!("Runs, delta".parse(), Ok(Encodings::DELTA | Encodings::RUNS));
        for set in [Encodings::NONE, Encodings::LZ4, Encodings::ALL] {
            assert_eq!(set.to_string().parse(), Ok(set));
        }
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_known_ones() {
        let message = "delta,rle".parse::<Encodings>().unwrap_err().to_string();
        assert!(message.contains("\"rle\"") && message.contains("runs"), "{message}");
    }
}
