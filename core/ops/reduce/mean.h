// From bounds on an exact sum to the correctly rounded sum or mean, as dot_bounds.h does for dot.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/base/floats.h"
#include "core/ops/dot/dot_bounds.h"

namespace kl {

// The exact sum of two doubles.
struct DoublePair {
  double high = 0;
  double low = 0;

  // Then `high` is the sum, rounded.
  [[nodiscard]] KL_HOST_DEVICE DoublePair normalised() const {
    DoublePair pair = *this;
    pair.low = two_sum(pair.high, low);
    return pair;
  }
};

template <class Float>
KL_HOST_DEVICE uint64_t bits_of_float(Float value) {
  return bits_as<typename LayoutOf<Float>::Bits>(value);
}

// The bits of the pair, rounded once.
template <class Float>
KL_HOST_DEVICE uint64_t rounded_bits(DoublePair pair) {
  pair = pair.normalised();
  auto bits = bits_as<uint64_t>(pair.high);
  if constexpr (sizeof(Float) == 8) return bits;
  // An odd double is no midpoint of floats, so the odd neighbour on the side of the true value rounds as that does.
  if (pair.low != 0 && (bits & 1) == 0) bits = (pair.low < 0) == (pair.high < 0) ? bits + 1 : bits - 1;
  return bits_of_float(static_cast<float>(bits_as<double>(bits)));
}

// The exact value is within `slack` of head + tail.
struct Quotient {
  double head, tail, slack;
};

// For a normalised pair that is far from the ends of a double's range, and a whole number.
KL_HOST_DEVICE Quotient quotient_of(DoublePair sum, double divisor) {
  // The remainder of a rounded quotient is a double, so each fma is exact.
  const double head = sum.high / divisor;
  double remainder = fma(-head, divisor, sum.high);
  const double lost = two_sum(remainder, sum.low);
  const double tail = remainder / divisor;
  return {head, tail, lost == 0 && fma(-tail, divisor, remainder) == 0 ? 0 : (fabs(tail) * 0x1p-50) + 0x1p-1020};
}

// Sets `bits` to the pair over a whole number, and returns whether they are certain to be correctly rounded.
template <class Float>
KL_HOST_DEVICE bool round_quotient(DoublePair sum, double divisor, uint64_t& bits) {
  sum = sum.normalised();
  bits = 0;
  if (sum.high == 0) return true;
  if (!(fabs(sum.high) > 0x1p-900 && fabs(sum.high) < 0x1p1000)) return false;
  if (divisor == 1) {
    bits = rounded_bits<Float>(sum);
    return true;
  }
  const Quotient quotient = quotient_of(sum, divisor);
  bits = rounded_bits<Float>({quotient.head, quotient.tail - quotient.slack});
  return bits == rounded_bits<Float>({quotient.head, quotient.tail + quotient.slack});
}

// Given lower <= sum <= upper.
template <class Float>
KL_HOST_DEVICE bool settle_quotient(DoublePair lower, DoublePair upper, int64_t divisor, uint64_t& bits) {
  if (!round_quotient<Float>(lower, static_cast<double>(divisor), bits)) return false;
  if (lower.high == upper.high && lower.low == upper.low) return true;
  uint64_t other = 0;
  return round_quotient<Float>(upper, static_cast<double>(divisor), other) && other == bits;
}

}  // namespace kl
