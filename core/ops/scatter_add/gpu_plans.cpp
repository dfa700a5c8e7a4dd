#include "core/ops/scatter_add/gpu_plans.h"

#include <utility>

#include "core/base/portable.h"

namespace kl {

bool AtomicPlan::suits(const ScatterAddOp& op) {
  // Sorting takes less than the atomics of this many values, if their rows are as long as a warp.
  constexpr int64_t kManyValues = 32 << 20;
  constexpr int64_t kWideRow = 32;
  constexpr int64_t kMostCount = INT32_MAX - (1 << 24);
  const int64_t values = op.all_values().count();
  // A pass over sums that few values land on would take longer than all the rest.
  const bool suits_dtype = op.sums_integers() ? op.out.dtype.bytes() >= 4
                                              : op.out.count() <= 2 * values || op.indices.count() <= kFewEntries;
  return suits_dtype && op.out.space != Space::kPinned && values <= kMostCount && op.out.count() <= kMostCount &&
         (values < kManyValues || op.indices.count() <= kFewEntries || values < kWideRow * op.indices.count());
}

AtomicPlan::AtomicPlan(const ScatterAddOp& op)
    : has_few_entries(!op.sums_integers() && op.indices.count() <= kFewEntries), bytes(kBufferAlignment) {
  if (op.sums_integers() || has_few_entries) return;
  const auto add = [&](int64_t size) { return std::exchange(bytes, bytes + round_up(size, kBufferAlignment)); };
  const int64_t sum_bytes = op.out.count() * int64_t{sizeof(double)};
  heads = add(sum_bytes);
  tails = add(op.out.dtype.code == KL_F64 ? sum_bytes : 0);
  slacks = add(sum_bytes);
  last_of_row = add(op.out.extent(0) * int64_t{sizeof(uint32_t)});
  earlier = add(op.indices.count() * int64_t{sizeof(uint32_t)});
}

ScatterPlan::ScatterPlan(const ScatterAddOp& op) : has_many_values(op.all_values().count() >= 64 << 20) {
  const auto add = [&](int64_t size) { return std::exchange(bytes, bytes + round_up(size, kBufferAlignment)); };
  const SortOp sort = op.grouping(nullptr, nullptr, Space::kGpu);
  add(sort.keys.bytes());
  order = add(sort.indices->bytes());
  int64_t entries = op.indices.count();
  for (int level = 0; level < 2; ++level) {
    entries = entries_after(entries, chunk(level));
    rows[level] = add(entries * int64_t{sizeof(int64_t)});
    sums[level] = add(entries * op.columns().count * kSumBytes);
  }
  sorting = add(SortPlan(sort).bytes(1));
}

int64_t gpu_workspace_bytes(const ScatterAddOp& op, int64_t room) {
  if (op.indices.count() == 0) return 0;
  if (AtomicPlan::suits(op) && AtomicPlan(op).bytes <= room / 2) return AtomicPlan(op).bytes;
  const int64_t bytes = ScatterPlan(op).bytes;
  return bytes <= room / 2 ? bytes : 0;
}

}  // namespace kl
