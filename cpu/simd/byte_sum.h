// Adding up or counting bytes without widening each.
#pragma once

#include <cstdint>

#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

// The sum of packed bytes, which `are_flags` if each counts as 0 or 1. It does not ask the cancel token.
HWY_NOINLINE inline uint64_t sum_of_bytes(const uint8_t* bytes, int64_t count, bool are_flags) {
  using D = hn::ScalableTag<uint8_t>;
  const hn::Repartition<uint64_t, D> words;
  const auto most = hn::Set(D(), are_flags ? 1 : UINT8_MAX);
  auto sums = hn::Zero(words);
  int64_t i = 0;
  for (; i + kLanes<D> <= count; i += kLanes<D>)
    sums = hn::Add(sums, hn::SumsOf8(hn::Min(hn::LoadU(D(), bytes + i), most)));
  sums = hn::Add(sums, hn::SumsOf8(hn::Min(hn::LoadN(D(), bytes + i, count - i), most)));
  return hn::ReduceSum(words, sums);
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
