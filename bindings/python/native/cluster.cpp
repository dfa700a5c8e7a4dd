// Partial sums, and the merge of searches' results.
#include <array>

#include "library.h"
#include "module.h"
#include "submission.h"

namespace kernlet {
namespace {

void partial_sum(py::handle queue, py::handle report, py::handle x, py::handle out) {
  Submission op("partial_sum", queue, report);
  const std::array views{op.input(x, "x"), op.output(out, "out")};
  op.run(KL(partial_sum), &views[0], &views[1]);
}

void partial_dot(py::handle queue, py::handle report, py::handle x, py::handle y, py::handle out) {
  Submission op("partial_dot", queue, report);
  const std::array views{op.input(x, "x"), op.input(y, "y"), op.output(out, "out")};
  op.run(KL(partial_dot), &views[0], &views[1], &views[2]);
}

void round_partial(const py::array_t<int64_t, py::array::c_style>& partial, py::handle out) {
  const kl_view result = view_of(out, "round_partial", "the result");
  call(KL(round_partial), partial.data(), partial.size(), result.dtype, result.host);
}

void merge_results(int32_t metric, py::handle scores, py::handle ids, py::handle best_scores, py::handle best_ids) {
  const auto view = [](py::handle array, const char* name) { return view_of(array, "merge_results", name); };
  const std::array views{view(scores, "scores"), view(ids, "ids"), view(best_scores, "best_scores"),
                         view(best_ids, "best_ids")};
  call(KL(merge_results), metric, &views[0], &views[1], &views[2], &views[3]);
}

}  // namespace

void bind_cluster(py::module_& module) {
  module.def("partial_sum", &partial_sum);
  module.def("partial_dot", &partial_dot);
  module.def("round_partial", &round_partial);
  module.def("merge_results", &merge_results);
}

}  // namespace kernlet
