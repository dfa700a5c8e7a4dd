// Scatter-add with no sort, for narrow rows that hold integers or get at least about as many values as there are rows.
// A task takes a part of the values, and keeps a sum for every element in a band of the output's rows. Each further
// part costs a copy of all the sums, and each further band a reading of all the indices.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "core/base/cancel.h"
#include "core/base/platform/limits.h"
#include "core/ops/scatter_add/running_sum.h"
#include "core/ops/scatter_add/scatter_add.h"
#include "core/ops/take/take.h"
#include "cpu/runtime/team.h"

namespace kl::cpu {

// Those of a block of values that land in a band.
struct Landings {
  static constexpr int64_t kBlock = 1024;

  int64_t count = 0;
  uint32_t rows[kBlock]{};    // In the band.
  uint32_t places[kBlock]{};  // In the block.
};

// The values [first, first + length), and the band of `height` rows from `top`. Only this has work for vectors.
using FindLandings = void (*)(const ScatterAddOp& op, int64_t first, int64_t length, int64_t top, int64_t height,
                              Landings& landings);

// A RunningSum in as few bytes as hold it, which also knows whether anything has landed on it. An element on which
// nothing has must keep its bits, be they -0 or a NaN's.
template <class T>
class DenseSum {
 public:
  void add(T element) {
    RunningSum<T> sum = whole();
    sum.add(element);
    parts_.front() = sum.head;
    if constexpr (RunningSum<T>::kHasTail) parts_[1] = sum.tail;
    slack_ = sum.slack;
  }
  [[nodiscard]] bool is_used() const { return !(slack_ == 0 && std::signbit(slack_)); }
  [[nodiscard]] RunningSum<T> whole() const {
    return {parts_.front(), RunningSum<T>::kHasTail ? parts_.back() : 0, slack_};
  }
  // The result waits in the place of the sum.
  void hold(T result) { std::memcpy(parts_.data(), &result, sizeof result); }
  void release(T& result) const { std::memcpy(static_cast<void*>(&result), parts_.data(), sizeof result); }

 private:
  std::array<double, RunningSum<T>::kHasTail ? 2 : 1> parts_{};
  double slack_ = -0.0;  // Adding any magnitude clears the sign.
};

template <class T>
  requires std::is_integral_v<T>
class DenseSum<T> {
 public:
  void add(T element) { sum_.add(element); }
  [[nodiscard]] static bool is_used() { return true; }
  [[nodiscard]] RunningSum<T> whole() const { return sum_; }
  void hold(T result) { sum_.total = result; }
  void release(T& result) const { result = sum_.total; }

 private:
  RunningSum<T> sum_;
};

// The work cut into `bands` of `height` rows of the output, and each of those into `parts` of the values.
template <class T>
class Bands {
 public:
  static constexpr int64_t kWidest = 8;
  static constexpr int64_t kMostSums = 4 << 20;

  Bands(const ScatterAddOp& op, const Indexer<2>& columns, Team team, FindLandings find)
      : width(columns.count), op_(op), values_(op.all_values()), find_(find) {
    constexpr int64_t kLeastPerPart = 32 << 10, kLeastPerBand = 4 << 10;
    const int64_t count = op.indices.count(), rows = op.out.extent(0);
    for (int64_t column = 0; column < width; ++column) offsets_[column] = columns(column);
    parts = std::clamp<int64_t>(std::min(count / std::max(kLeastPerPart, 6 * rows), kMostSums / (rows * width)), 1,
                                team.size());
    const int64_t wanted = std::min(rows, 2 * count) * width / kLeastPerBand;
    height = ceil_div(rows, std::clamp<int64_t>(wanted, 1, team.size() / parts));
    bands = ceil_div(rows, height);
  }

  [[nodiscard]] T* out_at(int64_t row, int64_t column) const {
    return op_.out.as<T>() + (row * op_.out.strides[0]) + offsets_[column].of[1];
  }

  // Calls add(sum, value) for a task's values. sums_of(column) gives the sum of the band's first row, and those of
  // later rows are `step` apart.
  template <class SumsOf, class Add>
  void add_values(int64_t task, const SumsOf& sums_of, const int64_t step, const Add& add) const {
    constexpr int64_t kAhead = 16, kFirstLevelBytes = 32 << 10;
    const int64_t pitch = values_.stride(0), share = ceil_div(op_.indices.count(), parts);
    const int64_t end = std::min(op_.indices.count(), ((task % parts) + 1) * share);
    const bool fetches = height * width * int64_t{sizeof *sums_of(0)} > kFirstLevelBytes;
    Landings landings;
    for (int64_t first = task % parts * share; first < end; first += Landings::kBlock) {
      stop_if_cancelled();
      find_(op_, first, std::min(Landings::kBlock, end - first), task / parts * height, height, landings);
      const int64_t landed = landings.count, fetched = fetches ? landed - kAhead : 0;
      for (int64_t column = 0; column < width; ++column) {
        const T* const from = values_.as<const T>() + (first * pitch) + offsets_[column].of[0];
        auto* const sums = sums_of(column);
        for (int64_t i = 0; i < landed; ++i) {
          // Without this, the long additions leave room for only a few misses at a time.
          if (i < fetched) __builtin_prefetch(sums + (landings.rows[i + kAhead] * step));
          add(sums[landings.rows[i] * step], from[landings.places[i] * pitch]);
        }
      }
    }
  }

  int64_t width, parts, height, bands;

 private:
  const ScatterAddOp& op_;
  View values_;
  FindLandings find_;
  Indexer<2>::Offsets offsets_[kWidest]{};
};

// Returns false, having written nothing, if this is not the quicker way, or a sum's rounding is left open.
template <class T>
bool scatter_densely(const ScatterAddOp& op, Team team, FindLandings find) {
  const Indexer<2> columns = op.columns();
  const int64_t rows = op.out.extent(0), width = columns.count;
  if (width > Bands<T>::kWidest || rows > INT32_MAX) return false;
  const Bands<T> cut(op, columns, team, find);
  const int64_t parts = cut.parts, bands = cut.bands, height = cut.height;
  if constexpr (std::is_integral_v<T>) {
    if (parts == 1) {  // Nothing is rounded or merged, so the output itself can hold the sums.
      team.for_each(bands, [&](int64_t band) {
        cut.add_values(
            band, [&](int64_t column) { return cut.out_at(band * height, column); }, op.out.strides[0],
            [](T& sum, T value) { sum += value; });
      });
      return true;
    }
  }
  if (rows > 2 * op.indices.count() || rows * width > Bands<T>::kMostSums) return false;

  std::vector<std::vector<DenseSum<T>>> all(bands * parts);
  team.for_each(bands * parts, [&](int64_t task) {
    all[task].reserve(height * width);
    platform::prefer_large_pages(all[task].data(), height * width * int64_t{sizeof(DenseSum<T>)});
    all[task].resize(height * width);
    cut.add_values(
        task, [&](int64_t column) { return &all[task][column]; }, width,
        [](DenseSum<T>& sum, T value) { sum.add(value); });
  });

  // Calls visit(the parts of a band, a place in their sums, the output's element) for every element.
  const auto for_each_sum = [&](const auto& visit) {
    team.for_each(bands * parts, [&](int64_t task) {
      const int64_t top = task / parts * height, share = ceil_div(height, parts);
      const int64_t end = std::min({height, ((task % parts) + 1) * share, rows - top});
      const std::span band(&all[task / parts * parts], parts);
      for (int64_t row = task % parts * share; row < end; ++row) {
        for (int64_t column = 0; column < width; ++column)
          visit(band, (row * width) + column, *cut.out_at(top + row, column));
      }
    });
  };
  std::atomic<bool> settled{true};
  for_each_sum([&](auto band, int64_t at, T element) {
    if (std::ranges::none_of(band, [at](const auto& part) { return part[at].is_used(); }))
      return band[0][at].hold(element);
    RunningSum<T> sum = band[0][at].whole();
    for (const auto& part : band.subspan(1)) sum.merge(part[at].whole());
    sum.add(element);
    if (!sum.settled(element)) settled = false;
    band[0][at].hold(element);
  });
  if (!settled) return false;
  for_each_sum([](auto band, int64_t at, T& element) { band[0][at].release(element); });
  return true;
}

}  // namespace kl::cpu
