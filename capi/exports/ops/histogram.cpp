#include "core/ops/histogram/histogram.h"

#include <kernlet.h>

#include <span>

#include "capi/data_checks.h"
#include "capi/guard.h"
#include "capi/request.h"

using namespace kl;

kl_status kl_bincount(kl_queue queue, const kl_view* x, const kl_view* counts, kl_call* call, kl_error** error) {
  return guard("bincount", error, [&] {
    Request request("bincount", queue, call);
    const View values = request.input(x, "x");
    const HistogramOp op = make_bincount(values, request.output(counts, "counts"));
    const int64_t bins = op.counts.count();
    if (const auto bad = always_below(values.dtype, bins) ? std::nullopt : first_outside(request, x, values, 0, bins)) {
      fail(KL_INVALID_ARGUMENT, *bad, ", but a value must not be negative, and must be below the ", bins,
           " bins of counts");
    }
    request.run(op);
  });
}

kl_status kl_histogram(kl_queue queue, const kl_view* x, const double* edges, const kl_view* counts, kl_call* call,
                       kl_error** error) {
  return guard("histogram", error, [&] {
    Request request("histogram", queue, call);
    const View values = request.input(x, "x");
    const View bins = request.output(counts, "counts");
    const int64_t count = bins.count() + 1;
    if (count <= kMostCarriedEdges)
      return request.run(make_histogram(values, std::span(&non_null(edges, "edges"), count), bins));
    const kl_view list{.size = sizeof list,
                       .flags = KL_VIEW_CONTIGUOUS,
                       .host = const_cast<double*>(&non_null(edges, "edges")),
                       .dtype = KL_F64,
                       .ndim = 1,
                       .shape = {count}};
    request.run(make_histogram(values, request.input(&list, "edges"), bins));
  });
}

kl_status kl_histogram_edges(kl_dtype dtype, const double* range, int64_t bins, double* edges, kl_error** error) {
  return guard("histogram_edges", error, [&] {
    non_null(range, "range");
    require(bins >= 1 && bins <= INT32_MAX, "bins is ", bins, ", but must be from 1 to 2^31 - 1");
    write_equal_edges({dtype}, range[0], range[1], {&non_null(edges, "edges"), static_cast<size_t>(bins) + 1});
  });
}
