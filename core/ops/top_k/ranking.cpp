// Nearly every score fails one comparison with the bar. Those that pass pile up until there are about 2k, and a
// selection in linear time then cuts them to k and raises the bar, so even ascending scores cost a constant each.
#include "core/ops/top_k/ranking.h"

#include <algorithm>

#include "core/base/cancel.h"
#include "core/ops/sort/host_sort.h"

namespace kl {
namespace {

constexpr int64_t kStepsBetweenQuestions = 1 << 18;

// An order that asks the cancel token now and then, since k may be in the millions.
struct BestFirst {
  bool operator()(Ranked a, Ranked b) const {
    if (++comparisons % kStepsBetweenQuestions == 0) stop_if_cancelled();
    return a.beats(b);
  }

  uint64_t& comparisons;
};

}  // namespace

Ranking::Ranking(const TopKOp& op, int64_t row) : op_(&op), row_(row), format_(op.format()) {}

void Ranking::offer(int64_t begin, int64_t end) {
  for (; end - begin > kStepsBetweenQuestions; begin += kStepsBetweenQuestions) {
    offer_run(begin, begin + kStepsBetweenQuestions);
    stop_if_cancelled();
  }
  if (begin < end) offer_run(begin, end);
}

void Ranking::offer_run(int64_t begin, int64_t end) {
  with_score_bits(op_->scores.dtype, [&]<class Bits>(Bits) {
    const ScoreFormat format = format_;
    const Bits* scores = row_start<const Bits>(op_->scores, row_);
    const int64_t stride = op_->scores.stride(-1);
    for (int64_t i = begin; i < end; ++i) {
      const Ranked candidate{.key = format.key(scores[i * stride]), .index = i};
      if (!candidate.beats(bar_)) [[likely]] {
        continue;
      }
      if (op_->exclude == nullptr || op_->exclude[i * op_->exclude_stride] == 0) keep(candidate);
    }
  });
}

void Ranking::merge(const Ranking& other) {
  for (const Ranked candidate : other.kept_) keep(candidate);
}

void Ranking::write() {
  cut();
  uint64_t comparisons = 0;
  std::sort(kept_.begin(), kept_.end(), BestFirst{comparisons});
  with_score_bits(op_->scores.dtype, [&]<class Bits>(Bits) {
    auto* values = row_start<Bits>(op_->values, row_);
    auto* indices = row_start<int64_t>(op_->indices, row_);
    for (int64_t place = 0; place < op_->values.extent(-1); ++place) {
      const int64_t index = place < std::ssize(kept_) ? kept_[place].index : -1;
      indices[place * op_->indices.stride(-1)] = index;
      values[place * op_->values.stride(-1)] =
          index < 0 ? 0 : row_start<const Bits>(op_->scores, row_)[index * op_->scores.stride(-1)];
    }
  });
}

void Ranking::keep(Ranked candidate) {
  kept_.push_back(candidate);
  if (std::ssize(kept_) >= (2 * op_->values.extent(-1)) + 16) cut();
}

void Ranking::cut() {
  const int64_t k = op_->values.extent(-1);
  if (std::ssize(kept_) <= k) return;
  uint64_t comparisons = 0;
  std::nth_element(kept_.begin(), kept_.begin() + k - 1, kept_.end(), BestFirst{comparisons});
  kept_.resize(k);
  bar_ = kept_.back();
}

}  // namespace kl
