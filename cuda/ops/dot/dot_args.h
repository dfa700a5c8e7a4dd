// The arguments of dot's kernels. Pointers are to the op's elements, and to the bits of its results.
#pragma once

#include <cstdint>
#include "core/array/indexing.h"
#include "core/ops/dot/exact_sum.h"
#include "cuda/kernel/rowwise_args.h"
#include "cuda/kernel/units_args.h"
#include "cuda/kernel/warp.h"

namespace kl::cuda::dot {

// Pairs of 16-byte loads that a thread of the first pass has in flight.
inline constexpr int kLoadsInFlight = 4;
// Of dot_matrix.cu: the rows that a group of lanes takes at once.
inline constexpr int kMatrixRows = 4;
inline constexpr int kMatrixThreads = 128;
// Of dot_strided.cu: the rows that a thread takes at once, and its loads in flight from each.
inline constexpr int kStridedRows = 4;
inline constexpr int kStridedSteps = 4;

// Of the second pass. Shared memory has room for the limbs of few warps that sum doubles, so others help those.
constexpr int exact_threads(int64_t element_bytes) { return element_bytes == 8 ? 4 * kWarp : kWarp; }

struct RawRow {
  const void* x;
  const void* y;
  int64_t x_stride, y_stride;
  int64_t n;
  void* out;
};

struct RawRows {
  RawRow first;
  Indexer<3> index;
};

// The first pass stores `ticket` at `where` if it leaves any row undecided, so that the second can end at once if not.
struct UndecidedFlag {
  uint64_t* where;
  uint64_t ticket;
};

// No sum of the first pass is larger.
inline constexpr int kSumBytes = 24;

struct EstimateArgs {
  RawRows rows;
  RowShares shares;
  UndecidedFlag flag;
};

// A unit is the rows of one matrix that are `apart` from each other.
struct StridedRowArgs {
  RawRows units;  // Their first rows.
  int64_t rows;   // Of a matrix.
  int64_t apart;
  int64_t x_apart, y_apart, out_apart;  // In elements,
  int64_t x_step, y_step;               // as are these, from each of a thread's elements of a row to its next.
  UnitShares shares;
  UndecidedFlag flag;
};

// Many rows against one vector, all in whole packs. `batch` counts x and y in packs too.
struct MatrixArgs {
  const void* x;
  const void* y;
  void* out;
  int64_t rows;
  int64_t x_pitch;  // In packs.
  int64_t out_stride;
  int32_t packs;  // In a row.
  int32_t lane_bits;
  int64_t groups;  // Of kMatrixRows rows, in one matrix.
  Indexer<3> batch;
  UndecidedFlag flag;
};

// Where the blocks of one row add up their exact sums.
template <class Float>
struct SharedSum {
  ExactSum<Float> sum;
  uint32_t arrivals;
};

// With no flag, every row is taken as undecided.
struct ExactArgs {
  RawRows rows;
  UndecidedFlag flag;
  uint32_t parts;     // For few rows: blocks a row,
  void* shared_sums;  // and with several, a SharedSum of zeros for each row.
  int32_t window;     // For many rows: how many results a warp looks at together,
  int32_t lane_bits;  // and the logarithm of the lanes that try a DeepSum on a row, or -1 if none do.
};

// "part" adds the row's products to the ExactSum, and "round" stores that as the row's result.
struct PartArgs {
  RawRow row;
  void* sum;
};

}  // namespace kl::cuda::dot
