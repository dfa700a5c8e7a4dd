// Launches the kernels for a matrix times a few vectors.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "cuda/kernel/warp.h"
#include "cuda/ops/matmul/launching.h"

namespace kl::cuda::multiplying {
namespace {

void multiply_tall(const MatmulOp& op, const Product& product, const Stream& stream) {
  constexpr int kMostBlocksEach = 16;
  const KernelId kernel{matmul_tall_fatbin, "rows", type_of(op.a.dtype)};
  const int64_t to_fill = ceil_div(stream.resident_blocks(kernel, kTallThreads, kMostBlocksEach), product.batch.count);
  // Every block goes round its loop as often.
  const int64_t tiles = ceil_div(product.rows.count, kTallThreads);
  const TallArgs args{.job = {product, op.a.dtype.code, 0, 1, nullptr},
                      .blocks_a_matrix = parts_of(tiles, ceil_div(tiles, to_fill))};
  stream.launch(kernel, {product.batch.count * args.blocks_a_matrix.value(), kTallThreads}, args);
}

void multiply_narrow(const MatmulOp& op, const Product& product, int64_t at_once, const Stream& stream) {
  const auto rows =
      static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::min<int64_t>(product.rows.count, kWarp))));
  const int64_t runs = std::min(kWarp / rows, kNarrowCols / product.cols.count);
  const Divisor row_groups = parts_of(product.rows.count, rows);
  const int64_t groups = product.batch.count * row_groups.value();
  const auto multiply = [&](const MatmulArgs& job, uint32_t* arrivals) {
    const NarrowArgs args{.job = job,
                          .row_bits = std::countr_zero(static_cast<uint64_t>(rows)),
                          .runs_a_block = static_cast<int32_t>(runs),
                          .row_groups = row_groups,
                          .run_groups = parts_of(job.runs, runs),
                          .arrivals = arrivals};
    stream.launch({matmul_narrow_fatbin, "chains", type_of(op.a.dtype)},
                  {groups * args.run_groups.value(), narrow_threads(product.cols.count)}, args);
  };
  const bool in_one_launch = at_once > 1 && at_once == product.runs() && at_once <= kFewRuns &&
                             groups * int64_t{sizeof(uint32_t)} <= Workspace::kCounterBytes;
  if (in_one_launch)
    return multiply({product, op.a.dtype.code, 0, at_once, op.workspace.data}, stream.counters<uint32_t>(groups));
  in_turns(op, product, at_once, stream, [&](const MatmulArgs& job) { multiply(job, nullptr); });
}

}  // namespace

bool try_few_columns(const MatmulOp& op, const Stream& stream) {
  // A shorter inner axis would leave most of a narrow kernel's slice empty.
  constexpr int64_t kLeastNarrowDepth = 48;
  const Product given(op);
  const Product product = given.cols.count <= given.rows.count ? given : given.swapped();
  const int64_t at_once = runs_with_room(op, product);
  const int64_t farthest = std::max(
      {std::abs(given.rows.pitch), std::abs(given.rows.step), std::abs(given.cols.pitch), std::abs(given.cols.step)});
  const int64_t all_rows = product.batch.count * product.rows.count;
  if (product.cols.count > kFewCols || farthest > INT32_MAX / op.a.dtype.bytes() ||
      product.batch.count > kMaxBlocks / 2)
    return false;
  if (product.depth <= kTallDepth && product.rows.count >= kTallThreads &&
      all_rows >= int64_t{kTallThreads} * stream.multiprocessors()) {
    multiply_tall(op, product, stream);
    return true;
  }
  if (product.depth < kLeastNarrowDepth || (at_once == 1 && product.runs() > 1) || all_rows > kMaxBlocks / at_once)
    return false;
  multiply_narrow(op, product, at_once, stream);
  return true;
}

}  // namespace kl::cuda::multiplying
