// Faster forms of pybind11's isinstance and cast. Those look the type up at every use, which is a noticeable part of a
// call that takes a few microseconds; these look it up once.
#pragma once

#include <pybind11/pybind11.h>

#include <typeinfo>

namespace kernlet {

template <class T>
const pybind11::detail::type_info* bound_type() {
  static const auto* const type = pybind11::detail::get_type_info(typeid(T), true);
  return type;
}

template <class T>
bool is_a(pybind11::handle object) {
  return PyObject_TypeCheck(object.ptr(), bound_type<T>()->type) != 0;
}

template <class T>
T& cast_to(pybind11::handle object) {
  pybind11::detail::type_caster_generic caster(bound_type<T>());
  if (!caster.load(object, false) || caster.value == nullptr) throw pybind11::cast_error("unexpected type");
  return *static_cast<T*>(caster.value);
}

}  // namespace kernlet
