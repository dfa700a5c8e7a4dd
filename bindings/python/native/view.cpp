#include "view.h"

#include <structmember.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <new>
#include <span>
#include <utility>
#include <vector>

#include "direct_calls.h"
#include "module.h"
#include "submission.h"

namespace kernlet {
namespace {

py::handle allocate_lock;

py::ssize_t itemsize_of(py::handle dtype) { return py::reinterpret_borrow<py::dtype>(dtype).itemsize(); }

template <class Integer>
py::object tuple_of(const Integer* numbers, size_t count) {
  py::object tuple = checked(PyTuple_New(static_cast<Py_ssize_t>(count)));
  for (size_t i = 0; i < count; ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, checked(PyLong_FromLongLong(numbers[i])).release().ptr());
  return tuple;
}

// All but the shape and the strides.
kl_view begin_layout(Buffer& buffer, py::handle dtype, size_t ndim, bool readonly) {
  require_axes(ndim, "buffer_create", "the array");
  return {.size = sizeof(kl_view),
          .flags = readonly ? uint32_t{KL_VIEW_READ_ONLY} : 0U,
          .buffer = buffer.handle().value(),
          .dtype = code_or_records(py::reinterpret_borrow<py::dtype>(dtype), "buffer_create", "the array"),
          .ndim = static_cast<int32_t>(ndim)};
}

// `storage` is a Storage, and `parts` a Layout.
View view_of_storage(const py::tuple& storage, const py::dtype& dtype, const py::tuple& parts) {
  auto buffer = storage[0].cast<std::shared_ptr<Buffer>>();
  if (!buffer) throw py::cast_error();
  const auto shape = parts[0].cast<std::vector<int64_t>>();
  const auto strides = parts[1].cast<std::vector<int64_t>>();
  require_axes(strides.size(), "buffer_create", "the array");
  kl_view layout = begin_layout(*buffer, dtype, shape.size(), py::bool_(storage[3]));
  layout.offset = (py::object(parts[2]) * py::int_(dtype.itemsize())).cast<int64_t>();
  std::ranges::copy(shape, layout.shape);
  std::ranges::copy(strides, layout.strides);
  return {.buffer = std::move(buffer),
          .layout = layout,
          .dtype = dtype,
          .device = storage[1],
          .memory = storage[2],
          .storage = storage};
}

PyObject* new_view(PyTypeObject* type, PyObject* args, PyObject* keywords) {
  return for_python([&] {
    try {
      if (keywords != nullptr && PyDict_GET_SIZE(keywords) != 0) throw py::cast_error();
      const auto [storage, dtype, parts] = py::handle(args).cast<std::tuple<py::tuple, py::dtype, py::tuple>>();
      return to_python(type, view_of_storage(storage, dtype, parts));
    } catch (const py::cast_error&) {
      throw py::type_error("an array is made by asarray, empty, zeros or an op, with extents that fit in int64");
    }
  });
}

void delete_view(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  if (reinterpret_cast<ViewObject*>(self)->weak_references != nullptr) PyObject_ClearWeakRefs(self);
  {
    const py::error_scope keep_error;  // Releasing the buffer may run its owner's finaliser.
    as_view(self).~View();
  }
  type->tp_free(self);
  Py_DECREF(type);
}

py::object view_shape(View& view) {
  // Making a tuple may run other threads, one of which may change the length.
  while (!view.shape) {
    const int64_t length = view.layout.shape[0];
    py::object shape = tuple_of(view.layout.shape, view.layout.ndim);
    if (length == view.layout.shape[0]) view.shape = std::move(shape);
  }
  return view.shape;
}

py::object view_layout(View& view) {
  const py::int_ offset = view.layout.offset / py::dtype(view.dtype).itemsize();
  return call_python(hooks.layout, view_shape(view), tuple_of(view.layout.strides, view.layout.ndim), offset);
}

py::object view_readonly(View& view) { return py::bool_((view.layout.flags & KL_VIEW_READ_ONLY) != 0); }

py::object view_storage(View& view) {
  if (!view.storage)
    view.storage = call_python(hooks.storage, py::cast(view.buffer), view.device, view.memory, view_readonly(view));
  return view.storage;
}

py::object view_growth_lock(View& view) {
  if (!view.growable) return py::none();
  if (!view.growth_lock) {
    py::object lock = call_python(allocate_lock);
    if (!view.growth_lock) view.growth_lock = std::move(lock);  // Unless another thread was quicker.
  }
  return view.growth_lock;
}

py::object view_dtype(View& view) { return view.dtype; }
py::object view_device(View& view) { return view.device; }
py::object view_memory(View& view) { return view.memory; }
py::object view_ndim(View& view) { return py::int_(view.layout.ndim); }

template <py::object (*kGet)(View&)>
constexpr PyGetSetDef attribute(const char* name, const char* doc = nullptr) {
  const auto get = [](PyObject* self, void*) { return for_python([&] { return kGet(as_view(self)); }); };
  return {.name = name, .get = get, .doc = doc};
}

PyObject* set_length(PyObject* self, PyObject* length) {
  return for_python([&] {
    View& view = as_view(self);
    view.layout.shape[0] = py::handle(length).cast<int64_t>();
    view.shape = py::object();
    return py::none();
  });
}

PyTypeObject* type_in_numpy(const char* name) {
  return reinterpret_cast<PyTypeObject*>(py::object(py::module_::import("numpy").attr(name)).release().ptr());
}

}  // namespace

py::object to_python(PyTypeObject* type, View view) {
  py::object object = checked(type->tp_alloc(type, 0));
  new (&as_view(object)) View(std::move(view));
  return object;
}

py::object shape_of(py::handle array) {
  if (is_view(array)) return view_shape(as_view(array));
  const auto host = py::reinterpret_borrow<py::array>(array);
  return tuple_of(host.shape(), host.ndim());
}

py::object dtype_of(py::handle array) {
  return is_view(array) ? as_view(array).dtype : py::reinterpret_borrow<py::array>(array).dtype();
}

std::optional<int64_t> contiguous_bytes(py::handle shape, py::handle dtype) {
  if (!PyTuple_Check(shape.ptr()) || !py::isinstance<py::dtype>(dtype)) return std::nullopt;
  int64_t bytes = itemsize_of(dtype);
  bool empty = false;
  for (const py::handle item : py::reinterpret_borrow<py::tuple>(shape)) {
    int overflow = 0;
    const int64_t extent = PyLong_Check(item.ptr()) ? PyLong_AsLongLongAndOverflow(item.ptr(), &overflow) : -1;
    const bool is_small = (extent | bytes) <= INT32_MAX;  // Spares most arrays the division.
    if (extent < 0 || (!is_small && extent > INT64_MAX / std::max<int64_t>(bytes, 1))) return std::nullopt;
    empty |= extent == 0;
    bytes *= std::max<int64_t>(extent, 1);
  }
  return empty ? 0 : bytes;
}

View contiguous_view(std::shared_ptr<Buffer> buffer, py::handle shape, py::handle dtype, py::handle device,
                     py::handle memory, bool readonly) {
  kl_view layout = begin_layout(*buffer, dtype, PyTuple_GET_SIZE(shape.ptr()), readonly);
  int64_t step = 1;
  for (int axis = layout.ndim - 1; axis >= 0; --axis) {
    layout.shape[axis] = PyLong_AsLongLong(PyTuple_GET_ITEM(shape.ptr(), axis));
    layout.strides[axis] = step;
    step *= layout.shape[axis];
  }
  return {.buffer = std::move(buffer),
          .layout = layout,
          .dtype = py::reinterpret_borrow<py::object>(dtype),
          .device = py::reinterpret_borrow<py::object>(device),
          .memory = py::reinterpret_borrow<py::object>(memory),
          .growable = layout.ndim != 0};
}

void bind_view(py::module_& module) {
  numpy_array_type = type_in_numpy("ndarray");
  numpy_scalar_type = type_in_numpy("generic");
  allocate_lock = py::object(py::module_::import("_thread").attr("allocate_lock")).release();

  static std::array attributes{attribute<view_shape>("shape", "The extent of each axis."),
                               attribute<view_dtype>("dtype", "The elements' NumPy dtype."),
                               attribute<view_ndim>("ndim", "The number of axes."),
                               attribute<view_device>("device", "The device that it belongs to."),
                               attribute<view_memory>("memory", "The kind of memory that it lies in."),
                               attribute<view_readonly>("readonly", "Whether it is refused as an output."),
                               attribute<view_layout>("_layout"),
                               attribute<view_storage>("_storage"),
                               attribute<view_growth_lock>("_growing"),
                               PyGetSetDef{}};
  static std::array methods{PyMethodDef{"_set_length", set_length, METH_O}, PyMethodDef{}};
  static std::array members{PyMemberDef{"__weaklistoffset__", T_PYSSIZET, sizeof(PyObject), READONLY}, PyMemberDef{}};
  std::array slots{PyType_Slot{Py_tp_new, reinterpret_cast<void*>(new_view)},
                   PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(delete_view)},
                   PyType_Slot{Py_tp_getset, attributes.data()},
                   PyType_Slot{Py_tp_methods, methods.data()},
                   PyType_Slot{Py_tp_members, members.data()},
                   PyType_Slot{}};
  PyType_Spec spec{"kernlet._native.View", sizeof(ViewObject), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                   slots.data()};
  const py::handle type = checked(PyType_FromSpec(&spec)).release();
  view_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  module.attr("View") = type;

  module.def("set_array_classes", [](py::type array, py::type storage, py::type layout) {
    if (PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(array.ptr()), view_type) == 0)
      throw py::type_error("the class of results must derive from View");
    hooks.result_class = reinterpret_cast<PyTypeObject*>(array.release().ptr());
    hooks.storage = storage.release();
    hooks.layout = layout.release();
  });
}

}  // namespace kernlet
