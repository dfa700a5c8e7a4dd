// The arguments of the cumulative sum's kernels.
#pragma once

#include <cstdint>
#include "core/ops/cumulative_sum/sum_order.h"

namespace kl::cuda::cumulative {

inline constexpr int kThreads = scan::kTile / scan::kRun;
// The totals of so few groups are left as they are, and added up where they are needed, which saves a launch.
inline constexpr int kFewGroups = 16;

struct Args {
  int64_t rows;
  int64_t length;
  int64_t tiles;  // In a row.
  int64_t groups;
  // For each tile of each row: its total after the first pass, and then the sum of the tiles before it in its group.
  // Null if a row is one tile with nothing before it.
  void* of_tiles;
  void* of_groups;  // Likewise, for the groups before it. But see kFewGroups.
  void* carry;      // As in CumulativeSumOp.
  int32_t ends_group;
  int32_t stores;      // Or else this is the first pass. Only the kernel for columns asks.
  int32_t lane_bits;   // The threads of a row, where a block has several rows.
  int32_t rows_first;  // Neighbouring blocks take one tile of neighbouring rows, and not the tiles of one row.
};

}  // namespace kl::cuda::cumulative
