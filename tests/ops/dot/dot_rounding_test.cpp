// Dot returns the exact sum rounded once, on values chosen to defeat anything less.
#include <cmath>
#include <utility>
#include <vector>

#include "tests/ops/dot/check.h"

namespace kltest::dot_rounding_test {
namespace {

using Terms = std::vector<std::pair<double, double>>;

// Rows of n elements that hold `terms` at random places among products that cancel.
std::pair<Array, Array> hidden(kl_dtype dtype, const Terms& terms, int64_t rows, int64_t n, Random& random) {
  std::vector<double> x;
  std::vector<double> y;
  for (int64_t row = 0; row < rows; ++row) {
    auto [left, right] = random.cancelling(dtype, n - std::ssize(terms), Values::kOrdinary);
    for (const auto& [a, b] : terms) {
      const int64_t at = random.between(0, std::ssize(left));
      left.insert(left.begin() + at, a);
      right.insert(right.begin() + at, b);
    }
    x.insert(x.end(), left.begin(), left.end());
    y.insert(y.end(), right.begin(), right.end());
  }
  return {array_of(dtype, {rows, n}, x), array_of(dtype, {rows, n}, y)};
}

// The answer is stated, so these cases test the reference too.
void check_sum(const Device& on, kl_dtype dtype, const Terms& terms, double sum) {
  CAPTURE(sum, terms.front().first, terms.back().first);
  Random random = seeded();
  for (const Shape& shape : {Shape{1, std::ssize(terms)}, {5, std::ssize(terms)}, {1, 100}, {5, 64}, {1, 20'001}}) {
    const auto [x, y] = hidden(dtype, terms, shape[0], shape[1], random);
    const Output out{Array(dot_dtype(dtype), {shape[0]}), encode(dot_dtype(dtype), std::vector(shape[0], sum))};
    REQUIRE(reference_dot(x, y, out.array.shape) == out.expected);
    check_op(on, call_dot, {x, y}, {out});
  }
}

struct Limits {
  explicit Limits(kl_dtype dtype)
      : half_ulp(std::ldexp(1.0, -format_of(dtype).precision)),
        least(std::ldexp(1.0, format_of(dtype).min_exponent)),
        top(std::ldexp(1.0, format_of(dtype).max_exponent)),
        largest(top * (2 - (2 * half_ulp))) {}

  double half_ulp;  // Of 1.
  double least;
  double top;  // The largest power of two.
  double largest;
};

DEVICE_TEST("dot rounds ties to even, and breaks them by the smallest term", "[dot][rounding]") {
  for (const kl_dtype dtype : {KL_F32, KL_F64}) {
    const Limits is(dtype);
    const double h = is.half_ulp;
    check_sum(on, dtype, {{1, 1}, {h, 1}}, 1);
    check_sum(on, dtype, {{1, 1}, {3 * h, 1}}, 1 + (4 * h));
    check_sum(on, dtype, {{1, 1}, {h, 1}, {is.least, is.least}}, 1 + (2 * h));
    check_sum(on, dtype, {{-1, 1}, {3 * h, -1}, {is.least, is.least}}, -1 - (2 * h));
    check_sum(on, dtype, {{1, 1}, {h, -0.5}, {-is.least, is.least}}, 1 - h);
  }
  for (const kl_dtype dtype : {KL_F16, KL_BF16}) {
    check_sum(on, dtype, {{4096, 4096}, {1, 1}}, 0x1p24);
    check_sum(on, dtype, {{4096, 4096}, {3, 1}}, 0x1p24 + 4);
    check_sum(on, dtype, {{4096, 4096}, {1, 1}, {0x1p-24, 0x1p-24}}, 0x1p24 + 2);
  }
}

DEVICE_TEST("dot keeps what cancellation leaves", "[dot][rounding]") {
  for (const kl_dtype dtype : {KL_F32, KL_F64}) {
    const Limits is(dtype);
    const double ulp = 2 * is.half_ulp;
    check_sum(on, dtype, {{0x1p60, 0x1p60}, {1, 1}, {-0x1p60, 0x1p60}}, 1);
    check_sum(on, dtype, {{1 + ulp, 1 - ulp}, {-1, 1}}, -ulp * ulp);
    check_sum(on, dtype, {{3, -5}, {5, 3}}, 0);
    check_sum(on, dtype, {{-0.0, 1}, {0.0, -1}}, 0);
  }
  check_sum(on, KL_F16, {{65504, 65504}, {0x1p-24, 0x1p-24}, {-65504, 65504}}, 0x1p-48);
  check_sum(on, KL_BF16, {{0x1p127, 0x1p127}, {0x1p-133, 0x1p-16}, {-0x1p127, 0x1p127}}, 0x1p-149);
}

DEVICE_TEST("dot overflows only in its final result", "[dot][rounding]") {
  for (const kl_dtype dtype : {KL_F32, KL_F64}) {
    const Limits is(dtype);
    check_sum(on, dtype, {{is.largest, is.largest}, {3, 1}, {-is.largest, is.largest}}, 3);
    check_sum(on, dtype, {{is.largest, 1}, {is.largest, 1}, {is.largest, -1}}, is.largest);
    check_sum(on, dtype, {{is.top, -2}}, -HUGE_VAL);
    check_sum(on, dtype, {{is.largest, 1}, {is.top, is.half_ulp}}, HUGE_VAL);
    check_sum(on, dtype, {{is.largest, 1}, {is.top, is.half_ulp}, {-is.least, is.least}}, is.largest);
  }
}

DEVICE_TEST("dot keeps subnormals, and the sign of a sum that underflows", "[dot][rounding]") {
  for (const kl_dtype dtype : {KL_F32, KL_F64}) {
    const double least = Limits(dtype).least;
    check_sum(on, dtype, {{least, 1}, {least, 2}}, 3 * least);
    check_sum(on, dtype, Terms(8, {least, 0.125}), least);
    check_sum(on, dtype, {{least, 1.5}}, 2 * least);
    check_sum(on, dtype, {{least, 0.5}}, 0.0);
    check_sum(on, dtype, {{least, -0.5}}, -0.0);
    check_sum(on, dtype, {{least, 0.5}, {least, least}}, least);
    check_sum(on, dtype, {{-least, least}}, -0.0);
    check_sum(on, dtype, {{-least, least}, {least, least}}, 0.0);
  }
  check_sum(on, KL_BF16, {{-0x1p-133, 0x1p-133}}, -0.0);
}

DEVICE_TEST("dot follows IEEE 754 for non-finite inputs", "[dot][rounding]") {
  for (const kl_dtype dtype : {KL_F32, KL_F64, KL_F16, KL_BF16}) {
    const Limits is(dtype);
    check_sum(on, dtype, {{HUGE_VAL, is.least}}, HUGE_VAL);
    check_sum(on, dtype, {{is.largest, is.largest}, {HUGE_VAL, -1}}, -HUGE_VAL);
    check_sum(on, dtype, {{0, HUGE_VAL}}, NAN);
    check_sum(on, dtype, {{HUGE_VAL, 1}, {HUGE_VAL, -1}}, NAN);
    check_sum(on, dtype, {{NAN, 0}}, NAN);

    // An Array starts as negative NaNs with a payload.
    check_op(on, call_dot, {{dtype, {3}}, vector_of(dtype, {1, 2, 3})},
             {{Array(dot_dtype(dtype), {}), encode(dot_dtype(dtype), {NAN})}});
  }
}

DEVICE_TEST("dot multiplies every pair of special values", "[dot][rounding]") {
  for (const kl_dtype dtype : {KL_F32, KL_F64, KL_F16, KL_BF16}) {
    const std::vector<double> values = special_values(dtype);
    const int64_t n = std::ssize(values);
    check_dot(on, array_of(dtype, {n, 1, 1}, values), array_of(dtype, {n, 1}, values), {dot_dtype(dtype), {n, n}});
  }
}

DEVICE_TEST("dot rounds random values of every range", "[dot][rounding]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_F32, KL_F64, KL_F16, KL_BF16}) {
    for (const Values values : {Values::kIntegers, Values::kWide, Values::kTiny, Values::kHuge}) {
      for (const Shape& shape : {Shape{2000, 2}, {500, 7}, {200, 32}, {40, 300}, {30'011}}) {
        const Array x = random.filled({dtype, shape}, values);
        check_dot(on, x, random.filled({dtype, shape}, values));
      }
    }
  }
}

DEVICE_TEST("dot finds one small term among products that cancel", "[dot][rounding][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_F32, KL_F64, KL_F16, KL_BF16}) {
    for (const int64_t n : {500, 70'000}) {
      auto [x, y] = random.cancelling(dtype, n, n == 500 ? Values::kWide : Values::kOrdinary);
      check_dot(on, vector_of(dtype, x), vector_of(dtype, y));
      x.push_back(0x1p-20);
      y.push_back(-0x1p-22);
      check_dot(on, vector_of(dtype, x), vector_of(dtype, y));
    }
  }
}

DEVICE_TEST("dot takes the exact path for just those rows that need it", "[dot][rounding][rows][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_F32, KL_F64, KL_F16, KL_BF16}) {
    for (const Shape& shape : {Shape{7, 5000}, {100, 70}, {7001, 6}}) {
      const Array x = random.filled({dtype, shape}, Values::kOrdinary);
      const Array y = random.filled({dtype, shape}, Values::kOrdinary);
      for (int64_t row = 0; row < shape[0]; row += random.between(1, 1 + (shape[0] / 30))) {
        const auto [left, right] = random.cancelling(dtype, shape[1], Values::kWide);
        x.slice(0, row, 1).write(encode(dtype, left));
        y.slice(0, row, 1).write(encode(dtype, right));
      }
      check_dot(on, x, y);
    }
  }
}

// The CPU guesses the size of a row's sums from its first products, and its error bound is a share of that guess.
CPU_TEST("dot rounds rows whose later terms are far larger or smaller than their first", "[dot][rounding][rows]") {
  Random random = seeded();
  for (int round = 0; round < 150; ++round) {
    const kl_dtype dtype = random.one_in(4) ? KL_F32 : KL_F64;
    const int64_t rows = random.pick({1, 8, 19});
    const int64_t n = random.pick({12, 70, 600, 2100});
    const int64_t first = random.pick({8, 32});
    const int jump = static_cast<int>(random.between(-45, 30));
    const double low = random.pick({-1.0, 0.0});
    std::vector<double> terms;
    for (int64_t row = 0; row < rows; ++row) {
      const int scale = static_cast<int>(random.between(-20, 20));
      // The first terms may cancel, and leave only those that the guess was not made for.
      for (int64_t i = 0; i < n; ++i) {
        const double term = std::ldexp(random.uniform(low, 1), scale + (i < first ? 0 : jump));
        terms.push_back(i < first && i % 2 == 1 && row % 2 == 0 ? -terms.back() : term);
      }
    }
    std::vector<double> factors(n);
    for (int64_t i = 0; i < n; ++i) factors[i] = i < first && i % 2 == 1 ? factors[i - 1] : random.uniform(low, 1);
    const Array x = random.one_in(2) ? Array(dtype, {rows, n}) : Array(dtype, {n, rows}).last_axes_swapped();
    x.write(encode(dtype, terms));
    check_dot(on.only(Place::kHost), x, vector_of(dtype, factors));
  }
}

DEVICE_TEST("dot counts past 2^24 ones", "[dot][rounding]") {
  const std::vector<float> ones((1 << 24) + 3, 1);
  const auto count = [&](int64_t n) {
    float sum = 0;
    const kl_view view = host_view(ones.data(), KL_F32, {n});
    must(kl_dot, on.queue, view, view, host_view(&sum, KL_F32, {}), nullptr);
    return static_cast<int64_t>(sum) - (1 << 24);
  };
  CHECK(count((1 << 24) + 1) == 0);
  CHECK(count((1 << 24) + 2) == 2);
  CHECK(count((1 << 24) + 3) == 4);
}

}  // namespace
}  // namespace kltest::dot_rounding_test
