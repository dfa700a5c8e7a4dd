// What /proc and /sys say of the machine and the container.
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>
#include "core/base/immortal.h"
#include "core/base/platform/limits.h"
#include "core/base/platform/platform.h"
#include "core/base/portable.h"

namespace kl::platform {

namespace {

// The start of a file under /proc or /sys; empty if it cannot be read.
std::string read_start(const std::string& path) {
  std::string content(8192, '\0');
  FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return {};
  content.resize(std::fread(content.data(), 1, content.size(), file));
  static_cast<void>(std::fclose(file));
  return content;
}

// What follows the first `key`, up to the end of that line.
std::string value_after(const std::string& content, std::string_view key) {
  const size_t found = content.find(key);
  if (found == std::string::npos) return {};
  const size_t start = found + key.size();
  return content.substr(start, content.find('\n', start) - start);
}

int64_t leading_number(const std::string& value) { return std::strtoll(value.c_str(), nullptr, 10); }

int64_t affinity_count() {
  std::array<cpu_set_t, 8> sets{};  // Room for 8192 CPUs.
  if (sched_getaffinity(0, sizeof sets, sets.data()) != 0) return sysconf(_SC_NPROCESSORS_ONLN);
  return CPU_COUNT_S(sizeof sets, sets.data());
}

// The folders of a group and of its ancestors. Inside a container only the last may exist.
std::vector<std::string> lineage(const std::string& root, std::string group) {
  std::vector<std::string> folders = {root + group};
  for (size_t slash = 0; (slash = group.rfind('/')) != std::string::npos; folders.push_back(root + group))
    group.resize(slash);
  return folders;
}

MemoryBounds own_memory_bounds() {
  const std::string groups = read_start("/proc/self/cgroup");
  const MemoryBounds second_version = memory_bounds("/sys/fs/cgroup", value_after(groups, "0::"));
  return second_version.limit != kUnlimited ? second_version
                                            : memory_bounds("/sys/fs/cgroup/memory", value_after(groups, ":memory:"));
}

int64_t machine_memory() { return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

}  // namespace

int64_t cpu_quota(const std::string& root, const std::string& group) {
  int64_t cpus = std::numeric_limits<int>::max();
  for (const std::string& folder : lineage(root, group)) {
    std::string limit = read_start(folder + "/cpu.max");
    if (limit.empty())
      limit = read_start(folder + "/cpu.cfs_quota_us") + " " + read_start(folder + "/cpu.cfs_period_us");
    const int64_t quota = leading_number(limit);
    const int64_t period = leading_number(value_after(limit, " "));
    if (quota > 0 && period > 0) cpus = std::min(cpus, ceil_div(quota, period));
  }
  return cpus;
}

MemoryBounds memory_bounds(const std::string& root, const std::string& group) {
  constexpr int64_t kMeansNone = int64_t{1} << 62;  // The first version writes a huge number for no limit.
  MemoryBounds bounds;
  for (const std::string& folder : lineage(root, group)) {
    const std::string max = read_start(folder + "/memory.max");
    const bool first_version = max.empty();
    const int64_t limit = leading_number(first_version ? read_start(folder + "/memory.limit_in_bytes") : max);
    if (limit <= 0 || limit >= kMeansNone) continue;
    int64_t used = leading_number(read_start(folder + (first_version ? "/memory.usage_in_bytes" : "/memory.current")));
    const std::string statistics = "\n" + read_start(folder + "/memory.stat");
    for (const std::string cached : {"active_file ", "inactive_file "}) {
      used -= leading_number(value_after(statistics, (first_version ? "\ntotal_" : "\n") + cached));
    }
    bounds = {.limit = std::min(bounds.limit, limit),
              .free = std::min(bounds.free, std::clamp<int64_t>(limit - used, 0, limit))};
  }
  return bounds;
}

int usable_cpus() {
  const std::string groups = read_start("/proc/self/cgroup");
  const int64_t cpus = std::min({affinity_count(), cpu_quota("/sys/fs/cgroup", value_after(groups, "0::")),
                                 cpu_quota("/sys/fs/cgroup/cpu", value_after(groups, ":cpu,cpuacct:")),
                                 cpu_quota("/sys/fs/cgroup/cpu", value_after(groups, ":cpu:"))});
  return static_cast<int>(std::max<int64_t>(cpus, 1));
}

std::string cpu_name() {
  const std::string name = value_after(read_start("/proc/cpuinfo"), "model name\t: ");
  return name.empty() ? "CPU" : name;
}

int64_t container_memory() {
  struct Known {
    int64_t limit = own_memory_bounds().limit;
    bool binds = limit < machine_memory();
  };
  const Known& known = immortal<Known>();
  return known.binds ? known.limit : kUnlimited;
}

int64_t total_memory() { return std::min(machine_memory(), container_memory()); }

void prefer_large_pages(void* data, int64_t bytes) noexcept {
  constexpr int64_t kLargePage = 2 << 20;
  const auto skipped = static_cast<int64_t>((0 - reinterpret_cast<uintptr_t>(data)) % kLargePage);
  if (bytes < 2 * kLargePage) return;
  madvise(static_cast<char*>(data) + skipped, (bytes - skipped) / kLargePage * kLargePage, MADV_HUGEPAGE);
}

int64_t free_memory() {
  const int64_t machine = leading_number(value_after(read_start("/proc/meminfo"), "MemAvailable:")) * 1024;
  return container_memory() == kUnlimited ? machine : std::min(machine, own_memory_bounds().free);
}

}  // namespace kl::platform
