// A thread sums one column of a chunk of the sorted values, so it needs no atomic, and a warp reads adjacent elements.
// Every chunk has the same length, so it is no slower when all values land on one row. See ScatterPlan.

#include <type_traits>

#include "core/ops/scatter_add/running_sum.h"
#include "core/ops/scatter_add/scatter_add.h"
#include "core/ops/take/take.h"
#include "cuda/kernel/kernel.cuh"
#include "cuda/ops/scatter_add/scatter_add_args.h"

namespace kl::cuda {
namespace {

__device__ int64_t target_at(const ScatterArgs& job, int64_t entry) {
  return job.target_dtype == KL_U32 ? reinterpret_cast<const uint32_t*>(job.targets)[entry]
                                    : reinterpret_cast<const int64_t*>(job.targets)[entry];
}

// The first entry whose row is not below `row`.
__device__ int64_t first_entry_from(const ScatterArgs& job, int64_t row) {
  int64_t low = 0;
  for (int64_t high = job.count; low < high;) {
    const int64_t middle = (low + high) / 2;
    target_at(job, middle) < row ? low = middle + 1 : high = middle;
  }
  return low;
}

// It is not inlined, since it is the rare path where rows have many values.
template <class T>
__device__ __noinline__ void finish_row(const ScatterArgs& job, RunningSum<T> sum, int64_t row, const T* values,
                                        T* out) {
  T& element = out[row * job.out_pitch];
  const T old = element;
  sum.add(old);
  T result;
  [[maybe_unused]] const bool settled = sum.settled(result);
  if constexpr (!std::is_integral_v<T>) {
    if (!settled) {
      const int64_t first = first_entry_from(job, row);
      const int64_t count = first_entry_from(job, row + 1) - first;
      result = RunningSum<T>::exactly(
          count + 1, [&](int64_t i) { return i == count ? old : values[job.order[first + i] * job.value_pitch]; });
    }
  }
  element = result;
}

template <class T, bool kFirstLevel>
__device__ void sum_chunk(const ScatterArgs& job, int64_t chunk, int64_t column) {
  using Sum = RunningSum<T>;
  static_assert(sizeof(Sum) <= ScatterPlan::kSumBytes);
  constexpr int kPerTurn = 4;
  const auto offsets = job.columns(column);
  const T* values = reinterpret_cast<const T*>(job.values) + offsets.of[0];
  T* out = reinterpret_cast<T*>(job.out) + offsets.of[1];
  const auto row_at = [&](int64_t entry) { return kFirstLevel ? target_at(job, entry) : job.rows[entry]; };
  const auto pass_on = [&](int64_t entry, int64_t row, const Sum& sum) {
    reinterpret_cast<Sum*>(job.next_sums)[(entry * job.columns.count) + column] = sum;
    if (column == 0) job.next_rows[entry] = row;
  };

  const int64_t begin = chunk * job.chunk;
  const int64_t end = min(begin + job.chunk, job.entries);
  const int64_t first_row = row_at(begin);
  const bool one_row = row_at(end - 1) == first_row;
  int64_t row = first_row;
  Sum sum;
#pragma unroll 1
  for (int64_t first = begin; first < end; first += kPerTurn) {
    // While the row stays the same, there is nothing to look out for.
    constexpr int kPerRun = 16;
#pragma unroll 1
    for (; kFirstLevel && first + kPerRun <= end && (one_row || row_at(first + kPerRun - 1) == row); first += kPerRun) {
      T run[kPerRun];
#pragma unroll
      for (int i = 0; i < kPerRun; i += 2) {
        const longlong2 rows = __ldg(reinterpret_cast<const longlong2*>(job.order + first + i));
        run[i] = values[rows.x * job.value_pitch];
        run[i + 1] = values[rows.y * job.value_pitch];
      }
#pragma unroll
      for (const T term : run) sum.add(term);
    }
    if (first == end) break;

    std::conditional_t<kFirstLevel, T, Sum> terms[kPerTurn];
#pragma unroll
    for (int i = 0; i < kPerTurn; ++i) {
      const int64_t entry = min(first + i, end - 1);
      if constexpr (kFirstLevel) {
        terms[i] = values[job.order[entry] * job.value_pitch];
      } else {
        terms[i] = reinterpret_cast<const Sum*>(job.sums)[(entry * job.columns.count) + column];
      }
    }
    const bool changes = !one_row && row_at(min(first + kPerTurn, end) - 1) != row;
#pragma unroll
    for (int i = 0; i < kPerTurn; ++i) {
      if (first + i >= end) break;
      if (changes && row_at(first + i) != row) {
        row == first_row&& job.next_rows != nullptr ? pass_on(2 * chunk, row, sum)
                                                    : finish_row(job, sum, row, values, out);
        row = row_at(first + i);
        sum = {};
      }
      if constexpr (kFirstLevel) {
        sum.add(terms[i]);
      } else {
        sum.merge(terms[i]);
      }
    }
  }
  if (job.next_rows == nullptr) return finish_row(job, sum, row, values, out);
  if (one_row) pass_on(2 * chunk, row, {});
  pass_on((2 * chunk) + 1, row, sum);
}

template <class T, bool kFirstLevel>
__device__ void scatter_add(const ScatterArgs& job) {
  if (job.verdict.refuses()) return;
  const int64_t items = quotient(job.entries + job.chunk - 1, job.chunk) * job.columns.count;
  for (int64_t item = (int64_t{blockIdx.x} * kScatterThreads) + threadIdx.x; item < items;
       item += int64_t{gridDim.x} * kScatterThreads) {
    const int64_t chunk = quotient(item, job.columns.count);
    sum_chunk<T, kFirstLevel>(job, chunk, item - (chunk * job.columns.count));
  }
}

}  // namespace

KL_KERNEL(scatter_add, targets, any, __launch_bounds__(kScatterThreads), TargetsArgs) {
  const int64_t i = (int64_t{blockIdx.x} * kScatterThreads) + threadIdx.x;
  if (i >= args.count) return;
  const int64_t row = slice_named(integer_at(args.indices, args.index_dtype, i * args.step), args.rows);
  if (args.target_dtype == KL_U32) {
    reinterpret_cast<uint32_t*>(args.targets)[i] = static_cast<uint32_t>(row);
  } else {
    reinterpret_cast<int64_t*>(args.targets)[i] = row;
  }
}

#define KL_SCATTER_KERNELS(type)                                                             \
  KL_KERNEL(scatter_add, values, type, __launch_bounds__(kScatterThreads, 6), ScatterArgs) { \
    scatter_add<type##_t, true>(args);                                                       \
  }                                                                                          \
  KL_KERNEL(scatter_add, sums, type, __launch_bounds__(kScatterThreads), ScatterArgs) {      \
    scatter_add<type##_t, false>(args);                                                      \
  }
KL_SCATTER_KERNELS(u8)
KL_SCATTER_KERNELS(u16)
KL_SCATTER_KERNELS(u32)
KL_SCATTER_KERNELS(u64)
KL_SCATTER_KERNELS(f16)
KL_SCATTER_KERNELS(bf16)
KL_SCATTER_KERNELS(f32)
KL_SCATTER_KERNELS(f64)

}  // namespace kl::cuda
