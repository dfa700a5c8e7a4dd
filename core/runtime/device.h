// What a backend provides: devices here, their queues in queue.h and their events in event.h.
#pragma once

#include <kernlet.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/array/view.h"
#include "core/base/function_ref.h"
#include "core/runtime/allocator.h"
#include "core/runtime/op.h"

namespace kl {

class Pool;
class Queue;

// A device is made once and never destroyed, so that threads may still use it while the process exits.
class Device : public Allocator {
 public:
  // `id` is such as "cuda:0".
  Device(std::string id, Space own_space);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] const std::string& id() const { return id_; }
  // kHost for the CPU, kGpu for a GPU.
  [[nodiscard]] Space own_space() const { return own_space_; }
  [[nodiscard]] bool is_gpu() const { return own_space_ == Space::kGpu; }

  // A new queue, which is closed when the last copy of the pointer goes. With `stream` it runs on that CUDA stream.
  std::shared_ptr<Queue> open_queue(const std::string& name, std::optional<uint64_t> stream = {});
  const std::shared_ptr<Queue>& default_queue();
  // The queue of transfer lane `index`, which is below kMaxLanes.
  static constexpr int kMaxLanes = 16;
  Queue& lane(int index);
  // The pool of the device's own memory, or of its pinned memory. The CPU has one for everything.
  Pool& pool(Space space);

  // Everything but `size` and `id`.
  [[nodiscard]] virtual kl_device_info info() const = 0;
  // Double-precision instructions a second, counted a lane at a time, for choosing between devices.
  [[nodiscard]] virtual double flops() const = 0;
  // How many f32 instructions it runs in the time of one of those.
  [[nodiscard]] virtual double f64_slowdown() const { return 2; }
  // Whether the first use would be quick, because the process has paid for starting the device.
  [[nodiscard]] virtual bool warm() const { return true; }
  // Pays for that now. It throws if another process has the device to itself, or has left no memory for this one.
  virtual void start() {}
  // Why start() failed, or nothing. The first answer stands, so that a program's default device does not change.
  const std::string& why_busy();
  // False once the device is known to be lost.
  [[nodiscard]] virtual bool healthy() const { return true; }
  // For a GPU: waits for the work of every stream, other libraries' too. Freeing memory does that, and unlike CUDA's
  // calls that only wait, it spoils no graph that is being captured.
  void wait_for_all_streams() { deallocate(Space::kGpu, allocate(Space::kGpu, kBufferAlignment)); }

  [[nodiscard]] int64_t total_bytes() const final { return info().memory_bytes; }
  // Refuses a caller's range that is known not to be memory of that kind on this device.
  virtual void check_foreign(Space /*space*/, void* /*data*/, int64_t /*bytes*/) {}
  // Whether this device's queues can copy contiguous bytes straight to and from the memory of `peer`.
  virtual bool reaches(Device& /*peer*/) { return false; }

 protected:
  ~Device();
  virtual std::shared_ptr<Queue> make_queue(const std::string& name, std::optional<uint64_t> stream) = 0;

 private:
  struct Parts;
  std::string id_;
  Space own_space_;
  std::unique_ptr<Parts> parts_;
};

// The CPU, which also lends its threads and its copy kernels to transfers.
class Host : public Device {
 public:
  Host() : Device("cpu", Space::kHost) {}

  // Runs an op on the calling thread, helped by the pool. Many threads may call at once.
  virtual void run(const Op& op) = 0;
  // Runs a short op of one step on the calling thread alone.
  virtual void run_alone(const Op& op) = 0;

  // How many threads one call may use.
  [[nodiscard]] virtual int threads() const = 0;
  // Calls task(0) to task(count - 1), at the same time as far as threads are free, and returns when all have ended.
  // Then it rethrows the first exception of a task. A task may block, but never on another task.
  virtual void parallel(int count, FunctionRef<void(int)> task) = 0;

 protected:
  ~Host() = default;
};

}  // namespace kl
