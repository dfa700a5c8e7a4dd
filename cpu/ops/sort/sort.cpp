// Many rows are shared out whole, and a few long ones are each sorted by all threads. Short rows go through a network.
#include <algorithm>

#include "core/ops/sort/host_sort.h"
#include "cpu/ops/sort/network.h"
#include "cpu/runtime/team.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

void run(const SortOp& op, Team team) {
  using networks::kRowsAtOnce;
  const int64_t n = op.keys.extent(-1);
  const bool within_rows = n >= 64 << 10 && op.rows() < int64_t{2} * team.size();
  const bool by_network = n > 1 && n <= networks::longest_row(op.keys.dtype) && op.rows() >= kRowsAtOnce / 2;
  const Team row_team = within_rows ? team : Team();
  const auto for_each = [&](int64_t count, FunctionRef<void(int64_t)> task) { row_team.for_each(count, task); };
  const auto by_radix = [&](int64_t begin, int64_t end) { sort_rows(op, begin, end, row_team.size(), for_each); };
  if (!by_network) return (within_rows ? Team() : team).for_ranges(op.rows(), items_per_task(16 * n), by_radix);
  team.for_ranges(op.rows(), round_up(items_per_task(4 * n), kRowsAtOnce), [&](int64_t begin, int64_t end) HWY_ATTR {
    with_score_bits(op.keys.dtype, [&]<class Bits>(Bits) HWY_ATTR {
      networks::ShortRows<Bits> rows(op);
      for (int64_t first = begin; first < end; first += kRowsAtOnce)
        rows.sort(first, std::min(kRowsAtOnce, end - first), [&](int64_t row) { by_radix(row, row + 1); });
    });
  });
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
