// A partial needs every digit, so there is no first pass: each warp sums its share in integers, as dot's exact pass
// does. That pass serves a partial dot as it is.
#include "core/ops/dot/dot_result.h"
#include "core/ops/partial/layout.h"
#include "cuda/kernel/elements.cuh"
#include "cuda/kernel/flat.cuh"
#include "cuda/kernel/kernel.cuh"
#include "cuda/ops/dot/exact_warp.cuh"
#include "cuda/ops/partial/partial_args.h"

namespace kl::cuda {
namespace {

template <class T>
__device__ void add_elements(const SumPartArgs& job) {
  using Sum = ExactSum<DotResult<T>>;
  __shared__ Sum own;
  // The block's whole share is one item, since the launcher keeps it short enough to need no carry.
  sum_in_warp(own, 0, 1, [&](int64_t, int64_t, auto& column) {
    for_each_in_part<T>(job.x, [&](T element, int64_t) { column.add(widen(element), 1); });
  });
  add_atomically(*static_cast<Sum*>(job.sum), own);
}

template <class Float>
__device__ void store_partial(const PartialStoreArgs& job) {
  __shared__ ExactSum<Float> sum;
  __shared__ partial::Total total;
  for (int i = threadIdx.x; i < partial::Total::kLimbs; i += kWarp) total.limbs[i] = 0;
  take_atomically(*static_cast<ExactSum<Float>*>(job.sum), sum);
  if (threadIdx.x == 0) {
    total.specials = 0;
    partial::add_to(total, sum);
  }
  __syncwarp();
  for (int i = threadIdx.x; i < KL_PARTIAL_LENGTH; i += kWarp) job.out[i * job.step] = partial::word_of(total, i);
}

}  // namespace

KL_KERNEL(partial, sum, f16, __launch_bounds__(kWarp), SumPartArgs) { add_elements<f16_t>(args); }
KL_KERNEL(partial, sum, bf16, __launch_bounds__(kWarp), SumPartArgs) { add_elements<bf16_t>(args); }
KL_KERNEL(partial, sum, f32, __launch_bounds__(kWarp), SumPartArgs) { add_elements<f32_t>(args); }
KL_KERNEL(partial, sum, f64, __launch_bounds__(kWarp), SumPartArgs) { add_elements<f64_t>(args); }

// By the dtype of the sum.
KL_KERNEL(partial, store, f32, __launch_bounds__(kWarp), PartialStoreArgs) { store_partial<float>(args); }
KL_KERNEL(partial, store, f64, __launch_bounds__(kWarp), PartialStoreArgs) { store_partial<double>(args); }

}  // namespace kl::cuda
