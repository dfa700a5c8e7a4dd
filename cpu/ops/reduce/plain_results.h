// The results that nearly all short rows have, found with no branch, so that a loop over many becomes vector code.
// Each sets `bits` as the partial's settle() would and returns true, or else returns false.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "core/ops/reduce/goal.h"
#include "core/ops/reduce/partials.h"
#include "cpu/ops/reduce/float_sums.h"
#include "cpu/ops/reduce/wrapping_sum.h"

namespace kl::cpu {

template <class Key>
bool plain_result(Extreme<Key> best, const Goal& goal, uint64_t& bits) {
  const KeyFormat& keys = goal.keys;
  const uint64_t key = best.key ^ keys.flip;
  const bool is_negative_float = (keys.infinity != 0) & ((key & keys.sign) == 0);
  const bool wants_place = (goal.kind == KL_REDUCE_ARGMIN) | (goal.kind == KL_REDUCE_ARGMAX);
  const uint64_t element = key ^ (is_negative_float ? keys.ones : keys.sign);
  bits = wants_place ? static_cast<uint64_t>(best.place) : element;
  return (keys.infinity == 0) | (best.key != keys.ones);
}

inline bool plain_result(WrappingSum sum, const Goal& goal, uint64_t& bits) { return sum.settle(goal, bits); }

// For a whole row of at most 2^28 terms. A quotient that is rounded twice is right unless the first rounding made a
// tie.
inline bool plain_result(FloatRun run, const Goal& goal, uint64_t& bits) {
  constexpr uint64_t kHalfPlace = uint64_t{1} << 28;
  const auto count = static_cast<double>(static_cast<int32_t>(goal.count));
  const double divisor = goal.kind == KL_REDUCE_MEAN ? count : 1;
  const double quotient = run.sum / divisor;
  const bool is_tie = std::bit_cast<uint64_t>(quotient) % (2 * kHalfPlace) == kHalfPlace;
  const bool is_normal = (quotient == 0) | (std::fabs(quotient) >= 0x1p-126);
  bits = bits_of_float(static_cast<float>(quotient));
  return run.is_exact(count) & is_normal & (!is_tie | (quotient * divisor == run.sum));
}

// For terms of f64.
inline bool plain_result(BoundedSum sum, const Goal& goal, uint64_t& bits) {
  const DoublePair total = DoublePair{sum.high, sum.low}.normalised();
  const bool is_plain = (sum.radius == 0) & (sum.specials == 0) &
                        ((total.high == 0) | ((std::fabs(total.high) > 0x1p-900) & (std::fabs(total.high) < 0x1p1000)));
  bits = bits_of_float(total.high);
  if (goal.kind != KL_REDUCE_MEAN) return is_plain;
  const Quotient mean = quotient_of(total, static_cast<double>(static_cast<int32_t>(goal.count)));
  bits = bits_of_float(mean.head + (mean.tail - mean.slack));
  return is_plain & (bits == bits_of_float(mean.head + (mean.tail + mean.slack)));
}

}  // namespace kl::cpu
