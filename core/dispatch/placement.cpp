#include "core/dispatch/placement.h"

#include <algorithm>
#include <string>

#include "core/base/errors.h"
#include "core/base/log.h"

namespace kl {
namespace {

// The costs that a GPU adds to a call on host memory. They are fitted to the benchmark's `placement` row.
constexpr double kCudaStartSeconds = 0.5;
constexpr double kRoundTripSeconds = 60e-6;
constexpr double kBytesPerSecondPerThread = 6e9;
constexpr double kBusBytesPerSecond = 24e9;
// The first so many cross before a second thread would help.
constexpr double kBytesOfOneThread = 1 << 20;

// Of those that are not lost, the first that has started, or else the first.
Device* readiest_gpu(const GpuList& found) {
  Device* first = nullptr;
  for (const Gpu& gpu : found.gpus) {
    if (gpu.device == nullptr || !gpu.device->healthy()) continue;
    if (gpu.device->warm()) return gpu.device;
    if (first == nullptr) first = gpu.device;
  }
  return first;
}

}  // namespace

const char* reason_text(int32_t reason) {
  switch (reason) {
    case KL_REASON_QUEUE:
      return "the caller named the queue";
    case KL_REASON_DATA:
      return "the buffers live there";
    case KL_REASON_SETTING:
      return "the device setting names it";
    case KL_REASON_CPU_FASTER:
      return "the CPU ends sooner than the data could go to a GPU and back";
    case KL_REASON_GPU_FASTER:
      return "the GPU ends sooner, transfers included";
    case KL_REASON_GPU_COLD:
      return "the CPU ends sooner than CUDA would start";
    case KL_REASON_NO_GPU:
      return "no GPU can be used";
    case KL_REASON_NEEDS_GPU:
      return "a user's kernel goes to a GPU if there is one";
    case KL_REASON_GPU_UNUSABLE:
      return "the GPU would end sooner, but is busy or full";
    default:
      return "unknown reason";
  }
}

Device* Placement::first_gpu() const {
  for (const Gpu& gpu : gpus_.list().gpus) {
    if (gpu.device != nullptr) return gpu.device;
  }
  return nullptr;
}

Device* Placement::first_free_gpu() const {
  for (const Gpu& gpu : gpus_.list().gpus) {
    if (gpu.device == nullptr) continue;
    const std::string& why = gpu.device->why_busy();
    if (why.empty()) return gpu.device;
    log(KL_LOG_DEBUG, gpu.device->id(), " is passed over: ", why);
  }
  return nullptr;
}

Device& Placement::gpu_numbered(int ordinal) const {
  const GpuList& found = gpus_.list();
  if (ordinal < 0 && first_gpu() != nullptr) return *first_gpu();
  const std::string id = ordinal < 0 ? "cuda" : text("cuda:", ordinal);
  if (found.gpus.empty())
    throw Error(KL_DEVICE_UNAVAILABLE, text(id, " is unavailable: ", found.why_none), found.cuda_code);
  if (ordinal >= std::ssize(found.gpus)) {
    fail(KL_DEVICE_UNAVAILABLE, id, " is unavailable: the last GPU here is cuda:", found.gpus.size() - 1);
  }
  const Gpu& gpu = found.gpus[std::max(ordinal, 0)];
  if (gpu.device == nullptr) fail(KL_DEVICE_UNAVAILABLE, id, " is unavailable: ", gpu.why_not);
  return *gpu.device;
}

// For an op that computes far more than it moves.
Choice Placement::weigh(const Demand& demand) const {
  const auto threads = static_cast<double>(host_.threads());
  const auto bytes = static_cast<double>(demand.bytes);
  const double transfer_seconds = kRoundTripSeconds + (std::min(bytes, kBytesOfOneThread) / kBytesPerSecondPerThread) +
                                  (bytes / std::min(threads * kBytesPerSecondPerThread, kBusBytesPerSecond));
  const auto on_cpu = [&, flops = host_.flops() / threads](const Effort& effort) {
    return effort.start_seconds +
           (((effort.cpu_flops / flops) + effort.core_seconds) / std::min(threads, effort.most_threads));
  };
  const Effort effort = on_cpu(demand.most) < transfer_seconds ? demand.most : demand.likely();
  const double cpu_seconds = on_cpu(effort);
  if (cpu_seconds < transfer_seconds) return {.device = &host_, .reason = KL_REASON_CPU_FASTER};

  // Even asking for the GPUs loads the driver, which is a good part of the start.
  const bool worth_starting = cpu_seconds > kCudaStartSeconds;
  if (!worth_starting && !gpus_.started()) return {.device = &host_, .reason = KL_REASON_GPU_COLD};
  Device* gpu = gpus_.inherited() ? nullptr : readiest_gpu(gpus_.list());
  if (gpu == nullptr) return {.device = &host_, .reason = KL_REASON_NO_GPU};
  if (!worth_starting && !gpu->warm()) return {.device = &host_, .reason = KL_REASON_GPU_COLD};
  if (cpu_seconds < transfer_seconds + (effort.gpu_flops / gpu->flops() / (effort.in_f64 ? 1 : gpu->f64_slowdown()))) {
    return {.device = &host_, .reason = KL_REASON_CPU_FASTER};
  }
  if (!gpu->why_busy().empty()) gpu = first_free_gpu();
  if (gpu == nullptr || !gpu->healthy()) return {.device = &host_, .reason = KL_REASON_GPU_UNUSABLE};
  return {.device = gpu, .reason = KL_REASON_GPU_FASTER};
}

Device& Placement::device_named(DeviceName name) const {
  if (name.kind == DeviceName::Kind::kAuto) name = settings().device;
  if (name.kind == DeviceName::Kind::kCuda) return gpu_numbered(name.ordinal);
  Device* gpu = name.kind == DeviceName::Kind::kAuto && !gpus_.inherited() ? first_free_gpu() : nullptr;
  return gpu != nullptr ? *gpu : host_;
}

Choice Placement::choose(const Demand& demand) const {
  const DeviceName named = settings().device;
  if (named.kind != DeviceName::Kind::kAuto) return {.device = &device_named(named), .reason = KL_REASON_SETTING};
  if (!demand.most.is_none()) return weigh(demand);
  // To reach a GPU the CPU would have to read all the data anyway, which is all that the op costs it.
  return {.device = &host_, .reason = KL_REASON_CPU_FASTER};
}

Choice Placement::choose_for_users_code(bool has_cpu_form) const {
  const DeviceName named = settings().device;
  if (named.kind != DeviceName::Kind::kAuto) return {.device = &device_named(named), .reason = KL_REASON_SETTING};
  const bool inherited = has_cpu_form && gpus_.inherited();
  Device* free = inherited ? nullptr : first_free_gpu();
  if (free == nullptr && has_cpu_form)
    return {.device = &host_,
            .reason = inherited || first_gpu() == nullptr ? KL_REASON_NO_GPU : KL_REASON_GPU_UNUSABLE};
  return {.device = free != nullptr ? free : &gpu_numbered(-1), .reason = KL_REASON_NEEDS_GPU};
}

}  // namespace kl
