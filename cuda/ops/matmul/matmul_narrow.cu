// A product with very few columns, which only reads its matrix.
//
// The fixed order leaves one chain of fmas for each row and run, too few threads to keep the memory busy. So eight of a
// block's warps load, for a warp's worth of chains, and one more for each column adds up from shared memory. Where
// the matrix has few rows, a block takes several runs of them. It is the count of instructions that sets the pace, so
// no load has a condition: one that would be past an end repeats the last element, which is then not used.
#include "cuda/kernel/elements.cuh"
#include "cuda/kernel/kernel.cuh"
#include "cuda/kernel/last_block.cuh"
#include "cuda/kernel/packs.h"
#include "cuda/ops/matmul/factors.cuh"
#include "cuda/ops/matmul/rounds.cuh"

namespace kl::cuda {
namespace {

constexpr int kWarps = kMatmulThreads / kWarp;
constexpr int kLoads = 4;
constexpr int kRun = kMatmulRun;
constexpr int kSlice = kLoads * kWarp;
constexpr int kStrands = kWarp / kWarps;
static_assert(kWarps == kNarrowCols);

// Every 32nd element of one run of a vector, on its way to shared memory.
template <class T>
struct Strand {
  __device__ void load(int first, int step_bytes) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) loaded[i].load_if(true, nth(run, min(first + (i * kWarp), last), step_bytes));
  }
  // For elements that are adjacent and all exist, whose addresses then cost nothing.
  __device__ void load_adjacent(int first) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) loaded[i].load_if(true, run + first + (i * kWarp));
  }

  const T* run;
  int last;
  Loaded<T> loaded[kLoads];
};

// No padding is multiplied, since adding +0 would turn a sum of -0 into +0.
template <class Sum>
__device__ Sum with_products(Sum sum, const Sum* a, const Sum* b, int count) {
  constexpr int kAhead = 4;
  using Packed = Pack<Sum>;
  struct Factors {
    Packed a, b;
  };
  const auto load = [&](int k) {
    return Factors{*reinterpret_cast<const Packed*>(a + k), *reinterpret_cast<const Packed*>(b + k)};
  };
  int k = in_rounds<Packed::kSize, kAhead>(count, load, [&](const Factors& factors) {
    for (int j = 0; j < Packed::kSize; ++j) sum = fma(factors.a.at[j], factors.b.at[j], sum);
  });
#pragma unroll 4
  for (; k < count; ++k) sum = fma(a[k], b[k], sum);
  return sum;
}

// In order, with several loads in flight. Adding -0 changes no sum.
template <class Sum>
__device__ Sum sum_of_few(const Sum* sums, int64_t step, int count) {
  constexpr int kAtOnce = 16;
  Sum total = -0.0;
#pragma unroll 1
  for (; count > 0; count -= kAtOnce) {
    Sum loaded[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i, sums += step) loaded[i] = i < count ? *sums : Sum{-0.0};
#pragma unroll
    for (const Sum sum : loaded) total += sum;
  }
  return canonical(total);
}

// What a block takes.
struct Share {
  __device__ explicit Share(const NarrowArgs& args) : matrix(static_cast<int>(blockIdx.x)) {
    const MatmulArgs& job = args.job;
    row_group = args.row_groups.peel(matrix);
    first_run = args.run_groups.peel(matrix) * args.runs_a_block;
    top = int64_t{row_group} << args.row_bits;
    start = (job.first_run + first_run) * kRun;
    height = static_cast<int>(min(job.product.rows.count - top, int64_t{kWarp}));
    runs = static_cast<int>(min(job.runs - first_run, int64_t{args.runs_a_block}));
    span = static_cast<int>(min(job.product.depth - start, int64_t{runs} * kRun));
  }
  [[nodiscard]] __device__ int depth_of(int run) const { return min(span - (run * kRun), kRun); }

  int matrix, row_group, first_run;
  int64_t top, start;      // Its first row, and its first place along the inner axis.
  int height, runs, span;  // How many rows, runs and places it has.
};

// The block's threads meet here from two loops, which __syncthreads does not allow.
__device__ void meet() { asm volatile("barrier.sync 1, %0;" : : "r"(blockDim.x) : "memory"); }

// The chains' slices, and then the columns'. The padding puts a warp's packs in different banks.
template <class Sum>
using Slices = Sum[kWarp + kNarrowCols][kSlice + Pack<Sum>::kSize];

// Stores a chain's sum, as a result or a partial.
template <class Sum>
__device__ void finish_chain(const NarrowArgs& args, Sum sum, bool exists) {
  const MatmulArgs& job = args.job;
  const Product& product = job.product;
  const Share share(args);
  const int col = threadIdx.x / kWarp;
  const int run = (threadIdx.x % kWarp) >> args.row_bits;
  const int64_t row = share.top + (threadIdx.x & ((1 << args.row_bits) - 1));
  if (job.partials != nullptr) {
    Sum* const of_first_run =
        reinterpret_cast<Sum*>(job.partials) + (((share.matrix * product.rows.count) + row) * product.cols.count) + col;
    if (exists) of_first_run[(share.first_run + run) * product.outputs()] = sum;
    if (args.arrivals == nullptr) return;
    __syncthreads();
    uint32_t* const arrivals = args.arrivals + (share.matrix * args.row_groups.value()) + share.row_group;
    if (!is_last_block(arrivals, args.run_groups.value()) || !exists || run != 0) return;
    sum = sum_of_few(of_first_run, product.outputs(), static_cast<int>(job.runs));
  }
  if (!exists) return;
  reinterpret_cast<Sum*>(product.out)[product.batch(share.matrix).of[2] + (row * product.rows.out_pitch) +
                                      (col * product.cols.out_pitch)] = canonical(sum);
}

// For each of the warps that load.
template <class T>
__device__ void load_slices(const NarrowArgs& args, const Share& share, int warp, Slices<SumOf<T>>& slices) {
  using Packed = Pack<SumOf<T>>;
  const Product& product = args.job.product;
  const int lane = threadIdx.x % kWarp;
  const auto cols = static_cast<int>(product.cols.count);
  const auto offsets = product.batch(share.matrix);
  const auto bytes_of = [](int64_t stride) { return static_cast<int>(stride) * int{sizeof(T)}; };
  const auto corner_of = [&](const Product::Side& side) {
    return reinterpret_cast<const T*>(side.data) + (side.in_batch == 0 ? offsets.of[0] : offsets.of[1]) +
           (share.start * side.step);
  };
  const auto strand_of = [&](const T* corner, const Product::Side& side, int vector, int run) {
    const int own = min(run, share.runs - 1);
    return Strand<T>{.run = nth(nth(corner, vector, bytes_of(side.pitch)), own * kRun, bytes_of(side.step)),
                     .last = share.depth_of(own) - 1,
                     .loaded = {}};
  };

  // A warp loads along four chains, or else four neighbouring places of every chain.
  const bool along_depth = abs(product.rows.step) <= abs(product.rows.pitch) || product.rows.count == 1;
  const T* first_row = corner_of(product.rows) + (share.top * product.rows.pitch);
  const int row_mask = (1 << args.row_bits) - 1;
  Strand<T> of_rows[kStrands];
#pragma unroll
  for (int s = 0; s < kStrands; ++s) {
    const int chain = along_depth ? (warp * kStrands) + s : lane;
    of_rows[s] = strand_of(first_row, product.rows, min(chain & row_mask, share.height - 1), chain >> args.row_bits);
  }
  const bool has_col = warp < share.runs * cols;
  Strand<T> of_col = {};
  if (has_col) of_col = strand_of(corner_of(product.cols), product.cols, warp % cols, warp / cols);
  const int adjacent = along_depth && product.rows.step == 1 ? share.depth_of(share.runs - 1) : 0;
  const auto load = [&](int done) {
    if (done + kSlice <= adjacent) {
#pragma unroll
      for (auto& strand : of_rows) strand.load_adjacent(done + lane);
    } else {
#pragma unroll
      for (int s = 0; s < kStrands; ++s)
        of_rows[s].load(done + (along_depth ? lane : (warp * kStrands) + s), bytes_of(product.rows.step));
    }
    if (has_col) of_col.load(done + lane, bytes_of(product.cols.step));
  };
  const auto store = [&](const auto& factor) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      if (has_col) slices[kWarp + warp][(i * kWarp) + lane] = factor(of_col.loaded[i]);
    }
    if (along_depth) {
#pragma unroll
      for (int i = 0; i < kLoads * kStrands; ++i)
        slices[(warp * kStrands) + (i / kLoads)][(i % kLoads * kWarp) + lane] =
            factor(of_rows[i / kLoads].loaded[i % kLoads]);
      return;
    }
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
#pragma unroll
      for (int s = 0; s < kStrands; s += Packed::kSize) {
        Packed pack;
        for (int j = 0; j < Packed::kSize; ++j) pack.at[j] = factor(of_rows[s + j].loaded[i]);
        *reinterpret_cast<Packed*>(&slices[lane][(i * kWarp) + (warp * kStrands) + s]) = pack;
      }
    }
  };

  load(0);
#pragma unroll 1
  for (int done = kSlice, longest = share.depth_of(0);; done += kSlice) {
    with_factors<T>(args.job, store);
    meet();
    if (done >= longest) return;
    load(done);
    meet();
  }
}

template <class T>
__device__ void multiply_narrow(const NarrowArgs& args) {
  using Sum = SumOf<T>;
  __shared__ alignas(kPackBytes) Slices<Sum> slices;
  const Share share(args);
  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  const auto cols = static_cast<int>(args.job.product.cols.count);
  const int run = lane >> args.row_bits;
  const bool exists = warp < cols && (lane & ((1 << args.row_bits) - 1)) < share.height && run < share.runs;
  Sum sum = 0;
  if (warp >= cols) {
    load_slices<T>(args, share, warp - cols, slices);
  } else {
    const int depth = exists ? share.depth_of(run) : 0;
    const Sum* const column = slices[kWarp + (exists ? (run * cols) + warp : 0)];
#pragma unroll 1
    for (int done = 0, longest = share.depth_of(0); done < longest; done += kSlice) {
      if (done != 0) meet();
      meet();
      sum = with_products(sum, slices[lane], column, min(depth - done, kSlice));
    }
  }
  finish_chain(args, sum, exists);
}

}  // namespace

#define KL_NARROW_KERNEL(type)                                                                                       \
  KL_KERNEL(matmul_narrow, chains, type, __launch_bounds__(narrow_threads(kFewCols), sizeof(type##_t) == 8 ? 2 : 3), \
            NarrowArgs) {                                                                                            \
    multiply_narrow<type##_t>(args);                                                                                 \
  }
KL_NARROW_KERNEL(u16)
KL_NARROW_KERNEL(f32)
KL_NARROW_KERNEL(f64)

}  // namespace kl::cuda
