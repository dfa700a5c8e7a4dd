// Mandelbrot is bound by the double-precision units, so it is fast by doing less there and by keeping every lane busy:
//  - Points well inside the cardioid or a large bulb are not iterated.
//  - Long orbits run in unchecked bursts. A burst doubles y in the integer unit, which leaves three operations a step
//    of the plain loop's seven.
//  - A lane whose orbit has ended takes up another at once, and does not wait for its neighbours. A warp sorts pixels
//    32 at a time, and stacks those that survive their first steps for that purpose.
//  - The burst in which an orbit escaped is taken again with checks, to find the step. Such orbits are stacked too,
//    until there is a full warp of them.
#include "core/array/indexing.h"
#include "core/ops/mandelbrot/bulbs.h"
#include "cuda/kernel/kernel.cuh"
#include "cuda/kernel/last_block.cuh"
#include "cuda/ops/mandelbrot/mandelbrot_args.h"

namespace kl::cuda::mandelbrot {
namespace {

constexpr int kWarpsPerBlock = kMandelbrotThreads / kWarp;
// Most of the plane escapes within a few steps.
constexpr uint32_t kFirstSteps = 16;

// A warp's stack in shared memory. All lanes call its members together.
struct Stack {
  __device__ static int rank(unsigned lanes) { return __popc(lanes & ((1U << (threadIdx.x % kWarp)) - 1)); }

  __device__ void push(bool giving, const Orbit& orbit) {
    const unsigned givers = __ballot_sync(kAllLanes, giving);
    if (givers == 0) return;
    if (giving) orbits[size + rank(givers)] = orbit;
    size += __popc(givers);
    __syncwarp();
  }
  // Returns whether this lane got one.
  __device__ bool pop(bool taking, Orbit& orbit) {
    const unsigned takers = __ballot_sync(kAllLanes, taking);
    const int place = size - 1 - rank(takers);
    if (taking && place >= 0) orbit = orbits[place];
    size = max(size - __popc(takers), 0);
    __syncwarp();
    return taking && place >= 0;
  }

  Orbit* orbits;
  int size = 0;
};

// y + y, by adding one to the exponent. That is wrong in two cases, and neither changes a count. A zero or subnormal y
// gives some value below 2^-1021, which vanishes in fma(x, 2y, cy) as the true one does, provided cy is not tiny. A y
// that is not finite or about to overflow has escaped, and its square keeps x so whatever y becomes.
__device__ double twice(double y) { return __hiloint2double(__double2hiint(y) + (1U << 20), __double2loint(y)); }

__device__ bool may_burst(double cx, double cy) { return escape_is_final(cx, cy) && fabs(cy) > 0x1p-900; }

// Advances the orbit by kBurst steps and returns true, unless it escapes in them.
__device__ bool burst(Orbit& orbit) {
  double x = orbit.x;
  double y = orbit.y;
#pragma unroll
  for (uint32_t step = 0; step < kBurst; ++step) {
    const double next_x = fma(x, x, fma(-y, y, orbit.cx));
    y = fma(x, twice(y), orbit.cy);
    x = next_x;
  }
  if (!within_radius(x, y)) return false;
  orbit.x = x;
  orbit.y = y;
  return true;
}

// A lane's pixels of one draw, which share a column.
struct Column {
  __device__ Column(const Picture& picture, int64_t draw) {
    const int lane = threadIdx.x % kWarp;
    const int64_t patch_row = quotient(draw, picture.patches_across);
    const int64_t col = ((draw - (patch_row * picture.patches_across)) * kPatchCols) + (lane % kPatchCols);
    const bool exists = draw < picture.draws && col < picture.cols;
    row = exists ? (patch_row * kPatchRows) + (lane / kPatchCols) : picture.rows;
    cx = picture.plane.cx(picture.first_col + col);
    top = picture.counts + (col * picture.col_stride);
  }

  int64_t row;  // The next one.
  double cx;
  uint32_t* top;
};

// Writes the count of the column's next pixel, or returns true with its orbit if that lasts.
__device__ bool start_pixel(const Picture& picture, const Column& column, Orbit& orbit) {
  const uint32_t max_iter = picture.plane.max_iter;
  orbit = {.cx = column.cx,
           .cy = picture.plane.cy(picture.first_row + column.row),
           .count = column.top + (column.row * picture.row_stride),
           .k = max_iter};
  if (!surely_interior(orbit.cx, orbit.cy)) {
    orbit.k = advance(orbit.cx, orbit.cy, orbit.x, orbit.y, 0, kFirstSteps);
    if (orbit.k == kFirstSteps && max_iter > kFirstSteps) {
      const bool interior = in_a_bulb(orbit.cx, orbit.cy);
      if (!interior && may_burst(orbit.cx, orbit.cy)) return true;
      orbit.k = interior ? max_iter : count_from(orbit.cx, orbit.cy, orbit.x, orbit.y, orbit.k, max_iter);
    }
  }
  *orbit.count = min(orbit.k, max_iter);
  return false;
}

__device__ void finish_escaped(Stack& escaped, uint32_t max_iter) {
  Orbit orbit;
  if (escaped.pop(true, orbit)) *orbit.count = count_from(orbit.cx, orbit.cy, orbit.x, orbit.y, orbit.k, max_iter);
}

__device__ void draw_whole(const Picture& picture, DrawCounters* counters) {
  __shared__ Orbit stacks[kWarpsPerBlock][2][2 * kWarp];
  Stack lasting{stacks[threadIdx.x / kWarp][0]};
  Stack escaped{stacks[threadIdx.x / kWarp][1]};
  const uint32_t max_iter = picture.plane.max_iter;
  int64_t draw = (blockIdx.x * kWarpsPerBlock) + (threadIdx.x / kWarp);
  Column column(picture, draw);
  Orbit orbit{};

  while (true) {
    const int idle = __popc(__ballot_sync(kAllLanes, orbit.count == nullptr));
    while (lasting.size < idle && draw < picture.draws) {
      Orbit fresh;
      const bool lasts = column.row < picture.rows && start_pixel(picture, column, fresh);
      lasting.push(lasts, fresh);
      column.row += picture.band_rows;
      if (__all_sync(kAllLanes, column.row >= picture.rows)) {
        if (threadIdx.x % kWarp == 0)
          draw = (gridDim.x * kWarpsPerBlock) + atomicAdd(reinterpret_cast<unsigned long long*>(&counters->draws), 1);
        draw = __shfl_sync(kAllLanes, draw, 0);
        column = Column(picture, draw);
      }
    }
    if (idle == kWarp && lasting.size == 0) break;
    lasting.pop(orbit.count == nullptr, orbit);

    bool within = true;
    bool ended = false;
    while (!__any_sync(kAllLanes, ended)) {
      within = burst(orbit);
      ended = orbit.count != nullptr && (!within || max_iter - orbit.k <= kBurst);
      orbit.k += within ? kBurst : 0;
    }
    if (ended && within) *orbit.count = max_iter;
    escaped.push(ended && !within, orbit);
    if (ended) orbit.count = nullptr;
    if (escaped.size >= kWarp) finish_escaped(escaped, max_iter);
  }
  finish_escaped(escaped, max_iter);

  __syncthreads();
  if (is_last_block(&counters->blocks, gridDim.x) && threadIdx.x == 0) counters->draws = 0;
}

// A thread takes one pixel after another for a fixed number of rounds, and leaves its last orbit for the next launch.
__device__ void draw_slice(const SliceArgs& args) {
  const Picture& picture = args.picture;
  const uint32_t max_iter = picture.plane.max_iter;
  const auto pixels = static_cast<uint64_t>(picture.rows * picture.cols);
  Orbit& kept = args.orbits[(blockIdx.x * blockDim.x) + threadIdx.x];
  Orbit orbit = kept;
  unsigned long long finished = 0;
  for (int round = 0; round < args.rounds; ++round) {
    if (orbit.count == nullptr) {
      const uint64_t pixel = atomicAdd(reinterpret_cast<unsigned long long*>(&args.tally->taken), 1);
      if (pixel >= pixels) break;
      const int64_t row = quotient(pixel, picture.cols);
      const int64_t col = pixel - (row * picture.cols);
      orbit = {.cx = picture.plane.cx(picture.first_col + col),
               .cy = picture.plane.cy(picture.first_row + row),
               .count = picture.counts + (row * picture.row_stride) + (col * picture.col_stride)};
      if (surely_interior(orbit.cx, orbit.cy)) orbit.k = max_iter;
    }
    const uint32_t end = orbit.k + min(max_iter - orbit.k, kBurst);
    const bool whole = orbit.k > 0 && end - orbit.k == kBurst && may_burst(orbit.cx, orbit.cy) && burst(orbit);
    orbit.k = whole ? end : advance(orbit.cx, orbit.cy, orbit.x, orbit.y, orbit.k, end);
    if (orbit.k < end || orbit.k == max_iter) {
      *orbit.count = orbit.k;
      orbit.count = nullptr;
      ++finished;
    }
  }
  kept = orbit;
  if (finished != 0 &&
      atomicAdd(reinterpret_cast<unsigned long long*>(&args.tally->finished), finished) + finished == pixels) {
    *args.progress = args.ticket;
  }
}

}  // namespace

KL_KERNEL(mandelbrot, whole, u32, __launch_bounds__(kMandelbrotThreads), WholeArgs) {
  draw_whole(args.picture, args.counters);
}
KL_KERNEL(mandelbrot, slice, u32, __launch_bounds__(kMandelbrotThreads), SliceArgs) { draw_slice(args); }

}  // namespace kl::cuda::mandelbrot
