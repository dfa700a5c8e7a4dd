// The threads that work on one op: its caller, and those helpers of the process's pool that are free.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/base/function_ref.h"
#include "core/base/portable.h"

namespace kl::cpu {

inline constexpr int kMaxThreads = 256;
inline constexpr int64_t kCacheLine = 64;

// The memory traffic of one task: a few microseconds, so that handing it to a spinning helper pays.
inline constexpr int64_t kTaskBytes = int64_t{128} << 10;

// Any number of teams may work at once, and a task may use a team itself.
class Team {
 public:
  // At most `size` threads, the caller included.
  explicit Team(int size = 1) : size_(size) {}

  [[nodiscard]] int size() const { return size_; }
  // How many items to put in a task, if `grain` is right for sharing them. A lone thread cuts its work only so that it
  // can be cancelled.
  [[nodiscard]] int64_t task_size(int64_t grain) const { return size_ == 1 ? 64 * grain : grain; }

  // Into how many equal parts to cut each of some equal items, so that all threads end together. The items hold the
  // work of `tasks` tasks in all. The parts are few, for work whose parts' results must be merged.
  [[nodiscard]] int64_t parts_of_each(int64_t items, int64_t tasks) const;

  // Calls task(0) to task(count - 1), and returns when all have ended. Then it rethrows the first exception of a task.
  // Tasks obey the caller's cancel token, which is asked between them. One that may be long asks it too.
  // The same thread tends to get the same tasks in every call, and so finds their data in its own cache.
  void for_each(int64_t count, FunctionRef<void(int64_t)> task) const;

  // Covers [0, count) with calls of task(begin, end), task_size(grain) indices at a time.
  void for_ranges(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> task) const {
    grain = task_size(grain);
    if (count <= grain) {
      task(0, count);
      return;
    }
    for_each(ceil_div(count, grain), [&](int64_t i) { task(i * grain, std::min(count, (i + 1) * grain)); });
  }

 private:
  int size_;
};

// How many items make a task, when each moves `bytes` bytes.
inline int64_t items_per_task(int64_t bytes) {
  return bytes >= kTaskBytes ? 1 : kTaskBytes / std::max<int64_t>(bytes, 1);
}

}  // namespace kl::cpu
