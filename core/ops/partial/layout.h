// From an exact sum to the words of a partial, whose layout kernlet.h freezes.
#pragma once

#include <kernlet.h>

#include <cstdint>

#include "core/base/portable.h"
#include "core/ops/dot/exact_sum.h"

namespace kl::partial {

// It holds the products of every dtype.
using Total = ExactSum<double>;

inline constexpr int kPlusInfinities = Total::kLimbs;
inline constexpr int kMinusInfinities = Total::kLimbs + 1;
inline constexpr int kCount = Total::kLimbs + 2;
static_assert(kCount + 1 == KL_PARTIAL_LENGTH && Total::kUnitExponent == -2148);

// Adds `sum`, which it carries, to a carried total.
template <class Float>
KL_HOST_DEVICE void add_to(Total& total, ExactSum<Float>& sum) {
  constexpr int kShift = ExactSum<Float>::kUnitExponent - Total::kUnitExponent;
  static_assert(kShift % 32 < 31);
  sum.carry();
  KL_UNROLL_BY(4)
  for (int i = 0; i < ExactSum<Float>::kLimbs; ++i)
    total.limbs[(kShift / 32) + i] += sum.limbs[i] * (int64_t{1} << (kShift % 32));
  total.specials |= sum.specials;
  total.carry();
}

// One word of the partial of a carried total.
KL_HOST_DEVICE int64_t word_of(const Total& total, int index) {
  if (index < Total::kLimbs) return total.specials == 0 ? total.limbs[index] : 0;
  if (index == kCount) return 1;
  return (total.specials & (index == kPlusInfinities ? Total::kSawPlusInfinity : Total::kSawMinusInfinity)) != 0 ? 1
                                                                                                                 : 0;
}

}  // namespace kl::partial
