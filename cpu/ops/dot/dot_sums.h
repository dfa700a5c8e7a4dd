// The ways to sum products in doubles, each of which knows how wrong it can be. Every lane of a vector sums on its own.
//
// In the proofs u = 2^-53. A rounded sum r differs from the exact one by at most u |r|, and not at all if it is
// subnormal. `slack` adds up magnitudes and is rounded too, but along any path through fewer than 2^50 additions it
// loses less than an eighth of its value.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/ops/dot/dot_bounds.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

using Doubles = hn::ScalableTag<double>;

inline constexpr double kRoundoff = 0x1p-53;

// The sum is about that of its parts, largest first. What `slack` says of the difference depends on the method. V is a
// vector of doubles, or one double.
template <class Method, class V>
struct Sum {
  V parts[Method::kParts];
  V slack;

  // The sum made of function(v) for each member v.
  template <class Function>
  HWY_INLINE auto map(const Function& function) const {
    Sum<Method, decltype(function(slack))> mapped;
    HWY_UNROLL(4)
    for (int i = 0; i < Method::kParts; ++i) mapped.parts[i] = function(parts[i]);
    mapped.slack = function(slack);
    return mapped;
  }

  // The sum made of function(v, w) for each member v, and the same member w of the other.
  template <class Function>
  HWY_INLINE Sum zip(const Sum& other, const Function& function) const {
    Sum zipped;
    HWY_UNROLL(4)
    for (int i = 0; i < Method::kParts; ++i) zipped.parts[i] = function(parts[i], other.parts[i]);
    zipped.slack = function(slack, other.slack);
    return zipped;
  }
};

template <class Method, class D>
HWY_INLINE auto empty_sum(D d) {
  return Sum<Method, double>{}.map([d](double /*zero*/) HWY_ATTR { return hn::Zero(d); });
}

// The vector form of two_sum.
template <class V>
HWY_INLINE V add_with_error(V& sum, V term) {
  const V before = sum;
  sum = hn::Add(before, term);
  const V term_part = hn::Sub(sum, before);
  return hn::Add(hn::Sub(before, hn::Sub(sum, term_part)), hn::Sub(term, term_part));
}

// For f32, f16 and bf16, whose products are exact in double, never subnormal there, and far from overflowing.
//
// The only errors are those of the additions to the total, and `slack` is the sum of the magnitudes of their results.
// So the total is within 8/7 u slack of the exact sum. Computing total -+ bound errs by u (|total| + bound) more, and
// |total| <= slack, so bound = 4 u slack leaves the exact sum between the computed ends.
struct Plain {
  static constexpr int kParts = 1;

  template <class V>
  static HWY_INLINE void add(Sum<Plain, V>& sum, V x, V y) {
    sum.parts[0] = hn::MulAdd(x, y, sum.parts[0]);  // Fused or not, the product is exact.
    sum.slack = hn::Add(sum.slack, hn::Abs(sum.parts[0]));
  }

  template <class V>
  static HWY_INLINE void merge(Sum<Plain, V>& sum, const Sum<Plain, V>& other) {
    sum.parts[0] = hn::Add(sum.parts[0], other.parts[0]);
    sum.slack = hn::Add(hn::Add(sum.slack, other.slack), hn::Abs(sum.parts[0]));
  }

  static HWY_INLINE bool round(const Sum<Plain, double>& sum, int64_t /*terms*/, float& result) {
    const double total = sum.parts[0];
    const double bound = std::isfinite(total) ? 4 * kRoundoff * sum.slack : 0;
    return settle(total - bound, total + bound, result);
  }

  // The same for a vector, in fewer steps. It settles no zero and no NaN.
  template <class V, class Floats>
  static HWY_INLINE auto round_ordinary(const Sum<Plain, V>& sum, Floats& results) {
    const hn::DFromV<Floats> floats;
    const V bound = hn::Mul(sum.slack, hn::Set(hn::DFromV<V>(), 4 * kRoundoff));
    results = hn::DemoteTo(floats, hn::Sub(sum.parts[0], bound));
    return hn::AndNot(hn::Eq(results, hn::Zero(floats)),
                      hn::Eq(results, hn::DemoteTo(floats, hn::Add(sum.parts[0], bound))));
  }
};

// For f64, with two parts: a head and a tail. A product is split into its rounded value, which goes to the head, and
// its rounding error. That error and what the addition to the head lost, both exact, are added up to some t, and t to
// the tail.
//
// Those two additions err by at most u |t| + u |new tail|, where |t| <= |old tail| + (1 + u) |new tail|. `slack` is the
// sum of the magnitudes of all the tails, so the errors total less than 3.5 u slack. Computing tail -+ bound errs by
// u (|tail| + bound) more, and |tail| <= slack, so 8 u slack covers both. If a product's error underflows, it is off by
// at most 2^-1075, and so is 8 u slack: 2^-1022 a term covers that with no slow subnormal arithmetic. An overflow
// anywhere leaves an infinity or a NaN in the tail or in `slack`, which settles nothing.
struct Compensated {
  static constexpr int kParts = 2;

  template <class V>
  static HWY_INLINE void add(Sum<Compensated, V>& sum, V x, V y) {
    const V product = hn::Mul(x, y);
    add_pair(sum, product, fused(x, y, hn::Neg(product)));
  }

  template <class V>
  static HWY_INLINE void merge(Sum<Compensated, V>& sum, const Sum<Compensated, V>& other) {
    sum.slack = hn::Add(sum.slack, other.slack);
    add_pair(sum, other.parts[0], other.parts[1]);
  }

  static HWY_INLINE bool round(const Sum<Compensated, double>& sum, int64_t terms, double& result) {
    const auto [head, tail] = sum.parts;
    const double bound = (8 * kRoundoff * sum.slack) + (static_cast<double>(terms) * 0x1p-1022);
    return settle(head, tail - bound, tail + bound, result);
  }

 private:
  template <class V>
  static HWY_INLINE void add_pair(Sum<Compensated, V>& sum, V large, V small) {
    auto& [head, tail] = sum.parts;
    tail = hn::Add(tail, hn::Add(add_with_error(head, large), small));
    sum.slack = hn::Add(sum.slack, hn::Abs(tail));
  }
};

// Each part takes what the additions to the part before it lose, so together they hold the sum exactly, unless the
// products' magnitudes lie very far apart. `slack` gathers the bits of whatever the last part loses, so it equals zero
// only while the sum is exact. An overflow or a non-finite input leaves a NaN there.
template <bool kExactProducts>
struct Lossless {
  static constexpr int kParts = kExactProducts ? 2 : 4;

  template <class V>
  static HWY_INLINE void add(Sum<Lossless, V>& sum, V x, V y) {
    const V product = hn::Mul(x, y);
    add_from(0, sum, product);
    if constexpr (!kExactProducts) {
      add_from(1, sum, fused(x, y, hn::Neg(product)));
      // Below 2^-968 a product may have bits under the smallest subnormal. It is exact if a factor is zero.
      const auto tiny = hn::Lt(hn::Abs(product), hn::Set(hn::DFromV<V>(), 0x1p-968));
      sum.slack = hn::Or(sum.slack, hn::IfThenElseZero(tiny, hn::Min(hn::Abs(x), hn::Abs(y))));
    }
  }

  template <class V>
  static HWY_INLINE void merge(Sum<Lossless, V>& sum, const Sum<Lossless, V>& other) {
    sum.slack = hn::Or(sum.slack, other.slack);
    HWY_UNROLL(4)
    for (int i = 0; i < kParts; ++i) add_from(i, sum, other.parts[i]);
  }

  static bool is_exact(const Sum<Lossless, double>& sum) { return sum.slack == 0; }

  // Succeeds if the first two parts hold the whole sum.
  template <class Float>
  static bool round(const Sum<Lossless, double>& sum, Float& result) {
    if (!is_exact(sum) || std::any_of(sum.parts + 2, sum.parts + kParts, [](double part) { return part != 0; })) {
      return false;
    }
    double total = sum.parts[0];
    const double lost = two_sum(total, sum.parts[1]);
    if (sizeof(Float) < sizeof(double) && lost != 0) {
      // Rounding to odd keeps the side of every float, and of every midpoint, that the exact sum is on.
      const uint64_t toward_zero = bits_as<uint64_t>(total) - ((lost < 0) != (total < 0) ? 1 : 0);
      total = bits_as<double>(toward_zero | 1);
    }
    result = total == 0 ? 0 : static_cast<Float>(total);
    return true;
  }

 private:
  template <class V>
  static HWY_INLINE void add_from(int first_part, Sum<Lossless, V>& sum, V term) {
    HWY_UNROLL(4)
    for (int i = first_part; i < kParts; ++i) term = add_with_error(sum.parts[i], term);
    sum.slack = hn::Or(sum.slack, term);
  }
};

// Sums only the products that have a factor which is not finite. If there is one, that sum is not finite either, and is
// the result whatever the other products are.
struct NonFinite {
  static constexpr int kParts = 1;

  template <class V>
  static HWY_INLINE void add(Sum<NonFinite, V>& sum, V x, V y) {
    sum.parts[0] = hn::Add(sum.parts[0], hn::IfThenZeroElse(hn::And(hn::IsFinite(x), hn::IsFinite(y)), hn::Mul(x, y)));
  }

  template <class V>
  static HWY_INLINE void merge(Sum<NonFinite, V>& sum, const Sum<NonFinite, V>& other) {
    sum.parts[0] = hn::Add(sum.parts[0], other.parts[0]);
  }
};

// Merges the lanes, half against half.
template <class Method, class V>
HWY_INLINE Sum<Method, double> fold(const Sum<Method, V>& sum) {
  if constexpr (kLanes<hn::DFromV<V>> == 1) {
    return sum.map([](V lanes) HWY_ATTR { return hn::GetLane(lanes); });
  } else {
    using Half = hn::Half<hn::DFromV<V>>;
    auto lower = sum.map([](V lanes) HWY_ATTR { return hn::LowerHalf(Half(), lanes); });
    Method::merge(lower, sum.map([](V lanes) HWY_ATTR { return hn::UpperHalf(Half(), lanes); }));
    return fold(lower);
  }
}

template <class Method>
HWY_INLINE auto in_one_lane(const Sum<Method, double>& sum) {
  return sum.map([](double value) HWY_ATTR { return hn::Set(hn::CappedTag<double, 1>(), value); });
}

// Merges two sums that have been folded.
template <class Method>
HWY_INLINE void merge(Sum<Method, double>& sum, const Sum<Method, double>& other) {
  auto total = in_one_lane(sum);
  Method::merge(total, in_one_lane(other));
  sum = fold(total);
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
