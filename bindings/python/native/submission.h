// One call of an op. Turns its arrays into views, and orders it after the queues that last wrote them.
#pragma once

#include <kernlet.h>
#include <pybind11/numpy.h>

#include <array>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "library.h"
#include "objects.h"

namespace kernlet {

// Stands in a View for records of a size that no dtype of the library has. Python passes their bytes instead.
constexpr kl_dtype kRecords = 1;

kl_dtype code_of(const py::dtype& dtype, const char* operation, const char* name);
// The same, or kRecords.
kl_dtype code_or_records(const py::dtype& dtype, const char* operation, const char* name);

inline bool is_number(const py::dtype& dtype) {
  return std::string_view("biufc").find(dtype.kind()) != std::string_view::npos;
}

// Refuses more axes than a view has.
void require_axes(size_t ndim, const char* operation, const char* name);

// `array` is a kernlet.Array or a NumPy array.
kl_view view_of(py::handle array, const char* operation, const char* name);

// The base of kernlet.Report.
struct Report {
  kl_call call{.size = sizeof(kl_call)};
  bool by_cublas = false;

  [[nodiscard]] bool planning() const { return (call.flags & KL_CALL_PLAN_ONLY) != 0; }
};

class Submission {
 public:
  // `queue` and `report` may be None.
  Submission(const char* operation, py::handle queue, py::handle report);

  [[nodiscard]] const char* operation() const { return operation_; }
  [[nodiscard]] kl_queue queue() const { return queue_ ? queue_->handle.value() : 0; }
  [[nodiscard]] Report* report() const { return report_; }
  // Memory that lasts as long as the call. Most calls fit on the stack.
  std::pmr::memory_resource* arena() { return &arena_; }

  kl_view input(py::handle array, const char* name);
  kl_view output(py::handle array, const char* name);

  // Calls function(queue, args..., report, error).
  template <class Function, class... Args>
  void run(Function* function, Args... args) {
    const auto note_writes = [this] {
      for (Buffer* buffer : outputs_) buffer->written_by(queue_for(*buffer));
    };
    call_and_note(note_writes, function, queue(), args..., report_ != nullptr ? &report_->call : nullptr);
  }

 private:
  kl_view add(py::handle array, const char* name, bool written);
  [[nodiscard]] const QueuePtr& queue_for(const Buffer& buffer) const {
    return queue_ ? queue_ : buffer.default_queue();
  }

  const char* operation_;
  QueuePtr queue_;
  Report* report_ = nullptr;
  std::array<std::byte, 2048> stack_;
  std::pmr::monotonic_buffer_resource arena_{stack_.data(), stack_.size(), std::pmr::new_delete_resource()};
  std::pmr::vector<Buffer*> outputs_{&arena_};  // The caller's arguments keep them alive.
};

}  // namespace kernlet
