// A partial of integers for all but a mean of large ones, which alone needs IntegerSum's carries.
#pragma once

#include <cstdint>

#include "core/ops/reduce/goal.h"
#include "core/ops/reduce/mean.h"

namespace kl::cpu {

struct WrappingSum {
  using Term = int64_t;

  uint64_t sum = 0;

  void add(Term term, Term /*first*/, int64_t /*place*/) { sum += static_cast<uint64_t>(term); }
  void merge(WrappingSum other) { sum += other.sum; }
  bool settle(const Goal& goal, uint64_t& bits) const {
    if (goal.kind == KL_REDUCE_MEAN) {  // The sum must be below 2^53.
      bits = bits_of_float(static_cast<double>(static_cast<int64_t>(sum)) / static_cast<double>(goal.count));
      return true;
    }
    // Any is a count above 0, and all one above that of the terms less one.
    const bool is_test = (goal.kind == KL_REDUCE_ANY) | (goal.kind == KL_REDUCE_ALL);
    const uint64_t too_few = goal.kind == KL_REDUCE_ALL ? goal.count - 1 : 0;
    bits = is_test ? static_cast<uint64_t>(sum > too_few) : sum;
    return true;
  }
};

}  // namespace kl::cpu
