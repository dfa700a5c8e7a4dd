// Adds up many runs' sums in order, for a product with few results.
//
// Each result is one chain of additions, so it has a warp, whose lanes load side by side. The chain then reads from
// shared memory, which takes half as long as shuffles do.
#include "core/base/floats.h"
#include "cuda/kernel/kernel.cuh"
#include "cuda/kernel/packs.h"
#include "cuda/ops/matmul/matmul_args.h"
#include "cuda/ops/matmul/rounds.cuh"

namespace kl::cuda {
namespace {

constexpr int kWarps = kMatmulThreads / kWarp;

template <class Sum>
__device__ void add_many_partials(const MatmulArgs& job) {
  constexpr int kEach = 8;
  __shared__ alignas(kPackBytes) Sum of_warps[kWarps][kEach * kWarp];
  Sum* const waiting = of_warps[threadIdx.x / kWarp];
  const int64_t outputs = job.product.outputs();
  const int64_t flat = (int64_t{blockIdx.x} * kWarps) + (threadIdx.x / kWarp);
  if (flat >= outputs) return;
  Sum& out = reinterpret_cast<Sum*>(job.product.out)[job.product.out_offset(flat)];
  // Adding -0 changes no sum.
  constexpr Sum kNothing = -0.0;
  Sum total = job.first_run == 0 ? kNothing : out;
  Sum next[kEach];
  const Sum* own = reinterpret_cast<const Sum*>(job.partials) + flat + (threadIdx.x % kWarp * outputs);
  const auto load = [&](int64_t first) {
    const auto left =
        static_cast<int>(min(job.runs - first, int64_t{kEach * kWarp})) - static_cast<int>(threadIdx.x % kWarp);
#pragma unroll
    for (int i = 0; i < kEach; ++i, own += kWarp * outputs) next[i] = i * kWarp < left ? *own : kNothing;
  };
  load(0);
#pragma unroll 1
  for (int64_t first = 0; first < job.runs; first += kEach * kWarp) {
    for (int i = 0; i < kEach; ++i) waiting[(i * kWarp) + (threadIdx.x % kWarp)] = next[i];
    __syncwarp();
    load(first + (kEach * kWarp));
    const auto count = static_cast<int>(min(round_up(job.runs - first, kWarp), int64_t{kEach * kWarp}));
    in_rounds<Pack<Sum>::kSize, kWarp / Pack<Sum>::kSize>(
        count, [&](int at) { return *reinterpret_cast<const Pack<Sum>*>(waiting + at); },
        [&](const Pack<Sum>& sums) {
          for (const Sum sum : sums.at) total += sum;
        });
    __syncwarp();
  }
  if (threadIdx.x % kWarp == 0) out = canonical(total);
}

}  // namespace

KL_KERNEL(matmul_runs, partials, f32, __launch_bounds__(kMatmulThreads), MatmulArgs) { add_many_partials<float>(args); }
KL_KERNEL(matmul_runs, partials, f64, __launch_bounds__(kMatmulThreads), MatmulArgs) {
  add_many_partials<double>(args);
}

}  // namespace kl::cuda
