// Users' own kernels: programs, launch, map and the reduction of an expression.
#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "arguments.h"
#include "casts.h"
#include "direct_calls.h"
#include "layout_warning.h"
#include "library.h"
#include "module.h"
#include "submission.h"

namespace kernlet {
namespace {

using Text = std::optional<std::string>;
using Options = std::vector<std::tuple<int32_t, Text, Text>>;

const char* build_text(const Text& text) { return text ? c_string(*text, "program_build") : nullptr; }

// Calls function(args..., options, count, program, error).
template <class Function, class... Args>
std::unique_ptr<Handle> build(const Options& options, Function* function, Args... args) {
  std::vector<kl_build_option> list;
  for (const auto& [kind, name, value] : options) {
    list.push_back(
        {.size = sizeof(kl_build_option), .kind = kind, .name = build_text(name), .value = build_text(value)});
  }
  return std::make_unique<Handle>(fetch<kl_program>(function, args..., list.data(), static_cast<int32_t>(list.size())));
}

// Reads None, a count or up to three counts. Returns whether one of them is zero, which the library would take for 1.
bool read_extents(py::handle value, std::span<int64_t, 3> extents, const char* name) {
  if (value.is_none()) return false;
  Py_ssize_t count = 1;
  if (PyTuple_Check(value.ptr()) || PyList_Check(value.ptr())) {
    const py::tuple items(py::reinterpret_borrow<py::object>(value));
    count = PyTuple_GET_SIZE(items.ptr());
    if (count < 1 || count > 3) refuse("launch", std::string(name) + " must have one, two or three entries");
    for (Py_ssize_t axis = 0; axis < count; ++axis) extents[axis] = integer(PyTuple_GET_ITEM(items.ptr(), axis));
  } else {
    extents[0] = integer(value);
  }
  return std::ranges::count(extents.first(count), 0) > 0;
}

kl_launch_desc describe_launch(py::handle total, py::handle grid, py::handle block, int64_t shared_bytes) {
  if (total.is_none() == grid.is_none()) refuse("launch", "give either total or grid");
  if (!std::in_range<uint32_t>(shared_bytes)) refuse("launch", "shared_bytes is negative or too large");
  kl_launch_desc desc{.size = sizeof desc, .shared_bytes = static_cast<uint32_t>(shared_bytes)};
  if (read_extents(total, desc.total, "total")) desc.total[0] = std::min<int64_t>(desc.total[0], 0);
  if (read_extents(grid, desc.grid, "grid")) refuse("launch", "grid has an extent of 0");
  if (read_extents(block, desc.block, "block")) refuse("launch", "block has an extent of 0");
  return desc;
}

bool must_pass_as_bytes(py::handle value) {
  if (is_view(value)) return as_view(value).layout.dtype == kRecords;
  return is_plain_numpy(value) && py::reinterpret_borrow<py::array>(value).dtype().has_fields();
}

// Returns false if Python must convert the values first. `view_flags` and `samplers` are empty, or have an entry for
// each.
bool launch(py::handle queue, py::handle report, py::handle kernel, py::handle total, py::handle grid, py::handle block,
            int64_t shared_bytes, const py::tuple& values, const py::tuple& view_flags, const py::tuple& samplers) {
  Submission op("launch", queue, report);
  const kl_launch_desc desc = describe_launch(total, grid, block, shared_bytes);
  Arguments args(op, values.size());
  for (size_t i = 0; const py::handle value : values) {
    const uint32_t flags = view_flags.empty() ? 0 : view_flags[i].cast<uint32_t>();
    if (must_pass_as_bytes(value) || !args.add(value, nullptr, flags)) return false;
    if (!samplers.empty() && !samplers[i].is_none()) args.sample(samplers[i]);
    ++i;
  }
  warn_of_unexpected_layouts(values, args.data());
  op.run(KL(launch), cast_to<Handle>(kernel).value(), &desc, args.data(), args.count());
  return true;
}

// The name, value and view flags of each argument.
using NamedValues = std::vector<std::tuple<std::string, py::object, uint32_t>>;

void add_named(Arguments& args, const NamedValues& values, const char* operation) {
  for (const auto& [name, value, view_flags] : values) args.add_named(value, c_string(name, operation), view_flags);
}

void map(py::handle queue, py::handle report, const std::string& statements, const NamedValues& values) {
  Submission op("map", queue, report);
  Arguments args(op, values.size());
  add_named(args, values, "map");
  op.run(KL(map), c_string(statements, "map"), args.data(), args.count());
}

kl_dtype expression_dtype(const std::string& expression, const NamedValues& values) {
  Submission op("reduce", py::none(), py::none());
  Arguments args(op, values.size());
  add_named(args, values, "reduce");
  return fetch<kl_dtype>(KL(expression_dtype), c_string(expression, "reduce"), args.data(), args.count());
}

void map_reduce(py::handle queue, py::handle report, int32_t kind, uint32_t axes, double correction,
                const std::string& expression, const NamedValues& values, py::handle out) {
  Submission op("reduce", queue, report);
  const kl_reduce_desc desc{.size = sizeof desc, .kind = kind, .axes = axes, .correction = correction};
  Arguments args(op, values.size());
  add_named(args, values, "reduce");
  const kl_view result = op.output(out, "out");
  op.run(KL(map_reduce), &desc, c_string(expression, "reduce"), args.data(), args.count(), &result);
}

}  // namespace

void bind_programs(py::module_& module) {
  module.def("program_build", [](const std::string& source, const Text& name, const Options& options) {
    return build(options, KL(program_build), source.data(), std::ssize(source), build_text(name));
  });
  module.def("program_build_file", [](const Text& path, const Options& options) {
    return build(options, KL(program_build_file), build_text(path));
  });
  module.def("program_load", [](const std::string& image) {
    return std::make_unique<Handle>(fetch<kl_program>(KL(program_load), image.data(), std::ssize(image)));
  });
  module.def("program_read", [](const Handle& program, int32_t part) {
    return py::bytes(fetch_text(KL(program_read), program.value(), part));
  });
  module.def("kernel_find", [](const Handle& program, const std::string& name) {
    return std::make_unique<Handle>(fetch<kl_kernel>(KL(kernel_find), program.value(), c_string(name, "kernel_find")));
  });
  def_direct<launch>(module, "launch");
  module.def("map", &map);
  module.def("expression_dtype", &expression_dtype);
  module.def("map_reduce", &map_reduce);
}

}  // namespace kernlet
