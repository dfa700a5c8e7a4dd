#include "core/ops/index/index.h"

#include <algorithm>
#include <bit>

#include "cuda/driver/stream.h"
#include "cuda/kernel/packs.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/index/index_args.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(sketch);
KL_DECLARE_FATBIN(code_scan);
KL_DECLARE_FATBIN(select);
KL_DECLARE_FATBIN(few_rows);

namespace {

// How many threads share a vector, if each should have about `each` of its elements.
int32_t lanes_for(int64_t dim, int64_t each) {
  return static_cast<int32_t>(std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(dim / each, 1, kWarp))));
}

const char* type_of(const nearest::Rows& rows) { return Dtype{rows.dtype}.info()->name; }

Grid grid_of_vectors(int64_t count, int lanes) { return {ceil_div(count, kSketchThreads / lanes), kSketchThreads}; }

void prepare_queries(const NearestOp& op, const Stream& stream) {
  const PrepareArgs job{.queries = rows_of(op.queries),
                        .metric = op.metric,
                        .lanes = lanes_for(op.rows.dim, op.queries.extent(0) <= 4096 ? 4 : 24),
                        .frame = op.uses_sketch() ? op.frame : nullptr,
                        .workspace = op.layout(),
                        .not_finite = op.not_finite};
  stream.launch({sketch_fatbin, "queries", type_of(job.queries)}, grid_of_vectors(job.queries.count, job.lanes), job);
}

void scan_codes(const NearestOp& op, const nearest::Groups& groups, const Stream& stream) {
  const int64_t dim = op.rows.dim;
  const KernelId kernel{code_scan_fatbin, op.queries.extent(0) <= kWarp ? "few" : "many",
                        dim <= 128   ? "128"
                        : dim <= 256 ? "256"
                        : dim <= 384 ? "384"
                                     : "any"};
  const int64_t query_blocks = ceil_div(op.queries.extent(0), kScanQueries);
  // Blocks stay for many stripes, since each begins by loading its queries. All take the same number.
  const int64_t stripes = groups.count / nearest::Groups::kGroupsPerStripe;
  const int64_t at_once = std::max<int64_t>(stream.resident_blocks(kernel, kScanThreads, 8) / query_blocks, 1);
  const int64_t bands = ceil_div(stripes, ceil_div(stripes, at_once));
  stream.launch(kernel, {query_blocks * bands, kScanThreads},
                CodeScanArgs{.rows = op.rows,
                             .groups = groups,
                             .workspace = op.layout(),
                             .queries = static_cast<int32_t>(op.queries.extent(0)),
                             .query_blocks = static_cast<int32_t>(query_blocks),
                             .group_step = static_cast<int32_t>(bands * nearest::Groups::kGroupsPerStripe),
                             .row_bytes = static_cast<uint32_t>(nearest::code_bytes(dim))});
}

bool vectors_are_packs(const nearest::Rows& rows) {
  return rows.step == 1 && rows.dim <= KL_INDEX_MAX_DIM && rows.dim % pack_size({rows.dtype}) == 0 &&
         rows.pitch_bytes % kPackBytes == 0 && bytes_to_boundary(rows.head.vectors) == 0;
}

Results results_of(const NearestOp& op) {
  return {.k = op.k(),
          .scores = op.scores.as<float>(),
          .ids = op.ids.as<int64_t>(),
          .score_pitch = op.scores.strides[0],
          .score_step = op.scores.strides[1],
          .id_pitch = op.ids.strides[0],
          .id_step = op.ids.strides[1]};
}

// Its lanes go through the rows in turn, so there must be enough queries to keep the GPU busy meanwhile.
bool suits_few_rows(const NearestOp& op) {
  return !op.uses_sketch() && !op.continues && op.k() >= 1 && op.k() <= kWarp &&
         op.queries.extent(0) >= 8 * op.rows.count;
}

void rank_few_rows(const NearestOp& op, const Stream& stream) {
  const nearest::Workspace workspace = op.layout();
  const bool as_given = op.not_finite == nullptr && op.queries.dtype == Dtype{KL_F32} &&
                        op.queries.space == Space::kGpu && in_whole_packs(op.queries);
  if (!as_given) prepare_queries(op, stream);
  const FewRowsArgs job{
      .rows = op.rows,
      .workspace = workspace,
      .metric = op.metric,
      .lanes = std::max(lanes_for(op.rows.dim, 48), lanes_for(op.k() + 1, 1)),
      .in_packs = vectors_are_packs(op.rows),
      .skips_not_finite = op.not_finite != nullptr,
      .queries = op.queries.extent(0),
      .floats = as_given ? op.queries.as<float>() : workspace.floats(0),
      .floats_pitch = as_given ? op.queries.stride(0) : workspace.bytes_per_query() / int64_t{sizeof(float)},
      .results = results_of(op)};
  stream.launch({few_rows_fatbin, "best", type_of(op.rows)}, grid_of_vectors(job.queries, job.lanes), job);
}

void select_rows(const NearestOp& op, const nearest::Groups& groups, const Stream& stream) {
  // The last block of a query goes through all the blocks' hits alone.
  constexpr int64_t kMostMerged = 32 << 10;
  constexpr int64_t kLeastElementsPerPart = 64 << 10;
  const int64_t queries = op.queries.extent(0);
  const nearest::Rows& rows = op.rows;
  SelectArgs job{.rows = rows,
                 .groups = groups,
                 .workspace = op.layout(),
                 .lists = op.lists(),
                 .metric = op.metric,
                 .lanes = lanes_for(rows.dim, queries <= stream.multiprocessors() && groups.count != 0 ? 24 : 48),
                 .in_packs = vectors_are_packs(rows),
                 .continues = op.continues,
                 .skips_not_finite = op.not_finite != nullptr,
                 .results = results_of(op),
                 .range = op.range};

  const int64_t at_once = 2 * int64_t{stream.multiprocessors()};
  const int64_t parts = std::min({at_once / queries, rows.count * (rows.dim + 32) / kLeastElementsPerPart,
                                  kMostMerged / std::max<int64_t>(job.lists.places, 1)});
  job.parts = job.lists.in_workspace() ? 1 : static_cast<int32_t>(std::max<int64_t>(parts, 1));
  const int64_t merging = job.parts > 1 && op.k() != 0 ? queries : 0;
  job.part_hits = stream.scratch<nearest::Hit>(merging * job.parts * job.lists.places);
  job.arrivals = stream.counters<uint32_t>(merging);

  // Few queries want their answers soon. Many want small blocks, of which fewer threads wait at each barrier.
  const int64_t useful = std::min(rows.count, int64_t{kMostSelectThreads}) * job.lanes;
  const int64_t most =
      queries <= at_once || job.lists.in_workspace()
          ? kMostSelectThreads
          : std::clamp<int64_t>(groups.count == 0 ? rows.count : (groups.count / 8) + (4 * groups.seeds), 64, 256);
  const auto threads = static_cast<int>(round_up(std::clamp<int64_t>(useful, kWarp, most), kWarp));
  stream.launch({select_fatbin, "best", type_of(rows)},
                {queries * job.parts, threads, job.lists.in_workspace() ? 0 : static_cast<int>(job.lists.bytes())},
                job);
}

}  // namespace

void execute(const FrameOp& op, const Stream& stream) {
  stream.launch({sketch_fatbin, "frame", type_of(op.rows)}, {1, kFrameThreads}, op);
}

void execute(const SketchOp& op, const Stream& stream) {
  const int64_t dim = op.rows.dim;
  const bool in_packs = vectors_are_packs(op.rows);
  const bool is_held = in_packs && op.rows.dtype == KL_F32 && dim <= int64_t{kHeldElements} * kWarp;
  const SketchArgs job{.op = op, .lanes = lanes_for(is_held ? round_up(dim, kHeldElements) : dim, kHeldElements)};
  const char* variant = is_held ? "held" : in_packs ? "packs" : "rows";
  stream.launch({sketch_fatbin, variant, type_of(op.rows)}, grid_of_vectors(op.rows.count, job.lanes), job);
}

void execute(const MoveRowsOp& op, const Stream& stream) {
  const MoveRowsArgs job{.op = op, .lanes = lanes_for(op.from.dim, 8)};
  stream.launch({sketch_fatbin, "move", "any"}, grid_of_vectors(op.from.count, job.lanes), job);
}

void execute(const NearestOp& op, const Stream& stream) {
  if (suits_few_rows(op)) return rank_few_rows(op, stream);
  const nearest::Groups groups = op.groups();
  prepare_queries(op, stream);
  if (groups.count != 0) scan_codes(op, groups, stream);
  select_rows(op, groups, stream);
}

}  // namespace kl::cuda
