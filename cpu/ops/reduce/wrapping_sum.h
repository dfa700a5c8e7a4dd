// A partial of integers for all but a mean, which alone needs IntegerSum's carries.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/cancel.h"
#include "core/ops/reduce/goal.h"
#include "cpu/simd/vectors.h"

namespace kl::cpu {

struct WrappingSum {
  using Term = int64_t;

  uint64_t sum = 0;

  void add(Term term, Term /*first*/, int64_t /*place*/) { sum += static_cast<uint64_t>(term); }
  void merge(WrappingSum other) { sum += other.sum; }
  bool settle(const Goal& goal, uint64_t& bits) const {
    // Any is a count above 0, and all one above that of the terms less one.
    const bool is_test = (goal.kind == KL_REDUCE_ANY) | (goal.kind == KL_REDUCE_ALL);
    const uint64_t too_few = goal.kind == KL_REDUCE_ALL ? goal.count - 1 : 0;
    bits = is_test ? static_cast<uint64_t>(sum > too_few) : sum;
    return true;
  }
};

}  // namespace kl::cpu

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

// The sum of packed bytes, which `are_flags` if each counts as 0 or 1. None is widened by itself.
HWY_NOINLINE inline WrappingSum sum_of_bytes(const uint8_t* bytes, int64_t count, bool are_flags) {
  using D = hn::ScalableTag<uint8_t>;
  constexpr int64_t kBetweenQuestions = 1 << 20;
  const hn::Repartition<uint64_t, D> words;
  const auto most = hn::Set(D(), are_flags ? 1 : UINT8_MAX);
  auto sums = hn::Zero(words);
  int64_t i = 0;
  while (i + kLanes<D> <= count) {
    if (i != 0) stop_if_cancelled();
    for (const int64_t end = std::min(count, i + kBetweenQuestions); i + kLanes<D> <= end; i += kLanes<D>)
      sums = hn::Add(sums, hn::SumsOf8(hn::Min(hn::LoadU(D(), bytes + i), most)));
  }
  sums = hn::Add(sums, hn::SumsOf8(hn::Min(hn::LoadN(D(), bytes + i, count - i), most)));
  return {hn::ReduceSum(words, sums)};
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
