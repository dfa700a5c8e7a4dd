// Exact sums in fixed point, on vectors of doubles, for terms whose size is roughly known. They take a third of the
// additions of a Lossless sum.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/ops/dot/exact_sum.h"
#include "cpu/ops/dot/dot_sums.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

// Two words, each of which starts in the middle of a binade. While a word stays there, its last place is fixed, so one
// subtraction tells exactly how much of a term it took. `high` takes what it can, and `low` the rest, which is the
// error of one addition and so a double. That is at most half of the last place of `high`, so kMostTerms of them keep
// `low` in its binade. The sum is therefore exact unless `high` left its own, or `low` did not take all of a rest.
class FixedSum {
 public:
  using V = hn::Vec<Doubles>;

  static constexpr int64_t kMostTerms = 512;  // In each lane.

  // For terms of up to about 2^exponent, which is far from the ends of a double's range.
  HWY_INLINE explicit FixedSum(int exponent)
      : high_unit_(std::ldexp(1.0, exponent + kHeadroom - 52)),
        low_unit_(high_unit_ * (2 * kMostTerms) * 0x1p-52),
        start_(middle(high_unit_)),
        high_(start_),
        low_(middle(low_unit_)) {}

  // The product must be exact, so that it does not matter whether it is fused.
  HWY_INLINE void add(V x, V y) {
    const V high = hn::MulAdd(x, y, high_);
    const V rest = hn::MulAdd(x, y, hn::Sub(high_, high));
    const V low = hn::Add(low_, rest);
    moved_ = hn::Or(moved_, hn::Xor(high, start_));
    lost_ = hn::Or(lost_, hn::Xor(hn::Sub(low, low_), rest));
    high_ = high;
    low_ = low;
  }

  // The product need not be exact. Its error goes to `errors`, which is for terms 2^53 times smaller.
  HWY_INLINE void add(V x, V y, FixedSum& errors) {
    const V product = hn::Mul(x, y);
    const V one = hn::Set(Doubles(), 1);
    add(product, one);
    errors.add(fused(x, y, hn::Neg(product)), one);
    // Of the products whose error underflows, only those that round to zero would fit in the words.
    lost_ = hn::Or(lost_, hn::IfThenElseZero(hn::Eq(product, hn::Zero(Doubles())), hn::Min(hn::Abs(x), hn::Abs(y))));
  }

  [[nodiscard]] HWY_INLINE bool is_exact() const {
    const auto faults = hn::Or(hn::ShiftRight<52>(hn::BitCast(Integers(), moved_)), hn::BitCast(Integers(), lost_));
    return hn::AllTrue(Integers(), hn::Eq(faults, hn::Zero(Integers())));
  }

  HWY_INLINE void add_to(ExactSum<double>& total) const {
    add_word(total, high_, high_unit_);
    add_word(total, low_, low_unit_);
  }

 private:
  using Integers = hn::RebindToSigned<Doubles>;

  // Bits for the number of terms, and for some that are larger than expected.
  static constexpr int kHeadroom = 13;

  static HWY_INLINE V middle(double unit) { return hn::Set(Doubles(), 0x1.8p52 * unit); }

  // Within a binade, the bits of a double count its units.
  static HWY_INLINE void add_word(ExactSum<double>& total, V word, double unit) {
    const int64_t units =
        hn::ReduceSum(Integers(), hn::Sub(hn::BitCast(Integers(), word), hn::BitCast(Integers(), middle(unit))));
    add_units(total, units, unit);
  }

  static HWY_NOINLINE void add_units(ExactSum<double>& total, int64_t units, double unit) {
    total.add_product(static_cast<double>(units >> 32), 0x1p32 * unit);
    total.add_product(static_cast<double>(units & UINT32_MAX), unit);
  }

  double high_unit_, low_unit_;
  V start_, high_, low_;
  V moved_ = hn::Zero(Doubles());
  V lost_ = hn::Zero(Doubles());
};

// Adds the products of `n` terms to `total`, at a scale that the first of them choose. Returns false, having added
// nothing, if that is not exact. for_each(count, visit) calls visit(chain, x, y) for vectors of the first `count`
// terms' factors, with a chain of 0 or 1. No lane may get more than kMostTerms.
template <bool kExactProducts, class ForEach>
HWY_INLINE bool add_in_fixed_point(ExactSum<double>& total, int64_t n, const ForEach& for_each) {
  using V = FixedSum::V;
  constexpr int64_t kSampled = 64;
  V sizes = hn::Zero(Doubles());
  for_each(std::min(n, kSampled),
           [&](int /*chain*/, V x, V y) HWY_ATTR { sizes = hn::Max(sizes, hn::Abs(hn::Mul(x, y))); });
  const double largest = hn::ReduceMax(Doubles(), sizes);
  if (!(largest > 0x1p-800 && largest < 0x1p800)) return false;

  // The second sum is another chain, or else takes the products' errors.
  FixedSum first(std::ilogb(largest));
  FixedSum second(std::ilogb(largest) - (kExactProducts ? 0 : 53));
  for_each(n, [&](int chain, V x, V y) HWY_ATTR {
    if constexpr (kExactProducts) {
      (chain == 0 ? first : second).add(x, y);
    } else {
      first.add(x, y, second);
    }
  });
  if (!first.is_exact() || !second.is_exact()) return false;
  first.add_to(total);
  second.add_to(total);
  return true;
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
