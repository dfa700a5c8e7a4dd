#include "layout_warning.h"

#include <algorithm>
#include <span>
#include <string>

#include "view.h"

namespace kernlet {
namespace {

bool is_row_major(const kl_view& view) {
  bool dense = true;
  uint64_t step = 1;
  for (int axis = view.ndim - 1; axis >= 0; --axis) {
    if (view.shape[axis] == 0) return true;
    dense &= view.shape[axis] == 1 || static_cast<uint64_t>(view.strides[axis]) == step;
    step *= view.shape[axis];
  }
  return dense;
}

// Whether each axis steps as one of the image's does, in the same order.
bool is_region(const kl_view& view, std::span<const int64_t> image_strides) {
  auto next = image_strides.begin();
  for (int axis = 0; axis < view.ndim; ++axis) {
    if (view.shape[axis] == 1) continue;
    next = std::find(next, image_strides.end(), view.strides[axis]);
    if (next == image_strides.end()) return false;
    ++next;
  }
  return true;
}

}  // namespace

void warn_of_unexpected_layouts(const py::tuple& arguments, const kl_arg* args) {
  constexpr Py_ssize_t kCallerOfLaunch = 2;
  for (Py_ssize_t place = 0; place < PyTuple_GET_SIZE(arguments.ptr()); ++place) {
    const py::handle value = PyTuple_GET_ITEM(arguments.ptr(), place);
    if (!is_view(value) || args[place].sampler != nullptr) continue;
    const auto& view = as_view(value);
    if (is_row_major(view.layout) || is_region(view.layout, view.buffer->image_strides())) continue;
    const std::string text = "argument " + std::to_string(place) +
                             " is a device view that is not row-major, and the kernel gets its memory as it lies; "
                             "pass a contiguous copy, or give the kernel the strides";
    if (enter_python([&] { return PyErr_WarnEx(PyExc_UserWarning, text.c_str(), kCallerOfLaunch); }) != 0) {
      throw py::error_already_set();
    }
  }
}

}  // namespace kernlet
