// How long an op on host memory computes on each kind of device, beyond its pass over the data.
#pragma once

#include <cmath>

#include "core/runtime/op.h"

namespace kl {

struct Effort {
  // On the CPU: as long as so many flops at its peak, and so many seconds of a core that no vector unit shortens.
  double cpu_flops = 0;
  double core_seconds = 0;
  double most_threads = HUGE_VAL;  // That make it any sooner.
  double start_seconds = 0;        // What more threads do not shorten.
  // On a GPU: as long as so many instructions at its peak.
  double gpu_flops = 0;
  bool in_f64 = true;  // Or else they are as quick as f32's.

  [[nodiscard]] bool is_none() const { return cpu_flops == 0 && core_seconds == 0; }
};

// `flops` stands for those of the op's cost.
Effort effort_of(const Op& op, double flops);

}  // namespace kl
