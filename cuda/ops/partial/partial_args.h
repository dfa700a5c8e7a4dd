#pragma once

#include <cstdint>

#include "cuda/kernel/flat.h"

namespace kl::cuda {

// In both, `sum` is an ExactSum of the elements' DotResult.
struct SumPartArgs {
  FlatArray x;
  void* sum;
};

struct PartialStoreArgs {
  void* sum;
  int64_t* out;
  int64_t step;
};

}  // namespace kl::cuda
