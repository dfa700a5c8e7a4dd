// Which device a name means, and which one runs a call on host memory.
#pragma once

#include <cstdint>
#include "core/base/function_ref.h"
#include "core/base/settings.h"
#include "core/dispatch/effort.h"
#include "core/runtime/device.h"
#include "core/runtime/gpu_backend.h"

namespace kl {

struct Choice {
  Device* device;
  int32_t reason;  // A KL_REASON.
};
const char* reason_text(int32_t reason);

// What a call on host memory would take.
struct Demand {
  int64_t bytes;  // Those that would cross the bus.
  Effort most;
  FunctionRef<Effort()> likely;  // Asked only if `most` leaves the choice open.
};

class Placement {
 public:
  Placement(Host& host, GpuBackend& gpus) : host_(host), gpus_(gpus) {}

  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] Device& device_named(DeviceName name) const;
  [[nodiscard]] Choice choose(const Demand& demand) const;
  // Nothing is known of its cost, so it goes to a GPU if one can be used.
  [[nodiscard]] Choice choose_for_users_code(bool has_cpu_form) const;

 private:
  [[nodiscard]] Device* first_gpu() const;
  // The first whose context can be made. The others' reasons go to the log.
  [[nodiscard]] Device* first_free_gpu() const;
  [[nodiscard]] Device& gpu_numbered(int ordinal) const;
  [[nodiscard]] Choice weigh(const Demand& demand) const;

  Host& host_;
  GpuBackend& gpus_;
};

}  // namespace kl
