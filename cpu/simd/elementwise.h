// The skeleton of an op that computes each element of its output from the same element of two inputs.
//
// Such an op is bound by memory, so the work is to move no byte twice: stores are aligned to cache lines, a large
// output is streamed past the cache, and the team splits the array. A short row that repeats, such as a bias for each
// channel, is first laid out end to end, so that the rows are done as one long run. Operands whose axes lie in
// different orders are left to in_one_order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "cpu/simd/bytes.h"
#include "cpu/simd/one_order.h"
#include "cpu/simd/traversal.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

template <class Function>
struct Reversed {
  using Original = Function;
  static constexpr bool kCommutative = false;

  template <class Format, class V>
  static HWY_INLINE V apply(Format format, V a, V b) {
    return Function::apply(format, b, a);
  }
};

template <class Function>
auto swap_arguments() {
  if constexpr (requires { typename Function::Original; }) {
    return typename Function::Original();
  } else {
    return std::conditional_t<Function::kCommutative, Function, Reversed<Function>>();
  }
}
// The function of (b, a). One that is commutative is compiled only once.
template <class Function>
using Swapped = decltype(swap_arguments<Function>());

// Function::apply(Format(), a, b) takes and returns vectors of stored elements. The views have one dtype and one
// simplified shape, and `out` is disjoint from each input or is exactly it.
template <class Format, class Function>
class Elementwise {
  using T = typename Format::Stored;
  // As many lanes as fill a vector once they are widened.
  using D = hn::Rebind<T, hn::ScalableTag<std::conditional_t<std::is_same_v<Format, Native<T>>, T, float>>>;
  static constexpr int64_t kSize = sizeof(T);
  // Elements of a repeating row that are laid out end to end.
  static constexpr int64_t kPattern = 4096 / kSize;

 public:
  static void run(const View& a, const View& b, const View& out, Team team) {
    const auto alone = [](std::span<const View> views) { in_blocks(views[0], views[1], views[2], Team()); };
    if (out.ndim < 2 || !in_one_order(std::array{a, b, out}, 2, team, alone)) in_blocks(a, b, out, team);
  }

 private:
  friend class Elementwise<Format, Swapped<Function>>;

  static HWY_NOINLINE void in_blocks(const View& a, const View& b, const View& out, Team team) {
    // In place the line has just been read, so streaming saves nothing.
    const bool streaming = out.bytes() >= kStreamingBytes && out.data != a.data && out.data != b.data;
    for_each_block<3>(team, {&a, &b, &out}, [&](const auto& at, int64_t rows, int64_t cols) HWY_ATTR {
      do_block({a, at.of[0]}, {b, at.of[1]}, {out, at.of[2]}, rows, cols, streaming);
      if (streaming) finish_streaming();
    });
  }

  static void do_block(Rows<const T> a, Rows<const T> b, Rows<T> out, int64_t rows, int64_t cols, bool streaming) {
    // The loops below take b for the operand that repeats.
    if (a.step != 0 && (a.pitch != 0 || b.step == 0)) {
      do_ordered_block(a, b, out, rows, cols, streaming);
    } else {
      Elementwise<Format, Swapped<Function>>::do_ordered_block(b, a, out, rows, cols, streaming);
    }
  }

  static void do_ordered_block(Rows<const T> a, Rows<const T> b, Rows<T> out, int64_t rows, int64_t cols,
                               bool streaming) {
    const bool dense = a.step == 1 && out.step == 1;
    if (dense && rows > 1 && a.pitch == cols && out.pitch == cols && b.pitch == 0 && cols <= kPattern / 8) {
      do_pattern(a.first, b, out.first, rows, cols);
    } else if (dense && b.step == 1) {
      for (int64_t row = 0; row < rows; ++row) do_run<1>(a[row], b[row], out[row], cols, streaming);
    } else if (dense && b.step == 0) {
      for (int64_t row = 0; row < rows; ++row) do_run<0>(a[row], b[row], out[row], cols, streaming);
    } else {
      const hn::CappedTag<T, 1> one;
      // Where both repeat, so does the result.
      const bool repeats = a.step == 0 && b.step == 0 && out.step == 1;
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t i = 0; i < (repeats ? 1 : cols); ++i) {
          const auto result =
              Function::apply(Format(), hn::LoadU(one, a[row] + (i * a.step)), hn::LoadU(one, b[row] + (i * b.step)));
          hn::StoreU(result, one, out[row] + (i * out.step));
        }
        if (repeats) std::fill(out[row] + 1, out[row] + cols, T{*out[row]});
      }
    }
  }

  static HWY_NOINLINE void do_pattern(const T* a, Rows<const T> b, T* out, int64_t rows, int64_t cols) {
    T pattern[kPattern];
    const int64_t length = std::min(rows, kPattern / cols) * cols;
    for (int64_t i = 0; i < cols; ++i) pattern[i] = b.first[i * b.step];
    repeat_bytes(bytes_of(pattern), cols * kSize, length * kSize, false);
    for (int64_t i = 0; i < rows * cols; i += length) {
      do_run<1>(a + i, pattern, out + i, std::min(length, (rows * cols) - i), false);
    }
  }

  // `a` and `out` are contiguous, and `b` has a step of 0 or 1.
  template <int kStep>
  static HWY_INLINE void do_run(const T* a, const T* b, T* out, int64_t count, bool streaming) {
    // Below this, aligning the stores costs more than it saves.
    constexpr int64_t kLongRun = 512 / kSize;
    const D d;
    const auto repeated = hn::Set(d, *b);
    const auto whole = [&](int64_t i) HWY_ATTR {
      return Function::apply(Format(), hn::LoadU(d, a + i), kStep == 0 ? repeated : hn::LoadU(d, b + i));
    };
    const auto do_part = [&](int64_t i, int64_t lanes) HWY_ATTR {
      if (lanes == 0) return;
      const auto result =
          Function::apply(Format(), hn::LoadN(d, a + i, lanes), kStep == 0 ? repeated : hn::LoadN(d, b + i, lanes));
      hn::StoreN(result, d, out + i, lanes);
    };

    int64_t i = 0;
    if (count >= kLongRun) {
      i = bytes_to_line(out) / kSize % kLanes<D>;
      do_part(0, i);
      if constexpr (kLanes<D> * kSize >= 16) {
        for (; streaming && i + kLanes<D> <= count; i += kLanes<D>) hn::Stream(whole(i), d, out + i);
      }
    }
    for (; i + kLanes<D> <= count; i += kLanes<D>) hn::StoreU(whole(i), d, out + i);
    do_part(i, count - i);
  }
};

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
