#include "core/index/merge.h"

#include <kernlet.h>

#include "capi/guard.h"
#include "capi/request.h"
#include "cpu/backend.h"

using namespace kl;

kl_status kl_merge_results(int32_t metric, const kl_view* scores, const kl_view* ids, const kl_view* best_scores,
                           const kl_view* best_ids, kl_error** error) {
  return guard("merge_results", error, [&] {
    require(metric >= KL_METRIC_DOT && metric <= KL_METRIC_L2, "metric is ", metric, ", which is not a KL_METRIC");
    Request request("merge_results", 0, nullptr);
    const nearest::Merge merge = nearest::checked_merge({.metric = static_cast<nearest::Metric>(metric),
                                                         .scores = request.input(scores, "scores"),
                                                         .ids = request.input(ids, "ids"),
                                                         .best_scores = request.output(best_scores, "best_scores"),
                                                         .best_ids = request.output(best_ids, "best_ids")});
    // A refusal within the call itself would mark its outputs as spoilt.
    Request reading("merge_results", 0, nullptr);
    reading.input(scores, "scores");
    reading.input(ids, "ids");
    reading.run_directly(cpu::host(), [&] { nearest::require_fit_to_merge(merge); });
    request.run_directly(cpu::host(), [&] { nearest::merge_results(merge); });
  });
}
