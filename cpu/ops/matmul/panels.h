// The inner loops of the matrix product: packing columns into a panel, and multiplying rows by one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/base/numbers.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/transpose_tile.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::multiplying {

// Six rows by this many vectors take three quarters of the registers.
inline constexpr int kRows = 6;
inline constexpr int kVectors = HWY_ARCH_X86 && HWY_MAX_BYTES < 64 ? 2 : 4;

// to[i][j] = from[i * pitch + j * step], for i < count and j < length.
template <class Element, class T>
HWY_NOINLINE void pack_as(const std::byte* data, int64_t pitch, int64_t step, int64_t count, int64_t length, T* to,
                          int64_t to_pitch) {
  const auto* from = reinterpret_cast<const Element*>(data);
  if constexpr (std::is_same_v<Element, T>) {
    if (pitch == 1 && step != 1 && count > 1 && length > 1)
      return transpose_into(from, step, to, to_pitch, length, count);
  }
  for (int64_t i = 0; i < count; ++i, from += pitch, to += to_pitch) {
    if (step == 1) {
      for (int64_t j = 0; j < length; j += kCacheLine / sizeof(Element))
        prefetch(from + j, 8 * pitch * int64_t{sizeof(Element)});
      for (int64_t j = 0; j < length; ++j) to[j] = value_of(from[j]);
    } else {
      for (int64_t j = 0; j < length; ++j) to[j] = value_of(from[j * step]);
    }
  }
}

// Where some sums go.
template <class T>
struct Target {
  T* data;
  int64_t pitch, step;
  bool adds;

  HWY_INLINE void write_row(int64_t row, const T* sums, int64_t width) const {
    const hn::ScalableTag<T> d;
    constexpr int64_t kLength = kLanes<hn::ScalableTag<T>>;
    T* to = data + (row * pitch);
    int64_t j = 0;
    for (; step == 1 && j + kLength <= width; j += kLength) {
      const auto sum = adds ? hn::Add(hn::LoadU(d, to + j), hn::Load(d, sums + j)) : hn::Load(d, sums + j);
      hn::StoreU(with_one_nan(sum), d, to + j);
    }
    if (HWY_MAX_BYTES == 64 && step == 1 && !adds && j < width)  // Only these vectors store a part of one cheaply.
      return hn::StoreN(with_one_nan(hn::LoadN(d, sums + j, width - j)), d, to + j, width - j);
    for (; j < width; ++j) to[j * step] = canonical(adds ? to[j * step] + sums[j] : sums[j]);
  }
};

// One run of a task's block of results, whose target starts at the block's first column.
template <class T>
struct Block {
  const std::byte *rows, *cols;  // The run's start in the matrix's first row, and in the block's first column.
  int64_t top, left, width, depth;
  Target<T> target;
};

template <class T, int kHeight, int kWidth>
HWY_NOINLINE void multiply_tile(const T* rows, int64_t pitch, const T* panel, int64_t depth, Target<T> target,
                                int64_t height, int64_t width) {
  using D = hn::ScalableTag<T>;
  constexpr int64_t kLength = kLanes<D>;
  const T* row[kHeight];
  hn::Vec<D> sums[kHeight * kWidth];
  HWY_UNROLL(6)
  for (int i = 0; i < kHeight; ++i) row[i] = rows + (std::min<int64_t>(i, height - 1) * pitch);
  HWY_UNROLL(24)
  for (auto& sum : sums) sum = hn::Zero(D());
  HWY_UNROLL(2)
  for (int64_t k = 0; k < depth; ++k, panel += kWidth * kLength) {
    HWY_UNROLL(4)
    for (int64_t at = 0; at < kWidth * kLength * int64_t{sizeof(T)}; at += kCacheLine) prefetch(panel, 1024 + at);
    HWY_UNROLL(24)
    for (int i = 0; i < kHeight * kWidth; ++i) {
      sums[i] = fused(hn::Set(D(), row[i / kWidth][k]), hn::Load(D(), panel + (i % kWidth * kLength)), sums[i]);
    }
  }

  HWY_ASSUME(height <= kHeight && width <= kWidth * kLength);
  alignas(kCacheLine) T tile[kHeight * kWidth * kLength];
  HWY_UNROLL(24)
  for (int i = 0; i < kHeight * kWidth; ++i) hn::Store(sums[i], D(), tile + (i * kLength));
  for (int64_t i = 0; i < height; ++i) target.write_row(i, tile + (i * kWidth * kLength), width);
}

// For a panel of one vector, where a tile's start and end would take longer than its sums. It reads the rows where they
// lie. Their results are one run, so each is stored as a whole vector, whose spare lanes the next rows overwrite.
// Returns how many rows it has done, which leaves those whose vectors would reach past the end.
template <class T>
HWY_NOINLINE int64_t multiply_short_rows(const T* rows, int64_t pitch, int64_t step, int64_t count, const T* panel,
                                         int64_t depth, T* results, int64_t width) {
  using D = hn::ScalableTag<T>;
  const int64_t most = count - ceil_div(kLanes<D>, width);
  int64_t row = 0;
  for (; row + kRows <= most; row += kRows, rows += kRows * pitch) {
    hn::Vec<D> sums[kRows];
    HWY_UNROLL(6)
    for (auto& sum : sums) sum = hn::Zero(D());
    HWY_UNROLL(1)
    for (int64_t k = 0; k < depth; ++k) {
      const auto factors = hn::Load(D(), panel + (k * kLanes<D>));
      HWY_UNROLL(6)
      for (int i = 0; i < kRows; ++i) sums[i] = fused(hn::Set(D(), rows[(i * pitch) + (k * step)]), factors, sums[i]);
    }
    HWY_UNROLL(6)
    for (int i = 0; i < kRows; ++i) hn::StoreU(with_one_nan(sums[i]), D(), results + ((row + i) * width));
  }
  return row;
}

}  // namespace kl::cpu::KL_SIMD::multiplying
HWY_AFTER_NAMESPACE();
