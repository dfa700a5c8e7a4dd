// Searches of a plain matrix that use the index's kernels: with many queries, or with f32 queries on 16-bit rows.
#include <array>
#include <cmath>

#include "tests/ops/search/check.h"

namespace kltest::many_queries_test {
namespace {

constexpr std::array<kl_dtype, 3> kDtypes{KL_F32, KL_F16, KL_BF16};

Array ordinary(Random& random, kl_dtype dtype, int64_t count, int64_t dim) {
  return random.filled({dtype, {count, dim}}, Values::kOrdinary);
}

DEVICE_TEST("search takes many queries, of the rows' dtype or f32, with and without a mask", "[search][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kDtypes) {
    const Array matrix = ordinary(random, dtype, 701, 48);
    check_search(on, matrix, ordinary(random, dtype, 9, 48), 10);
    check_search(on, matrix.slice(1, 1, 37), ordinary(random, KL_F32, 7, 37), 3,
                 random_mask({KL_U8, {701}}, 2, random));
    check_search(on, matrix, random.filled({KL_F32, {48}}, Values::kOrdinary), 10);
  }
}

// A GPU sketches a row of up to 768 floats in its lanes' registers, 24 in each.
DEVICE_TEST("search of many queries takes rows around each number of lanes", "[search][kernels]") {
  Random random = seeded();
  for (const int64_t dim : {4, 24, 28, 56, 200, 384, 392, 768, 772, 776}) {
    for (const kl_dtype dtype : {KL_F32, KL_F16})
      check_search(on.only(Place::kBuffers), ordinary(random, dtype, 301, dim), ordinary(random, dtype, 6, dim), 2);
  }
}

DEVICE_TEST("search of many queries takes any k, masks that leave little, and empty operands", "[search]") {
  Random random = seeded();
  const Array matrix = ordinary(random, KL_F16, 3000, 8);
  const Array queries = ordinary(random, KL_F32, 6, 8);
  for (const int64_t k : {0, 1, 80, 900, 3001}) check_search(on, matrix, queries, k);
  for (const int64_t one_in : {100, 1000, 1'000'000})
    check_search(on, matrix, queries, 10, random_mask({KL_BOOL, {3000}}, one_in, random));
  check_search(on, matrix.slice(0, 0, 0), queries, 3);
  check_search(on, matrix.slice(1, 0, 0), queries.slice(1, 0, 0), 3);
  check_search(on, matrix, queries.slice(0, 0, 0), 3);
  check_search(on.only(Place::kHost), matrix.slice(0, 0, 16), ordinary(random, KL_F16, 5000, 8), 1);
}

DEVICE_TEST("search of many queries ranks rows and queries that are not finite", "[search][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kDtypes) {
    const auto spoilt = [&](int64_t count, int64_t one_in) {
      std::vector<double> values = decode(dtype, random.elements(dtype, count * 8, Values::kOrdinary));
      for (double& value : values) {
        if (random.one_in(one_in)) value = random.pick({double{NAN}, HUGE_VAL, -HUGE_VAL, 0.0});
      }
      return array_of(dtype, {count, 8}, values);
    };
    for (const int64_t one_in : {1, 4, 500}) check_search(on, spoilt(600, one_in), spoilt(12, 16), 8);
  }
}

DEVICE_TEST("search of many queries takes random strides, masks and ranges of values", "[search]") {
  Random random = seeded();
  for (int round = 0; round < 36; ++round) {
    const kl_dtype dtype = kDtypes.at(round % 3);
    const Shape shape{random.between(100, 700), random.up_to(40)};
    const Values values = random.pick(
        {Values::kAnyBits, Values::kOrdinary, Values::kIntegers, Values::kWide, Values::kTiny, Values::kHuge});
    const Array matrix = random.filled(random.layout(dtype, shape), values);
    const Shape query_shape{random.between(6, 12), shape[1]};
    const Array queries =
        random.filled(random.layout(random.one_in(2) ? dtype : kl_dtype{KL_F32}, query_shape), values);
    std::optional<Array> exclude;
    if (random.one_in(2)) exclude = random_mask(random.layout(KL_U8, {shape[0]}), 2, random);
    check_search(on, matrix, queries, random.up_to(12), exclude);
  }
}

// Whole numbers make ties between the slabs.
DEVICE_TEST("search of many queries takes the matrix in slabs when memory is short", "[search][streaming]") {
  Random random = seeded();
  std::vector<double> values(size_t{70'001} * 8);
  for (double& value : values) value = static_cast<double>(random.between(-1, 1));
  const Array matrix = array_of(KL_F32, {70'001, 8}, values);
  const Array queries = matrix.slice(0, 0, 6);
  const Setting limit = leave_2_mib(on);
  check_search(on.only(Place::kHost), matrix, queries, 20, random_mask({KL_U8, {70'001}}, 2, random));
  check_search(on.only(Place::kHost), matrix, queries, 900);
  check_search(on.only(Place::kHost), ordinary(random, KL_BF16, 140, 8), ordinary(random, KL_F32, 9000, 8), 1);
}

}  // namespace
}  // namespace kltest::many_queries_test
