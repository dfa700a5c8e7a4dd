// A cumulative sum goes down a strip one tile at a time. Where there are too few strips to share, a first pass finds
// each tile's total, after which the tiles are independent.
#include "core/ops/cumulative_sum/cumulative_sum.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/array/blocks.h"
#include "core/base/cancel.h"
#include "core/ops/cumulative_sum/sum_order.h"
#include "cpu/ops/map/map.h"
#include "cpu/ops/reduce/strips.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace cumulative {

constexpr int64_t kShortRow = 8;
// A loop across fewer columns than this is mostly its own start and end.
constexpr int64_t kLeastWide = 16;

template <class Term>
class TileScanner {
 public:
  using Sum = scan::SumOf<Term>;
  using Carry = scan::Carry<Sum>;

  explicit TileScanner(const Strips& strips)
      : strips_(strips),
        evaluator_(strips.terms),
        out_(strips.terms.views.back()),
        sums_(3 * strips.width),
        results_(evaluator_.block()) {}

  // Returns each column's total. With `carries` it stores the results too.
  const Sum* scan_tile(Strips::Strip strip, int64_t tile, const Carry* carries) {
    const int64_t top = tile * scan::kTile;
    const int64_t bottom = std::min(top + scan::kTile, strips_.height);
    const int64_t at_once = strips_.lines_at_once(evaluator_);
    std::ranges::fill(sums_, 0);
    for (int64_t line = top; line < bottom; line += at_once) {
      const int64_t lines = std::min(at_once, bottom - line);
      const int64_t first = strip.origin + (line * strips_.columns);
      evaluator_.run(first, lines * strip.width);
      Term* results = results_.data();
      if (strip.width >= (std::is_integral_v<Term> ? kLeastWide : 2)) {
        add_lines<0>(strip.width, line, lines, carries);
      } else if constexpr (std::is_integral_v<Term>) {
        if (std::byte* run = out_.run_at(first, lines * strip.width)) results = reinterpret_cast<Term*>(run);
        for (int64_t c = 0; c < strip.width; ++c) add_integers(c, strip.width, lines, carries, results);
      } else {
        add_lines<1>(1, line, lines, carries);
      }
      if (carries != nullptr) out_.scatter(first, lines * strip.width, results, false);
    }
    return &sums_[2 * strips_.width];
  }

 private:
  // For one of a few columns. Integers give one sum in any order. The results may be the terms' own memory.
  HWY_INLINE void add_integers(int64_t column, int64_t width, int64_t lines, const Carry* carries, Term* results) {
    const Term* const terms = evaluator_.output<Term>();
    Sum& total = sums_[(2 * strips_.width) + column];
    const Sum before = carries == nullptr ? 0 : scan::result_of<Term>(carries[column], Sum{0}, Sum{0});
    Sum sum = before + total;
    if (carries != nullptr) {
      HWY_UNROLL(4)
      for (int64_t k = 0; k < lines; ++k) results[(k * width) + column] = sum += terms[(k * width) + column];
    } else if (width == 1) {
      sum = std::accumulate(terms, terms + lines, sum);
    } else {
      HWY_UNROLL(4)
      for (int64_t k = 0; k < lines; ++k) sum += terms[(k * width) + column];
    }
    total = sum - before;
  }

  // kWidth is the width, or 0 if that is not known here.
  template <int kWidth>
  HWY_INLINE void add_lines(int64_t width, int64_t line, int64_t lines, const Carry* carries) {
    if (kWidth != 0) width = kWidth;
    Sum* HWY_RESTRICT in_run = sums_.data();
    Sum* HWY_RESTRICT of_runs = in_run + strips_.width;
    Sum* HWY_RESTRICT of_spans = of_runs + strips_.width;
    const Term* HWY_RESTRICT terms = evaluator_.output<Term>();
    Term* HWY_RESTRICT results = results_.data();
    for (const int64_t end = line + lines; line < end;) {
      const int64_t count = std::min(end - line, scan::kRun - (line % scan::kRun));
      Sum sums[scan::kRun];
      if constexpr (kWidth == 1) {  // Only the chain of additions is scalar.
        Sum sum = in_run[0];
        for (int64_t k = 0; k < count; ++k) sums[k] = sum += terms[k];
        in_run[0] = sum;
        for (int64_t k = 0; carries != nullptr && k < count; ++k)
          results[k] = scan::result_of<Term>(carries[0], of_spans[0], of_runs[0] + sums[k]);
      }
      for (int64_t k = 0; kWidth == 0 && k < count; ++k) {
        for (int64_t c = 0; c < width; ++c) in_run[c] += terms[(k * width) + c];
        if (carries == nullptr) continue;
        for (int64_t c = 0; c < width; ++c)
          results[(k * width) + c] = scan::result_of<Term>(carries[c], of_spans[c], of_runs[c] + in_run[c]);
      }
      terms += count * width;
      results += count * width;
      line += count;
      for (int64_t c = 0; line % scan::kRun == 0 && c < width; ++c) of_runs[c] += std::exchange(in_run[c], 0);
      for (int64_t c = 0; line % scan::kSpan == 0 && c < width; ++c) of_spans[c] += std::exchange(of_runs[c], 0);
    }
  }

  const Strips& strips_;
  Evaluator evaluator_;
  ElementWalk out_;
  std::vector<Sum> sums_;  // For each column: within its run, of the runs before in its span, and of the spans before.
  std::vector<Term> results_;
};

// The carry after a whole tile.
template <class Sum>
scan::Carry<Sum> after_tile(scan::Carry<Sum> carry, Sum total, int64_t tile) {
  carry.in_group += total;
  if ((tile + 1) % scan::kTilesInGroup == 0) carry.end_group();
  return carry;
}

template <class Term>
void scan_strips(const Strips& strips, Team team) {
  using Carry = typename TileScanner<Term>::Carry;
  const int64_t width = strips.width;
  const int64_t tiles = ceil_div(strips.height, scan::kTile);
  const int64_t line_bytes = 2 * width * static_cast<int64_t>(sizeof(Term));
  if (tiles == 1 || strips.count >= team.size()) {
    team.for_ranges(strips.count, items_per_task(strips.height * line_bytes), [&](int64_t begin, int64_t end) HWY_ATTR {
      TileScanner<Term> scanner(strips);
      std::vector<Carry> carries(width);
      for (int64_t number = begin; number < end; ++number) {
        std::ranges::fill(carries, Carry());
        for (int64_t tile = 0; tile < tiles; ++tile) {
          if (tile != 0) stop_if_cancelled();
          const auto* totals = scanner.scan_tile(strips[number], tile, carries.data());
          for (int64_t c = 0; c < width; ++c) carries[c] = after_tile(carries[c], totals[c], tile);
        }
      }
    });
    return;
  }

  std::vector<Carry> carries(strips.count * tiles * width);
  const auto pass = [&](bool stores) HWY_ATTR {
    team.for_ranges(
        strips.count * tiles, items_per_task(scan::kTile * line_bytes), [&](int64_t begin, int64_t end) HWY_ATTR {
          TileScanner<Term> scanner(strips);
          for (int64_t task = begin; task < end; ++task) {
            Carry* const own = &carries[task * width];
            const auto* totals = scanner.scan_tile(strips[task / tiles], task % tiles, stores ? own : nullptr);
            for (int64_t c = 0; c < width; ++c) own[c].in_group = totals[c];
          }
        });
  };
  pass(false);
  for (int64_t column = 0; column < strips.count * width; ++column) {
    Carry carry;
    for (int64_t tile = 0; tile < tiles; ++tile) {
      Carry& slot = carries[(((column / width * tiles) + tile) * width) + (column % width)];
      slot = std::exchange(carry, after_tile(carry, slot.in_group, tile));
    }
  }
  pass(true);
}

void scan_rows(const CumulativeSumOp& op, Team team) {
  const Strips strips(op, kShortRow);
  visit_term(op, [&]<class Term>(Term) { scan_strips<Term>(strips, team); });
}

// Whether going through the input in its order would store no more than two results to a cache line.
bool has_crossed_orders(const CumulativeSumOp& op) {
  constexpr int64_t kLeastCount = 32 << 10;
  const View& out = op.views.back();
  const int axis = innermost_axis(op.views.front());
  return op.count() >= kLeastCount && axis >= 0 && std::abs(out.strides[axis]) * out.dtype.bytes() >= kCacheLine / 2 &&
         std::abs(out.strides[innermost_axis(out)]) == 1;
}

}  // namespace cumulative

// Where the orders are crossed, a map puts the terms into the output, and they are summed there.
void run(const CumulativeSumOp& op, Team team) {
  if (!cumulative::has_crossed_orders(op)) return cumulative::scan_rows(op, team);
  run(make_map(op.formula, op), team);
  cumulative::scan_rows(make_cumulative_sum(op.views.back(), -1, op.views.back()), team);
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
