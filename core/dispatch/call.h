// One call of an op: chooses where it runs, checks its buffers against that device, and submits it.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include "core/base/cancel.h"
#include "core/base/function_ref.h"
#include "core/dispatch/placement.h"
#include "core/runtime/submission.h"

namespace kl {

class Call {
 public:
  // `name` is static. `queue` may be null. With `plan_only` nothing runs.
  Call(const char* name, Placement placement, std::shared_ptr<Queue> queue, bool plan_only)
      : name_(name),
        placement_(placement),
        queue_(std::move(queue)),
        plan_only_(plan_only),
        submission_(name, placement.host()) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // Every view of the op is added first.
  View add(Operand operand, Access access) { return submission_.add(std::move(operand), access); }
  void writes_only(const View& part) { submission_.writes_only(part); }
  void depend_on(std::shared_ptr<void> object) { submission_.depend_on(std::move(object)); }

  // Each returns where the op ran, and why.
  template <class Checked>
  Choice run(const Checked& op) {
    const auto likely = [&] {
      if constexpr (requires { likely_flops(op); }) {
        return effort_of(op, likely_flops(op));
      } else {
        return effort_of(op, cost(op).flops);
      }
    };
    const Choice choice = choose([&] {
      return placement_.choose({.bytes = submission_.bytes(), .most = effort_of(op, cost(op).flops), .likely = likely});
    });
    if constexpr (requires { overwrites_input(op); }) overwrites_input_ = overwrites_input(op);
    return run_on(choice, [&](Queue* queue) { submission_.run(op, queue); });
  }
  // See Submission. Nothing if the op has not run.
  template <class Checked>
  std::optional<Choice> try_run_checking(const Checked& op) {
    Queue* queue = plan_only_ ? nullptr : queue_before_placing();
    stop_if_cancelled();
    if (queue == nullptr || !submission_.try_run_checking(op, *queue)) return std::nullopt;
    return Choice{.device = &queue->device(), .reason = queue_ ? KL_REASON_QUEUE : KL_REASON_DATA};
  }
  // For a user's code, which is ready only once its device is known. `make` takes that Device and returns the op.
  template <class Make>
  Choice run_users_code(bool has_cpu_form, const Make& make) {
    const Choice choice = choose([&] { return placement_.choose_for_users_code(has_cpu_form); });
    const auto op = make(*choice.device);
    // It may use its program's variables, so even on host memory it is in a queue's order.
    if (!choice.device->is_gpu()) submission_.may_write_anything();
    // A fault is then the launch's own error.
    const Finish finish =
        op.function != nullptr && op.function->is_debug ? Finish::kBeforeReturning : Finish::kWhenItCan;
    return run_on(choice, [&](Queue* queue) {
      submission_.run(op, queue != nullptr ? queue : choice.device->default_queue().get(), finish);
    });
  }
  // Unlike any other op, a copy may have buffers of two devices.
  Choice run_between_devices(const CopyOp& op);
  // Runs an op on one of the call's inputs, and waits for the i64 that it gives. So data can be checked before the call
  // writes anything. `make` takes the view and the address of the answer, which starts as 0.
  template <class Make>
  int64_t ask(Operand input, const Make& make) {
    int64_t answer = 0;
    Submission question(name_, placement_.host());
    const auto op = make(question.add(std::move(input), Access::kRead), &answer);
    question.add({.view = contiguous_view(&answer, {KL_I64}, {}, Space::kHost)}, Access::kWrite);
    question.run(op, queue_before_placing());
    return answer;
  }
  // For work that has its own device and queues, and is over when it returns. It begins after the call's queue.
  void run_directly(Device& device, FunctionRef<void()> work);

 private:
  // The caller's queue decides, or else the buffers, or else `on_host_memory`.
  [[nodiscard]] Choice choose(FunctionRef<Choice()> on_host_memory) const;
  [[nodiscard]] Queue* queue_on(Device& device) const;
  // Null where the call has neither a queue nor buffers.
  [[nodiscard]] Queue* queue_before_placing() const;
  Choice run_on(const Choice& choice, FunctionRef<void(Queue*)> submit);

  const char* name_;
  Placement placement_;
  std::shared_ptr<Queue> queue_;
  bool plan_only_;
  bool overwrites_input_ = false;
  Submission submission_;
};

}  // namespace kl
