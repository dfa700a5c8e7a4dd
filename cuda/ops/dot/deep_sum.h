// The sum with which dot's second pass begins. It has room for what ordinary cancelling leaves, and knows NaNs and
// infinities from overflow, at a few times the first pass's arithmetic. dot_sums.h explains `Round` and the interval.
#pragma once

#include <cmath>
#include <type_traits>

#include "cuda/ops/dot/dot_sums.h"

namespace kl::cuda::dot {

// The sum is that of the words and the rest. Each word takes exactly what adding to the one before has lost.
template <class Float, class Round>
struct DeepSum {
  static constexpr bool kIsDouble = std::is_same_v<Float, double>;
  static constexpr int kWords = kIsDouble ? 3 : 2;

  double words[kWords] = {};
  Interval<double, Round> rest;
  double specials = 0;  // The sum of the products with a factor that is not finite. If it is not 0, it is the result.

  KL_HOST_DEVICE void add(Float x, Float y) {
    const double product = double{x} * double{y};
    if (!(fabs(x) < Float{INFINITY} && fabs(y) < Float{INFINITY})) specials += product;
    add_from(0, product);
    if constexpr (kIsDouble) {
      // The product's error is a double too, unless it underflows.
      const double error = Round::fma_down(x, y, -product);
      add_from(1, error);
      rest.high = Round::add_up(rest.high, Round::add_up(Round::fma_up(x, y, -product), -error));
    }
  }
  KL_HOST_DEVICE void end_group() {}
  KL_HOST_DEVICE void merge(DeepSum other) {
    KL_UNROLL
    for (int word = 0; word < kWords; ++word) add_from(word, other.words[word]);
    rest.merge(other.rest);
    specials += other.specials;
  }

  KL_HOST_DEVICE bool settled(Float& result) const {
    result = canonical(static_cast<Float>(specials));
    if (specials != 0) return true;
    // After cancellation any term may be the largest. Each sweep keeps the sum, and gathers more of it in the first.
    double terms[kWords + 1];
    for (int word = 0; word < kWords; ++word) terms[word] = words[word];
    terms[kWords] = rest.low;
    KL_UNROLL_BY(1)
    for (int sweep = 0; sweep < kWords; ++sweep) {
      for (int i = kWords; i > 0; --i) terms[i] = two_sum(terms[i - 1], terms[i]);
    }
    Interval<double, Round> tail{0, Round::add_up(rest.high, -rest.low)};
    for (int i = kWords; i >= (kIsDouble ? 1 : 0); --i) tail.merge({terms[i], terms[i]});
    if constexpr (kIsDouble) {
      return settle(terms[0], tail.low, tail.high, result);
    } else {
      return settle(tail.low, tail.high, result);
    }
  }

  // If nothing was lost, calls add(term) with a few doubles that have the same exact sum, and returns true.
  template <class Add>
  KL_HOST_DEVICE bool as_terms(const Add& add) const {
    // An overflow on the way leaves a NaN in the rest.
    if (specials == 0 && !(rest.low == rest.high && fabs(rest.low) < HUGE_VAL)) return false;
    add(specials != 0 ? specials : rest.low);
    for (int word = 0; specials == 0 && word < kWords; ++word) add(words[word]);
    return true;
  }

 private:
  KL_HOST_DEVICE void add_from(int word, double term) {
    KL_UNROLL
    for (; word < kWords; ++word) term = two_sum(words[word], term);
    rest.merge({term, term});
  }
};

}  // namespace kl::cuda::dot
