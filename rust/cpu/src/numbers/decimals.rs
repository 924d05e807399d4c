//! Floats that are integers divided by a power of ten, and the exceptions that are not.

use shufflepack_format::tile::{MAX_EXCEPTIONS, MAX_EXPONENT, Numbers, TileHeader};
use shufflepack_format::{Encodings, Kind, Result, ensure_intact};

use super::{SAMPLE_SIZE, Workspace, sample_of};
use crate::simd::{marked, vectorised};
use crate::words::{WordReader, WordWriter};

/// 1.5 * 2^52. Adding it rounds a double to an integer, which is then in the low 52 bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// A float as its little-endian bytes.
trait Float: Copy + PartialEq + AsRef<[u8]> {
    /// Past this a number is no shorter than the float's own bits.
    const LIMIT: f64;
    fn widen(self) -> f64;
    fn narrow(value: f64) -> Self;
}

impl Float for [u8; 4] {
    const LIMIT: f64 = (1u64 << 23) as f64;
    fn widen(self) -> f64 {
        f32::from_le_bytes(self).into()
    }
    fn narrow(value: f64) -> Self {
        (value as f32).to_le_bytes()
    }
}

impl Float for [u8; 8] {
    const LIMIT: f64 = (1u64 << 50) as f64;
    fn widen(self) -> f64 {
        f64::from_le_bytes(self)
    }
    fn narrow(value: f64) -> Self {
        value.to_le_bytes()
    }
}

#[derive(Clone, Copy)]
struct PowerOfTen(f64);

impl PowerOfTen {
    fn of(exponent: u8) -> PowerOfTen {
        PowerOfTen(10u64.pow(exponent.into()) as f64)
    }

    /// The float that the low 52 bits of `number` stand for.
    #[inline(always)]
    fn decode<F: Float>(self, number: u64) -> F {
        let low_52_bits = number.wrapping_add(1 << 51) & ((1 << 52) - 1);
        F::narrow((f64::from_bits(ROUNDER.to_bits() - (1 << 51) + low_52_bits) - ROUNDER) / self.0)
    }

    /// The number that stands for `float`, if one does.
    #[inline(always)]
    fn encode<F: Float>(self, float: F) -> Option<u64> {
        let scaled = float.widen() * self.0;
        let rounded = scaled + ROUNDER;
        let is_exact = (scaled.abs() < F::LIMIT) & (F::narrow((rounded - ROUNDER) / self.0) == float);
        is_exact.then_some(rounded.to_bits().wrapping_sub(ROUNDER.to_bits()))
    }
}

/// The exponent that makes a sample smallest, unless too many would be exceptions.
#[inline(always)]
fn choose_exponent<F: Float>(floats: &[F]) -> Option<u8> {
    // In bits for the whole sample. A decimal digit takes 3.3 bits of every value.
    const DIGIT_COST: usize = SAMPLE_SIZE * 10 / 3;
    const MOST_EXCEPTIONS: usize = 6;
    let sample = sample_of(floats);
    let (mut best, mut best_cost) = (None, usize::MAX);
    for exponent in 0..=MAX_EXPONENT {
        let (power, digits_cost) = (PowerOfTen::of(exponent), usize::from(exponent) * DIGIT_COST);
        if digits_cost >= best_cost {
            break;
        }
        // A quarter at a time, which is vector code and still gives up early on a wrong exponent.
        let mut exceptions = 0;
        for quarter in sample.as_chunks::<{ SAMPLE_SIZE / 4 }>().0 {
            exceptions += quarter.iter().map(|&float| usize::from(power.encode(float).is_none())).sum::<usize>();
            if exceptions > MOST_EXCEPTIONS {
                break;
            }
        }
        let cost = digits_cost + exceptions * (32 + 8 * size_of::<F>());
        if exceptions <= MOST_EXCEPTIONS && cost < best_cost {
            (best, best_cost) = (Some(exponent), cost);
        }
    }
    best
}

/// Appends the values' numbers and exceptions, or nothing if they are not decimals.
pub fn encode(
    workspace: &mut Workspace,
    kind: Kind,
    values: &[u8],
    tail_bytes: u8,
    output: &mut Vec<u8>,
) -> Option<TileHeader> {
    match kind {
        _ if !workspace.allowed.has(Encodings::DECIMALS) => None,
        Kind::Float32 => encode_floats(workspace, values.as_chunks::<4>().0, tail_bytes, output),
        Kind::Float64 => encode_floats(workspace, values.as_chunks::<8>().0, tail_bytes, output),
        _ => None,
    }
}

fn encode_floats<F: Float>(
    workspace: &mut Workspace,
    floats: &[F],
    tail_bytes: u8,
    output: &mut Vec<u8>,
) -> Option<TileHeader> {
    let simd = workspace.simd;
    let exponent = vectorised!(simd, choose_exponent(floats))?;
    let power = PowerOfTen::of(exponent);
    let slots = workspace.wide.iter_mut().zip(&mut workspace.high).zip(floats);
    vectorised!(simd, {
        slots.for_each(|((number, is_exception), &float)| {
            let encoded = power.encode(float);
            (*number, *is_exception) = (encoded.unwrap_or(0), encoded.is_none().into());
        })
    });
    let exceptions = simd.mark_outside(&workspace.high, floats.len(), 0, 0);
    let exception_count = Some(simd.count_marks(&exceptions)).filter(|&count| count <= MAX_EXCEPTIONS)? as u8;

    let numbers = workspace.encode_wide(floats.len(), output);
    for index in marked(&exceptions) {
        output.put_word(index as u32);
        output.extend_from_slice(floats[index].as_ref());
    }
    Some(TileHeader::Decimals { tail_bytes, numbers, exponent, exception_count })
}

pub fn decode(
    workspace: &mut Workspace,
    kind: Kind,
    reader: &mut WordReader,
    numbers: Numbers,
    exponent: u8,
    values: &mut [u8],
) -> Result<()> {
    let power = PowerOfTen::of(exponent);
    match kind {
        Kind::Float32 => workspace.decode::<4>(reader, numbers, values, |number, value| *value = power.decode(number)),
        _ => workspace.decode::<8>(reader, numbers, values, |number, value| *value = power.decode(number)),
    }
}

pub fn read_exceptions(kind: Kind, reader: &mut WordReader, exception_count: u8, values: &mut [u8]) -> Result<()> {
    let (float_bytes, mut least_index) = (kind.value_bytes(), 0);
    for _ in 0..exception_count {
        let index = reader.word()? as usize;
        let in_order = (least_index..values.len() / float_bytes).contains(&index);
        ensure_intact!(in_order, "an exception for value {index} is out of order");
        values[index * float_bytes..][..float_bytes].copy_from_slice(reader.padded(float_bytes)?);
        least_index = index + 1;
    }
    Ok(())
}
