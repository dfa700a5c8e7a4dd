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
  int64_t* first_outside = nullptr;  // As in TakeOp.

  // One of ScatterDtypes.
  [[nodiscard]] Dtype summed_as() const;
  [[nodiscard]] bool sums_integers() const { return summed_as().info()->kind == DtypeKind::kUnsigned; }
  [[nodiscard]] View all_values() const;
  // The offsets in a row of all_values() and of `out`.
  [[nodiscard]] Indexer<2> columns() const;
  // Sorts `targets`, which holds the indices counted from the start, into itself and `order`.
  [[nodiscard]] SortOp grouping(std::byte* targets, std::byte* order, Space space) const;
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
