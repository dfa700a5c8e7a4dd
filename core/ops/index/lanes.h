// Sums over one vector, written once for both devices. `Lanes` is the threads that share the vector: some of a warp on
// a GPU, and OneThread on the host. The order of the additions differs between them, and nothing may depend on it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/portable.h"

namespace kl::nearest {

// Rounded once or twice, whichever is quicker.
KL_HOST_DEVICE double multiply_add(double a, double b, double c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return (a * b) + c;
#endif
}

// Over a vector: the largest of some magnitudes, and two sums.
struct Moments {
  double largest = 0;
  double first = 0;
  double second = 0;
};

// Lanes that name an element by a type of their own overload this.
KL_HOST_DEVICE void put_code(int8_t* codes, int64_t i, int8_t code) { codes[i] = code; }

// A value for each element, which one pass finds and a later one reads. These lanes have no room to keep it.
template <class Value>
struct FoundAgain {
  template <class Place>
  KL_HOST_DEVICE double find(Place i) const {
    return value(i);
  }
  template <class Place>
  KL_HOST_DEVICE double operator()(Place i) const {
    return value(i);
  }

  Value value;
};

struct OneThread {
  // So many sums side by side let the compiler use vectors, and hide the latency of an addition.
  static constexpr int kChains = 16;

  // Whether this thread stores what all have computed.
  static bool leads() { return true; }
  // The lanes for a branch that other vectors' lanes may not take.
  static OneThread where(bool /*go_on*/) { return {}; }
  // An array that no thread is writing, in the form that these lanes read best.
  static const double* reader(const double* array) { return array; }

  template <class Value>
  static FoundAgain<Value> for_two_passes(const Value& value) {
    return {value};
  }

  template <class Function>
  static void each(int64_t begin, int64_t end, const Function& function) {
    for (int64_t i = begin; i < end; ++i) function(i);
  }

  template <class Term>
  static Moments measure(int64_t count, const Term& term) {
    double largest[kChains] = {};
    double first[kChains] = {};
    double second[kChains] = {};
    const auto add = [&](int chain, Moments of) {
      largest[chain] = of.largest > largest[chain] ? of.largest : largest[chain];
      first[chain] += of.first;
      second[chain] += of.second;
    };
    int64_t i = 0;
    for (; i + kChains <= count; i += kChains) {
#ifndef __CUDACC__
#pragma GCC unroll 1  // Unrolled first, it would not be vectorised.
#endif
      for (int chain = 0; chain < kChains; ++chain) add(chain, term(i + chain));
    }
    Moments total;
    const auto add_to_total = [&](Moments of) {
      total = {std::max(total.largest, of.largest), total.first + of.first, total.second + of.second};
    };
    if (i != 0) {
      for (int chain = 0; chain < kChains / 2; ++chain) {
        add(chain, {largest[chain + (kChains / 2)], first[chain + (kChains / 2)], second[chain + (kChains / 2)]});
      }
      for (int chain = 0; chain < kChains / 2; ++chain) add_to_total({largest[chain], first[chain], second[chain]});
    }
    for (; i < count; ++i) add_to_total(term(i));
    return total;
  }

  template <class Term>
  static double sum(int64_t count, const Term& term) {
    return measure(count, [&](int64_t i) { return Moments{.first = term(i)}; }).first;
  }
};

}  // namespace kl::nearest
