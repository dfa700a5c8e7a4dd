// The vector loops that carry out a schedule's steps.
#pragma once

#include <cstdint>

#include "cpu/runtime/schedule.h"

namespace kl::cpu::KL_SIMD {

// Where a place's elements are for the current block.
struct Lanes {
  void* data;
  int64_t advance;  // From one chunk to the next, in elements: kChunk, or 0 for a value that they share.
};

// `chunks` is at least 1.
using StepLoop = void (*)(const Step& step, const Lanes* places, int64_t chunks);

// For arithmetic and kRead.
StepLoop loop_of(const Step& step);
// The same for code from in_bytes. Each 32 bits of a place hold four elements.
StepLoop byte_loop_of(const Step& step);

// Masks hold 0 or 1 for each lane.
void assign_active(const Step& step, const Lanes* places, const uint32_t* active, int64_t chunks);
struct Parting {
  bool some_leave, some_stay;
};
Parting look_at_leavers(Lanes condition, const uint32_t* active, int64_t chunks);
// Moves the leavers from `active` to `waiting`, whose old contents count only if `add`.
void move_leavers(Lanes condition, uint32_t* active, uint32_t* waiting, bool add, int64_t chunks);
void wake(uint32_t* active, const uint32_t* waiting, int64_t chunks);

}  // namespace kl::cpu::KL_SIMD
