// The first pass of dot for rows that have no wide loads: those of a column-major matrix, and misaligned ones.
//
// A warp's single elements lie side by side, along the rows or across them. Each thread keeps enough of them in flight
// by taking several rows at once, and a vector that those share is loaded and converted once.
#include "cuda/kernel/units.cuh"
#include "cuda/ops/dot/dot_estimate.cuh"

namespace kl::cuda::dot {
namespace {

template <class T, class Sum, bool kOneVector>
__device__ void dot_strided(const StridedRowArgs& args) {
  constexpr int kVectors = kOneVector ? 1 : kStridedRows;
  constexpr int kSteps = sizeof(T) == 8 && !kOneVector ? kStridedSteps / 2 : kStridedSteps;
  const UnitLane own(args.shares);
  const int64_t units = args.units.index.count;
  const int64_t unit = (int64_t{own.group} * own.units) + own.unit;
  const Row<T> row(args.units, min(unit, units - 1));
  // The thread has fewer rows near the end of the matrix, and none past it.
  const int64_t place = unit - (args.units.index.axes == 1 ? 0 : quotient(unit, args.apart) * args.apart);
  int rows = 0;
  for (int r = 0; r < kStridedRows; ++r) rows += unit < units && place + (r * args.apart) < args.rows ? 1 : 0;

  const T* x = row.x + (own.share * row.x_stride);
  const T* y = row.y + (own.share * row.y_stride);
  AdderOf<Sum> adders[kStridedRows];
#pragma unroll 1
  for (int64_t left = rows == 0 ? 0 : row.n - own.share; left > 0; left -= kSteps * own.shares) {
    // Elements that do not exist are zeros, which add nothing.
    Loaded<T> of_x[kSteps][kStridedRows];
    Loaded<T> of_y[kSteps][kVectors];
#pragma unroll
    for (int step = 0; step < kSteps; ++step, x += args.x_step, y += args.y_step) {
      const int here = step * own.shares < left ? rows : 0;
      for (int r = 0; r < kStridedRows; ++r) of_x[step][r].load_if(r < here, x + (r * args.x_apart));
      for (int r = 0; r < kVectors; ++r) of_y[step][r].load_if(r < here, y + (r * args.y_apart));
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      for (int r = 0; r < kStridedRows; ++r)
        adders[r].add(widen(of_x[step][r].element()), widen(of_y[step][r % kVectors].element()));
    }
    for (auto& adder : adders) adder.end_group();
  }
  Sum sums[kStridedRows];
  for (int r = 0; r < kStridedRows; ++r) sums[r] = total_of(adders[r]);
  finish_units(sums, args.shares, own, {.all = kStridedRows * units, .first = unit, .apart = units, .count = rows},
               [&](const Sum& sum, int r) { publish<T>(sum, row.out + (r * args.out_apart), args.flag); });
}

}  // namespace

#define KL_STRIDED_KERNEL(variant, type, Sum, one_vector)                                                           \
  KL_KERNEL(dot_strided, variant, type, __launch_bounds__(kUnitThreads, sizeof(Sum) > 16 || !(one_vector) ? 2 : 3), \
            StridedRowArgs) {                                                                                       \
    dot_strided<type##_t, Sum, one_vector>(args);                                                                   \
  }
#define KL_STRIDED_KERNELS(suffix, type, Sum)            \
  KL_STRIDED_KERNEL(one_vector##suffix, type, Sum, true) \
  KL_STRIDED_KERNEL(pairs##suffix, type, Sum, false)
KL_STRIDED_KERNELS(, f16, UsualSum<f16_t>)
KL_STRIDED_KERNELS(, bf16, UsualSum<bf16_t>)
KL_STRIDED_KERNELS(, f32, UsualSum<f32_t>)
KL_STRIDED_KERNELS(, f64, UsualSum<f64_t>)
KL_STRIDED_KERNELS(_no_f64, f16, TripleSum<DirectedRounding>)
KL_STRIDED_KERNELS(_no_f64, bf16, TripleSum<DirectedRounding>)
KL_STRIDED_KERNELS(_no_f64, f32, TripleSum<DirectedRounding>)

}  // namespace kl::cuda::dot
