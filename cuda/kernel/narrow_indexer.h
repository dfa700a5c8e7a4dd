// An Indexer for few axes and offsets that fit 32 bits, which takes a fifth of the instructions.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>

#include "core/array/indexing.h"
#include "cuda/kernel/divisor.h"

namespace kl::cuda {

template <int kViews>
class NarrowIndexer {
 public:
  static constexpr int kAxes = 4;

  struct Offsets {
    int32_t of[kViews];
  };

  // A count leaves room for the threads that lie past the end.
  static bool suits(const Indexer<kViews>& wide) {
    constexpr int64_t kMostCount = INT32_MAX - (1 << 20);
    bool fits = wide.axes <= kAxes && wide.count > 0 && wide.count <= kMostCount;
    for (int v = 0; fits && v < kViews; ++v) {
      int64_t reach = 0;
      for (int axis = 0; axis < wide.axes; ++axis) reach += (wide.shape[axis] - 1) * std::abs(wide.strides[axis][v]);
      fits = reach <= INT32_MAX;
    }
    return fits;
  }

  explicit NarrowIndexer(const Indexer<kViews>& wide) : count(static_cast<int32_t>(wide.count)), axes(wide.axes) {
    for (int place = 0; place < wide.axes; ++place) {
      const int axis = wide.axes - 1 - place;
      if (place < kAxes - 1) extents_[place] = Divisor(static_cast<int>(wide.shape[axis]));
      for (int v = 0; v < kViews; ++v) strides_[place][v] = static_cast<int32_t>(wide.strides[axis][v]);
    }
  }

  // With `kUsed` it has at most so many axes.
  template <int kUsed = kAxes>
  KL_HOST_DEVICE Offsets operator()(int32_t flat) const {
    Offsets offsets{};
    KL_UNROLL
    for (int place = 0; place < kUsed; ++place) {
      const int index = place < kUsed - 1 ? extents_[place].peel(flat) : flat;
      for (int v = 0; v < kViews; ++v) offsets.of[v] += index * strides_[place][v];
    }
    return offsets;
  }

  int32_t count;
  int32_t axes;

 private:
  // From the last axis.
  Divisor extents_[kAxes - 1];
  int32_t strides_[kAxes][kViews]{};
};

}  // namespace kl::cuda
