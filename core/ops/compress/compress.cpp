#include "core/ops/compress/compress.h"

#include <memory>

#include "core/array/checks.h"
#include "core/array/overlap.h"
#include "core/base/errors.h"
#include "core/base/host_room.h"
#include "core/base/numbers.h"
#include "core/ops/map/map.h"
#include "core/ops/take/take.h"
#include "core/runtime/staging.h"

namespace kl {
namespace {

// Slices of more than one element are taken by their indices.
bool goes_by_indices(const CompressOp& op) { return op.x && op.x->ndim > 1; }

int64_t index_bytes(const CompressOp& op) {
  return goes_by_indices(op) ? round_up(op.out.shape[op.axis] * int64_t{sizeof(int64_t)}, kBufferAlignment) : 0;
}

int64_t scratch_bytes(const CompressOp& op) { return index_bytes(op) + (is_plain_mask(op.mask) ? 0 : op.mask.count()); }

}  // namespace

void stage(const CountOp& op, const Stager& stager) { stage_question(op, stager); }

CompressOp CompressOp::for_count(int64_t count) const {
  require(count <= out.shape[axis], mask.name, " keeps ", count, " places, but ", out.name, " has the shape ",
          out.axes(), ", with room for ", out.shape[axis]);
  CompressOp cut = *this;
  cut.out = slice(out, axis, 0, count);
  return cut;
}

void check_compress(const View& mask, const View& x, int axis) {
  require_dtype(mask, RealDtypes::kCodes);
  const int64_t extent = x.shape[checked_axis(x, axis)];
  require(mask.ndim == 1 && mask.extent(0) == extent, mask.name, " has the shape ", mask.axes(), ", but must have (",
          extent, ") for axis ", axis, " of ", x.name, ", which has ", x.axes());
}

void check_nonzero(const View& mask) {
  require_dtype(mask, RealDtypes::kCodes);
  require(mask.ndim > 0, mask.name, " has no axis");
}

CompressOp make_compress(const View& mask, const View& x, int axis, const View& out) {
  check_compress(mask, x, axis);
  axis = checked_axis(x, axis);
  require_same_dtype(x, out);
  View result = x;
  if (out.ndim == x.ndim) result.shape[axis] = out.shape[axis];
  require_shape(out, result.axes());
  require_distinct_elements(out);
  require_disjoint(out, x);
  require_disjoint(out, mask);
  return {.mask = mask, .x = x, .out = out, .axis = axis};
}

CompressOp make_nonzero(const View& mask, const View& out) {
  check_nonzero(mask);
  require_dtype(out, Dtype{KL_I64});
  require(out.ndim == 2 && out.extent(0) == mask.ndim, out.name, " has the shape ", out.axes(), ", but must have ",
          mask.ndim, " rows for ", mask.name, ", which has ", mask.axes());
  require_distinct_elements(out);
  require_disjoint(out, mask);
  return {.mask = mask, .x = std::nullopt, .out = out, .axis = 1};
}

int64_t gpu_workspace_bytes(const CompressOp& op, int64_t room) {
  return scratch_bytes(op) <= room / 2 ? scratch_bytes(op) : 0;
}

bool needs_host(const CompressOp& op) { return op.workspace.data == nullptr && scratch_bytes(op) != 0; }

void steps(const CompressOp& op, Submit submit) {
  // Only the CPU comes here without a workspace, and each of its steps is over when it has been submitted.
  std::unique_ptr<std::byte[]> own;
  View scratch = op.workspace;
  if (needs_host(op)) {
    own = host_scratch(scratch_bytes(op));
    scratch = byte_view(own.get(), scratch_bytes(op), Space::kHost);
  }
  View mask = op.mask;
  if (!is_plain_mask(mask)) {
    mask = contiguous_view(scratch.data + index_bytes(op), {KL_BOOL}, mask.axes(), scratch.space);
    submit(make_conversion(op.mask, mask));
  }
  if (!goes_by_indices(op)) return submit(CompactOp{.mask = mask, .x = op.x, .out = op.out});
  const View indices = contiguous_view(scratch.data, {KL_I64}, op.out.axes().subspan(op.axis, 1), scratch.space);
  submit(CompactOp{.mask = mask, .x = std::nullopt, .out = insert_axis(indices, 0, 1)});
  submit(TakeOp{.x = *op.x, .indices = indices, .out = op.out, .axis = op.axis});
}

std::vector<OpArray> arrays_of(CompressOp& op) {
  std::vector<OpArray> arrays = {OpArray::input(op.mask), OpArray::output(op.out)};
  if (op.workspace.data != nullptr) arrays.push_back({.view = &op.workspace});
  if (op.x) arrays.push_back(OpArray::input(*op.x));
  return arrays;
}

void stage(const CompressOp& op, const Stager& stager) { stage_whole_or_on_host(op, stager); }

}  // namespace kl
