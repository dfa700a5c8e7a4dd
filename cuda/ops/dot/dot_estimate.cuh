// What the kernels of the first pass share: the sum for each dtype, and storing its verdict.
#pragma once

#include <type_traits>
#include "cuda/ops/dot/dot.cuh"
#include "cuda/ops/dot/dot_sums.h"

namespace kl::cuda::dot {

struct DirectedRounding {
  __device__ static float add_down(float a, float b) { return __fadd_rd(a, b); }
  __device__ static float fma_down(float a, float b, float c) { return __fmaf_rd(a, b, c); }
  __device__ static float add_up(float a, float b) { return __fadd_ru(a, b); }
  __device__ static float fma_up(float a, float b, float c) { return __fmaf_ru(a, b, c); }
  __device__ static double add_down(double a, double b) { return __dadd_rd(a, b); }
  __device__ static double fma_down(double a, double b, double c) { return __fma_rd(a, b, c); }
  __device__ static double add_up(double a, double b) { return __dadd_ru(a, b); }
  __device__ static double fma_up(double a, double b, double c) { return __fma_ru(a, b, c); }
};

// The sum for a card whose f64 is fast, and for f64 on any.
template <class T>
using UsualSum = std::conditional_t<std::is_same_v<T, double>, PairSum<double, DirectedRounding>,
                                    WideSum<DirectedRounding, std::is_same_v<T, Half>>>;

// What a thread adds its products to, in groups, and the sum that it has after the last group.
template <class Sum>
using AdderOf =
    std::conditional_t<std::is_same_v<Sum, TripleSum<DirectedRounding>>, TripleSum<DirectedRounding>::Adder, Sum>;

template <class Adder>
__device__ auto total_of(const Adder& adder) {
  if constexpr (requires { adder.group; }) {
    return adder.total;
  } else {
    return adder;
  }
}

template <class T, class Sum>
__device__ void publish(const Sum& sum, DotBits<T>* out, UndecidedFlag flag) {
  DotResult<T> result;
  const bool settled = sum.settled(result);
  *out = settled ? bits_as<DotBits<T>>(result) : kUndecided<DotBits<T>>;
  // Stores to one word take turns, and a load that the first cache answers does not.
  if (!settled && __ldca(flag.where) != flag.ticket) *flag.where = flag.ticket;
}

}  // namespace kl::cuda::dot
