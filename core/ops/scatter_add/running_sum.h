// A sum that almost always knows its correctly rounded value, in any order of adding, and the slow sum for when it does
// not.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/base/numbers.h"
#include "core/ops/dot/dot_bounds.h"
#include "core/ops/dot/exact_sum.h"

namespace kl {

// Each addition's error is known exactly. For f64 those errors are summed in a tail, and the errors of that are what is
// lost. `slack` adds up the magnitudes of all that is lost, and its own roundings lose much less than half of it.
template <class T>
struct RunningSum {
  static constexpr bool kHasTail = std::is_same_v<T, double>;

  double head = 0, tail = 0, slack = 0;

  KL_HOST_DEVICE void add(T element) { add_to_head(value_of(element)); }
  KL_HOST_DEVICE void merge(const RunningSum& other) {
    add_to_head(other.head);
    slack += other.slack + (kHasTail ? fabs(two_sum(tail, other.tail)) : 0);
  }

  KL_HOST_DEVICE bool settled(T& result) const {
    const double last = kHasTail ? tail : head;
    const double bound = slack == 0 ? 0 : (2 * slack) + (0x1p-51 * fabs(last));
    if constexpr (kHasTail) {
      return settle(head, tail - bound, tail + bound, result);
    } else {
      // Floats cannot overflow a double, so a head that is not finite is IEEE's answer.
      const bool exact = slack == 0 || !(fabs(head) < HUGE_VAL);
      result = rounded_to<T>(exact ? head : head - bound);
      return exact || bits_as<uint32_t>(value_of(result)) == bits_as<uint32_t>(value_of(rounded_to<T>(head + bound)));
    }
  }

  // element(0) to element(count - 1), summed in integers.
  template <class Element>
  KL_HOST_DEVICE static T exactly(int64_t count, const Element& element) {
    using Float = decltype(value_of(T{}));
    ExactSum<Float> sum{};
    KL_UNROLL_BY(1)
    for (int64_t i = 0; i < count; ++i) {
      sum.add_product(value_of(element(i)), 1);
      if (i % (ExactSum<Float>::kProductsPerCarry / 2) == 0) sum.carry();
    }
    if constexpr (std::is_same_v<T, Float>) {
      return sum.round();
    } else {
      // Rounding twice would take what lies just beside a tie for the tie, so it is moved a little to its true side.
      // The second turn rounds what the first left over. As a loop, a kernel has the long code for that once.
      double near = 0;
      KL_UNROLL_BY(1)
      for (bool is_rest = false;; is_rest = true) {
        const float rounded = ExactSum<Float>(sum).round();
        if (is_rest) return rounded_to<T>(near + (rounded == 0 ? 0 : copysign(0x1p-40 * near, double{rounded})));
        near = rounded;
        if (!(fabs(near) < HUGE_VAL)) return rounded_to<T>(near);
        sum.add_product(rounded, -1);
      }
    }
  }

 private:
  KL_HOST_DEVICE void add_to_head(double term) {
    const double lost = two_sum(head, term);
    slack += fabs(kHasTail ? two_sum(tail, lost) : lost);
  }
};

template <class T>
  requires std::is_integral_v<T>
struct RunningSum<T> {
  T total = 0;

  KL_HOST_DEVICE void add(T element) { total += element; }
  KL_HOST_DEVICE void merge(const RunningSum& other) { total += other.total; }
  KL_HOST_DEVICE bool settled(T& result) const {
    result = total;
    return true;
  }
};

}  // namespace kl
