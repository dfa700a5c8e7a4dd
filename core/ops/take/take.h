#pragma once

#include <array>
#include <cstdint>

#include "core/array/indexing.h"
#include "core/array/view.h"
#include "core/runtime/op.h"

namespace kl {

class Stager;

// The row-major place of the first of some integers that is not in [least, limit), or -1. There is at least one, and
// the range holds 0.
struct OutsideOp {
  View values;
  int64_t least, limit;
  int64_t* answer;
};

inline Cost cost(const OutsideOp& op) { return cost_of_touching({&op.values}); }
void stage(const OutsideOp& op, const Stager& stager);

// `out` has the shape of `x`, with that of `indices` in place of the axis.
struct TakeOp {
  View x, indices, out;
  int axis;
  // If set, a GPU first checks the indices, and answers here as an OutsideOp does. It writes `out` only if all fit.
  int64_t* first_outside = nullptr;
};

// The op as kernels see it: for each element of `out`, an element of `x` and an index by which to move it along the
// axis.
struct Gather {
  // Adjacent elements that share an index are taken as one, of up to `widest` bytes.
  Gather(const TakeOp& op, int64_t widest);

  View x, indices, out;  // They have one shape.
  int64_t extent, step;  // Of the axis.
};

// The indices are checked, but another thread may change them afterwards. One out of range then gives the first.
KL_HOST_DEVICE int64_t slice_named(int64_t index, int64_t extent) {
  const int64_t forwards = index < 0 ? index + extent : index;
  return static_cast<uint64_t>(forwards) < static_cast<uint64_t>(extent) ? forwards : 0;
}

TakeOp make_take(const View& x, const View& indices, int axis, const View& out);
inline Cost cost(const TakeOp& op) { return cost_of_touching({&op.indices, &op.out, &op.out}); }
inline auto arrays_of(TakeOp& op) {
  return std::array{OpArray::input(op.x), OpArray::input(op.indices), OpArray::output(op.out)};
}
void stage(const TakeOp& op, const Stager& stager);

}  // namespace kl
