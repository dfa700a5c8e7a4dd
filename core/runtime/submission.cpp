#include "core/runtime/submission.h"

#include <algorithm>
#include <utility>

#include "core/base/cancel.h"
#include "core/base/errors.h"
#include "core/base/scope_exit.h"
#include "core/runtime/peer_copy.h"
#include "core/runtime/profile.h"

namespace kl {
namespace {

const char* direction(const CopyOp& op, const char* otherwise) {
  if ((op.from.space == Space::kGpu) == (op.to.space == Space::kGpu)) return otherwise;
  return op.to.space == Space::kGpu ? "upload" : "download";
}

}  // namespace

View Submission::add(Operand operand, Access access) {
  const int64_t bytes = distinct_part(operand.view).bytes();
  bytes_ += bytes;
  touches_host_ |= operand.view.space == Space::kHost;
  if (access == Access::kWrite) {
    has_output_ = true;
    outputs_empty_ &= bytes == 0;
  }
  if (const Storage* storage = operand.pin.storage(); storage == nullptr) {
    has_host_view_ = true;
    effects_.add(operand.view, access, nullptr, true);
  } else {
    effects_.add(operand.view, access, storage->failed_writes(), storage->exposed());
    if (buffers_.empty()) buffers_.reserve(4);
    buffers_.push_back({.pin = std::move(operand.pin), .name = operand.view.name});
  }
  return operand.view;
}

void Submission::drop_operands() noexcept {
  // The callback may grow any of these buffers, which waits until no call counts as writing it.
  for (Pinned& buffer : buffers_) buffer.pin.allow_moving();
  buffers_.clear();
}

Device& Submission::device_of_data() const {
  const Storage* best = buffers_.front().pin.storage();
  for (const Pinned& buffer : buffers_) {
    if (buffer.pin.storage()->space() >= best->space()) best = buffer.pin.storage();
  }
  return best->device();
}

void Submission::require_all_on(const Device& device) const {
  for (const Pinned& buffer : buffers_) {
    const Device& owner = buffer.pin.storage()->device();
    require(&owner == &device, buffer.name, " is on the device ", owner.id(), ", but the call runs on ", device.id());
  }
}

void Submission::require_reached_by(const Device& device) const {
  const auto in_gpu = [](const Pinned& buffer) { return buffer.pin.storage()->space() == Space::kGpu; };
  const auto ours = [&](const Pinned& buffer) { return in_gpu(buffer) && &buffer.pin.storage()->device() == &device; };
  const auto other = std::ranges::find_if(buffers_, in_gpu);
  if (other != buffers_.end() && std::ranges::none_of(buffers_, ours)) {
    fail(KL_INVALID_ARGUMENT, other->name, " is on the device ", other->pin.storage()->device().id(),
         ", but the queue belongs to ", device.id());
  }
}

int64_t Submission::room_on(const Queue* queue) const {
  Device& device = queue == nullptr ? host_ : queue->device();
  return device.pool(device.own_space()).room();
}

View Submission::add_workspace(int64_t bytes, Queue* queue) {
  Device& device = queue == nullptr ? host_ : queue->device();
  auto storage = std::make_shared<Storage>(device, device.own_space(), bytes, queue);
  const View view = byte_view(storage->data(), bytes, storage->space());
  buffers_.push_back({.pin = StoragePin(std::move(storage)), .name = "workspace"});
  return view;
}

void Submission::run_op(const Op& op, Queue* queue, Finish finish, FunctionRef<void(const Stager&)> staged) {
  if (has_host_view_) finish = Finish::kBeforeReturning;
  if (queue != nullptr && queue->capturing()) return capture(op, *queue, finish);
  if (queue == nullptr) return run_directly(host_, nullptr, [&] { host_.run(op); });
  const ProfileScope measure(name_, queue->device(), queue, bytes_);
  for (const Pinned& buffer : buffers_) buffer.pin.storage()->use_on(*queue);
  const bool needs_staging = touches_host_ && queue->device().is_gpu();
  if (needs_staging || finish == Finish::kBeforeReturning) awaited_ = queue;
  if (!needs_staging) return queue->submit(op, effects_, finish);
  // A call that is cancelled while earlier work runs has spoilt nothing yet.
  if (effects_.writes_buffer() && can_be_cancelled()) queue->wait_or_cancel();
  const Stager stager(*queue, host_);
  const ScopeExit note([&] { staged_writes_ = stager.has_written(); });
  effects_.run([&] { staged(stager); });
}

bool Submission::run_checking(Queue& queue, FunctionRef<void(std::byte*)> enqueue) {
  const ProfileScope measure(name_, queue.device(), &queue, bytes_);
  for (const Pinned& buffer : buffers_) buffer.pin.storage()->use_on(queue);
  return effects_.try_run([&] { return static_cast<int64_t>(queue.fetch_word(enqueue)) < 0; });
}

void Submission::run_directly(const Device& device, Queue* earlier, FunctionRef<void()> work) {
  awaited_ = earlier;
  if (earlier != nullptr) earlier->wait_or_cancel();
  const ProfileScope measure(name_, device, nullptr, bytes_);
  for (const Pinned& buffer : buffers_) buffer.pin.storage()->use_directly();
  effects_.run(work);
}

void Submission::capture(const Op& op, Queue& queue, Finish finish) {
  if (touches_host_ || finish == Finish::kBeforeReturning) {
    fail(KL_UNSUPPORTED, "a graph is being captured on the queue's stream, and this call would have to wait for its ",
         "result; only an op on buffers of that GPU can be captured");
  }
  effects_.require_sound_inputs();
  struct Needs {
    std::vector<StoragePin> pins;
    std::shared_ptr<void> dependency;
  };
  const auto needs = std::make_shared<Needs>();
  needs->dependency = dependency_;
  for (const Pinned& buffer : buffers_) {
    buffer.pin.storage()->use_directly();
    needs->pins.push_back(buffer.pin.for_lease());
  }
  queue.capture(op, needs);
}

void Submission::run_copy(const CopyOp& op, Queue* queue, Finish finish) {
  name_ = direction(op, name_);
  const auto is_foreign = [&](const Pinned& buffer) {
    return queue != nullptr && &buffer.pin.storage()->device() != &queue->device();
  };
  const auto foreign = std::ranges::find_if(buffers_, is_foreign);
  if (foreign == buffers_.end() || outputs_empty_) {
    run(op, queue, finish);
    return;
  }

  Storage& storage = *foreign->pin.storage();
  Queue& other = *storage.device().default_queue();
  if (queue == queue->device().default_queue().get()) other.wait_or_cancel();
  if (storage.space() != Space::kGpu) {
    run(op, queue, Finish::kBeforeReturning);
    return;
  }
  const ProfileScope measure(name_, queue->device(), nullptr, bytes_);
  for (const Pinned& buffer : buffers_) {
    buffer.pin.storage()->use_directly();
    for (Queue* user : {queue, &other}) buffer.pin.storage()->use_on(*user);
  }
  queue->wait_or_cancel();
  const bool source_is_foreign = foreign == buffers_.begin();
  effects_.run([&] { copy_across(op, source_is_foreign ? other : *queue, source_is_foreign ? *queue : other); });
}

}  // namespace kl
