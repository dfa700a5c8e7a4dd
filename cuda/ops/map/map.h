// Lends the map's kernels, which are fast in every layout, to the ops that are simple maps.
#pragma once

#include <initializer_list>
#include <string_view>

#include "core/array/view.h"
#include "cuda/driver/stream.h"

namespace kl::cuda {

// Runs `statements` on the inputs `a` and `b`, as far as there are any, and `out`, which is the last view. Returns
// false, having done nothing, if there are too few elements to be worth a compile, or if the driver compiles nothing.
bool try_as_map(std::string_view statements, std::initializer_list<View> views, const Stream& stream);

}  // namespace kl::cuda
