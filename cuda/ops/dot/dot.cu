// The first pass of dot: the row-wise skeleton around the sums of dot_sums.h.
//
// It runs at memory speed because each thread has eight 16-byte loads in flight, and the arithmetic hides behind them.
#include "cuda/kernel/rowwise.cuh"
#include "cuda/ops/dot/dot_estimate.cuh"

namespace kl::cuda::dot {

template <class T, class Sum>
struct Estimate {
  using Partial = Sum;
  static_assert(sizeof(Sum) <= kSumBytes);

  __device__ Row<T> row(int64_t number) const { return {args.rows, number}; }
  __device__ Sum share(const Row<T>& row, int lane, int lanes) const {
    AdderOf<Sum> adder;
    add_pairs<kLoadsInFlight>(row, lane, lanes, adder);
    return total_of(adder);
  }
  __device__ void finish(const Row<T>& row, const Sum& sum) const { publish<T>(sum, row.out, args.flag); }

  const EstimateArgs& args;
};

#define KL_ESTIMATE_KERNELS(long_rows, short_rows, type, Sum)                                                          \
  KL_KERNEL(dot, long_rows, type, __launch_bounds__(kLongRowThreads, kLongRowBlocksPerMultiprocessor), EstimateArgs) { \
    reduce_long_rows(Estimate<type##_t, Sum>{args}, args.shares);                                                      \
  }                                                                                                                    \
  KL_KERNEL(dot, short_rows, type, __launch_bounds__(kShortRowThreads), EstimateArgs) {                                \
    reduce_short_rows(Estimate<type##_t, Sum>{args}, args.shares);                                                     \
  }
KL_ESTIMATE_KERNELS(long_rows, short_rows, f16, UsualSum<f16_t>)
KL_ESTIMATE_KERNELS(long_rows, short_rows, bf16, UsualSum<bf16_t>)
KL_ESTIMATE_KERNELS(long_rows, short_rows, f32, UsualSum<f32_t>)
KL_ESTIMATE_KERNELS(long_rows, short_rows, f64, UsualSum<f64_t>)
KL_ESTIMATE_KERNELS(long_rows_no_f64, short_rows_no_f64, f16, TripleSum<DirectedRounding>)
KL_ESTIMATE_KERNELS(long_rows_no_f64, short_rows_no_f64, bf16, TripleSum<DirectedRounding>)
KL_ESTIMATE_KERNELS(long_rows_no_f64, short_rows_no_f64, f32, TripleSum<DirectedRounding>)

}  // namespace kl::cuda::dot
