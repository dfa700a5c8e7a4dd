// The second pass over a row whose bounded sum settles nothing. Floats go through the dot's exact sum, on vectors.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <type_traits>

#include "core/base/small_mutex.h"
#include "core/ops/reduce/exact_row.h"
#include "core/ops/reduce/reduce.h"
#include "cpu/ops/dot/dot_pair.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/evaluator.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::reduction {

// A block of terms, or their squares.
template <class Term>
void add_terms(ExactSum<ExactFloat<Term>>& sum, const Term* terms, int64_t count, bool squares) {
  if constexpr (std::is_floating_point_v<Term>) {
    constexpr int64_t kFewest = 32;  // Fewer go in one by one sooner than their lanes are merged.
    if (count >= kFewest) {
      std::array<Term, kLargestBlock> ones;
      std::fill_n(ones.begin(), count, 1);
      return Pair<Native<Term>>{}.add_block(sum, terms, squares ? terms : ones.data(), count);
    }
  }
  for (const Term term : std::span(terms, count))
    as_products(term, squares, [&](auto x, auto y) { sum.add_product(x, y); });
}

template <class Term>
uint64_t sum_row_exactly(const ReduceOp& op, int64_t row, Team team) {
  using Row = ExactRow<ExactFloat<Term>>;
  const auto total = std::make_unique<Row>();
  SmallMutex lock;
  team.for_ranges(op.goal.count, items_per_task(sizeof(Term)), [&](int64_t begin, int64_t end) {
    Evaluator evaluator(op);
    Row own{};
    for (int64_t first = begin; first < end; first += evaluator.block()) {
      const int64_t count = std::min(evaluator.block(), end - first);
      evaluator.run((row * op.goal.count) + first, count);
      for (int power = 0; power < (needs_squares(op.goal) ? 2 : 1); ++power)
        add_terms(own.of[power], evaluator.output<Term>(), count, power == 1);
    }
    for (auto& sum : own.of) sum.carry();
    const std::scoped_lock locked(lock);
    for (int power = 0; power < 2; ++power) total->of[power].add(own.of[power]);
  });
  return total->finish(op.goal);
}

}  // namespace kl::cpu::KL_SIMD::reduction
HWY_AFTER_NAMESPACE();
