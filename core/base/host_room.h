#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "core/base/errors.h"
#include "core/base/platform/limits.h"

namespace kl {

// Comes before a large allocation outside the pools, which the system would grant on trust and then end the process
// for.
inline void require_host_room(int64_t bytes) {
  if (platform::has_room_for(bytes)) return;
  fail(KL_OUT_OF_MEMORY, "out of memory on cpu: ", bytes, " bytes asked for, ", platform::free_memory(), " free");
}

// Memory that an op on the host fills and soon frees.
template <class T = std::byte>
std::unique_ptr<T[]> host_scratch(int64_t count) {
  const int64_t bytes = std::min<int64_t>(count, INT64_MAX / sizeof(T)) * int64_t{sizeof(T)};
  require_host_room(bytes);
  auto memory = std::make_unique_for_overwrite<T[]>(count);
  platform::prefer_large_pages(memory.get(), bytes);
  return memory;
}

}  // namespace kl
