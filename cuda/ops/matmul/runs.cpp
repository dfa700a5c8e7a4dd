// Computes a product's runs side by side, and adds them up in order.
#include <algorithm>

#include "cuda/kernel/warp.h"
#include "cuda/ops/matmul/launching.h"

namespace kl::cuda::multiplying {

int64_t runs_with_room(const MatmulOp& op, const Product& product) {
  return op.workspace.data == nullptr ? 1 : std::min(op.workspace.bytes() / op.out.bytes(), product.runs());
}

void in_turns(const MatmulOp& op, const Product& product, int64_t at_once, const Stream& stream,
              FunctionRef<void(const MatmulArgs&)> multiply) {
  // More results than this hide one another's waits.
  constexpr int64_t kFewOutputs = 4096;
  const int64_t runs = product.runs();
  if (at_once == 1) return multiply({product, op.a.dtype.code, 0, runs, nullptr});
  for (int64_t first = 0; first < runs; first += at_once) {
    const MatmulArgs job{product, op.a.dtype.code, first, std::min(at_once, runs - first), op.workspace.data};
    multiply(job);
    const bool by_warps = job.runs > kFewRuns && op.out.count() <= kFewOutputs;
    stream.launch({by_warps ? matmul_runs_fatbin : matmul_fatbin, "partials", op.out.dtype.info()->name},
                  {ceil_div(op.out.count() * (by_warps ? kWarp : 1), kMatmulThreads), kMatmulThreads}, job);
  }
}

}  // namespace kl::cuda::multiplying
