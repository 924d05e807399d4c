//! Kudo records on the device: sealing them in envelopes, and opening those again.

mod moves;
mod open;
mod seal;
mod walk;
mod wave;

use std::ops::Range;

use shufflepack_format::{Error, Result};

pub use self::open::OpenPlan;
pub use self::seal::SealPlan;

/// The records between `offsets`, which must ascend from 0 to `buffer_bytes`.
fn record_ranges(offsets: &[u64], buffer_bytes: u64) -> Result<impl Iterator<Item = Range<u64>>> {
    if offsets.first() != Some(&0) || offsets.last() != Some(&buffer_bytes) || !offsets.is_sorted() {
        let message = format!("the offsets of the records do not ascend from 0 to their length of {buffer_bytes}");
        return Err(Error::InvalidArgument(message));
    }
    Ok(offsets.windows(2).map(|pair| pair[0]..pair[1]))
}
