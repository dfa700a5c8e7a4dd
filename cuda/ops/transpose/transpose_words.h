// What the transpose's paths share: words, and the aligned windows that rows are moved through.
//
// A path is plain C++, so that a test can run it on the CPU. It is the kernel's argument, and has
//   blocks, threads, shared_bytes   the launch it needs;
//   kRegisters                      the most a thread may use: fewer fit more blocks, too few spill;
//   locate(block)                   the work of one block;
//   load(work, thread, memory)      what a thread does before the block's one barrier;
//   store(work, thread, memory)     and after it.
// `memory` is a Memory of transpose.cu, or the test's model of one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "core/array/indexing.h"
#include "core/base/portable.h"
#include "core/ops/transpose/transpose.h"
#include "cuda/kernel/divisor.h"

namespace kl::cuda::transpose {

inline constexpr int kLanes = 32;
inline constexpr int kSectorBytes = 32;  // The least that the L2 cache writes without reading first.
inline constexpr int kLineBytes = 128;   // A cache line, and one pass over the banks of shared memory.

template <class Half, int kAlignment>
struct alignas(kAlignment) Pair {
  Half low, high;
};

template <class T>
inline constexpr int kBytes = sizeof(T);

// What a lane moves to or from global memory at once: kPack elements, and never less than a bank's four bytes.
template <class T>
using Word = std::conditional_t<(kBytes<T> < 4), uint32_t, T>;
template <class T>
inline constexpr int kPack = kBytes<Word<T>> / kBytes<T>;
template <class T>
inline constexpr int kWarpElements = kLanes * kPack<T>;
template <class T>
inline constexpr int kSector = kSectorBytes / kBytes<T>;

// How many elements `base[offset]` lies past a boundary of `granule` elements, a power of two.
template <class T>
KL_HOST_DEVICE int skew_of(const T* base, int64_t offset, int granule) {
  const auto element = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(base)) / kBytes<T>;
  return static_cast<int>((element + static_cast<uint32_t>(offset)) & (granule - 1));
}

// The largest skew that any row of the view can have.
template <class T>
int max_skew(const View& view, int granule) {
  int64_t steps = granule;
  for (int axis = 0; axis < view.ndim - 1; ++axis) steps |= view.strides[axis];
  const int step = static_cast<int>(steps & -steps);
  return granule - step + skew_of(view.as<T>(), 0, step);
}

// Indices [first, end), counted from a block's origin.
struct Range {
  int first, end;

  // The part of [-before, after) that lies on an axis of `extent`, for a block that starts at `origin`.
  KL_HOST_DEVICE static Range around(int64_t origin, int64_t extent, int before, int after) {
    return {origin < before ? static_cast<int>(-origin) : -before,
            extent - origin < after ? static_cast<int>(extent - origin) : after};
  }
};

// A stretch of a row that starts `skew` elements before the block's origin, where its address is aligned. Where the
// row ends inside a word, the elements left over are its fringe, and move one by one.
template <class T>
struct Window {
  KL_HOST_DEVICE Window(int skew_elements, int length, Range row)
      : skew(skew_elements), first(std::max(-skew, row.first)), end(std::min(length - skew, row.end)) {}

  // The index of a word's first element.
  [[nodiscard]] KL_HOST_DEVICE int start(int word) const { return (word * kPack<T>)-skew; }
  // Whether the word that is `warps` warps past `word` lies within the row. No skew is as long as a warp.
  [[nodiscard]] KL_HOST_DEVICE bool whole(int word, int warps = 0) const {
    return (warps > 0 || start(word) >= first) && ((warps * kLanes) + 1) * kPack<T> <= end - start(word);
  }

  // The fringe has this many slots, half of them at each end.
  static constexpr int kSlots = kPack<T> > 1 ? 2 * kPack<T> : 0;

  // Calls visit(i) if the slot holds an element of the fringe.
  template <class Visit>
  KL_HOST_DEVICE void at_fringe(int slot, Visit visit) const {
    constexpr int kMask = kPack<T> - 1;
    const int head_end = std::min(end, first + (-(first + skew) & kMask));
    const int tail = std::max(head_end, end - ((end + skew) & kMask));
    const bool head = slot < kPack<T>;
    const int i = (head ? first : tail) + (slot & kMask);
    if ((slot & kMask) != kMask && i < (head ? head_end : end)) visit(i);
  }

  // One thread fetches the whole fringe, with every load before the first use so that they overlap.
  template <class Memory, class Offset>
  KL_HOST_DEVICE void fetch_fringe(Memory& memory, const T* row, Offset offset) const {
    std::array<T, kSlots> values{};
    KL_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) at_fringe(slot, [&](int i) { values[slot] = memory.load(row + i); });
    KL_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) at_fringe(slot, [&](int i) { memory.put(offset(i), values[slot]); });
  }

  int skew, first, end;
};

// Calls visit(row, i) for the fringes of several rows, a slot to a thread, so that a warp's stores to a sector merge.
template <class T, class WindowOf, class Visit>
KL_HOST_DEVICE void for_fringes(int rows, int thread, int threads, WindowOf window_of, Visit visit) {
  if constexpr (constexpr int kSlots = Window<T>::kSlots; kSlots > 0) {
    for (int row = thread / kSlots; row < rows; row += threads / kSlots) {
      window_of(row).at_fringe(thread % kSlots, [&](int i) { visit(row, i); });
    }
  }
}

template <class T>
KL_HOST_DEVICE const Word<T>* as_word(const T* first) {
  return reinterpret_cast<const Word<T>*>(first);
}
template <class T>
KL_HOST_DEVICE Word<T>* as_word(T* first) {
  return reinterpret_cast<Word<T>*>(first);
}

// Where each element of a word lies in shared memory.
template <class T>
using Offsets = std::array<int, kPack<T>>;

template <class T, class Offset>
KL_HOST_DEVICE Offsets<T> offsets_of(Offset offset) {
  Offsets<T> offsets{};
  KL_UNROLL
  for (int k = 0; k < kPack<T>; ++k) offsets[k] = offset(k);
  return offsets;
}

// The word whose elements lie `step` bytes past `from`.
template <class T, class Memory>
KL_HOST_DEVICE Word<T> gather(Memory& memory, const Offsets<T>& from, int step = 0) {
  Word<T> word = memory.template get<T>(from[0] + step);
  if constexpr (kPack<T> > 1) {
    KL_UNROLL
    for (int k = 1; k < kPack<T>; ++k) word += Word<T>{memory.template get<T>(from[k] + step)} << (8 * kBytes<T> * k);
  }
  return word;
}

// The reverse of gather.
template <class T, class Memory>
KL_HOST_DEVICE void scatter(Memory& memory, Word<T> word, const Offsets<T>& to, int step) {
  if constexpr (kPack<T> > 1) {
    KL_UNROLL
    for (int k = 0; k < kPack<T>; ++k) memory.put(to[k] + step, static_cast<T>(word >> (8 * kBytes<T> * k)));
  } else {
    memory.put(to[0] + step, word);
  }
}

// A Transposition as a kernel sees it. Rows and columns are those of `in`.
template <class T>
struct Matrices {
  struct Origins {
    const T* in;
    T* out;
  };

  explicit Matrices(const Transposition& op)
      : in(op.in.as<T>()),
        out(op.out.as<T>()),
        rows(op.in.extent(-2)),
        cols(op.in.extent(-1)),
        in_pitch(op.in.stride(-2)),
        out_pitch(op.out.stride(-2)),
        batch({&op.in, &op.out}, op.in.ndim - 2) {}

  // Where an element comes from and where it goes.
  [[nodiscard]] KL_HOST_DEVICE Origins at(int matrix, int64_t row, int64_t col) const {
    const auto offsets = batch(static_cast<uint32_t>(matrix));
    return {in + offsets.of[0] + (row * in_pitch) + col, out + offsets.of[1] + (col * out_pitch) + row};
  }

  const T* in;
  T* out;
  int64_t rows, cols, in_pitch, out_pitch;
  Indexer<2> batch;
};

}  // namespace kl::cuda::transpose
