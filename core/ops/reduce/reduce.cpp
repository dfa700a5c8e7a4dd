#include "core/ops/reduce/reduce.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/array/checks.h"
#include "core/array/halving.h"
#include "core/array/overlap.h"
#include "core/base/errors.h"

namespace kl {
namespace {

// The sums of a variance have room for this many terms.
constexpr int64_t kMostTerms = int64_t{1} << 47;

// A view with the shape to which all the arrays broadcast. One that does not is refused later, by its name.
View common_shape(std::span<const Argument> arguments) {
  View common;
  for (const Argument& argument : arguments) {
    if (!argument.value.empty()) continue;
    const View& array = argument.array;
    while (common.ndim < array.ndim) common = insert_axis(common, 0, 1);
    for (int back = 1; back <= array.ndim; ++back) {
      if (int64_t& extent = common.shape[common.ndim - back]; extent == 1) extent = array.extent(-back);
    }
  }
  double count = 1;
  for (const int64_t extent : common.axes()) count *= static_cast<double>(std::max<int64_t>(extent, 1));
  require(count <= kMostTerms || std::ranges::count(common.axes(), 0) != 0, "the shape ", common.axes(),
          " has more than the 2^47 elements that can be reduced");
  return common;
}

// `out` with an axis of extent 1 for each that is reduced.
View with_reduced_axes(const View& out, const View& whole, uint32_t along) {
  View kept = whole;
  View dropped = whole;
  View result = out;
  for (int axis = whole.ndim - 1; axis >= 0; --axis) {
    if ((along >> axis & 1) == 0) continue;
    kept.shape[axis] = 1;
    dropped = drop_axis(dropped, axis);
  }
  if (std::ranges::equal(out.axes(), kept.axes())) return result;
  require(std::ranges::equal(out.axes(), dropped.axes()), out.name, " has the shape ", out.axes(), ", but reducing ",
          whole.axes(), " along those axes gives ", dropped.axes(), " or ", kept.axes());
  for (int axis = 0; axis < whole.ndim; ++axis) {
    if ((along >> axis & 1) != 0) result = insert_axis(result, axis, 1);
  }
  return result;
}

double value_of_nothing(int32_t kind) {
  if (kind == KL_REDUCE_MEAN || kind == KL_REDUCE_VAR || kind == KL_REDUCE_STD) return NAN;
  return kind == KL_REDUCE_ALL ? 1 : 0;
}

}  // namespace

std::variant<ReduceOp, MapOp> make_reduce(const TermPlan& plan, const kl_reduce_desc& desc,
                                          std::span<const Argument> arguments, const View& out) {
  const View whole = common_shape(arguments);
  FormulaOperands operands = inputs_of(plan.formula->layout(), arguments, whole.axes(), "the other arrays");
  require(desc.axes >> whole.ndim == 0, "desc.axes names axis ", std::bit_width(desc.axes) - 1, ", but the shape is ",
          whole.axes());
  require(std::fabs(desc.correction) <= 0x1p53, "desc.correction is not a number between -2^53 and 2^53");
  const uint32_t along = desc.axes != 0 ? desc.axes : (1U << whole.ndim) - 1;
  const Dtype result = reduced_dtype(desc.kind, plan.dtype);
  require(out.dtype == result, out.name, " has the dtype ", out.dtype, ", but the values are ", plan.dtype,
          ", so their ", name_of_reduction(desc.kind), " is ", result);
  const View results = with_reduced_axes(out, whole, along);
  require_distinct_elements(out);
  for (const View& input : operands.views) {
    if (!is_index(input)) require_disjoint(out, distinct_part(input));
  }

  if (std::ranges::count(whole.axes(), 0) != 0) {
    const bool has_no_identity = plan.partial == Partial::kExtreme32 || plan.partial == Partial::kExtreme64;
    for (int axis = 0; has_no_identity && axis < whole.ndim; ++axis) {
      require((along >> axis & 1) == 0 || whole.shape[axis] != 0, "there is no ", name_of_reduction(desc.kind),
              " of no elements: axis ", axis, " of the shape ", whole.axes(), " is empty");
    }
    return make_fill(out, value_of_nothing(desc.kind));
  }
  operands.views.push_back(broadcast(results, whole.axes(), out.name));
  const bool counts_places = desc.kind == KL_REDUCE_ARGMIN || desc.kind == KL_REDUCE_ARGMAX;
  ReduceOp op{
      arrange_rows({std::move(operands), plan.formula}, along, counts_places ? RowOrder::kRowMajor : RowOrder::kAny),
      plan.partial, plan.goal};
  op.of_array = plan.is_array;
  op.goal.count = op.length();
  op.goal.correction = desc.correction;
  return op;
}

bool halves(const ReduceOp& op, Submit submit) {
  ReduceOp part = op;
  return for_each_half_of(op.views, op.kept_axes, [&](const auto& half) {
    part.views = half;
    submit(part);
  });
}

}  // namespace kl
