// How a kernel learns that a check of its indices, earlier on its stream, has refused them.
#pragma once

#include <cstdint>

#include "core/base/portable.h"

namespace kl::cuda {

struct Verdict {
  [[nodiscard]] KL_HOST_DEVICE bool refuses() const { return first_outside != nullptr && *first_outside >= 0; }

  int64_t* first_outside = nullptr;  // In the GPU's own memory. Null if the host has seen the answer.
};

}  // namespace kl::cuda
