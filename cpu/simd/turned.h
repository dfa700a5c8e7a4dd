// Transposes a square in the registers, which gives each of some packed lines a lane.
#pragma once

#include <cstdint>

#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

// Some terms of each of a vector of lines, as one vector for each term. They are a vector long, or half of one.
template <class T, int64_t kTerms = kLanes<hn::ScalableTag<T>>>
struct Turned {
  using D = hn::ScalableTag<T>;
  static constexpr int64_t kHalf = kLanes<D> / 2;

  // The loads do the first step of the transposition, which spares the one port that shuffles. Each step after them
  // rotates the bits of an element's index by one. A line's halves are loaded together, as lines may evict each other.
  template <class Format>
  static HWY_INLINE Turned load(const typename Format::Stored* first, int64_t pitch) {
    const hn::Rebind<typename Format::Stored, hn::Half<D>> half;
    Turned turned;
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kHalf; ++i, first += 2 * pitch) {
      HWY_UNROLL(2)
      for (int64_t k = 0; k < kTerms; k += kHalf) {
        turned.terms[k + i] = hn::Combine(D(), Format::widen(hn::LoadU(half, first + pitch + k)),
                                          Format::widen(hn::LoadU(half, first + k)));
      }
    }
    HWY_UNROLL(2)
    for (int64_t k = 0; k < kTerms; k += kHalf) {
      HWY_UNROLL(3)
      for (int64_t done = 1; done < kHalf; done *= 2) {
        const Turned before = turned;
        HWY_UNROLL(4)
        for (int64_t i = 0; i < kHalf / 2; ++i) {
          const auto low = before.terms[k + (2 * i)], high = before.terms[k + (2 * i) + 1];
          turned.terms[k + i] = hn::ConcatEven(D(), high, low);
          turned.terms[k + i + (kHalf / 2)] = hn::ConcatOdd(D(), high, low);
        }
      }
    }
    return turned;
  }

  hn::Vec<D> terms[kTerms];
};

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
