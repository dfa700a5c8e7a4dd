// A row that is in order already is only copied. One that is not shows that within its first block, as a rule.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "core/ops/sort/host_sort.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/bytes.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::sorting {

// Whether none of the keys [begin, end) comes after the next one.
template <class Bits>
HWY_NOINLINE bool are_in_order(const Bits* keys, int64_t step, int64_t begin, int64_t end, ScoreFormat format) {
  constexpr int64_t kBlock = 256;
  Bits copy[kBlock + 1];
  for (int64_t first = begin; first < end; first += kBlock) {
    const int64_t count = std::min(kBlock, end - first);
    if (step != 1) copy_elements(keys + (first * step), step, copy, 1, count + 1);
    const Bits* const block = step == 1 ? keys + first : copy;
    Bits falls = 0;
    for (int64_t i = 0; i < count; ++i) falls |= format.place(block[i]) > format.place(block[i + 1]) ? 1 : 0;
    if (falls != 0) return false;
  }
  return true;
}

// Returns false, having written nothing, unless the row is in order.
template <class Bits>
bool keep_if_in_order(const SortOp& op, int64_t row, Team team) {
  const auto* const keys = row_start<const Bits>(op.keys, row);
  const int64_t step = op.keys.stride(-1);
  std::atomic<bool> so_far{true};
  team.for_ranges(op.keys.extent(-1) - 1, items_per_task(sizeof(Bits)), [&](int64_t begin, int64_t end) {
    if (so_far && !are_in_order(keys, step, begin, end, op.format())) so_far = false;
  });
  if (!so_far) return false;
  team.for_ranges(op.any_output().extent(-1), items_per_task(8), [&](int64_t begin, int64_t end) HWY_ATTR {
    if (op.values && !overwrites_input(op)) {
      const int64_t apart = op.values->stride(-1);
      Bits* const values = row_start<Bits>(*op.values, row) + (begin * apart);
      if (step == 1 && apart == 1) {
        std::copy(keys + begin, keys + end, values);
      } else {
        copy_elements(keys + (begin * step), step, values, apart, end - begin);
      }
    }
    if (!op.indices) return;
    auto* const indices = row_start<int64_t>(*op.indices, row);
    for (int64_t i = begin, apart = op.indices->stride(-1); i < end; ++i) indices[i * apart] = i;
  });
  return true;
}

}  // namespace kl::cpu::KL_SIMD::sorting
HWY_AFTER_NAMESPACE();
