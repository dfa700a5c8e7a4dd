#include "core/ops/scatter_add/scatter_add.h"

#include <kernlet.h>

#include "capi/data_checks.h"
#include "capi/guard.h"
#include "capi/request.h"

using namespace kl;

kl_status kl_scatter_add(kl_queue queue, const kl_view* out, const kl_view* indices, const kl_view* values,
                         kl_call* call, kl_error** error) {
  return guard("scatter_add", error, [&] {
    Request request("scatter_add", queue, call);
    request.input(out, "out");
    const View targets = request.input(indices, "indices");
    const View terms = request.input(values, "values");
    const ScatterAddOp op = make_scatter_add(request.output(out, "out"), targets, terms);
    run_with_indices(request, indices, op, op.out, 0);
  });
}
