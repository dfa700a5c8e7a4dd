// The elements of a product as its kernels multiply them.
#pragma once

#include <type_traits>

#include "core/base/numbers.h"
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

}  // namespace kl::cuda
