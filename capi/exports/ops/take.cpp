#include "core/ops/take/take.h"

#include <kernlet.h>

#include "capi/data_checks.h"
#include "capi/guard.h"
#include "capi/request.h"

using namespace kl;

kl_status kl_take(kl_queue queue, const kl_view* x, const kl_view* indices, int32_t axis, const kl_view* out,
                  kl_call* call, kl_error** error) {
  return guard("take", error, [&] {
    Request request("take", queue, call);
    const View source = request.input(x, "x");
    const View wanted = request.input(indices, "indices");
    const TakeOp op = make_take(source, wanted, axis, request.output(out, "out"));
    run_with_indices(request, indices, op, source, op.axis);
  });
}
