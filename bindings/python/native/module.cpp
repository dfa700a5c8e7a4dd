#include "module.h"

#include <string>

PYBIND11_MODULE(_native, module) {
  kernlet::bind_library(module);
  kernlet::bind_callbacks(module);
  kernlet::bind_interrupts(module);
  kernlet::bind_runtime(module);
  kernlet::bind_view(module);
  kernlet::bind_buffers(module);
  kernlet::bind_dlpack(module);
  kernlet::bind_results(module);
  kernlet::bind_operands(module);
  kernlet::bind_formulas(module);
  kernlet::bind_ops(module);
  kernlet::bind_index(module);
  kernlet::bind_programs(module);
  kernlet::bind_cluster(module);

  // Left to itself, pybind11 aborts the process when pickle's oldest protocols meet one of its classes.
  for (const char* name : {"Handle", "Queue", "Buffer", "Lease", "Report", "IndexInfo"}) {
    const pybind11::object type = module.attr(name);
    const auto refuse = [](pybind11::handle self) {
      throw pybind11::type_error(std::string("cannot pickle '") + Py_TYPE(self.ptr())->tp_name + "' object");
    };
    type.attr("__reduce__") = pybind11::cpp_function(refuse, pybind11::is_method(type));
  }
}
