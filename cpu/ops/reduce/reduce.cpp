// Down columns, a reduction keeps a partial result in each of many lanes, and adds a line of terms to them at a time.
// Along a row, sums and extremes are left to runs.h. The others use the lanes there too, and fold them at the end.
#include "core/ops/reduce/reduce.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <type_traits>
#include <vector>

#include "core/base/cancel.h"
#include "core/base/host_room.h"
#include "cpu/ops/copy/copy.h"
#include "cpu/ops/reduce/largest.h"
#include "cpu/ops/reduce/partial_lanes.h"
#include "cpu/ops/reduce/results.h"
#include "cpu/ops/reduce/runs.h"
#include "cpu/ops/reduce/strips.h"
#include "cpu/runtime/team.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace reduction {

// Rows up to so long go side by side. A run has less to do at its end than the lanes have.
constexpr int64_t kShortRow = 48, kShortRun = 7;
// Enough lanes that an addition need not wait for the one before it.
constexpr int64_t kLanesOfRow = 128;
// The lanes are emptied into the totals after so many terms, which keeps a FloatRun exact.
constexpr int64_t kTermsInRound = 4096;
constexpr int64_t kMostStepsInRound = 512;

// `Quick` is what the lanes hold.
template <class Quick>
class Reducer {
  using Term = typename Quick::Term;
  using Total = typename Results<Quick>::Total;
  static constexpr bool kHasPlain = Results<Quick>::kHasPlain;  // Those partials have runs too.

 public:
  Reducer(const ReduceOp& op, Team team) : op_(op), strips_(op, kHasPlain ? kShortRun : kShortRow), results_{op} {
    const int64_t height = strips_.height;
    if (strips_.in_matrix == 1) {
      const int64_t most = std::min(kLanesOfRow / strips_.width, height / 4);
      depth_ = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(most, 1))));
    }
    round_ = std::min(kTermsInRound, depth_ * kMostStepsInRound);

    const int64_t strip_bytes = height * strips_.width * static_cast<int64_t>(sizeof(Term));
    const int64_t wanted_parts = team.size() == 1 ? 1 : ceil_div(int64_t{8} * team.size(), strips_.count);
    part_ = round_up(ceil_div(height, std::clamp<int64_t>(strip_bytes / kTaskBytes, 1, wanted_parts)), round_);
    const int64_t parts = ceil_div(height, part_);
    results_.quick_depth = kHasPlain && strips_.columns == 1 ? kRunDepth : (round_ / depth_) + kFoldDepth;
    results_.goal.depth = std::min(height, results_.quick_depth + ceil_div(part_, round_) + parts);
    if (parts == 1) {
      in_whole_strips(team, strip_bytes);
    } else {
      in_parts(team, parts);
    }
  }

 private:
  struct Worker {
    explicit Worker(const BoundFormula& terms) : evaluator(terms) {}

    Evaluator evaluator;
    PartialLanes<Quick> lanes;
  };

  void in_whole_strips(Team team, int64_t strip_bytes) const {
    team.for_ranges(strips_.count, items_per_task(strip_bytes / 2), [&](int64_t begin, int64_t end) HWY_ATTR {
      const auto worker = std::make_unique<Worker>(strips_.terms);
      if constexpr (kHasPlain) {
        if (strips_.columns == 1 && op_.kept_axes > 0 && strips_.height <= worker->evaluator.block())
          return Runs<Quick>(results_, worker->evaluator).reduce_rows(begin, end, worker->lanes);
      }
      std::vector<Total> totals(strips_.width);
      for (int64_t number = begin; number < end; ++number) {
        const Strips::Strip strip = strips_[number];
        if constexpr (kHasPlain) {
          if (strips_.columns > 1 && strips_.height <= round_) {
            add_lines(*worker, strip, 0, strips_.height, nullptr);
            results_.store(worker->lanes, strip.first_row, strip.width);
            continue;
          }
        }
        add_lines(*worker, strip, 0, strips_.height, totals.data());
        results_.store(totals.data(), strip.first_row, strip.width, Team());
      }
    });
  }

  void in_parts(Team team, int64_t parts) const {
    std::vector<Total> totals(strips_.count * parts * strips_.width);
    team.for_each(strips_.count * parts, [&](int64_t task) HWY_ATTR {
      const int64_t begin = task % parts * part_;
      std::vector<Total> own(strips_.width);  // Neighbouring tasks' totals would share a cache line.
      add_lines(*std::make_unique<Worker>(strips_.terms), strips_[task / parts], begin,
                std::min(begin + part_, strips_.height), own.data());
      std::ranges::copy(own, &totals[task * strips_.width]);
    });
    team.for_each(strips_.count, [&](int64_t number) HWY_ATTR {
      Total* const first = &totals[number * parts * strips_.width];
      for (int64_t part = 1; part < parts; ++part) {
        for (int64_t c = 0; c < strips_.width; ++c) first[c].merge(first[(part * strips_.width) + c]);
      }
      results_.store(first, strips_[number].first_row, strips_[number].width, team);
    });
  }

  // Sets `totals` to those of lines [begin, end) of the strip. Those of one round may stay in the lanes instead.
  HWY_NOINLINE void add_lines(Worker& worker, Strips::Strip strip, int64_t begin, int64_t end, Total* totals) const {
    Evaluator& evaluator = worker.evaluator;
    PartialLanes<Quick>& lanes = worker.lanes;
    const int64_t width = strip.width;
    if constexpr (kHasPlain) {
      if (strips_.columns == 1) {
        *totals = Runs<Quick>(results_, evaluator).total_of(strip.origin, begin, end);
        return;
      }
    }
    const int64_t at_once = std::max(strips_.lines_at_once(evaluator) / depth_, int64_t{1}) * depth_;
    if constexpr (requires { totals->squares; }) evaluator.run(strip.origin, width);
    lanes.start(evaluator.template output<Term>(), width, depth_);
    for (int64_t top = begin; top < end; top += round_) {
      const int64_t bottom = std::min(top + round_, end);
      lanes.clear(width * depth_);
      for (int64_t line = add_in_place(worker, strip, top, bottom); line < bottom; line += at_once) {
        const int64_t lines = std::min(at_once, bottom - line);
        evaluator.run(strip.origin + (line * strips_.columns), lines * width);
        const Term* const terms = evaluator.template output<Term>();
        for (int64_t done = 0; done < lines; done += depth_)
          lanes.add(terms + (done * width), std::min(depth_, lines - done) * width, line + done);
      }
      lanes.fold(width, depth_);
      for (int64_t c = 0; totals != nullptr && c < width; ++c) {
        const Total latest = results_.total_of(lanes[c], bottom - top);
        if (top == begin) {
          totals[c] = latest;
        } else {
          totals[c].merge(latest);
        }
      }
      if (top != begin && (top - begin) % (16 * round_) == 0) stop_if_cancelled();
    }
  }

  // Where the terms are an array's own memory, adds several lines at a time, which keeps more loads in flight. From
  // memory, lines that share a page are better read in order. Returns the first line that it leaves.
  HWY_INLINE int64_t add_in_place(Worker& worker, Strips::Strip strip, int64_t line, int64_t bottom) const {
    if constexpr (std::is_same_v<Total, BoundedSum> || std::is_same_v<Total, IntegerSum> ||
                  std::is_same_v<Total, WrappingSum>) {
      const int64_t shortest = op_.views.front().bytes() >= kStreamingBytes ? 4096 : 256;
      if (depth_ != 1 || strips_.columns * int64_t{sizeof(Term)} < shortest || !worker.evaluator.is_identity())
        return line;
      for (; line + kLinesAtOnce <= bottom; line += kLinesAtOnce) {
        std::array<const Term*, kLinesAtOnce> terms;
        for (int64_t i = 0; i < kLinesAtOnce; ++i) {
          const int64_t first = strip.origin + ((line + i) * strips_.columns);
          terms[i] = static_cast<const Term*>(worker.evaluator.input_run(first, strip.width));
          if (terms[i] == nullptr) return line;
        }
        worker.lanes.add_several(terms, strip.width);
      }
    }
    return line;
  }

  const ReduceOp& op_;
  Strips strips_;
  Results<Quick> results_;
  int64_t depth_ = 1;  // The lines of a strip that go into the lanes at once.
  int64_t round_ = 0;  // And those between two emptyings of the lanes,
  int64_t part_ = 0;   // and those of one task.
};

template <class Quick>
void reduce_with(const ReduceOp& op, Team team) {
  const Reducer<Quick> reducer(op, team);
}

// For a mean whose sum may be too large for a double to hold exactly.
bool needs_carries(const ReduceOp& op) {
  const int64_t term_bits = op.of_array ? 8 * op.views.front().dtype.bytes() : 64;
  return op.goal.kind == KL_REDUCE_MEAN && term_bits + std::bit_width(static_cast<uint64_t>(op.goal.count)) > 53;
}

void reduce_rows(const ReduceOp& op, Team team) {
  if (try_extremes_of_columns(op, team)) return;
  switch (op.partial) {
    case Partial::kFloatSum:
      return reduce_with<FloatRun>(op, team);
    case Partial::kDoubleSum:
      return reduce_with<BoundedSum>(op, team);
    case Partial::kIntegerSum:
      return needs_carries(op) ? reduce_with<IntegerSum>(op, team) : reduce_with<WrappingSum>(op, team);
    case Partial::kExtreme32:
      return reduce_with<Extreme<uint32_t>>(op, team);
    case Partial::kExtreme64:
      return reduce_with<Extreme<uint64_t>>(op, team);
    case Partial::kFloatMoments:
      return reduce_with<FloatMoments>(op, team);
    case Partial::kDoubleMoments:
      return reduce_with<WideMoments<double>>(op, team);
    case Partial::kIntegerMoments:
      return reduce_with<WideMoments<int64_t>>(op, team);
  }
}

// Columns that lie side by side count as few if the output's order parts them. Then the results go to a copy in the
// input's order. Returns false, and does nothing, if that would gain no width.
bool reduce_into_copy(const ReduceOp& op, Team team) {
  constexpr int64_t kWideEnough = 128, kLeastTerms = 32 << 10;
  const View& out = op.views.back();
  if (op.kept_axes < 2 || out.shape[op.kept_axes - 1] >= kWideEnough || op.count() < kLeastTerms || !op.by_columns())
    return false;
  const auto results_of = [&](View view) {
    view.ndim = op.kept_axes;
    return view;
  };
  View copy = contiguous_view(nullptr, out.dtype, results_of(out).axes(), Space::kHost);
  ReduceOp packed = op;
  std::copy_n(copy.strides.begin(), op.kept_axes, packed.views.back().strides.begin());
  packed.kept_axes = simplify_all(packed.views, op.kept_axes, packed.views.size() - 1);
  if (packed.views.back().shape[packed.kept_axes - 1] == out.shape[op.kept_axes - 1]) return false;
  const auto memory = host_scratch(copy.bytes());
  packed.views.back().data = copy.data = memory.get();
  reduce_rows(packed, team);
  copy_between(copy, results_of(out), team);
  return true;
}

}  // namespace reduction

void run(const ReduceOp& op, Team team) {
  if (!reduction::reduce_into_copy(op, team)) reduction::reduce_rows(op, team);
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
