// Looking at a call's data before the call writes anything. Each waits for the work before the call.
#pragma once

#include <kernlet.h>

#include <cstdint>
#include <optional>
#include <string>

#include "capi/request.h"

namespace kl {

// The first of some integers that is not in [least, limit), as "NAME has VALUE at (PLACE)". `view` is the caller's own
// form of `values`.
std::optional<std::string> first_outside(Request& request, const kl_view* view, const View& values, int64_t least,
                                         int64_t limit);

// Refuses an index that an axis of `array` does not have.
void require_indices_of(Request& request, const kl_view* view, const View& indices, const View& array, int axis);

// Runs an op whose `indices` name places along an axis of `array`, unless that refuses them.
template <class Checked>
void run_with_indices(Request& request, const kl_view* view, const Checked& op, const View& array, int axis) {
  if (op.indices.count() != 0 && array.shape[axis] != 0 && request.try_run_checking(op)) return;
  require_indices_of(request, view, op.indices, array, axis);
  request.run(op);
}

int64_t count_nonzero(Request& request, const kl_view* view, const View& mask);

}  // namespace kl
