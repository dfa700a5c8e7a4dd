#pragma once

#include <cstddef>
#include <cstdint>

#include "core/ops/matmul/matmul.h"
#include "cuda/kernel/divisor.h"
#include "cuda/kernel/warp.h"

namespace kl::cuda {

// A block's results, how much of the inner axis it takes at a time, and each thread's results.
struct MatmulTile {
  int rows, cols, depth;
  int thread_rows, thread_cols;
  int blocks;  // That should fit on a multiprocessor.

  [[nodiscard]] KL_HOST_DEVICE constexpr int threads() const { return (rows / thread_rows) * (cols / thread_cols); }
};

inline constexpr MatmulTile kLargeTile = {128, 128, 8, 16, 8, 2};
inline constexpr MatmulTile kTallTile = {128, 64, 8, 8, 8, 3};
inline constexpr MatmulTile kMediumTile = {64, 64, 16, 8, 4, 4};
inline constexpr MatmulTile kSlimTile = {128, 32, 16, 8, 4, 4};
inline constexpr MatmulTile kThinTile = {64, 8, 32, 4, 1, 6};
inline constexpr MatmulTile kSmallTile = {32, 32, 16, 4, 4, 10};
inline constexpr int kMatmulThreads = 256;  // Of the kernels with no tile.

struct MatmulArgs {
  Product product;
  kl_dtype dtype;
  int64_t first_run, runs;
  // Null, or where each run's sums go, as (run, batch, rows, cols). Each run then has its own blocks.
  std::byte* partials;
};

// Products with at most so many rows or columns have kernels of their own.
inline constexpr int kFewCols = 4;

// Of matmul_tall.cu.
inline constexpr int kTallThreads = 128;
inline constexpr int kTallDepth = 384;  // The most.

// The rows' strides, in bytes, fit 32 bits.
struct TallArgs {
  MatmulArgs job;
  Divisor blocks_a_matrix;
};

// Of matmul_narrow.cu: the most columns, counted once for each run of a block.
inline constexpr int kNarrowCols = 8;
constexpr int narrow_threads(int64_t cols) { return kMatmulThreads + (kWarp * static_cast<int>(cols)); }

// The inner axis is not empty, and the sides' strides, in bytes, fit 32 bits. With several runs, there are partials.
struct NarrowArgs {
  MatmulArgs job;
  int32_t row_bits;      // A block has 2 to this power rows,
  int32_t runs_a_block;  // and so many runs of each, which make at most a warp.
  Divisor row_groups, run_groups;
  // Null, or a counter for each group of rows, whose last block then adds up its partials. The job has all the runs.
  uint32_t* arrivals;
};

}  // namespace kl::cuda
