// A minimum or maximum that passes a NaN on, as NumPy's and a clip do, is five instructions. As five steps, each input
// would come from memory by itself, with nothing to overlap it. So the CPU makes them one.
#pragma once

#include <cstdint>

#include "core/jit/expr/code.h"

namespace kl::cpu {

// As the `immediate` of a kMin or kMax: it gives the one NaN if either operand is a NaN.
inline constexpr uint64_t kKeepsNan = 1;

// Puts such an instruction in the place of each isnan(a) || isnan(b) ? NAN : max(a, b).
expr::Code with_nan_extremes(expr::Code code);

}  // namespace kl::cpu
