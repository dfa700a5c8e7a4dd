// What one call reads and writes. It keeps the call from reading results that were never computed, and marks its own
// outputs if it fails.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "core/array/view.h"
#include "core/base/function_ref.h"
#include "core/runtime/failed_writes.h"

namespace kl {

enum class Access : uint8_t { kRead, kWrite };

class Effects {
 public:
  // `op` is static.
  explicit Effects(const char* op) : op_(op) {}
  Effects(Effects&&) = default;
  Effects& operator=(Effects&&) = delete;
  ~Effects() { settle(nullptr); }

  // `failures` is null for a host view. With `exposed`, the user can reach that memory without the library.
  void add(const View& view, Access access, std::shared_ptr<FailedWrites> failures, bool exposed);
  // For a user's code, whose writes are unknown. It takes turns with all other work, and its failure is not missed.
  void may_write_anything() { writes_anything_ = writes_exposed_buffer_ = true; }
  void narrow_last(const View& part) { uses_.back().view = part; }

  [[nodiscard]] const char* op() const { return op_; }
  [[nodiscard]] bool writes_buffer() const { return writes_buffer_; }
  // Whether a failure could be missed by reading around the library.
  [[nodiscard]] bool writes_exposed_buffer() const { return writes_exposed_buffer_; }
  // Whether either writes what the other may touch.
  [[nodiscard]] bool conflicts_with(const Effects& other) const;

  void require_sound_inputs() const;
  // Comes before work is queued for later. From then on any failure marks the outputs, even one of the inputs.
  void promise_outputs();
  // Checks the inputs, does the work, and records on the outputs how it ended.
  void run(FunctionRef<void()> work);
  // The same for work that returns false if it has written nothing, which leaves the outputs' records as they were.
  bool try_run(FunctionRef<bool()> work);
  // Ends the promises that are open: with a failure, or with none if `cause` is null.
  void settle(const std::exception_ptr& cause) noexcept;

 private:
  struct Use {
    View view;
    Access access;
    std::shared_ptr<FailedWrites> failures;
    std::optional<FailedWrites::Promise> promise;

    [[nodiscard]] bool writes_buffer() const { return failures && access == Access::kWrite; }
  };

  const char* op_;
  std::vector<Use> uses_;
  bool writes_buffer_ = false;
  bool writes_exposed_buffer_ = false;
  bool writes_anything_ = false;
};

}  // namespace kl
