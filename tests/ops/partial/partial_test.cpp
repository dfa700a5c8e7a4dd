#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>

#include "tests/data/dtypes.h"
#include "tests/ops/dot/reference_sum.h"
#include "tests/ops/partial/reference.h"
#include "tests/support/check_op.h"

namespace kltest::partial_test {
namespace {

using Words = std::vector<int64_t>;

constexpr auto kEveryKind = {Values::kAnyBits, Values::kOrdinary, Values::kIntegers,
                             Values::kWide,    Values::kTiny,     Values::kHuge};

Outcome call_sum(kl_queue queue, const std::vector<kl_view>& v) {
  return attempt(kl_partial_sum, queue, v[0], v[1], nullptr);
}

Outcome call_products(kl_queue queue, const std::vector<kl_view>& v) {
  return attempt(kl_partial_dot, queue, v[0], v[1], v[2], nullptr);
}

Array new_partial() { return {KL_I64, {KL_PARTIAL_LENGTH}}; }

Words words_with(const std::map<int, int64_t>& entries) {
  Words words(137);
  for (const auto& [index, word] : entries) words[index] = word;
  return words;
}

Words partial_dot(const Device& on, const Array& x, const Array& y) {
  const Array out = new_partial();
  require_ok(call_products(on.queue, {x.view(), y.view(), out.view()}));
  return values_of<int64_t>(out.read());
}

Bytes rounded(const Words& words, kl_dtype dtype) {
  Bytes result(element_size(dtype));
  must(kl_round_partial, words.data(), std::ssize(words), dtype, result.data());
  return result;
}

DEVICE_TEST("the layout of a partial is frozen", "[partial]") {
  const auto check = [&](kl_dtype dtype, const std::vector<double>& x, const std::map<int, int64_t>& entries) {
    check_op(on, call_sum, {vector_of(dtype, x)}, {{new_partial(), bytes_of(words_with(entries))}});
  };
  std::map<int, int64_t> minus_one{{67, 0xFFFFFFF0}, {133, -1}, {136, 1}};
  for (int i = 68; i < 133; ++i) minus_one[i] = 0xFFFFFFFF;
  for (const kl_dtype dtype : kFloatDtypes) {
    check(dtype, {}, {{136, 1}});
    check(dtype, {1, 2, 0x1p-5}, {{66, 0x80000000}, {67, 48}, {136, 1}});
    check(dtype, {-1}, minus_one);
    check(dtype, {1, HUGE_VAL, HUGE_VAL}, {{134, 1}, {136, 1}});
    check(dtype, {1, -HUGE_VAL}, {{135, 1}, {136, 1}});
    check(dtype, {1, NAN}, {{134, 1}, {135, 1}, {136, 1}});
  }
  const Array ends = vector_of(KL_F64, {0x1p-1074, 0x1p1023});
  check_op(on, call_products, {ends, ends}, {{new_partial(), bytes_of(words_with({{0, 1}, {131, 4}, {136, 1}}))}});
}

DEVICE_TEST("a partial is exact for each dtype and kind of value", "[partial][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kFloatDtypes) {
    for (const Values values : kEveryKind) {
      const Array x = random.filled({dtype, {random.between(4000, 9000)}, random.between(0, 3)}, values);
      const Array y = random.filled({dtype, x.shape}, values);
      check_op(on, call_sum, {x}, {{new_partial(), reference_partial_sum(x)}});
      check_op(on, call_products, {x, y}, {{new_partial(), reference_partial_dot(x, y)}});
    }
  }
}

DEVICE_TEST("a partial is exact where later terms are unlike the first", "[partial]") {
  Random random = seeded();
  for (int round = 0; round < 120; ++round) {
    const kl_dtype dtype = round % 2 == 0 ? KL_F32 : KL_F64;
    const int reach = dtype == KL_F64 && random.one_in(4) ? 1000 : 60;
    const double usual = std::ldexp(1.0, static_cast<int>(random.between(-reach, reach) / 2));
    const double least = random.pick({-1.0, 0.9});
    std::vector<double> terms(5000);
    for (double& term : terms) term = random.uniform(least, 1) * usual;
    const int shift = static_cast<int>(random.one_in(2) ? random.between(-reach, reach) : random.between(0, 8));
    const auto first = terms.begin() + random.between(100, 200);
    std::for_each(first, first + random.pick({1, 4800}), [&](double& term) { term = std::ldexp(term, shift); });
    const Array x = vector_of(dtype, terms);
    check_op(on.only(Place::kBuffers), call_sum, {x}, {{new_partial(), reference_partial_sum(x)}});
    check_op(on.only(Place::kBuffers), call_products, {x, x}, {{new_partial(), reference_partial_dot(x, x)}});
  }
  const Array underflowing = vector_of(KL_F64, {1, 0x1p-600, 0});
  check_op(on, call_products, {underflowing, underflowing},
           {{new_partial(), reference_partial_dot(underflowing, underflowing)}});
}

DEVICE_TEST("partials take any shape and strides", "[partial]") {
  Random random = seeded();
  for (int round = 0; round < 40; ++round) {
    const kl_dtype dtype = kFloatDtypes[round % 4];
    const Array out = random.layout(KL_I64, {KL_PARTIAL_LENGTH});
    const Shape shape = random.shape(random.between(0, 4), 20000);
    const Array any =
        random.filled(random.layout(dtype, random.narrowed(shape)), Values::kOrdinary).broadcast_to(shape);
    check_op(on, call_sum, {any}, {{out, reference_partial_sum(any)}});
    const Array x = random.filled(random.layout(dtype, {random.up_to(10000) - 1}), Values::kOrdinary);
    const Array y =
        random.filled(random.layout(dtype, random.narrowed(x.shape)), Values::kOrdinary).broadcast_to(x.shape);
    check_op(on, call_products, {x, y}, {{out, reference_partial_dot(x, y)}});
  }
}

DEVICE_TEST("a long partial is shared among threads and tiles", "[partial]") {
  Random random = seeded();
  const Array x = random.filled({KL_F32, {1500007}}, Values::kOrdinary);
  const Array y = x.slice(0, x.count() - 1, x.count(), -1);
  check_op(on, call_sum, {x}, {{new_partial(), reference_partial_sum(x)}});
  check_op(on, call_products, {x, y}, {{new_partial(), reference_partial_dot(x, y)}});
}

DEVICE_TEST("the partials of any split round to the exact dot of the whole", "[partial]") {
  Random random = seeded();
  for (int round = 0; round < 400; ++round) {
    const kl_dtype dtype = kFloatDtypes[round % 4];
    const Values values = random.pick(kEveryKind);
    const int64_t n = random.up_to(200);
    Array x = random.filled({dtype, {n}}, values);
    Array y = random.filled({dtype, {n}}, values);
    if (values != Values::kAnyBits && random.one_in(4)) {
      const auto [left, right] = random.cancelling(dtype, n, values);
      x = vector_of(dtype, left);
      y = vector_of(dtype, right);
    }
    Words total(KL_PARTIAL_LENGTH);
    for (int64_t first = 0, count = 0; first < n; first += count) {
      count = random.between(0, n - first);
      std::ranges::transform(total, partial_dot(on, x.slice(0, first, count), y.slice(0, first, count)), total.begin(),
                             std::plus());
    }
    for (const kl_dtype result : {KL_F32, KL_F64}) {
      const double exact = exact_dot(decode(dtype, x.read()), decode(dtype, y.read()), format_of(result));
      REQUIRE(rounded(total, result) == encode(result, {exact}));
    }
  }
}

CPU_TEST("rounding takes from no partials to 2^30", "[partial]") {
  REQUIRE(rounded(Words(KL_PARTIAL_LENGTH), KL_F32) == encode(KL_F32, {0}));
  for (const double term : {-1.5, 0x1p-1074, std::numeric_limits<double>::lowest(), HUGE_VAL}) {
    for (const int64_t copies : {1 << 20, 1 << 30}) {
      Words words = partial_dot(on, vector_of(KL_F64, {term}), vector_of(KL_F64, {1}));
      for (int64_t& word : words) word *= copies;
      REQUIRE(rounded(words, KL_F64) == encode(KL_F64, {term * static_cast<double>(copies)}));
    }
  }
}

TEST_CASE("what is no sum of partials is refused", "[partial]") {
  float result = 7;
  const auto round = [&](const Words& words, kl_dtype dtype = KL_F32) {
    return attempt(kl_round_partial, words.data(), std::ssize(words), dtype, &result);
  };
  for (const size_t length : {0, 136, 138}) REQUIRE_THAT(round(Words(length)), Fails(KL_INVALID_ARGUMENT, {"137"}));
  for (const auto& entries : std::vector<std::map<int, int64_t>>{{{5, 1}},
                                                                 {{136, -1}},
                                                                 {{136, (1 << 30) + 1}},
                                                                 {{5, -1}, {136, 1}},
                                                                 {{5, int64_t{1} << 32}, {136, 1}},
                                                                 {{133, 8}, {136, 1}},
                                                                 {{133, -9}, {136, 1}},
                                                                 {{134, 2}, {136, 1}},
                                                                 {{135, -1}, {136, 1}},
                                                                 {{5, 1}, {134, 1}, {136, 1}}}) {
    REQUIRE_THAT(round(words_with(entries)), refuses("partial"));
  }
  REQUIRE_THAT(round(words_with({}), KL_F16), Fails(KL_INVALID_ARGUMENT, {"f16"}));
  REQUIRE_THAT(attempt(kl_round_partial, nullptr, 137, KL_F32, &result), refuses("partial"));
  REQUIRE_THAT(attempt(kl_round_partial, words_with({}).data(), 137, KL_F32, nullptr), refuses("out"));
  REQUIRE(result == 7);
}

DEVICE_TEST("partial sums and dots refuse bad arguments", "[partial]") {
  const Array x(KL_F32, {6});
  check_refused(on, call_sum, {x, Array(KL_I64, {136})}, refuses("partial"));
  check_refused(on, call_sum, {x, Array(KL_F64, {137})}, refuses("partial"));
  check_refused(on, call_sum, {x, Array(KL_I64, {1}).broadcast_to({137})}, refuses("partial"));
  check_refused(on, call_sum, {Array(KL_I32, {6}), new_partial()}, refuses("x"));
  check_refused(on, call_products, {x, Array(KL_F32, {5}), new_partial()}, refuses("y"));
  check_refused(on, call_products, {x, Array(KL_F64, {6}), new_partial()}, refuses("y"));
  check_refused(on, call_products, {Array(KL_F32, {2, 3}), Array(KL_F32, {2, 3}), new_partial()}, refuses("x"));
}

}  // namespace
}  // namespace kltest::partial_test
