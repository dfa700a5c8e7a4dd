// Functions that Python calls with no dispatcher between. pybind11's costs a tenth of a small op.
#pragma once

#include <pybind11/pybind11.h>

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "gil.h"

namespace kernlet {

// Runs the body of a function that the interpreter calls, and turns its exceptions into Python's.
template <class Body>
PyObject* for_python(Body body) {
  try {
    return py::object(body()).release().ptr();
#ifdef __GLIBCXX__
  } catch (const abi::__forced_unwind&) {  // A daemon thread is being ended.
    throw;
#endif
  } catch (...) {
    py::detail::try_translate_exceptions();
    return nullptr;
  }
}

// Takes the result of one of the interpreter's functions, or raises its error.
inline py::object checked(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

template <class... Args>
py::object call_python(py::handle function, const Args&... args) {
  const std::array<PyObject*, sizeof...(Args)> list{args.ptr()...};
  return checked(enter_python([&] { return PyObject_Vectorcall(function.ptr(), list.data(), list.size(), nullptr); }));
}

// As a PyMethodDef holds a function of any calling convention.
template <class Function>
PyCFunction as_method(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

// Arguments that do not fit go to `dispatcher`, which says what is wrong with them.
template <class Result, class... Args, size_t... kPlaces>
py::object convert_and_call(Result (*function)(Args...), PyObject* dispatcher, PyObject* const* args, size_t count,
                            std::index_sequence<kPlaces...> /*places*/) {
  std::tuple<py::detail::make_caster<Args>...> casters;
  if (count != sizeof...(Args) || !(std::get<kPlaces>(casters).load(args[kPlaces], true) && ...)) {
    return checked(PyObject_Vectorcall(dispatcher, args, count, nullptr));
  }
  const auto run = [&] { return function(py::detail::cast_op<Args>(std::get<kPlaces>(casters))...); };
  if constexpr (std::is_void_v<Result>) {
    run();
    return py::none();
  } else if constexpr (std::is_base_of_v<py::object, Result>) {
    return run();
  } else {
    return py::cast(run());
  }
}

template <class Result, class... Args>
constexpr auto places_of(Result (* /*function*/)(Args...)) {
  return std::index_sequence_for<Args...>();
}

// Like module.def(name, kFunction), for positional arguments.
template <auto kFunction>
void def_direct(py::module_& module, const char* name) {
  constexpr auto kEntry = +[](PyObject* dispatcher, PyObject* const* args, Py_ssize_t count) {
    return for_python([&] { return convert_and_call(kFunction, dispatcher, args, count, places_of(kFunction)); });
  };
  static PyMethodDef method{name, as_method(kEntry), METH_FASTCALL, nullptr};
  module.attr(name) = checked(PyCFunction_New(&method, py::cpp_function(kFunction, py::name(name)).ptr()));
}

}  // namespace kernlet
