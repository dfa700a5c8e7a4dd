// How the kernels of units.cuh share out the rows.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/base/portable.h"

namespace kl::cuda {

inline constexpr int kUnitThreadBits = 8;
inline constexpr int kUnitThreads = 1 << kUnitThreadBits;

struct UnitWork {
  int64_t units;
  int64_t rounds;   // How often one thread alone would go round its loop over a unit. At least 1.
  bool by_columns;  // It is neighbouring rows that lie side by side in memory.
  int least_lanes;  // That go along a row otherwise, if it has rounds for them.
  // That a warp reads side by side across rows. With fewer, more blocks share the merging of the parts.
  int least_units = 16;
  // Whether too few threads are worse than a second wave of blocks, even a thin one.
  bool must_fill = false;
};

// A unit is the rows that one thread takes together. The bits of a thread's number from `lane_shift` on, `lane_bits` of
// them, say which share of its unit it takes; the others say which unit.
struct UnitShares {
  // Takes as many lanes as fill the GPU. With several parts, the caller then sets the two pointers.
  UnitShares(const UnitWork& work, int64_t resident_blocks) {
    const auto bits_to_count = [](int64_t count) {
      return static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
    };
    const int64_t threads = resident_blocks * kUnitThreads;
    const int filling = bits_to_count(work.must_fill ? ceil_div(threads, work.units) : (threads / work.units / 2) + 1);
    const int most =
        kUnitThreadBits - (work.by_columns ? bits_to_count(std::min<int64_t>(work.units, work.least_units)) : 0);
    lane_bits = std::min({work.by_columns ? filling : std::max(filling, bits_to_count(work.least_lanes)),
                          bits_to_count(work.rounds), most});
    lane_shift = work.by_columns ? kUnitThreadBits - lane_bits : 0;
    groups = ceil_div(work.units, kUnitThreads >> lane_bits);
    parts = static_cast<uint32_t>(std::clamp<int64_t>(resident_blocks / groups, 1, ceil_div(work.rounds, lanes())));
  }

  [[nodiscard]] KL_HOST_DEVICE int lanes() const { return 1 << lane_bits; }
  [[nodiscard]] int64_t blocks() const { return groups * parts; }

  int64_t groups;  // Of the units that a block takes.
  int32_t lane_shift;
  int32_t lane_bits;
  uint32_t parts;  // Blocks that share a group.
  uint32_t reserved = 0;
  void* partials = nullptr;      // One for each row and part.
  uint32_t* arrivals = nullptr;  // A counter for each group.
};

}  // namespace kl::cuda
