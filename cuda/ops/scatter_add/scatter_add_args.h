#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array/indexing.h"
#include "core/ops/scatter_add/gpu_plans.h"
#include "cuda/kernel/divisor.h"
#include "cuda/ops/take/verdict.h"

namespace kl::cuda {

inline constexpr int kScatterThreads = 128;

struct TargetsArgs {
  const std::byte* indices;
  kl_dtype index_dtype, target_dtype;
  int64_t step, count, rows;
  std::byte* targets;
};

// One level of ScatterPlan.
struct ScatterArgs {
  std::byte* out;
  const std::byte* values;
  int64_t out_pitch, value_pitch;
  Indexer<2> columns;

  // The rows of `out` in order, and the row of `values` for each.
  const std::byte* targets;
  kl_dtype target_dtype;
  const int64_t* order;
  int64_t count;

  // This level's entries, as their rows and (entry, column) sums. Both are null at the first level, which has the
  // values.
  int64_t entries, chunk;
  const int64_t* rows;
  const std::byte* sums;
  // The next one's. Null at the last.
  int64_t* next_rows;
  std::byte* next_sums;
  Verdict verdict;
};

inline constexpr int kAtomicThreads = 512;
inline constexpr int kAtomicsInFlight = 4;

// Of each kernel of an AtomicPlan. The elements of `out` are counted row-major.
struct AtomicArgs {
  std::byte* out;
  const std::byte* values;
  int64_t out_pitch, value_pitch;
  Indexer<2> columns;
  Divisor width;  // How many those are.

  const std::byte* indices;
  kl_dtype index_dtype;
  int64_t index_step;
  int32_t entries, rows;
  Verdict verdict;
  Divisor shares;  // With few entries: so many blocks take the same columns, and deal the rows among them.

  // Integers use none of these.
  uint32_t* any_unsettled;
  double *heads, *tails, *slacks;
  uint32_t *last_of_row, *earlier;
};

}  // namespace kl::cuda
