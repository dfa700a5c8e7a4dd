#include "core/ops/partial/partial.h"

#include <kernlet.h>

#include "capi/guard.h"
#include "capi/request.h"

using namespace kl;

kl_status kl_partial_sum(kl_queue queue, const kl_view* x, const kl_view* partial, kl_call* call, kl_error** error) {
  return guard("partial_sum", error, [&] {
    Request request("partial_sum", queue, call);
    const View terms = request.input(x, "x");
    request.run(make_partial_sum(terms, request.output(partial, "partial")));
  });
}

kl_status kl_partial_dot(kl_queue queue, const kl_view* x, const kl_view* y, const kl_view* partial, kl_call* call,
                         kl_error** error) {
  return guard("partial_dot", error, [&] {
    Request request("partial_dot", queue, call);
    const View left = request.input(x, "x");
    const View right = request.input(y, "y");
    request.run(make_partial_dot(left, right, request.output(partial, "partial")));
  });
}

kl_status kl_round_partial(const int64_t* partial, int64_t length, kl_dtype dtype, void* out, kl_error** error) {
  return guard("round_partial", error, [&] {
    require(length == KL_PARTIAL_LENGTH, "partial has ", length, " elements, but must have ", int{KL_PARTIAL_LENGTH});
    require(out != nullptr, "out is NULL");
    round_partial({&non_null(partial, "partial"), KL_PARTIAL_LENGTH}, {dtype}, out);
  });
}
