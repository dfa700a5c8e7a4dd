#include "results.h"

#include <string>
#include <utility>

#include "buffers.h"
#include "casts.h"
#include "direct_calls.h"
#include "module.h"
#include "view.h"

namespace kernlet {
namespace {

py::handle numpy_empty;
py::handle device_memory;

bool are_equal(PyObject* a, PyObject* b) {
  const int equal = PyObject_RichCompareBool(a, b, Py_EQ);
  if (equal < 0) throw py::error_already_set();
  return equal != 0;
}

}  // namespace

py::object broadcast(py::handle a, py::handle b, py::handle what, py::handle operation) {
  if (!PyTuple_Check(a.ptr()) || !PyTuple_Check(b.ptr())) throw py::type_error("a shape must be a tuple");
  if (are_equal(a.ptr(), b.ptr())) return py::reinterpret_borrow<py::object>(a);
  PyObject* longer = a.ptr();
  PyObject* shorter = b.ptr();
  if (PyTuple_GET_SIZE(longer) < PyTuple_GET_SIZE(shorter)) std::swap(longer, shorter);
  const Py_ssize_t ndim = PyTuple_GET_SIZE(longer);
  const Py_ssize_t missing = ndim - PyTuple_GET_SIZE(shorter);
  const py::int_ one(1);
  py::object shape = checked(PyTuple_New(ndim));
  for (Py_ssize_t axis = 0; axis < ndim; ++axis) {
    PyObject* const m = PyTuple_GET_ITEM(longer, axis);
    PyObject* const n = axis < missing ? one.ptr() : PyTuple_GET_ITEM(shorter, axis - missing);
    const bool stretches = are_equal(m, one.ptr());
    if (!stretches && !are_equal(n, one.ptr()) && !are_equal(m, n)) {
      refuse(operation.cast<std::string>().c_str(), py::str("{}, {} and {}, do not broadcast").format(what, a, b));
    }
    PyTuple_SET_ITEM(shape.ptr(), axis, Py_NewRef(stretches ? n : m));
  }
  return shape;
}

py::object new_result(py::handle shape, py::handle dtype, py::handle neighbour, py::handle queue,
                      py::handle operation) {
  if (!neighbour) return call_python(numpy_empty, shape, dtype);
  const View& beside = as_view(neighbour);
  const QueuePtr& default_queue = beside.buffer->default_queue();
  const QueuePtr first_user = queue.is_none()      ? default_queue
                              : is_a<Queue>(queue) ? cast_to<Queue>(queue).shared_from_this()
                                                   : nullptr;
  const auto bytes = contiguous_bytes(shape, dtype);
  if (!bytes || !first_user || first_user->info.device != default_queue->info.device) {
    // Python finds the other device, or words the refusal.
    const py::handle array_class(reinterpret_cast<PyObject*>(hooks.result_class));
    return call_python(array_class.attr("_allocate_result"), shape, dtype, beside.device, queue, operation);
  }
  auto buffer = create_buffer(default_queue, KL_MEMORY_DEVICE, 0, *bytes, py::none(), first_user);
  return to_python(hooks.result_class,
                   contiguous_view(std::move(buffer), shape, dtype, beside.device, device_memory, false));
}

void bind_results(py::module_& module) {
  numpy_empty = py::object(py::module_::import("numpy").attr("empty")).release();
  device_memory = checked(PyUnicode_InternFromString("device")).release();
  def_direct<broadcast>(module, "broadcast");
}

}  // namespace kernlet
