#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/array/view.h"
#include "core/runtime/op.h"

namespace kl {

class Stager;

// A GPU takes up to so many edges from the host while the op is being queued, in kernels' arguments. That needs no
// upload, and no wait.
inline constexpr int kMostCarriedEdges = 8193;

// Counts the elements of `x` between each two `edges`, which are adjacent f64, or with none those that equal each
// place. What has no bin is left out. A kernel adds to `counts`, which an earlier step clears.
struct HistogramOp {
  View x;
  std::optional<View> edges;
  View counts;
  std::shared_ptr<const std::vector<double>> own_edges{};  // What `edges` shows, if they are not the caller's.
};

HistogramOp make_bincount(const View& x, const View& counts);
HistogramOp make_histogram(const View& x, const View& edges, const View& counts);
// The same with a copy of the edges, which are at most kMostCarriedEdges.
HistogramOp make_histogram(const View& x, std::span<const double> edges, const View& counts);
// Whether every value of an integer dtype, or of bool, is from 0 to below `limit`.
bool always_below(Dtype dtype, int64_t limit);
void write_equal_edges(Dtype dtype, double low, double high, std::span<double> edges);

inline Cost cost(const HistogramOp& op) { return cost_of_touching({&op.x, &op.counts}); }
void steps(const HistogramOp& op, Submit submit);
std::vector<OpArray> arrays_of(HistogramOp& op);
void stage(const HistogramOp& op, const Stager& stager);

}  // namespace kl
