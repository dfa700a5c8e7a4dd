// A partial of integers for all but a mean, which alone needs IntegerSum's carries.
#pragma once

#include <cstdint>

#include "core/ops/reduce/goal.h"

namespace kl::cpu {

struct WrappingSum {
  using Term = int64_t;

  uint64_t sum = 0;

  void add(Term term, Term /*first*/, int64_t /*place*/) { sum += static_cast<uint64_t>(term); }
  void merge(WrappingSum other) { sum += other.sum; }
  bool settle(const Goal& goal, uint64_t& bits) const {
    // Any is a count above 0, and all one above that of the terms less one.
    const bool is_test = (goal.kind == KL_REDUCE_ANY) | (goal.kind == KL_REDUCE_ALL);
    const uint64_t too_few = goal.kind == KL_REDUCE_ALL ? goal.count - 1 : 0;
    bits = is_test ? static_cast<uint64_t>(sum > too_few) : sum;
    return true;
  }
};

}  // namespace kl::cpu
