#include "core/ops/matmul/matmul.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cuda/driver/stream.h"
#include "cuda/kernel/packs.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/matmul/cublas.h"
#include "cuda/ops/matmul/launching.h"

namespace kl::cuda {

namespace multiplying {
namespace {

// The figures are fitted to the times of each tile on a hundred shapes, on an H200. They only choose among kernels that
// give the same bits.
struct Kernel {
  const char* variant;
  MatmulTile tile;
  double speed;                           // Its share of the best rate, on a multiprocessor that is kept busy.
  double busy_warps;                      // So many keep it busy.
  int64_t narrowest_bytes, widest_bytes;  // Of the dtypes that it is compiled for.
  bool needs_packs = false;
};

constexpr std::array kKernels = {Kernel{"large", kLargeTile, 0.98, 6.3, 4, 4, true},
                                 Kernel{"medium", kMediumTile, 0.79, 10.5, 4, 4, true},
                                 Kernel{"slim", kSlimTile, 0.75, 10.5, 4, 4, true},
                                 Kernel{"large", kLargeTile, 0.9, 8, 2, 4},
                                 Kernel{"tall", kTallTile, 0.77, 9, 4, 4},
                                 Kernel{"medium", kMediumTile, 0.71, 11, 2, 8},
                                 Kernel{"slim", kSlimTile, 0.68, 10.7, 4, 4},
                                 Kernel{"small", kSmallTile, 0.43, 13.5, 4, 4},
                                 Kernel{"thin", kThinTile, 0.2, 22, 2, 8}};
// A thread for each result.
constexpr Kernel kSingly = {"singly", {kMatmulThreads, 1, 1, 1, 1, 4}, 0.03, 32, 2, 8};

struct Plan {
  const Kernel* kernel;
  Product product;
  int64_t runs_at_once;  // 1 if a block takes all its runs in turn.

  [[nodiscard]] const char* type(Dtype dtype) const {
    if (!kernel->needs_packs) return type_of(dtype);
    if (product.rows.step == 1) return product.cols.step == 1 ? "along_along" : "along_across";
    return product.cols.step == 1 ? "across_along" : "across_across";
  }

  [[nodiscard]] int64_t blocks(int64_t runs) const {
    if (kernel == &kSingly) return ceil_div(product.outputs() * runs, kMatmulThreads);
    return runs * product.batch.count * ceil_div(product.rows.count, kernel->tile.rows) *
           ceil_div(product.cols.count, kernel->tile.cols);
  }

  // Roughly, in the time that a multiprocessor takes for one product at its best.
  [[nodiscard]] double time(int multiprocessors) const {
    // What starting and storing a result takes, a second launch, and a word of a partial sum.
    constexpr double kEnds = 42;
    constexpr double kLaunch = 1e5;
    constexpr double kPartial = 10;
    const bool split = runs_at_once > 1;
    const MatmulTile& tile = kernel->tile;
    const auto together = [&](int64_t count) {
      const auto blocks = static_cast<double>(count);
      return std::max(blocks, std::sqrt(blocks * kernel->busy_warps * kWarp / tile.threads()));
    };
    const int64_t each = ceil_div(blocks(split ? product.runs() : 1), multiprocessors);
    const int64_t full_waves = each / tile.blocks;
    const double waves = (static_cast<double>(full_waves) * together(tile.blocks)) + together(each % tile.blocks);
    const bool adjacent = product.cols.out_pitch == 1 || product.cols.count == 1 || split;
    const double result =
        (static_cast<double>(split ? kMatmulRun : product.depth) / kernel->speed) + (adjacent ? kEnds : 2 * kEnds);
    const double adding =
        kLaunch + (kPartial * static_cast<double>(product.outputs() * product.runs()) / multiprocessors);
    return (waves * tile.rows * tile.cols * result) + (split ? adding : 0);
  }
};

bool lies_in_packs(const Product& product, const Product::Side& side) {
  const bool along_depth = side.step == 1;
  int64_t sizes = along_depth ? side.pitch | product.depth : side.step | side.count;
  for (int axis = 0; axis < product.batch.axes; ++axis) sizes |= product.batch.strides[axis][side.in_batch];
  return (along_depth || side.pitch == 1) && sizes % 4 == 0 && bytes_to_boundary(side.data) == 0;
}

Plan plan_of(const MatmulOp& op, int multiprocessors) {
  const Product given(op);
  const int64_t room = runs_with_room(op, given);
  const int64_t bytes = op.a.dtype.bytes();
  Plan best{&kSingly, given, 1};
  double least = HUGE_VAL;
  const auto consider = [&](const Kernel* kernel, const Product& product) {
    for (const int64_t at_once : {int64_t{1}, room}) {
      const Plan plan{kernel, product, at_once};
      const double time = plan.time(multiprocessors);
      if (time >= least) continue;
      least = time;
      best = plan;
    }
  };
  consider(&kSingly, given);
  for (const Kernel& kernel : kKernels) {
    if (bytes > kernel.widest_bytes || bytes < kernel.narrowest_bytes) continue;
    if (kernel.needs_packs && !(lies_in_packs(given, given.rows) && lies_in_packs(given, given.cols))) continue;
    consider(&kernel, given);
    consider(&kernel, given.swapped());
  }
  return best;
}

}  // namespace
}  // namespace multiplying

void execute(const MatmulOp& op, const Stream& stream) {
  if (op.by_cublas != nullptr && multiply_by_cublas(op, stream)) {
    *op.by_cublas = 1;
    return;
  }
  if (multiplying::try_few_columns(op, stream)) return;
  const multiplying::Plan plan = multiplying::plan_of(op, stream.multiprocessors());
  const auto launch_half = [&](const Op& half) { dispatch(half, stream); };
  if (plan.blocks(plan.runs_at_once) > kMaxBlocks && halves(op, launch_half)) return;
  const KernelId kernel{matmul_fatbin, plan.kernel->variant, plan.type(op.a.dtype)};
  multiplying::in_turns(op, plan.product, plan.runs_at_once, stream, [&](const MatmulArgs& job) {
    stream.launch(kernel, {plan.blocks(job.partials == nullptr ? 1 : job.runs), plan.kernel->tile.threads()}, job);
  });
}

}  // namespace kl::cuda
