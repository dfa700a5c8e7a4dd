// The dot product of two vectors, summed along the lanes: a bounded pass, then an exact one if that settles nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <type_traits>

#include "core/base/cancel.h"
#include "core/base/small_mutex.h"
#include "core/ops/dot/exact_sum.h"
#include "cpu/ops/dot/dot_sums.h"
#include "cpu/ops/dot/fixed_sums.h"
#include "cpu/ops/dot/quick_sums.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

// Independent sums, enough to hide the latency of an addition.
inline constexpr int kChains = 4;
// Elements that are summed before the lanes are merged. Longer blocks merge less often, but loosen the error bound.
inline constexpr int64_t kBlock = 2048;
// How often a long sum asks the cancel token.
inline constexpr int64_t kTermsBetweenQuestions = 32 * kBlock;
// The most tasks for one row. Their partial sums are on the caller's stack.
inline constexpr int64_t kMaxParts = 128;

inline void add_exactly(ExactSum<double>& sum, double value) { sum.add_product(value, 1); }

// `value` is a sum of products of floats, so it is a whole number of the accumulator's units.
inline void add_exactly(ExactSum<float>& sum, double value) {
  double units = value * std::ldexp(1.0, -ExactSum<float>::kUnitExponent);
  while (units != 0) {
    const int limb = std::ilogb(units) / 32;
    const auto digit = static_cast<int64_t>(std::ldexp(units, -32 * limb));
    sum.limbs[limb] += digit;
    units -= std::ldexp(static_cast<double>(digit), 32 * limb);
  }
}

// Two vectors of one length, and their dot product.
template <class Format>
struct Pair {
  using T = typename Format::Stored;
  static constexpr bool kIsDouble = std::is_same_v<T, double>;
  using Result = std::conditional_t<kIsDouble, double, float>;
  using Bounded = std::conditional_t<kIsDouble, Compensated, Plain>;
  using Quick = std::conditional_t<kIsDouble, Anchored, Squared>;
  using Exact = Lossless<!kIsDouble>;
  static constexpr int64_t kBytesPerTerm = 2 * sizeof(T);
  // A sum takes longer than moving its bytes.
  static constexpr int64_t kTermsPerTask = kTaskBytes / 2 / kBytesPerTerm;

  const T* x;
  int64_t x_step;
  const T* y;
  int64_t y_step;
  int64_t count;
  bool uncached = false;  // Whether the data comes from memory. Prefetching what is in the cache slows the loop.

  using Stored = hn::Rebind<T, Doubles>;

  static HWY_INLINE hn::Vec<Doubles> to_doubles(hn::Vec<Stored> stored) {
    if constexpr (kIsDouble) {
      return stored;
    } else {
      return hn::PromoteTo(Doubles(), Format::widen(stored));
    }
  }

  static HWY_INLINE hn::Vec<Doubles> load(const T* from) { return to_doubles(hn::LoadU(Stored(), from)); }
  // The lanes past `most` are zero.
  static HWY_INLINE hn::Vec<Doubles> load(const T* from, int64_t most) {
    return to_doubles(hn::LoadN(Stored(), from, std::min(most, kLanes<Doubles>)));
  }
  static HWY_INLINE auto value(const T* element) {
    return hn::GetLane(Format::widen(hn::LoadU(hn::CappedTag<T, 1>(), element)));
  }

  // How many of `n` terms to take first, so that no later load straddles two cache lines. Only a long run gains by it.
  static HWY_INLINE int64_t unaligned_terms(const T* first, int64_t n) {
    return n < 32 * kLanes<Doubles> ? 0 : bytes_to_line(first) / int64_t{sizeof(T)} % kLanes<Doubles>;
  }

  // The `n` elements in one run, which is `copy` if they are strided.
  static HWY_NOINLINE const T* gather(const T* HWY_RESTRICT from, int64_t step, int64_t n, T* HWY_RESTRICT copy) {
    if (step == 1) return from;
    if (step == 2) {  // As in a part of complex numbers. A step that the compiler knows becomes shuffles.
      for (int64_t i = 0; i < n; ++i) copy[i] = from[2 * i];
    } else {
      copy_elements(from, step, copy, 1, n);
    }
    return copy;
  }

  [[nodiscard]] HWY_INLINE Sum<Bounded, double> bounded_sum(Team team) const { return summed<Bounded>(team); }

  [[nodiscard]] HWY_INLINE Result dot(Team team) const {
    const auto sum = bounded_sum(team);
    Result result = 0;
    return Bounded::round(sum, count, result) ? result : exact_dot(sum.parts[0], team);
  }

  // `estimate` is the bounded sum.
  [[nodiscard]] HWY_NOINLINE Result exact_dot([[maybe_unused]] double estimate, Team team) const {
    if constexpr (kIsDouble) {
      // Finite products of doubles can overflow too, and only then is the long accumulator needed.
      const double special = std::isfinite(estimate) ? 0 : summed<NonFinite>(team).parts[0];
      if (special != 0) return canonical(special);
    }
    if (count <= kBlock) {
      Sum<Exact, double> sum{};
      for_each_block([&](const T* xs, const T* ys, int64_t n) HWY_ATTR { sum = lossless_sum(xs, ys, n); });
      if (Result result = 0; Exact::round(sum, result)) return result;
    }
    ExactSum<Result> total{};
    SmallMutex lock;
    const int64_t length = part_length(team);
    team.for_each(ceil_div(count, length), [&](int64_t index) HWY_ATTR {
      ExactSum<Result> sum{};
      part(index * length, length).for_each_block([&](const T* xs, const T* ys, int64_t n) HWY_ATTR {
        add_block(sum, xs, ys, n);
        sum.carry();
      });
      const std::scoped_lock guard(lock);
      total.add(sum);
    });
    return total.round();
  }

  // Adds the products of up to kBlock packed terms.
  void add_block(ExactSum<Result>& sum, const T* xs, const T* ys, int64_t n) const {
    if constexpr (kIsDouble) {
      const int64_t done = add_while_fixed(sum, xs, ys, n);
      if (done == n) return;
      xs += done;
      ys += done;
      n -= done;
    }
    const auto block = lossless_sum(xs, ys, n);
    if (Exact::is_exact(block)) {
      for (const double part : block.parts) add_exactly(sum, part);
      return;
    }
    for (int64_t i = 0; i < n; ++i) sum.add_product(value(xs + i), value(ys + i));
  }

 private:
  // Returns how many of the terms it could add in fixed point.
  static HWY_NOINLINE HWY_FLATTEN int64_t add_while_fixed(ExactSum<double>& sum, const T* xs, const T* ys, int64_t n) {
    constexpr int64_t kStep = kLanes<Doubles>, kTerms = FixedSum::kMostTerms * kStep;
    for (int64_t first = 0; first < n; first += kTerms) {
      const auto for_each = [&](int64_t length, const auto& visit) HWY_ATTR {
        const int64_t end = first + length;
        int64_t i = first;
        for (; i + kStep <= end; i += kStep) {
          prefetch(xs + i, kFetchAhead);
          prefetch(ys + i, kFetchAhead);
          visit(0, load(xs + i), load(ys + i));
        }
        if (i < end) visit(0, load(xs + i, end - i), load(ys + i, end - i));
      };
      if (!add_in_fixed_point<false>(sum, std::min(kTerms, n - first), for_each)) return first;
    }
    return n;
  }

  template <class Method>
  HWY_INLINE auto sum_block_by(const T* xs, const T* ys, int64_t n) const {
    constexpr int64_t kStep = kLanes<Doubles>;
    constexpr int64_t kRound = kChains * kStep;
    auto total = started<Method>([&]() HWY_ATTR {
      auto largest = hn::Abs(hn::Mul(load(xs, n), load(ys, n)));
      for (int64_t i = kStep; i + kStep <= std::min(n, kRound); i += kStep)
        largest = hn::Max(largest, hn::Abs(hn::Mul(load(xs + i), load(ys + i))));
      return hn::MaxOfLanes(Doubles(), largest);
    });
    decltype(total) chains[kChains] = {total, total, total, total};
    const bool is_long = n >= 4 * kRound;  // Shorter rows overlap with their neighbours instead.
    int64_t i = unaligned_terms(xs, n);
    if (i != 0) Method::add(total, load(xs, i), load(ys, i));
    if (is_long) {
      chains[0] = total;
      for (; i + kRound <= n; i += kRound) {
        for (int64_t at = 0; uncached && at < kRound * static_cast<int64_t>(sizeof(T)); at += kCacheLine) {
          prefetch(xs + i, at + kFetchAhead);
          prefetch(ys + i, at + kFetchAhead);
        }
        HWY_UNROLL(4)
        for (int chain = 0; chain < kChains; ++chain)
          Method::add(chains[chain], load(xs + i + (chain * kStep)), load(ys + i + (chain * kStep)));
      }
      total = chains[0];
    }
    for (; i + kStep <= n; i += kStep) {
      if (uncached) prefetch(xs + i, kFetchAhead);
      Method::add(total, load(xs + i), load(ys + i));
    }
    if (i < n) Method::add(total, load(xs + i, n - i), load(ys + i, n - i));
    total = stopped(total);
    if (is_long) {
      auto others = stopped(chains[2]);
      Method::merge(others, stopped(chains[3]));
      Method::merge(total, stopped(chains[1]));
      Method::merge(total, others);
    }
    return fold(finished(in_one_lane(fold(total)), is_long ? (n / kRound) + kChains + 1 : (n / kStep) + 1,
                         is_long ? kRound : kStep));
  }

  // A bounded sum is tried the quick way, until that has failed once.
  template <class Method>
  HWY_NOINLINE Sum<Method, double> sum_block(const T* xs, const T* ys, int64_t n, bool& quick) const {
    if constexpr (std::is_same_v<Method, Plain>) {
      return sum_block_by<Squared>(xs, ys, n);
    } else {
      if constexpr (std::is_same_v<Method, Compensated>) {
        if (quick && n > 4 * kLanes<Doubles>) {
          const auto sum = sum_block_by<Anchored>(xs, ys, n);
          if (!has_strayed(in_one_lane(sum))) return sum;
          quick = false;
        }
      }
      return sum_block_by<Method>(xs, ys, n);
    }
  }

  // Calls visit(xs, ys, n) on contiguous blocks, which are copies where the vectors are strided.
  template <class Visit>
  HWY_INLINE void for_each_block(const Visit& visit) const {
    T x_copy[kBlock];
    T y_copy[kBlock];
    for (int64_t first = 0; first < count; first += kBlock) {
      if (first % kTermsBetweenQuestions == 0 && first != 0) stop_if_cancelled();
      const Pair block = part(first, kBlock);
      const T* xs = gather(block.x, x_step, block.count, x_copy);
      visit(xs, y == x && y_step == x_step ? xs : gather(block.y, y_step, block.count, y_copy), block.count);
    }
  }

  [[nodiscard]] Pair part(int64_t first, int64_t length) const {
    return {x + (first * x_step), x_step, y + (first * y_step), y_step, std::min(length, count - first), uncached};
  }

  [[nodiscard]] int64_t part_length(Team team) const {
    if (count <= kBlock) return kBlock;
    const int64_t parts = std::min(team.parts_of_each(1, count / kTermsPerTask), kMaxParts);
    return round_up(ceil_div(count, parts), kCacheLine);
  }

  template <class Method>
  [[nodiscard]] HWY_INLINE Sum<Method, double> summed(Team team) const {
    if (count > kBlock || x_step != 1 || y_step != 1) return sum_in_parts<Method>(team);
    bool quick = true;
    return sum_block<Method>(x, y, count, quick);
  }

  template <class Method>
  [[nodiscard]] HWY_NOINLINE Sum<Method, double> sum_in_parts(Team team) const {
    const int64_t length = part_length(team);
    const int64_t parts = ceil_div(count, length);
    std::array<Sum<Method, double>, kMaxParts> sums;
    team.for_each(parts, [&](int64_t index) HWY_ATTR {
      Sum<Method, double> sum{};
      bool quick = true;
      part(index * length, length).for_each_block([&](const T* xs, const T* ys, int64_t n) HWY_ATTR {
        merge(sum, sum_block<Method>(xs, ys, n, quick));
      });
      sums[index] = sum;
    });
    Sum<Method, double> total{};
    for (int64_t index = 0; index < parts; ++index) merge(total, sums[index]);
    return total;
  }

  HWY_NOINLINE Sum<Exact, double> lossless_sum(const T* xs, const T* ys, int64_t n) const {
    return sum_block_by<Exact>(xs, ys, n);
  }
};

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
