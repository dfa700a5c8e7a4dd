// Where the kernels of an AtomicPlan find their rows and columns. The rare forms are calls, which keeps the code small.
#pragma once

#include "core/base/numbers.h"
#include "core/ops/take/take.h"
#include "cuda/ops/scatter_add/scatter_add_args.h"

namespace kl::cuda {

__device__ __noinline__ inline int64_t rare_index_at(const std::byte* indices, kl_dtype dtype, int64_t offset) {
  return integer_at(indices, dtype, offset);
}

__device__ inline int row_of_entry(const AtomicArgs& job, int entry) {
  const int64_t offset = entry * job.index_step;
  const int64_t index = job.index_dtype == KL_I64   ? integer_at(job.indices, KL_I64, offset)
                        : job.index_dtype == KL_I32 ? integer_at(job.indices, KL_I32, offset)
                                                    : rare_index_at(job.indices, job.index_dtype, offset);
  return static_cast<int>(slice_named(index, job.rows));
}

__device__ __noinline__ inline Indexer<2>::Offsets offsets_along_axes(const Indexer<2>& columns, int column) {
  return columns(column);
}

// In a row of the values and of `out`.
__device__ inline Indexer<2>::Offsets offsets_of(const AtomicArgs& job, int column) {
  if (job.columns.axes > 1) return offsets_along_axes(job.columns, column);
  return {{column * job.columns.strides[0][0], column * job.columns.strides[0][1]}};
}

}  // namespace kl::cuda
