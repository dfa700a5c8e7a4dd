// The indices are sorted, so that the values of each row of `out` lie together, and one thread sums them. A GPU has
// another way too, in atomic_sums.h.
#pragma once

#include <array>
#include <cstdint>

#include "core/array/indexing.h"
#include "core/array/view.h"
#include "core/ops/sort/sort.h"
#include "core/runtime/op.h"

namespace kl {

class Stager;

// Integers wrap, so the signed ones are summed as these.
using ScatterDtypes = DtypeSet<KL_U8, KL_U16, KL_U32, KL_U64, KL_F16, KL_BF16, KL_F32, KL_F64>;

// `out` is (rows, ...), `indices` is (count), and `values` broadcasts to (count, ...).
struct ScatterAddOp {
  View out, indices, values;
  View workspace{};

  // One of ScatterDtypes.
  [[nodiscard]] Dtype summed_as() const;
  [[nodiscard]] bool sums_integers() const { return summed_as().info()->kind == DtypeKind::kUnsigned; }
  [[nodiscard]] View all_values() const;
  // The offsets in a row of all_values() and of `out`.
  [[nodiscard]] Indexer<2> columns() const;
  // Sorts `targets`, which holds the indices counted from the start, into itself and `order`.
  [[nodiscard]] SortOp grouping(std::byte* targets, std::byte* order, Space space) const;
};

// A GPU sums the sorted values in chunks. What a chunk cannot finish, its first and its last row, it leaves to the next
// level as two entries.
struct ScatterPlan {
  static constexpr int64_t kSumBytes = 24;
  static int64_t entries_after(int64_t entries, int64_t chunk) {
    return entries <= chunk ? 0 : 2 * ceil_div(entries, chunk);
  }

  explicit ScatterPlan(const ScatterAddOp& op);
  // A longer chunk leaves less to the next level, and a shorter one takes more threads and ends sooner.
  [[nodiscard]] int64_t chunk(int level) const { return level != 0 ? 16 : has_many_values ? 256 : 64; }

  bool has_many_values;
  // Offsets in the workspace, which begins with the targets. The levels' rows and sums alternate between two places.
  int64_t order = 0;
  std::array<int64_t, 2> rows{}, sums{};
  int64_t sorting = 0;
  int64_t bytes = 0;
};

ScatterAddOp make_scatter_add(const View& out, const View& indices, const View& values);
Cost cost(const ScatterAddOp& op);
inline bool overwrites_input(const ScatterAddOp& /*op*/) { return true; }
// None if there is no room for it.
int64_t gpu_workspace_bytes(const ScatterAddOp& op, int64_t room);
inline bool needs_host(const ScatterAddOp& op) { return op.workspace.data == nullptr && op.indices.count() != 0; }
void steps(const ScatterAddOp& op, Submit submit);
inline auto arrays_of(ScatterAddOp& op) {
  return std::array{OpArray::updated(op.out), OpArray::input(op.indices), OpArray::input(op.values)};
}
void stage(const ScatterAddOp& op, const Stager& stager);

}  // namespace kl
