#pragma once

#include <cstddef>
#include <cstdint>

#include "core/array/indexing.h"
#include "cuda/kernel/flat.h"
#include "cuda/kernel/narrow_indexer.h"
#include "cuda/ops/take/verdict.h"

namespace kl::cuda {

inline constexpr int kTakeThreads = 256;
// Narrow words are too few to fill the bus otherwise, but wide offsets leave no registers for more.
constexpr int taken_per_thread(size_t word_bytes, size_t offset_bytes) {
  return word_bytes <= 4 && offset_bytes == 4 ? 8 : 4;
}

struct OutsideArgs {
  FlatArray values;
  // The values that are in range and that the dtype has: the first, and how many follow it.
  int64_t least;
  uint64_t span;
  int64_t* answer;
  Verdict verdict;     // It gets the answer too.
  uint64_t* counters;  // Two: the complement of the first place so far, and the blocks that have ended.
};

// `Index` is an Indexer<3> or a NarrowIndexer<3>.
template <class Index>
struct TakeArgs {
  const std::byte* x;
  const std::byte* indices;
  std::byte* out;
  kl_dtype index_dtype;
  int64_t extent, step;
  Index elements;
  Verdict verdict;
};

}  // namespace kl::cuda
