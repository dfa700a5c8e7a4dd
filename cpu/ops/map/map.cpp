// A map is an Evaluator for each task, and the stores of its outputs.
#include "cpu/ops/map/map.h"

#include <algorithm>
#include <span>
#include <vector>

#include "cpu/simd/bytes.h"
#include "cpu/simd/evaluator.h"
#include "cpu/simd/one_order.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

void evaluate(const MapOp& op, Team team, bool streaming) {
  const View& out = op.views.back();
  const bool packed = Evaluator::can_pack(op);
  // Large jobs get longer tasks, over which the setting up of an Evaluator is spread.
  const double work = (4.0 * op.views.size()) + (op.formula->steps() / 4);
  const int64_t least = items_per_task(static_cast<int64_t>(packed ? work / 4 : work));
  const int64_t grain = std::clamp(op.count() / (int64_t{16} * team.size()), least, 8 * least);
  const bool may_be_direct = !streaming && !overwrites_input(op) && op.inputs() + 1 == std::ssize(op.views);
  // Blocks start on the output's cache lines, so the first is short by so many elements.
  const int64_t skew = out.ndim == 1 && op.count() > least ? bytes_past_line(out.data) / out.dtype.bytes() : 0;
  const auto task = [&](int64_t begin, int64_t end) HWY_ATTR {
    Evaluator evaluator(op, packed);
    std::vector<ElementWalk> outputs;
    for (const View& view : std::span(op.views).subspan(op.inputs())) outputs.emplace_back(view, packed);
    const bool direct = may_be_direct && !outputs[0].widens();
    for (int64_t start = begin; start < end; start += evaluator.block()) {
      const int64_t first = std::max<int64_t>(start - skew, 0);
      const int64_t count = std::min(start + evaluator.block(), end) - skew - first;
      evaluator.run(first, count, direct ? outputs[0].run_at(first, count) : nullptr);
      for (int n = 0; n < std::ssize(outputs); ++n) outputs[n].scatter(first, count, evaluator.output(n), streaming);
    }
    if (streaming) finish_streaming();
  };
  team.for_ranges(op.count() + skew, round_up(grain, Evaluator::block_of(*op.formula, packed)), task);
}

}  // namespace

void run(const MapOp& op, Team team) {
  const bool streaming = op.views.back().bytes() >= kStreamingBytes && !overwrites_input(op);
  const auto alone = [&](std::span<const View> views) {
    MapOp part = op;
    part.views.assign(views.begin(), views.end());
    // A contiguous part is, as a rule, scratch that is read next.
    evaluate(part, Team(), streaming && !views.back().contiguous());
  };
  if (!in_one_order(op.views, op.inputs(), team, alone)) evaluate(op, team, streaming);
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
