#include "core/ops/top_k/top_k.h"
#include <algorithm>
#include <bit>
#include "core/base/cancel.h"
#include "cuda/driver/stream.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/top_k/top_k_args.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(top_k);
KL_DECLARE_FATBIN(best_of);

namespace {

// Where a larger k cannot be left to the sort, it takes a launch for each this many places.
constexpr int kMostPlaces = 1024;
constexpr int kScoresPerThread = 8;
// The last block goes through all the blocks' lists alone, so they are kept to this many entries.
constexpr int kMostListed = 32 << 10;

void pick_best(TopKArgs job, int64_t score_bytes, const Stream& stream) {
  constexpr int64_t kLongestForOneThread = 128;
  constexpr int64_t kBytesPerThread = 64;
  const KernelId kernel{best_of_fatbin, "rows", name_of_size(score_bytes)};
  const int64_t row_bytes = job.n * score_bytes;
  const bool rows_adjacent =
      job.score_stride != 1 && job.rows.count >= int64_t{kMostBestOfThreads} * stream.multiprocessors();
  if (row_bytes <= kLongestForOneThread || rows_adjacent)
    return stream.launch(kernel, {ceil_div(job.rows.count, kMostBestOfThreads), kMostBestOfThreads}, job);
  const int64_t threads = std::min<int64_t>(round_up(ceil_div(row_bytes, kBytesPerThread), kWarp), kMostBestOfThreads);
  const int64_t most_parts = stream.resident_blocks(kernel, kMostBestOfThreads, 8) / job.rows.count;
  job.parts = std::max<int64_t>(std::min(row_bytes / (threads * kBytesPerThread), most_parts), 1);
  const int64_t listing_blocks = job.parts > 1 ? job.rows.count * job.parts : 0;
  job.lists = stream.scratch<Ranked>(listing_blocks);
  job.arrivals = stream.counters<uint32_t>(listing_blocks);
  stream.launch(kernel, {job.rows.count * job.parts, static_cast<int>(threads)}, job);
}

}  // namespace

void execute(const TopKOp& op, const Stream& stream) {
  if (sorts_on_gpu(op) && !needs_host(as_sort(op))) {
    dispatch(as_sort(op), stream);
    pad_places(op, [&](const Op& fill) { dispatch(fill, stream); });
    return;
  }
  const int64_t k = op.values.extent(-1);
  TopKArgs job{.scores = op.scores.data,
               .values = op.values.data,
               .indices = op.indices.as<int64_t>(),
               .exclude = op.exclude,
               .score_stride = op.scores.stride(-1),
               .value_stride = op.values.stride(-1),
               .index_stride = op.indices.stride(-1),
               .exclude_stride = op.exclude_stride,
               .n = op.scores.extent(-1),
               .format = op.format(),
               .rows = Indexer<3>({&op.scores, &op.values, &op.indices}, op.scores.ndim - 1)};
  if (k == 1 && job.n != 0 && op.exclude == nullptr && job.rows.count <= kMaxBlocks)
    return pick_best(job, op.scores.dtype.bytes(), stream);
  for (job.first_place = 0; job.first_place < k; job.first_place += kMostPlaces) {
    stop_if_cancelled();
    job.places = static_cast<int>(std::min<int64_t>(k - job.first_place, kMostPlaces));
    const int64_t wanted = std::clamp<int64_t>(job.n / kScoresPerThread, std::max(job.places, kWarp), kMostTopKThreads);
    const auto threads = static_cast<int>(std::bit_ceil(static_cast<uint64_t>(wanted)));
    const int64_t most_blocks = std::min<int64_t>(stream.multiprocessors(), kMostListed / job.places);
    job.parts =
        std::max<int64_t>(std::min(ceil_div(job.n, threads * kScoresPerThread), most_blocks / job.rows.count), 1);
    const auto shared_bytes = static_cast<int>(2 * threads * sizeof(Ranked));
    const int64_t listing_blocks = job.parts > 1 ? job.rows.count * job.parts : 0;
    job.lists = stream.scratch<Ranked>(listing_blocks * job.places);
    job.arrivals = stream.counters<uint32_t>(listing_blocks);
    if (job.first_place > 0 && stream.paths().watchdog) stream.end_batch();
    stream.launch({top_k_fatbin, "rows", name_of_size(op.scores.dtype.bytes())},
                  {job.rows.count * job.parts, threads, shared_bytes}, job);
  }
}

}  // namespace kl::cuda
