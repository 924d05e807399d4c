//! Whether columns or zstd did better on each shape of stretch that a thread has met.
//!
//! Only a trial of both tells, and that takes several times as long as either. So its verdict stands for like stretches
//! as long as they come out at about the ratios that were tried. Two shuffles that look alike may want opposite choices,
//! and then each keeps its own verdict, as the other's rival. A verdict holds no bytes of any stream.

use shufflepack_arrange::{Cut, Shape};
use shufflepack_columns::TextChoices;

use crate::repeats;
use crate::texture::Texture;

const MAX_VERDICTS: usize = 256;
/// A verdict is tried again after this much input.
const LIFETIME_BYTES: usize = 256 << 20;
/// Short stretches differ by chance, so until this much of them has been tried, a verdict lasts only so many times that.
const CONVINCING_BYTES: usize = 256 << 10;
const EARLY_LIFETIME_FACTOR: usize = 8;
/// Columns may take this fraction of what zstd does. With less of a lead, the next stretch might be behind.
const COLUMNS_LEAD: f32 = 0.98;
/// The weight that the earlier trials keep at each new one.
const MEMORY: f32 = 0.75;
/// In the long run at most one byte in this many is tried, so that data that keeps changing cannot stall us.
const INPUT_BYTES_PER_TRIED_BYTE: usize = 64;
const MOST_BUDGET_BYTES: usize = (256 << 20) * INPUT_BYTES_PER_TRIED_BYTE;
/// A stretch whose coded fraction is off by more than this factor is other data.
const TOLERANCE: f32 = 1.12;
/// A trial that disagrees with a verdict is of another shuffle, and not chance, if zstd's ratio is off by this factor.
const RIVAL_FACTOR: f32 = 1.5;
/// A verdict keeps the coded fractions of so many trials.
const MAX_FRACTIONS: usize = 16;
/// Columns that took more than this fraction of what zstd did have a sample of their rows checked against zstd.
const NARROW_LEAD: f32 = 0.8;
const INPUT_BYTES_PER_SAMPLED_BYTE: usize = 32;
const LEAST_SAMPLE_BYTES: usize = 8 << 10;
/// Whatever their lead, the repeats of a stretch are counted once in so many bytes.
const UNCOUNTED_BYTES: usize = 512 << 10;

/// What stretches share a verdict by: their shape, and roughly their texture and the length of a row and of the whole.
#[derive(Clone, Copy)]
pub struct Key {
    shape: Shape,
    row_bits: u32,
    stretch_bits: u32,
    texture: Texture,
}

impl Key {
    pub fn of(cut: &Cut, texture: Texture) -> Key {
        let bits = |bytes: usize| bytes.max(1).ilog2();
        Key {
            shape: cut.shape,
            row_bits: bits(cut.bytes / cut.row_count.max(1)),
            stretch_bits: bits(cut.bytes) / 2,
            texture,
        }
    }

    fn is_like(&self, other: Key) -> bool {
        (self.shape, self.row_bits, self.stretch_bits) == (other.shape, other.row_bits, other.stretch_bits)
            && self.texture.is_like(other.texture)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Zstd,
    Columns(TextChoices),
}

/// What one stretch came to either way.
pub struct Trial {
    pub bytes: usize,
    pub zstd_bytes: usize,
    /// As [`repeats::count`] gives them.
    pub repeat_count: usize,
    /// `None` if it has no columns, or they are too slow.
    pub columns: Option<(usize, TextChoices)>,
}

impl Trial {
    pub fn favours_columns(&self) -> bool {
        self.lead() > 0.0
    }

    /// The bytes by which the columns beat what is asked of them.
    fn lead(&self) -> f32 {
        COLUMNS_LEAD * self.zstd_bytes as f32
            - self.columns.as_ref().map_or(self.zstd_bytes, |columns| columns.0) as f32
    }
}

struct Verdict {
    key: Key,
    choice: Choice,
    /// That of the columns, over the latest trials.
    lead: f32,
    /// What zstd made of each byte in the latest trial.
    zstd_fraction: f32,
    /// The coded bytes for each byte, in the trials that agreed with the choice.
    coded_fractions: Vec<f32>,
    /// The bytes since its last sample, if it needs any.
    unsampled_bytes: Option<usize>,
    /// What zstd made of each byte in the sample of the stretch in hand.
    sampled_fraction: f32,
    /// The least such fraction that a trial has belied.
    misleading_fraction: f32,
    /// The most in the trials that agreed, and the bytes since they were last found to be like that.
    repeat_count: usize,
    uncounted_bytes: usize,
    agreeing_bytes: usize,
    served_bytes: usize,
}

impl Verdict {
    fn favours_columns(&self) -> bool {
        self.choice != Choice::Zstd
    }

    fn standing_choice(&self, can_try: bool) -> Option<&Choice> {
        (self.served_bytes < self.lifetime_bytes() || !can_try).then_some(&self.choice)
    }

    fn lifetime_bytes(&self) -> usize {
        if self.agreeing_bytes < CONVINCING_BYTES {
            EARLY_LIFETIME_FACTOR * self.agreeing_bytes
        } else {
            LIFETIME_BYTES
        }
    }
}

pub struct Verdicts {
    /// The most recently used is last.
    verdicts: Vec<Verdict>,
    budget_bytes: usize,
}

impl Verdicts {
    pub fn new() -> Verdicts {
        Verdicts { verdicts: Vec::new(), budget_bytes: MOST_BUDGET_BYTES }
    }

    /// The choice for a stretch of `bytes`, unless it is to be tried.
    pub fn choice_for(&mut self, key: Key, bytes: usize) -> Option<&Choice> {
        self.budget_bytes = MOST_BUDGET_BYTES.min(self.budget_bytes + bytes);
        let can_try = self.can_try(bytes);
        let Some(index) = self.verdicts.iter().rposition(|verdict| verdict.key.is_like(key)) else {
            return (!can_try).then_some(&Choice::Zstd);
        };
        self.verdicts[index..].rotate_left(1);
        let verdict = self.verdicts.last_mut()?;
        verdict.served_bytes += bytes;
        verdict.uncounted_bytes += bytes;
        verdict.sampled_fraction = f32::MAX;
        verdict.standing_choice(can_try)
    }

    /// Whether the stretch that the last choice was for came out like one that its verdict was tried on.
    pub fn expects(&self, key: Key, bytes: usize, coded_bytes: usize) -> bool {
        let fraction = coded_bytes as f32 / bytes as f32;
        let is_like = |&tried: &f32| is_within(TOLERANCE, tried, fraction);
        self.verdicts
            .last()
            .is_some_and(|verdict| verdict.key.is_like(key) && verdict.coded_fractions.iter().any(is_like))
    }

    /// The opposite of the last choice, if a verdict of the same key stands for it and is not due to be tried.
    pub fn rival_choice(&self, key: Key, bytes: usize) -> Option<&Choice> {
        self.verdicts[self.rival_index(key)?].standing_choice(self.can_try(bytes))
    }

    /// Makes that the last choice, if there is one.
    pub fn turn_to_rival(&mut self, key: Key) -> bool {
        let Some(index) = self.rival_index(key) else { return false };
        self.verdicts[index..].rotate_left(1);
        true
    }

    fn rival_index(&self, key: Key) -> Option<usize> {
        let latest = self.verdicts.last().filter(|latest| latest.key.is_like(key))?;
        self.verdicts
            .iter()
            .rposition(|verdict| verdict.key.is_like(key) && verdict.favours_columns() != latest.favours_columns())
    }

    /// Whether the stretch that the last choice was for repeats itself clearly more than those that were tried. It is
    /// counted only now and then, unless a rival has shown that such stretches come.
    pub fn finds_new_repeats<E>(&mut self, key: Key, count: impl FnOnce() -> Result<usize, E>) -> Result<bool, E> {
        let least_bytes = if self.rival_index(key).is_some() { 0 } else { UNCOUNTED_BYTES };
        let Some(verdict) = self.verdicts.last_mut().filter(|verdict| verdict.uncounted_bytes >= least_bytes) else {
            return Ok(false);
        };
        let are_new = count()? > verdict.repeat_count * 3 / 2 + repeats::PER_COPY / 2;
        if !are_new {
            verdict.uncounted_bytes = 0;
        }
        Ok(are_new)
    }

    /// How much of the stretch that the last choice was for is to be checked against zstd, if any.
    pub fn due_sample_bytes(&mut self, bytes: usize) -> Option<usize> {
        let unsampled_bytes = self.verdicts.last_mut()?.unsampled_bytes.as_mut()?;
        *unsampled_bytes += bytes;
        let sample_bytes = *unsampled_bytes / INPUT_BYTES_PER_SAMPLED_BYTE;
        if sample_bytes < LEAST_SAMPLE_BYTES {
            return None;
        }
        *unsampled_bytes = 0;
        Some(sample_bytes.min(bytes))
    }

    /// Whether that sample speaks against columns. The parts of some data differ widely, and say so in vain every time.
    pub fn heeds_sample(&mut self, sampled_fraction: f32, columns_fraction: f32) -> bool {
        self.verdicts.last_mut().is_some_and(|verdict| {
            verdict.sampled_fraction = sampled_fraction;
            sampled_fraction < columns_fraction.min(verdict.misleading_fraction / TOLERANCE)
        })
    }

    pub fn prefers_zstd(&self, shape: Shape) -> bool {
        self.verdicts
            .iter()
            .rfind(|verdict| verdict.key.shape == shape)
            .is_some_and(|verdict| verdict.choice == Choice::Zstd)
    }

    /// Weighs a trial with the earlier ones of its key, but for a rival's.
    pub fn record(&mut self, key: Key, trial: Trial) {
        self.budget_bytes -= INPUT_BYTES_PER_TRIED_BYTE * trial.bytes;
        let zstd_fraction = trial.zstd_bytes as f32 / trial.bytes as f32;
        let find = |fits: &dyn Fn(&Verdict) -> bool| {
            self.verdicts.iter().rposition(|verdict| verdict.key.is_like(key) && fits(verdict))
        };
        // One that agrees comes first, so rivals never turn into two of a kind, and a key has at most two verdicts.
        let index = find(&|verdict| verdict.favours_columns() == trial.favours_columns())
            .or_else(|| find(&|verdict| is_within(RIVAL_FACTOR, verdict.zstd_fraction, zstd_fraction)));
        let earlier = index.map(|index| self.verdicts.remove(index));
        let lead = trial.lead() + earlier.as_ref().map_or(0.0, |earlier| MEMORY * earlier.lead);
        let is_agreed = trial.favours_columns() == (lead > 0.0);
        let (coded_bytes, choice) = match trial.columns {
            Some((bytes, text_choices)) if lead > 0.0 => (bytes, Choice::Columns(text_choices)),
            _ => (trial.zstd_bytes, Choice::Zstd),
        };
        let fraction = coded_bytes as f32 / trial.bytes as f32;
        let agreeing_bytes = if is_agreed { trial.bytes } else { 0 };
        let is_narrow = choice != Choice::Zstd && coded_bytes as f32 > NARROW_LEAD * trial.zstd_bytes as f32;
        let unsampled_bytes = is_narrow.then_some(0);
        let coded_fractions = vec![fraction];
        let mut verdict = Verdict {
            // If its texture followed the trials, it would leave room behind it for ever more verdicts.
            key: earlier.as_ref().map_or(key, |earlier| earlier.key),
            choice,
            lead,
            zstd_fraction,
            coded_fractions,
            unsampled_bytes,
            sampled_fraction: f32::MAX,
            misleading_fraction: f32::MAX,
            repeat_count: trial.repeat_count,
            uncounted_bytes: 0,
            agreeing_bytes,
            served_bytes: 0,
        };
        if let Some(earlier) = earlier.filter(|earlier| is_agreed && (earlier.lead > 0.0) == (lead > 0.0)) {
            verdict.coded_fractions.extend(earlier.coded_fractions.into_iter().take(MAX_FRACTIONS - 1));
            verdict.misleading_fraction = earlier.misleading_fraction.min(earlier.sampled_fraction);
            verdict.repeat_count = verdict.repeat_count.max(earlier.repeat_count);
            verdict.agreeing_bytes += earlier.agreeing_bytes;
        }
        if self.verdicts.len() == MAX_VERDICTS {
            self.verdicts.remove(0);
        }
        self.verdicts.push(verdict);
    }

    pub fn can_try(&self, bytes: usize) -> bool {
        self.budget_bytes >= INPUT_BYTES_PER_TRIED_BYTE * bytes
    }
}

fn is_within(factor: f32, known: f32, value: f32) -> bool {
    (known / factor..=known * factor).contains(&value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_that_a_trial_has_belied_is_not_heeded_again() {
        let key = Key { shape: Shape::Plain, row_bits: 8, stretch_bits: 10, texture: Texture::default() };
        let narrow_win =
            || Trial { bytes: 1000, zstd_bytes: 100, repeat_count: 0, columns: Some((90, TextChoices::ALL_ZSTD)) };
        let mut verdicts = Verdicts::new();
        verdicts.record(key, narrow_win());
        assert!(!verdicts.heeds_sample(0.1, 0.09));
        assert!(verdicts.heeds_sample(0.05, 0.09));
        verdicts.record(key, narrow_win());
        assert!(!verdicts.heeds_sample(0.05, 0.09));
        assert!(verdicts.heeds_sample(0.04, 0.09));
    }

    /// Else it would never be renewed where two shuffles take turns, and each of the other's stretches would be tried.
    #[test]
    fn a_rival_that_is_due_to_be_tried_is_not_offered() {
        let key = Key { shape: Shape::Plain, row_bits: 8, stretch_bits: 10, texture: Texture::default() };
        let trial = |zstd_bytes| Trial {
            bytes: 1000,
            zstd_bytes,
            repeat_count: 0,
            columns: Some((500, TextChoices::ALL_ZSTD)),
        };
        let mut verdicts = Verdicts::new();
        verdicts.record(key, trial(100));
        verdicts.record(key, trial(900));
        assert_eq!(verdicts.rival_choice(key, 1000), Some(&Choice::Zstd));
        assert!(verdicts.turn_to_rival(key));
        assert_eq!(verdicts.choice_for(key, EARLY_LIFETIME_FACTOR * 1000), None);
        verdicts.record(key, trial(900));
        assert_eq!(verdicts.rival_choice(key, 1000), None);
    }

    #[test]
    fn one_shape_keeps_few_verdicts_whatever_its_trials_say() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut verdicts = Verdicts::new();
        for _ in 0..10_000 {
            // Up to half of it is zeros, which is two or three textures.
            let mut stretch = vec![1; 1000];
            stretch[..random.usize(..500)].fill(0);
            let key = Key { shape: Shape::Plain, row_bits: 8, stretch_bits: 10, texture: Texture::of(&stretch) };
            let columns = Some((500, TextChoices::ALL_ZSTD));
            verdicts.record(key, Trial { bytes: 1000, zstd_bytes: random.usize(200..900), repeat_count: 0, columns });
        }
        assert!(verdicts.verdicts.len() <= 6, "{}", verdicts.verdicts.len());
    }
}
