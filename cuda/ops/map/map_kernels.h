// The two kinds of kernel that are generated for a map, and what they share.
#pragma once

#include <string>
#include <string_view>

#include "core/ops/map/map.h"
#include "cuda/driver/stream.h"
#include "cuda/ptx/addressing.h"
#include "cuda/ptx/ptx_writer.h"

namespace kl::cuda::mapping {

inline constexpr std::string_view kKernelName = "kl_map";

// How often the formula may be repeated in a thread's code. It is a power of two.
int most_elements_a_thread(const Formula& formula);
// `bounds` follow .maxntid.
std::string module_of(const PtxWriter& body, const Addressing& addressing, std::string_view bounds,
                      std::string_view declarations = "");

// How many neighbours in a row launch_in_packs gives a thread at once.
int pack_of(const MapOp& op);
void launch_in_packs(const MapOp& op, const Stream& stream);
// Returns false, having done nothing, if the op does not suit them.
bool try_in_boxes(const MapOp& op, const Stream& stream);

}  // namespace kl::cuda::mapping
