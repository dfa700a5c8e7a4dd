#include "core/ops/sort/sort.h"

#include <algorithm>

#include "core/array/checks.h"
#include "core/array/halving.h"
#include "core/array/overlap.h"
#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "core/runtime/staging.h"

namespace kl {
namespace {

View with_axis_last(View view, int axis) {
  for (Index* list : {&view.shape, &view.strides})
    std::rotate(list->begin() + axis, list->begin() + axis + 1, list->begin() + view.ndim);
  return view;
}

}  // namespace

SortPlan::SortPlan(const SortOp& op) : key_size(op.keys.dtype.bytes()) {
  const int64_t n = op.keys.extent(-1);
  const int64_t k = op.any_output().extent(-1);
  tiles = ceil_div(n, kTile);
  selects = n > kTile && k <= n / 2;
  length = selects ? k : n;
  copies = length > kTile ? 2 : selects ? 1 : 0;
  // Selecting reads all the keys in each of its passes.
  gathered = selects && op.keys.stride(-1) != 1 ? n : 0;
  index_size = !op.indices ? 0 : n > UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
}

// For each row, each digit's total and two states of the selection. For each part and each tile, a count of each digit.
int64_t SortPlan::table_bytes(int64_t rows) const {
  const int64_t wide = (rows * (kDigits + 4)) + (std::min(kMostParts, rows * tiles) * kDigits);
  const int64_t narrow = rows * tiles * kDigits;
  return copies == 0
             ? 0
             : round_up((wide * int64_t{sizeof(int64_t)}) + (narrow * int64_t{sizeof(uint32_t)}), kBufferAlignment);
}

SortOp make_sort(const View& x, int axis, bool descending, const std::optional<View>& values,
                 const std::optional<View>& indices) {
  require_dtype(x, RealDtypes::kCodes);
  axis = checked_axis(x, axis);
  require(values || indices, "values and indices are both NULL");
  SortOp op{.keys = with_axis_last(x, axis), .descending = descending};
  std::vector<View*> views = {&op.keys};
  if (values) {
    require_same_dtype(x, *values);
    require_shape(*values, x.axes());
    require_distinct_elements(*values);
    require_disjoint_or_same(*values, x);
    views.push_back(&op.values.emplace(with_axis_last(*values, axis)));
  }
  if (indices) {
    require_dtype(*indices, Dtype{KL_I64});
    require_shape(*indices, x.axes());
    require_distinct_elements(*indices);
    require_disjoint(*indices, x);
    if (values) require_disjoint(*indices, *values);
    views.push_back(&op.indices.emplace(with_axis_last(*indices, axis)));
  }
  if (x.count() != 0 && x.ndim > 1) simplify(views, x.ndim - 1);
  return op;
}

Cost cost(const SortOp& op) {
  Cost total = cost_of_touching({&op.keys, &op.any_output()});
  total.bytes += 3 * static_cast<double>(op.keys.bytes()) * static_cast<double>(op.keys.dtype.bytes() + 4);
  return total;
}

int64_t gpu_workspace_bytes(const SortOp& op, int64_t room) {
  // Rows are taken as many at a time as fit in this.
  constexpr int64_t kUsualBytes = int64_t{512} << 20;
  const SortPlan plan(op);
  if (plan.bytes(1) > room / 2) return 0;
  return std::min(plan.bytes(op.rows()), std::max(plan.bytes(1), std::min(kUsualBytes, room / 2)));
}

bool needs_host(const SortOp& op) {
  return SortPlan(op).bytes(1) > (op.workspace.data == nullptr ? 0 : op.workspace.bytes());
}

bool halves(const SortOp& op, Submit submit) {
  return for_each_half<3>({op.keys, op.values.value_or(op.keys), op.indices.value_or(op.keys)}, op.keys.ndim - 1,
                          [&](const auto& half) {
                            SortOp part = op;
                            part.keys = half[0];
                            if (op.values) part.values = half[1];
                            if (op.indices) part.indices = half[2];
                            submit(part);
                          });
}

std::vector<OpArray> arrays_of(SortOp& op) {
  std::vector<OpArray> arrays = {OpArray::input(op.keys)};
  if (op.values) arrays.push_back(OpArray::output(*op.values));
  if (op.indices) arrays.push_back(OpArray::output(*op.indices));
  return arrays;
}

void stage(const SortOp& op, const Stager& stager) { stage_whole_or_on_host(op, stager); }

}  // namespace kl
