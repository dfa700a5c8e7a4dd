// The elements of a product as its kernels multiply them.
#pragma once

#include <type_traits>

#include "core/base/numbers.h"
#include "cuda/kernel/elements.cuh"
#include "cuda/ops/matmul/matmul_args.h"

namespace kl::cuda {

// One kernel serves both 16-bit floats, as u16.
template <class T>
using SumOf = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
__device__ SumOf<T> factor_of(T element, const MatmulArgs& job) {
  if constexpr (std::is_same_v<T, uint16_t>) {
    return job.dtype == KL_F16 ? value_of(Half{element}) : value_of(Bfloat{element});
  } else {
    return element;
  }
}

// Element `index` of those that lie `step_bytes` apart. Written in C++, this becomes a product of 64 bits.
template <class T>
__device__ const T* nth(const T* first, int index, int step_bytes) {
  const T* element;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(element) : "r"(index), "r"(step_bytes), "l"(first));
  return element;
}

// Calls use(factor), where factor(loaded) is that element's. The dtype is then asked for once, and not for each.
template <class T, class Use>
__device__ __forceinline__ void with_factors(const MatmulArgs& job, const Use& use) {
  if constexpr (!std::is_same_v<T, uint16_t>) {
    use([](Loaded<T> loaded) { return loaded.element(); });
  } else if (job.dtype == KL_F16) {
    use([](Loaded<T> loaded) { return widen(Half{loaded.element()}); });
  } else {
    use([](Loaded<T> loaded) { return widen(Bfloat{loaded.element()}); });
  }
}

}  // namespace kl::cuda
