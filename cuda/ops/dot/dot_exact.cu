// The second pass of dot, for the rows that the first could not settle.
//
// Integer sums of the products' digits always succeed, but they are long: a warp takes as much time to clear and fold
// them as for thousands of products. So short rows, and doubles, first try a DeepSum, which runs near memory speed.
#include "cuda/kernel/last_block.cuh"
#include "cuda/kernel/rowwise.cuh"
#include "cuda/ops/dot/deep_sum.h"
#include "cuda/ops/dot/dot_estimate.cuh"
#include "cuda/ops/dot/exact_warp.cuh"

namespace kl::cuda::dot {
namespace {

constexpr int kUnroll = 2;

template <class T>
using Deep = DeepSum<DotResult<T>, DirectedRounding>;
template <class T>
constexpr int kThreads = exact_threads(sizeof(T));

template <class T>
__device__ Row<T> piece_of(Row<T> row, int64_t first, int64_t count) {
  row.x += first * row.x_stride;
  row.y += first * row.y_stride;
  row.n = count;
  return row;
}

template <class T>
__device__ Row<T> share_of(const Row<T>& row, int64_t part, int64_t parts) {
  const int64_t length = round_up(ceil_div(row.n, parts), kWarp * Pack<T>::kSize);
  const int64_t first = min(part * length, row.n);
  return piece_of(row, first, min(length, row.n - first));
}

template <class T>
__device__ ExactSum<DotResult<T>>& block_total() {
  __shared__ ExactSum<DotResult<T>> total;
  return total;
}

// For a block's first warp. Returns the row's exact sum, carried, in shared memory.
template <class T>
__device__ __noinline__ ExactSum<DotResult<T>>& sum_digits(const Row<T> row) {
  sum_in_warp(block_total<T>(), 0, row.n, [&](int64_t first, int64_t count, auto& column) {
    add_pairs<kUnroll>(piece_of(row, first, count), threadIdx.x, kWarp, column);
  });
  return block_total<T>();
}

template <class T>
__device__ Deep<T> sum_deeply(const Row<T>& row, int lane, int lanes) {
  Deep<T> sum;
  add_pairs<sizeof(T) == 2 ? 1 : kUnroll>(row, lane, lanes, sum);
  return sum;
}

// The same as sum_digits, for the whole block.
template <class T>
__device__ ExactSum<DotResult<T>>& sum_in_block(const Row<T>& row) {
  auto& total = block_total<T>();
  bool is_summed = false;
  if constexpr (kThreads<T> > kWarp) {
    for (int limb = threadIdx.x; limb < total.kLimbs; limb += kThreads<T>) total.limbs[limb] = 0;
    const Deep<T> sum = merge_block(sum_deeply(row, threadIdx.x, kThreads<T>));
    if (threadIdx.x == 0) {
      total.specials = 0;
      is_summed = sum.as_terms([&](double term) { total.add_product(term, 1); });
    }
  }
  if (!__syncthreads_or(is_summed) && threadIdx.x < kWarp) sum_digits(row);
  __syncthreads();
  return total;
}

template <class T>
__device__ void store_rounded(ExactSum<DotResult<T>>& sum, const Row<T>& row) {
  if (threadIdx.x == 0) *row.out = bits_as<DotBits<T>>(sum.round());
}

template <class T>
__device__ void few_rows(const ExactArgs& args) {
  const unsigned parts = args.parts;
  if (args.flag.where != nullptr && *args.flag.where != args.flag.ticket) return;
  const Row<T> row(args.rows, blockIdx.x / parts);
  if (args.flag.where != nullptr && *row.out != kUndecided<DotBits<T>>) return;
  auto& sum = sum_in_block(share_of(row, blockIdx.x % parts, parts));
  if (parts > 1) {
    auto& shared = static_cast<SharedSum<DotResult<T>>*>(args.shared_sums)[blockIdx.x / parts];
    if (threadIdx.x < kWarp) add_atomically(shared.sum, sum);
    __syncthreads();
    if (!is_last_block(&shared.arrivals, parts) || threadIdx.x >= kWarp) return;
    take_atomically(shared.sum, sum);
  }
  store_rounded(sum, row);
}

// A warp's rows are `first` and those after it that have a bit in `undecided`. Returns the bits of those that are left.
template <class T>
__device__ unsigned settle_deeply(const ExactArgs& args, int64_t first, unsigned undecided) {
  const int lanes = 1 << args.lane_bits;
  const int lane = threadIdx.x & (lanes - 1);
  const int count = __popc(undecided);
  unsigned left = 0;
  for (int done = 0; done < count; done += kWarp / lanes) {
    const int own = done + ((threadIdx.x % kWarp) >> args.lane_bits);
    const unsigned bit = own >= count ? 0 : undecided == kAllLanes ? own : __fns(undecided, 0, own + 1);
    const Row<T> row(args.rows, first + bit);
    const Deep<T> sum = merge_lanes(sum_deeply(piece_of(row, 0, own < count ? row.n : 0), lane, lanes), lanes);
    if (own >= count || lane != 0) continue;
    if (DotResult<T> result; sum.settled(result)) {
      *row.out = bits_as<DotBits<T>>(result);
    } else {
      left |= 1U << bit;
    }
  }
  for (int distance = kWarp / 2; count > 0 && distance > 0; distance /= 2) left |= of_lane(left, distance);
  return left;
}

// Each warp looks at a window of results at a time. What needs digits is then left to the first, a row at a time.
template <class T>
__device__ void many_rows(const ExactArgs& args) {
  constexpr int kWarps = kThreads<T> / kWarp;
  __shared__ unsigned left_by[kWarps];
  if (*args.flag.where != args.flag.ticket) return;
  const int64_t count = args.rows.index.count;
  const int lane = threadIdx.x % kWarp;
  const int64_t span = kWarps * args.window;
  const int own_window = threadIdx.x / kWarp * args.window;
  const auto result_at = [&](int64_t top) {
    const int64_t number = top + own_window + lane;
    return lane < args.window && number < count ? *Row<T>(args.rows, number).out : 0;
  };
  DotBits<T> next = result_at(blockIdx.x * span);
  for (int64_t top = blockIdx.x * span; top < count; top += gridDim.x * span) {
    const int64_t first = top + own_window;
    unsigned left = __ballot_sync(kAllLanes, next == kUndecided<DotBits<T>>);
    next = result_at(top + (gridDim.x * span));
    if (args.lane_bits >= 0) left = settle_deeply<T>(args, first, left);
    if (lane == 0) left_by[threadIdx.x / kWarp] = left;
    if (!__syncthreads_or(left != 0)) continue;
    for (int warp = 0; threadIdx.x < kWarp && warp < kWarps; ++warp) {
      for (left = left_by[warp]; left != 0; left &= left - 1) {
        const Row<T> row(args.rows, top + (warp * args.window) + __ffs(left) - 1);
        store_rounded(sum_digits(row), row);
      }
    }
    __syncthreads();
  }
}

template <class T>
__device__ ExactSum<DotResult<T>>& sum_of(const PartArgs& args) {
  return *static_cast<ExactSum<DotResult<T>>*>(args.sum);
}

}  // namespace

#define KL_EXACT_KERNELS(type)                                                                                         \
  KL_KERNEL(dot_exact, few_rows, type, __launch_bounds__(kThreads<type##_t>), ExactArgs) { few_rows<type##_t>(args); } \
  KL_KERNEL(dot_exact, many_rows, type, __launch_bounds__(kThreads<type##_t>, 20 * kWarp / kThreads<type##_t>),        \
            ExactArgs) {                                                                                               \
    many_rows<type##_t>(args);                                                                                         \
  }                                                                                                                    \
  KL_KERNEL(dot_exact, part, type, __launch_bounds__(kWarp), PartArgs) {                                               \
    add_atomically(sum_of<type##_t>(args), sum_digits(share_of(Row<type##_t>(args.row), blockIdx.x, gridDim.x)));      \
  }
KL_EXACT_KERNELS(f16)
KL_EXACT_KERNELS(bf16)
KL_EXACT_KERNELS(f32)
KL_EXACT_KERNELS(f64)

// By the dtype of the result.
KL_KERNEL(dot_exact, round, f32, __launch_bounds__(1), PartArgs) {
  store_rounded(sum_of<float>(args), Row<float>(args.row));
}
KL_KERNEL(dot_exact, round, f64, __launch_bounds__(1), PartArgs) {
  store_rounded(sum_of<double>(args), Row<double>(args.row));
}

}  // namespace kl::cuda::dot
