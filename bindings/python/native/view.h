// The base of kernlet.Array. It is a plain type of the interpreter, since every op makes one and reads a few.
#pragma once

#include <kernlet.h>
#include <pybind11/numpy.h>

#include <memory>
#include <optional>

#include "objects.h"

namespace kernlet {

struct View {
  std::shared_ptr<Buffer> buffer;
  kl_view layout;
  py::object dtype = py::none();
  py::object device = py::none();
  py::object memory = py::none();
  bool growable = false;
  // Each is null until it is asked for.
  py::object shape;
  py::object storage;
  py::object growth_lock;
};

struct ViewObject {
  PyObject header;
  PyObject* weak_references;
  View view;
};

// Set at import, and never released.
inline PyTypeObject* view_type = nullptr;
inline PyTypeObject* numpy_array_type = nullptr;
inline PyTypeObject* numpy_scalar_type = nullptr;

// A subclass of NumPy's array is for Python to convert first, since it may have a mask.
inline bool is_plain_numpy(py::handle object) { return Py_IS_TYPE(object.ptr(), numpy_array_type); }

// The usual two types are told without a search of their bases.
inline bool is_view(py::handle object) {
  return Py_IS_TYPE(object.ptr(), hooks.result_class) ||
         (!is_plain_numpy(object) && PyObject_TypeCheck(object.ptr(), view_type) != 0);
}
inline bool is_plain_array(py::handle object) { return is_plain_numpy(object) || is_view(object); }
inline View& as_view(py::handle object) { return reinterpret_cast<ViewObject*>(object.ptr())->view; }

// A new object of `type`, which is View or derives from it.
py::object to_python(PyTypeObject* type, View view);

// Of a plain array.
py::object shape_of(py::handle array);
py::object dtype_of(py::handle array);

// The bytes of a contiguous array. Nothing unless `shape` is a tuple of counts whose strides fit in 63 bits.
std::optional<int64_t> contiguous_bytes(py::handle shape, py::handle dtype);

// A view of all of a new buffer, which has the `contiguous_bytes` of this shape and dtype.
View contiguous_view(std::shared_ptr<Buffer> buffer, py::handle shape, py::handle dtype, py::handle device,
                     py::handle memory, bool readonly);

}  // namespace kernlet
