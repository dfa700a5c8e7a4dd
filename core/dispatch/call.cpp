#include "core/dispatch/call.h"
#include "core/base/cancel.h"
#include "core/base/errors.h"
#include "core/base/log.h"

namespace kl {

// Kernels' messages go to callbacks, so they are delivered only once the call holds nothing.
Call::~Call() {
  submission_.drop_operands();
  if (submission_.awaited() != nullptr) submission_.awaited()->deliver_log();
}

Choice Call::run_between_devices(const CopyOp& op) {
  const Choice choice = choose(
      [&] { return placement_.choose({.bytes = submission_.bytes(), .most = {}, .likely = [] { return Effort{}; }}); });
  submission_.require_reached_by(*choice.device);
  stop_if_cancelled();
  if (!plan_only_) submission_.run_copy(op, queue_on(*choice.device), Finish::kWhenItCan);
  return choice;
}

void Call::run_directly(Device& device, FunctionRef<void()> work) {
  if (queue_)
    require(&queue_->device() == &device, "queue belongs to ", queue_->device().id(), ", but the call runs on ",
            device.id());
  submission_.require_all_on(device);
  stop_if_cancelled();
  submission_.run_directly(device, queue_ || submission_.has_buffers() ? queue_on(device) : nullptr, work);
}

Choice Call::choose(FunctionRef<Choice()> on_host_memory) const {
  if (queue_) return {.device = &queue_->device(), .reason = KL_REASON_QUEUE};
  if (submission_.has_buffers()) return {.device = &submission_.device_of_data(), .reason = KL_REASON_DATA};
  const Choice choice = on_host_memory();
  log(KL_LOG_DEBUG, name_, " of ", submission_.bytes(), " bytes ", plan_only_ ? "would run" : "runs", " on ",
      choice.device->id(), ": ", reason_text(choice.reason));
  return choice;
}

// Calls on host memory alone need no order on the CPU, so callers on many threads do not wait for each other.
Queue* Call::queue_on(Device& device) const {
  if (queue_) return queue_.get();
  return submission_.has_buffers() || device.is_gpu() ? device.default_queue().get() : nullptr;
}

Queue* Call::queue_before_placing() const {
  Queue* queue = queue_ ? queue_.get() : submission_.has_buffers() ? submission_.queue_of_data() : nullptr;
  if (queue != nullptr) submission_.require_all_on(queue->device());
  return queue;
}

Choice Call::run_on(const Choice& choice, FunctionRef<void(Queue*)> submit) {
  submission_.require_all_on(*choice.device);
  stop_if_cancelled();
  if (plan_only_) return choice;
  try {
    submit(queue_on(*choice.device));
    return choice;
  } catch (const Error& error) {
    const bool spoilt_input = overwrites_input_ && submission_.staged_writes();
    if (choice.reason != KL_REASON_GPU_FASTER || error.status != KL_OUT_OF_MEMORY || spoilt_input) throw;
    log(KL_LOG_DEBUG, name_, " runs on cpu instead: ", error.message);
  }
  // The caller did not ask for the GPU, so its being full is no error. All that the call holds is a workspace there.
  submission_.drop_operands();
  submit(nullptr);
  return {.device = &placement_.host(), .reason = KL_REASON_GPU_UNUSABLE};
}

}  // namespace kl
