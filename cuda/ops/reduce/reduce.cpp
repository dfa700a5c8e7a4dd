// Chooses a reduction's kernels, and shares its rows among their threads.
#include "core/ops/reduce/reduce.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/attempt.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/reduce/reduce_args.h"
#include "cuda/ptx/splice.h"

namespace kl::cuda {

KL_DECLARE_PTX(reduce);

namespace reduction {
namespace {

static_assert(sizeof(Counters) <= Workspace::kCounterBytes);

constexpr int kExactWarpsPerMultiprocessor = 12;
constexpr int64_t kLineBytes = 128;

const char* name_of(Partial partial) {
  constexpr std::array kNames = {"sum_f32",    "sum_f64",     "sum_i64",     "extreme_32",
                                 "extreme_64", "moments_f32", "moments_f64", "moments_i64"};
  return kNames[static_cast<size_t>(partial)];
}

// The most additions that a term goes through: a thread's own terms, two merges of a block, and the parts of one lane.
int64_t depth_of(int64_t length, const UnitShares& shares) {
  const int64_t own = kPack * (ceil_div(length, int64_t{kPack} * shares.lanes() * shares.parts) + 1);
  return std::min(length, own + 36 + ceil_div(shares.parts, shares.lanes()));
}

int64_t widest_element(const ReduceOp& op) {
  int64_t widest = 1;
  for (const View& view : std::span(op.views).first(op.inputs())) widest = std::max(widest, view.dtype.bytes());
  return widest;
}

// Loaded singly, a pack of 8-byte elements has each of a warp's loads use a quarter of every sector.
bool packs_suit_columns(const ReduceOp& op) {
  if (op.views.back().shape[op.kept_axes - 1] % kPack != 0) return false;
  if (widest_element(op) < 8) return true;
  const Addressing in_packs(op, op.kept_axes - 1, kPack);
  return std::ranges::none_of(std::span(in_packs.arrays).first(op.inputs()),
                              [](const Addressing::Array& array) { return array.access == PackAccess::kApart; });
}

// Many columns are worth packs even if a few are left over, and take launches of their own. Returns whether it did so.
bool reduce_ragged_columns(const ReduceOp& op, const Stream& stream) {
  constexpr int64_t kLeastForEachMultiprocessor = 2048;
  const int axis = op.kept_axes - 1;
  const int64_t columns = op.views.back().shape[axis];
  const int64_t packed = columns - (columns % kPack);
  if (packed == columns || packed == 0 || op.rows() < kLeastForEachMultiprocessor * stream.multiprocessors())
    return false;
  const auto part_of = [&](int64_t first, int64_t count) {
    ReduceOp part = op;
    for (View& view : part.views) view = slice(view, axis, first, count);
    return part;
  };
  const ReduceOp most = part_of(0, packed);
  if (!packs_suit_columns(most)) return false;
  dispatch(most, stream);
  dispatch(part_of(packed, columns - packed), stream);
  return true;
}

}  // namespace
}  // namespace reduction

void execute(const ReduceOp& op, const Stream& stream) {
  using namespace reduction;
  const View& out = op.views.back();
  const bool by_columns = op.by_columns();
  if (by_columns && reduce_ragged_columns(op, stream)) return;
  const int width = by_columns && packs_suit_columns(op) ? kPack : 1;
  const Addressing addressing(op, width == 1 ? out.ndim - 1 : op.kept_axes - 1, kPack);
  // A pack must not run from the end of one axis into the next.
  const bool has_packs = !by_columns && (out.ndim == op.kept_axes + 1 || out.extent(-1) % kPack == 0);
  const int64_t packs = has_packs ? op.length() / kPack : 0;
  const int64_t resident = int64_t{stream.multiprocessors()} * (width == 1 ? kRowBlocks : kColumnBlocks);
  const int64_t rounds = ceil_div(packs + (op.length() - (packs * kPack)), kLoadsInFlight);
  // Eight lanes along a row read whole lines, and several rounds for each make the folding cheap.
  const UnitWork work{.units = op.rows() / width,
                      .rounds = rounds,
                      .by_columns = by_columns,
                      .least_lanes = static_cast<int>(std::clamp<int64_t>(rounds / 2, 8, kWarp)),
                      .least_units = static_cast<int>(std::min<int64_t>(kLineBytes / (width * widest_element(op)), 16)),
                      .must_fill = width == kPack};
  Args args{.goal = op.goal,
            .length = op.length(),
            .rows = op.rows(),
            .packs = packs,
            .shares = {work, std::min<int64_t>(resident, kMostSplitBlocks)},
            .counters = stream.counters<Counters>(1),
            .state = op.state};
  args.goal.depth = depth_of(args.length, args.shares);
  const int64_t partials = args.shares.parts > 1 ? args.rows * args.shares.parts : 0;
  args.listed = stream.scratch<int64_t>(kListedRows + (partials * kPartialBytes / 8));
  args.shares.partials = args.listed + kListedRows;
  args.shares.arrivals = args.counters->parts_done;

  const bool has_exact_pass = may_need_exact_pass(op.partial);
  const bool no_f64 = op.partial == Partial::kFloatSum && stream.paths().slow_f64;
  std::vector kernels = {
      text("kl_reduce_", width == 1 ? "rows_" : "columns_", name_of(op.partial), no_f64 ? "_no_f64" : "")};
  if (has_exact_pass) kernels.push_back(text("kl_reduce_exact_", name_of(op.partial)));
  Program& program = spliced_program(kernlet_ptx_reduce, kernels, op, addressing);

  const auto bytes = std::as_bytes(std::span(&args, 1));
  if (op.state == nullptr || !has_exact_pass)
    launch_generated(program, kernels[0], {args.shares.blocks(), kUnitThreads}, bytes, addressing, stream);
  if (!has_exact_pass) return;
  const int64_t warps = std::min(args.rows * ceil_div(args.length, kLeastPerExactWarp),
                                 int64_t{stream.multiprocessors()} * kExactWarpsPerMultiprocessor);
  try {
    launch_generated(program, kernels[1], {std::max(warps, std::min<int64_t>(args.rows, kListedRows)), kWarp}, bytes,
                     addressing, stream);
  } catch (...) {  // The next op must find zeros.
    attempt([&] { stream.clear(&args.counters->undecided, sizeof args.counters->undecided); });
    throw;
  }
}

}  // namespace kl::cuda
