#include "core/runtime/effects.h"

#include <utility>

#include "core/array/overlap.h"
#include "core/base/attempt.h"

namespace kl {

void Effects::add(const View& view, Access access, std::shared_ptr<FailedWrites> failures, bool exposed) {
  if (uses_.empty()) uses_.reserve(4);
  uses_.push_back({.view = view, .access = access, .failures = std::move(failures), .promise = {}});
  writes_buffer_ |= uses_.back().writes_buffer();
  writes_exposed_buffer_ |= uses_.back().writes_buffer() && exposed;
}

bool Effects::conflicts_with(const Effects& other) const {
  if (writes_anything_ || other.writes_anything_) return true;
  for (const Use& ours : uses_) {
    for (const Use& theirs : other.uses_) {
      const bool writes = ours.access == Access::kWrite || theirs.access == Access::kWrite;
      if (writes && overlap(ours.view, theirs.view) != Overlap::kNo) return true;
    }
  }
  return false;
}

void Effects::require_sound_inputs() const {
  for (const Use& use : uses_) {
    if (use.failures && use.access == Access::kRead) use.failures->require_sound(use.view);
  }
}

void Effects::promise_outputs() {
  for (Use& use : uses_) {
    if (use.writes_buffer() && !use.promise) use.promise = use.failures->promise(use.view, op_);
  }
}

void Effects::run(FunctionRef<void()> work) {
  try_run([&] {
    work();
    return true;
  });
}

bool Effects::try_run(FunctionRef<bool()> work) {
  require_sound_inputs();
  try {
    if (!work()) return false;
  } catch (...) {
    attempt([&] { promise_outputs(); });
    settle(std::current_exception());
    throw;
  }
  for (const Use& use : uses_) {
    if (use.writes_buffer()) use.failures->note_overwritten(use.view);
  }
  settle(nullptr);
  return true;
}

void Effects::settle(const std::exception_ptr& cause) noexcept {
  for (Use& use : uses_) {
    if (const auto promise = std::exchange(use.promise, std::nullopt)) use.failures->settle(*promise, cause);
  }
}

}  // namespace kl
