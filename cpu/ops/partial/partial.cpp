// A partial needs every digit, so there is no bounded pass. Each block of terms is summed on vectors into a few doubles
// that lose nothing, and only those go into the long accumulator. That is tried in fixed point, scaled by the block's
// first terms, and then in floating point. A block whose terms lie too far apart for both, or are not finite, goes in a
// term at a time.
#include "core/ops/partial/partial.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <mutex>

#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "core/base/small_mutex.h"
#include "core/ops/dot/dot.h"
#include "core/ops/partial/layout.h"
#include "cpu/ops/dot/dot_pair.h"
#include "cpu/ops/dot/fixed_sums.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/traversal.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

// The elements of x, or with kProducts their products with those of y.
template <class Element, bool kProducts>
class PartialTerms {
 public:
  explicit PartialTerms(const PartialOp& op) : x_(op.x), y_(op.y.value_or(op.x)) {}

  // The carried sum of the terms from `begin` up to `end`, which are too few to need a carry on the way.
  [[nodiscard]] partial::Total sum(int64_t begin, int64_t end) const {
    partial::Total total{};
    Element x_copy[kTerms];
    Element y_copy[kProducts ? kTerms : 1];
    for (int64_t first = begin; first < end && total.specials != partial::Total::kSawNan; first += kTerms) {
      const int64_t n = std::min(kTerms, end - first);
      const Element* xs = adjacent(x_, first, n, x_copy);
      add_block(total, xs, kProducts ? adjacent(y_, first, n, y_copy) : xs, n);
    }
    total.carry();
    return total;
  }

 private:
  using Row = Pair<FormatOf<Element>>;
  using V = hn::Vec<Doubles>;
  static constexpr bool kExactTerms = !(kProducts && Row::kIsDouble);
  static constexpr int64_t kStep = kLanes<Doubles>;
  static constexpr int64_t kTerms = FixedSum::kMostTerms * kStep;

  // `n` elements from number `first` on, which are copied unless they are adjacent already.
  static const Element* adjacent(const View& view, int64_t first, int64_t n, Element* copy) {
    if (view.contiguous()) return view.as<const Element>() + first;
    Element* to = copy;
    for_each_run(Indexer<1>({&view}, view.ndim), first, first + n, [&](const auto& at, int64_t count) HWY_ATTR {
      const Element* from = view.as<const Element>() + at.of[0];
      const int64_t step = view.stride(-1);
      for (int64_t i = 0; i < count; ++i) *to++ = from[i * step];
    });
    return copy;
  }

  // Calls visit(chain, x, y) for vectors of the terms' factors, with the chains 0 and 1 in turn. Spare lanes add zero.
  template <class Visit>
  static HWY_INLINE void for_each_vector(const Element* xs, const Element* ys, int64_t n, const Visit& visit) {
    const auto visit_at = [&](int chain, int64_t i, int64_t count) HWY_ATTR {
      const auto load = [&](const Element* from) HWY_ATTR {
        const typename Row::Stored d;
        const auto* stored = reinterpret_cast<const typename Row::T*>(from + i);
        return Row::to_doubles(count == kStep ? hn::LoadU(d, stored) : hn::LoadN(d, stored, count));
      };
      visit(chain, load(xs), kProducts ? load(ys) : hn::Set(Doubles(), 1));
    };
    int64_t i = 0;
    for (; i + (2 * kStep) <= n; i += 2 * kStep) {
      for (int64_t at = 0; at < 2 * kStep * int64_t{sizeof(Element)}; at += kCacheLine) {
        prefetch(xs + i, at + kFetchAhead);
        if (kProducts) prefetch(ys + i, at + kFetchAhead);
      }
      visit_at(0, i, kStep);
      visit_at(1, i + kStep, kStep);
    }
    for (; i < n; i += kStep) visit_at(0, i, std::min(kStep, n - i));
  }

  // These two return false, having added nothing, if their sum is not exact.
  static HWY_NOINLINE HWY_FLATTEN bool add_in_fixed_point(partial::Total& total, const Element* xs, const Element* ys,
                                                          int64_t n) {
    return KL_SIMD::add_in_fixed_point<kExactTerms>(
        total, n, [&](int64_t count, const auto& visit) HWY_ATTR { for_each_vector(xs, ys, count, visit); });
  }

  static HWY_NOINLINE HWY_FLATTEN bool add_in_floating_point(partial::Total& total, const Element* xs,
                                                             const Element* ys, int64_t n) {
    using Method = Lossless<kExactTerms>;
    auto even = empty_sum<Method>(Doubles());
    auto odd = even;
    for_each_vector(xs, ys, n, [&](int chain, V x, V y) HWY_ATTR { Method::add(chain == 0 ? even : odd, x, y); });
    Method::merge(even, odd);
    const auto sum = fold(even);
    if (!Method::is_exact(sum)) return false;
    for (const double part : sum.parts) total.add_product(part, 1);
    return true;
  }

  static void add_block(partial::Total& total, const Element* xs, const Element* ys, int64_t n) {
    if (add_in_fixed_point(total, xs, ys, n) || add_in_floating_point(total, xs, ys, n)) return;
    for (int64_t i = 0; i < n; ++i) total.add_product(value_of(xs[i]), kProducts ? value_of(ys[i]) : 1);
  }

  View x_, y_;
};

template <class Element, bool kProducts>
partial::Total sum_of_terms(const PartialOp& op, Team team) {
  // Each task ends with a carry and a lock, so it is longer than most.
  constexpr int64_t kPerTask = 4 * kTaskBytes / sizeof(Element);
  const PartialTerms<Element, kProducts> terms(op);
  const int64_t n = op.x.count();
  partial::Total total{};
  SmallMutex lock;
  team.for_each(ceil_div(n, kPerTask), [&](int64_t task) HWY_ATTR {
    const partial::Total sum = terms.sum(task * kPerTask, std::min(n, (task + 1) * kPerTask));
    const std::scoped_lock guard(lock);
    total.add(sum);
  });
  return total;
}

}  // namespace

void run(const PartialOp& op, Team team) {
  DotDtypes::dispatch(op.x.dtype, [&]<class Element>(Element) HWY_ATTR {
    const partial::Total total = op.y ? sum_of_terms<Element, true>(op, team) : sum_of_terms<Element, false>(op, team);
    for (int i = 0; i < KL_PARTIAL_LENGTH; ++i) op.out.as<int64_t>()[i * op.out.stride(0)] = partial::word_of(total, i);
  });
}

void run(const SumPartOp& /*op*/, Team /*team*/) { fail(KL_INTERNAL_ERROR, "only a GPU takes a sum in parts"); }

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
