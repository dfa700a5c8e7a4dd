// What every op's export does: look up its handles, make the call, and report where it ran.
#pragma once

#include <kernlet.h>
#include <memory>
#include <optional>
#include <utility>
#include "capi/arguments.h"
#include "core/dispatch/call.h"
#include "core/ops/launch/launch.h"
#include "core/runtime/operand.h"

namespace kl {

Operand operand_of(const kl_view* view, const char* name, Access access);

class Request {
 public:
  // `operation` is static.
  Request(const char* operation, kl_queue queue, kl_call* report);

  View input(const kl_view* view, const char* name) {
    return call_.add(operand_of(view, name, Access::kRead), Access::kRead);
  }
  View output(const kl_view* view, const char* name) {
    return call_.add(operand_of(view, name, Access::kWrite), Access::kWrite);
  }
  // An array for a user's kernel, which may write it unless it is read-only.
  Argument argument(const kl_view* view, const char* name);
  // An image that it samples.
  Argument argument(const kl_view* view, const kl_sampler& sampler, const char* name);
  // The name of one of those that a kernel may not expect, being a buffer's and not row-major. Otherwise null.
  [[nodiscard]] const char* strided_argument() const { return strided_argument_; }

  // See Call.
  void depend_on(std::shared_ptr<void> object) { call_.depend_on(std::move(object)); }
  template <class Checked>
  void run(const Checked& op) {
    report(call_.run(op));
  }
  template <class Checked>
  bool try_run_checking(const Checked& op) {
    const auto choice = call_.try_run_checking(op);
    if (choice) report(*choice);
    return choice.has_value();
  }
  template <class Make>
  void run_users_code(bool has_cpu_form, const Make& make) {
    report(call_.run_users_code(has_cpu_form, make));
  }
  void run_between_devices(const CopyOp& op) { report(call_.run_between_devices(op)); }
  template <class Make>
  int64_t ask(const kl_view* view, const char* name, const Make& make) {
    return call_.ask(operand_of(view, name, Access::kRead), make);
  }
  void writes_only(const View& part) { call_.writes_only(part); }
  [[nodiscard]] bool plan_only() const { return flags_ == KL_CALL_PLAN_ONLY; }
  void run_directly(Device& device, FunctionRef<void()> work) { call_.run_directly(device, work); }

 private:
  Request(const char* operation, std::shared_ptr<Queue> queue, kl_call* report);
  void report(const Choice& choice) const;

  std::optional<OutStruct<kl_call>> report_;
  uint32_t flags_;
  const char* strided_argument_ = nullptr;
  Call call_;
};

}  // namespace kl
