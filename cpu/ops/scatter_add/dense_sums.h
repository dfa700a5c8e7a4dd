// Scatter-add with no sort, where narrow rows get at least about as many values as there are rows. A task takes a part
// of the values, and keeps a sum for every element in a band of the output's rows. Each further part costs a copy of
// all the sums, and each further band a reading of all the indices.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/base/cancel.h"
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

// Returns false, having written nothing, if this is not the quicker way, or a sum's rounding is left open.
template <class T>
bool scatter_densely(const ScatterAddOp& op, Team team, FindLandings find) {
  constexpr int64_t kWidest = 8;
  constexpr int64_t kMostSums = 4 << 20;
  constexpr int64_t kLeastPerPart = 32 << 10;
  constexpr int64_t kLeastPerBand = 4 << 10;
  constexpr int64_t kAhead = 16;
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
  struct Band {
    std::vector<RunningSum<T>> sums;
    std::vector<uint8_t> named;
  };
  std::vector<Band> all(bands * parts);
  team.for_each(bands * parts, [&](int64_t task) {
    all[task].sums.resize(height * width);
    all[task].named.resize(height);
    RunningSum<T>* const sums = all[task].sums.data();
    uint8_t* const named = all[task].named.data();
    const int64_t pitch = values.stride(0), share = ceil_div(count, parts);
    const int64_t end = std::min(count, ((task % parts) + 1) * share);
    Landings landings;
    for (int64_t first = task % parts * share; first < end; first += Landings::kBlock) {
      stop_if_cancelled();
      find(op, first, std::min(Landings::kBlock, end - first), task / parts * height, height, landings);
      const int64_t landed = landings.count;
      for (int64_t i = 0; i < landed; ++i) named[landings.rows[i]] = 1;
      for (int64_t column = 0; column < width; ++column) {
        const T* const from = values.as<const T>() + (first * pitch) + offsets[column].of[0];
        const int64_t row_length = width;
        for (int64_t i = 0; i < landed; ++i) {
          // Without this, the long additions leave room for only a few misses at a time.
          if (i + kAhead < landed) __builtin_prefetch(sums + (landings.rows[i + kAhead] * row_length));
          sums[(landings.rows[i] * row_length) + column].add(from[landings.places[i] * pitch]);
        }
      }
    }
  });

  // Calls visit(the parts of a band, a place in their sums, the output's element) for all the rows that are named.
  const auto for_each_named = [&](bool merges, const auto& visit) {
    team.for_each(bands * parts, [&](int64_t task) {
      Band* const band = &all[task / parts * parts];
      const int64_t top = task / parts * height, share = ceil_div(height, parts);
      const int64_t end = std::min({height, ((task % parts) + 1) * share, rows - top});
      for (int64_t row = task % parts * share; row < end; ++row) {
        for (int64_t part = 1; merges && part < parts; ++part) band->named[row] |= band[part].named[row];
        T* const out = op.out.as<T>() + ((top + row) * op.out.strides[0]);
        for (int64_t column = 0; column < width && band->named[row] != 0; ++column)
          visit(band, (row * width) + column, out[offsets[column].of[1]]);
      }
    });
  };
  std::atomic<bool> settled{true};
  for_each_named(true, [&](Band* band, int64_t at, T element) {
    RunningSum<T> sum = band->sums[at];
    for (int64_t part = 1; part < parts; ++part) sum.merge(band[part].sums[at]);
    sum.add(element);
    if (!sum.settled(element)) settled = false;
    // The result waits in the place of its sum.
    std::memcpy(static_cast<void*>(&band->sums[at]), &element, sizeof element);
  });
  if (!settled) return false;
  for_each_named(false, [](Band* band, int64_t at, T& element) {
    std::memcpy(static_cast<void*>(&element), &band->sums[at], sizeof element);
  });
  return true;
}

}  // namespace kl::cpu
