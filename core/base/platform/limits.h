// How many CPUs and how much memory the process may use. In a container, that is less than the machine has.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace kl::platform {

inline constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

// The smaller of the CPUs that the process may run on and its container's quota.
int usable_cpus();

// The container's limit as of the first call, or kUnlimited.
int64_t container_memory();
// Each is the machine's or the container's, whichever is less.
int64_t total_memory();
int64_t free_memory();

// Whether so many more bytes can be kept in memory. Linux promises more than there is, and then kills the process that
// touches it. Asking takes some time, so small sizes are taken on trust.
inline bool has_room_for(int64_t bytes) {
  const int64_t trusted = container_memory() == kUnlimited ? int64_t{256} << 20 : container_memory() / 64;
  return bytes <= trusted || bytes <= free_memory();
}

// A hint for memory that has not been touched yet. With small pages, the faults take longer than filling it does.
void prefer_large_pages(void* data, int64_t bytes) noexcept;

#ifdef __linux__
// These look at `group` and its ancestors under `root`, in either version of cgroups, and give the tightest bound.
// The quota is in whole CPUs.
int64_t cpu_quota(const std::string& root, const std::string& group);
struct MemoryBounds {
  int64_t limit = kUnlimited;
  int64_t free = kUnlimited;  // Cached files count as free.
};
MemoryBounds memory_bounds(const std::string& root, const std::string& group);
#endif

}  // namespace kl::platform
