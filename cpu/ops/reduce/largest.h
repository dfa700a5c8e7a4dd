// The largest key along a row, or down columns. A block of a row seldom holds a new one, and only then is its place
// looked for.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/cancel.h"
#include "core/ops/reduce/goal.h"
#include "core/ops/reduce/partials.h"
#include "core/ops/reduce/reduce.h"
#include "core/ops/sort/rank_order.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/evaluator.h"
#include "cpu/simd/traversal.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::reduction {

inline constexpr int64_t kKeysBetweenQuestions = 64 << 10;

// Of the terms [begin, end) from `origin` on.
template <class Key>
HWY_INLINE Extreme<Key> largest_term(Evaluator& evaluator, int64_t origin, int64_t begin, int64_t end) {
  Extreme<Key> best;
  for (int64_t first = begin; first < end; first += evaluator.block()) {
    const int64_t count = std::min(evaluator.block(), end - first);
    evaluator.run(origin + first, count);
    const Key* const keys = evaluator.output<Key>();
    Key largest = 0;
    for (int64_t i = 0; i < count; ++i) largest = keys[i] > largest ? keys[i] : largest;
    if (largest > best.key) best = {largest, first + (std::find(keys, keys + count, largest) - keys)};
    if (first != begin && (first - begin) % kKeysBetweenQuestions == 0) stop_if_cancelled();
  }
  return best;
}

// The keys of the formula, made in the elements' own width.
template <class Bits>
class NarrowKeys {
 public:
  explicit NarrowKeys(const Goal& goal)
      : ones_(static_cast<Bits>(goal.keys.ones)),
        sign_(static_cast<Bits>(goal.keys.sign)),
        flip_(static_cast<Bits>(goal.keys.flip)),
        nan_(static_cast<Bits>(goal.keys.element_of(goal.keys.ones))),
        is_float_(goal.keys.infinity != 0),
        magnitude_(is_float_ ? sign_ - 1 : ones_),
        last_number_(is_float_ ? static_cast<Bits>(goal.keys.infinity) : ones_),
        last_positive_(is_float_ && seeks_place(goal.kind) ? sign_ : magnitude_) {}  // For a place, -0 is +0.

  [[nodiscard]] HWY_INLINE Bits key_of(Bits bits) const {
    const auto kept = static_cast<Bits>(bits & magnitude_);
    const auto key = static_cast<Bits>((bits > last_positive_ ? ~bits : kept ^ sign_) ^ flip_);
    return kept > last_number_ ? ones_ : key;
  }
  [[nodiscard]] HWY_INLINE Bits element_of(Bits key) const {
    const auto plain = static_cast<Bits>(key ^ flip_);
    const auto element = static_cast<Bits>(plain ^ (plain < (is_float_ ? sign_ : 0) ? ones_ : sign_));
    return key == ones_ ? nan_ : element;
  }

 private:
  Bits ones_;  // As a constant, it would lead the compiler to a branch, and no vectors.
  Bits sign_, flip_, nan_;
  bool is_float_;
  Bits magnitude_, last_number_, last_positive_;
};

// As largest_term, for packed elements, of which `elements` is number `begin`.
template <class Bits>
HWY_NOINLINE Extreme<uint64_t> largest_element(const Bits* elements, int64_t begin, int64_t end, const Goal& goal) {
  constexpr int64_t kBlock = 2048 / sizeof(Bits);
  const NarrowKeys<Bits> keys(goal);
  Extreme<uint64_t> best;
  const int64_t length = end - begin;
  for (int64_t first = 0; first < length; first += kBlock) {
    if (first != 0 && first % kKeysBetweenQuestions == 0) stop_if_cancelled();
    Bits largest = 0;
    for (int64_t i = first; i < std::min(first + kBlock, length); ++i)
      largest = std::max(largest, keys.key_of(elements[i]));
    if (largest > best.key) best = {largest, first};
  }
  if (best.key == 0) return best;
  // Another thread may have changed the element since.
  while (seeks_place(goal.kind) && best.place + 1 < length && keys.key_of(elements[best.place]) != best.key)
    ++best.place;
  return {best.key, begin + best.place};
}

inline constexpr int64_t kColumnBytes = 8192;

// Stores the minimum or the maximum of each of some packed columns, which have at most kColumnBytes in a line.
template <class Bits>
HWY_NOINLINE void extremes_of_columns(Rows<const Bits> lines, int64_t height, int64_t width, const Goal& goal,
                                      Bits* HWY_RESTRICT out) {
  const NarrowKeys<Bits> keys(goal);
  Bits largest[kColumnBytes / sizeof(Bits)];
  std::fill_n(largest, width, 0);
  for (int64_t line = 0; line < height; ++line) {
    if (line % 256 == 255) stop_if_cancelled();
    const Bits* const elements = lines[line];
    for (int64_t c = 0; c < width; ++c) largest[c] = std::max(largest[c], keys.key_of(elements[c]));
  }
  for (int64_t c = 0; c < width; ++c) out[c] = keys.element_of(largest[c]);
}

// Returns false, and does nothing, unless the op is that, with enough columns to fill vectors and to share out.
inline bool try_extremes_of_columns(const ReduceOp& op, Team team) {
  constexpr int64_t kNarrowest = 256;
  const View &x = op.views.front(), &out = op.views.back();
  const bool is_extreme = op.goal.kind == KL_REDUCE_MIN || op.goal.kind == KL_REDUCE_MAX;
  if (!is_extreme || !op.of_array || x.dtype.code == KL_BOOL || op.kept_axes == 0 || x.ndim != op.kept_axes + 1)
    return false;
  const int across = op.kept_axes - 1;
  const int64_t size = x.dtype.bytes(), columns = x.shape[across], height = x.extent(-1);
  if (x.strides[across] != 1 || out.strides[across] != 1 || columns * size < kNarrowest) return false;
  const int64_t in_matrix = ceil_div(columns * size, kColumnBytes), width = ceil_div(columns, in_matrix);
  const int64_t strips = op.rows() / columns * in_matrix;
  if (strips < team.size() && x.bytes() > strips * kTaskBytes) return false;
  with_score_bits(x.dtype, [&]<class Bits>(Bits) {
    team.for_ranges(strips, items_per_task(height * width * size), [&](int64_t begin, int64_t end) {
      for (int64_t strip = begin; strip < end; ++strip) {
        const int64_t matrix = strip / in_matrix, left = strip % in_matrix * width;
        extremes_of_columns<Bits>({x.as<const Bits>() + offset_of(x, across, matrix) + left, x.stride(-1), 1}, height,
                                  std::min(width, columns - left), op.goal,
                                  out.as<Bits>() + offset_of(out, across, matrix) + left);
      }
    });
  });
  return true;
}

}  // namespace kl::cpu::KL_SIMD::reduction
HWY_AFTER_NAMESPACE();
