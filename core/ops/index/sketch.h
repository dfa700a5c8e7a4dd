// An int8 sketch of each row and query, and the upper bound on a score that follows from their integer product.
//
// The proof. Let X and Q be the row and the query, divided by their lengths for the cosine, and c the frame's centre.
// Put y = X - c and z = Q - h c, where h = 1 for l2 and otherwise makes z as short as it can be. The goodness, which
// is the score, or for l2 minus half of it, is then exactly
//
//   dot, cosine   Q.c      + h c.y    + z.y
//   l2            -z.z / 2 - y.y / 2  + z.y
//                 `offset`   `bias`
//
// The codes a and p are y / s and z / t, rounded to integers in [-127, 127]. So y = s a + e and z = t p + f, where e
// and f are what was lost, and z.y = s t (a.p) + z.e + f.(s a). The product a.p is exact in 32 bits for up to 131,072
// terms. By Cauchy-Schwarz, and since |s a| <= |y| + |e|,
//
//   (goodness - offset) / t  <=  s (a.p) + (|z| / t) |e| + (|f| / t) (|y| + |e|) + bias / t.
//
// upper_bound() is the right side, over the frame's unit. floor_of() is the left side, for the least goodness that
// could round to a given score. A row whose bound is below that floor cannot reach the score.
//
// Rounding. Sketches are made in double precision, where nothing made of floats overflows or underflows, and a sum of
// 2^17 terms errs by less than 2^-35 of their magnitudes. Storing the terms as floats and adding them up errs by less
// than 2^-21 of each term's magnitude. kMargin, twice that, is added to each: the first term is at most
// (|z| + |f|) (|y| + |e|) / t and the bias of a dot at most |h c| |y| / t, so both their margins join the third term.
// kOffsetMargin covers the offset, and the lengths by which a cosine divides.
//
// Range. A row longer than 2^32 units, or not finite, gets a bound above every floor. A least t keeps the weight of the
// bias below 2^30, so other bounds stay below 2^97, and what underflows in them is less than kUnderflowMargin.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/base/portable.h"
#include "core/ops/index/frame.h"
#include "core/ops/index/hit.h"
#include "core/ops/index/lanes.h"
#include "core/ops/index/rows.h"

namespace kl::nearest {

inline constexpr double kLargestCode = 127;
inline constexpr double kMargin = 0x1p-20;
inline constexpr double kOffsetMargin = 0x1p-30;
inline constexpr double kUnderflowMargin = 0x1p-80;
inline constexpr double kHighestFloor = 0x1p99;

// Those of a row that is always scored exactly, and of one that is not there.
KL_HOST_DEVICE RowTerms unbounded_terms() { return {.lost = 0x1p100F}; }
KL_HOST_DEVICE RowTerms absent_terms() { return {.lost = -0x1p100F}; }

// What multiplies a row's `lost`, `norm` and `bias`. The first is at least 1.
struct QueryWeights {
  float lost, norm, bias;
};

struct alignas(16) QueryTerms {
  QueryWeights weights;
  int32_t finite;  // If not, every row is scored exactly.
  double offset;   // With its margin.
  double unit;     // The goodness for which a bound of 1 stands.
};

KL_HOST_DEVICE float upper_bound(int32_t product, RowTerms row, QueryWeights query) {
#ifdef __CUDA_ARCH__
  return fmaf(row.scale, product, fmaf(query.lost, row.lost, fmaf(query.norm, row.norm, query.bias * row.bias)));
#else
  return (row.scale * static_cast<float>(product)) + (query.lost * row.lost) + (query.norm * row.norm) +
         (query.bias * row.bias);
#endif
}

// Rows that rank with `bar` or before it have bounds of at least this, even if the bounds' lowest `spoilt_bits` bits
// are overwritten.
KL_HOST_DEVICE float floor_of(const Hit& bar, Metric metric, const QueryTerms& query, int spoilt_bits) {
  if (query.finite == 0) return -HUGE_VALF;
  const double goodness = bar.goodness_below() * (metric == Metric::kL2 ? 0.5 : 1);
  const double floor = fmin((goodness - query.offset) / query.unit, kHighestFloor);
  const double looseness = kMargin + (0x1p-22 * (1 << spoilt_bits));
  const double lowered = floor - (looseness * fabs(floor)) - kUnderflowMargin;
  return lowered < -0x1p127 ? -HUGE_VALF : static_cast<float>(lowered);
}

// Writes value(i) / step, rounded, and the padding. Returns the norm of what that lost.
template <class Lanes, class Value>
KL_HOST_DEVICE double write_codes(const Lanes& lanes, int64_t dim, const Value& value, double step,
                                  int8_t* __restrict__ codes) {
  // Adding this rounds to an integer, and leaves it in the low bits.
  constexpr double kRounder = 0x1.8p52;
  const double per_step = 1 / step;
  lanes.each(dim, code_bytes(dim), [&](int64_t i) { codes[i] = 0; });
  return sqrt(lanes.sum(dim, [=](auto i) {
    const double exact = value(i);
    const double shifted = multiply_add(exact, per_step, kRounder);
    put_code(codes, i, static_cast<int8_t>(bits_as<uint64_t>(shifted)));
    const double lost = multiply_add(kRounder - shifted, step, exact);
    return lost * lost;
  }));
}

// What turns a vector into X or Q.
template <class Lanes, class Vector>
KL_HOST_DEVICE double normalizer(const Lanes& lanes, Metric metric, const Vector& x, int64_t dim) {
  if (metric != Metric::kCosine) return 1;
  const double square = lanes.sum(dim, [&](auto i) { return double{x[i]} * x[i]; });
  return square == 0 ? 0 : 1 / sqrt(square);
}

// Returns whether the row is finite.
template <class Lanes, class Vector>
KL_HOST_DEVICE bool sketch_row(const Lanes& lanes, Metric metric, const Frame& frame, Vector x, int64_t dim,
                               int8_t* codes, RowTerms& terms) {
  const auto centre = lanes.reader(frame.centre());
  const double factor = normalizer(lanes, metric, x, dim);
  auto y = lanes.for_two_passes([=](auto i) { return multiply_add(x[i], factor, -centre[i]); });
  const auto [largest, square, along] = lanes.measure(dim, [&](auto i) {
    const double away = y.find(i);
    return Moments{fabs(away), away * away, away * centre[i]};
  });
  const double per_unit = 1 / frame.unit;
  const double norm = sqrt(square) * per_unit;
  const bool is_bounded = norm <= 0x1p32;
  const auto bounded = lanes.where(is_bounded);
  if (!is_bounded) {
    lanes.each(0, code_bytes(dim), [&](int64_t i) { codes[i] = 0; });
    terms = unbounded_terms();
    return square < HUGE_VAL;
  }
  const auto scale = static_cast<float>(fmax(largest * per_unit * (1 / kLargestCode), 0x1p-100));
  const double lost = write_codes(bounded, dim, y, scale * frame.unit, codes) * per_unit;
  const double bias = metric == Metric::kL2 ? (kMargin - 1) * 0.5 * norm * norm
                      : frame.length == 0   ? 0
                                            : along * per_unit / frame.length;
  terms = {.scale = scale,
           .lost = static_cast<float>(lost),
           .norm = static_cast<float>(norm + lost),
           .bias = static_cast<float>(bias)};
  return true;
}

// For a finite query.
template <class Lanes>
KL_HOST_DEVICE QueryTerms sketch_query(const Lanes& lanes, Metric metric, const Frame& frame, const float* q,
                                       int64_t dim, int8_t* codes) {
  const bool l2 = metric == Metric::kL2;
  const double* centre = frame.centre();
  const double factor = normalizer(lanes, metric, q, dim);
  const double along = l2 ? 0 : lanes.sum(dim, [&](int64_t i) { return q[i] * factor * centre[i]; });
  const double h = l2 ? 1 : frame.length == 0 ? 0 : along / (frame.length * frame.length);
  const auto z = [=](int64_t i) { return (q[i] * factor) - (h * centre[i]); };
  const Moments of_z = lanes.measure(dim, [&](int64_t i) { return Moments{fabs(z(i)), z(i) * z(i)}; });
  const double norm = sqrt(of_z.first);
  const double removed = l2 ? 0 : fabs(h) * frame.length;

  const double wanted_step = fmax(of_z.largest / kLargestCode, l2 ? 0x1p-30 * frame.unit : 0x1p-16 * removed);
  const double step = wanted_step == 0 ? 1 : wanted_step;
  const double lost = write_codes(lanes, dim, z, step, codes);
  const double doubt = l2 ? of_z.first : ((norm + removed) * frame.length) + (metric == Metric::kCosine ? 1 : 0);
  return {.weights = {.lost = static_cast<float>(fmax((1 + kMargin) * norm / step, 1.0)),
                      .norm = static_cast<float>((lost + (kMargin * (norm + (2 * lost) + removed))) / step),
                      .bias = static_cast<float>((l2 ? frame.unit : h * frame.length) / step)},
          .finite = 1,
          .offset = (l2 ? -0.5 * of_z.first : along) + (kOffsetMargin * doubt),
          .unit = step * frame.unit};
}

// Widens a query into `floats`, and sketches it unless `frame` is null.
template <class Lanes, class Vector>
KL_HOST_DEVICE QueryTerms prepare_query(const Lanes& lanes, Metric metric, const Frame* frame, Vector query,
                                        int64_t dim, float* __restrict__ floats, int8_t* __restrict__ codes) {
  // Each lane later reads only the elements that it has written.
  const bool finite = lanes.sum(dim, [&](int64_t i) { return fabs(double{floats[i] = query[i]}); }) < HUGE_VAL;
  if (frame != nullptr && finite) return sketch_query(lanes, metric, *frame, floats, dim, codes);
  if (frame != nullptr) lanes.each(0, code_bytes(dim), [&](int64_t i) { codes[i] = 0; });
  return {.weights = {.lost = 1}, .finite = finite ? 1 : 0};
}

}  // namespace kl::nearest
