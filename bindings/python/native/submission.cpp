#include "submission.h"

#include <array>
#include <string>
#include <utility>

#include "casts.h"
#include "view.h"

namespace kernlet {
namespace {

template <class T>
void require_type(py::handle object, const char* operation, const char* requirement) {
  if (!is_a<T>(object)) refuse(operation, std::string(requirement) + ", not " + Py_TYPE(object.ptr())->tp_name);
}

[[noreturn]] void refuse_dtype(py::handle dtype, const char* operation, const char* name) {
  const py::object objection = try_call(hooks.dtype_codes.attr("objection"), py::make_tuple(dtype));
  if (!objection) throw py::error_already_set();
  refuse(operation, std::string(name) + " " + objection.cast<std::string>());
}

const View& checked_view(py::handle array, const char* operation, const char* name) {
  const auto& view = as_view(array);
  if (view.layout.dtype == kRecords) refuse_dtype(array.attr("dtype"), operation, name);
  return view;
}

kl_view host_view(const py::array& array, const char* operation, const char* name) {
  require_axes(array.ndim(), operation, name);
  kl_view view{.size = sizeof view,
               .flags = array.writeable() ? 0U : uint32_t{KL_VIEW_READ_ONLY},
               .host = const_cast<void*>(array.data()),
               .dtype = code_of(array.dtype(), operation, name),
               .ndim = static_cast<int32_t>(array.ndim())};
  const py::ssize_t itemsize = array.itemsize();
  for (int axis = 0; axis < view.ndim; ++axis) {
    const py::ssize_t stride = array.strides()[axis];
    view.shape[axis] = array.shape()[axis];
    view.strides[axis] = stride / itemsize;
    if (stride % itemsize != 0 && view.shape[axis] > 1) {
      refuse(operation, std::string(name) + " has a stride of " + std::to_string(stride) +
                            " bytes, which is not a whole number of its elements");
    }
  }
  return view;
}

}  // namespace

kl_dtype code_or_records(const py::dtype& dtype, const char* operation, const char* name) {
  // The codes of NumPy's numbers, by the type's number, under the GIL. Each entry keeps its dtype alive.
  static std::array<std::pair<py::handle, kl_dtype>, 32> numbers;
  auto& [number, its_code] = numbers[static_cast<size_t>(dtype.num()) % numbers.size()];
  if (dtype.is(number)) return its_code;

  const auto code = py::reinterpret_steal<py::object>(
      enter_python([&] { return PyObject_GetItem(hooks.dtype_codes.ptr(), dtype.ptr()); }));
  if (!code) throw py::error_already_set();
  const auto known = code.cast<kl_dtype>();
  if (known == 0) refuse_dtype(dtype, operation, name);
  if (!number && is_number(dtype)) {
    number = dtype.inc_ref();
    its_code = known;
  }
  return known;
}

kl_dtype code_of(const py::dtype& dtype, const char* operation, const char* name) {
  const kl_dtype code = code_or_records(dtype, operation, name);
  if (code == kRecords) refuse_dtype(dtype, operation, name);
  return code;
}

void require_axes(size_t ndim, const char* operation, const char* name) {
  if (ndim <= KL_MAX_AXES) return;
  refuse(operation,
         std::string(name) + " has " + std::to_string(ndim) + " axes, and the most is " + std::to_string(KL_MAX_AXES));
}

kl_view view_of(py::handle array, const char* operation, const char* name) {
  if (is_view(array)) return checked_view(array, operation, name).layout;
  if (!py::isinstance<py::array>(array)) refuse(operation, std::string(name) + " is not an array");
  return host_view(py::reinterpret_borrow<py::array>(array), operation, name);
}

Submission::Submission(const char* operation, py::handle queue, py::handle report) : operation_(operation) {
  if (!queue.is_none()) {
    require_type<Queue>(queue, operation, "queue must be a kernlet.Queue");
    queue_ = cast_to<Queue>(queue).shared_from_this();
  }
  if (!report.is_none()) {
    require_type<Report>(report, operation, "report must be a kernlet.Report");
    report_ = report.cast<Report*>();
    report_->by_cublas = false;
  }
}

kl_view Submission::input(py::handle array, const char* name) { return add(array, name, false); }
kl_view Submission::output(py::handle array, const char* name) { return add(array, name, true); }

kl_view Submission::add(py::handle array, const char* name, bool written) {
  if (!is_view(array)) return view_of(array, operation_, name);
  const auto& view = checked_view(array, operation_, name);
  if (report_ == nullptr || !report_->planning()) {
    const QueuePtr& queue = queue_for(*view.buffer);
    view.buffer->order_before(*queue);
    view.buffer->used_by(queue);
    if (written && (view.layout.flags & KL_VIEW_READ_ONLY) == 0) outputs_.push_back(view.buffer.get());
  }
  return view.layout;
}

}  // namespace kernlet
