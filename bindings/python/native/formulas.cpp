// The elementwise functions, which _formula.py plans: finds the plan for the operands' dtypes, and runs it as a map.
#include <algorithm>
#include <array>

#include "arguments.h"
#include "direct_calls.h"
#include "module.h"
#include "results.h"
#include "view.h"

namespace kernlet {
namespace {

constexpr size_t kMostInputs = 3;

// The fields of _formula._Plan.
enum PlanField : uint8_t { kOperation, kStatements, kParameters, kNumberTypes, kResultDtype };

py::handle the_shapes;

py::handle item_of(py::handle tuple, size_t place) {
  PyObject* const item = PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(place));
  if (item == nullptr) throw py::error_already_set();
  return item;
}

// It lives as long as `text`.
const char* utf8_of(py::handle text) {
  const char* const characters = PyUnicode_AsUTF8(text.ptr());
  if (characters == nullptr) throw py::error_already_set();
  return characters;
}

// Whether each value is a plain array or of one of the `number_types`, and `out` a plain array or None.
bool are_plain(const py::tuple& values, py::handle out, const py::tuple& number_types) {
  const auto is_plain = [&](py::handle value) {
    return is_plain_array(value) ||
           std::ranges::any_of(number_types, [&](py::handle type) { return type.is(py::type::handle_of(value)); });
  };
  return (out.is_none() || is_plain_array(out)) && std::ranges::all_of(values, is_plain);
}

py::object kind_of(py::handle value, py::handle plans) {
  if (is_plain_array(value)) return dtype_of(value);
  if (PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr())) return py::type::of(value);
  return call_python(plans.attr("kind"), value);
}

py::object find_plan(py::handle plans, const py::tuple& values, py::handle out) {
  const size_t count = values.size();
  const py::tuple key(count + 1);
  for (size_t i = 0; i < count; ++i) PyTuple_SET_ITEM(key.ptr(), i, kind_of(item_of(values, i), plans).release().ptr());
  PyTuple_SET_ITEM(key.ptr(), count, (out.is_none() ? py::none() : kind_of(out, plans)).release().ptr());
  return checked(enter_python([&] { return PyObject_GetItem(plans.ptr(), key.ptr()); }));
}

// `values` are plain arrays and numbers. Returns `out`, or the new result if that is None.
py::object run_formula(py::handle queue, py::handle report, py::handle plans, const py::tuple& values, py::handle out) {
  const size_t count = values.size();
  if (count > kMostInputs) throw py::type_error("a formula has at most three inputs");
  const py::object plan = find_plan(plans, values, out);
  const py::handle name = item_of(plan, kOperation);

  std::array<py::object, kMostInputs> inputs;
  py::object shape;
  py::handle first_view;
  for (size_t i = 0; i < count; ++i) {
    const py::handle value = item_of(values, i);
    if (!is_plain_array(value)) {
      // Raises OverflowError for an integer that does not fit.
      inputs[i] = call_python(item_of(item_of(plan, kNumberTypes), i), value);
      continue;
    }
    inputs[i] = py::reinterpret_borrow<py::object>(value);
    shape = shape ? broadcast(shape, shape_of(value), the_shapes, name) : shape_of(value);
    if (!first_view && is_view(value)) first_view = value;
  }
  py::object target = py::reinterpret_borrow<py::object>(out);
  if (out.is_none())
    target = new_result(shape ? shape : py::tuple(), item_of(plan, kResultDtype), first_view, queue, name);

  Submission op("map", queue, report);
  Arguments args(op, count + 1);
  for (size_t i = 0; i < count; ++i)
    args.add_named(inputs[i], utf8_of(item_of(item_of(plan, kParameters), i)), KL_VIEW_READ_ONLY);
  args.add_named(target, "out", 0);
  op.run(KL(map), utf8_of(item_of(plan, kStatements)), args.data(), args.count());
  return target;
}

}  // namespace

void bind_formulas(py::module_& module) {
  the_shapes = py::str("the shapes").release();
  def_direct<are_plain>(module, "are_plain");
  def_direct<run_formula>(module, "run_formula");
}

}  // namespace kernlet
