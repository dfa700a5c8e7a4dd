// Nearly every block of scores has none that beats the k-th best so far, which one vector loop finds out. Many rows are
// shared out whole; a few long ones are cut into pieces, whose rankings are merged. A large k is left to the sort.
#include "core/ops/top_k/top_k.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/array/indexing.h"
#include "core/base/cancel.h"
#include "core/ops/reduce/terms.h"
#include "core/ops/sort/host_sort.h"
#include "core/ops/top_k/ranking.h"
#include "cpu/ops/copy/copy.h"
#include "cpu/ops/reduce/largest.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/bytes.h"

namespace kl::cpu::KL_SIMD {
void run(const SortOp& op, Team team);  // NOLINT(readability-redundant-declaration): only in a unity build.
}  // namespace kl::cpu::KL_SIMD

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

constexpr int64_t kScoresPerBlock = 128;
constexpr int64_t kLongestPicked = 4096;

template <class Bits>
HWY_INLINE Bits first_place_of(const Bits* scores, int64_t count, ScoreFormat format) {
  auto least = static_cast<Bits>(~Bits{0});
  for (int64_t i = 0; i < count; ++i) least = std::min(least, format.place(scores[i]));
  return least;
}

template <class Bits>
HWY_NOINLINE const Bits* gathered_scores(const Bits* scores, int64_t step, int64_t count, Bits* copy) {
  copy_elements(scores, step, copy, 1, count);
  return copy;
}

template <class Bits>
HWY_NOINLINE HWY_FLATTEN void offer_blocks(const TopKOp& op, const Bits* scores, int64_t begin, int64_t end,
                                           Ranking& ranking) {
  constexpr int64_t kPiece = 16;
  const ScoreFormat format = op.format();
  const int64_t step = op.scores.stride(-1);
  Bits copy[kScoresPerBlock];
  for (int64_t blocks = 1; begin + kScoresPerBlock <= end; begin += kScoresPerBlock, ++blocks) {
    if (blocks % 4096 == 0) stop_if_cancelled();
    for (int64_t at = 0; step == 1 && at < kScoresPerBlock * int64_t{sizeof(Bits)}; at += kCacheLine)
      prefetch(scores + begin, kFetchAhead + at);
    const Bits* block =
        step == 1 ? scores + begin : gathered_scores(scores + (begin * step), step, kScoresPerBlock, copy);
    const auto best_of = [&](int64_t first, int64_t count) HWY_ATTR {
      return Ranked{.key = static_cast<Bits>(~first_place_of(block + first, count, format)), .index = begin + first};
    };
    const Ranked best = best_of(0, kScoresPerBlock);
    for (int64_t first = 0; first < kScoresPerBlock && best.beats(ranking.bar()); first += kPiece) {
      if (best_of(first, kPiece).beats(ranking.bar())) ranking.offer(begin + first, begin + first + kPiece);
    }
  }
  ranking.offer(begin, end);
}

// The last scores go first. If the scores ascend, those raise the bar above all the others.
template <class Bits>
void offer_piece(const TopKOp& op, const Bits* scores, int64_t begin, int64_t end, Ranking& ranking) {
  const int64_t last = round_up(4 * op.values.extent(-1), kScoresPerBlock);
  const int64_t middle = end - begin >= 4 * last ? end - last : end;
  offer_blocks(op, scores, middle, end, ranking);
  offer_blocks(op, scores, begin, middle, ranking);
}

// For k = 1, which needs no bar to beat.
template <class Bits>
class Picker {
 public:
  HWY_INLINE explicit Picker(const TopKOp& op)
      : op_(op),
        format_(key_format_of(op.largest ? KL_REDUCE_ARGMAX : KL_REDUCE_ARGMIN, op.scores.dtype)),
        keys_(format_, true) {}

  // For rows that are too short to pay for a ranking.
  HWY_NOINLINE void pick_rows(int64_t begin, int64_t end) {
    const Indexer<3> rows({&op_.scores, &op_.values, &op_.indices}, op_.scores.ndim - 1);
    const int64_t n = op_.scores.extent(-1), step = op_.scores.stride(-1);
    for (int64_t row = begin; row < end; ++row) {
      const auto offsets = rows(row);
      const Bits* scores = op_.scores.as<const Bits>() + offsets.of[0];
      const int64_t index = best_of(scores, step, n);
      op_.values.as<Bits>()[offsets.of[1]] = scores[index * step];
      op_.indices.as<int64_t>()[offsets.of[2]] = index;
    }
  }

  // Offers only the best of each piece, so ascending scores cost no more than others.
  HWY_NOINLINE void offer_pieces(const Bits* scores, int64_t begin, int64_t end, Ranking& ranking) {
    const int64_t step = op_.scores.stride(-1), piece = step == 1 ? 16 * kLongestPicked : kLongestPicked;
    for (int64_t first = begin; first < end; first += piece) {
      stop_if_cancelled();
      const int64_t index = first + best_of(scores + (first * step), step, std::min(piece, end - first));
      ranking.offer(index, index + 1);
    }
  }

 private:
  // An argmax has the answer, unless it finds a NaN, which it puts first, or the scores are bools, whose bytes it would
  // tell apart.
  HWY_INLINE int64_t best_of(const Bits* scores, int64_t step, int64_t n) {
    if (step != 1) scores = gathered_scores(scores, step, n, copy_);
    if (op_.scores.dtype.code == KL_BOOL) return first_in_order(scores, n, op_.format());
    const Extreme<uint64_t> best = reduction::largest_of<uint64_t>(scores, n, keys_, true);
    return format_.infinity != 0 && best.key == format_.ones ? first_in_order(scores, n, op_.format()) : best.place;
  }

  static HWY_NOINLINE HWY_FLATTEN int64_t first_in_order(const Bits* scores, int64_t n, ScoreFormat format) {
    constexpr int64_t kPiece = 32;
    const Bits least = first_place_of(scores, n, format);
    int64_t index = 0;
    while (index + kPiece < n && first_place_of(scores + index, kPiece, format) != least) index += kPiece;
    while (index + 1 < n && format.place(scores[index]) != least) ++index;
    return index;
  }

  const TopKOp& op_;
  KeyFormat format_;
  reduction::NarrowKeys<Bits> keys_;
  Bits copy_[kLongestPicked];
};

template <class Bits>
void rank_rows(const TopKOp& op, Team team) {
  const int64_t n = op.scores.extent(-1);
  const int64_t rows = op.values.count() / op.values.extent(-1);
  const int64_t row_bytes = n * op.scores.dtype.bytes();
  const int64_t pieces = std::clamp<int64_t>(row_bytes / kTaskBytes, 1, ceil_div(team.size(), rows));
  const int64_t piece = ceil_div(n, pieces);
  const bool wants_one = op.values.extent(-1) == 1 && op.exclude == nullptr;
  team.for_ranges(rows, items_per_task(row_bytes), [&](int64_t begin, int64_t end) HWY_ATTR {
    if (wants_one && n >= 1 && n <= kLongestPicked) return Picker<Bits>(op).pick_rows(begin, end);
    for (int64_t row = begin; row < end; ++row) {
      const auto* const scores = row_start<const Bits>(op.scores, row);
      std::vector<Ranking> parts(pieces, Ranking(op, row));
      team.for_ranges(pieces, 1, [&](int64_t first, int64_t last) HWY_ATTR {
        const int64_t stop = std::min(n, last * piece);
        if (wants_one) return Picker<Bits>(op).offer_pieces(scores, first * piece, stop, parts[first]);
        offer_piece(op, scores, first * piece, stop, parts[first]);
      });
      for (int64_t i = 1; i < pieces; ++i) parts[0].merge(parts[i]);
      parts[0].write();
    }
  });
}

}  // namespace

void run(const TopKOp& op, Team team) {
  const int64_t n = op.scores.extent(-1);
  const int64_t k = op.values.extent(-1);
  const int64_t share_for_sort = op.scores.dtype.bytes() == 8 ? 8 : 32;  // Wide keys take it twice the passes.
  if (op.exclude == nullptr && n != 0 && k > 1 && k >= n / share_for_sort) {
    run(as_sort(op), team);
    pad_places(op, [&](const Op& fill) { copy_between(fill.as<CopyOp>()->from, fill.as<CopyOp>()->to, team); });
    return;
  }
  with_score_bits(op.scores.dtype, [&]<class Bits>(Bits) { rank_rows<Bits>(op, team); });
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
