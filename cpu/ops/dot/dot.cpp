// The correctly rounded dot product at nearly the cost of an ordinary one. One vector pass sums in higher precision
// with a bound on its error, and that settles almost every result. Ties, exact zeros and heavy cancellation take a
// second pass, for that row alone. It is exact, and still runs on vectors wherever a few doubles hold the sum of a
// block; only the other blocks go through the long accumulator a product at a time. Short rows, and the rows of a
// column-major matrix, get a lane each, so that no lanes have to be merged. Rows that one vector multiplies are taken
// in groups, which share its loads and the merging.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/base/cancel.h"
#include "core/base/errors.h"
#include "core/ops/dot/dot.h"
#include "cpu/ops/dot/dot_pair.h"
#include "cpu/ops/dot/row_tile.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/rowwise.h"
#include "cpu/simd/traversal.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

// Consecutive rows of x and y, and their results.
template <class Format>
struct RowPairs {
  using Row = Pair<Format>;
  using Tile = RowTile<Format>;
  using Sums = typename Tile::Sums;
  static constexpr int64_t kStep = kLanes<Doubles>;

  Tile all;
  typename Row::Result* out;
  int64_t out_step;

  // A task takes a tile of rows. If the tiles are too few for the team, it takes a part of a tile's columns.
  void run(Team team) const {
    const Sweep how = all.sweep();
    const bool shares_y = all.y.pitch == 0 && all.rows > 1;
    const int64_t terms_per_task = shares_y ? 2 * Row::kTermsPerTask : Row::kTermsPerTask;
    const int64_t row_terms = std::max(all.length, kStep);
    const int64_t rows_per_task = std::max<int64_t>(team.task_size(terms_per_task) / row_terms, 1);
    const int64_t height = tile_height(how, rows_per_task, team);
    const int64_t tiles = ceil_div(all.rows, height);
    const int64_t tasks = all.rows / rows_per_task * ceil_div(row_terms, terms_per_task);
    const int64_t parts = std::min(team.parts_of_each(tiles, tasks), all.length / kLeastPart);
    if (parts > 1) return in_parts(how, height, round_up(ceil_div(all.length, parts), kCacheLine), team);
    const int64_t share = std::max<int64_t>(rows_per_task / height, 1) * height;
    team.for_each(ceil_div(all.rows, share), [&](int64_t task) HWY_ATTR {
      for (int64_t top = task * share; top < std::min((task + 1) * share, all.rows); top += height)
        dot_tile(how, top, height, Team());
    });
  }

  HWY_NOINLINE void dot_tile(Sweep how, int64_t top, int64_t height, Team team) const {
    const Tile tile = all.some_rows(top, height);
    if (how == Sweep::kSingly) {
      for (int64_t row = 0; row < tile.rows; ++row) out[(top + row) * out_step] = tile.pair(row).dot(team);
      return;
    }
    Sums sums[kMostTileRows / kStep];
    tile.sum(how, sums);
    round_tile(top, tile.rows, sums, [&](OpenRow open) HWY_ATTR { settle(open, team); });
  }

 private:
  static constexpr int64_t kLeastPart = 64;

  // One whose bounded sum does not settle its result.
  struct OpenRow {
    int64_t row;
    double estimate;
  };

  void settle(OpenRow open, Team team) const {
    if (all.length > kBlock) stop_if_cancelled();
    out[open.row * out_step] = all.pair(open.row).exact_dot(open.estimate, team);
  }

  [[nodiscard]] int64_t tile_height(Sweep how, int64_t wanted, Team team) const {
    const int64_t most = all.most_rows(how);
    if (how == Sweep::kSingly) return std::clamp<int64_t>(wanted, 1, most);
    if (how == Sweep::kAcross && wanted < most) {
      // A piece of a column should be several cache lines long. Beyond that, more tiles leave fewer parts to merge.
      constexpr int64_t kLeastRows = 128;
      const int64_t even = round_up(ceil_div(all.rows, most), team.size());
      wanted = round_up(ceil_div(all.rows, std::clamp<int64_t>(all.rows / kLeastRows, 1, even)), 2 * kRowGroup);
    }
    return std::clamp(wanted / kRowGroup * kRowGroup, kRowGroup, most);
  }

  HWY_NOINLINE void in_parts(Sweep how, int64_t height, int64_t width, Team team) const {
    const int64_t tiles = ceil_div(all.rows, height);
    const int64_t parts = ceil_div(all.length, width);
    const int64_t vectors = ceil_div(height, kStep);
    const auto sums = std::make_unique_for_overwrite<Sums[]>(tiles * parts * vectors);
    team.for_each(tiles * parts, [&](int64_t task) HWY_ATTR {
      Sums own[kMostTileRows / kStep];  // Neighbouring tasks' sums share cache lines.
      const Tile part = all.some_rows(task / parts * height, height).some_columns(task % parts * width, width);
      part.sum(how, own);
      std::copy_n(own, ceil_div(part.rows, kStep), &sums[task * vectors]);
    });
    std::vector<OpenRow> open;
    for (int64_t number = 0; number < tiles; ++number) {
      const Tile tile = all.some_rows(number * height, height);
      Sums* const first = &sums[number * parts * vectors];
      for (int64_t part = 1; part < parts; ++part) tile.merge_into(first, first + (part * vectors));
      round_tile(number * height, tile.rows, first, [&](OpenRow row) { open.push_back(row); });
    }
    const Team row_team = std::ssize(open) < team.size() ? team : Team();
    team.for_each(std::ssize(open), [&](int64_t i) HWY_ATTR { settle(open[i], row_team); });
  }

  // Where rows are short, rounding takes as long as summing. Returns whether that settled all the results.
  HWY_INLINE bool round_ordinary_tile(int64_t top, int64_t rows, const Sums* sums) const {
    const hn::Rebind<float, Doubles> floats;
    auto settled = hn::FirstN(floats, kStep);
    for (int64_t first = 0; first < rows; first += kStep) {
      hn::Vec<decltype(floats)> results;
      settled = hn::And(settled, Plain::round_ordinary(Tile::loaded(sums[first / kStep]), results));
      hn::StoreU(results, floats, out + top + first);
    }
    return hn::AllTrue(floats, settled);
  }

  HWY_NOINLINE void round_tile(int64_t top, int64_t rows, const Sums* sums, FunctionRef<void(OpenRow)> leave) const {
    if constexpr (!Row::kIsDouble) {
      if (out_step == 1 && rows % kStep == 0 && round_ordinary_tile(top, rows, sums)) return;
    }
    typename Row::Result results[kMostTileRows];
    int settled[kMostTileRows];
    int open = 0;
    const int64_t length = all.length;
    HWY_UNROLL(1)
    for (int64_t first = 0; first < rows; first += kStep) {
      // This loop has no way out, so that the compiler vectorises it.
      HWY_UNROLL(1)
      for (int i = 0; i < kStep; ++i) {
        const auto sum = sums[first / kStep].map([i](const typename Tile::Lanes& lanes) { return lanes[i]; });
        settled[first + i] = Row::Bounded::round(sum, length, results[first + i]) ? 1 : 0;
      }
    }
    HWY_UNROLL(1)
    for (int64_t row = 0; row < rows; ++row) open |= settled[row] ^ 1;
    if (out_step == 1) {
      std::copy_n(results, rows, out + top);
    } else {
      HWY_UNROLL(1)
      for (int64_t row = 0; row < rows; ++row) out[(top + row) * out_step] = results[row];
    }
    if (open == 0) return;
    HWY_UNROLL(1)
    for (int64_t row = 0; row < rows; ++row) {
      if (settled[row] == 0) leave({top + row, sums[row / kStep].parts[0][row % kStep]});
    }
  }
};

template <class Format>
void dot_rows(const DotOp& op, Team team) {
  using Row = Pair<Format>;
  const Indexer<3> rows({&op.x, &op.y, &op.out}, op.out.ndim);
  const int64_t length = op.x.extent(-1);
  const bool uncached = op.x.count() >= kStreamingBytes / op.x.dtype.bytes();
  const auto run_rows = [&](const auto& at, int64_t count, Team row_team) HWY_ATTR {
    const RowPairs<Format> pairs{{{op.x, at.of[0]}, {op.y, at.of[1]}, count, length, uncached},
                                 op.out.as<typename Row::Result>() + at.of[2],
                                 op.out.stride(-1)};
    // One row shares itself out, and a few short ones, as in a search for a few queries, are not worth a plan.
    if (count == 1 ||
        (count < kRowGroup && count * length <= Row::kTermsPerTask && pairs.all.sweep() == Sweep::kSingly))
      return pairs.dot_tile(Sweep::kSingly, 0, count, row_team);
    pairs.run(row_team);
  };
  if (rows.axes <= 1) return run_rows(rows(0), rows.count, team);
  const int64_t row_bytes = std::clamp(length, kLanes<Doubles>, kTaskBytes) * Row::kBytesPerTerm;
  share_rows(team, rows, row_bytes, op.x.stride(-2) == 1 ? 4 * kRowGroup : kRowGroup, run_rows);
}

}  // namespace

void run(const DotOp& op, Team team) {
  DotDtypes::dispatch(op.x.dtype, [&]<class Element>(Element) HWY_ATTR { dot_rows<FormatOf<Element>>(op, team); });
}

void run(const DotPartOp& /*op*/, Team /*team*/) { fail(KL_INTERNAL_ERROR, "only a GPU takes a dot in parts"); }

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
