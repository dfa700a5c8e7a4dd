// The scan's twin only checks its memory. The selection's sweeps all rows, and passes over those whose bounds allow it,
// so a sketch that is stale or misplaced gives wrong results here too.
#include "core/ops/index/index.h"

#include <ranges>
#include <set>
#include <vector>

#include "core/ops/index/score.h"
#include "cuda/ops/index/index_args.h"
#include "tests/driver/twins/twin.h"

namespace stand_in {
namespace index_twins {

namespace nearest = kl::nearest;
using nearest::Frame;
using nearest::Hit;
using nearest::Rows;

// One row, with the device's addresses.
class Row {
 public:
  Row(const Rows& rows, int64_t position, Run& run) : rows_(&rows), run_(&run), segment_(rows.head) {
    index_ = rows.slots == nullptr ? rows.first_slot + position : *run.read(rows.slots + position);
    excluded_ = rows.exclude != nullptr && *run.read(rows.exclude + (position * rows.exclude_stride)) != 0;
    if (rows.segments == nullptr) return;
    segment_ = *run.read(rows.segments + (index_ / rows.per_segment));
    index_ %= rows.per_segment;
  }

  [[nodiscard]] bool excluded() const { return excluded_; }
  [[nodiscard]] bool has_sketch() const { return segment_.codes != nullptr; }
  [[nodiscard]] std::byte* data() const { return rows_->data(place()); }
  [[nodiscard]] int8_t* codes() const { return rows_->codes(place()); }
  [[nodiscard]] nearest::RowTerms* terms() const { return Rows::terms(place()); }
  [[nodiscard]] int64_t* id_address() const { return segment_.ids + index_; }
  [[nodiscard]] int64_t id() const {
    return segment_.ids == nullptr ? rows_->first_id + index_ : *run_->read(id_address());
  }

  [[nodiscard]] std::vector<float> floats() const {
    return rows_->dtype == KL_F32   ? widened<float>()
           : rows_->dtype == KL_F16 ? widened<kl::Half>()
                                    : widened<kl::Bfloat>();
  }

 private:
  [[nodiscard]] Rows::Place place() const { return {.segment = &segment_, .index = index_}; }

  template <class T>
  [[nodiscard]] std::vector<float> widened() const {
    const auto* first = reinterpret_cast<const T*>(data());
    const T* together = rows_->step == 1 ? run_->read(first, rows_->dim) : nullptr;
    std::vector<float> values(rows_->dim);
    for (int64_t i = 0; i < rows_->dim; ++i)
      values[i] = widen(together != nullptr ? together[i] : *run_->read(first + (i * rows_->step)));
    return values;
  }

  const Rows* rows_;
  Run* run_;
  nearest::Segment segment_;
  int64_t index_ = 0;
  bool excluded_ = false;
};

nearest::AnyVector vector_of(const std::vector<float>& values) {
  return {.data = reinterpret_cast<const std::byte*>(values.data()), .step = 1, .dtype = KL_F32};
}

const Frame* read_frame(const Frame* frame, int64_t dim, Run& run) {
  if (frame == nullptr) return nullptr;
  return reinterpret_cast<const Frame*>(run.read(reinterpret_cast<const double*>(frame), Frame::bytes(dim) / 8));
}

// The kernels load codes 16 bytes at a time.
const int8_t* read_codes(const int8_t* codes, int64_t dim, Run& run) {
  expect(reinterpret_cast<uintptr_t>(codes) % 16 == 0, run.name(), " is given codes that are misaligned");
  return run.read(codes, nearest::code_bytes(dim));
}

void frame(const kl::FrameOp& op, Shape /*shape*/, Run& run) {
  const int64_t dim = op.rows.dim;
  const int64_t count = std::min<int64_t>(op.rows.count, nearest::kFrameSamples);
  std::vector<float> samples;
  for (int64_t i = 0; i < count; ++i) {
    const std::vector<float> row = Row(op.rows, i * op.rows.count / count, run).floats();
    samples.insert(samples.end(), row.begin(), row.end());
  }
  const Rows on_host{.count = count,
                     .head = {.vectors = reinterpret_cast<std::byte*>(samples.data())},
                     .dim = dim,
                     .pitch_bytes = dim * int64_t{sizeof(float)}};
  nearest::FrameScratch scratch;
  auto* out = reinterpret_cast<Frame*>(run.write(reinterpret_cast<double*>(op.frame), Frame::bytes(dim) / 8));
  nearest::find_frame<float>(nearest::OneThreadCrew(), on_host, op.metric, scratch, *out);
}

void sketch(const kl::cuda::SketchArgs& job, Shape /*shape*/, Run& run) {
  const kl::SketchOp& op = job.op;
  const int64_t dim = op.rows.dim;
  const Frame& frame = *read_frame(op.frame, dim, run);
  for (int64_t position = 0; position < op.rows.count; ++position) {
    const Row row(op.rows, position, run);
    const std::vector<float> values = row.floats();
    nearest::RowTerms& terms = *run.write(row.terms());
    const bool finite = nearest::sketch_row(nearest::OneThread(), op.metric, frame, values.data(), dim,
                                            run.write(row.codes(), nearest::code_bytes(dim)), terms);
    if (row.excluded()) terms = nearest::absent_terms();
    if (op.not_finite != nullptr) *run.write(op.not_finite + position) = finite ? 0 : 1;
  }
}

void queries(const kl::cuda::PrepareArgs& job, Shape /*shape*/, Run& run) {
  const int64_t dim = job.queries.dim;
  const Frame* frame = read_frame(job.frame, dim, run);
  for (int64_t query = 0; query < job.queries.count; ++query) {
    const std::vector<float> values = Row(job.queries, query, run).floats();
    int8_t* codes = frame == nullptr ? nullptr : run.write(job.workspace.codes(query), nearest::code_bytes(dim));
    const nearest::QueryTerms terms = nearest::prepare_query(nearest::OneThread(), job.metric, frame, values.data(),
                                                             dim, run.write(job.workspace.floats(query), dim), codes);
    *run.write(&job.workspace.terms(query)) = terms;
    if (job.not_finite != nullptr) *run.write(job.not_finite + query) = terms.finite == 0 ? 1 : 0;
  }
}

void move(const kl::cuda::MoveRowsArgs& job, Shape /*shape*/, Run& run) {
  const auto copy = [&]<class T>(const T* from, T* to, int64_t count) {
    std::copy_n(run.read(from, count), count, run.write(to, count));
  };
  for (int64_t position = 0; position < job.op.from.count; ++position) {
    const Row from(job.op.from, position, run);
    const Row to(job.op.to, position, run);
    copy(from.data(), to.data(), job.op.from.pitch_bytes);
    if (!to.has_sketch()) continue;
    copy(from.codes(), to.codes(), nearest::code_bytes(job.op.from.dim));
    copy(from.terms(), to.terms(), 1);
    copy(from.id_address(), to.id_address(), 1);
  }
}

void scan(const kl::cuda::CodeScanArgs& job, Shape /*shape*/, Run& run) {
  expect(int64_t{job.groups.count} * job.groups.members >= job.rows.count, run.name(), " has rows in no group");
  for (int64_t position = 0; position < job.rows.count; ++position) {
    const Row row(job.rows, position, run);
    read_codes(row.codes(), job.rows.dim, run);
    run.read(row.terms());
  }
  for (int64_t query = 0; query < job.queries; ++query) {
    read_codes(job.workspace.codes(query), job.rows.dim, run);
    use_scratch(run, job.workspace.groups(query), job.groups.count * int64_t{sizeof(nearest::GroupBest)});
  }
}

class Selection {
 public:
  Selection(const kl::cuda::SelectArgs& job, Run& run) : job_(job), run_(run) {
    for (int64_t position = 0; position < job.rows.count; ++position) {
      const Row row(job.rows, position, run);
      if (row.excluded()) continue;
      const bool sketched = job.groups.count != 0;
      rows_.push_back({.row = row,
                       .codes = sketched ? read_codes(row.codes(), job.rows.dim, run) : nullptr,
                       .terms = sketched ? run.read(row.terms()) : nullptr});
    }
  }

  void serve(int64_t query, const float* floats) {
    if (job_.skips_not_finite && run_.read(&job_.workspace.terms(query))->finite == 0) return;
    const auto score = [&](int64_t place) { return job_.results.score(query, place); };
    const auto id = [&](int64_t place) { return job_.results.id(query, place); };
    best_.clear();
    bar_ = job_.results.k == 0 ? Hit::of(job_.metric, job_.range.threshold, -1) : Hit::none();
    for (int64_t place = 0; job_.continues && place < job_.results.k; ++place)
      keep(Hit::of(job_.metric, *run_.read(score(place)), *run_.read(id(place))));
    sweep(query, run_.read(floats, job_.rows.dim));

    if (job_.results.k == 0) return append_matches(query);
    auto next = best_.begin();
    for (int64_t place = 0; place < job_.results.k; ++place) {
      const Hit hit = next == best_.end() ? Hit::none() : *next++;
      *run_.write(score(place)) = hit.score;
      *run_.write(id(place)) = hit.id;
    }
  }

 private:
  // The sketch is where the host finds it.
  struct Candidate {
    Row row;
    const int8_t* codes;
    const nearest::RowTerms* terms;
  };
  struct Beats {
    bool operator()(const Hit& a, const Hit& b) const { return a.beats(b); }
  };

  void sweep(int64_t query, const float* floats) {
    const int64_t dim = job_.rows.dim;
    const auto terms = job_.groups.count == 0 ? nearest::QueryTerms() : *run_.read(&job_.workspace.terms(query));
    const int8_t* codes = job_.groups.count == 0 ? nullptr : read_codes(job_.workspace.codes(query), dim, run_);
    for (const Candidate& candidate : rows_) {
      if (codes != nullptr) {
        int32_t product = 0;
        for (int64_t i = 0; i < dim; ++i) product += codes[i] * candidate.codes[i];
        const float floor = nearest::floor_of(bar_, job_.metric, terms, job_.groups.member_bits);
        if (nearest::upper_bound(product, *candidate.terms, terms.weights) < floor) continue;
      }
      const float score = nearest::exact_score(job_.metric, floats, vector_of(candidate.row.floats()), dim);
      keep(Hit::of(job_.metric, score, candidate.row.id()));
    }
  }

  void keep(const Hit& hit) {
    if (!hit.exists() || bar_.beats(hit)) return;
    best_.insert(hit);
    if (job_.results.k == 0) return;
    if (std::ssize(best_) > job_.results.k) best_.erase(std::prev(best_.end()));
    if (std::ssize(best_) == job_.results.k) bar_ = *best_.rbegin();
  }

  // Worst first, since the order is not promised.
  void append_matches(int64_t query) {
    for (const Hit& hit : best_ | std::views::reverse) {
      const auto place = static_cast<int64_t>((*run_.add_atomically(job_.range.count))++);
      if (place >= job_.range.capacity) continue;
      *run_.write(job_.range.matches + place) = {
          .score = hit.score, .query = job_.range.first_query + static_cast<int32_t>(query), .id = hit.id};
    }
  }

  const kl::cuda::SelectArgs& job_;
  Run& run_;
  std::vector<Candidate> rows_;
  std::set<Hit, Beats> best_;
  Hit bar_ = Hit::none();
};

void select(const kl::cuda::SelectArgs& job, Shape shape, Run& run) {
  const int64_t count = shape.blocks / job.parts;
  expect(job.lists.in_workspace() || job.lists.bytes() <= shape.shared_bytes, run.name(),
         " has too little shared memory");
  if (job.parts > 1 && job.results.k != 0) {
    use_scratch(run, job.part_hits, count * job.parts * job.lists.places * int64_t{sizeof(Hit)});
    use_counters(run, job.arrivals, count * int64_t{sizeof(uint32_t)});
  }
  Selection selection(job, run);
  for (int64_t query = 0; query < count; ++query) {
    run.read(job.workspace.groups(query), job.groups.count);
    if (job.lists.in_workspace()) use_scratch(run, job.workspace.lists(query), job.lists.bytes());
    selection.serve(query, job.workspace.floats(query));
  }
}

void few_rows(const kl::cuda::FewRowsArgs& job, Shape /*shape*/, Run& run) {
  expect(job.lanes >= job.results.k, run.name(), " has fewer lanes than places");
  const kl::cuda::SelectArgs same{.rows = job.rows,
                                  .workspace = job.workspace,
                                  .metric = job.metric,
                                  .skips_not_finite = job.skips_not_finite,
                                  .results = job.results};
  Selection selection(same, run);
  for (int64_t query = 0; query < job.queries; ++query) selection.serve(query, job.floats + (query * job.floats_pitch));
}

}  // namespace index_twins

void define_twins_of_index(Twins& twins) {
  twins.define("kl_sketch_held_f32", index_twins::sketch);
  twins.define("kl_sketch_move_any", index_twins::move);
  for (const std::string dtype : {"f32", "f16", "bf16"}) {
    twins.define("kl_sketch_frame_" + dtype, index_twins::frame);
    twins.define("kl_sketch_queries_" + dtype, index_twins::queries);
    twins.define("kl_sketch_rows_" + dtype, index_twins::sketch);
    twins.define("kl_sketch_packs_" + dtype, index_twins::sketch);
    twins.define("kl_select_best_" + dtype, index_twins::select);
    twins.define("kl_few_rows_best_" + dtype, index_twins::few_rows);
  }
  for (const std::string size : {"128", "256", "384", "any"}) {
    twins.define("kl_code_scan_few_" + size, index_twins::scan);
    twins.define("kl_code_scan_many_" + size, index_twins::scan);
  }
}

}  // namespace stand_in
