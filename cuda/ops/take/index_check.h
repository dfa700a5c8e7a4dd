// Checks an op's indices on its stream, ahead of kernels that then need no word from the host.
#pragma once

#include <cstdint>

#include "core/array/view.h"
#include "cuda/driver/stream.h"
#include "cuda/ops/take/verdict.h"

namespace kl::cuda {

// `first_outside` is as in TakeOp, and if it is null nothing is checked. The verdict takes the stream's scratch memory.
Verdict check_indices(const View& indices, int64_t extent, int64_t* first_outside, const Stream& stream);

}  // namespace kl::cuda
