// The skeleton of an op that makes one result from each row, whichever way the rows lie.
//
// Neighbouring threads take neighbouring elements, whether those lie along a row or across rows. Threads merge their
// partials through shuffles and then shared memory. Where several blocks share a row, the last of them to finish merges
// theirs, so there is one launch. A Partial is a plain struct that starts as {}, and has merge(other).
#pragma once

#include "cuda/kernel/rowwise.cuh"
#include "cuda/kernel/units_args.h"

namespace kl::cuda {

// A thread's place in the work.
struct UnitLane {
  __device__ explicit UnitLane(const UnitShares& shares)
      : lane((threadIdx.x >> shares.lane_shift) & (shares.lanes() - 1)),
        unit(shares.lane_shift == 0 ? threadIdx.x >> shares.lane_bits : threadIdx.x & ((1 << shares.lane_shift) - 1)),
        units(kUnitThreads >> shares.lane_bits),
        group(shares.parts == 1 ? blockIdx.x : blockIdx.x / shares.parts),
        part(blockIdx.x - (group * shares.parts)),
        share((part << shares.lane_bits) + lane),
        shares(shares.parts << shares.lane_bits) {}

  int lane, unit, units;  // Within the block.
  unsigned group, part;
  int share, shares;  // Of the unit, among all the blocks.
};

// Every thread of the block calls it. The result is in each unit's first lane.
template <class Partial>
__device__ __forceinline__ Partial merge_unit(Partial partial, const UnitShares& shares, int lane) {
  __shared__ alignas(Partial) std::byte storage[kUnitThreads * sizeof(Partial)];
  const int nearest = 1 << shares.lane_shift;
  const int end = nearest << shares.lane_bits;
  partial = merge_lanes(partial, min(end, kWarp), nearest);
  if (end <= kWarp || shares.lane_bits == 0) return partial;
  auto* of_thread = reinterpret_cast<Partial*>(storage) + threadIdx.x;
  *of_thread = partial;
  __syncthreads();
  const int step = max(nearest, kWarp);
#pragma unroll 1
  for (int offset = step; lane == 0 && offset < end; offset += step) partial.merge(of_thread[offset]);
  __syncthreads();
  return partial;
}

// Merges every `lanes`th of `count` partials that lie `step` apart, with several loads in flight.
template <class Partial>
__device__ __forceinline__ Partial merge_parts(const Partial* of_parts, int64_t step, unsigned count, unsigned lane,
                                               unsigned lanes) {
  constexpr int kAtOnce = sizeof(Partial) <= 16 ? 4 : 2;
  Partial total{};
#pragma unroll 1
  for (; lane < count; lane += kAtOnce * lanes) {
    Partial loaded[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      if (lane + (i * lanes) < count) loaded[i] = of_parts[(lane + (i * lanes)) * step];
    }
#pragma unroll
    for (const Partial& partial : loaded) total.merge(partial);
  }
  return total;
}

// Of `all` rows, a thread has `count`: first, first + apart, ...
struct OwnRows {
  int64_t all, first, apart;
  int count;
};

// Has one thread of each unit call finish(total, k) for its row number k.
template <class Partial, int kWidth, class Finish>
__device__ __forceinline__ void finish_units(Partial (&partials)[kWidth], const UnitShares& shares, const UnitLane& own,
                                             const OwnRows& rows, const Finish& finish) {
  // The partials of neighbouring threads lie side by side.
  const int64_t part_step = shares.lane_shift == 0 ? 1 : rows.all;
  const int64_t row_step = shares.lane_shift == 0 ? shares.parts : 1;
  // These loops are kept rolled, since the driver may compile them at run time.
#pragma unroll 1
  for (bool is_last = false;; is_last = true) {
#pragma unroll 1
    for (int k = 0; k < kWidth; ++k) {
      Partial* const of_parts = static_cast<Partial*>(shares.partials) + ((rows.first + (k * rows.apart)) * row_step);
      Partial partial = partials[0];
#pragma unroll
      for (int next = 1; next < kWidth; ++next) partials[next - 1] = partials[next];
      if (is_last)
        partial = merge_parts(of_parts, part_step, k < rows.count ? shares.parts : 0, own.lane, shares.lanes());
      partial = merge_unit(partial, shares, own.lane);
      if (k >= rows.count || own.lane != 0) continue;
      if (is_last || shares.parts == 1) {
        finish(partial, k);
      } else {
        of_parts[own.part * part_step] = partial;
      }
    }
    if (is_last || shares.parts == 1) return;
    __syncthreads();
    if (!is_last_block(shares.arrivals + own.group, shares.parts)) return;
  }
}

}  // namespace kl::cuda
