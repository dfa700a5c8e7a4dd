// Runs one checked op: on the right queue, with its memory kept alive, and with host views staged for a GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/function_ref.h"
#include "core/runtime/device.h"
#include "core/runtime/operand.h"
#include "core/runtime/queue.h"
#include "core/runtime/staging.h"

namespace kl {

class Submission {
 public:
  // `name` is static, and labels the call in the profile.
  Submission(const char* name, Host& host) : name_(name), host_(host), effects_(name) {}

  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  ~Submission() { drop_operands(); }

  // Every view of the op is added first.
  View add(Operand operand, Access access);
  // Narrows the one output, which was added last, to a part of it.
  void writes_only(const View& part) {
    effects_.narrow_last(part);
    outputs_empty_ = part.count() == 0;
  }
  void may_write_anything() { effects_.may_write_anything(); }
  // Something else that the op needs, such as a user's code. A captured graph keeps it alive.
  void depend_on(std::shared_ptr<void> object) { dependency_ = std::move(object); }

  [[nodiscard]] bool has_buffers() const { return !buffers_.empty(); }
  [[nodiscard]] int64_t bytes() const { return bytes_; }
  // The device whose default queue serves a call with buffers: the last whose own memory it touches, if that is a GPU.
  [[nodiscard]] Device& device_of_data() const;
  [[nodiscard]] Queue* queue_of_data() const { return device_of_data().default_queue().get(); }

  // The first is the rule for every op but a copy.
  void require_all_on(const Device& device) const;
  void require_reached_by(const Device& device) const;

  // A null queue means the CPU, in no order with other work.
  template <class Checked>
  void run(const Checked& op, Queue* queue, Finish finish = Finish::kWhenItCan) {
    if (has_nothing_to_write()) return;
    const auto start = [&](const Checked& ready) {
      if constexpr (requires { needs_host(ready); }) touches_host_ |= needs_host(ready);
      run_op(ready, queue, finish, [&](const Stager& stager) { stage(ready, stager); });
    };
    if constexpr (requires { workspace_bytes(op, 0); }) {
      Checked equipped = op;
      equipped.workspace = add_workspace(workspace_bytes(op, room_on(queue)), queue);
      start(equipped);
    } else if constexpr (requires { gpu_workspace_bytes(op, 0); }) {
      const bool on_gpu = queue != nullptr && queue->device().is_gpu();
      const int64_t bytes = on_gpu ? gpu_workspace_bytes(op, room_on(queue)) : 0;
      if (bytes == 0) return start(op);
      Checked equipped = op;
      equipped.workspace = add_workspace(bytes, queue);
      start(equipped);
    } else {
      start(op);
    }
  }
  // For an op with a `first_outside`, whose indices have not been checked. A GPU is given the check and the op
  // together, so it does not stand idle while the host hears the answer. Returns false if nothing was written, since an
  // index is out of range or the op cannot run so.
  template <class Checked>
  bool try_run_checking(Checked op, Queue& queue) {
    if (has_nothing_to_write() || has_host_view_ || touches_host_ || !queue.device().is_gpu() || queue.capturing())
      return false;
    if constexpr (requires { gpu_workspace_bytes(op, 0); }) {
      const int64_t bytes = gpu_workspace_bytes(op, room_on(&queue));
      if (bytes == 0) return false;
      op.workspace = add_workspace(bytes, &queue);
    }
    return run_checking(queue, [&](std::byte* answer) {
      op.first_outside = reinterpret_cast<int64_t*>(answer);
      queue.enqueue(op);
    });
  }
  // As `run`, for a copy, whose buffers may be of two devices.
  void run_copy(const CopyOp& op, Queue* queue, Finish finish);
  // Waits for `earlier`, which may be null, and then does work that is over when it returns.
  void run_directly(const Device& device, Queue* earlier, FunctionRef<void()> work);

  // Drops the operands, which may run a user's release callback.
  void drop_operands() noexcept;
  // The queue that the call has waited for, if any.
  [[nodiscard]] Queue* awaited() const { return awaited_; }
  // Whether a GPU has begun to return its results to the host's arrays.
  [[nodiscard]] bool staged_writes() const { return staged_writes_; }

 private:
  struct Pinned {
    StoragePin pin;
    const char* name;
  };

  [[nodiscard]] bool has_nothing_to_write() const { return has_output_ && outputs_empty_; }
  [[nodiscard]] int64_t room_on(const Queue* queue) const;
  // Bytes on the queue's device, which last as long as the op's work.
  View add_workspace(int64_t bytes, Queue* queue);
  // `staged` runs in place of the op unless the device can address every view.
  void run_op(const Op& op, Queue* queue, Finish finish, FunctionRef<void(const Stager&)> staged);
  bool run_checking(Queue& queue, FunctionRef<void(std::byte*)> enqueue);
  void capture(const Op& op, Queue& queue, Finish finish);

  const char* name_;
  Host& host_;
  std::vector<Pinned> buffers_;
  Effects effects_;
  std::shared_ptr<void> dependency_;
  Queue* awaited_ = nullptr;
  int64_t bytes_ = 0;
  bool touches_host_ = false;  // Ordinary host memory, which a GPU cannot address.
  bool has_host_view_ = false;
  bool staged_writes_ = false;
  bool has_output_ = false;
  bool outputs_empty_ = true;
};

}  // namespace kl
