#include "core/ops/scatter_add/gpu_plans.h"

#include <utility>

#include "core/base/portable.h"

namespace kl {
namespace {

// Adds an array to a workspace of `bytes`, and returns its offset.
int64_t add_array(int64_t& bytes, int64_t size) {
  return std::exchange(bytes, bytes + round_up(size, kBufferAlignment));
}

// One thread may have to sum every entry of its column, so more of them need more columns to keep the GPU busy.
bool entries_are_few(const ScatterAddOp& op) {
  constexpr int64_t kAlwaysFew = 128;
  constexpr int64_t kColumnsPerEntry = 24;
  const int64_t entries = op.indices.count();
  return entries <= kAlwaysFew || (entries <= kFewEntries && op.columns().count >= kColumnsPerEntry * entries);
}

bool suits_atomics(const ScatterAddOp& op) {
  // Sorting takes less than the atomics of this many values, if their rows are as long as a warp.
  constexpr int64_t kManyValues = 32 << 20;
  constexpr int64_t kWideRow = 32;
  constexpr int64_t kMostCount = INT32_MAX - (1 << 24);
  const int64_t values = op.all_values().count();
  // A pass over sums that few values land on would take longer than all the rest.
  const bool suits_dtype =
      op.sums_integers() ? op.out.dtype.bytes() >= 4 : op.out.count() <= 2 * values || entries_are_few(op);
  return suits_dtype && op.out.space != Space::kPinned && values <= kMostCount && op.out.count() <= kMostCount &&
         (values < kManyValues || entries_are_few(op) || values < kWideRow * op.indices.count());
}

}  // namespace

std::optional<AtomicPlan> AtomicPlan::within(const ScatterAddOp& op, int64_t room) {
  if (!suits_atomics(op)) return std::nullopt;
  const AtomicPlan plan(op);
  return plan.bytes <= room ? std::optional(plan) : std::nullopt;
}

AtomicPlan::AtomicPlan(const ScatterAddOp& op)
    : has_few_entries(!op.sums_integers() && entries_are_few(op)), bytes(kBufferAlignment) {
  if (op.sums_integers() || has_few_entries) return;
  const int64_t sum_bytes = op.out.count() * int64_t{sizeof(double)};
  heads = add_array(bytes, sum_bytes);
  tails = add_array(bytes, op.out.dtype.code == KL_F64 ? sum_bytes : 0);
  slacks = add_array(bytes, sum_bytes);
  last_of_row = add_array(bytes, op.out.extent(0) * int64_t{sizeof(uint32_t)});
  earlier = add_array(bytes, op.indices.count() * int64_t{sizeof(uint32_t)});
}

ScatterPlan::ScatterPlan(const ScatterAddOp& op) : has_many_values(op.all_values().count() >= 64 << 20) {
  const SortOp sort = op.grouping(nullptr, nullptr, Space::kGpu);
  add_array(bytes, sort.keys.bytes());
  order = add_array(bytes, sort.indices->bytes());
  int64_t entries = op.indices.count();
  for (int level = 0; level < 2; ++level) {
    entries = entries_after(entries, chunk(level));
    rows[level] = add_array(bytes, entries * int64_t{sizeof(int64_t)});
    sums[level] = add_array(bytes, entries * op.columns().count * kSumBytes);
  }
  sorting = add_array(bytes, SortPlan(sort).bytes(1));
}

int64_t gpu_workspace_bytes(const ScatterAddOp& op, int64_t room) {
  if (op.indices.count() == 0) return 0;
  if (const auto plan = AtomicPlan::within(op, room / 2)) return plan->bytes;
  const int64_t bytes = ScatterPlan(op).bytes;
  return bytes <= room / 2 ? bytes : 0;
}

}  // namespace kl
