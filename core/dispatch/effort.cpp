// The constants are fitted to the benchmark's `placement` row. They choose between devices that give the same bits.
#include "core/dispatch/effort.h"

#include <algorithm>

#include "core/ops/histogram/histogram.h"
#include "core/ops/map/map.h"
#include "core/ops/matmul/matmul.h"
#include "core/ops/scatter_add/scatter_add.h"
#include "core/ops/search/search_op.h"
#include "core/ops/sort/sort.h"
#include "core/ops/take/take.h"
#include "core/ops/top_k/top_k.h"

namespace kl {
namespace {

// The shares are of each device's peak.
Effort of_arithmetic(double flops, double cpu_share, double gpu_share, bool in_f64) {
  return {.cpu_flops = flops / cpu_share, .gpu_flops = flops / gpu_share, .in_f64 = in_f64};
}

// For work on single elements, of which a thread is given at least `grain`.
Effort of_elements(int64_t count, double core_nanoseconds, double grain, double most_threads) {
  constexpr double kGpuFlopsEach = 1000;
  const auto elements = static_cast<double>(count);
  return {.core_seconds = 1e-9 * core_nanoseconds * elements,
          .most_threads = std::clamp(elements / grain, 1.0, most_threads),
          .gpu_flops = kGpuFlopsEach * elements,
          .in_f64 = false};
}

// For work of which one thread does up to `most_seconds`, at `first_rate`, before the others are of use.
Effort with_slow_start(Effort effort, double flops, double first_rate, double most_seconds) {
  effort.start_seconds = std::min(flops / first_rate, most_seconds);
  return effort;
}

// Short rows are sorted a vector of them at a time. A long one is bound by memory beyond a few threads.
Effort of_sort(const SortOp& op) {
  const int64_t count = op.keys.count();
  const int64_t length = op.keys.extent(-1);
  if (length <= 2048 && op.rows() >= 8) return of_elements(count, length <= 256 ? 4 : 8, 8 << 10, HUGE_VAL);
  return of_elements(count, 20, 64 << 10, std::max(4.0, static_cast<double>(op.rows())));
}

// What fits a cache, or lies in long rows, costs no more than its bytes.
Effort of_scatter_add(const ScatterAddOp& op) {
  return op.out.bytes() <= 512 << 10 ? Effort{} : of_elements(op.indices.count(), 30, 64 << 10, 4);
}

Effort of_take(const TakeOp& op) {
  return op.x.bytes() <= 32 << 20 ? Effort{} : of_elements(op.indices.count(), 3, 8 << 10, HUGE_VAL);
}

// One thread looks at a sample of the rows before they are sketched.
Effort of_search(const SearchOp& op, double flops) {
  const double sampling = flops == 0 ? 0 : 30 * static_cast<double>(op.matrix.count());
  return with_slow_start(of_arithmetic(flops, 0.15, 0.5, true), flops + sampling, 25e9, 250e-6);
}

Effort of_map(const MapOp& op, double flops) {
  if (!op.formula->code().has_loops) return of_arithmetic(flops, 0.3, 0.7, true);
  return with_slow_start(of_arithmetic(flops, 0.1, 0.7, true), flops, 4e9, 100e-6);
}

}  // namespace

Effort effort_of(const Op& op, double flops) {
  if (const auto* sort = op.as<SortOp>()) return sort->keys.count() == 0 ? Effort{} : of_sort(*sort);
  if (const auto* top = op.as<TopKOp>()) {
    // Picking a few is one pass, and picking many takes as long as a sort.
    const bool sorts = top->scores.count() != 0 && top->values.count() > top->scores.count() / 16;
    return sorts ? of_sort(as_sort(*top)) : Effort{};
  }
  if (const auto* scatter = op.as<ScatterAddOp>()) return of_scatter_add(*scatter);
  if (const auto* take = op.as<TakeOp>()) return of_take(*take);
  if (const auto* counting = op.as<HistogramOp>())
    return counting->edges ? of_elements(counting->x.count(), 10, 32 << 10, HUGE_VAL) : Effort{};
  if (const auto* product = op.as<MatmulOp>()) {
    // Its cost counts a product of floats as half a flop.
    const bool in_f64 = product->out.dtype.code == KL_F64;
    return of_arithmetic(flops, 0.35, in_f64 ? 0.4 : 0.3, in_f64);
  }
  if (const auto* search = op.as<SearchOp>()) return of_search(*search, flops);
  if (const auto* map = op.as<MapOp>()) return of_map(*map, flops);
  return of_arithmetic(flops, 0.3, 0.7, true);
}

}  // namespace kl
