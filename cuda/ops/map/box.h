// How a map is cut into boxes of elements, one for each block.
//
// A box is long enough to hold whole runs of memory of the output, and also of an input that lies in another order. The
// block goes through it twice: in that input's order to load it into shared memory, and then in the output's order.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/array/view.h"

namespace kl::cuda::mapping {

inline constexpr int kMostBoxThreads = 512;

// A view's axes, from the one along which its elements are closest. Those along which it repeats come last.
using AxisOrder = std::array<int, kMaxAxes>;
AxisOrder order_of(const View& view);

// Whether a warp that went through a simplified output in order would meet only short runs of this input, though it has
// longer ones in another order.
bool is_turned(const View& input);

// One way through a box. The threads cover `plane` in `order`, and each then steps along one axis by the plane's
// extent.
struct BoxPass {
  AxisOrder order{};
  int step_axis = 0;
  Index plane{};
  int64_t threads = 0;
};

struct Box {
  // For an output of the shape of `lead`, and with `steps` elements for each thread. Nothing if no axis has room for
  // those.
  static std::optional<Box> around(const View& lead, int steps);

  int axes = 0;
  int steps = 0;
  Index extents{};
  BoxPass as_input{}, as_output{};
  // Where an element waits in shared memory between the passes.
  Index slot_strides{};
  int64_t slots = 0;
};

}  // namespace kl::cuda::mapping
