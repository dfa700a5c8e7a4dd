#include "core/ops/histogram/histogram.h"

#include <array>
#include <cmath>

#include "core/array/checks.h"
#include "core/array/overlap.h"
#include "core/base/errors.h"
#include "core/ops/histogram/equal_edges.h"
#include "core/runtime/staging.h"

namespace kl {
namespace {

HistogramOp checked_counting(View x, const View& counts) {
  require_dtype(counts, Dtype{KL_I64});
  require(counts.ndim == 1, counts.name, " has the shape ", counts.axes(), ", but must have one axis");
  require_distinct_elements(counts);
  require_disjoint(counts, x);
  if (x.count() != 0) simplify({&x}, x.ndim);
  return {.x = x, .edges = std::nullopt, .counts = counts};
}

}  // namespace

HistogramOp make_bincount(const View& x, const View& counts) {
  require_dtype(x, WholeDtypes::kCodes);
  return checked_counting(x, counts);
}

HistogramOp make_histogram(const View& x, const View& edges, const View& counts) {
  require_dtype(x, RealDtypes::kCodes);
  HistogramOp op = checked_counting(x, counts);
  require(counts.count() > 0, counts.name, " has no bin");
  require_disjoint(counts, edges);
  const double* edge = edges.as<const double>();
  for (int64_t i = 0; i < counts.count(); ++i)
    require(edge[i] <= edge[i + 1], "edges ", i, " and ", i + 1, " descend, or one is NaN");
  op.edges = edges;
  return op;
}

HistogramOp make_histogram(const View& x, std::span<const double> edges, const View& counts) {
  const auto own = std::make_shared<std::vector<double>>(edges.begin(), edges.end());
  HistogramOp op = make_histogram(
      x, contiguous_view(own->data(), {KL_F64}, std::array<int64_t, 1>{std::ssize(edges)}, Space::kHost), counts);
  op.own_edges = own;
  return op;
}

bool always_below(Dtype dtype, int64_t limit) {
  if (dtype == Dtype{KL_BOOL}) return limit >= 2;
  return dtype.info()->kind == DtypeKind::kUnsigned && dtype.bytes() <= 4 && limit >= int64_t{1} << (8 * dtype.bytes());
}

void write_equal_edges(Dtype dtype, double low, double high, std::span<double> edges) {
  require_dtype({.dtype = dtype, .name = "x"}, RealDtypes::kCodes);
  require(low <= high && std::isfinite(high - low), "range must be finite, and must not descend");
  if (low == high) {
    low -= 0.5;
    high += 0.5;
  }
  const int64_t bins = std::ssize(edges) - 1;
  const EqualEdges edge(dtype.code, low, high, bins);
  for (int64_t i = 0; i < bins; ++i)
    require(edge[i] < edge[i + 1], "range is too narrow for ", bins, " bins of ", dtype);
  for (int64_t i = 0; i <= bins; ++i) edges[i] = edge[i];
}

void steps(const HistogramOp& op, Submit submit) {
  static constexpr int64_t kNone = 0;
  submit(unchecked_fill(&kNone, op.counts));
  if (op.x.count() != 0) submit(op);
}

std::vector<OpArray> arrays_of(HistogramOp& op) {
  std::vector<OpArray> arrays = {OpArray::input(op.x), OpArray::scratched(op.counts)};
  if (op.edges) arrays.push_back(OpArray::input(*op.edges));
  return arrays;
}

void stage(const HistogramOp& op, const Stager& stager) { stage_whole_or_on_host(op, stager); }

}  // namespace kl
