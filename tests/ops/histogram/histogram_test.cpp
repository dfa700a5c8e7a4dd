#include <algorithm>
#include <array>
#include <cmath>

#include "tests/data/dtypes.h"
#include "tests/ops/histogram/reference.h"
#include "tests/support/check_op.h"

namespace kltest::histogram_test {
namespace {

Outcome call_bincount(kl_queue queue, const std::vector<kl_view>& v) {
  return attempt(kl_bincount, queue, v[0], v[1], nullptr);
}

Op call_histogram(const std::vector<double>& edges) {
  return [=](kl_queue queue, const std::vector<kl_view>& v) {
    return attempt(kl_histogram, queue, v[0], edges.data(), v[1], nullptr);
  };
}

std::vector<double> equal_edges(kl_dtype dtype, double low, double high, int64_t bins) {
  std::vector<double> edges(bins + 1);
  must(kl_histogram_edges, dtype, std::array{low, high}.data(), bins, edges.data());
  return edges;
}

void check_bincount(const Device& on, const Array& x, int64_t bins) {
  check_op(on, call_bincount, {x}, {{Array(KL_I64, {bins}), reference_bincount(x, bins)}});
}

void check_histogram(const Device& on, const Array& x, const std::vector<double>& edges) {
  check_op(on, call_histogram(edges), {x}, {{Array(KL_I64, {std::ssize(edges) - 1}), reference_histogram(x, edges)}});
}

DEVICE_TEST("bincount counts each value, and histogram each bin with only the last one closed", "[histogram]") {
  check_op(on, call_bincount, {vector_of(KL_I32, {3, 0, 3, 1})},
           {{Array(KL_I64, {5}), encode(KL_I64, {1, 1, 0, 2, 0})}});
  const Array x = vector_of(KL_F32, {-0.0, 0.5, 1, 1, 4, 4.5, -1, NAN, HUGE_VAL, -HUGE_VAL});
  check_op(on, call_histogram({0, 1, 1, 2, 4}), {x}, {{Array(KL_I64, {4}), encode(KL_I64, {2, 0, 2, 1})}});
  check_op(on, call_histogram({-HUGE_VAL, 1, HUGE_VAL}), {x}, {{Array(KL_I64, {2}), encode(KL_I64, {4, 5})}});
  check_op(on, call_histogram({1, 1, 1}), {x}, {{Array(KL_I64, {2}), encode(KL_I64, {0, 2})}});
}

DEVICE_TEST("bincount and histogram handle each dtype, with few bins and with many", "[histogram][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kRealDtypes) {
    for (const int64_t bins : {5, 9000}) {
      const Array x(dtype, {3001}, random.between(0, 1));
      check_histogram(on, random.filled(x), equal_edges(KL_F64, -100, is_float(dtype) ? 100 : 0x1p31, bins));
      if (!is_float(dtype)) check_bincount(on, with_integers(x, random, 0, bins - 1), bins);
    }
  }
  check_bincount(on, random.filled({KL_BOOL, {1000}}), 2);
  check_histogram(on, random.filled({KL_U64, {1000}}), {0, 0x1p63, 0x1p64});
}

DEVICE_TEST("bincount and histogram handle each number of bins, and data that is all equal", "[histogram]") {
  Random random = seeded();
  const Device buffers = on.only(Place::kBuffers);
  for (const int64_t bins : {1, 2, 256, 257, 499, 500, 4096, 4097, 8192, 8193, 70'000}) {
    check_bincount(buffers, with_integers({KL_I32, {40'003}}, random, 0, bins - 1), bins);
    check_bincount(buffers, with_integers({KL_I64, {20'003}}, random, bins - 1, bins - 1), bins);
    check_histogram(buffers, random.filled({KL_F32, {20'003}}, Values::kOrdinary),
                    equal_edges(KL_F32, -0.9, 0.8, bins));
  }
  check_bincount(buffers, with_integers({KL_U8, {600'001}}, random, 0, 0), 256);
  check_histogram(buffers, with_integers({KL_U8, {600'001}}, random, 0, 255), equal_edges(KL_U8, 0, 255, 10));
  check_bincount(on, {KL_I32, {3, 0}}, 4);
  check_bincount(on, {KL_I32, {0}}, 0);
  check_histogram(on, {KL_F32, {0}}, {0, 1});
}

CPU_TEST("threads merge few bins and many, and share those that outnumber their elements", "[histogram][threads]") {
  Random random = seeded();
  const Setting threads("threads", "4");
  for (const int64_t bins : {7, 20'000, 140'000}) {
    const Array x = with_integers({KL_I32, {140'003}}, random, 0, bins - 1);
    const Array counts = Array(KL_I64, {2 * bins}).slice(0, 0, bins, 2);
    check_op(on.only(Place::kHost), call_bincount, {x}, {{counts, reference_bincount(x, bins)}});
    check_histogram(on.only(Place::kHost), x, equal_edges(KL_F64, 2, static_cast<double>(bins) / 2, bins));
  }
}

DEVICE_TEST("histogram tells values on an edge from their neighbours", "[histogram]") {
  Random random = seeded();
  for (const kl_dtype dtype : kFloatDtypes) {
    for (const kl_dtype of_edges : {dtype, kl_dtype{KL_F64}}) {
      const std::vector<double> edges = equal_edges(of_edges, random.uniform(-3, -1), random.uniform(1, 7), 37);
      const double epsilon = std::ldexp(1.0, 1 - format_of(dtype).precision);
      std::vector<double> values;
      for (const double edge : edges) values.insert(values.end(), {edge * (1 - epsilon), edge, edge * (1 + epsilon)});
      check_histogram(on, vector_of(dtype, values), edges);
    }
  }
  check_histogram(on, random.filled({KL_F64, {999}}), {-0x1.8p1023, -1, 0, 0x1p-1074, 0x1.8p1023});
  check_histogram(on, vector_of(KL_F64, {0, 0x1p-1074, 0x1p-1073}), {0, 0x1p-1074, 0x1p-1073});
}

DEVICE_TEST("histogram keeps each of many edges that are equally spaced, or all but one", "[histogram][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_F32, KL_F64}) {
    for (const int64_t bins : {512, 3001}) {
      std::vector<double> edges = equal_edges(dtype, -1.25, 7.5, bins);
      std::vector<double> values;
      for (const double edge : edges) values.insert(values.end(), {std::nextafter(edge, -HUGE_VAL), edge});
      check_histogram(on, vector_of(KL_F64, values), edges);
      double& moved = edges[random.between(1, bins - 1)];
      moved = std::nextafter(moved, HUGE_VAL);
      check_histogram(on, vector_of(KL_F64, values), edges);
    }
  }
}

DEVICE_TEST("bincount and histogram take random shapes, edges, offsets and strides", "[histogram]") {
  Random random = seeded();
  for (int round = 0; round < 65; ++round) {
    const Shape shape = random.shape(random.between(0, 4), 10'000);
    const int64_t bins = random.up_to(10'000);
    const Array counts = random.layout(KL_I64, {bins});
    const Array whole =
        with_integers(random.layout(kIntegerDtypes.at(round % 8), random.narrowed(shape)), random, 0, bins - 1)
            .broadcast_to(shape);
    check_op(on, call_bincount, {whole}, {{counts, reference_bincount(whole, bins)}});
    std::vector<double> edges = decode(KL_F32, random.elements(KL_F32, bins + 1, Values::kIntegers));
    std::ranges::sort(edges);
    const Array x = random.filled(random.layout(kRealDtypes.at(round % kRealDtypes.size()), shape), Values::kIntegers);
    check_op(on, call_histogram(edges), {x}, {{counts, reference_histogram(x, edges)}});
  }
}

DEVICE_TEST("a histogram's edges may change once the call has returned", "[histogram]") {
  Random random = seeded();
  const Array x = random.filled({KL_F32, {300'000}}, Values::kOrdinary);
  const Op op = [](kl_queue queue, const std::vector<kl_view>& v) {
    std::vector<double> edges = {-1, -0.5, 0.25, 1};
    Outcome outcome = attempt(kl_histogram, queue, v[0], edges.data(), v[1], nullptr);
    std::ranges::fill(edges, 0);
    return outcome;
  };
  check_op(on, op, {x}, {{Array(KL_I64, {3}), reference_histogram(x, {-1, -0.5, 0.25, 1})}});
}

TEST_CASE("equal edges are NumPy's", "[histogram]") {
  CHECK(equal_edges(KL_I32, 0, 1, 5) == std::vector<double>{0, 0.2, 0.4, 0.6000000000000001, 0.8, 1});
  CHECK(equal_edges(KL_F32, 0, 1, 5) == std::vector<double>{0, 0.2F, 0.4F, 0.6F, 0.8F, 1});
  CHECK(equal_edges(KL_F16, 0, 1, 3) == std::vector<double>{0, 0x1.554p-2, 0x1.554p-1, 1});
  CHECK(equal_edges(KL_F64, 3, 3, 2) == std::vector<double>{2.5, 3, 3.5});

  std::array<double, 9> edges{};
  const auto outcome = [&](kl_dtype dtype, double low, double high, int64_t bins) {
    return attempt(kl_histogram_edges, dtype, std::array{low, high}.data(), bins, edges.data());
  };
  CHECK_THAT(outcome(KL_F64, 1, 0, 8), refuses("range"));
  CHECK_THAT(outcome(KL_F64, 0, HUGE_VAL, 8), refuses("range"));
  CHECK_THAT(outcome(KL_F64, NAN, 1, 8), refuses("range"));
  CHECK_THAT(outcome(KL_F32, 1, 1 + 0x1p-22, 8), refuses("range"));
  CHECK_THAT(outcome(KL_F64, 0, 1, 0), refuses("bins"));
  CHECK_THAT(outcome(KL_C64, 0, 1, 8), refuses("c64"));
  CHECK_THAT(attempt(kl_histogram_edges, KL_F64, nullptr, 8, edges.data()), refuses("range"));
  CHECK(edges == std::array<double, 9>{});
}

DEVICE_TEST("bincount and histogram refuse values, edges and operands that do not fit",
            "[histogram][refusal][kernels]") {
  const Array x = vector_of(KL_I64, {0, 1, 2});
  const Array counts(KL_I64, {3});
  check_refused(on, call_bincount, {vector_of(KL_I32, {0, -7, 9}), counts}, Fails(KL_INVALID_ARGUMENT, {"x", "-7"}));
  check_refused(on, call_bincount, {vector_of(KL_U8, {0, 255}), {KL_I64, {255}}}, refuses("255"));
  check_refused(on, call_bincount, {vector_of(KL_BOOL, {0, 2}), {KL_I64, {1}}}, refuses("true"));
  check_refused(on, call_bincount, {x, {KL_I64, {0}}}, refuses("x"));
  check_refused(on, call_bincount, {vector_of(KL_F32, {0}), counts}, refuses("x"));
  check_refused(on, call_histogram({0, 2, 1, 3}), {x, counts}, refuses("edges"));
  check_refused(on, call_histogram({0, 1, 2, NAN}), {x, counts}, refuses("edges"));
  check_refused(on, call_histogram({0}), {x, {KL_I64, {0}}}, refuses("counts"));
  check_refused(on, call_histogram({0, 1, 2, 3}), {{KL_C64, {3}}, counts}, refuses("x"));
  for (const Op& op : {Op(call_bincount), call_histogram({0, 1, 2, 3})}) {
    check_refused(on, op, {x, {KL_I32, {3}}}, refuses("counts"));
    check_refused(on, op, {x, {KL_I64, {1, 3}}}, refuses("counts"));
    check_refused(on, op, {x, x}, refuses("counts"));
    check_refused(on, op, {x, counts.slice(0, 0, 1).broadcast_to({3})}, refuses("counts"));
  }
  CHECK_THAT(attempt(kl_histogram, on.queue, x.view(), nullptr, counts.view(), nullptr), refuses("edges"));
}

}  // namespace
}  // namespace kltest::histogram_test
