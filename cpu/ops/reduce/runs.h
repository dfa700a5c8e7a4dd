// Sums and extremes of rows whose terms follow each other. Each piece of a row is reduced in registers, from the
// array's own elements where they can stand for the terms, and else from an Evaluator's.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/base/cancel.h"
#include "core/ops/reduce/reduce.h"
#include "core/ops/sort/rank_order.h"
#include "cpu/ops/reduce/largest.h"
#include "cpu/ops/reduce/results.h"
#include "cpu/ops/reduce/run_sums.h"
#include "cpu/simd/byte_sum.h"
#include "cpu/simd/evaluator.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::reduction {

// For one thread, and a partial that has plain results.
template <class Quick>
class Runs {
  using Term = typename Quick::Term;
  using Total = typename Results<Quick>::Total;
  static constexpr bool kIsExtreme = requires(Quick quick) { quick.key; };

 public:
  Runs(const Results<Quick>& results, Evaluator& evaluator)
      : results_(results),
        op_(results.op),
        x_(op_.views.front()),
        evaluator_(evaluator),
        are_terms_(elements_are_terms()) {}

  // Stores the results of rows [begin, end), which are no longer than the evaluator's block.
  HWY_NOINLINE void reduce_rows(int64_t begin, int64_t end, PartialLanes<Quick>& lanes) const {
    constexpr int64_t kMostRows = 256;
    const int64_t length = op_.length(), across = op_.views.back().shape[op_.kept_axes - 1];
    const bool in_place = are_terms_ && x_.ndim == op_.kept_axes + 1 && x_.stride(-1) == 1;
    for (int64_t first = begin, count = 0; first < end; first += count) {
      count = std::min({kMostRows, end - first, across - (first % across)});
      const int64_t at_once = in_place ? count : evaluator_.block() / length;
      for (int64_t done = 0; done < count; done += at_once) {
        const int64_t rows = std::min(at_once, count - done);
        if (!in_place) evaluator_.run((first + done) * length, rows * length);
        const void* data =
            in_place ? x_.data + (offset_of(x_, op_.kept_axes, first) * x_.dtype.bytes()) : evaluator_.output();
        with_reducer(in_place, [&]<class T>(T, const auto& reduce) HWY_ATTR {
          const T* row = static_cast<const T*>(data);
          const int64_t pitch = in_place ? x_.stride(-2) : length, n = length;
          for (int64_t i = 0; i < rows; ++i) lanes.set(done + i, reduce(row + (i * pitch), n));
        });
      }
      results_.store(lanes, first, count);
    }
  }

  // Of the terms [begin, end) of the row whose first has the flat index `origin`.
  [[nodiscard]] HWY_NOINLINE Total total_of(int64_t origin, int64_t begin, int64_t end) const {
    constexpr int64_t kTermsBetweenQuestions = 64 << 10;
    const void* const run = are_terms_ ? evaluator_.input_run(origin + begin, end - begin) : nullptr;
    // Only sums of floats need short pieces.
    const int64_t piece = run == nullptr                   ? evaluator_.block()
                          : std::is_floating_point_v<Term> ? kLargestBlock
                                                           : kTermsBetweenQuestions;
    Total total;
    with_reducer(run != nullptr, [&]<class T>(T, const auto& reduce) HWY_ATTR {
      for (int64_t first = begin; first < end; first += piece) {
        if (first != begin && (first - begin) % kTermsBetweenQuestions == 0) stop_if_cancelled();
        const int64_t n = std::min(piece, end - first);
        if (run == nullptr) evaluator_.run(origin + first, n);
        Quick quick = reduce(run != nullptr ? static_cast<const T*>(run) + (first - begin) : evaluator_.output<T>(), n);
        if constexpr (kIsExtreme) quick.place += first;
        total.merge(results_.total_of(quick, n));
      }
    });
    return total;
  }

 private:
  [[nodiscard]] bool counts_bytes() const {
    return (op_.goal.kind != KL_REDUCE_SUM && op_.goal.kind != KL_REDUCE_MEAN) || x_.dtype.code == KL_BOOL;
  }

  // Whether a reducer can read the array itself. One of integers takes a mask or an image, or counts which bytes are
  // set.
  [[nodiscard]] bool elements_are_terms() const {
    if (!op_.of_array) return false;
    if (kIsExtreme) return x_.dtype.code != KL_BOOL;
    const bool are_bytes = x_.dtype.bytes() == 1 && (counts_bytes() || x_.dtype.code == KL_U8);
    return evaluator_.is_identity() || (std::is_integral_v<Term> && are_bytes);
  }

  // Calls visit(T(), reduce), where reduce(const T* first, n) gives the Quick of elements, or else of terms.
  template <class Visit>
  HWY_INLINE void with_reducer(bool of_elements, const Visit& visit) const {
    if constexpr (kIsExtreme) {
      const KeyFormat as_they_are{.ones = ~Term{0}, .sign = 0, .infinity = 0, .flip = 0};
      const bool wants_place = seeks_place(op_.goal.kind);
      with_score_bits(of_elements ? x_.dtype : unsigned_of_size(sizeof(Term)), [&]<class Bits>(Bits bits) HWY_ATTR {
        if constexpr ((sizeof(Bits) == 8) == (sizeof(Term) == 8)) {
          const NarrowKeys<Bits> keys(of_elements ? op_.goal.keys : as_they_are, wants_place);
          visit(bits, [keys, wants_place](const Bits* first, int64_t n)
                          HWY_ATTR { return largest_of<Term>(first, n, keys, wants_place); });
        }
      });
    } else {
      if constexpr (std::is_integral_v<Term>) {
        if (of_elements && x_.dtype.bytes() == 1) {
          return visit(uint8_t(), [are_flags = counts_bytes()](const uint8_t* first, int64_t n)
                                      HWY_ATTR { return WrappingSum{sum_of_bytes(first, n, are_flags)}; });
        }
      }
      visit(Term(), [](const Term* first, int64_t n) HWY_ATTR { return sum_of_run(first, n); });
    }
  }

  const Results<Quick>& results_;
  const ReduceOp& op_;
  const View& x_;
  Evaluator& evaluator_;
  bool are_terms_;
};

}  // namespace kl::cpu::KL_SIMD::reduction
HWY_AFTER_NAMESPACE();
