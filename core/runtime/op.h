// A piece of work for a queue, of a type that the runtime does not know.
//
// An op is a plain struct whose arguments have been checked, and whose output is not empty. These functions of it are
// found by overloading:
//
//   Cost cost(const X&)                       required
//   arrays_of(X&)                             its views as OpArrays, so that a GPU can be given whole copies of them
//   stage(const X&, const Stager&)            or else how a GPU runs it on host memory, such as in tiles
//   steps(const X&, Submit)                   for an op that is made of others, and has no kernel of its own
//   int64_t workspace_bytes(const X&, room)   device memory that it takes, out of what `memory_limit` leaves; its
//                                             member `workspace` gets the bytes
//   gpu_workspace_bytes(const X&, room)       the same, for an op whose CPU kernel finds its own memory
//   bool needs_host(const X&)                 whether the host works between its steps, so that a GPU must stage it
//   bool halves(const X&, Submit)             submits it as two smaller ops, for a GPU with a watchdog
//   bool overwrites_input(const X&)           whether it could not be run again once it has written
//   double likely_flops(const X&)             a slower and closer estimate, where the cost is a worst case
#pragma once

#include <initializer_list>
#include <memory>
#include <type_traits>
#include "core/array/view.h"
#include "core/base/function_ref.h"

namespace kl {

// What an op asks of a device, roughly. It decides where a call on host memory runs, and whether a queue's thread is
// worth waking.
struct Cost {
  double bytes = 0;  // Loaded and stored, an element that is used again counting again.
  // The most double-precision operations that it may take, leaving out those that hide behind one pass over the data.
  // If the GPU that they were sent to turns out to be full, the op runs again on the CPU.
  double flops = 0;
  double pinned_bytes = 0;  // The part of `bytes` that is in pinned memory, and so crosses the bus.
};

// Work of up to so many is over sooner than another thread would wake.
inline constexpr double kTinyFlops = 64 << 10;

// Of touching each element of these views once.
inline Cost cost_of_touching(std::initializer_list<const View*> views) {
  Cost total;
  for (const View* view : views) {
    const double bytes = static_cast<double>(view->count()) * static_cast<double>(view->dtype.bytes());
    total.bytes += bytes;
    if (view->space == Space::kPinned) total.pinned_bytes += bytes;
  }
  return total;
}

class Op;
using Submit = FunctionRef<void(const Op&)>;

// By default an op cannot be cut.
template <class Checked>
bool halves(const Checked& /*op*/, Submit /*submit*/) {
  return false;
}

// One of an op's views, and what its kernels do with it.
struct OpArray {
  View* view;
  bool read = false;
  bool written = false;
  // Each element is stored about once and without atomics, so a small array may be written straight to pinned memory.
  bool plain_stores = false;

  static OpArray input(View& view) { return {.view = &view, .read = true}; }
  static OpArray output(View& view) { return {.view = &view, .written = true, .plain_stores = true}; }
  static OpArray updated(View& view) { return {.view = &view, .read = true, .written = true}; }
  static OpArray scratched(View& view) { return {.view = &view, .written = true}; }
};

// Refers to an op, which outlives it.
class Op {
 public:
  template <class Checked>
    requires(!std::is_same_v<Checked, Op>)
  Op(const Checked& op)  // NOLINT(google-explicit-constructor): stands in for the op
      : data_(&op), methods_(&kMethodsOf<Checked>) {}

  // Null if it is of another type. A declaration of the type is enough.
  template <class Checked>
  [[nodiscard]] const Checked* as() const {
    return methods_->tag == &tag_of<Checked> ? static_cast<const Checked*>(data_) : nullptr;
  }
  [[nodiscard]] Cost estimate() const { return methods_->estimate(data_); }
  [[nodiscard]] bool in_halves(Submit submit) const { return methods_->in_halves(data_, submit); }
  // The CPU runs each step before `submit` returns. A GPU only queues it.
  void in_steps(Submit submit) const { methods_->in_steps(data_, submit); }
  // A copy of the op itself, for work that runs after its call has returned.
  [[nodiscard]] std::shared_ptr<const Op> clone() const { return methods_->clone(data_); }

 private:
  struct Methods {
    const char* tag;
    Cost (*estimate)(const void* data);
    bool (*in_halves)(const void* data, Submit submit);
    void (*in_steps)(const void* data, Submit submit);
    std::shared_ptr<const Op> (*clone)(const void* data);
  };

  template <class Checked>
  static std::shared_ptr<const Op> clone_of(const void* data) {
    struct Owned {
      explicit Owned(const Checked& original) : checked(original) {}
      Checked checked;
      Op op{checked};
    };
    const auto owned = std::make_shared<Owned>(*static_cast<const Checked*>(data));
    return {owned, &owned->op};
  }

  // Only its address matters. It is not const, so that the linker cannot merge two of them.
  template <class Checked>
  static inline char tag_of = 0;
  template <class Checked>
  static constexpr Methods kMethodsOf = {
      .tag = &tag_of<Checked>,
      .estimate = [](const void* data) { return cost(*static_cast<const Checked*>(data)); },
      .in_halves = [](const void* data, Submit submit) { return halves(*static_cast<const Checked*>(data), submit); },
      .in_steps = [](const void* data, Submit submit) { steps(*static_cast<const Checked*>(data), submit); },
      .clone = clone_of<Checked>};

  const void* data_;
  const Methods* methods_;
};

// By default an op is one step: itself.
template <class Checked>
void steps(const Checked& op, Submit submit) {
  submit(op);
}

}  // namespace kl
