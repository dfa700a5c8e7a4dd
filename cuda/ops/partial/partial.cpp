#include "core/ops/partial/partial.h"

#include <algorithm>

#include "core/ops/dot/dot.h"
#include "core/ops/partial/layout.h"
#include "cuda/driver/stream.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/partial/partial_args.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(partial);

void execute(const PartialOp& op, const Stream& stream) {
  auto* sum = stream.scratch<partial::Total>(1);
  stream.clear(sum, sizeof *sum);
  add_terms(op, sum, [&](const Op& part) { dispatch(part, stream); });
  stream.launch({partial_fatbin, "store", dot_result_dtype(op.x).info()->name}, {1, kWarp},
                PartialStoreArgs{.sum = sum, .out = op.out.as<int64_t>(), .step = op.out.stride(0)});
}

void execute(const SumPartOp& op, const Stream& stream) {
  // A warp should have more elements than limbs to clear and fold, and fewer than would overflow one.
  constexpr int64_t kLeastPerWarp = 2048;
  constexpr int64_t kMostPerWarp = partial::Total::kProductsPerCarry / 2;
  constexpr int kWarpsPerMultiprocessor = 32;
  const KernelId kernel{partial_fatbin, "sum", op.x.dtype.info()->name};
  const int64_t n = op.x.count();
  const int64_t warps = std::min(n / kLeastPerWarp, stream.resident_blocks(kernel, kWarp, kWarpsPerMultiprocessor));
  stream.launch(kernel, {std::max(warps, ceil_div(n, kMostPerWarp)), kWarp},
                SumPartArgs{.x = FlatArray(op.x), .sum = op.sum});
}

}  // namespace kl::cuda
