// The partial sum of up to kLargestBlock adjacent terms, kept in registers. The lanes are merged by plain additions, so
// that a short row costs little more than its terms.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "cpu/ops/reduce/float_sums.h"
#include "cpu/ops/reduce/wrapping_sum.h"
#include "cpu/runtime/schedule.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::reduction {

// The most additions that an f32 goes through.
inline constexpr int64_t kRunDepth = (kLargestBlock / kLanes<hn::ScalableTag<float>>)+8;

// Calls visit(vector) for all the terms. Spare lanes are zero. With kFetches it asks for those that follow them.
template <bool kFetches, class T, class Visit>
HWY_INLINE void for_each_vector(const T* terms, int64_t n, const Visit& visit) {
  using D = hn::ScalableTag<T>;
  int64_t i = 0;
  HWY_UNROLL(2)
  for (; i + kLanes<D> <= n; i += kLanes<D>) {
    if (kFetches) prefetch(terms + i, kLargestBlock * int64_t{sizeof(T)});
    visit(hn::LoadU(D(), terms + i));
  }
  if (i < n) visit(hn::LoadN(D(), terms + i, n - i));
}

HWY_INLINE WrappingSum sum_of_run(const int64_t* terms, int64_t n) {
  const hn::ScalableTag<uint64_t> d;
  auto sums = hn::Zero(d);
  for_each_vector<false>(terms, n, [&](auto vector) HWY_ATTR { sums = hn::Add(sums, hn::BitCast(d, vector)); });
  return {hn::ReduceSum(d, sums)};
}

HWY_INLINE FloatRun sum_of_run(const float* terms, int64_t n) {
  const hn::ScalableTag<double> doubles;
  const hn::ScalableTag<uint32_t> words;
  auto lower = hn::Zero(doubles), upper = lower;
  auto largest = hn::Zero(words), least = largest;
  for_each_vector<true>(terms, n, [&](auto vector) HWY_ATTR {
    lower = hn::Add(lower, hn::PromoteLowerTo(doubles, vector));
    upper = hn::Add(upper, hn::PromoteUpperTo(doubles, vector));
    const auto magnitude = hn::BitCast(words, hn::Abs(vector));
    largest = hn::Max(largest, magnitude);
    least = hn::Max(least, hn::Sub(hn::Zero(words), magnitude));
  });
  return {hn::ReduceSum(doubles, hn::Add(lower, upper)), hn::ReduceMax(words, largest), hn::ReduceMax(words, least)};
}

// For terms that are not all finite, or are so large that only the exact pass can sum them.
HWY_NOINLINE inline BoundedSum sum_of_wild_run(const double* terms, int64_t n) {
  const hn::ScalableTag<double> d;
  auto sums = hn::Zero(d);
  for_each_vector<true>(
      terms, n, [&](auto vector) HWY_ATTR { sums = hn::Add(sums, hn::IfThenZeroElse(hn::IsFinite(vector), vector)); });
  const double specials = hn::ReduceSum(d, sums);
  return {.radius = specials == 0 ? HUGE_VAL : 0, .specials = specials};
}

// In fixed point. Each of two words starts in the middle of a binade that all the terms together cannot take it out of,
// so its last place stays where it is, and it gains an exact multiple of that from each. What the high word leaves of a
// term is at most half of its last place, and goes to the low one.
HWY_INLINE BoundedSum sum_of_run(const double* terms, int64_t n) {
  constexpr double kRoom = 4 * kLargestBlock;
  const hn::ScalableTag<double> d;
  auto sizes = hn::Set(d, 0x1p-900);
  for_each_vector<false>(terms, n, [&](auto vector) HWY_ATTR { sizes = hn::Max(sizes, hn::Abs(vector)); });
  const auto above = hn::Mul(hn::And(hn::MaxOfLanes(d, sizes), hn::Inf(d)), hn::Set(d, 2));
  if (!(hn::GetLane(above) < 0x1p1000)) return sum_of_wild_run(terms, n);

  const auto high_start = hn::Mul(above, hn::Set(d, 1.5 * kRoom));
  const auto low_start = hn::Mul(high_start, hn::Set(d, 0x1p-53 * kRoom));
  auto high = high_start, low = low_start, lost = hn::Zero(d);
  const auto rest_of = [](auto& word, auto term) HWY_ATTR {
    const auto before = word;
    word = hn::Add(before, term);
    return hn::Sub(term, hn::Sub(word, before));
  };
  for_each_vector<true>(terms, n,
                        [&](auto vector) HWY_ATTR { lost = hn::Or(lost, rest_of(low, rest_of(high, vector))); });
  const double sum = hn::ReduceSum(d, hn::Sub(high, high_start));
  if (std::isnan(sum)) return sum_of_wild_run(terms, n);
  const bool is_exact = hn::AllTrue(d, hn::Eq(lost, hn::Zero(d)));
  return {.high = sum,
          .low = hn::ReduceSum(d, hn::Sub(low, low_start)),
          .radius = is_exact ? 0 : hn::GetLane(low_start) * (0x1p-53 * kLargestBlock)};
}

}  // namespace kl::cpu::KL_SIMD::reduction
HWY_AFTER_NAMESPACE();
