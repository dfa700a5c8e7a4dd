// The CPU's first pass over a sum of floats. Like a GPU's, it knows when it has lost nothing, and so settles ties.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "core/ops/reduce/goal.h"
#include "core/ops/reduce/mean.h"

namespace kl::cpu {

// The exact sum is within about `radius` of high + low.
struct BoundedSum {
  using Term = double;

  double high = 0;
  double low = 0;
  double radius = 0;
  double specials = 0;  // The sum of the terms that are not finite.

  void add(Term term, Term /*first*/, int64_t /*place*/) {
    specials += std::fabs(term) < HUGE_VAL ? 0 : term;
    radius += std::fabs(two_sum(low, two_sum(high, term)));
  }
  void merge(BoundedSum other) {
    specials += other.specials;
    const double lost = two_sum(low, two_sum(high, other.high));
    radius += other.radius + std::fabs(lost) + std::fabs(two_sum(low, other.low));
  }

  [[nodiscard]] bool settle(const Goal& goal, uint64_t& bits) const {
    if (goal.bytes == 4 && goal.kind == KL_REDUCE_SUM && low == 0 && radius == 0 && specials == 0) {
      bits = bits_of_float(static_cast<float>(high));
      return true;
    }
    return goal.bytes == 4 ? settle_as<float>(goal, bits) : settle_as<double>(goal, bits);
  }

 private:
  template <class Float>
  bool settle_as(const Goal& goal, uint64_t& bits) const {
    if (specials != 0) {
      bits = bits_of_float(canonical(static_cast<Float>(specials)));
      return true;
    }
    // The radius was rounded itself, and so are the ends.
    const double reach = radius == 0 ? 0 : (2 * radius) + (std::fabs(low) * 0x1p-51);
    return settle_quotient<Float>({high, low - reach}, {high, low + reach},
                                  goal.kind == KL_REDUCE_MEAN ? goal.count : 1, bits);
  }
};

// For a few thousand f32 terms, which a double mostly sums exactly. The sizes of the terms tell whether it has.
struct FloatRun {
  using Term = float;

  double sum = 0;
  uint32_t largest = 0;  // The bits of a magnitude.
  uint32_t least = 0;    // Likewise but negated, so that a zero never wins.

  void add(Term term, Term /*first*/, int64_t /*place*/) {
    const uint32_t magnitude = std::bit_cast<uint32_t>(term) & 0x7FFFFFFF;
    merge({term, magnitude, 0 - magnitude});
  }
  void merge(FloatRun other) {
    sum += other.sum;
    largest = other.largest > largest ? other.largest : largest;
    least = other.least > least ? other.least : least;
  }

  // Every partial sum is a multiple of the least term's last place, which is at least 2^-24 of that term.
  [[nodiscard]] bool is_exact(double terms) const {
    return (largest < LayoutOf<float>::kInfinity) &
           (terms * std::bit_cast<float>(largest) <= 0x1p29 * std::bit_cast<float>(0 - least));
  }
  [[nodiscard]] BoundedSum bounded(int64_t terms, int64_t depth) const {
    if (largest >= LayoutOf<float>::kInfinity) return {.specials = sum};
    const double most = static_cast<double>(terms) * std::bit_cast<float>(largest);
    return {.high = sum,
            .radius = is_exact(static_cast<double>(terms)) ? 0 : static_cast<double>(depth) * most * 0x1p-53};
  }
};

}  // namespace kl::cpu
