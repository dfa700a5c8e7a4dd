// A transposition whose sides are too short for the kernels, such as RGB in Fortran order, often has further axes that
// continue them in memory. Each side's axes then move as one, through buffers in which they lie together.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/array/view.h"

namespace kl::cpu {

class AxisGroups {
 public:
  // Each group takes its view's axes from the innermost on, until it fills a cache line or meets the other group.
  AxisGroups(const View& from, const View& to) {
    const std::array views{&from, &to};
    std::array<bool, 2> grows{true, true};
    while (grows[0] || grows[1]) {
      const int side = !grows[1] || (grows[0] && groups_[0].length <= groups_[1].length) ? 0 : 1;
      Group& group = groups_[side];
      int axis = 0;
      while (axis < to.ndim && (taken_[axis] || views[side]->strides[axis] != group.length)) ++axis;
      grows[side] = axis < to.ndim && group.length * to.dtype.bytes() < kLongRun;
      if (!grows[side]) continue;
      taken_[axis] = true;
      group.axes[group.count++] = axis;
      group.length *= to.shape[axis];
    }
    for (const int side : {0, 1}) {
      Group& group = groups_[side];
      const Group& other = groups_[1 - side];
      const bool runs_on = other.count != 0 && views[side]->strides[other.axes[0]] == group.length;
      group.run = group.length * (runs_on ? to.shape[other.axes[0]] : 1);
    }
  }

  // These two are in elements. A run is what lies together in both a view and its buffer.
  [[nodiscard]] int64_t shorter_side() const { return std::min(groups_[0].length, groups_[1].length); }
  [[nodiscard]] int64_t shorter_run() const { return std::min(groups_[0].run, groups_[1].run); }

  // A dense view of the shape of `like`, with the source's group innermost and the target's next, or the reverse.
  [[nodiscard]] View packed(View like, std::byte* data, bool source_innermost) const {
    int64_t stride = 1;
    const auto place = [&](int axis) {
      like.strides[axis] = stride;
      stride *= like.shape[axis];
    };
    for (const bool source : {source_innermost, !source_innermost}) {
      const Group& group = groups_[source ? 0 : 1];
      std::for_each_n(group.axes.begin(), group.count, place);
    }
    for (int axis = like.ndim - 1; axis >= 0; --axis) {
      if (!taken_[axis]) place(axis);
    }
    like.data = data;
    like.space = Space::kHost;
    return like;
  }

 private:
  static constexpr int64_t kLongRun = 64;

  struct Group {
    std::array<int, kMaxAxes> axes{};
    int count = 0;
    int64_t length = 1, run = 1;
  };

  std::array<Group, 2> groups_{};
  std::array<bool, kMaxAxes> taken_{};
};

}  // namespace kl::cpu
