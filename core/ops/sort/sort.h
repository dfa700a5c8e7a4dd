#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/array/view.h"
#include "core/ops/sort/rank_order.h"
#include "core/runtime/op.h"

namespace kl {

class Stager;

// `keys` is (batch..., n). There is at least one output, and each is (batch..., k) with 1 <= k <= n: the first k in
// order.
struct SortOp {
  View keys;
  std::optional<View> values, indices;
  bool descending = false;
  int key_bits = 64;  // The keys' places differ only in so many of their lowest bits.
  View workspace{};

  [[nodiscard]] const View& any_output() const { return values ? *values : *indices; }
  [[nodiscard]] ScoreFormat format() const { return ScoreFormat(keys.dtype, descending); }
  [[nodiscard]] int64_t rows() const { return keys.count() / keys.extent(-1); }
};

// How a GPU sorts, and the workspace that this takes.
struct SortPlan {
  // A block sorts so many keys in its shared memory.
  static constexpr int64_t kTile = 4096;
  static constexpr int kDigits = 256;
  // Long rows are counted in parts. Where a row has several, all rows together have at most so many.
  static constexpr int64_t kMostParts = 1024;

  explicit SortPlan(const SortOp& op);
  [[nodiscard]] int64_t table_bytes(int64_t rows) const;
  [[nodiscard]] int64_t key_bytes(int64_t rows) const { return round_up(rows * length * key_size, kBufferAlignment); }
  [[nodiscard]] int64_t copy_bytes(int64_t rows) const {
    return key_bytes(rows) + round_up(rows * length * index_size, kBufferAlignment);
  }
  [[nodiscard]] int64_t gathered_at(int64_t rows) const { return table_bytes(rows) + (copies * copy_bytes(rows)); }
  [[nodiscard]] int64_t bytes(int64_t rows) const { return gathered_at(rows) + (rows * gathered * key_size); }

  int64_t tiles;     // Of a whole row.
  bool selects;      // The first k are picked out before they are sorted.
  int64_t length;    // What is then left of a row.
  int copies;        // Of that, between which the passes go.
  int64_t gathered;  // The length of a row, if the keys are first copied into runs, or else 0.
  int64_t key_size, index_size;
};

SortOp make_sort(const View& x, int axis, bool descending, const std::optional<View>& values,
                 const std::optional<View>& indices);
Cost cost(const SortOp& op);
// None if not even one row has room.
int64_t gpu_workspace_bytes(const SortOp& op, int64_t room);
// Whether it lacks the workspace for one row.
bool needs_host(const SortOp& op);
inline bool overwrites_input(const SortOp& op) { return op.values && op.values->data == op.keys.data; }
bool halves(const SortOp& op, Submit submit);
std::vector<OpArray> arrays_of(SortOp& op);
void stage(const SortOp& op, const Stager& stager);

}  // namespace kl
