#include "core/ops/scatter_add/scatter_add.h"

#include <bit>

#include "core/array/checks.h"
#include "core/array/overlap.h"
#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "core/runtime/staging.h"

namespace kl {

Dtype ScatterAddOp::summed_as() const {
  return out.dtype.info()->kind == DtypeKind::kSigned ? Dtype{out.dtype.code | (KL_U8 & 0xFF)} : out.dtype;
}

View ScatterAddOp::all_values() const {
  View shape = out;
  shape.shape[0] = indices.extent(0);
  return broadcast(values, shape.axes(), "a row of out for each index");
}

Indexer<2> ScatterAddOp::columns() const {
  const View from = drop_axis(all_values(), 0);
  const View to = drop_axis(out, 0);
  return {{&from, &to}, to.ndim};
}

SortOp ScatterAddOp::grouping(std::byte* targets, std::byte* order, Space space) const {
  const View keys = contiguous_view(targets, {out.extent(0) > UINT32_MAX ? KL_U64 : KL_U32}, indices.axes(), space);
  return {.keys = keys,
          .values = keys,
          .indices = contiguous_view(order, {KL_I64}, indices.axes(), space),
          .key_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(out.extent(0))))};
}

ScatterAddOp make_scatter_add(const View& out, const View& indices, const View& values) {
  require_dtype(out, std::span(RealDtypes::kCodes).subspan(1));
  require_same_dtype(out, values);
  require_dtype(indices, IntegerDtypes::kCodes);
  require(out.ndim > 0, out.name, " has no axis");
  require(indices.ndim == 1, indices.name, " has the shape ", indices.axes(), ", but must have one axis");
  const ScatterAddOp op{.out = out, .indices = indices, .values = values};
  constexpr double kMostValues = 0x1p56;
  require(static_cast<double>(indices.count()) * static_cast<double>(op.columns().count) < kMostValues,
          "there are 2^56 values or more");
  require_distinct_elements(out);
  require_disjoint(out, indices);
  require_disjoint(out, values);
  return op;
}

Cost cost(const ScatterAddOp& op) {
  const View values = op.all_values();
  return cost_of_touching({&values, &op.indices, &op.indices, &op.indices});
}

void steps(const ScatterAddOp& op, Submit submit) {
  if (op.indices.count() != 0) submit(op);
}

void stage(const ScatterAddOp& op, const Stager& stager) { stage_whole_or_on_host(op, stager); }

}  // namespace kl
