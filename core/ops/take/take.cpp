#include "core/ops/take/take.h"

#include <algorithm>

#include "core/array/checks.h"
#include "core/array/overlap.h"
#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "core/runtime/staging.h"

namespace kl {

void stage(const OutsideOp& op, const Stager& stager) { stage_question(op, stager); }

Gather::Gather(const TakeOp& op, int64_t widest)
    : x(drop_axis(op.x, op.axis)),
      indices(op.indices),
      out(op.out),
      extent(op.x.shape[op.axis]),
      step(op.x.strides[op.axis]) {
  for (int axis = 0; axis < out.ndim; ++axis) {
    View& lacking = axis >= op.axis && axis < op.axis + op.indices.ndim ? x : indices;
    lacking = insert_axis(lacking, axis, out.shape[axis]);
  }
  const int last = simplify({&x, &indices, &out}, out.ndim) - 1;

  const auto can_pair = [&](const View& view) {
    const auto outer = std::span(view.strides).first(last);
    return view.strides[last] == 1 && reinterpret_cast<uintptr_t>(view.data) % (2 * view.dtype.bytes()) == 0 &&
           std::ranges::all_of(outer, [](int64_t stride) { return stride % 2 == 0; });
  };
  while (out.dtype.bytes() < widest && indices.strides[last] == 0 && out.shape[last] % 2 == 0 && step % 2 == 0 &&
         can_pair(x) && can_pair(out)) {
    for (View* view : {&x, &out}) {
      view->dtype = unsigned_of_size(2 * view->dtype.bytes());
      for (int axis = 0; axis < last; ++axis) view->strides[axis] /= 2;
    }
    for (View* view : {&x, &indices, &out}) view->shape[last] /= 2;
    step /= 2;
  }
}

TakeOp make_take(const View& x, const View& indices, int axis, const View& out) {
  axis = checked_axis(x, axis);
  require_dtype(indices, IntegerDtypes::kCodes);
  require_same_dtype(x, out);
  require(x.ndim - 1 + indices.ndim <= kMaxAxes, x.name, " has the shape ", x.axes(), " and ", indices.name, " has ",
          indices.axes(), ", so the result would have more than ", kMaxAxes, " axes");
  View result = drop_axis(x, axis);
  for (int i = 0; i < indices.ndim; ++i) result = insert_axis(result, axis + i, indices.shape[i]);
  require_shape(out, result.axes());
  require_distinct_elements(out);
  require_disjoint(out, x);
  require_disjoint(out, indices);
  return {.x = x, .indices = indices, .out = out, .axis = axis};
}

void stage(const TakeOp& op, const Stager& stager) { stage_whole_or_on_host(op, stager); }

}  // namespace kl
