// Finds a common divisor, and divides by it with one multiplication a value.
#pragma once

#include "../warp.cuh"

template <class U>
struct ExactDivisor {
  U inverse;  // Of the divisor's odd part, modulo the range of U.
  u32 shift;

  DEVICE static ExactDivisor of(U divisor) {
    const u32 shift = trailing_zeros(divisor);
    const U odd = divisor >> shift;
    U inverse = 3 * odd ^ 2;  // Right in 5 bits, and each of Newton's steps doubles that.
#pragma unroll
    for (u32 bits = 5; bits < 8 * sizeof(U); bits *= 2) inverse *= 2 - odd * inverse;
    return {inverse, shift};
  }

  // For a value that is no multiple, the result exceeds every true quotient.
  DEVICE U divide(U value) const { return rotate_right(value * inverse); }

 private:
  DEVICE u32 rotate_right(u32 bits) const { return funnel_right(bits, bits, shift); }
  DEVICE u64 rotate_right(u64 bits) const { return bits >> shift | bits << (-shift & 63); }
};

// Whether one small prime divides every lane's value. The units of real data all have one, and asking is far cheaper
// than Euclid's algorithm. Called by all 32 lanes; valid in every lane.
template <class U>
DEVICE bool share_a_small_prime(U value) {
  const auto divides_all = [&](u32 prime) {
    return !any_lane(value * ExactDivisor<U>::of(prime).inverse > ~U(0) / prime);
  };
  return !any_lane(value % 2 != 0) || divides_all(3) || divides_all(5) || divides_all(7);
}

// The greatest common divisor of `divisor`, which is the same in every lane and not 0, and every lane's `value`.
// The least of 32 remainders shrinks about 32 times a round. Called by all 32 lanes; valid in every lane.
template <class U>
DEVICE U warp_gcd(U divisor, U value) {
  while (divisor > 1) {
    const U remainder = value % divisor;
    const U least = warp_min<U>(remainder - 1) + 1;  // Passes over zeros, unless all are.
    if (least == 0) break;
    value = remainder == least ? divisor : remainder;
    divisor = least;
  }
  return divisor;
}
