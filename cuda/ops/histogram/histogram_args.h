#pragma once

#include <cstdint>

#include "core/ops/histogram/equal_edges.h"
#include "cuda/kernel/flat.h"

namespace kl::cuda {

inline constexpr int kHistogramThreads = 512;
inline constexpr int kSharedCounters = 8192;

// For a kernel that stores them.
struct CarriedEdges {
  static constexpr int kMost = 500;

  double* to;
  int64_t count;
  double edges[kMost];
};

// For one that works them out.
struct ComputedEdges {
  double* to;
  EqualEdges edges;
};

struct HistogramArgs {
  FlatArray x;
  kl_dtype dtype;
  const double* edges;  // Null for a bincount.
  int64_t* counts;
  int64_t bins, step;
  // A block has 2 to this power copies of the bins in shared memory. If they have no room there, it is -1.
  int32_t copy_bits;
};

}  // namespace kl::cuda
