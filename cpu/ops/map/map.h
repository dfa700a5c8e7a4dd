// For ops that start with a map.
#pragma once

#include "core/ops/map/map.h"
#include "cpu/runtime/team.h"

namespace kl::cpu::KL_SIMD {

void run(const MapOp& op, Team team);

}  // namespace kl::cpu::KL_SIMD
