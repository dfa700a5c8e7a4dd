// The next largest parts of the set's interior, after the two that surely_interior knows. They hold three quarters of
// the rest of its area, where each point would take max_iter steps.
#pragma once

#include <array>
#include <cmath>

#include "core/base/portable.h"

namespace kl {

// A disc in the upper half of the plane, or on the axis. On its edge, and so within it, a cycle of that period has a
// multiplier below 0.985. The cycle's pull is then many orders above a step's rounding, and above that of this test.
struct Bulb {
  float x, y, radius;
  int period;
};

KL_HOST_DEVICE constexpr std::array<Bulb, 8> bulbs() {
  return {{{-0.1248F, 0.744F, 0.0929F, 3},
           {-1.3091F, 0, 0.0581F, 4},
           {0.281F, 0.5311F, 0.0431F, 4},
           {-0.5046F, 0.563F, 0.038F, 5},
           {-1.1382F, 0.2395F, 0.026F, 6},
           {0.3792F, 0.3359F, 0.0232F, 5},
           {-0.1137F, 0.8602F, 0.0218F, 6},
           {-0.6226F, 0.4254F, 0.0204F, 7}}};
}

// If so, the count is max_iter.
KL_HOST_DEVICE bool in_a_bulb(double cx, double cy) {
  const auto x = static_cast<float>(cx);
  const float y = fabsf(static_cast<float>(cy));
  bool inside = false;
  KL_UNROLL
  for (const Bulb& bulb : bulbs())
    inside |= fmaf(x - bulb.x, x - bulb.x, (y - bulb.y) * (y - bulb.y)) < bulb.radius * bulb.radius;
  return inside;
}

}  // namespace kl
