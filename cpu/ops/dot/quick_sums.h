// Cheaper ways to the bounded sums of dot_sums.h, for one block of terms at a time. They work out their slack once, at
// the end, from how many steps each lane took. Up to 32 lanes are merged before that, by at most six additions a path.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/ops/dot/dot_sums.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

// Gives a Plain sum. Until the end `slack` holds Q, the sum of the squares of the running totals, none of which can
// overflow or underflow. By Cauchy-Schwarz the magnitudes of those totals add up to at most sqrt(steps lanes Q), and
// those of each level of merges to about sqrt(lanes Q). The square of all that is under (2 steps + 80) lanes Q.
struct Squared {
  using Bounded = Plain;
  static constexpr int kParts = 1;

  template <class V>
  static HWY_INLINE void add(Sum<Squared, V>& sum, V x, V y) {
    sum.parts[0] = hn::MulAdd(x, y, sum.parts[0]);
    sum.slack = hn::MulAdd(sum.parts[0], sum.parts[0], sum.slack);
  }

  template <class V>
  static HWY_INLINE void merge(Sum<Squared, V>& sum, const Sum<Squared, V>& other) {
    sum = sum.zip(other, [](V a, V b) HWY_ATTR { return hn::Add(a, b); });
  }

  template <class V>
  static HWY_INLINE Sum<Plain, V> bounded(const Sum<Squared, V>& sum, int64_t steps, int64_t lanes) {
    const hn::DFromV<V> d;
    const hn::RebindToUnsigned<decltype(d)> words;
    const V square = hn::Mul(sum.slack, hn::Set(d, static_cast<double>(((2 * steps) + 80) * lanes)));
    // Halving the bits follows a tangent of the square root, which lies above it.
    const auto root = hn::Add(hn::ShiftRight<1>(hn::BitCast(words, square)), hn::Set(words, uint64_t{1023} << 51));
    return {{sum.parts[0]}, hn::IfThenZeroElse(hn::Eq(square, hn::Zero(d)), hn::BitCast(d, root))};
  }
};

// Gives a Compensated sum in five instructions a term, where that takes twelve. The head starts at an anchor of
// 17/16 2^k, which is guessed from the first products, and `slack` gathers the bits of the head that ever change. While
// those are not among its top 15, the head stays within 2^k / 16 of the anchor. So what it gains in a step is known
// exactly, and so is the sum of the gains of 32 lanes with one anchor. A lane that strays gets an infinite slack.
//
// The rest of a product goes to the tail. That is at most g = u 2^k, and is rounded once, so after j steps the tail is
// about j g at most. In m steps a lane errs by u g m (m + 3) / 2, and by 6 u g m more in the merges. With a slack of
// g m (m + 15) / 4 for each lane, that is 2 u slack, and |tail| <= slack / 3. Compensated allows for more, and for
// underflow.
struct Anchored {
  using Bounded = Compensated;
  static constexpr int kParts = 2;

  // `largest` is the same in all the lanes that will be merged.
  template <class V>
  static HWY_INLINE Sum<Anchored, V> start(V largest) {
    // More room lets later products be larger, and loosens the bound.
    constexpr double kRoom = 0x1p22;
    constexpr double kLeastAnchor = 0x1p-900;
    const hn::DFromV<V> d;
    return {{anchor_of(hn::MulAdd(largest, hn::Set(d, kRoom), hn::Set(d, kLeastAnchor))), hn::Zero(d)}, hn::Zero(d)};
  }

  template <class V>
  static HWY_INLINE void add(Sum<Anchored, V>& sum, V x, V y) {
    auto& [head, tail] = sum.parts;
    const V before = head;
    head = fused(x, y, before);
    tail = hn::Add(tail, fused(x, y, hn::Sub(before, head)));
    sum.slack = hn::Or(sum.slack, hn::Xor(before, head));
  }

  // Takes the anchor out of the head, and leaves it in `slack`.
  template <class V>
  static HWY_INLINE void stop(Sum<Anchored, V>& sum) {
    const hn::DFromV<V> d;
    const hn::RebindToUnsigned<decltype(d)> words;
    const V anchor = anchor_of(sum.parts[0]);
    const auto stayed = hn::Eq(hn::ShiftRight<64 - 15>(hn::BitCast(words, sum.slack)), hn::Zero(words));
    sum.parts[0] = hn::Sub(sum.parts[0], anchor);
    sum.slack = hn::IfThenElse(hn::RebindMask(d, stayed), anchor, hn::Inf(d));
  }

  template <class V>
  static HWY_INLINE void merge(Sum<Anchored, V>& sum, const Sum<Anchored, V>& other) {
    sum = sum.zip(other, [](V a, V b) HWY_ATTR { return hn::Add(a, b); });
  }

  template <class V>
  static HWY_INLINE Sum<Compensated, V> bounded(const Sum<Anchored, V>& sum, int64_t steps, int64_t /*lanes*/) {
    const V factor = hn::Set(hn::DFromV<V>(), static_cast<double>(steps * (steps + 15)) * (kRoundoff / 4));
    return {{sum.parts[0], sum.parts[1]}, hn::Mul(sum.slack, factor)};
  }

 private:
  template <class V>
  static HWY_INLINE V anchor_of(V value) {
    const hn::DFromV<V> d;
    const V sixteenth = hn::BitCast(d, hn::Set(hn::RebindToUnsigned<decltype(d)>(), uint64_t{1} << 48));
    return hn::OrAnd(sixteenth, value, hn::Inf(d));
  }
};

// Whether the block needs a Compensated sum instead. One that is not finite would settle nothing either.
template <class Method, class V>
HWY_INLINE bool has_strayed(const Sum<Method, V>& sum) {
  return !hn::AllFalse(hn::DFromV<V>(), hn::AndNot(hn::IsFinite(sum.slack), hn::IsFinite(sum.parts[0])));
}

// A kernel takes a block through these three steps, by any method: it starts its sums and adds to them, stops them and
// merges them, and finishes. largest() gives the largest magnitude of a few of the products.
template <class Method, class Largest>
HWY_INLINE auto started(const Largest& largest) {
  if constexpr (std::is_same_v<Method, Anchored>) {
    return Anchored::start(largest());
  } else {
    return empty_sum<Method>(hn::DFromV<decltype(largest())>());
  }
}

template <class Method, class V>
HWY_INLINE Sum<Method, V> stopped(Sum<Method, V> sum) {
  if constexpr (std::is_same_v<Method, Anchored>) Anchored::stop(sum);
  return sum;
}

// No lane took more than `steps`, and at most `lanes` have been merged into one.
template <class Method, class V>
HWY_INLINE auto finished(const Sum<Method, V>& sum, int64_t steps, int64_t lanes) {
  if constexpr (requires { typename Method::Bounded; }) {
    return Method::bounded(sum, steps, lanes);
  } else {
    return sum;
  }
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
