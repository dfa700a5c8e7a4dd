// The arguments of a launch or a map, and the memory that they point to.
#pragma once

#include <kernlet.h>

#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "library.h"
#include "submission.h"
#include "view.h"

namespace kernlet {

inline int64_t integer(py::handle value) {
  const int64_t number = PyLong_AsLongLong(value.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  return number;
}

class Arguments {
 public:
  Arguments(Submission& op, size_t count) : op_(op), args_(op.arena()), values_(op.arena()) {
    args_.reserve(count);
    values_.reserve(2 * count);  // A view and its sampler.
  }

  // Takes an array, a scalar, or the bytes of a struct, which the caller keeps alive. Anything else is for Python to
  // convert first, even a subclass of NumPy's array, which may have a mask.
  bool add(py::handle value, const char* name, uint32_t view_flags = 0) {
    kl_arg& arg = args_.emplace_back(kl_arg{.size = sizeof arg, .name = name});
    const char* label = name != nullptr ? name : "an argument";
    if (is_plain_array(value)) {
      kl_view view = view_flags == KL_VIEW_READ_ONLY ? op_.input(value, label) : op_.output(value, label);
      view.flags |= view_flags;
      arg.array = store(view);
    } else if (PyBool_Check(value.ptr())) {
      set_number(arg, KL_BOOL, value.ptr() == Py_True);
    } else if (PyLong_Check(value.ptr())) {
      set_number(arg, KL_I64, integer(value));
    } else if (PyFloat_Check(value.ptr())) {
      set_number(arg, KL_F64, PyFloat_AS_DOUBLE(value.ptr()));
    } else if (PyBytes_Check(value.ptr())) {
      set_bytes(arg, value);
    } else if (PyObject_TypeCheck(value.ptr(), numpy_scalar_type)) {
      arg.dtype = scalar_code(value, label);
      set_bytes(arg, value);
    } else {
      return false;
    }
    return true;
  }

  // The same, but refuses what `add` does not take.
  void add_named(py::handle value, const char* name, uint32_t view_flags) {
    if (!add(value, name, view_flags)) refuse(op_.operation(), std::string(name) + " is not an array or a number");
  }

  // Makes the last argument a texture.
  void sample(py::handle settings) {
    const auto [flags, filter, edge] = settings.cast<std::tuple<uint32_t, int32_t, int32_t>>();
    args_.back().sampler =
        store(kl_sampler{.size = sizeof(kl_sampler), .flags = flags, .filter = filter, .edge = edge});
  }

  [[nodiscard]] const kl_arg* data() const { return args_.data(); }
  [[nodiscard]] int32_t count() const { return static_cast<int32_t>(args_.size()); }

 private:
  // Cached by Python type, under the GIL. Only numbers are cached: records or strings of one type differ in dtype.
  kl_dtype scalar_code(py::handle scalar, const char* label) const {
    static std::vector<std::pair<PyTypeObject*, kl_dtype>> known;
    PyTypeObject* const type = Py_TYPE(scalar.ptr());
    for (const auto& [number, code] : known) {
      if (number == type) return code;
    }
    const py::dtype dtype = scalar.attr("dtype");
    if (dtype.has_fields()) {
      code_or_records(dtype, op_.operation(), label);  // Refuses one that holds objects.
      return 0;
    }
    const kl_dtype code = code_of(dtype, op_.operation(), label);
    const bool lives_forever = PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) == 0;
    if (lives_forever && is_number(dtype)) known.emplace_back(type, code);
    return code;
  }

  template <class T>
  const T* store(const T& value) {
    return &std::get<T>(values_.emplace_back(value));
  }

  template <class T>
  void set_number(kl_arg& arg, kl_dtype dtype, T number) {
    arg.dtype = dtype;
    arg.value = store(number);
    arg.bytes = sizeof number;
  }

  // The memory of bytes and of NumPy's scalars stays in place for as long as they live.
  static void set_bytes(kl_arg& arg, py::handle value) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(value.ptr(), &buffer, PyBUF_SIMPLE) != 0) throw py::error_already_set();
    arg.value = buffer.buf;
    arg.bytes = buffer.len;
    PyBuffer_Release(&buffer);
  }

  Submission& op_;
  std::pmr::vector<kl_arg> args_;
  std::pmr::vector<std::variant<kl_view, kl_sampler, bool, int64_t, double>> values_;
};

}  // namespace kernlet
