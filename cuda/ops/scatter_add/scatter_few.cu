// Scatter-add of a few long rows of floats, in one pass. Each block picks out the indices of its share of the rows
// and puts them in order, and then a thread sums one column of each of those rows.
#include "core/ops/scatter_add/running_sum.h"
#include "cuda/kernel/kernel.cuh"
#include "cuda/ops/scatter_add/entries.cuh"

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
  __shared__ Entry found[kFewEntries];
  __shared__ Entry entries[kFewEntries];
  __shared__ int own_entries;
  if (job.verdict.refuses()) return;
  int block = static_cast<int>(blockIdx.x);
  int blocks = static_cast<int>(gridDim.x);
  const int share = job.shares.peel(block);
  job.shares.peel(blocks);
  if (threadIdx.x == 0) own_entries = 0;
  __syncthreads();
#pragma unroll 1
  for (int number = threadIdx.x; number < job.entries; number += kScatterThreads) {
    const int row = row_of_entry(job, number);
    if (int rest = row; job.shares.peel(rest) == share) found[atomicAdd(&own_entries, 1)] = {row, number};
  }
  __syncthreads();
  const int count = own_entries;
#pragma unroll 1
  for (int own = threadIdx.x; own < count; own += kScatterThreads) {
    const int row = found[own].row;
    int place = 0;
#pragma unroll 2
    for (int other = 0; other < count; ++other)
      place += found[other].row < row || (found[other].row == row && other < own) ? 1 : 0;
    entries[place] = found[own];
  }
  __syncthreads();

  for (int column = (block * kScatterThreads) + threadIdx.x; column < job.width.value();
       column += blocks * kScatterThreads) {
    const auto offsets = offsets_of(job, column);
    const T* values = reinterpret_cast<const T*>(job.values) + offsets.of[0];
#pragma unroll 1
    for (int first = 0, end = 0; first < count; first = end) {
      const int row = entries[first].row;
      T& out = reinterpret_cast<T*>(job.out)[offsets.of[1] + (row * job.out_pitch)];
      const T old = out;
      RunningSum<T> sum;
#pragma unroll 1
      while (end < count && entries[end].row == row) {
        T terms[kAtOnce] = {};
#pragma unroll
        for (T& term : terms) {
          if (end < count && entries[end].row == row) term = values[entries[end++].number * job.value_pitch];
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
