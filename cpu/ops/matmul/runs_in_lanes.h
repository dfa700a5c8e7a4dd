// One row times a column, where the columns are too few to fill a vector. The runs of the inner axis do not depend on
// each other, so each has a lane instead.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/ops/matmul/matmul.h"
#include "cpu/ops/matmul/panels.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/turned.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::multiplying {

// The first of a vector of whole runs.
struct Runs {
  const std::byte* data;
  int64_t step;
};

// Writes a vector of sums, one for each run.
template <class Element, class T>
HWY_NOINLINE void sum_runs(Runs row, Runs column, T* sums) {
  using D = hn::ScalableTag<T>;
  constexpr int64_t kSlice = 128, kTerms = kLanes<D> / 2;
  // Runs lie a multiple of 4 KiB apart, and so compete for the same few lines of the first cache. Copies do not.
  constexpr int64_t kPitch = kSlice + (kCacheLine / sizeof(T));
  alignas(kCacheLine) T row_copy[kLanes<D> * kPitch];
  alignas(kCacheLine) T column_copy[kLanes<D> * kPitch];
  auto sum = hn::Zero(D());
  for (int64_t first = 0; first < kMatmulRun; first += kSlice) {
    const auto copy_slice = [&](Runs runs, T* copy) HWY_ATTR {
      const std::byte* start = runs.data + (first * runs.step * int64_t{sizeof(Element)});
      if (runs.step != 1)
        return pack_as<Element>(start, kMatmulRun * runs.step, runs.step, kLanes<D>, kSlice, copy, kPitch);
      using Stored = typename FormatOf<Element>::Stored;
      for (int64_t run = 0; run < kLanes<D>; ++run) {
        const Stored* from = reinterpret_cast<const Stored*>(start) + (run * kMatmulRun);
        for (int64_t k = 0; k < kSlice; k += kLanes<D>) {
          prefetch<Cache::kSecondLevel>(from + k, kSlice * sizeof(Stored));
          hn::Store(FormatOf<Element>::widen(hn::LoadU(hn::Rebind<Stored, D>(), from + k)), D(),
                    copy + (run * kPitch) + k);
        }
      }
    };
    copy_slice(row, row_copy);
    copy_slice(column, column_copy);
    for (int64_t k = 0; k < kSlice; k += kTerms) {
      const auto left = Turned<T, kTerms>::template load<Native<T>>(row_copy + k, kPitch);
      const auto right = Turned<T, kTerms>::template load<Native<T>>(column_copy + k, kPitch);
      HWY_UNROLL(8)
      for (int64_t i = 0; i < kTerms; ++i) sum = fused(left.terms[i], right.terms[i], sum);
    }
  }
  hn::StoreU(sum, D(), sums);
}

}  // namespace kl::cpu::KL_SIMD::multiplying
HWY_AFTER_NAMESPACE();
