#include "core/ops/cumulative_sum/cumulative_sum.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "core/ops/map/map.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/cumulative_sum/cumulative_sum_args.h"
#include "cuda/ptx/splice.h"

namespace kl::cuda {

KL_DECLARE_PTX(cumulative_sum);

namespace {

// Whether it is the results of neighbouring rows that lie side by side.
bool stores_across_rows(const CumulativeSumOp& op) {
  const View& out = op.views.back();
  for (int axis = 0; axis < op.kept_axes; ++axis) {
    if (out.shape[axis] > 1 && std::abs(out.strides[axis]) < std::abs(out.stride(-1))) return true;
  }
  return false;
}

void launch_scan(const CumulativeSumOp& op, const Stream& stream) {
  using cumulative::kThreads;
  // A thread takes a whole tile down a column, so small blocks spread a few of them over more of the GPU.
  constexpr int kColumnThreads = 64;
  cumulative::Args args{
      .rows = op.rows(), .length = op.length(), .carry = op.carry, .ends_group = op.ends_group ? 1 : 0};
  args.tiles = ceil_div(args.length, scan::kTile);
  args.groups = ceil_div(args.tiles, scan::kTilesInGroup);
  const bool has_carries = args.tiles > 1 || op.carry != nullptr;
  const int64_t runs = has_carries ? kThreads : ceil_div(args.length, scan::kRun);
  args.lane_bits = static_cast<int32_t>(std::bit_width(static_cast<uint64_t>(runs - 1)));
  const bool shares_lines = op.by_columns() || stores_across_rows(op);
  // Where the loads at least are whole lines, the kernel for rows keeps up with twice as many threads of the other.
  const bool by_columns =
      shares_lines && args.rows * args.tiles >= int64_t{op.by_columns() ? 1 : 2} * kWarp * stream.multiprocessors();
  args.rows_first = shares_lines && args.tiles > 1 ? 1 : 0;
  const Grid grid = by_columns ? Grid{ceil_div(args.rows * args.tiles, kColumnThreads), kColumnThreads}
                               : Grid{ceil_div(args.rows, kThreads >> args.lane_bits) * args.tiles, kThreads};

  const char* type = nullptr;
  visit_term(op, [&]<class Term>(Term) { type = Dtype{kDtypeOf<Term>}.info()->name; });
  const Addressing addressing(op, op.kept_axes, 4);
  // A thread's run of 8-byte terms is a whole line, which a warp would take 32 of in each load.
  const auto is_slow_in_runs = [](const Addressing::Array& array) {
    return array.access == PackAccess::kApart || array.bytes == 8;
  };
  const bool singly =
      runs == kThreads && std::ranges::any_of(std::span(addressing.arrays).first(op.inputs()), is_slow_in_runs);
  const char* variant = by_columns ? "columns_" : singly ? "singles_" : "rows_";
  const std::array kernels = {text("kl_scan_", variant, type), text("kl_scan_tiles_", type),
                              text("kl_scan_groups_", type), text("kl_scan_totals_of_", variant, type)};
  const auto used = std::span(kernels).first(by_columns ? 3 : 4);
  Program& program = spliced_program(kernlet_ptx_cumulative_sum, used, op, addressing);
  const auto bytes = std::as_bytes(std::span(&args, 1));
  if (has_carries) {
    auto* const sums = stream.scratch<uint64_t>(args.rows * (args.tiles + args.groups));
    args.of_tiles = sums;
    args.of_groups = sums + (args.rows * args.tiles);
    launch_generated(program, kernels[by_columns ? 0 : 3], grid, bytes, addressing, stream);
    launch_generated(program, kernels[1], {args.rows * args.groups, kWarp}, bytes, addressing, stream);
    if (args.groups > cumulative::kFewGroups)
      launch_generated(program, kernels[2], {args.rows, kWarp}, bytes, addressing, stream);
  }
  args.stores = 1;
  launch_generated(program, kernels[0], grid, bytes, addressing, stream);
}

// Whether the input's rows lie side by side and the output's are runs, so that either kernel would load or store far
// apart. A map turns such rows at the speed of memory.
bool is_worth_turning(const CumulativeSumOp& op, const Stream& stream) {
  constexpr int64_t kLeastForEachMultiprocessor = 2048;
  return op.by_columns() && !stores_across_rows(op) && op.length() >= kWarp && op.carry == nullptr &&
         op.views.back().space == Space::kGpu && op.count() >= kLeastForEachMultiprocessor * stream.multiprocessors();
}

}  // namespace

// A line that several rows write must be whole before it leaves the cache. So rows that are long enough to read whole
// lines in any order are taken in the output's.
void execute(const CumulativeSumOp& op, const Stream& stream) {
  if (is_worth_turning(op, stream)) {
    const View& out = op.views.back();
    dispatch(make_conversion(op.views.front(), out), stream);
    return launch_scan(make_cumulative_sum(out, -1, out), stream);
  }
  if (op.by_columns() || op.length() < kWarp || !stores_across_rows(op)) return launch_scan(op, stream);
  CumulativeSumOp as_output = op;
  as_output.kept_axes = simplify_all(as_output.views, op.kept_axes, op.views.size() - 1);
  launch_scan(as_output, stream);
}

}  // namespace kl::cuda
