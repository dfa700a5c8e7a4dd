#include "core/ops/histogram/histogram.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "cuda/driver/stream.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/histogram/histogram_args.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(histogram);

namespace {

// Edges that their two ends give take one launch, however many they are.
std::optional<EqualEdges> as_equal(const View& edges) {
  const double* given = edges.as<const double>();
  const int64_t bins = edges.count() - 1;
  for (const kl_dtype dtype : {KL_F64, KL_F32}) {
    const EqualEdges equal(dtype, given[0], given[bins], bins);
    int64_t same = 0;
    while (same <= bins && given[same] == equal[same]) ++same;
    if (same > bins) return equal;
  }
  return std::nullopt;
}

const double* edges_on_gpu(const View& edges, const Stream& stream) {
  if (edges.space != Space::kHost) return edges.as<const double>();
  auto* const copy = stream.scratch<double>(edges.count());
  if (const auto equal = edges.count() > CarriedEdges::kMost ? as_equal(edges) : std::nullopt) {
    stream.launch({histogram_fatbin, "compute", "f64"}, {ceil_div(edges.count(), kHistogramThreads), kHistogramThreads},
                  ComputedEdges{copy, *equal});
    return copy;
  }
  for (int64_t first = 0; first < edges.count(); first += CarriedEdges::kMost) {
    CarriedEdges carried{
        .to = copy + first, .count = std::min<int64_t>(edges.count() - first, CarriedEdges::kMost), .edges = {}};
    std::copy_n(edges.as<const double>() + first, carried.count, carried.edges);
    stream.launch({histogram_fatbin, "carry", "f64"}, {1, kHistogramThreads}, carried);
  }
  return copy;
}

}  // namespace

void execute(const HistogramOp& op, const Stream& stream) {
  // A block should have more elements than counters to clear, and fewer than would overflow one.
  constexpr int64_t kLeastPerBlock = 2 * kSharedCounters;
  constexpr int64_t kMostPerBlock = int64_t{1} << 31;
  const int64_t n = op.x.count();
  const int64_t bins = op.counts.count();
  const auto copies = std::bit_floor(static_cast<uint64_t>(std::min<int64_t>(kSharedCounters / bins, kWarp)));
  const int64_t blocks = std::max(std::min(ceil_div(n, kLeastPerBlock), 4 * int64_t{stream.multiprocessors()}),
                                  ceil_div(n, kMostPerBlock));
  const bool has_own_kernel = op.edges && (op.x.dtype.code == KL_F32 || op.x.dtype.code == KL_F64);
  stream.launch({histogram_fatbin, op.edges ? "edges" : "places",
                 has_own_kernel ? op.x.dtype.info()->name : name_of_size(op.x.dtype.bytes())},
                {blocks, kHistogramThreads, static_cast<int>(copies * bins * sizeof(uint32_t))},
                HistogramArgs{.x = FlatArray(op.x),
                              .dtype = op.x.dtype.code,
                              .edges = op.edges ? edges_on_gpu(*op.edges, stream) : nullptr,
                              .counts = op.counts.as<int64_t>(),
                              .bins = bins,
                              .step = op.counts.stride(0),
                              .copy_bits = static_cast<int32_t>(std::bit_width(copies)) - 1});
}

}  // namespace kl::cuda
