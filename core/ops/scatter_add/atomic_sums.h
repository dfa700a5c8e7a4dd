// A GPU's way to a scatter-add without sorting: each element of `out` has a RunningSum, which atomics add to.
//
// An atomic addition returns the old sum, so the thread knows exactly what its rounding lost, and adds that to the next
// word. The order is left to chance, but what a RunningSum settles does not depend on it. Integers need none of this.
#pragma once

#include <cstdint>

#include "core/ops/scatter_add/scatter_add.h"

namespace kl {

// So few rows of floats are summed by a kernel that needs no workspace, and takes the same arguments.
inline constexpr int kFewEntries = 128;

struct AtomicPlan {
  // Whether this way is the sooner, and serves the dtype.
  static bool suits(const ScatterAddOp& op);

  explicit AtomicPlan(const ScatterAddOp& op);

  bool has_few_entries;

  // Offsets in the workspace, which begins with a flag. The first three have a double for each element of `out`.
  int64_t heads = 0, tails = 0, slacks = 0;
  // For sums that do not settle, the indices of each row are linked in a list. It counts them from 1, in 32 bits.
  int64_t last_of_row = 0, earlier = 0;
  int64_t bytes = 0;
};

}  // namespace kl
