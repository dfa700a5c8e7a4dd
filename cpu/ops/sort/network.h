// Sorts a vector of short rows at once, each in a lane, by Batcher's network. Every comparison is a minimum and a
// maximum of two vectors, with no shuffle and no branch.
//
// A key holds an element's place in the order above its index, which makes the sort stable. It is compared as a
// positive double, since every target has that minimum. Places of 64 bits may lose their last bits to fit, and a row
// that comes out wrong for it is left to the radix sort.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>

#include "core/array/indexing.h"
#include "core/base/function_ref.h"
#include "core/ops/sort/host_sort.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/transpose_tile.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::networks {

using Keys = hn::ScalableTag<double>;
inline constexpr int64_t kRowsAtOnce = kLanes<Keys>;
inline constexpr int kIndexBits = 11, kPlaceBits = 62 - kIndexBits;

// The radix sort takes a pass for each byte, and the network more steps for a longer row.
inline int64_t longest_row(Dtype dtype) {
  return std::min(dtype.bytes() * dtype.bytes() * kRowsAtOnce * 32, int64_t{1} << kIndexBits);
}

// `keys` has `n` vectors. This is Knuth's merge exchange, algorithm 5.2.2M.
HWY_NOINLINE inline void sort_lanes(double* keys, int64_t n) {
  const auto top = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(n - 1)));
  for (int64_t p = top; p > 0; p /= 2) {
    for (int64_t q = top, r = 0, distance = p; q >= p; distance = q - p, q /= 2, r = p) {
      // Every i whose bit p is that of r.
      for (int64_t count = 0, i = r; i + distance < n; ++count, i = count + (count & -p) + r) {
        double* const first = keys + (i * kRowsAtOnce);
        double* const second = first + (distance * kRowsAtOnce);
        const auto a = hn::LoadU(Keys(), first), b = hn::LoadU(Keys(), second);
        hn::StoreU(hn::Min(a, b), Keys(), first);
        hn::StoreU(hn::Max(a, b), Keys(), second);
      }
    }
  }
}

template <class Bits>
class ShortRows {
 public:
  explicit ShortRows(const SortOp& op)
      : op_(op),
        n_(op.keys.extent(-1)),
        bits_(std::make_unique_for_overwrite<Bits[]>(kRowsAtOnce * n_)),
        memory_(std::make_unique<double[]>((2 * kRowsAtOnce * n_) + (kCacheLine / 8))),
        by_lanes_(memory_.get() + (bytes_to_line(memory_.get()) / 8)),
        by_rows_(by_lanes_ + (kRowsAtOnce * n_)) {}

  // Up to a vector of rows.
  void sort(int64_t first, int64_t count, FunctionRef<void(int64_t row)> otherwise) {
    bool is_whole[kRowsAtOnce];
    for (int64_t lane = 0; lane < count; ++lane) is_whole[lane] = read(first + lane, lane);
    transpose_into(by_rows_, n_, by_lanes_, kRowsAtOnce, kRowsAtOnce, n_);
    if (!are_in_order()) sort_lanes(by_lanes_, n_);
    for (int64_t lane = 0; lane < count; ++lane) {
      if (is_whole[lane] || is_right(lane)) {
        write(first + lane, lane);
      } else {
        otherwise(first + lane);
      }
    }
  }

 private:
  // Returns whether the keys have every bit of the places.
  HWY_INLINE bool read(int64_t row, int64_t lane) {
    const int64_t n = n_, step = op_.keys.stride(-1);
    const ScoreFormat format = format_;
    const auto* const from = row_start<const Bits>(op_.keys, row);
    Bits* HWY_RESTRICT const bits = &bits_[lane * n];
    if (step == 1) {
      std::copy_n(from, n, bits);
    } else {
      copy_elements(from, step, bits, 1, n);
    }
    uint64_t least = 0;
    int shift = 0;
    if constexpr (sizeof(Bits) == 8) {
      uint64_t most = 0;
      least = UINT64_MAX;
      for (int64_t i = 0; i < n; ++i) {
        least = std::min(least, format.place(bits[i]));
        most = std::max(most, format.place(bits[i]));
      }
      shift = std::max(static_cast<int>(std::bit_width(most - least)) - kPlaceBits, 0);
    }
    double* HWY_RESTRICT const keys = by_rows_ + (lane * n);
    for (int64_t i = 0; i < n; ++i)
      keys[i] = std::bit_cast<double>(((format.place(bits[i]) - least) >> shift << kIndexBits) | i);
    return shift == 0;
  }

  [[nodiscard]] HWY_INLINE bool are_in_order() const {
    for (const double* keys = by_lanes_; keys < by_lanes_ + ((n_ - 1) * kRowsAtOnce); keys += kRowsAtOnce) {
      if (!hn::AllTrue(Keys(), hn::Le(hn::LoadU(Keys(), keys), hn::LoadU(Keys(), keys + kRowsAtOnce)))) return false;
    }
    return true;
  }

  static HWY_INLINE int64_t index_at(const double* keys, int64_t i) {
    return std::bit_cast<int64_t>(keys[i * kRowsAtOnce]) & ((1 << kIndexBits) - 1);
  }

  // Only neighbours whose keys have one place can be out of order.
  [[nodiscard]] HWY_INLINE bool is_right(int64_t lane) const {
    const double* const keys = by_lanes_ + lane;
    const auto kept = [keys](int64_t i) { return std::bit_cast<uint64_t>(keys[i * kRowsAtOnce]) >> kIndexBits; };
    const auto place = [&](int64_t i) { return format_.place(bits_[(lane * n_) + index_at(keys, i)]); };
    for (int64_t i = 1; i < n_; ++i) {
      if (kept(i - 1) == kept(i) && place(i - 1) > place(i)) return false;
    }
    return true;
  }

  HWY_INLINE void write(int64_t row, int64_t lane) const {
    const double* const keys = by_lanes_ + lane;
    const Bits* const bits = &bits_[lane * n_];
    const auto store = [&](const View& view, const auto& element) HWY_ATTR {
      auto* out = row_start<decltype(element(0))>(view, row);
      const int64_t step = view.stride(-1), count = view.extent(-1);
      HWY_UNROLL(2)
      for (int64_t i = 0; i < count; ++i) out[i * step] = element(index_at(keys, i));
    };
    if (op_.values) store(*op_.values, [bits](int64_t index) { return bits[index]; });
    if (op_.indices) store(*op_.indices, [](int64_t index) { return index; });
  }

  const SortOp& op_;
  ScoreFormat format_ = op_.format();
  int64_t n_;
  std::unique_ptr<Bits[]> bits_;  // A copy of the rows, which may be sorted in place.
  std::unique_ptr<double[]> memory_;
  double *by_lanes_, *by_rows_;  // The keys.
};

}  // namespace kl::cpu::KL_SIMD::networks
HWY_AFTER_NAMESPACE();
