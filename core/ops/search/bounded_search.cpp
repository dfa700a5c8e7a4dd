#include "core/ops/search/bounded_search.h"

#include <algorithm>
#include <optional>

#include "core/ops/index/index.h"
#include "core/runtime/staging.h"

namespace kl {
namespace {

using nearest::Frame;
using nearest::Groups;

// Sketching a matrix takes about as long as scoring it for this many queries.
constexpr int64_t kQueriesToSketch = 6;
// With the queries' share, this much stays in the CPU's pool between calls.
constexpr int64_t kMostSketchBytes = int64_t{200} << 20;
// A GPU's pool keeps more, and each further slab costs it a frame and a selection.
constexpr int64_t kMostSketchBytesOnGpu = int64_t{512} << 20;

bool sketch_pays(const SearchOp& search, int64_t rows) {
  const int64_t dim = search.matrix.extent(1);
  return search.queries.extent(0) >= kQueriesToSketch && dim >= 1 && dim <= KL_INDEX_MAX_DIM &&
         Groups::pay_for(rows, search.values.extent(1));
}

int64_t share_of_query(const SearchOp& search, int64_t rows, bool sketch) {
  return nearest::Workspace(nullptr, rows, search.matrix.extent(1), search.values.extent(1), sketch).bytes_per_query();
}

int64_t sketch_bytes_per_row(int64_t dim) { return nearest::code_bytes(dim) + int64_t{sizeof(nearest::RowTerms)}; }

// The workspace holds the queries' shares, the frame, and a slab's codes and terms.
struct SlabPlan {
  int64_t rows;
  int64_t queries;  // At a time.
  int64_t frame_offset = 0;
  int64_t codes_offset = 0;  // 0 without a sketch.
  int64_t bytes;

  SlabPlan(const SearchOp& search, int64_t room) {
    const int64_t all = search.matrix.extent(0);
    const int64_t dim = search.matrix.extent(1);
    const auto plan_queries = [&](int64_t share, int64_t most_bytes) {
      queries =
          nearest::even_batch(search.queries.extent(0), std::min(nearest::kUsualWorkspaceBytes, most_bytes) / share);
      bytes = frame_offset = round_up(queries * share, kBufferAlignment);
    };
    if (sketch_pays(search, all)) {
      const int64_t most_bytes = search.matrix.space == Space::kGpu ? kMostSketchBytesOnGpu : kMostSketchBytes;
      const int64_t most_rows = std::min(all, most_bytes / sketch_bytes_per_row(dim));
      plan_queries(share_of_query(search, most_rows, true), room);
      const int64_t frame_bytes = round_up(Frame::bytes(dim), kBufferAlignment);
      if (bytes + frame_bytes + (ceil_div(all, ceil_div(all, most_rows)) * sketch_bytes_per_row(dim)) > room) {
        plan_queries(share_of_query(search, most_rows, true), room / 2);
      }
      codes_offset = bytes + frame_bytes;
      const int64_t fit = std::min(most_rows, (room - codes_offset) / sketch_bytes_per_row(dim));
      rows = fit > 0 ? ceil_div(all, ceil_div(all, fit)) : 0;
      bytes = codes_offset + (rows * sketch_bytes_per_row(dim));
      if (sketch_pays(search, rows)) return;
    }
    rows = all;
    codes_offset = 0;
    plan_queries(share_of_query(search, all, false), room);
  }
};

// For a search whose views the device can address. Its rows are those from `first_id` on of a larger matrix, and unless
// they are its first, the outputs hold the best so far.
void rank_slabs(const SearchOp& search, int64_t first_id, Submit submit) {
  const SlabPlan plan(search, search.workspace.bytes());
  const int64_t all = search.matrix.extent(0);
  std::byte* memory = search.workspace.data;
  int64_t first = 0;
  do {
    NearestOp op{.rows = rows_of(slice(search.matrix, 0, first, std::min(plan.rows, all - first))),
                 .metric = nearest::Metric::kDot,
                 .frame = nullptr,
                 .queries = search.queries,
                 .scores = search.values,
                 .ids = search.indices,
                 .continues = first_id + first > 0,
                 .workspace = memory};
    op.rows.first_id = first_id + first;
    if (search.exclude) {
      op.rows.exclude_stride = search.exclude->stride(0);
      op.rows.exclude = search.exclude->as<uint8_t>() + (first * op.rows.exclude_stride);
    }
    if (plan.codes_offset != 0 && sketch_pays(search, op.rows.count)) {
      auto* frame = reinterpret_cast<Frame*>(memory + plan.frame_offset);
      op.frame = frame;
      op.rows.head.codes = reinterpret_cast<int8_t*>(memory + plan.codes_offset);
      op.rows.head.terms =
          reinterpret_cast<nearest::RowTerms*>(op.rows.head.codes + (op.rows.count * nearest::code_bytes(op.rows.dim)));
      submit(FrameOp{.rows = op.rows, .metric = op.metric, .frame = frame});
      submit(SketchOp{.rows = op.rows, .metric = op.metric, .frame = frame});
    }
    const int64_t count = search.queries.extent(0);
    for (int64_t query = 0; query < count; query += plan.queries)
      submit(op.for_queries(query, std::min(plan.queries, count - query)));
    first += plan.rows;
  } while (first < all);
}

}  // namespace

bool wants_bounds(const SearchOp& search) {
  if (search.matrix.dtype != search.queries.dtype) return true;
  return search.matrix.dtype != Dtype{KL_F64} && search.queries.extent(0) >= kQueriesToSketch;
}

int64_t least_bounded_workspace(const SearchOp& search) {
  return round_up(share_of_query(search, search.matrix.extent(0), false), kBufferAlignment);
}

int64_t bounded_workspace(const SearchOp& search) {
  return std::max(SlabPlan(search, INT64_MAX).bytes, least_bounded_workspace(search));
}

Cost bounded_cost(const SearchOp& search) {
  static constexpr Frame kAny{};
  NearestOp whole{.rows = rows_of(search.matrix), .queries = search.queries, .scores = search.values};
  if (!sketch_pays(search, whole.rows.count)) return cost(whole);
  whole.frame = &kAny;
  const Cost sketching = cost(SketchOp{.rows = whole.rows});
  const Cost ranking = cost(whole);
  return {.bytes = sketching.bytes + ranking.bytes, .flops = sketching.flops + ranking.flops};
}

void bounded_steps(const SearchOp& search, Submit submit) { rank_slabs(search, 0, submit); }

// What is in host memory is uploaded in pieces: queries with their results, and for each of those the rows.
void stage_bounded(const SearchOp& search, const Stager& stager) {
  const int64_t piece_bytes = std::min<int64_t>(stager.room() / 4, 256 << 20);
  const int64_t all = search.matrix.extent(0);
  const int64_t count = search.queries.extent(0);
  const int64_t query_bytes = (search.queries.bytes() + search.values.bytes() + search.indices.bytes()) / count;
  const int64_t queries = nearest::even_batch(count, piece_bytes / query_bytes);
  const int64_t row_bytes =
      1 + (search.matrix.space == Space::kHost ? search.matrix.extent(1) * search.matrix.dtype.bytes() : 0);
  const int64_t rows = std::max<int64_t>(piece_bytes / row_bytes, 1);

  for (int64_t query = 0; query < count; query += queries) {
    SearchOp part = search;
    for (View* view : {&part.queries, &part.values, &part.indices})
      *view = slice(*view, 0, query, std::min(queries, count - query));
    const std::array arrays = {OpArray::input(part.queries), OpArray::output(part.values),
                               OpArray::output(part.indices)};
    stager.run_whole(arrays, [&](Submit submit) {
      int64_t first = 0;
      do {
        const auto upload = [&](const View& view) {
          return stager.upload(slice(view, 0, first, std::min(rows, all - first)));
        };
        const DeviceCopy matrix = upload(search.matrix);
        const DeviceCopy mask = search.exclude ? upload(*search.exclude) : DeviceCopy();
        part.matrix = matrix.view;
        if (search.exclude) part.exclude = mask.view;
        rank_slabs(part, first, submit);
        first += rows;
      } while (first < all);
    });
  }
}

}  // namespace kl
