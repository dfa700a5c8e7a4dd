#include "core/ops/sort/sort.h"

#include <algorithm>
#include <array>

#include "core/base/cancel.h"
#include "core/runtime/copy.h"
#include "cuda/driver/stream.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/sort/sort_args.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(sort_tiles);
KL_DECLARE_FATBIN(sort_passes);

namespace {

RowArray rows_in(const std::optional<View>& view) {
  if (!view || view->dtype.bytes() == 0) return {.data = nullptr, .step = 0, .rows = {{}, 0}, .size = 0};
  return {.data = view->data,
          .step = view->stride(-1),
          .rows = {{&*view}, view->ndim - 1},
          .size = static_cast<int32_t>(view->dtype.bytes())};
}

class SortLauncher {
 public:
  SortLauncher(const SortOp& op, const Stream& stream)
      : op_(op),
        stream_(stream),
        plan_(op),
        type_(name_of_size(plan_.key_size)),
        job_{.from = {rows_in(op.keys), rows_in(std::nullopt)},
             .to = {rows_in(std::nullopt), rows_in(std::nullopt)},
             .format = op.format(),
             .rows = op.rows(),
             .n = op.keys.extent(-1),
             .limit = op.any_output().extent(-1),
             .key_bits = static_cast<int32_t>(std::min(round_up(op.key_bits, 8), 8 * plan_.key_size))} {}

  void run() {
    const SortArrays result{rows_in(op_.values), rows_in(op_.indices)};
    if (plan_.selects) select();
    if (job_.n <= SortPlan::kTile) return sort_tiles(result);
    // One pass could not work in place, so it is then made twice.
    const int passes = std::max(job_.key_bits / 8, job_.from.keys.data == result.keys.data ? 2 : 1);
    const int64_t limit = job_.limit;
    for (int pass = 0; pass < passes; ++pass) {
      job_.limit = pass == passes - 1 ? limit : job_.n;
      make_pass(SortPass::kDigit, std::min(8 * pass, job_.key_bits - 8),
                pass == passes - 1 ? result : copy((pass + 1) % 2));
    }
  }

 private:
  [[nodiscard]] SortArrays copy(int which) const {
    std::byte* keys = op_.workspace.data + plan_.table_bytes(job_.rows) + (which * plan_.copy_bytes(job_.rows));
    const auto array = [&](std::byte* data, int64_t size) {
      return rows_in(contiguous_view(data, unsigned_of_size(size), std::array{job_.rows, plan_.length}, Space::kGpu));
    };
    return {array(keys, plan_.key_size), array(keys + plan_.key_bytes(job_.rows), plan_.index_size)};
  }

  void select() {
    if (plan_.gathered != 0) {
      const View runs = contiguous_view(op_.workspace.data + plan_.gathered_at(job_.rows), op_.keys.dtype,
                                        op_.keys.axes(), Space::kGpu);
      dispatch(unchecked_copy(op_.keys, runs), stream_);
      job_.from.keys = rows_in(runs);
    }
    for (int shift = job_.key_bits - 8; shift >= 0; shift -= 8) make_pass(SortPass::kNarrow, shift, job_.from);
    make_pass(SortPass::kSplit, -8, copy(0));
    job_.n = job_.limit;
  }

  void sort_tiles(const SortArrays& result) {
    // Rows share a tile only as far as that leaves the GPU enough blocks.
    const int64_t fit = SortPlan::kTile / (job_.n <= kShortRow ? 2 : 1) / job_.n;
    const int64_t each =
        std::min(fit, std::max(job_.rows / (4 * int64_t{stream_.multiprocessors()}), kSortThreads / job_.n));
    job_.rows_per_tile = static_cast<int32_t>(job_.n > 1024 ? 1 : std::max<int64_t>(each, 1));
    job_.to = result;
    stream_.launch({sort_tiles_fatbin, "rows", type_}, {ceil_div(job_.rows, job_.rows_per_tile), kSortThreads}, job_);
  }

  void make_pass(SortPass pass, int shift, const SortArrays& to) {
    stop_if_cancelled();
    const KernelId count{sort_passes_fatbin, "count", type_};
    const int64_t tiles = ceil_div(job_.n, SortPlan::kTile);
    const int64_t at_once = std::min(stream_.resident_blocks(count, kSortThreads, 8), SortPlan::kMostParts);
    // A part's counters have 32 bits.
    const int64_t parts = std::max(at_once / job_.rows, ceil_div(job_.n, int64_t{1} << 31));
    job_.part_length = ceil_div(tiles, parts) * SortPlan::kTile;
    job_.parts = static_cast<int32_t>(ceil_div(job_.n, job_.part_length));
    job_.pass = pass;
    job_.shift = shift;
    job_.to = to;
    job_.thresholds = op_.workspace.as<Threshold>();
    job_.totals = reinterpret_cast<int64_t*>(job_.thresholds + (2 * job_.rows));
    job_.earlier = reinterpret_cast<uint32_t*>(job_.totals + (job_.rows * SortPlan::kDigits));
    job_.counts = reinterpret_cast<int64_t*>(job_.earlier + (job_.rows * plan_.tiles * SortPlan::kDigits));

    stream_.launch(count, {job_.rows * job_.parts, kSortThreads}, job_);
    if (job_.parts > 1) stream_.launch({sort_passes_fatbin, "offsets", "any"}, {job_.rows * kWarp, kSortThreads}, job_);
    if (pass != SortPass::kNarrow)
      stream_.launch({sort_passes_fatbin, pass == SortPass::kDigit ? "move" : "split", type_},
                     {job_.rows * tiles, kSortThreads}, job_);
    if (stream_.paths().watchdog) stream_.end_batch();
    job_.from = to;
  }

  const SortOp& op_;
  const Stream& stream_;
  SortPlan plan_;
  const char* type_;
  SortArgs job_;
};

}  // namespace

void execute(const SortOp& op, const Stream& stream) {
  const SortPlan plan(op);
  const bool too_many = op.rows() > kMaxBlocks || (plan.copies != 0 && plan.bytes(op.rows()) > op.workspace.bytes());
  if (too_many && halves(op, [&](const Op& half) { dispatch(half, stream); })) return;
  SortLauncher(op, stream).run();
}

}  // namespace kl::cuda
