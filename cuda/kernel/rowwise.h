// Chooses between the two kernels of rowwise.cuh, and their grid.
#pragma once

#include <algorithm>
#include <bit>
#include "core/base/portable.h"
#include "cuda/driver/stream.h"
#include "cuda/kernel/rowwise_args.h"
#include "cuda/kernel/warp.h"

namespace kl::cuda {

struct RowWork {
  int64_t rows;
  int64_t rounds;  // How often one thread alone would go round its loop over a row. At least 1.
};

struct RowPlan {
  // `long_kernel` is the op's for long rows. The caller then sets shares.partials, with room for partial_count().
  RowPlan(const RowWork& work, const KernelId& long_kernel, const Stream& stream) : shares{.rows = work.rows} {
    const int64_t resident_blocks =
        work.rounds <= kWarp ? 0
                             : stream.resident_blocks(long_kernel, kLongRowThreads, kLongRowBlocksPerMultiprocessor);
    const bool warps_fill_the_gpu = work.rows >= resident_blocks * kLongRowThreads / kWarp;
    is_short = work.rounds <= kWarp || warps_fill_the_gpu;
    if (is_short) {
      shares.lane_bits = lane_bits_for(work.rounds);
      grid = {ceil_div(work.rows, kShortRowThreads >> shares.lane_bits), kShortRowThreads};
      return;
    }
    const auto threads = static_cast<int>(std::min<int64_t>(round_up(work.rounds, kWarp), kLongRowThreads));
    shares.parts = std::max<int64_t>(std::min(ceil_div(work.rounds, threads), resident_blocks / work.rows), 1);
    grid = {work.rows * shares.parts, threads};
    shares.arrivals = stream.counters<uint32_t>(partial_count());
  }

  [[nodiscard]] int64_t partial_count() const { return shares.parts > 1 ? grid.blocks : 0; }

  RowShares shares;
  Grid grid{};
  bool is_short = false;

 private:
  // The logarithm of how many lanes of a warp should share `rounds` rounds of work: the most that share them evenly,
  // unless that would leave too few.
  static int lane_bits_for(int64_t rounds) {
    const int most = std::countr_zero(std::bit_ceil(static_cast<uint64_t>(std::min<int64_t>(rounds, kWarp))));
    return std::clamp(std::countr_zero(static_cast<uint64_t>(rounds)), std::max(most - 2, 0), most);
  }
};

}  // namespace kl::cuda
