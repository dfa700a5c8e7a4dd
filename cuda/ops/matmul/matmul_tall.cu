// A product of many short rows with very few columns, which only reads its matrix.
//
// A thread takes a row, with 32 loads in flight. Where a row is a run of memory, a warp loads along its rows, which
// then change hands in shared memory. The columns wait there whole. A load past an end repeats the last element.
#include "cuda/kernel/elements.cuh"
#include "cuda/kernel/kernel.cuh"
#include "cuda/kernel/packs.h"
#include "cuda/ops/matmul/factors.cuh"

namespace kl::cuda {
namespace {

// Loads are skipped so many at a time, where the rows end.
constexpr int kBunch = 8;

template <class T>
__device__ void multiply_tall(const TallArgs& args) {
  using Sum = SumOf<T>;
  using Sums = Pack<Sum, kFewCols>;
  __shared__ Sums of_cols[kTallDepth];
  __shared__ Sum turned[kTallThreads][kWarp + 1];
  const MatmulArgs& job = args.job;
  const Product& product = job.product;
  const int lane = threadIdx.x % kWarp;
  const auto depth = static_cast<int>(product.depth);
  int matrix = static_cast<int>(blockIdx.x);
  const int block = args.blocks_a_matrix.peel(matrix);
  const auto offsets = product.batch(matrix);
  const auto data_of = [&](const Product::Side& side) {
    return reinterpret_cast<const T*>(side.data) + (side.in_batch == 0 ? offsets.of[0] : offsets.of[1]);
  };
  for (int i = threadIdx.x; i < depth * kFewCols; i += kTallThreads) {
    const int col = min(i % kFewCols, static_cast<int>(product.cols.count) - 1);
    of_cols[i / kFewCols].at[i % kFewCols] =
        factor_of(data_of(product.cols)[(col * product.cols.pitch) + (i / kFewCols * product.cols.step)], job);
  }
  __syncthreads();

  const int pitch = static_cast<int>(product.rows.pitch) * int{sizeof(T)};
  const int step = static_cast<int>(product.rows.step) * int{sizeof(T)};
  // The first cache holds a warp's rows well enough if they are within a sector of each other.
  const bool along_depth = abs(step) < abs(pitch) && abs(pitch) > 32;
  Sum(*const tile)[kWarp + 1] = turned + (threadIdx.x - lane);
#pragma unroll 1
  for (int64_t top = (int64_t{block} * kTallThreads) + (threadIdx.x - lane); top < product.rows.count;
       top += int64_t{args.blocks_a_matrix.value()} * kTallThreads) {
    const auto height = static_cast<int>(min(product.rows.count - top, int64_t{kWarp}));
    const T* const first_row = data_of(product.rows) + (top * product.rows.pitch);
    Sums sums = {};
    const auto add = [&](Sum factor, int place) {
      const Sums others = of_cols[place];
      for (int col = 0; col < kFewCols; ++col) sums.at[col] = fma(factor, others.at[col], sums.at[col]);
    };
#pragma unroll 1
    for (int done = 0; done < depth; done += kWarp) {
      const int width = min(depth - done, kWarp);
      // A few last places are not worth the turning.
      const bool turns = along_depth && width > kBunch;
      const int most = turns ? height : width;
      const T* const own = turns ? nth(first_row, done + min(lane, width - 1), step)
                                 : nth(nth(first_row, min(lane, height - 1), pitch), done, step);
      Loaded<T> loaded[kWarp] = {};
#pragma unroll
      for (int i = 0; i < kWarp; ++i) {
        if (i % kBunch == 0 && i >= most) break;
        loaded[i].load_if(true, nth(own, min(i, most - 1), turns ? pitch : step));
      }
      with_factors<T>(job, [&](const auto& factor) {
        if (turns) {
#pragma unroll
          for (int i = 0; i < kWarp; ++i) tile[i][lane] = factor(loaded[i]);
          return;
        }
#pragma unroll
        for (int i = 0; i < kWarp; ++i) {
          if (i >= width) break;
          add(factor(loaded[i]), done + i);
        }
      });
      if (!turns) continue;
      __syncwarp();
#pragma unroll 4
      for (int k = 0; k < width; ++k) add(tile[lane][k], done + k);
      __syncwarp();
    }
    Sum* out = reinterpret_cast<Sum*>(product.out) + offsets.of[2] + ((top + lane) * product.rows.out_pitch);
#pragma unroll
    for (int col = 0; col < kFewCols; ++col) {
      if (lane < height && col < product.cols.count) out[col * product.cols.out_pitch] = canonical(sums.at[col]);
    }
  }
}

}  // namespace

#define KL_TALL_KERNEL(type) \
  KL_KERNEL(matmul_tall, rows, type, __launch_bounds__(kTallThreads), TallArgs) { multiply_tall<type##_t>(args); }
KL_TALL_KERNEL(u16)
KL_TALL_KERNEL(f32)
KL_TALL_KERNEL(f64)

}  // namespace kl::cuda
