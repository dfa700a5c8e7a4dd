// The GPU's sums in floating point, on the CPU: whatever they settle must be the correctly rounded dot product.
#include <bit>
#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cfenv>
#include <cmath>
#include <vector>
#include "cuda/ops/dot/deep_sum.h"
#include "tests/data/random.h"
#include "tests/ops/dot/reference_sum.h"

namespace kltest::dot_sums_internal_test {

namespace {

namespace sums = kl::cuda::dot;

// The CPU's own rounding modes. The volatiles keep each operation between the two changes of mode.
struct HostRounding {
  template <class Float>
  static Float fma_in(int mode, Float a, Float b, Float c) {
    const volatile Float kept = c;
    std::fesetround(mode);
    const volatile Float result = std::fma(a, b, Float{kept});
    std::fesetround(FE_TONEAREST);
    return result;
  }
  template <class Float>
  static Float fma_down(Float a, Float b, Float c) {
    return fma_in(FE_DOWNWARD, a, b, c);
  }
  template <class Float>
  static Float fma_up(Float a, Float b, Float c) {
    return fma_in(FE_UPWARD, a, b, c);
  }
  template <class Float>
  static Float add_down(Float a, Float b) {
    return fma_down(a, Float{1}, b);
  }
  template <class Float>
  static Float add_up(Float a, Float b) {
    return fma_up(a, Float{1}, b);
  }
};

using Wide = sums::WideSum<HostRounding>;
using FloatPair = sums::PairSum<float, HostRounding>;
using DoublePair = sums::PairSum<double, HostRounding>;
using Triple = sums::TripleSum<HostRounding>;
template <class Float>
using Deep = sums::DeepSum<Float, HostRounding>;

using Vector = std::vector<double>;

// As a kernel does it: each lane takes every so-manyth group of 16 products, and then the lanes are merged.
template <class Sum, class Float>
Sum sum_in_lanes(const Vector& x, const Vector& y, size_t lanes) {
  constexpr size_t kGroup = 16;
  const auto share = [&](auto adder, size_t lane) {
    for (size_t first = lane * kGroup; first < x.size(); first += lanes * kGroup) {
      for (size_t i = first; i < std::min(first + kGroup, x.size()); ++i)
        adder.add(static_cast<Float>(x[i]), static_cast<Float>(y[i]));
      adder.end_group();
    }
    return adder;
  };
  Sum total{};
  for (size_t lane = 0; lane < lanes; ++lane) {
    if constexpr (requires { typename Sum::Adder; }) {
      total.merge(share(typename Sum::Adder{}, lane).total);
    } else {
      total.merge(share(Sum{}, lane));
    }
  }
  return total;
}

// Returns whether the sum settled. If it did, it must be right.
template <class Sum, class Float>
bool settles(const Vector& x, const Vector& y, size_t lanes) {
  Float result = 0;
  if (!sum_in_lanes<Sum, Float>(x, y, lanes).settled(result)) return false;
  const kl_dtype dtype = sizeof(Float) == 4 ? KL_F32 : KL_F64;
  const double exact = exact_dot(x, y, format_of(dtype));
  if (bytes_of(std::vector{result}) != encode(dtype, {exact}))
    FAIL(result << " is not " << exact << " with seed " << Catch::getSeed());
  return true;
}

template <class Sum, class Float>
void check_any_data() {
  const kl_dtype dtype = sizeof(Float) == 4 ? KL_F32 : KL_F64;
  Random random(Catch::getSeed());
  for (const Values values :
       {Values::kAnyBits, Values::kOrdinary, Values::kIntegers, Values::kWide, Values::kTiny, Values::kHuge}) {
    CAPTURE(static_cast<int>(values));
    int settled = 0;
    constexpr int kRounds = 300;
    for (int round = 0; round < kRounds; ++round) {
      const int64_t n = random.up_to(200);
      const auto lanes = static_cast<size_t>(random.up_to(8));
      settled += settles<Sum, Float>(decode(dtype, random.elements(dtype, n, values)),
                                     decode(dtype, random.elements(dtype, n, values)), lanes);
      if (values == Values::kAnyBits) continue;
      // All but one product cancel.
      auto [x, y] = random.cancelling(dtype, 2 * n, values);
      x.push_back(random.pick({0.0, 1.0, 0x1p-20, -0x1p-70}));
      y.push_back(x.back());
      settles<Sum, Float>(x, y, lanes);
    }
    if (values == Values::kOrdinary || values == Values::kIntegers) CHECK(settled >= kRounds - 3);
  }
}

TEST_CASE("a first pass settles only on the correctly rounded result, and on ordinary data it does", "[dot-sums]") {
  check_any_data<Wide, float>();
  check_any_data<FloatPair, float>();
  check_any_data<Triple, float>();
  check_any_data<DoublePair, double>();
}

TEST_CASE("a sum without f64 settles ties and exact zeros, and leaves overflow to the exact pass", "[dot-sums]") {
  CHECK(settles<Triple, float>({0x1p24, 1}, {1, 1}, 1));
  CHECK(settles<Triple, float>({1e9, 1, -1e9}, {1, 1, 1}, 1));
  CHECK(settles<Triple, float>({3, -3}, {5, 5}, 1));
  CHECK_FALSE(settles<Triple, float>({0x1p100, -0x1p100, 1}, {0x1p100, 0x1p100, 1}, 1));
  CHECK_FALSE(settles<Triple, float>({0x1p-100}, {-0x1p-100}, 1));
}

template <class Float>
void check_hard_data() {
  const kl_dtype dtype = sizeof(Float) == 4 ? KL_F32 : KL_F64;
  check_any_data<Deep<Float>, Float>();
  Random random(Catch::getSeed());
  for (int round = 0; round < 100; ++round) {
    auto [x, y] = random.cancelling(dtype, 2 * random.up_to(500), Values::kOrdinary);
    const auto lanes = static_cast<size_t>(random.up_to(8));
    CHECK(settles<Deep<Float>, Float>(x, y, lanes));
    x[0] = random.pick<double>({NAN, HUGE_VAL, -HUGE_VAL});
    CHECK(settles<Deep<Float>, Float>(x, y, lanes));
  }
}

TEST_CASE("a deep sum settles only on the right result, and does for NaNs and ordinary cancelling", "[dot-sums]") {
  check_hard_data<float>();
  check_hard_data<double>();
  CHECK_FALSE(settles<Deep<double>, double>({0x1p1000, -0x1p1000, 1}, {0x1p100, 0x1p100, 1}, 1));
  CHECK_FALSE(settles<Deep<double>, double>({0x1p-1000}, {-0x1p-100}, 1));
}

TEST_CASE("a deep sum gives terms only if they add up to the products exactly", "[dot-sums]") {
  Random random(Catch::getSeed());
  for (const Values values : {Values::kOrdinary, Values::kWide, Values::kTiny, Values::kHuge}) {
    for (int round = 0; round < 100; ++round) {
      const int64_t n = random.up_to(60);
      Vector x = decode(KL_F64, random.elements(KL_F64, n, values));
      Vector y = decode(KL_F64, random.elements(KL_F64, n, values));
      const bool has_terms = sum_in_lanes<Deep<double>, double>(x, y, 3).as_terms([&](double term) {
        x.push_back(term);
        y.push_back(-1);
      });
      CHECK((has_terms || values != Values::kOrdinary));
      if (has_terms) CHECK(std::bit_cast<uint64_t>(exact_dot(x, y, format_of(KL_F64))) == 0);
    }
  }
}

// A result is about sqrt(n) times a product, so at this width a sum of 2^28 is left undecided less than once in 100.
TEST_CASE("the interval of a sum without f64 grows no faster than the number of products", "[dot-sums]") {
  constexpr int64_t n = 1 << 17;
  Random random(Catch::getSeed());
  const Vector x = decode(KL_F32, random.elements(KL_F32, n, Values::kOrdinary));
  const Vector y = decode(KL_F32, random.elements(KL_F32, n, Values::kOrdinary));
  const auto sum = sum_in_lanes<Triple, float>(x, y, 4);
  CHECK(sum.rest.high - sum.rest.low < n * 0x1p-46);
}

}  // namespace

}  // namespace kltest::dot_sums_internal_test
