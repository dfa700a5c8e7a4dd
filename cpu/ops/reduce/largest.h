// The largest key along a row. A block seldom holds a new one, and only then is its place looked for.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/cancel.h"
#include "core/ops/reduce/goal.h"
#include "core/ops/reduce/partials.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/evaluator.h"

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

// The same for packed elements, of which `elements` is number `begin`. Their keys are those of the formula, but are
// made in the elements' own width and never stored.
template <class Bits>
HWY_NOINLINE Extreme<uint64_t> largest_element(const Bits* elements, int64_t begin, int64_t end, const Goal& goal) {
  constexpr int64_t kBlock = 2048 / sizeof(Bits);
  const bool is_float = goal.keys.infinity != 0;
  const bool wants_place = goal.kind == KL_REDUCE_ARGMIN || goal.kind == KL_REDUCE_ARGMAX;
  const auto ones = static_cast<Bits>(goal.keys.ones), sign = static_cast<Bits>(goal.keys.sign);
  const auto flip = static_cast<Bits>(goal.keys.flip);
  const auto magnitude = static_cast<Bits>(is_float ? sign - 1 : ones);
  const auto last_number = static_cast<Bits>(is_float ? goal.keys.infinity : ones);
  const Bits last_positive = is_float && wants_place ? sign : magnitude;  // For a place, -0 is +0.
  const auto key_of = [=](Bits bits) {
    const auto kept = static_cast<Bits>(bits & magnitude);
    const auto key = static_cast<Bits>((bits > last_positive ? ~bits : kept ^ sign) ^ flip);
    return kept > last_number ? ones : key;
  };
  Extreme<uint64_t> best;
  const int64_t length = end - begin;
  for (int64_t first = 0; first < length; first += kBlock) {
    if (first != 0 && first % kKeysBetweenQuestions == 0) stop_if_cancelled();
    Bits largest = 0;
    for (int64_t i = first; i < std::min(first + kBlock, length); ++i) largest = std::max(largest, key_of(elements[i]));
    if (largest > best.key) best = {largest, first};
  }
  if (best.key == 0) return best;
  // Another thread may have changed the element since.
  while (wants_place && best.place + 1 < length && key_of(elements[best.place]) != best.key) ++best.place;
  return {best.key, begin + best.place};
}

}  // namespace kl::cpu::KL_SIMD::reduction
HWY_AFTER_NAMESPACE();
