// The kernels of reductions, for each kind of partial. The elements' dtype and layout are in the code that is spliced
// in.
#include "core/ops/reduce/partials.h"
#include "cuda/ops/reduce/exact_pass.cuh"
#include "cuda/ops/reduce/first_pass.cuh"
#include "cuda/ops/reduce/float_sums.cuh"

namespace kl::cuda::reduction {

#define KL_FIRST_PASS(name, ...)                                                           \
  KL_KERNEL(reduce, rows, name, __launch_bounds__(kUnitThreads, kRowBlocks), Args) {       \
    first_pass<__VA_ARGS__, 1>(args);                                                      \
  }                                                                                        \
  KL_KERNEL(reduce, columns, name, __launch_bounds__(kUnitThreads, kColumnBlocks), Args) { \
    first_pass<__VA_ARGS__, kPack>(args);                                                  \
  }
KL_FIRST_PASS(sum_f32, FloatSum<float, dot::WideSum<Directed>>)
KL_FIRST_PASS(sum_f32_no_f64, FloatSum<float, dot::TripleSum<Directed>>)
KL_FIRST_PASS(sum_f64, FloatSum<double, dot::PairSum<double, Directed>>)
KL_FIRST_PASS(sum_i64, IntegerSum)
KL_FIRST_PASS(extreme_32, Extreme<uint32_t>)
KL_FIRST_PASS(extreme_64, Extreme<uint64_t>)
KL_FIRST_PASS(moments_f32, FloatMoments)
KL_FIRST_PASS(moments_f64, WideMoments<double>)
KL_FIRST_PASS(moments_i64, WideMoments<int64_t>)

KL_KERNEL(reduce, exact, sum_f32, __launch_bounds__(kWarp), Args) { exact_pass<float, 1>(args); }
KL_KERNEL(reduce, exact, sum_f64, __launch_bounds__(kWarp), Args) { exact_pass<double, 1>(args); }
KL_KERNEL(reduce, exact, moments_f32, __launch_bounds__(kWarp), Args) { exact_pass<float, 2>(args); }
KL_KERNEL(reduce, exact, moments_f64, __launch_bounds__(kWarp), Args) { exact_pass<double, 2>(args); }
KL_KERNEL(reduce, exact, moments_i64, __launch_bounds__(kWarp), Args) { exact_pass<int64_t, 2>(args); }

}  // namespace kl::cuda::reduction
