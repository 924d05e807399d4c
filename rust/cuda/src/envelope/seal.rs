//! Replaces Kudo records by envelopes, in the buffer that holds them.

use std::mem;

use shufflepack_format::kudo::Schema;
use shufflepack_format::{Encodings, Result};
use shufflepack_policy::envelopes::PIECE_WEIGHT_BYTES;

use super::record_ranges;
use super::walk::{Record, walk};
use super::wave::{Progress, Wave};
use crate::{Codec, DeviceSliceMut, Stream};

/// The work of sealing the Kudo records of one buffer. It keeps that borrowed.
#[derive(Debug)]
pub struct SealPlan<'a> {
    buffer: DeviceSliceMut<'a>,
    /// The offsets of the records before the first wave, which stay where they are.
    unmoved_offsets: Vec<u64>,
    waves: Vec<Wave>,
    allowed: Encodings,
}

impl SealPlan<'_> {
    /// The same plan, choosing only among `allowed`.
    #[must_use]
    pub fn with_encodings(self, allowed: Encodings) -> Self {
        SealPlan { allowed, ..self }
    }

    /// The device memory that [`Codec::seal`] needs: a little over twice a wave, or a record that is longer than
    /// that. It is 0 if every record is too short to compress.
    pub fn scratch_bytes(&self) -> u64 {
        self.waves.iter().map(Wave::scratch_bytes).max().unwrap_or(0)
    }
}

impl Codec {
    /// Plans to seal the records of `buffer`, which are partitions of one table. It reads them, and waits for `stream`.
    ///
    /// `offsets` has where each record starts, and where the last ends, which is the buffer's end. About `wave_bytes` of
    /// them are compressed at a time. Less than [`WAVE_BYTES`](crate::WAVE_BYTES) takes less scratch, and more time.
    pub fn plan_seal<'a>(
        &self,
        buffer: DeviceSliceMut<'a>,
        offsets: &[u64],
        schema: &Schema,
        wave_bytes: u64,
        stream: Stream,
    ) -> Result<SealPlan<'a>> {
        self.check_context([buffer.loan()])?;
        let mut records = walk(self, buffer.as_slice(), record_ranges(offsets, buffer.bytes())?, schema, stream)?;
        let unmoved_count = records.iter().take_while(|record| record.contents.is_none()).count();
        let waves = into_waves(records.split_off(unmoved_count), wave_bytes.max(1))?;
        Ok(SealPlan { buffer, unmoved_offsets: offsets[..=unmoved_count].to_vec(), waves, allowed: Encodings::ALL })
    }

    /// Replaces each record that shrinks by its envelope, closes the gaps, and returns the records' new offsets.
    ///
    /// It waits for `stream` once or twice for each wave, but not for its last launches. After an error of the device, the
    /// buffer holds rubbish.
    pub fn seal(&self, plan: SealPlan, mut scratch: DeviceSliceMut, stream: Stream) -> Result<Vec<u64>> {
        self.check_context([plan.buffer.loan(), scratch.loan()])?;
        // A later wave must not find it too short, when records are already overwritten.
        scratch = scratch.part(0, plan.scratch_bytes())?;
        let mut progress = Progress { buffer: plan.buffer, offsets: plan.unmoved_offsets };
        for wave in plan.waves {
            wave.seal(self, plan.allowed, &mut progress, scratch.reborrow(), stream)?;
        }
        Ok(progress.offsets)
    }
}

/// Makes them about equal, as a short last wave would leave most of the card idle.
fn into_waves(records: Vec<Record>, wave_bytes: u64) -> Result<Vec<Wave>> {
    let weight = |record: &Record| record.bytes() + PIECE_WEIGHT_BYTES * record.pieces().len() as u64;
    let total_weight: u64 = records.iter().map(weight).sum();
    let even_weight = total_weight.div_ceil(total_weight.div_ceil(wave_bytes).max(1));
    let (mut waves, mut wave, mut wave_weight) = (Vec::new(), Vec::new(), 0);
    for record in records {
        let is_full =
            wave_weight >= even_weight || wave_weight + weight(&record) > wave_bytes.saturating_add(wave_bytes / 8);
        if is_full && wave_weight > 0 {
            waves.push(Wave::new(mem::take(&mut wave))?);
            wave_weight = 0;
        }
        wave_weight += weight(&record);
        wave.push(record);
    }
    if !wave.is_empty() {
        waves.push(Wave::new(wave)?);
    }
    Ok(waves)
}
