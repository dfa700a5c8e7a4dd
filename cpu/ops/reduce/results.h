// From the partials of whole rows to a reduction's output.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/ops/reduce/reduce.h"
#include "cpu/ops/reduce/exact_pass.h"
#include "cpu/ops/reduce/partial_lanes.h"
#include "cpu/ops/reduce/plain_results.h"
#include "cpu/runtime/team.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD::reduction {

HWY_NOINLINE inline void store_results(const uint64_t* HWY_RESTRICT results, int64_t count, std::byte* out,
                                       int64_t step, int bytes) {
  dispatch_size<uint8_t, uint16_t, uint32_t, uint64_t>(unsigned_of_size(bytes), [&]<class Bits>(Bits) HWY_ATTR {
    Bits* HWY_RESTRICT const to = reinterpret_cast<Bits*>(out);
    const int64_t length = count, apart = step;
    for (int64_t i = 0; apart == 1 && i < length; ++i) to[i] = static_cast<Bits>(results[i]);
    for (int64_t i = 0; apart != 1 && i < length; ++i) to[i * apart] = static_cast<Bits>(results[i]);
  });
}

// `Quick` is the partial that lanes and registers hold, and `Total` the one that any number of those merge into.
template <class Quick>
struct Results {
  using Term = typename Quick::Term;
  using Total = std::conditional_t<std::is_same_v<Quick, FloatRun>, BoundedSum, Quick>;
  static constexpr bool kHasPlain = requires(Goal wanted, uint64_t bits) { plain_result(Quick{}, wanted, bits); };

  const ReduceOp& op;
  Goal goal = op.goal;
  int64_t quick_depth = 0;  // The most additions that a term of a Quick goes through.

  [[nodiscard]] HWY_INLINE Total total_of(Quick quick, int64_t terms) const {
    if constexpr (std::is_same_v<Quick, FloatRun>) {
      return quick.bounded(terms, quick_depth);
    } else {
      return quick;
    }
  }

  // These two take `count` rows that differ in the last kept axis alone.
  HWY_NOINLINE void store(const Total* totals, int64_t first_row, int64_t count, Team team) const {
    std::byte* const first = out_of(first_row);
    const int64_t step = out_step() * goal.bytes;
    for (int64_t c = 0; c < count; ++c) goal.store(result_of(totals[c], first_row + c, team), first + (c * step));
  }

  // Where rows are short, finishing them one by one would take longer than adding them up.
  HWY_NOINLINE void store(const PartialLanes<Quick>& lanes, int64_t first_row, int64_t count) const
    requires kHasPlain
  {
    uint64_t results[kLargestBlock], are_plain[kLargestBlock];
    const bool all_plain = plain_results(lanes, count, goal, results, are_plain) != 0;
    for (int64_t c = 0; !all_plain && c < count; ++c) {
      if (are_plain[c] == 0) results[c] = result_of(total_of(lanes[c], op.length()), first_row + c, Team());
    }
    store_results(results, count, out_of(first_row), out_step(), goal.bytes);
  }

 private:
  [[nodiscard]] int64_t out_step() const { return op.kept_axes == 0 ? 0 : op.views.back().strides[op.kept_axes - 1]; }
  [[nodiscard]] std::byte* out_of(int64_t row) const {
    const View& out = op.views.back();
    return out.data + (offset_of(out, op.kept_axes, row) * goal.bytes);
  }

  HWY_INLINE uint64_t result_of(const Total& total, int64_t row, Team team) const {
    uint64_t bits = 0;
    const bool settled = total.settle(goal, bits);
    if constexpr (std::is_floating_point_v<Term> || requires { total.squares; }) {
      if (!settled) bits = sum_row_exactly<Term>(op, row, team);
    }
    return bits;
  }

  HWY_FLATTEN HWY_NOINLINE static uint64_t plain_results(const PartialLanes<Quick>& lanes, int64_t count,
                                                         const Goal wanted, uint64_t* HWY_RESTRICT results,
                                                         uint64_t* HWY_RESTRICT are_plain) {
    uint64_t all = 1;
    for (int64_t c = 0; c < count; ++c) all &= are_plain[c] = plain_result(lanes[c], wanted, results[c]) ? 1 : 0;
    return all;
  }
};

}  // namespace kl::cpu::KL_SIMD::reduction
HWY_AFTER_NAMESPACE();
