// Scatter-add of a few long rows of floats, in one pass. Each block puts the indices in order for itself, and then a
// thread sums one column of every row.
#include "core/ops/scatter_add/running_sum.h"
#include "core/ops/take/take.h"
#include "cuda/kernel/kernel.cuh"
#include "cuda/ops/scatter_add/scatter_add_args.h"

namespace kl::cuda {
namespace {

struct Entry {
  int row, number;
};

template <class T>
__device__ __noinline__ T sum_exactly(T old, const T* values, int64_t pitch, const Entry* entries, int count) {
  return RunningSum<T>::exactly(count + 1,
                                [&](int64_t i) { return i == count ? old : values[entries[i].number * pitch]; });
}

template <class T>
__device__ void scatter_few(const AtomicArgs& job) {
  constexpr int kAtOnce = 4;
  __shared__ int rows[kFewEntries];
  __shared__ Entry entries[kFewEntries];
  const int own = threadIdx.x;
  if (own < job.entries)
    rows[own] = static_cast<int>(slice_named(integer_at(job.indices, job.index_dtype, own * job.index_step), job.rows));
  __syncthreads();
  if (own < job.entries) {
    int place = 0;
    for (int other = 0; other < job.entries; ++other)
      place += rows[other] < rows[own] || (rows[other] == rows[own] && other < own) ? 1 : 0;
    entries[place] = {rows[own], own};
  }
  __syncthreads();

  for (int column = (blockIdx.x * kScatterThreads) + own; column < job.width.value();
       column += gridDim.x * kScatterThreads) {
    const auto offsets = job.columns(column);
    const T* values = reinterpret_cast<const T*>(job.values) + offsets.of[0];
#pragma unroll 1
    for (int first = 0, end = 0; first < job.entries; first = end) {
      const int row = entries[first].row;
      T& out = reinterpret_cast<T*>(job.out)[offsets.of[1] + (row * job.out_pitch)];
      const T old = out;
      RunningSum<T> sum;
#pragma unroll 1
      while (end < job.entries && entries[end].row == row) {
        T terms[kAtOnce] = {};
#pragma unroll
        for (T& term : terms) {
          if (end < job.entries && entries[end].row == row) term = values[entries[end++].number * job.value_pitch];
        }
        for (const T term : terms) sum.add(term);
      }
      sum.add(old);
      T result;
      out = sum.settled(result) ? result : sum_exactly(old, values, job.value_pitch, entries + first, end - first);
    }
  }
}

}  // namespace

#define KL_FEW_KERNEL(type) \
  KL_KERNEL(scatter_few, columns, type, __launch_bounds__(kScatterThreads), AtomicArgs) { scatter_few<type##_t>(args); }
KL_FEW_KERNEL(f16)
KL_FEW_KERNEL(bf16)
KL_FEW_KERNEL(f32)
KL_FEW_KERNEL(f64)

}  // namespace kl::cuda
