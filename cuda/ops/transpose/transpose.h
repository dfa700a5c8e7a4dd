#pragma once

#include "core/runtime/copy.h"
#include "cuda/driver/stream.h"

namespace kl::cuda {

// A copy whose views lie along different axes comes here.
void execute(const Transposition& op, const Stream& stream);
// Whether it would be moved an element at a time.
bool is_scattered(const Transposition& op);

}  // namespace kl::cuda
