#include "cuda/ops/map/box.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "core/base/portable.h"
#include "core/ops/map/formula_operands.h"
#include "cuda/kernel/warp.h"

namespace kl::cuda::mapping {
namespace {

// A box grows until it has about this many threads' elements.
constexpr int64_t kMostGrownThreads = 384;
// Runs of so many bytes use their sectors well enough.
constexpr int64_t kGoodRunBytes = 128;
// With so many boxes along an axis, one that is nearly empty does not matter.
constexpr int64_t kManyBoxes = 8;

AxisOrder row_major(int axes) {
  AxisOrder order{};
  std::iota(order.rend() - axes, order.rend(), 0);
  return order;
}

// How many elements lie together in both orders, and the place in them where they part, or `ndim`.
struct CommonRun {
  int64_t elements = 1;
  int end = 0;
};

CommonRun common_run(const View& view, const AxisOrder& order) {
  CommonRun run;
  for (; run.end < view.ndim && order[run.end] == view.ndim - 1 - run.end; ++run.end)
    run.elements *= view.shape[order[run.end]];
  return run;
}

int64_t volume_of(const Index& extents, int axes) {
  return std::accumulate(extents.begin(), extents.begin() + axes, int64_t{1}, std::multiplies());
}

// Widens a box until it has runs of about `length` in that order.
void grow(Index& extents, const View& view, const AxisOrder& order, int64_t length, int steps) {
  for (int place = 0; place < view.ndim && length > 1; ++place) {
    const int axis = order[place];
    const int64_t whole = view.shape[axis];
    const int64_t wish = 2 * length < steps ? length : (length + (steps / 2)) / steps * steps;
    const int64_t boxes = std::max<int64_t>((whole + (wish / 2)) / wish, 1);
    extents[axis] = std::max(extents[axis], boxes < kManyBoxes ? ceil_div(whole, boxes) : wish);
    if (extents[axis] < whole) return;
    length = ceil_div(length, whole);
  }
}

// Steps along the axis that leaves the fewest threads idle, and a warp the longest runs.
BoxPass pass_through(const Box& box, const View& view, const AxisOrder& order) {
  BoxPass best;
  double least = 0;
  int64_t run = 1;
  for (int place = 0; place < box.axes; ++place) {
    BoxPass pass{.order = order, .step_axis = order[place], .plane = box.extents};
    pass.plane[pass.step_axis] = ceil_div(box.extents[pass.step_axis], box.steps);
    pass.threads = volume_of(pass.plane, box.axes);
    const bool in_run = place == 0 || std::all_of(order.begin(), order.begin() + place,
                                                  [&](int axis) { return box.extents[axis] == view.shape[axis]; });
    const int64_t lanes_run = std::min<int64_t>(run * (in_run ? pass.plane[pass.step_axis] : 1), kWarp);
    const double cost = static_cast<double>(pass.threads) / static_cast<double>(lanes_run);
    if (pass.threads <= kMostBoxThreads && (best.threads == 0 || cost <= least)) {
      best = pass;
      least = cost;
    }
    if (in_run) run *= box.extents[pass.step_axis];
  }
  return best;
}

// The slots follow the order that leaves its innermost axis sooner. In the other order, neighbouring runs are then an
// odd number of runs apart, and so in different banks.
void lay_out_slots(Box& box, const View& lead) {
  const AxisOrder& in = box.as_input.order;
  const AxisOrder& out = box.as_output.order;
  const CommonRun common = common_run(lead, in);
  const int parting = std::min(common.end, box.axes - 1);
  const bool as_input = box.extents[in[parting]] < box.extents[out[parting]];
  box.slots = 1;
  for (int place = 0; place < box.axes; ++place) {
    const int axis = (as_input ? in : out)[place];
    if (place > common.end && axis == (as_input ? out : in)[parting] && box.slots / common.elements % 2 == 0)
      box.slots += common.elements;
    box.slot_strides[axis] = box.slots;
    box.slots *= box.extents[axis];
  }
}

}  // namespace

AxisOrder order_of(const View& view) {
  AxisOrder order = row_major(view.ndim);
  // Subtracting 1 puts a stride of 0 last.
  const auto distance = [&](int axis) { return static_cast<uint64_t>(std::abs(view.strides[axis])) - 1; };
  const std::span axes = std::span(order).first(view.ndim);
  for (auto next = axes.begin(); next != axes.end(); ++next)
    std::rotate(std::ranges::upper_bound(axes.begin(), next, distance(*next), {}, distance), next, next + 1);
  return order;
}

bool is_turned(const View& input) {
  if (is_index(input)) return false;
  const AxisOrder order = order_of(input);
  const CommonRun run = common_run(input, order);
  return run.end < input.ndim && input.strides[input.ndim - 1 - run.end] != 0 &&
         run.elements * input.dtype.bytes() < kGoodRunBytes;
}

std::optional<Box> Box::around(const View& lead, int steps) {
  Box box{.axes = lead.ndim, .steps = steps};
  const std::array orders = {row_major(lead.ndim), order_of(lead)};
  box.extents.fill(1);
  const int64_t most = kMostGrownThreads * steps;
  for (int64_t turn = 0; int64_t{2} << (turn / 2) <= most; ++turn) {
    Index larger = box.extents;
    grow(larger, lead, orders[turn % 2], int64_t{2} << (turn / 2), steps);
    if (volume_of(larger, box.axes) > most) break;
    box.extents = larger;
  }
  box.as_output = pass_through(box, lead, orders[0]);
  box.as_input = pass_through(box, lead, orders[1]);
  if (box.as_output.threads == 0 || box.as_input.threads == 0) return std::nullopt;
  lay_out_slots(box, lead);
  return box;
}

}  // namespace kl::cuda::mapping
