// The launcher of the kernels in elementwise.cuh.
#pragma once

#include <algorithm>
#include <string_view>
#include "cuda/driver/stream.h"
#include "cuda/kernel/elementwise_args.h"
#include "cuda/kernel/packs.h"
#include "cuda/ops/map/map.h"

namespace kl::cuda {

// The views have one dtype and one simplified shape, and `out` is disjoint from each input or is exactly it.
// `statements` are the op as try_as_map takes it, for large arrays that do not lie in packs.
template <class... Inputs>
void launch_elementwise(const Stream& stream, const Fatbin& fatbin, std::string_view statements, const View& out,
                        const Inputs&... in) {
  constexpr int kInputs = sizeof...(Inputs);
  const char* type = out.dtype.info()->name;
  const int pack = pack_size(out.dtype);
  const int to_boundary = bytes_to_boundary(out.data);
  if (out.contiguous() && ((in.contiguous() && bytes_to_boundary(in.data) == to_boundary) && ...)) {
    const int64_t head = std::min(to_boundary / out.dtype.bytes(), out.count());
    const ContiguousArgs<kInputs> args{.in = {in.data...},
                                       .out = out.data,
                                       .packs = (out.count() - head) / pack,
                                       .head = static_cast<int32_t>(head),
                                       .tail = static_cast<int32_t>((out.count() - head) % pack)};
    stream.launch({fatbin, "contiguous", type},
                  {std::max<int64_t>(ceil_div(args.packs, kContiguousThreads), 1), kContiguousThreads}, args);
    return;
  }

  StridedArgs<kInputs> args{.in = {in.data...}, .out = out.data, .index = {{&in..., &out}, out.ndim}};
  if (in_whole_packs(out) && ((in.stride(-1) == 0 || in_whole_packs(in)) && ...)) {
    args.index.group_last_axis(pack);
    stream.launch({fatbin, "packed", type}, {ceil_div(args.index.count, kStridedThreads), kStridedThreads}, args);
  } else if (!try_as_map(statements, {in..., out}, stream)) {
    stream.launch({fatbin, "single", type},
                  {ceil_div(args.index.count, kStridedThreads * kSinglesPerThread), kStridedThreads}, args);
  }
}

}  // namespace kl::cuda
