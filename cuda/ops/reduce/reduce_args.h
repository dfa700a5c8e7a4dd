// The arguments of the reductions' kernels.
#pragma once

#include <cstdint>
#include "core/ops/reduce/exact_row.h"
#include "core/ops/reduce/goal.h"
#include "cuda/kernel/units_args.h"

namespace kl::cuda::reduction {

inline constexpr int kPack = 4;
inline constexpr int kLoadsInFlight = 4;
// Blocks on one multiprocessor.
inline constexpr int kRowBlocks = 4;
inline constexpr int kColumnBlocks = 2;
inline constexpr int kPartialBytes = 40;  // None is larger.

// The first so many undecided rows are listed. If there are no more, the exact pass spreads each over many warps.
inline constexpr int kListedRows = 32;
inline constexpr int kMostSplitBlocks = 4096;
// Fewer terms than this are not worth the clearing and folding of another warp's limbs.
inline constexpr int64_t kLeastPerExactWarp = 2048;

// Zeros before and after each op.
struct Counters {
  uint32_t undecided;  // It stops counting soon after kListedRows.
  uint32_t exact_warps_done;
  uint32_t warps_of_row[kListedRows];
  ExactRow<double> sums[kListedRows];
  uint32_t parts_done[kMostSplitBlocks];
};

// A unit is a row, or a pack of neighbouring rows.
struct Args {
  Goal goal;
  int64_t length;  // Of a row, or of the part of it that is here.
  int64_t rows;
  int64_t packs;  // Of a row, which are followed by single terms.
  UnitShares shares;
  int64_t* listed;
  Counters* counters;
  void* state;  // As in ReduceOp.
};

}  // namespace kl::cuda::reduction
