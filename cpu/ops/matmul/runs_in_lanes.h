// One row times a column, where the columns are too few to fill a vector. The runs of the inner axis do not depend on
// each other, so each has a lane instead.
#pragma once

#include <algorithm>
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

// Calls visit(k, a vector with term k of each run) for the kSlice terms from `first` on.
template <class Element, class T, int64_t kSlice, class Visit>
HWY_INLINE void for_each_term(Runs runs, int64_t first, const Visit& visit) {
  using D = hn::ScalableTag<T>;
  using Format = FormatOf<Element>;
  using Stored = typename Format::Stored;
  const auto visit_turned = [&](int64_t k, const Turned<T>& turned) HWY_ATTR {
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kLanes<D>; ++i) visit(k + i, turned.terms[i]);
  };
  const auto fetch_next = [](const Stored* terms)
                              HWY_ATTR { prefetch<Cache::kSecondLevel>(terms, kSlice * sizeof(Stored)); };
  const auto* const from = reinterpret_cast<const Stored*>(runs.data) + (first * runs.step);
  // Runs lie a multiple of 4 KiB apart, or half that, so their lines compete for the eight or so of one set of the
  // first cache. Those of a copy do not.
  constexpr bool kFitsInSet = kLanes<D> * std::min<int64_t>(sizeof(Stored), 4) <= 8 * 4;
  if (kFitsInSet && runs.step == 1) {
    for (int64_t k = 0; k < kSlice; k += kLanes<D>) {
      HWY_UNROLL(1)
      for (int64_t run = 0; run < kLanes<D>; ++run) fetch_next(from + (run * kMatmulRun) + k);
      visit_turned(k, Turned<T>::template load<Format>(from + k, kMatmulRun));
    }
    return;
  }
  constexpr int64_t kPitch = kSlice + (kCacheLine / sizeof(T));
  alignas(kCacheLine) T copy[kLanes<D> * kPitch];
  if (runs.step != 1) {
    pack_as<Element>(reinterpret_cast<const std::byte*>(from), kMatmulRun * runs.step, runs.step, kLanes<D>, kSlice,
                     copy, kPitch);
  } else {
    for (int64_t run = 0; run < kLanes<D>; ++run) {
      for (int64_t k = 0; k < kSlice; k += kLanes<D>) {
        const Stored* const terms = from + (run * kMatmulRun) + k;
        fetch_next(terms);
        hn::Store(Format::widen(hn::LoadU(hn::Rebind<Stored, D>(), terms)), D(), copy + (run * kPitch) + k);
      }
    }
  }
  for (int64_t k = 0; k < kSlice; k += kLanes<D>)
    visit_turned(k, Turned<T>::template load<Native<T>>(copy + k, kPitch));
}

// Writes a vector of sums, one for each run, for each of `count` columns that lie `pitch` apart. They share the turning
// of the row.
template <class Element, class T>
HWY_NOINLINE void sum_runs(Runs row, Runs column, int64_t count, int64_t pitch, T* sums) {
  using D = hn::ScalableTag<T>;
  constexpr int64_t kSlice = 128;
  alignas(kCacheLine) T factors[kSlice * kLanes<D>];
  std::fill_n(sums, count * kLanes<D>, 0);
  for (int64_t first = 0; first < kMatmulRun; first += kSlice) {
    for_each_term<Element, T, kSlice>(
        row, first, [&](int64_t k, auto terms) HWY_ATTR { hn::Store(terms, D(), factors + (k * kLanes<D>)); });
    for (int64_t c = 0; c < count; ++c) {
      auto sum = hn::LoadU(D(), sums + (c * kLanes<D>));
      for_each_term<Element, T, kSlice>(
          {column.data + (c * pitch * int64_t{sizeof(Element)}), column.step}, first,
          [&](int64_t k, auto terms) HWY_ATTR { sum = fused(hn::Load(D(), factors + (k * kLanes<D>)), terms, sum); });
      hn::StoreU(sum, D(), sums + (c * kLanes<D>));
    }
  }
}

}  // namespace kl::cpu::KL_SIMD::multiplying
HWY_AFTER_NAMESPACE();
