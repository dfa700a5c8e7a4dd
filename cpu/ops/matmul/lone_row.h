// One row times a matrix. It would use each panel once, so it reads the columns where they lie instead. Only short
// ragged ends and strided columns are packed, in slices that stay in the first cache. Each column has a lane, and keeps
// its order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/base/cancel.h"
#include "core/ops/matmul/matmul.h"
#include "cpu/ops/matmul/panels.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/turned.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::multiplying {

// Columns that are summed together, and the most of a block.
template <class T>
inline constexpr int64_t kLonePanel = 2 * kLanes<hn::ScalableTag<T>>;
template <class T>
inline constexpr int64_t kLoneWidth = 8192 / sizeof(T);

template <class Element, class T>
class LoneRow {
 public:
  LoneRow(const Product& product, const Block<T>& block)
      : block_(block), pitch_(product.cols.pitch), step_(product.cols.step) {
    if (std::is_same_v<Element, T> && product.rows.step == 1) {
      row_ = reinterpret_cast<const T*>(block.rows);
    } else {
      pack_as<Element>(block.rows, 0, product.rows.step, 1, block.depth, row_copy_, 0);
    }
    std::fill_n(sums_, round_up(block.width, kPanel), 0);
  }

  HWY_NOINLINE void multiply() {
    stop_if_cancelled();
    const int64_t width = block_.width, depth = block_.depth;
    if (step_ == 1 && depth >= kHalf && block_.left + width >= kLength) {
      for (int64_t col = 0; col < width; col += kLength) sum_turned(col, std::min(kLength, width - col));
      return block_.target.write_row(0, sums_, width);
    }
    const int64_t whole = width / kPanel * kPanel;
    int64_t done = 0;
    for (; whole != 0 && pitch_ == 1 && done < depth; done += kStripDepth)
      add<FormatOf<Element>>(at(done, 0), step_, done, std::min(kStripDepth, depth - done), 0, whole);
    add_packed(done, 0, whole);
    if (pitch_ == 1 && depth >= kSliceDepth) {
      for (int64_t col = whole; col < width; col += kLength) sum_adjacent(col, std::min(kLength, width - col));
    } else {
      add_packed(0, whole, width);
    }
    block_.target.write_row(0, sums_, block_.width);
  }

 private:
  using D = hn::ScalableTag<T>;
  using Stored = typename FormatOf<Element>::Stored;
  static constexpr int64_t kLength = kLanes<D>, kPanel = kLonePanel<T>, kHalf = kLength / 2;
  static constexpr int64_t kStripDepth = 8;  // Rows of the matrix that are read at once.
  static constexpr int64_t kSliceDepth = 128;

  template <class Format>
  static HWY_INLINE hn::Vec<D> load(const typename Format::Stored* from) {
    return Format::widen(hn::LoadU(hn::Rebind<typename Format::Stored, D>(), from));
  }

  [[nodiscard]] const Stored* at(int64_t k, int64_t col) const {
    return reinterpret_cast<const Stored*>(block_.cols) + (k * step_) + (col * pitch_);
  }

  // Adds `depth` terms from `first` on, to whole panels of adjacent columns from `col` on.
  template <class Format>
  HWY_INLINE void add(const typename Format::Stored* terms, int64_t step, int64_t first, int64_t depth, int64_t col,
                      int64_t width) {
    for (int64_t j = 0; j < width; j += kPanel) {
      T* sums = sums_ + col + j;
      auto left = hn::Load(D(), sums), right = hn::Load(D(), sums + kLength);
      for (int64_t k = 0; k < depth; ++k) {
        const auto factor = hn::Set(D(), row_[first + k]);
        left = fused(factor, load<Format>(terms + (k * step) + j), left);
        right = fused(factor, load<Format>(terms + (k * step) + j + kLength), right);
      }
      hn::Store(left, D(), sums);
      hn::Store(right, D(), sums + kLength);
    }
  }

  // For up to a vector of long, adjacent columns.
  HWY_INLINE void sum_adjacent(int64_t col, int64_t count) {
    const Stored* const first = at(0, col);
    auto sum = hn::Zero(D());
    for (int64_t k = 0; k < block_.depth; ++k) {
      const auto terms = hn::LoadN(hn::Rebind<Stored, D>(), first + (k * step_), count);
      sum = fused(hn::Set(D(), row_[k]), FormatOf<Element>::widen(terms), sum);
    }
    hn::Store(sum, D(), sums_ + col);
  }

  // For up to a vector of packed columns. Fewer are made up with those before them, and so are the last few terms.
  HWY_INLINE void sum_turned(int64_t col, int64_t count) {
    const Stored* const first = at(0, col + count - kLength);
    const T* const row = row_;
    const int64_t pitch = pitch_, depth = block_.depth;
    // The hardware does not follow so many columns at once. Long ones are each fetched ahead, others a vector of them
    // ahead, and the shortest in the order of memory.
    constexpr int64_t kSize = sizeof(Stored);
    const bool is_short = pitch >= depth && pitch <= 2 * depth && depth * kSize <= 256;
    const int64_t ahead = pitch * kSize <= kFetchAhead ? std::max(kLength * pitch * kSize, kFetchAhead) : 256;
    const auto fetch = [&](int64_t k) HWY_ATTR {
      if (is_short) {
        HWY_UNROLL(16)
        for (int64_t at = 0; at < kLength * kLength * kSize; at += kCacheLine)
          prefetch(first + (k * kLength), ahead + at);
      } else {
        HWY_UNROLL(1)
        for (int64_t i = 0; i < kLength; ++i) prefetch<Cache::kSecondLevel>(first + (i * pitch) + k, ahead);
      }
    };
    auto sum = hn::Zero(D());
    // Long columns start with the terms before a cache line, so that no later load straddles two.
    int64_t end = depth < 16 * kLength ? 0 : bytes_to_line(first) / int64_t{sizeof(Stored)} % kLength;
    for (int64_t k = 0; k < depth; end = depth) {
      for (; k < end; k = std::min(k + kHalf, end)) {
        const int64_t last = std::min(k, depth - kHalf);
        if (last + kHalf == depth) fetch(depth / kLength * kLength);
        const auto turned = Turned<T, kHalf>::template load<FormatOf<Element>>(first + last, pitch);
        HWY_UNROLL(8)
        for (int64_t i = 0; i < kHalf; ++i) {
          if (last + i >= k && last + i < end) sum = fused(hn::Set(D(), row[last + i]), turned.terms[i], sum);
        }
      }
      for (; k + kLength <= depth; k += kLength) {
        fetch(k);
        const auto turned = Turned<T>::template load<FormatOf<Element>>(first + k, pitch);
        HWY_UNROLL(16)
        for (int64_t i = 0; i < kLength; ++i) sum = fused(hn::Set(D(), row[k + i]), turned.terms[i], sum);
      }
    }
    hn::Store(sum, D(), sums_ + col);
    if (count < kLength) std::copy(sums_ + col + kLength - count, sums_ + col + kLength, sums_ + col);
  }

  // The terms from `first` on, for whole panels or for less than one.
  void add_packed(int64_t first, int64_t begin, int64_t end) {
    const int64_t most = std::min(kSliceDepth, block_.depth - first);
    if (most <= 0 || begin == end) return;
    alignas(kCacheLine) T slice[kSliceDepth * kPanel];
    const int64_t room = std::min(kSliceDepth / most * kPanel, round_up(end - begin, kPanel));
    if (end - begin < kPanel) std::fill_n(slice, most * room, 0);
    for (int64_t col = begin; col < end; col += room) {
      const int64_t width = std::min(room, end - col);
      for (int64_t k = first; k < block_.depth; k += most) {
        const int64_t depth = std::min(most, block_.depth - k);
        pack_as<Element>(reinterpret_cast<const std::byte*>(at(k, col)), step_, pitch_, depth, width, slice, room);
        add<Native<T>>(slice, room, k, depth, col, width);
      }
    }
  }

  alignas(kCacheLine) T row_copy_[kMatmulRun];
  alignas(kCacheLine) T sums_[kLoneWidth<T>];
  const T* row_ = row_copy_;
  const Block<T>& block_;
  int64_t pitch_, step_;  // Of the columns.
};

}  // namespace kl::cpu::KL_SIMD::multiplying
HWY_AFTER_NAMESPACE();
