// A product with very few columns, which only reads its matrix.
//
// The fixed order leaves one chain of fmas for each row and run, too few threads to keep the memory busy. So all of a
// block's threads load, for a warp's worth of chains, and one warp for each column adds up from shared memory. Where
// the matrix has few rows, a block takes several runs of them.
#include "cuda/kernel/elements.cuh"
#include "cuda/kernel/kernel.cuh"
#include "cuda/kernel/packs.h"
#include "cuda/ops/matmul/factors.cuh"

namespace kl::cuda {
namespace {

constexpr int kWarps = kMatmulThreads / kWarp;
constexpr int kLoads = 4;
constexpr int kSlice = kLoads * kWarp;
static_assert(kWarps == kNarrowCols);

// Every 32nd element of one run of a vector, from `first` on, on its way to shared memory.
template <class T>
struct Strand {
  __device__ void load(int step) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) loaded[i].load_if(i * kWarp < left, next + (int64_t{i * kWarp} * step));
    next += int64_t{kSlice} * step;
    left -= kSlice;
  }
  __device__ void store(const MatmulArgs& job) const {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) place[i * kWarp] = factor_of(loaded[i].element(), job);
  }

  const T* next;
  int left;
  SumOf<T>* place;
  Loaded<T> loaded[kLoads];
};

template <class T>
__device__ void multiply_narrow(const NarrowArgs& args) {
  using Sum = SumOf<T>;
  using Packed = Pack<Sum>;
  // The padding puts a warp's packs in different banks.
  __shared__ alignas(kPackBytes) Sum slices[kWarp + kNarrowCols][kSlice + Packed::kSize];
  const MatmulArgs& job = args.job;
  const Product& product = job.product;
  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  const auto cols = static_cast<int>(product.cols.count);

  int block = static_cast<int>(blockIdx.x);
  const int64_t top = int64_t{args.row_groups.peel(block)} << args.row_bits;
  const int64_t first_run = int64_t{args.run_groups.peel(block)} * args.runs_a_block;
  const auto offsets = product.batch(block);
  const int64_t start = (job.first_run + first_run) * kMatmulRun;
  const auto span =
      static_cast<int>(min(product.depth - start, min(job.runs - first_run, int64_t{args.runs_a_block}) * kMatmulRun));
  const auto height = static_cast<int>(min(product.rows.count - top, int64_t{kWarp}));
  // Of one of the block's runs. It is not positive if there is no such.
  const auto depth_of = [&](int run) { return min(span - (run * int{kMatmulRun}), int{kMatmulRun}); };
  const auto corner_of = [&](const Product::Side& side) {
    return reinterpret_cast<const T*>(side.data) + (side.in_batch == 0 ? offsets.of[0] : offsets.of[1]) +
           (start * side.step);
  };
  const auto strand_of = [&](const T* corner, const Product::Side& side, int vector, bool exists, int run, int first,
                             int slot) {
    return Strand<T>{.next = corner + (int64_t{vector} * static_cast<int>(side.pitch)) +
                             (int64_t{(run * int{kMatmulRun}) + first} * static_cast<int>(side.step)),
                     .left = exists ? depth_of(run) - first : 0,
                     .place = &slices[slot][first],
                     .loaded = {}};
  };

  const T* first_row = corner_of(product.rows) + (top * product.rows.pitch);
  const int row_mask = (1 << args.row_bits) - 1;
  const bool along_depth = abs(product.rows.step) <= abs(product.rows.pitch) || product.rows.count == 1;
  Strand<T> of_rows[kWarp / kWarps];
#pragma unroll
  for (int i = 0; i < kWarp / kWarps; ++i) {
    const int chain = along_depth ? warp + (i * kWarps) : lane;
    of_rows[i] = strand_of(first_row, product.rows, chain & row_mask, (chain & row_mask) < height,
                           chain >> args.row_bits, along_depth ? lane : warp + (i * kWarps), chain);
  }
  Strand<T> of_cols =
      strand_of(corner_of(product.cols), product.cols, warp % cols, true, warp / cols, lane, kWarp + warp);
  const auto load = [&] {
#pragma unroll
    for (auto& strand : of_rows) strand.load(static_cast<int>(product.rows.step));
    of_cols.load(static_cast<int>(product.cols.step));
  };

  const int64_t row = top + (lane & row_mask);
  const int run = lane >> args.row_bits;
  const int depth = warp < cols && row < product.rows.count ? max(depth_of(run), 0) : 0;
  const Sum* a = slices[lane];
  const Sum* b = slices[kWarp + (depth == 0 ? 0 : (run * cols) + warp)];
  Sum sum = 0;
  load();
#pragma unroll 1
  for (int done = 0, longest = depth_of(0); done < longest; done += kSlice) {
#pragma unroll
    for (const auto& strand : of_rows) strand.store(job);
    of_cols.store(job);
    __syncthreads();
    load();
    // No padding is multiplied, since adding +0 would turn a sum of -0 into +0.
    const int count = min(depth - done, kSlice);
    int k = 0;
#pragma unroll 4
    for (; k + Packed::kSize <= count; k += Packed::kSize) {
      const auto of_row = *reinterpret_cast<const Packed*>(a + k);
      const auto of_col = *reinterpret_cast<const Packed*>(b + k);
      for (int j = 0; j < Packed::kSize; ++j) sum = fma(of_row.at[j], of_col.at[j], sum);
    }
#pragma unroll 1
    for (; k < count; ++k) sum = fma(a[k], b[k], sum);
    __syncthreads();
  }
  if (depth == 0) return;
  const int64_t layer = ((first_run + run) * product.batch.count) + block;
  Sum* out = job.partials != nullptr
                 ? reinterpret_cast<Sum*>(job.partials) + (((layer * product.rows.count) + row) * cols) + warp
                 : reinterpret_cast<Sum*>(product.out) + offsets.of[2] + (row * product.rows.out_pitch) +
                       (warp * product.cols.out_pitch);
  *out = canonical(sum);
}

// A warp for each result, for many runs. Its lanes load their sums side by side, and each adds up all of them in order.
template <class Sum>
__device__ void add_many_partials(const MatmulArgs& job) {
  constexpr int kEach = 4;
  const int64_t outputs = job.product.outputs();
  const int64_t flat = (int64_t{blockIdx.x} * kWarps) + (threadIdx.x / kWarp);
  if (flat >= outputs) return;
  Sum& out = reinterpret_cast<Sum*>(job.product.out)[job.product.out_offset(flat)];
  // Adding -0 changes no sum.
  constexpr Sum kNothing = -0.0;
  Sum total = job.first_run == 0 ? kNothing : out;
  Sum next[kEach];
  const auto load = [&](int64_t first) {
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      const int64_t run = first + (i * kWarp) + (threadIdx.x % kWarp);
      next[i] = run < job.runs ? reinterpret_cast<const Sum*>(job.partials)[(run * outputs) + flat] : kNothing;
    }
  };
  load(0);
#pragma unroll 1
  for (int64_t first = 0; first < job.runs; first += kEach * kWarp) {
    Sum sums[kEach];
    for (int i = 0; i < kEach; ++i) sums[i] = next[i];
    load(first + (kEach * kWarp));
#pragma unroll
    for (const Sum sum : sums) {
#pragma unroll 16
      for (int lane = 0; lane < kWarp; ++lane) total += __shfl_sync(kAllLanes, sum, lane);
    }
  }
  __syncwarp();
  if (threadIdx.x % kWarp == 0) out = canonical(total);
}

}  // namespace

#define KL_NARROW_KERNEL(type)                                                                             \
  KL_KERNEL(matmul_narrow, chains, type, __launch_bounds__(kMatmulThreads, sizeof(type##_t) == 8 ? 2 : 3), \
            NarrowArgs) {                                                                                  \
    multiply_narrow<type##_t>(args);                                                                       \
  }
KL_NARROW_KERNEL(u16)
KL_NARROW_KERNEL(f32)
KL_NARROW_KERNEL(f64)
KL_KERNEL(matmul_narrow, partials, f32, __launch_bounds__(kMatmulThreads), MatmulArgs) {
  add_many_partials<float>(args);
}
KL_KERNEL(matmul_narrow, partials, f64, __launch_bounds__(kMatmulThreads), MatmulArgs) {
  add_many_partials<double>(args);
}

}  // namespace kl::cuda
