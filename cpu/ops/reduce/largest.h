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
#include "cpu/simd/traversal.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::reduction {

// The keys of a KeyFormat, made in the elements' own width.
template <class Bits>
class NarrowKeys {
 public:
  using D = hn::ScalableTag<Bits>;
  using V = hn::Vec<D>;

  HWY_INLINE NarrowKeys(const KeyFormat& format, bool wants_place)
      : sign_(all(format.sign)),
        flip_(all(format.flip)),
        nan_(all(format.element_of(format.ones))),
        float_sign_(all(format.infinity != 0 ? format.sign : 0)),
        last_number_(all(format.infinity != 0 ? format.infinity : format.ones)),
        // For a place, -0 is +0.
        last_positive_(all(format.infinity == 0 ? format.ones : format.sign - (wants_place ? 0 : 1))) {}

  [[nodiscard]] HWY_INLINE V keys_of(V bits) const {
    const V kept = hn::AndNot(float_sign_, bits);
    const V keys = hn::Xor(hn::IfThenElse(hn::Gt(bits, last_positive_), hn::Not(bits), hn::Xor(kept, sign_)), flip_);
    return hn::IfThenElse(hn::Gt(kept, last_number_), all(UINT64_MAX), keys);
  }
  [[nodiscard]] HWY_INLINE V keys_at(const Bits* elements) const { return keys_of(hn::LoadU(D(), elements)); }
  // The largest key in each lane of the vectors that begin before element `n`. In any format, the element that has it
  // is the least or the greatest as a signed or an unsigned number. So where there are many, only those four get keys.
  [[nodiscard]] HWY_INLINE V largest_in(const Bits* elements, int64_t n) const {
    V largest = hn::Zero(D());
    if (n < 8 * kLanes<D>) {
      for (int64_t i = 0; i < n; i += kLanes<D>) largest = hn::Max(largest, keys_at(elements + i));
      return largest;
    }
    const hn::RebindToSigned<D> signs;
    V least = largest = hn::LoadU(D(), elements);
    auto lowest = hn::BitCast(signs, least), highest = lowest;
    for (int64_t i = kLanes<D>; i < n; i += kLanes<D>) {
      const V bits = hn::LoadU(D(), elements + i);
      least = hn::Min(least, bits);
      largest = hn::Max(largest, bits);
      lowest = hn::Min(lowest, hn::BitCast(signs, bits));
      highest = hn::Max(highest, hn::BitCast(signs, bits));
    }
    return hn::Max(hn::Max(keys_of(least), keys_of(largest)),
                   hn::Max(keys_of(hn::BitCast(D(), lowest)), keys_of(hn::BitCast(D(), highest))));
  }
  [[nodiscard]] HWY_INLINE V elements_of(V keys) const {
    const V plain = hn::Xor(keys, flip_);
    const V elements = hn::Xor(plain, hn::IfThenElse(hn::Lt(plain, float_sign_), all(UINT64_MAX), sign_));
    return hn::IfThenElse(hn::Eq(keys, all(UINT64_MAX)), nan_, elements);
  }

 private:
  static HWY_INLINE V all(uint64_t bits) { return hn::Set(D(), static_cast<Bits>(bits)); }

  V sign_, flip_, nan_;
  V float_sign_, last_number_, last_positive_;
};

// Of at least one packed element. The place is 0 unless it is wanted.
template <class Key, class Bits>
HWY_INLINE Extreme<Key> largest_of(const Bits* elements, int64_t n, const NarrowKeys<Bits>& keys, bool wants_place) {
  using D = hn::ScalableTag<Bits>;
  constexpr int64_t kStep = kLanes<D>, kBlock = 64 * kStep;
  // The last vector moves back to end with the elements, if there are enough of them.
  const int64_t last = std::max<int64_t>(n - kStep, 0);
  const auto last_keys =
      n >= kStep ? keys.keys_at(elements + last) : keys.keys_of(hn::LoadNOr(hn::Set(D(), *elements), D(), elements, n));
  auto best = hn::Zero(D());
  int64_t block = 0;
  for (int64_t first = 0; first <= last; first += kBlock) {
    auto largest = keys.largest_in(elements + first, std::min(kBlock, last - first));
    if (first + kBlock > last) largest = hn::Max(largest, last_keys);
    if (first != 0 && hn::AllFalse(D(), hn::Gt(largest, best))) continue;
    best = hn::MaxOfLanes(D(), largest);
    block = first;
  }
  const Key key = hn::GetLane(best);
  if (!wants_place) return {key, 0};
  for (int64_t i = block; i < last; i += kStep) {
    if (const int64_t lane = hn::FindFirstTrue(D(), hn::Eq(keys.keys_at(elements + i), best)); lane >= 0)
      return {key, i + lane};
  }
  // Another thread may have changed the element since.
  return {key, std::clamp<int64_t>(last + hn::FindFirstTrue(D(), hn::Eq(last_keys, best)), 0, n - 1)};
}

inline constexpr int64_t kColumnBytes = 8192;

// Stores the minimum or the maximum of each of some packed columns, which have from a vector to kColumnBytes in a line.
template <class Bits>
HWY_NOINLINE void extremes_of_columns(Rows<const Bits> lines, int64_t height, int64_t width, const Goal& goal,
                                      Bits* out) {
  using D = hn::ScalableTag<Bits>;
  const NarrowKeys<Bits> keys(goal.keys, false);
  const int64_t last = width - kLanes<D>;  // The last vector moves back to end with the line.
  alignas(kCacheLine) Bits largest[kColumnBytes / sizeof(Bits)];
  std::fill_n(largest, round_up(width, kLanes<D>), 0);
  for (int64_t line = 0; line < height; ++line) {
    if (line % 256 == 255) stop_if_cancelled();
    const Bits* const elements = lines[line];
    for (int64_t c = 0; c < width; c += kLanes<D>)
      hn::Store(hn::Max(hn::Load(D(), largest + c), keys.keys_at(elements + std::min(c, last))), D(), largest + c);
  }
  for (int64_t c = 0; c < width; c += kLanes<D>)
    hn::StoreU(keys.elements_of(hn::Load(D(), largest + c)), D(), out + std::min(c, last));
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
  const int64_t in_matrix = ceil_div(columns * size, kColumnBytes), width = columns / in_matrix;
  const int64_t wider = columns % in_matrix;  // So many strips have one column more.
  const int64_t strips = op.rows() / columns * in_matrix;
  if (strips < team.size() && x.bytes() > strips * kTaskBytes) return false;
  with_score_bits(x.dtype, [&]<class Bits>(Bits) {
    team.for_ranges(strips, items_per_task(height * width * size), [&](int64_t begin, int64_t end) {
      for (int64_t strip = begin; strip < end; ++strip) {
        const int64_t matrix = strip / in_matrix, number = strip % in_matrix;
        const int64_t left = (number * width) + std::min(number, wider);
        extremes_of_columns<Bits>({x.as<const Bits>() + offset_of(x, across, matrix) + left, x.stride(-1), 1}, height,
                                  width + (number < wider ? 1 : 0), op.goal,
                                  out.as<Bits>() + offset_of(out, across, matrix) + left);
      }
    });
  });
  return true;
}

}  // namespace kl::cpu::KL_SIMD::reduction
HWY_AFTER_NAMESPACE();
