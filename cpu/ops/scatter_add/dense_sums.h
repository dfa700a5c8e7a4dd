// Scatter-add with no sort, where narrow rows get at least about as many values as there are rows. A task takes a part
// of the values, and keeps a sum for every element in a band of the output's rows. Each further part costs a copy of
// all the sums, and each further band a reading of all the indices.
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

// Returns false, having written nothing, if this is not the quicker way, or a sum's rounding is left open.
template <class T>
bool scatter_densely(const ScatterAddOp& op, Team team, FindLandings find) {
  constexpr int64_t kWidest = 8;
  constexpr int64_t kMostSums = 4 << 20;
  constexpr int64_t kLeastPerPart = 32 << 10;
  constexpr int64_t kLeastPerBand = 4 << 10;
  constexpr int64_t kAhead = 16, kFirstLevelBytes = 32 << 10;
  const Indexer<2> columns = op.columns();
  const int64_t count = op.indices.count();
  const int64_t rows = op.out.extent(0);
  const int64_t width = columns.count;
  if (width > kWidest || rows > 2 * count || rows * width > kMostSums) return false;
  Indexer<2>::Offsets offsets[kWidest];
  for (int64_t column = 0; column < width; ++column) offsets[column] = columns(column);

  const View values = op.all_values();
  const int64_t parts = std::clamp<int64_t>(
      std::min(count / std::max(kLeastPerPart, 6 * rows), kMostSums / (rows * width)), 1, team.size());
  const int64_t height = ceil_div(rows, std::clamp<int64_t>(rows * width / kLeastPerBand, 1, team.size() / parts));
  const int64_t bands = ceil_div(rows, height);
  std::vector<std::vector<DenseSum<T>>> all(bands * parts);
  team.for_each(bands * parts, [&](int64_t task) {
    all[task].reserve(height * width);
    platform::prefer_large_pages(all[task].data(), height * width * int64_t{sizeof(DenseSum<T>)});
    all[task].resize(height * width);
    DenseSum<T>* const sums = all[task].data();
    const int64_t pitch = values.stride(0), share = ceil_div(count, parts);
    const int64_t end = std::min(count, ((task % parts) + 1) * share);
    const bool fetches = height * width * int64_t{sizeof *sums} > kFirstLevelBytes;
    Landings landings;
    for (int64_t first = task % parts * share; first < end; first += Landings::kBlock) {
      stop_if_cancelled();
      find(op, first, std::min(Landings::kBlock, end - first), task / parts * height, height, landings);
      const int64_t landed = landings.count, fetched = fetches ? landed - kAhead : 0;
      for (int64_t column = 0; column < width; ++column) {
        const T* const from = values.as<const T>() + (first * pitch) + offsets[column].of[0];
        const int64_t row_length = width;
        for (int64_t i = 0; i < landed; ++i) {
          // Without this, the long additions leave room for only a few misses at a time.
          if (i < fetched) __builtin_prefetch(sums + (landings.rows[i + kAhead] * row_length));
          sums[(landings.rows[i] * row_length) + column].add(from[landings.places[i] * pitch]);
        }
      }
    }
  });

  // Calls visit(the parts of a band, a place in their sums, the output's element) for every element.
  const auto for_each_sum = [&](const auto& visit) {
    team.for_each(bands * parts, [&](int64_t task) {
      const int64_t top = task / parts * height, share = ceil_div(height, parts);
      const int64_t end = std::min({height, ((task % parts) + 1) * share, rows - top});
      const std::span band(&all[task / parts * parts], parts);
      for (int64_t row = task % parts * share; row < end; ++row) {
        T* const out = op.out.as<T>() + ((top + row) * op.out.strides[0]);
        for (int64_t column = 0; column < width; ++column)
          visit(band, (row * width) + column, out[offsets[column].of[1]]);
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
