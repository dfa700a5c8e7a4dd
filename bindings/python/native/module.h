// The parts of kernlet._native. _native.pyi names their arguments.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace kernlet {

void bind_library(pybind11::module_& module);
void bind_callbacks(pybind11::module_& module);
void bind_interrupts(pybind11::module_& module);
void bind_runtime(pybind11::module_& module);
void bind_view(pybind11::module_& module);
void bind_buffers(pybind11::module_& module);
void bind_dlpack(pybind11::module_& module);
void bind_results(pybind11::module_& module);
void bind_operands(pybind11::module_& module);
void bind_formulas(pybind11::module_& module);
void bind_ops(pybind11::module_& module);
void bind_index(pybind11::module_& module);
void bind_programs(pybind11::module_& module);
void bind_cluster(pybind11::module_& module);

}  // namespace kernlet
