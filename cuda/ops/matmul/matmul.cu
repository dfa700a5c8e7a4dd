// A block keeps a tile of results in registers while slices of both sides pass through two buffers of shared memory.
// The next slice is already on its way in registers, so there is one barrier a slice and no wait for memory. Its
// elements are loaded singly, by threads that line up along whichever axis is the denser, so one kernel serves every
// layout.
// The usual tiles also have a kernel for each way that aligned floats can lie, which loads them four at a time.
//
// Each result is one thread's chain of fmas in order, whatever the tile. After each run it is added to the output.

#include <type_traits>

#include "cuda/kernel/kernel.cuh"
#include "cuda/kernel/packs.h"
#include "cuda/ops/matmul/factors.cuh"

namespace kl::cuda {
namespace {

// Rows of shared memory are this much longer than a tile, which spreads a transposing store over the banks.
constexpr int kPadding = 4;

// One side's slices, on their way to shared memory.
template <class T, int kCount, int kDepth, int kThreads>
class SliceLoader {
 public:
  using Slice = SumOf<T>[kDepth][kCount + kPadding];

  __device__ SliceLoader(const Product::Side& side, int64_t offset, int64_t first) {
    const bool along_depth = abs(side.step) <= abs(side.pitch) || side.count == 1;
    vector_ = along_depth ? threadIdx.x / kDepth : threadIdx.x % kStride;
    depth_ = along_depth ? threadIdx.x % kDepth : threadIdx.x / kStride;
    next_ = reinterpret_cast<const T*>(side.data) + offset + ((first + vector_) * side.pitch) + (depth_ * side.step);
    apart_ = kStride * side.pitch;
    asm("" : "+l"(apart_));  // Or it is worked out again for each element.
    left_ = static_cast<int>(min(side.count - first, int64_t{kCount})) - vector_;
  }

  // What is past the edge keeps its old value, and is used for no result that is stored.
  __device__ void load(const Product::Side& side, int depth_left) {
    const int left = depth_ < depth_left ? left_ : 0;
    const T* source = next_;
#pragma unroll
    for (int i = 0; i < kEach; ++i, source += apart_) {
      if (i * kStride < left) loaded_[i] = __ldg(source);
    }
    next_ += kDepth * side.step;
  }

  __device__ void store(Slice& slice, const MatmulArgs& job) const {
#pragma unroll
    for (int i = 0; i < kEach; ++i) slice[depth_][vector_ + (i * kStride)] = factor_of(loaded_[i], job);
  }

 private:
  static constexpr int kStride = kThreads / kDepth;
  static constexpr int kEach = kCount / kStride;

  const T* next_;
  int64_t apart_;
  int vector_, depth_, left_;
  T loaded_[kEach] = {};
};

// The same for floats that lie in whole, aligned packs along one axis. It takes a fifth of the instructions.
template <bool kAlongDepth, int kCount, int kDepth, int kThreads>
class PackLoader {
 public:
  using Slice = float[kDepth][kCount + kPadding];

  // Past the edge, a thread loads the last pack again.
  __device__ PackLoader(const Product::Side& side, int64_t offset, int64_t first) {
    const int vector = kAlongDepth ? threadIdx.x / (kDepth / 4) : threadIdx.x % (kCount / 4) * 4;
    depth_ = kAlongDepth ? threadIdx.x % (kDepth / 4) * 4 : threadIdx.x / (kCount / 4);
    place_ = (depth_ * kPitch) + vector;
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      const int64_t own =
          min(first + vector + (kAlongDepth ? i * kVectorsApart : 0), side.count - (kAlongDepth ? 1 : 4));
      next_[i] = reinterpret_cast<const float*>(side.data) + offset + (own * side.pitch) + (depth_of(i) * side.step);
    }
  }

  __device__ void load(const Product::Side& side, int depth_left) {
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      if (depth_of(i) < depth_left) loaded_[i] = __ldg(reinterpret_cast<const float4*>(next_[i]));
      next_[i] += kAlongDepth ? kDepth : kDepth * side.step;
    }
  }

  __device__ void store(Slice& slice, const MatmulArgs& /*job*/) const {
    float* first = &slice[0][0] + place_;
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      if (kAlongDepth) {
        first[i * kVectorsApart] = loaded_[i].x;
        first[(i * kVectorsApart) + kPitch] = loaded_[i].y;
        first[(i * kVectorsApart) + (2 * kPitch)] = loaded_[i].z;
        first[(i * kVectorsApart) + (3 * kPitch)] = loaded_[i].w;
      } else {
        *reinterpret_cast<float4*>(first + (i * kDepthsApart * kPitch)) = loaded_[i];
      }
    }
  }

 private:
  static constexpr int kPitch = kCount + kPadding;
  static constexpr int kEach = kCount * kDepth / (4 * kThreads);
  static constexpr int kVectorsApart = kCount / kEach;
  static constexpr int kDepthsApart = kDepth / kEach;

  [[nodiscard]] __device__ int depth_of(int i) const { return depth_ + (kAlongDepth ? 0 : i * kDepthsApart); }

  int depth_, place_;
  const float* next_[kEach];
  float4 loaded_[kEach] = {};
};

// A thread's rows, or columns, come in runs of up to four, spread over the tile so that a warp reads adjacent words.
template <int kTile, int kOwn>
struct Share {
  static constexpr int kRun = kOwn < 4 ? kOwn : 4;
  __device__ static int place(int thread, int i) {
    return (i / kRun * (kTile / kOwn * kRun)) + (thread * kRun) + (i % kRun);
  }

  template <class Sum>
  __device__ static void read(const Sum* line, int thread, Sum (&own)[kOwn]) {
    constexpr int kPack = kRun * sizeof(Sum) > kPackBytes ? kRun / 2 : kRun;
#pragma unroll
    for (int i = 0; i < kOwn; i += kPack) {
      const auto pack = *reinterpret_cast<const Pack<Sum, kPack>*>(line + place(thread, i));
#pragma unroll
      for (int j = 0; j < kPack; ++j) own[i + j] = pack.at[j];
    }
  }
};

// How a side is loaded: singly, or in packs that lie along the inner axis or across it.
enum class Lie : uint8_t { kAnyhow, kAlong, kAcross };
template <Lie kLie, class T, int kCount, int kDepth, int kThreads>
using Loader = std::conditional_t<kLie == Lie::kAnyhow, SliceLoader<T, kCount, kDepth, kThreads>,
                                  PackLoader<kLie == Lie::kAlong, kCount, kDepth, kThreads>>;

template <Lie kRowsLie, Lie kColsLie, class T, int kRows, int kCols, int kDepth, int kOwnRows, int kOwnCols>
class TileProduct {
 public:
  __device__ explicit TileProduct(const MatmulArgs& job) : job_(job), product_(job.product) {
    // Blocks that run together cover a squarish patch, so that they share what they load.
    constexpr int kBand = 8;
    const int64_t down = ceil_div(product_.rows.count, kRows);
    const int64_t across = ceil_div(product_.cols.count, kCols);
    const int64_t layer = quotient(blockIdx.x, down * across);
    const int64_t tile = blockIdx.x - (layer * down * across);
    const int64_t band = quotient(tile, kBand * across);
    const int64_t height = min(down - (band * kBand), int64_t{kBand});
    const int64_t in_band = tile - (band * kBand * across);
    const int64_t column = quotient(in_band, height);
    top_ = ((band * kBand) + in_band - (column * height)) * kRows;
    left_ = column * kCols;
    layer_ = static_cast<int>(layer);

    constexpr int kLanesAcross = kThreadsAcross < 8 ? kThreadsAcross : 8;
    constexpr int kWarpsAcross = kThreadsAcross / kLanesAcross;
    const int warp = threadIdx.x / kWarp;
    const int lane = threadIdx.x % kWarp;
    row_ = (warp / kWarpsAcross * (kWarp / kLanesAcross)) + (lane / kLanesAcross);
    col_ = (warp % kWarpsAcross * kLanesAcross) + (lane % kLanesAcross);
  }

  __device__ void run() {
    const int64_t first_run = job_.first_run + quotient(layer_, product_.batch.count);
    const auto offsets = product_.batch(matrix());
    const auto start_of = [&](const Product::Side& side) {
      return (side.in_batch == 0 ? offsets.of[0] : offsets.of[1]) + (first_run * kMatmulRun * side.step);
    };
    RowLoader rows(product_.rows, start_of(product_.rows), top_);
    ColLoader cols(product_.cols, start_of(product_.cols), left_);
    const int64_t depth =
        job_.partials == nullptr ? product_.depth : min(product_.depth - (first_run * kMatmulRun), kMatmulRun);
    int64_t done = 0;
    do {
      Sums sums = {};
      sum_run(rows, cols, static_cast<int>(min(depth - done, kMatmulRun)), sums);
      write(sums, done != 0);
      done += kMatmulRun;
    } while (done < depth);
  }

 private:
  static constexpr int kThreadsAcross = kCols / kOwnCols;
  static constexpr int kThreads = kRows / kOwnRows * kThreadsAcross;
  using Sum = SumOf<T>;
  using Sums = Sum[kOwnRows][kOwnCols];
  using RowLoader = Loader<kRowsLie, T, kRows, kDepth, kThreads>;
  using ColLoader = Loader<kColsLie, T, kCols, kDepth, kThreads>;
  using RowShare = Share<kRows, kOwnRows>;
  using ColShare = Share<kCols, kOwnCols>;
  struct alignas(kPackBytes) Buffer {
    typename RowLoader::Slice rows;
    typename ColLoader::Slice cols;
  };

  [[nodiscard]] __device__ int64_t matrix() const {
    return layer_ - (quotient(layer_, product_.batch.count) * product_.batch.count);
  }

  __device__ void sum_run(RowLoader& rows, ColLoader& cols, int depth, Sums& sums) const {
    __shared__ Buffer buffers[2];
    const auto load = [&](int depth_left) {
      rows.load(product_.rows, depth_left);
      cols.load(product_.cols, depth_left);
    };
    const auto store = [&](Buffer& buffer) {
      rows.store(buffer.rows, job_);
      cols.store(buffer.cols, job_);
      __syncthreads();
    };
    Sum a[2][kOwnRows];
    Sum b[2][kOwnCols];
    const auto read = [&](const Buffer& buffer, int k, int into) {
      RowShare::read(buffer.rows[k], row_, a[into]);
      ColShare::read(buffer.cols[k], col_, b[into]);
    };
    const auto multiply = [&](int from) {
#pragma unroll
      for (int i = 0; i < kOwnRows; ++i) {
#pragma unroll
        for (int turn = 0; turn < kOwnCols; ++turn) {
          const int j = i % 2 == 0 ? turn : kOwnCols - 1 - turn;  // Each fma shares an operand with the last.
          sums[i][j] = fma(a[from][i], b[from][j], sums[i][j]);
        }
      }
    };

    load(depth);
    __syncthreads();
    store(buffers[0]);
    read(buffers[0], 0, 0);
    int now = 0;
#pragma unroll 1
    for (; depth > kDepth; depth -= kDepth, now ^= 1) {
      load(depth - kDepth);
#pragma unroll
      for (int k = 0; k < kDepth; ++k) {
        if (k == kDepth - 1) store(buffers[now ^ 1]);
        read(buffers[k == kDepth - 1 ? now ^ 1 : now], (k + 1) % kDepth, (k + 1) % 2);
        multiply(k % 2);
      }
    }
    // No padding is multiplied, since adding +0 would turn a sum of -0 into +0.
#pragma unroll 1
    for (int k = 0; k < depth; ++k) {
      read(buffers[now], k, 0);
      multiply(0);
    }
  }

  __device__ void write(const Sums& sums, bool adds) const {
    constexpr int kRun = ColShare::kRun * sizeof(Sum) > kPackBytes ? ColShare::kRun / 2 : ColShare::kRun;
    using Run = Pack<Sum, kRun>;
    const bool partial = job_.partials != nullptr;
    const int64_t pitch = partial ? product_.cols.count : product_.rows.out_pitch;
    const int64_t step = partial ? 1 : product_.cols.out_pitch;
    Sum* out = partial ? reinterpret_cast<Sum*>(job_.partials) + (layer_ * product_.rows.count * product_.cols.count)
                       : reinterpret_cast<Sum*>(product_.out) + product_.batch(matrix()).of[2];
    out += (top_ * pitch) + (left_ * step);
    const auto height = static_cast<int>(min(product_.rows.count - top_, int64_t{kRows}));
    const auto width = static_cast<int>(min(product_.cols.count - left_, int64_t{kCols}));
    const bool in_runs =
        step == 1 && (pitch | width) % kRun == 0 && reinterpret_cast<uintptr_t>(out) % sizeof(Run) == 0;
    const int length = in_runs ? kRun : 1;
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      if (RowShare::place(row_, i) >= height) break;
      Sum* line = out + (RowShare::place(row_, i) * pitch);
      Run old[kOwnCols / kRun];
#pragma unroll
      for (int j = 0; j < kOwnCols; ++j) {
        const int col = ColShare::place(col_, j);
        if (!adds || col >= width || j % length != 0) continue;
        if (j % kRun == 0 && in_runs) old[j / kRun] = *reinterpret_cast<const Run*>(line + col);
        if (!in_runs) old[j / kRun].at[j % kRun] = line[col * step];
      }
#pragma unroll
      for (int j = 0; j < kOwnCols; ++j) {
        const int col = ColShare::place(col_, j);
        Sum& result = old[j / kRun].at[j % kRun];
        result = canonical(adds ? result + sums[i][j] : sums[i][j]);
        if (col >= width) continue;
        if (j % kRun == kRun - 1 && in_runs) *reinterpret_cast<Run*>(line + col - (kRun - 1)) = old[j / kRun];
        if (!in_runs) line[col * step] = result;
      }
    }
  }

  const MatmulArgs& job_;
  const Product& product_;
  int64_t top_, left_;
  int layer_;  // Counts the matrices of each run.
  int row_, col_;
};

// A thread for each result, for matrices that would leave most of any tile empty.
template <class T>
__device__ void multiply_singly(const MatmulArgs& job) {
  using Sum = SumOf<T>;
  const Product& product = job.product;
  const int64_t item = (int64_t{blockIdx.x} * kMatmulThreads) + threadIdx.x;
  const int64_t own_run = quotient(item, product.outputs());
  if (own_run >= (job.partials == nullptr ? 1 : job.runs)) return;
  const int64_t flat = item - (own_run * product.outputs());
  const int64_t line = quotient(flat, product.cols.count);
  const int64_t matrix = quotient(line, product.rows.count);
  const auto offsets = product.batch(matrix);
  const auto vector = [&](const Product::Side& side, int64_t number) {
    return reinterpret_cast<const T*>(side.data) + (side.in_batch == 0 ? offsets.of[0] : offsets.of[1]) +
           (number * side.pitch);
  };
  const T* a = vector(product.rows, line - (matrix * product.rows.count));
  const T* b = vector(product.cols, flat - (line * product.cols.count));
  const int64_t first = job.first_run + own_run;
  Sum total = 0;
  for (int64_t run = first; run < first + (job.partials == nullptr ? job.runs : 1); ++run) {
    Sum sum = 0;
#pragma unroll 8
    for (int64_t k = run * kMatmulRun; k < min((run + 1) * kMatmulRun, product.depth); ++k) {
      sum = fma(factor_of(a[k * product.rows.step], job), factor_of(b[k * product.cols.step], job), sum);
    }
    total = run == first ? sum : total + sum;
  }
  Sum* out = job.partials == nullptr ? reinterpret_cast<Sum*>(product.out) + product.out_offset(flat)
                                     : reinterpret_cast<Sum*>(job.partials) + item;
  *out = canonical(total);
}

template <class Sum>
__device__ void add_partials(const MatmulArgs& job) {
  const int64_t outputs = job.product.outputs();
  const int64_t flat = (int64_t{blockIdx.x} * kMatmulThreads) + threadIdx.x;
  if (flat >= outputs) return;
  const Sum* partials = reinterpret_cast<const Sum*>(job.partials) + flat;
  Sum& out = reinterpret_cast<Sum*>(job.product.out)[job.product.out_offset(flat)];
  Sum total = job.first_run == 0 ? partials[0] : out + partials[0];
#pragma unroll 16
  for (int64_t run = 1; run < job.runs; ++run) total += partials[run * outputs];
  out = canonical(total);
}

}  // namespace

// A double takes two registers, so half as many blocks fit.
#define KL_ANY_TILE_KERNEL(variant, name, T, tile, rows_lie, cols_lie)                                                \
  KL_KERNEL(matmul, variant, name, __launch_bounds__(tile.threads(), sizeof(T) == 8 ? tile.blocks / 2 : tile.blocks), \
            MatmulArgs) {                                                                                             \
    TileProduct<Lie::rows_lie, Lie::cols_lie, T, tile.rows, tile.cols, tile.depth, tile.thread_rows,                  \
                tile.thread_cols>(args)                                                                               \
        .run();                                                                                                       \
  }
#define KL_TILE_KERNEL(variant, type, tile) KL_ANY_TILE_KERNEL(variant, type, type##_t, tile, kAnyhow, kAnyhow)
#define KL_PACK_KERNELS(variant, tile)                                    \
  KL_ANY_TILE_KERNEL(variant, along_along, float, tile, kAlong, kAlong)   \
  KL_ANY_TILE_KERNEL(variant, along_across, float, tile, kAlong, kAcross) \
  KL_ANY_TILE_KERNEL(variant, across_along, float, tile, kAcross, kAlong) \
  KL_ANY_TILE_KERNEL(variant, across_across, float, tile, kAcross, kAcross)
#define KL_MATMUL_KERNELS(type)             \
  KL_TILE_KERNEL(medium, type, kMediumTile) \
  KL_TILE_KERNEL(thin, type, kThinTile)     \
  KL_KERNEL(matmul, singly, type, __launch_bounds__(kMatmulThreads), MatmulArgs) { multiply_singly<type##_t>(args); }
KL_MATMUL_KERNELS(u16)
KL_MATMUL_KERNELS(f32)
KL_MATMUL_KERNELS(f64)
KL_TILE_KERNEL(large, u16, kLargeTile)
KL_TILE_KERNEL(large, f32, kLargeTile)
KL_TILE_KERNEL(tall, f32, kTallTile)
KL_TILE_KERNEL(slim, f32, kSlimTile)
KL_TILE_KERNEL(small, f32, kSmallTile)
KL_PACK_KERNELS(large, kLargeTile)
KL_PACK_KERNELS(medium, kMediumTile)
KL_PACK_KERNELS(slim, kSlimTile)
KL_KERNEL(matmul, partials, f32, __launch_bounds__(kMatmulThreads), MatmulArgs) { add_partials<float>(args); }
KL_KERNEL(matmul, partials, f64, __launch_bounds__(kMatmulThreads), MatmulArgs) { add_partials<double>(args); }

}  // namespace kl::cuda
