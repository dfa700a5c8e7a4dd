// The base of _operands.Operands. It passes plain arrays through and makes results, and leaves the rest to that class.
#include <structmember.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "direct_calls.h"
#include "module.h"
#include "results.h"
#include "view.h"

namespace kernlet {
namespace {

struct OperandsObject {
  PyObject header;
  PyObject* operation;
  PyObject* queue;
  PyObject* first_view;  // Null until there is one. Results go to its device.
  PyObject* borrowed;    // Null until there are some.
};

OperandsObject& as_operands(PyObject* self) { return *reinterpret_cast<OperandsObject*>(self); }

// The names of the methods of the subclass.
py::handle convert_input;
py::handle convert_output;
py::handle convert_shared;
py::handle convert_pair;
py::handle give_back;

PyObject* call_subclass(py::handle name, PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return enter_python([&] {
    const auto method = py::reinterpret_steal<py::object>(PyObject_GetAttr(self, name.ptr()));
    return method ? PyObject_Vectorcall(method.ptr(), args, count, keywords) : nullptr;
  });
}

PyObject* new_operands(PyTypeObject* type, PyObject* args, PyObject* /*keywords*/) {
  if (PyTuple_GET_SIZE(args) != 2) return PyErr_Format(PyExc_TypeError, "Operands takes an operation and a queue");
  PyObject* const self = type->tp_alloc(type, 0);
  if (self == nullptr) return nullptr;
  as_operands(self).operation = Py_NewRef(PyTuple_GET_ITEM(args, 0));
  as_operands(self).queue = Py_NewRef(PyTuple_GET_ITEM(args, 1));
  return self;
}

void delete_operands(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  const OperandsObject& operands = as_operands(self);
  for (PyObject* member : {operands.borrowed, operands.first_view, operands.queue, operands.operation})
    enter_python([member] { Py_XDECREF(member); });
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* enter_block(PyObject* self, PyObject* /*unused*/) { return Py_NewRef(self); }

PyObject* leave_block(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  if (as_operands(self).borrowed == nullptr) Py_RETURN_NONE;
  return call_subclass(give_back, self, args, std::min<Py_ssize_t>(count, 1), nullptr);
}

void note_array(PyObject* self, PyObject* array) {
  PyObject*& first_view = as_operands(self).first_view;
  if (first_view == nullptr && is_view(array)) first_view = Py_NewRef(array);
}

template <py::handle* kConvert>
PyObject* pass_or_convert(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  PyObject* const array =
      count > 0 && is_plain_array(args[0]) ? Py_NewRef(args[0]) : call_subclass(*kConvert, self, args, count, keywords);
  if (array != nullptr) note_array(self, array);
  return array;
}

PyObject* pass_or_convert_pair(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  if (count != 2 || !is_plain_array(args[0]) || !is_plain_array(args[1]))
    return call_subclass(convert_pair, self, args, count, nullptr);
  note_array(self, args[0]);
  note_array(self, args[1]);
  return PyTuple_Pack(2, args[0], args[1]);
}

PyObject* make_result(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  if (count != 2) return PyErr_Format(PyExc_TypeError, "result takes a shape and a dtype");
  const OperandsObject& operands = as_operands(self);
  return for_python(
      [&] { return new_result(args[0], args[1], operands.first_view, operands.queue, operands.operation); });
}

py::handle interned(const char* name) { return checked(PyUnicode_InternFromString(name)).release(); }

}  // namespace

void bind_operands(py::module_& module) {
  convert_input = interned("_convert_input");
  convert_output = interned("_convert_output");
  convert_shared = interned("_convert_shared");
  convert_pair = interned("_convert_pair");
  give_back = interned("_give_back");

  constexpr int kAnyArguments = METH_FASTCALL | METH_KEYWORDS;
  static std::array methods{PyMethodDef{"__enter__", enter_block, METH_NOARGS},
                            PyMethodDef{"__exit__", as_method(leave_block), METH_FASTCALL},
                            PyMethodDef{"input", as_method(pass_or_convert<&convert_input>), kAnyArguments},
                            PyMethodDef{"output", as_method(pass_or_convert<&convert_output>), kAnyArguments},
                            PyMethodDef{"shared", as_method(pass_or_convert<&convert_shared>), kAnyArguments},
                            PyMethodDef{"matching_inputs", as_method(pass_or_convert_pair), METH_FASTCALL},
                            PyMethodDef{"result", as_method(make_result), METH_FASTCALL},
                            PyMethodDef{}};
  static std::array members{PyMemberDef{"_operation", T_OBJECT, offsetof(OperandsObject, operation), READONLY},
                            PyMemberDef{"_queue", T_OBJECT, offsetof(OperandsObject, queue), READONLY},
                            PyMemberDef{"_borrowed", T_OBJECT, offsetof(OperandsObject, borrowed)}, PyMemberDef{}};
  std::array slots{PyType_Slot{Py_tp_new, reinterpret_cast<void*>(new_operands)},
                   PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(delete_operands)},
                   PyType_Slot{Py_tp_methods, methods.data()}, PyType_Slot{Py_tp_members, members.data()},
                   PyType_Slot{}};
  PyType_Spec spec{"kernlet._native.Operands", sizeof(OperandsObject), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                   slots.data()};
  module.attr("Operands") = checked(PyType_FromSpec(&spec));
}

}  // namespace kernlet
