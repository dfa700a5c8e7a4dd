// A product of many short rows with very few columns, which only reads its matrix.
//
// A thread takes a row, with 32 loads in flight. Where a row is a run of memory, a warp loads along its rows, which
// then change hands in shared memory. The columns wait there whole.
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

  const auto pitch = static_cast<int>(product.rows.pitch);
  const auto step = static_cast<int>(product.rows.step);
  // The first cache holds a warp's rows well enough if they are within a sector of each other.
  const bool along_depth = abs(step) < abs(pitch) && abs(pitch) > 32 / sizeof(T);
  const int across_lanes = along_depth ? step : pitch;
  const int within_lane = along_depth ? pitch : step;
  Sum(*const tile)[kWarp + 1] = turned + (threadIdx.x - lane);
#pragma unroll 1
  for (int64_t top = (int64_t{block} * kTallThreads) + (threadIdx.x - lane); top < product.rows.count;
       top += int64_t{args.blocks_a_matrix.value()} * kTallThreads) {
    const auto height = static_cast<int>(min(product.rows.count - top, int64_t{kWarp}));
    const T* next = data_of(product.rows) + (top * pitch) + (int64_t{lane} * across_lanes);
    Sums sums = {};
#pragma unroll 1
    for (int done = 0; done < depth; done += kWarp, next += int64_t{kWarp} * step) {
      const int width = min(depth - done, kWarp);
      const int most = along_depth ? height : width;
      const int own = lane < (along_depth ? width : height) ? most : 0;
      Loaded<T> loaded[kWarp] = {};
#pragma unroll
      for (int i = 0; i < kWarp; ++i) {
        if (i % kBunch == 0 && i >= most) break;
        loaded[i].load_if(i < own, next + (int64_t{i} * within_lane));
      }
      Sum* const place = along_depth ? &tile[0][lane] : tile[lane];
      __syncwarp();
#pragma unroll
      for (int i = 0; i < kWarp; ++i) {
        if (i % kBunch == 0 && i >= most) break;
        place[i * (along_depth ? kWarp + 1 : 1)] = factor_of(loaded[i].element(), job);
      }
      __syncwarp();
#pragma unroll 4
      for (int k = 0; k < (lane < height ? width : 0); ++k) {
        const Sum factor = tile[lane][k];
        const Sums others = of_cols[done + k];
        for (int col = 0; col < kFewCols; ++col) sums.at[col] = fma(factor, others.at[col], sums.at[col]);
      }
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
