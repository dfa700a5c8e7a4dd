// A GPU's two ways to a scatter-add, and the workspace that each takes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/ops/scatter_add/scatter_add.h"

namespace kl {

// Up to so many rows of floats may be summed by a kernel that needs no workspace, and takes the same arguments.
inline constexpr int kFewEntries = 512;

// Each element of `out` has a RunningSum, which atomics add to. One returns the old sum, so the thread knows exactly
// what its rounding lost, and adds that to the next word. The order is left to chance, but what a RunningSum settles
// does not depend on it. Integers need none of this.
struct AtomicPlan {
  // Nothing unless this way is the sooner, serves the dtype, and takes at most `room` bytes.
  static std::optional<AtomicPlan> within(const ScatterAddOp& op, int64_t room);

  explicit AtomicPlan(const ScatterAddOp& op);

  bool has_few_entries;

  // Offsets in the workspace, which begins with a flag. The first three have a double for each element of `out`.
  int64_t heads = 0, tails = 0, slacks = 0;
  // For sums that do not settle, the indices of each row are linked in a list. It counts them from 1, in 32 bits.
  int64_t last_of_row = 0, earlier = 0;
  int64_t bytes = 0;
};

// The indices are sorted, and the values summed in chunks. What a chunk cannot finish, its first and its last row, it
// leaves to the next level as two entries.
struct ScatterPlan {
  static constexpr int64_t kSumBytes = 24;
  static int64_t entries_after(int64_t entries, int64_t chunk) {
    return entries <= chunk ? 0 : 2 * ceil_div(entries, chunk);
  }

  explicit ScatterPlan(const ScatterAddOp& op);
  // A longer chunk leaves less to the next level, and a shorter one takes more threads and ends sooner.
  [[nodiscard]] int64_t chunk(int level) const { return level != 0 ? 16 : has_many_values ? 256 : 64; }

  bool has_many_values;
  // Offsets in the workspace, which begins with the targets. The levels' rows and sums alternate between two places.
  int64_t order = 0;
  std::array<int64_t, 2> rows{}, sums{};
  int64_t sorting = 0;
  int64_t bytes = 0;
};

}  // namespace kl
