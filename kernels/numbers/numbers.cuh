// Numbers as base + step * code, with zero perhaps kept apart and the codes in one plane or two.
// Everything here is called by all 32 lanes, and is valid in every lane.
#pragma once

#include "decode_plane.cuh"
#include "divisor.cuh"
#include "encode_plane.cuh"
#include "values.cuh"

struct Scale {
  i64 base;
  u64 step;
  bool zero_apart;

  DEVICE static Scale identity() { return {0, 1, false}; }

  DEVICE u32 words() const {
    if (base == 0 && step == 1) return 0;
    return base == i32(base) && step == u32(step) ? 1 : 2;
  }

  template <class U>
  DEVICE U apply(U code) const {
    return zero_apart && code == 0 ? 0 : U(base) + U(step) * code;
  }
};

// The range without the zero that is one of its ends.
template <class T>
DEVICE Range<T> range_without_zero(Values<T> values, Range<T> range) {
  using U = typename Values<T>::Unsigned;
  // Flipping turns negative values into positive ones in the same order of size, and zero into the largest.
  const U flip = range.min == 0 ? 0 : ~U(0), before = range.min == 0;
  U nearest = ~U(0);
  values.for_each([&](T value) { nearest = smaller<U>(nearest, (value ^ flip) - before); });
  const T end = (warp_min(nearest) + before) ^ flip;
  return range.min == 0 ? Range<T>{end, range.max} : Range<T>{range.min, end};
}

// A common divisor of the values' distances from `range.min`, passing over zeros outside the range.
template <class T>
DEVICE auto common_step(Values<T> values, Range<T> range, bool skips_zero) {
  using U = typename Values<T>::Unsigned;
  const auto distance = [&](T value) { return skips_zero && value == 0 ? 0 : U(value) - U(range.min); };
  U witness = distance(values[sample_index(values.count)]), step = span(range);
  if (step == 0 || !share_a_small_prime(witness)) return U(1);
  // The sample proposes a step. Values that it does not divide become the witnesses for the next, smaller one.
  do {
    step = warp_gcd(step, witness);
    if (step == 1) break;
    const auto divisor = ExactDivisor<U>::of(step);
    const U most = divisor.divide(span(range));
    witness = 0;
    values.for_each([&](T value) { witness = divisor.divide(distance(value)) > most ? distance(value) : witness; });
  } while (any_lane(witness != 0));
  return step;
}

struct Scaled {
  Scale scale;
  bool two_planes;
  Range<i32> codes;  // If one plane holds them.
};

// Replaces the values by their codes.
template <class T>
DEVICE Scaled scale_values(Values<T> values, Allowed allowed) {
  using U = typename Values<T>::Unsigned;
  const Range<T> whole = values.range();
  // The slots under nulls hold zero, which may lie far from the rest.
  const bool zero_apart = allowed.zero() && span(whole) > 1 && (whole.min == 0 || whole.max == 0);
  const Range<T> range = zero_apart ? range_without_zero(values, whole) : whole;
  const U step = allowed.divisor() ? common_step(values, range, zero_apart) : 1;
  const bool saves_bits = step > 1 || (zero_apart && bit_width(span(range) + 1) < bit_width(span(whole)));
  if (!saves_bits && !Values<T>::kWide) return {Scale::identity(), false, {i32(whole.min), i32(whole.max)}};

  const auto divisor = ExactDivisor<U>::of(step);
  const auto code_of = [&](T value) -> U {
    return zero_apart && value == 0 ? 0 : divisor.divide(U(value) - U(range.min)) + zero_apart;
  };
  values.transform(code_of);
  const i64 base = u64(i64(range.min)) - (zero_apart ? step : 0);
  const u64 largest = code_of(range.max);
  return {{base, step, zero_apart}, largest >> 31 != 0, {0, i32(largest)}};
}

// Encodes the `count` values in `space`, and leaves it in disorder.
DEVICE Numbers encode_numbers(WordWriter& writer, ValueSpace& space, u32 count, bool is_wide, Allowed allowed) {
  const Scaled scaled =
      is_wide ? scale_values(Values<i64>{space, count}, allowed) : scale_values(Values<i32>{space, count}, allowed);
  const Scale scale = scaled.scale;
  const Numbers numbers{scale.words(), scale.zero_apart, scaled.two_planes};
  for (u32 word = 0; word < numbers.scale_words; ++word) writer.put(u64(scale.base) >> 32 * word);
  for (u32 word = 0; word < numbers.scale_words; ++word) writer.put(scale.step >> 32 * word);

  Range<i32> range = scaled.codes;
#pragma unroll 1
  for (u32 index = 0; index <= numbers.two_planes; ++index) {
    Plane& plane = index == 0 ? space.low : space.high;
    if (numbers.two_planes) {
      Row row = plane.load_row();
      range = range_of(row, count);
    }
    encode_plane(writer, plane, count, range, allowed);
  }
  return numbers;
}

struct DecodedNumbers {
  bool is_sound;
  bool is_wide;  // The high plane holds their high halves.
};

// Decodes `count` numbers into `space`. Only their low 32 bits are right unless `needs_64_bits`.
DEVICE DecodedNumbers decode_numbers(WordReader& reader, ValueSpace& space, u32 count, Numbers numbers,
                                     bool needs_64_bits) {
  Scale scale{0, 1, numbers.zero_apart};
  if (numbers.scale_words == 1) {
    scale.base = i32(reader.next());
    scale.step = reader.next();
  } else if (numbers.scale_words == 2) {
    scale.base = reader.next();
    scale.base |= u64(reader.next()) << 32;
    scale.step = reader.next();
    scale.step |= u64(reader.next()) << 32;
  }
  bool is_sound = numbers.scale_words <= 2;
#pragma unroll 1
  for (u32 index = 0; is_sound && index <= numbers.two_planes; ++index) {
    is_sound = decode_plane(reader, index == 0 ? space.low : space.high, count);
  }
  if (!is_sound || numbers.scale_words == 0) return {is_sound, numbers.two_planes};

  if (numbers.two_planes) {
    Values<i64>{space, count}.transform([&](i64 code) { return scale.apply<u64>(code); });
  } else if (needs_64_bits) {
    Values<i32>{space, count}.transform([&](i32 code) { return scale.apply<u64>(code); });
  } else {
    Values<i32>{space, count}.transform([&](i32 code) { return scale.apply<u32>(code); });
  }
  return {true, numbers.two_planes || needs_64_bits};
}
