// The shape and the memory of an op's result.
#pragma once

#include <pybind11/pybind11.h>

#include "gil.h"

namespace kernlet {

// The shape that two broadcast to. The refusal calls them `what`. All four are as `broadcast` in _native.pyi has them.
py::object broadcast(py::handle a, py::handle b, py::handle what, py::handle operation);

// A new array. With no `neighbour` it is NumPy's. Otherwise it is on the device of `queue`, or if that is None, on that
// of `neighbour`, which is a View.
py::object new_result(py::handle shape, py::handle dtype, py::handle neighbour, py::handle queue, py::handle operation);

}  // namespace kernlet
