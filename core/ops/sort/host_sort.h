// Sorting on the host. It has nothing for vectors to do, so it is compiled once and not for each target.
#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "core/ops/sort/sort.h"

namespace kl {

// The first element of one of the rows of a sort or a top-k.
template <class T>
T* row_start(const View& view, int64_t row) {
  return view.as<T>() + offset_of(view, view.ndim - 1, row);
}

// Calls task(0) to task(count - 1), perhaps at the same time.
using ForEachTask = FunctionRef<void(int64_t count, FunctionRef<void(int64_t)> task)>;

// Sorts the rows [begin, end), one after another, each by up to `threads` tasks.
void sort_rows(const SortOp& op, int64_t begin, int64_t end, int threads, ForEachTask for_each);

}  // namespace kl
