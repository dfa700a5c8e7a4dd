// The first pass of a reduction, which for all but a few sums of floats is the only one.
//
// It runs at memory speed because each thread has four packs in flight, in the skeleton of units.cuh.
#pragma once

#include "core/ops/dot/dot_result.h"
#include "cuda/kernel/terms.cuh"
#include "cuda/kernel/units.cuh"
#include "cuda/ops/reduce/reduce_args.h"

namespace kl::cuda::reduction {

template <class Partial>
inline constexpr bool kUsesFirst = requires(Partial partial) { partial.squares; };

// Whether none of the terms can change the partial. For a maximum that is nearly always so, and quick to see.
template <class Partial, int kCount>
__device__ __forceinline__ bool is_idle(const Partial& partial, const typename Partial::Term (&terms)[kCount]) {
  if constexpr (requires { partial.key; }) {
    auto largest = terms[0];
    for (const auto term : terms) largest = term > largest ? term : largest;
    return largest <= partial.key;
  } else {
    return false;
  }
}

// Calls add(terms, at) for `at` = lane, lane + lanes, ... below `end`, after load(at, terms). Several loads come before
// the additions. One that would be past the end repeats the first.
template <class Term, int kWidth, class Load, class Add>
__device__ __forceinline__ void in_rounds(int64_t lane, int64_t end, int lanes, const Load& load, const Add& add) {
#pragma unroll 1
  for (; lane < end; lane += int64_t{kLoadsInFlight} * lanes) {
    Term terms[kLoadsInFlight][kWidth];
#pragma unroll
    for (int i = 0; i < kLoadsInFlight; ++i) load(lane + (i * lanes) < end ? lane + (i * lanes) : lane, terms[i]);
#pragma unroll
    for (int i = 0; i < kLoadsInFlight; ++i) {
      if (lane + (i * lanes) < end) add(terms[i], lane + (i * lanes));
    }
  }
}

template <class Partial>
__device__ __forceinline__ void add_share(Partial (&partials)[1], const Args& args, int64_t row, int lane, int lanes) {
  using Term = typename Partial::Term;
  Partial& partial = partials[0];
  Term first = 0;
  if constexpr (kUsesFirst<Partial>) first = term_at<Term>(row, 0);
  in_rounds<Term, kPack>(
      lane, args.packs, lanes, [&](int64_t at, Term* terms) { terms_at(row, at * kPack, terms); },
      [&](const Term(&terms)[kPack], int64_t at) {
        if (is_idle(partial, terms)) return;
#pragma unroll
        for (int k = 0; k < kPack; ++k) partial.add(terms[k], first, (at * kPack) + k);
      });
  // A long row of single terms needs more of them in flight than one of packs.
  constexpr int kSingles = 2 * kLoadsInFlight;
  int64_t next = (args.packs * kPack) + lane;
#pragma unroll 1
  for (; next + ((kSingles - 1) * lanes) < args.length; next += kSingles * lanes) {
    Term singles[kSingles];
#pragma unroll
    for (int i = 0; i < kSingles; ++i) singles[i] = term_at<Term>(row, next + (i * lanes));
#pragma unroll
    for (int i = 0; i < kSingles; ++i) partial.add(singles[i], first, next + (i * lanes));
  }
  in_rounds<Term, 1>(
      next, args.length, lanes, [&](int64_t at, Term* terms) { *terms = term_at<Term>(row, at); },
      [&](const Term* terms, int64_t at) { partial.add(*terms, first, at); });
}

template <class Partial>
__device__ __forceinline__ void add_share(Partial (&partials)[kPack], const Args& args, int64_t row, int lane,
                                          int lanes) {
  using Term = typename Partial::Term;
  Term firsts[kPack] = {};
  if constexpr (kUsesFirst<Partial>) terms_at(row, 0, firsts);
  in_rounds<Term, kPack>(
      lane, args.length, lanes, [&](int64_t at, Term* terms) { terms_at(row, at, terms); },
      [&](const Term* terms, int64_t at) {
#pragma unroll
        for (int k = 0; k < kPack; ++k) partials[k].add(terms[k], firsts[k], at);
      });
}

template <class Partial>
__device__ __forceinline__ void finish(const Partial& partial, const Args& args, int64_t row) {
  if (args.state != nullptr) {
    *static_cast<Partial*>(args.state) = partial;
    return;
  }
  uint64_t bits = 0;
  if (!partial.settle(args.goal, bits)) {
    bits = kUndecided<uint64_t>;
    const bool has_room = *static_cast<volatile uint32_t*>(&args.counters->undecided) <= kListedRows;
    const uint32_t slot = has_room ? atomicAdd(&args.counters->undecided, 1) : kListedRows;
    if (slot < kListedRows) args.listed[slot] = row;
  }
  args.goal.store(bits, output_at(row, 0));
}

// A thread has kWidth neighbouring rows.
template <class Partial, int kWidth>
__device__ __forceinline__ void first_pass(const Args& args) {
  static_assert(sizeof(Partial) <= kPartialBytes);
  const UnitLane own(args.shares);
  const int64_t row = ((int64_t{own.group} * own.units) + own.unit) * kWidth;
  Partial partials[kWidth] = {};
  if (row < args.rows) add_share(partials, args, row, own.share, own.shares);
  finish_units(partials, args.shares, own,
               {.all = args.rows, .first = row, .apart = 1, .count = row < args.rows ? kWidth : 0},
               [&](const Partial& total, int k) { finish(total, args, row + k); });
}

}  // namespace kl::cuda::reduction
