// Adding up or counting bytes without widening each.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/cancel.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

// The sum of packed bytes, which `are_flags` if each counts as 0 or 1.
HWY_NOINLINE inline uint64_t sum_of_bytes(const uint8_t* bytes, int64_t count, bool are_flags) {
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
  return hn::ReduceSum(words, sums);
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
