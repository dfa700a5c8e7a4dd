// The built-in ops. Each takes a queue or None, a report or None, and its arrays.
#include <array>

#include "direct_calls.h"
#include "library.h"
#include "module.h"
#include "submission.h"
#include "view.h"

namespace kernlet {
namespace {

void copy(py::handle queue, py::handle report, py::handle src, py::handle dst) {
  Submission op("copy", queue, report);
  const std::array views{op.input(src, "src"), op.output(dst, "dst")};
  op.run(KL(copy), &views[0], &views[1]);
}

void add(py::handle queue, py::handle report, py::handle a, py::handle b, py::handle out) {
  Submission op("add", queue, report);
  const std::array views{op.input(a, "a"), op.input(b, "b"), op.output(out, "out")};
  op.run(KL(add), &views[0], &views[1], &views[2]);
}

void dot(py::handle queue, py::handle report, py::handle x, py::handle y, py::handle out) {
  Submission op("dot", queue, report);
  const std::array views{op.input(x, "x"), op.input(y, "y"), op.output(out, "out")};
  op.run(KL(dot), &views[0], &views[1], &views[2]);
}

bool is_plain_vector(py::handle array) {
  if (is_plain_numpy(array)) return py::reinterpret_borrow<py::array>(array).ndim() == 1;
  return is_view(array) && as_view(array).layout.ndim == 1;
}

// Returns a NumPy scalar, or None unless both are plain arrays of one axis.
py::object dot_of_vectors(py::handle queue, py::handle report, py::handle x, py::handle y) {
  if (!is_plain_vector(x) || !is_plain_vector(y)) return py::none();
  Submission op("dot", queue, report);
  const std::array views{op.input(x, "x"), op.input(y, "y")};
  const bool is_wide = views[0].dtype == KL_F64;
  uint64_t bits = 0;
  const kl_view out{.size = sizeof out, .host = &bits, .dtype = is_wide ? kl_dtype{KL_F64} : kl_dtype{KL_F32}};
  op.run(KL(dot), &views[0], &views[1], &out);
  const py::dtype dtype = is_wide ? py::dtype::of<double>() : py::dtype::of<float>();
  return checked(py::detail::npy_api::get().PyArray_Scalar_(&bits, dtype.ptr(), nullptr));
}

void transpose(py::handle queue, py::handle report, py::handle a, py::handle out) {
  Submission op("transpose", queue, report);
  const std::array views{op.input(a, "a"), op.output(out, "out")};
  op.run(KL(transpose), &views[0], &views[1]);
}

void mandelbrot(py::handle queue, py::handle report, const std::array<double, 4>& window, uint32_t max_iter,
                py::handle out) {
  Submission op("mandelbrot", queue, report);
  const auto [x0, x1, y0, y1] = window;
  const kl_mandelbrot_desc desc{.size = sizeof desc, .max_iter = max_iter, .x0 = x0, .x1 = x1, .y0 = y0, .y1 = y1};
  const kl_view counts = op.output(out, "out");
  op.run(KL(mandelbrot), &desc, &counts);
}

void top_k(py::handle queue, py::handle report, py::handle scores, bool largest, py::handle values,
           py::handle indices) {
  Submission op("top_k", queue, report);
  const std::array views{op.input(scores, "scores"), op.output(values, "values"), op.output(indices, "indices")};
  op.run(largest ? KL(top_k) : KL(bottom_k), &views[0], &views[1], &views[2]);
}

void search(py::handle queue, py::handle report, py::handle matrix, py::handle query, py::handle exclude,
            py::handle values, py::handle indices) {
  Submission op("search", queue, report);
  const std::array views{op.input(matrix, "matrix"), op.input(query, "query"),
                         exclude.is_none() ? kl_view{} : op.input(exclude, "exclude"), op.output(values, "values"),
                         op.output(indices, "indices")};
  op.run(KL(search), &views[0], &views[1], exclude.is_none() ? nullptr : &views[2], &views[3], &views[4]);
}

void reduce(py::handle queue, py::handle report, int32_t kind, uint32_t axes, double correction, py::handle x,
            py::handle out) {
  Submission op("reduce", queue, report);
  const kl_reduce_desc desc{.size = sizeof desc, .kind = kind, .axes = axes, .correction = correction};
  const std::array views{op.input(x, "x"), op.output(out, "out")};
  op.run(KL(reduce), &desc, &views[0], &views[1]);
}

void cumulative_sum(py::handle queue, py::handle report, py::handle x, int32_t axis, py::handle out) {
  Submission op("cumulative_sum", queue, report);
  const std::array views{op.input(x, "x"), op.output(out, "out")};
  op.run(KL(cumulative_sum), &views[0], axis, &views[1]);
}

void matmul(py::handle queue, py::handle report, py::handle a, py::handle b, bool fast, py::handle out) {
  Submission op("matmul", queue, report);
  kl_product product{.size = sizeof product, .flags = fast ? uint32_t{KL_PRODUCT_FAST} : 0U};
  const std::array views{op.input(a, "a"), op.input(b, "b"), op.output(out, "out")};
  op.run(KL(matmul), &views[0], &views[1], &views[2], &product);
  if (op.report() != nullptr) op.report()->by_cublas = product.by_cublas != 0;
}

void sort(py::handle queue, py::handle report, py::handle x, int32_t axis, bool descending, py::handle values,
          py::handle indices) {
  Submission op("sort", queue, report);
  const kl_sort_desc desc{.size = sizeof desc, .flags = descending ? uint32_t{KL_SORT_DESCENDING} : 0U, .axis = axis};
  const std::array views{op.input(x, "x"), values.is_none() ? kl_view{} : op.output(values, "values"),
                         indices.is_none() ? kl_view{} : op.output(indices, "indices")};
  op.run(KL(sort), &desc, &views[0], values.is_none() ? nullptr : &views[1], indices.is_none() ? nullptr : &views[2]);
}

void take(py::handle queue, py::handle report, py::handle x, py::handle indices, int32_t axis, py::handle out) {
  Submission op("take", queue, report);
  const std::array views{op.input(x, "x"), op.input(indices, "indices"), op.output(out, "out")};
  op.run(KL(take), &views[0], &views[1], axis, &views[2]);
}

int64_t compress(py::handle queue, py::handle report, py::handle mask, py::handle x, int32_t axis, py::handle out) {
  Submission op("compress", queue, report);
  const std::array views{op.input(mask, "mask"), op.input(x, "x"), out.is_none() ? kl_view{} : op.output(out, "out")};
  int64_t count = 0;
  op.run(KL(compress), &views[0], &views[1], axis, out.is_none() ? nullptr : &views[2], &count);
  return count;
}

int64_t nonzero(py::handle queue, py::handle report, py::handle mask, py::handle out) {
  Submission op("nonzero", queue, report);
  const std::array views{op.input(mask, "mask"), out.is_none() ? kl_view{} : op.output(out, "out")};
  int64_t count = 0;
  op.run(KL(nonzero), &views[0], out.is_none() ? nullptr : &views[1], &count);
  return count;
}

void scatter_add(py::handle queue, py::handle report, py::handle out, py::handle indices, py::handle values) {
  Submission op("scatter_add", queue, report);
  const std::array views{op.output(out, "out"), op.input(indices, "indices"), op.input(values, "values")};
  op.run(KL(scatter_add), &views[0], &views[1], &views[2]);
}

void bincount(py::handle queue, py::handle report, py::handle x, py::handle counts) {
  Submission op("bincount", queue, report);
  const std::array views{op.input(x, "x"), op.output(counts, "counts")};
  op.run(KL(bincount), &views[0], &views[1]);
}

void histogram(py::handle queue, py::handle report, py::handle x, const py::array_t<double, py::array::c_style>& edges,
               py::handle counts) {
  Submission op("histogram", queue, report);
  const std::array views{op.input(x, "x"), op.output(counts, "counts")};
  if (views[1].ndim != 1 || views[1].shape[0] != edges.size() - 1)
    refuse("histogram", "counts must have one axis, and one entry fewer than edges");
  op.run(KL(histogram), &views[0], edges.data(), &views[1]);
}

}  // namespace

void bind_ops(py::module_& module) {
  py::class_<Report>(module, "Report")
      .def(py::init<>())
      .def("_plan_only", [](Report& self, bool on) { self.call.flags = on ? uint32_t{KL_CALL_PLAN_ONLY} : 0U; })
      .def_property_readonly("_planning", &Report::planning)
      .def_property_readonly("_device", [](const Report& self) { return self.call.device; })
      .def_property_readonly("_reason", [](const Report& self) { return self.call.reason; })
      .def_readonly("_by_cublas", &Report::by_cublas);
  module.def("reason_text", [](int32_t reason) { return KL(reason_text)(reason); });

  def_direct<copy>(module, "copy");
  def_direct<add>(module, "add");
  def_direct<dot>(module, "dot");
  def_direct<dot_of_vectors>(module, "dot_of_vectors");
  def_direct<transpose>(module, "transpose");
  module.def("mandelbrot", &mandelbrot);
  def_direct<top_k>(module, "top_k");
  def_direct<search>(module, "search");
  def_direct<reduce>(module, "reduce");
  module.def("reduce_dtype",
             [](int32_t kind, kl_dtype dtype) { return fetch<kl_dtype>(KL(reduce_dtype), kind, dtype); });
  def_direct<cumulative_sum>(module, "cumulative_sum");
  def_direct<matmul>(module, "matmul");
  def_direct<sort>(module, "sort");
  def_direct<take>(module, "take");
  def_direct<compress>(module, "compress");
  def_direct<nonzero>(module, "nonzero");
  def_direct<scatter_add>(module, "scatter_add");
  def_direct<bincount>(module, "bincount");
  module.def("histogram", &histogram);
}

}  // namespace kernlet
