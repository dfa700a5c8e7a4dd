#include "cpu/simd/one_order.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "core/array/blocks.h"
#include "core/array/tiling.h"
#include "core/ops/map/formula_operands.h"
#include "cpu/ops/copy/copy.h"

namespace kl::cpu::KL_SIMD {
namespace {

// Below this everything is in the first-level cache anyway.
constexpr int64_t kLeastTurnedElements = 8192;
// For one block. It stays in the second-level cache while the views stream past.
constexpr int64_t kScratchBytes = 256 << 10;
// The copy kernels fetch ahead across short runs, and the op's loops do not. So a block's runs are this much longer in
// the views that those loops read and write themselves.
constexpr int64_t kLongerRuns = 64;

// A view that repeats costs little in any order. The index of a map is no memory at all.
bool has_an_order(const View& view) { return !is_index(view) && distinct_part(view).count() == view.count(); }

// The axis that decides a view's order. A short run along the last axis counts as one element.
int order_of(const View& view) {
  constexpr int64_t kShortRun = 8;
  const int axis = innermost_axis(view);
  const bool is_short = view.ndim > 2 && axis == view.ndim - 1 && view.extent(-1) <= kShortRun;
  return is_short ? kMaxAxes + std::max(innermost_axis(drop_axis(view, axis)), 0) : axis;
}

// The view whose order the most bytes share, and of those the one with the longest rows. Null if all share one.
const View* leader_of(std::span<const View> views) {
  std::array<int64_t, size_t{2} * kMaxAxes> bytes{};
  for (const View& view : views) {
    if (has_an_order(view)) bytes[order_of(view)] += view.dtype.bytes();
  }
  if (std::ranges::count(bytes, 0) == std::ssize(bytes) - 1) return nullptr;
  const auto share = [&](const View& view) {
    constexpr int64_t kLongRow = 64;
    if (!has_an_order(view)) return std::pair<int64_t, int64_t>();
    return std::pair(bytes[order_of(view)], std::min(view.shape[innermost_axis(view)], kLongRow));
  };
  return &*std::ranges::max_element(views.rbegin(), views.rend(), {}, share);
}

}  // namespace

bool in_one_order(std::span<const View> views, int inputs, Team team, FunctionRef<void(std::span<const View>)> work) {
  if (views.back().ndim < 2 || views.back().count() < kLeastTurnedElements) return false;
  const View* leader = leader_of(views);
  if (leader == nullptr) return false;
  const auto lead = static_cast<size_t>(leader - views.data());
  int64_t element_bytes = 0;
  std::vector<View> ordered;
  std::vector<size_t> turned;
  for (size_t v = 0; v < views.size(); ++v) {
    if (!has_an_order(views[v])) continue;
    View& weighed = ordered.emplace_back(views[v]);
    if (order_of(weighed) == order_of(*leader)) continue;
    turned.push_back(v);
    element_bytes += weighed.dtype.bytes();
    for (int64_t& stride : weighed.strides) stride *= kLongerRuns;
  }
  const int64_t most = kScratchBytes / std::max<int64_t>(element_bytes, 1);
  const Blocks blocks(ordered, most);

  team.for_ranges(blocks.count(), 1, [&](int64_t begin, int64_t end) {
    const int64_t room = (most * element_bytes) + (std::ssize(turned) * kCacheLine);
    const auto scratch = std::make_unique_for_overwrite<std::byte[]>(room);
    std::vector<View> parts(views.size());
    std::vector<View> simplified;
    for (int64_t number = begin; number < end; ++number) {
      std::ranges::transform(views, parts.begin(), [&](const View& view) { return blocks.of(view, number); });
      std::byte* next = scratch.get();
      for (const size_t v : turned) {
        View copy = packed_like(parts[lead], next, Space::kHost);
        copy.dtype = parts[v].dtype;
        next += round_up(copy.bytes(), kCacheLine);
        if (std::cmp_less(v, inputs)) copy_between(parts[v], copy, Team());
        parts[v] = copy;
      }
      simplified = parts;
      simplify_all(simplified, leader->ndim, lead);
      work(simplified);
      for (const size_t v : turned) {
        if (std::cmp_greater_equal(v, inputs)) copy_between(parts[v], blocks.of(views[v], number), Team());
      }
    }
  });
  return true;
}

}  // namespace kl::cpu::KL_SIMD
