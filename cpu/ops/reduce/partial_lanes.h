// Many partials with each field in an array of its own, so that a loop over them becomes vector code.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>
#include <utility>

#include "core/ops/reduce/partials.h"
#include "cpu/ops/reduce/float_sums.h"
#include "cpu/ops/reduce/wrapping_sum.h"
#include "cpu/runtime/schedule.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/vectors.h"

namespace kl::cpu::KL_SIMD {

inline auto fields_of(WrappingSum p) { return std::tuple(p.sum); }
inline auto fields_of(IntegerSum p) { return std::tuple(p.low, p.high); }
inline auto fields_of(FloatRun p) { return std::tuple(p.sum, p.largest, p.least); }
inline auto fields_of(BoundedSum p) { return std::tuple(p.high, p.low, p.radius, p.specials); }
inline auto fields_of(FloatMoments p) { return std::tuple(p.sum, p.squares); }
template <class Key>
auto fields_of(Extreme<Key> p) {
  return std::tuple(p.key, p.place);
}
template <class Term>
auto fields_of(WideMoments<Term> p) {
  return std::tuple(p.sum, p.sum_low, p.squares, p.squares_low, p.distance);
}

}  // namespace kl::cpu::KL_SIMD

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

inline constexpr int64_t kFoldDepth = 20;
inline constexpr int64_t kLinesAtOnce = 4;

template <class Partial, class Fields = decltype(fields_of(Partial())),
          class Numbers = std::make_index_sequence<std::tuple_size_v<Fields>>>
class PartialLanes;

template <class Partial, class... Fields, size_t... kAt>
class PartialLanes<Partial, std::tuple<Fields...>, std::index_sequence<kAt...>> {
 public:
  using Term = typename Partial::Term;

  // The lanes hold `depth` lines of `width` columns. Each column's first term is given.
  HWY_FLATTEN void start(const Term* firsts, int64_t width, int64_t depth) {
    for (int64_t lane = 0; kUsesFirst && lane < width * depth; ++lane)
      firsts_.at[lane] = lane < width ? firsts[lane] : firsts_.at[lane - width];
    for (int64_t line = 0; kUsesPlace && line < depth; ++line) std::fill_n(lines_.at + (line * width), width, line);
  }

  HWY_FLATTEN void clear(int64_t lanes) {
    for (int64_t lane = 0; lane < lanes; ++lane) set(lane, {});
  }

  // A term for each of the first `lanes`, from the lines that begin with number `line`.
  HWY_FLATTEN void add(const Term* HWY_RESTRICT terms, int64_t lanes, int64_t line) {
    for (int64_t lane = 0; lane < lanes; ++lane) {
      Partial partial = (*this)[lane];
      partial.add(terms[lane], kUsesFirst ? firsts_.at[lane] : 0, kUsesPlace ? line + lines_.at[lane] : 0);
      set(lane, partial);
    }
  }

  // The same for several lines, and a partial that needs only the terms. It asks for as many lines after them, since
  // its long additions leave room for few loads in flight.
  HWY_FLATTEN void add_several(std::array<const Term*, kLinesAtOnce> terms, int64_t lanes) {
    constexpr int64_t kPiece = 32, kSize = sizeof(Term);
    const int64_t ahead = kLinesAtOnce * (terms[1] - terms[0]) * kSize;
    const auto add_lanes = [&](int64_t first, int64_t count) HWY_ATTR {
#if HWY_COMPILER_GCC_ACTUAL
#pragma GCC ivdep
#endif
      for (int64_t lane = first; lane < first + count; ++lane) {
        Partial partial = (*this)[lane];
        HWY_UNROLL(4)
        for (const Term* line : terms) partial.add(line[lane], 0, 0);
        set(lane, partial);
      }
    };
    int64_t first = 0;
    for (; first + kPiece <= lanes; first += kPiece) {
      for (const Term* line : terms) {
        for (int64_t at = 0; at < kPiece * kSize; at += kCacheLine)
          prefetch<Cache::kSecondLevel>(line + first, ahead + at);
      }
      add_lanes(first, kPiece);
    }
    add_lanes(first, lanes - first);
  }

  // Merges the lines, of which there are a power of two, into the first. None goes through more than kFoldDepth merges.
  HWY_FLATTEN void fold(int64_t width, int64_t depth) {
    // Below a vector, each halving would wait for the stores of the one before.
    const int64_t left = width == 1 ? std::min(depth, kScalarLanes) : width;
    for (int64_t half = width * depth / 2; half >= left; half /= 2) {
#if HWY_COMPILER_GCC_ACTUAL
#pragma GCC ivdep
#endif
      for (int64_t lane = 0; lane < half; ++lane) {
        Partial partial = (*this)[lane];
        partial.merge((*this)[lane + half]);
        set(lane, partial);
      }
    }
    if (width != 1) return;
    Partial partial = (*this)[0];
    for (int64_t lane = 1; lane < left; ++lane) partial.merge((*this)[lane]);
    set(0, partial);
  }

  HWY_INLINE Partial operator[](int64_t lane) const { return {std::get<kAt>(fields_).at[lane]...}; }
  HWY_INLINE void set(int64_t lane, Partial partial) {
    ((std::get<kAt>(fields_).at[lane] = std::get<kAt>(fields_of(partial))), ...);
  }

 private:
  static constexpr int64_t kScalarLanes = 16;
  static constexpr bool kUsesFirst = requires(Partial partial) { partial.squares; };
  static constexpr bool kUsesPlace = requires(Partial partial) { partial.place; };

  template <class T>
  struct alignas(64) Column {
    Column() {}  // NOLINT(modernize-use-equals-default): a tuple would otherwise clear it
    T at[kLargestBlock + 16];
  };

  std::tuple<Column<Fields>...> fields_;
  Column<Term> firsts_;
  Column<int64_t> lines_;
};

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
