// What the launchers of the product's kernels share.
#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "cuda/driver/stream.h"
#include "cuda/ops/matmul/matmul_args.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(matmul);
KL_DECLARE_FATBIN(matmul_narrow);
KL_DECLARE_FATBIN(matmul_runs);
KL_DECLARE_FATBIN(matmul_tall);

namespace multiplying {

// With more runs than this, a thread that added up a result's alone would wait for the memory again and again.
inline constexpr int64_t kFewRuns = 47;

// As the kernels' names have it.
inline const char* type_of(Dtype dtype) { return dtype.bytes() == 2 ? "u16" : dtype.info()->name; }

// How many runs' sums the workspace holds, and at least 1.
int64_t runs_with_room(const MatmulOp& op, const Product& product);
// Calls multiply(job) for as many runs at a time as `at_once`, and adds their sums to the output if there are several.
void in_turns(const MatmulOp& op, const Product& product, int64_t at_once, const Stream& stream,
              FunctionRef<void(const MatmulArgs&)> multiply);

// For a product with very few rows or columns. Returns false, having done nothing, for any other.
bool try_few_columns(const MatmulOp& op, const Stream& stream);

}  // namespace multiplying
}  // namespace kl::cuda
