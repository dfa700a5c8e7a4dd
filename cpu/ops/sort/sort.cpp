// Many rows are shared out whole, and a few long ones are each sorted by all threads. Short rows go through a network.
// Long ones that lie side by side, as a matrix's columns do, are turned into packed copies a band at a time.
#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/base/host_room.h"
#include "core/ops/sort/host_sort.h"
#include "cpu/ops/copy/copy.h"
#include "cpu/ops/sort/network.h"
#include "cpu/ops/sort/rows_in_order.h"
#include "cpu/runtime/team.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace sorting {

// The team works within each row.
void by_radix(const SortOp& op, int64_t begin, int64_t end, Team team) {
  const auto for_each = [&](int64_t count, FunctionRef<void(int64_t)> task) { team.for_each(count, task); };
  with_score_bits(op.keys.dtype, [&]<class Bits>(Bits) {
    for (int64_t row = begin; row <= end; ++row) {
      if (row != end && !keep_if_in_order<Bits>(op, row, team)) continue;
      if (row != begin) sort_rows(op, begin, row, team.size(), for_each);
      begin = row + 1;
    }
  });
}

void by_network(const SortOp& op, Team team) {
  using networks::kRowsAtOnce;
  const int64_t grain = round_up(items_per_task(16 * op.keys.extent(-1)), kRowsAtOnce);
  team.for_ranges(op.rows(), grain, [&](int64_t begin, int64_t end) HWY_ATTR {
    with_score_bits(op.keys.dtype, [&]<class Bits>(Bits) HWY_ATTR {
      networks::ShortRows<Bits> rows(op);
      for (int64_t first = begin; first < end; first += kRowsAtOnce) {
        rows.sort(first, std::min(kRowsAtOnce, end - first), [&](int64_t row) { by_radix(op, row, row + 1, Team()); });
      }
    });
  });
}

// Whether neighbouring rows lie side by side, and a row's own elements half a cache line apart or more.
bool is_crossed(const View& view) {
  return view.ndim > 1 && view.stride(-2) == 1 && std::abs(view.stride(-1)) * view.dtype.bytes() >= kCacheLine / 2;
}

// Sorts `count` neighbouring rows.
void through_copies(const SortOp& op, int64_t first, int64_t count) {
  std::unique_ptr<std::byte[]> memory[3];
  const auto band_of = [&](View view) {
    view.data += offset_of(view, view.ndim - 1, first) * view.dtype.bytes();
    while (view.ndim > 2) view = drop_axis(view, 0);
    view.shape[0] = count;
    return view;
  };
  const auto packed = [&](const View& view, int number) {
    View band = band_of(view);
    if (!is_crossed(view)) return band;
    memory[number] = host_scratch(band.bytes());
    return contiguous_view(memory[number].get(), band.dtype, band.axes(), Space::kHost);
  };
  SortOp band = op;
  band.keys = packed(op.keys, 0);
  if (op.values) band.values = packed(*op.values, 1);
  if (op.indices) band.indices = packed(*op.indices, 2);
  if (memory[0]) copy_between(band_of(op.keys), band.keys, Team());
  by_radix(band, 0, count, Team());
  if (memory[1]) copy_between(*band.values, band_of(*op.values), Team());
  if (memory[2]) copy_between(*band.indices, band_of(*op.indices), Team());
}

// Returns false, and does nothing, unless there are crossed rows enough for each thread to have several.
bool in_bands(const SortOp& op, Team team) {
  constexpr int64_t kMostRows = 16, kLeastRows = 4, kMostKeys = 4 << 20;
  if (!is_crossed(op.keys) && !is_crossed(op.any_output())) return false;
  const int64_t side_by_side = op.keys.extent(-2);
  const int64_t most = std::min({kMostRows, kMostKeys / op.keys.extent(-1), op.rows() / team.size(), side_by_side});
  if (most < kLeastRows) return false;
  const int64_t in_matrix = ceil_div(side_by_side, most);
  team.for_each(op.rows() / side_by_side * in_matrix, [&](int64_t band) {
    const int64_t left = band % in_matrix * most;
    through_copies(op, (band / in_matrix * side_by_side) + left, std::min(most, side_by_side - left));
  });
  return true;
}

}  // namespace sorting

void run(const SortOp& op, Team team) {
  const int64_t n = op.keys.extent(-1);
  if (n > 1 && n <= networks::longest_row(op.keys.dtype) && op.rows() >= networks::kRowsAtOnce / 2)
    return sorting::by_network(op, team);
  if (n >= 64 << 10 && op.rows() < int64_t{2} * team.size()) return sorting::by_radix(op, 0, op.rows(), team);
  if (n > 1 && sorting::in_bands(op, team)) return;
  team.for_ranges(op.rows(), items_per_task(16 * n),
                  [&](int64_t begin, int64_t end) { sorting::by_radix(op, begin, end, Team()); });
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
