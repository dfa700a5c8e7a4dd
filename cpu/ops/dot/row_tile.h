// The bounded sums of some neighbouring rows, each in a lane of its own, so that they are rounded a vector at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/base/cancel.h"
#include "cpu/ops/dot/dot_pair.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/transpose_tile.h"
#include "cpu/simd/traversal.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

// Rows that share each load of the vector that multiplies them.
inline constexpr int64_t kRowGroup = std::max<int64_t>(kLanes<Doubles>, kChains);
inline constexpr int64_t kMostTileRows = 512;

// How the rows of a tile are summed.
enum class Sweep : uint8_t {
  kAcross,  // Each has a lane. Rows that are not side by side in memory are transposed first.
  kAlong,   // A group at a time, with lanes along the rows, which are packed and have one y.
  kSingly,
};

template <class Format>
struct RowTile {
  using Row = Pair<Format>;
  using T = typename Row::T;
  using Bounded = typename Row::Bounded;
  using Lanes = std::array<double, kLanes<Doubles>>;
  using Sums = Sum<Bounded, Lanes>;  // Of one vector of rows.

  Rows<const T> x, y;
  int64_t rows, length;
  bool uncached;

  [[nodiscard]] HWY_INLINE Row pair(int64_t row) const { return {x[row], x.step, y[row], y.step, length, uncached}; }

  [[nodiscard]] RowTile some_rows(int64_t first, int64_t most) const {
    return {{x[first], x.pitch, x.step}, {y[first], y.pitch, y.step}, std::min(most, rows - first), length, uncached};
  }

  [[nodiscard]] RowTile some_columns(int64_t first, int64_t most) const {
    return {{x.first + (first * x.step), x.pitch, x.step},
            {y.first + (first * y.step), y.pitch, y.step},
            rows,
            std::min(most, length - first),
            uncached};
  }

  [[nodiscard]] Sweep sweep() const {
    // Up to these lengths it is quicker to transpose rows than to merge the lanes of each, in a group or alone.
    // Strided rows must be gathered either way.
    constexpr int64_t kShortInGroup = 15, kShortRow = 16, kShortStrided = 96;
    if (length == 0) return Sweep::kSingly;
    if (rows >= kRowGroup && y.pitch == 0 && x.step == 1 && length > kShortInGroup) {
      // Memory delivers rows of up to two pages soonest if they are read one after another.
      const bool is_page = length * kSize >= 512 && length * kSize < 8192;
      return uncached && is_page ? Sweep::kSingly : Sweep::kAlong;
    }
    const bool side_by_side = (x.pitch == 1 && x.step != 1) || (y.pitch == 1 && y.step != 1);
    const int64_t longest = x.step == 1 ? kShortRow : kShortStrided;
    return (side_by_side && rows > 3) || (length <= longest && rows >= kRowGroup) ? Sweep::kAcross : Sweep::kSingly;
  }

  // The most rows that `sum` takes.
  [[nodiscard]] int64_t most_rows(Sweep how) const {
    if (how != Sweep::kAcross || (x.pitch == 1 && (y.pitch == 0 || y.pitch == 1))) return kMostTileRows;
    // Nothing is fetched during a transposition, so from memory it should be short.
    return uncached ? std::clamp(kFetchAhead / (length * kSize) / kRowGroup * kRowGroup, 4 * kRowGroup, kMostTurnedRows)
                    : kMostTurnedRows;
  }

  // Sets the sums of every vector of rows.
  HWY_NOINLINE void sum(Sweep how, Sums* sums) const {
    const int64_t block = how == Sweep::kAcross ? kBlock / 4 : kBlock;
    bool quick = true;
    for (int64_t first = 0; first < length; first += block) {
      if (first != 0) stop_if_cancelled();
      Sums latest[kMostTileRows / kLanes<Doubles>];
      const RowTile part = some_columns(first, block);
      quick = quick && part.sum_block<typename Row::Quick>(how, first == 0 ? sums : latest);
      if constexpr (Row::kIsDouble) {
        if (!quick) part.sum_block<Bounded>(how, first == 0 ? sums : latest);
      }
      if (first != 0) merge_into(sums, latest);
    }
  }

  HWY_INLINE void merge_into(Sums* sums, const Sums* others) const {
    for (int64_t v = 0; v * kStep < rows; ++v) {
      auto sum = loaded(sums[v]);
      Bounded::merge(sum, loaded(others[v]));
      sums[v] = stored(sum);
    }
  }

  template <class Method>
  static HWY_INLINE Sum<Method, hn::Vec<Doubles>> loaded(const Sum<Method, Lanes>& sum) {
    return sum.map([](const Lanes& lanes) HWY_ATTR { return hn::LoadU(Doubles(), lanes.data()); });
  }

 private:
  using V = hn::Vec<Doubles>;
  static constexpr int64_t kStep = kLanes<Doubles>, kSize = sizeof(T);
  static constexpr int64_t kStrip = 8;  // Columns that are read at once.
  static constexpr int64_t kMostTurnedRows = 128;

  template <class Method>
  static HWY_INLINE Sum<Method, Lanes> stored(const Sum<Method, V>& sum) {
    return sum.map([](V vector) HWY_ATTR {
      Lanes lanes;
      hn::StoreU(vector, Doubles(), lanes.data());
      return lanes;
    });
  }

  // Returns whether the method held for every row.
  template <class Method>
  static HWY_INLINE bool keep(const Sum<Method, V>& sum, int64_t steps, int64_t lanes, Sums& kept) {
    kept = stored(finished(sum, steps, lanes));
    return !std::is_same_v<Method, Anchored> || !has_strayed(sum);
  }

  // For up to kBlock columns. Returns whether the method held, and else may leave sums unset.
  template <class Method>
  bool sum_block(Sweep how, Sums* sums) const {
    if (how == Sweep::kAcross) return y.pitch == 0 ? across<Method, true>(sums) : across<Method, false>(sums);
    int64_t row = 0;
    if (how == Sweep::kAlong && rows >= kRowGroup) {
      if (!along<Method>(sums)) return false;
      row = rows / kRowGroup * kRowGroup;
    }
    for (; row < rows; ++row) {
      Sums& lanes = sums[row / kStep];
      if (row % kStep == 0) lanes = {};
      const auto sum = pair(row).bounded_sum(Team());
      for (int part = 0; part < Bounded::kParts; ++part) lanes.parts[part][row % kStep] = sum.parts[part];
      lanes.slack[row % kStep] = sum.slack;
    }
    return true;
  }

  // For the whole groups.
  template <class Method>
  HWY_NOINLINE bool along(Sums* sums) const {
    T y_copy[kBlock];
    const T* const ys = Row::gather(y.first, y.step, length, y_copy);
    const int64_t pitch = x.pitch, n = length;
    // Long rows are each fetched ahead. For short ones, a later group is fetched in the order of memory.
    const bool is_short = pitch >= n && pitch <= 2 * n && n * kSize <= kFetchAhead;
    const int64_t ahead = is_short ? std::max(kRowGroup * pitch * kSize, kFetchAhead) : kFetchAhead / 4;
    const int64_t fetch_pitch = is_short ? kCacheLine : pitch * kSize;
    const int64_t fetch_step = is_short ? kRowGroup * kSize : kSize;
    for (int64_t row = 0; row + kRowGroup <= rows; row += kRowGroup) {
      const T* const xs = x[row];
      Sum<Method, V> chains[kRowGroup];
      HWY_UNROLL(8)
      for (int r = 0; r < kRowGroup; ++r) {
        chains[r] = started<Method>([&]() HWY_ATTR {
          return hn::MaxOfLanes(Doubles(), hn::Abs(hn::Mul(Row::load(xs + (r * pitch), n), Row::load(ys, n))));
        });
      }
      const auto add = [&](int64_t i, auto... count) HWY_ATTR {
        const V factors = Row::load(ys + i, count...);
        HWY_UNROLL(8)
        for (int r = 0; r < kRowGroup; ++r) Method::add(chains[r], Row::load(xs + (r * pitch) + i, count...), factors);
      };
      int64_t i = Row::unaligned_terms(xs, n);
      if (i != 0) add(0, i);
      for (; i + kStep <= n; i += kStep) {
        if (uncached && i % (kCacheLine / kSize) < kStep) {
          HWY_UNROLL(8)
          for (int r = 0; r < kRowGroup; ++r) prefetch(xs, ahead + (r * fetch_pitch) + (i * fetch_step));
        }
        add(i);
      }
      if (i < n) add(i, n - i);
      HWY_UNROLL(2)
      for (int r = 0; r < kRowGroup; r += kStep) {
        if (!keep(into_lanes<kStep>(chains + r), (n / kStep) + 2, kStep, sums[(row + r) / kStep])) return false;
      }
    }
    return true;
  }

  // Stops kCount sums, and halves the lanes of each until they fit in one vector, in their order.
  template <int kCount, class Method>
  static HWY_INLINE Sum<Method, V> into_lanes(const Sum<Method, V>* chains) {
    if constexpr (kCount == 1) {
      return stopped(*chains);
    } else {
      const auto first = into_lanes<kCount / 2>(chains), second = into_lanes<kCount / 2>(chains + (kCount / 2));
      auto even = first.zip(second, [](V low, V high) HWY_ATTR { return hn::ConcatEven(Doubles(), high, low); });
      Method::merge(even,
                    first.zip(second, [](V low, V high) HWY_ATTR { return hn::ConcatOdd(Doubles(), high, low); }));
      return even;
    }
  }

  // Some columns with a pitch of 1, which may take a copy.
  HWY_NOINLINE Rows<const T> side_by_side(Rows<const T> side, int64_t first, int64_t depth, T* copy) const {
    const T* const start = side.first + (first * side.step);
    if (side.pitch == 1) return {start, 1, side.step};
    if (side.step == 1 && side.pitch != 0) {
      transpose_into(start, side.pitch, copy, rows, rows, depth);
    } else {
      for (int64_t k = 0; k < depth; ++k)
        copy_elements(start + (k * side.step), side.pitch, copy + (k * rows), 1, rows);
    }
    return {copy, 1, rows};
  }

  HWY_NOINLINE void read_factors(int64_t first, int64_t depth, double* factors) const {
    if (y.step == 1 && depth == kStrip) {
      for (int64_t k = 0; k < kStrip; k += kStep) hn::StoreU(Row::load(y.first + first + k), Doubles(), factors + k);
      return;
    }
    HWY_UNROLL(1)
    for (int64_t k = 0; k < depth; ++k) factors[k] = Row::value(y.first + ((first + k) * y.step));
  }

  // What to prefetch for each element of a strip, as the hardware follows neither short pieces of many columns nor a
  // transposition: a later strip, or else a share of the next tile in the order of memory.
  [[nodiscard]] HWY_INLINE Rows<const T> fetched_with(Rows<const T> side, int64_t first, int64_t depth) const {
    if (side.pitch == 1) return {side.first + (std::min(first + (2 * kStrip), length - 1) * side.step), 1, side.step};
    return {side[rows] + (rows * first), depth, kStep};
  }

  template <class Method, bool kOneY>
  HWY_NOINLINE bool across(Sums* sums) const {
    alignas(kCacheLine) T x_copy[kStrip * kMostTurnedRows];
    alignas(kCacheLine) T y_copy[kStrip * kMostTurnedRows];
    Sum<Method, V> chains[kMostTileRows / kStep];
    const int64_t height = rows;
    const bool fetches = uncached;
    for (int64_t first = 0; first < length; first += kStrip) {
      const int64_t depth = std::min(kStrip, length - first);
      const Rows<const T> xs = side_by_side(x, first, depth, x_copy);
      const Rows<const T> ys = kOneY ? y : side_by_side(y, first, depth, y_copy);
      double factors[kStrip];
      if constexpr (kOneY) read_factors(first, depth, factors);
      const Rows<const T> next_x = fetched_with(x, first, depth), next_y = fetched_with(y, first, depth);
      const auto add = [&](int64_t row, auto... count) HWY_ATTR {
        const auto x_at = [&](int64_t k) HWY_ATTR { return Row::load(xs.first + (k * xs.step) + row, count...); };
        const auto y_at = [&](int64_t k) HWY_ATTR {
          return kOneY ? hn::Set(Doubles(), factors[k]) : Row::load(ys.first + (k * ys.step) + row, count...);
        };
        auto sum = first != 0 ? chains[row / kStep] : started<Method>([&]() HWY_ATTR {
          V largest = hn::Zero(Doubles());
          HWY_UNROLL(1)
          for (int64_t k = 0; k < depth; ++k) largest = hn::Max(largest, hn::Abs(hn::Mul(x_at(k), y_at(k))));
          return largest;
        });
        HWY_UNROLL(1)
        for (int64_t k = 0; k < depth; ++k) {
          if (fetches) {
            prefetch(next_x.first, ((row * next_x.pitch) + (k * next_x.step)) * kSize);
            if (!kOneY) prefetch(next_y.first, ((row * next_y.pitch) + (k * next_y.step)) * kSize);
          }
          Method::add(sum, x_at(k), y_at(k));
        }
        chains[row / kStep] = sum;
      };
      int64_t row = 0;
      for (; row + kStep <= height; row += kStep) add(row);
      if (row < height) add(row, height - row);
    }
    bool held = true;
    for (int64_t v = 0; v * kStep < height; ++v) held &= keep(stopped(chains[v]), length, 1, sums[v]);
    return held;
  }
};

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
