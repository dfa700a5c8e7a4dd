// One GPU: its properties and its memory.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>

#include "core/runtime/device.h"
#include "cuda/driver/context.h"
#include "cuda/driver/gpu_facts.h"
#include "cuda/driver/idle_pool.h"
#include "cuda/driver/kernel_cache.h"
#include "cuda/driver/workspace.h"

namespace kl::cuda {

// Queues and modules are built on this, so making them is left to a subclass in gpu_list.cpp.
class CudaDevice : public Device {
 public:
  explicit CudaDevice(GpuFacts facts);

  [[nodiscard]] const GpuFacts& facts() const { return facts_; }
  // Those that the card needs, and those that the `gpu_paths` setting forces.
  [[nodiscard]] GpuPaths paths() const { return facts_.paths | lenient_settings().gpu_paths; }
  KernelCache& kernels() { return kernels_; }
  Context& context() { return context_; }
  IdlePool<Workspace>& workspaces() { return workspaces_; }
  IdlePool<std::byte*>& result_slots() { return result_slots_; }

  [[nodiscard]] kl_device_info info() const override;
  [[nodiscard]] double flops() const override;
  [[nodiscard]] double f64_slowdown() const override { return facts_.f64_slowdown; }
  [[nodiscard]] bool warm() const override { return context_.active(); }
  [[nodiscard]] bool healthy() const override { return !context_.lost(); }

  void start() override { context_.handle(); }
  void* allocate(Space space, int64_t bytes) override;
  void deallocate(Space space, void* data) noexcept override;
  [[nodiscard]] int64_t free_bytes(Space space) override;
  void check_foreign(Space space, void* data, int64_t bytes) override;
  bool reaches(Device& peer) override;

 private:
  GpuFacts facts_;
  Context context_;
  KernelCache kernels_{facts_.architecture};
  IdlePool<Workspace> workspaces_;
  IdlePool<std::byte*> result_slots_;
  mutable std::atomic<double> flops_{0};
};

}  // namespace kl::cuda
