#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/data/dtypes.h"
#include "tests/ops/top_k/reference.h"
#include "tests/support/check_op.h"

namespace kltest::top_k_test {
namespace {

Outcome call_top_k(kl_queue queue, const std::vector<kl_view>& v) {
  return attempt(kl_top_k, queue, v[0], v[1], v[2], nullptr);
}

Outcome call_bottom_k(kl_queue queue, const std::vector<kl_view>& v) {
  return attempt(kl_bottom_k, queue, v[0], v[1], v[2], nullptr);
}

Shape with_last(Shape shape, int64_t extent) {
  shape.back() = extent;
  return shape;
}

void check_top_k(const Device& on, const Array& scores, const Array& values, const Array& indices) {
  const Ranking ranking = reference_top_k(scores, values.shape.back());
  check_op(on, call_top_k, {scores}, {{values, ranking.values}, {indices, ranking.indices}});
}

void check_top_k(const Device& on, const Array& scores, int64_t k) {
  check_top_k(on, scores, {scores.dtype, with_last(scores.shape, k)}, {KL_I64, with_last(scores.shape, k)});
}

void check_bottom_k(const Device& on, const Array& scores, const Array& values, const Array& indices) {
  const Ranking ranking = reference_bottom_k(scores, values.shape.back());
  check_op(on, call_bottom_k, {scores}, {{values, ranking.values}, {indices, ranking.indices}});
}

void check_either_end(const Device& on, Random& random, const Array& scores, int64_t k) {
  const Shape kept = with_last(scores.shape, k);
  if (random.one_in(2)) return check_top_k(on, scores, k);
  check_bottom_k(on, scores, {scores.dtype, kept}, {KL_I64, kept});
}

DEVICE_TEST("bottom_k puts the smallest first, ties by index, NaN still last, and pads with -1", "[top-k]") {
  const Array scores = vector_of(KL_F32, {NAN, -0.0, 2, -HUGE_VAL, 0.0, 2, HUGE_VAL, -0.0});
  check_op(on, call_bottom_k, {scores},
           {{Array(KL_F32, {9}), encode(KL_F32, {-HUGE_VAL, -0.0, 0.0, -0.0, 2, 2, HUGE_VAL, NAN, 0})},
            {Array(KL_I64, {9}), encode(KL_I64, {3, 1, 4, 7, 2, 5, 6, 0, -1})}});
}

DEVICE_TEST("top_k puts the largest first, ties by index, NaN last, and pads with -1", "[top-k]") {
  const Array scores = vector_of(KL_F32, {NAN, -0.0, 2, -HUGE_VAL, 0.0, 2, HUGE_VAL, -0.0});
  check_op(on, call_top_k, {scores},
           {{Array(KL_F32, {10}), encode(KL_F32, {HUGE_VAL, 2, 2, -0.0, 0.0, -0.0, -HUGE_VAL, NAN, 0, 0})},
            {Array(KL_I64, {10}), encode(KL_I64, {6, 2, 5, 1, 4, 7, 3, 0, -1, -1})}});
}

DEVICE_TEST("top_k handles each dtype in each kind of shape", "[top-k][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kRealDtypes) {
    check_either_end(on, random, random.filled({dtype, {100}}), 100);
    const Array scores = random.filled({dtype, {20'003}, 1});
    for (const int64_t k : {1, 10, 100}) check_either_end(on, random, scores, k);
    check_either_end(on, random, random.filled({dtype, {9, 600}, {1, -9}, 0}), 5);
    check_either_end(on, random, random.filled({dtype, {300, 9}}), 1);
  }
  check_top_k(on, random.filled({KL_F32, {30'000}}), 1024);
}

CPU_TEST("the one best of each row passes over NaNs", "[top-k]") {
  Random random = seeded();
  for (const kl_dtype dtype : kRealDtypes) {
    for (const Values values : {Values::kAnyBits, is_float(dtype) ? Values::kIntegers : Values::kAnyBits})
      check_either_end(on.only(Place::kHost), random, random.filled({dtype, {20, random.up_to(1000)}}, values), 1);
  }
  // Long rows go in pieces, of which only some have a NaN.
  for (const int64_t step : {1, 2}) {
    const Array scores = random.filled({KL_F32, {140'001 * step}}, Values::kIntegers).slice(0, 0, 140'001, step);
    scores.slice(0, random.between(0, 140'000), 1).write(encode(KL_F32, {NAN}));
    check_either_end(on.only(Place::kHost), random, scores, 1);
  }
}

DEVICE_TEST("top_k handles k from none to more than there are", "[top-k]") {
  Random random = seeded();
  for (const int64_t n : {0, 1, 33, 1000, 5000, 100'003}) {
    const Array scores = random.filled({KL_F32, {n}}, Values::kOrdinary);
    for (const int64_t k : {0, 1, 2, 31, 32, 33, 100, 1023, 1024, 1025, 6000}) check_top_k(on, scores, k);
  }
  check_top_k(on, {KL_F32, {0, 7}}, 3);
  check_top_k(on, {KL_I32, {3, 0}}, 2);
}

DEVICE_TEST("top_k and bottom_k break heavy ties by index, on each side of each change of method", "[top-k][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  const Device buffers = on.only(Place::kBuffers);
  for (const int64_t n : {32, 33, 512, 513, 4096, 4097, 12'000}) {
    const Array scores = with_ties({KL_F32, {2, n}}, random, random.pick({1, 3, 40}));
    for (const int64_t k : Shape{1, 2, 64, 65, n / 2, (n / 2) + 1, n, n + 1})
      check_either_end(buffers, random, scores, k);
  }
  check_either_end(buffers, random, with_ties({KL_F32, {3000, 40}, {1, 3000}, 0}, random, 9), 1);
  check_either_end(buffers, random, with_ties({KL_F64, {35, 4200}}, random, 300), 70);
  check_either_end(buffers, random, with_ties({KL_F32, {7, 9000}, {1, 7}, 0}, random, 300), 1100);
  check_either_end(buffers, random, with_ties({KL_I16, {150'001}}, random, 20), 20'000);
}

// Each of these defeats some way of selecting: a running threshold, a sample, or a histogram of leading bits.
DEVICE_TEST("top_k ranks sorted, equal and crowded scores", "[top-k]") {
  const int64_t n = 300'007;
  std::vector<double> counting(n);
  std::iota(counting.begin(), counting.end(), 0);
  const Array rising = vector_of(KL_F32, counting);
  std::vector<int64_t> crowded(n);
  Random random = seeded();
  for (int64_t& score : crowded) score = INT64_MAX - random.between(0, 999);
  const Array close(KL_I64, {n});
  close.write(bytes_of(crowded));
  for (const Array& scores :
       {rising, rising.slice(0, n - 1, n, -1), close, vector_of(KL_F64, std::vector(n, -HUGE_VAL)),
        vector_of(KL_I32, std::vector(n, -0x1p31)), vector_of(KL_F16, std::vector<double>(n, NAN))}) {
    for (const int64_t k : {1, 7, 1024}) check_either_end(on, random, scores, k);
  }
}

DEVICE_TEST("top_k takes random shapes, offsets and strides", "[top-k]") {
  Random random = seeded();
  for (int round = 0; round < 140; ++round) {
    const kl_dtype dtype = kRealDtypes.at(round % kRealDtypes.size());
    const Shape shape = random.shape(random.between(1, 4), 20'000);
    const Shape kept = with_last(shape, random.up_to(std::min<int64_t>(2 * shape.back(), 1500)));
    const Array scores = random.filled(random.layout(dtype, shape), random.pick({Values::kAnyBits, Values::kIntegers}));
    const Array values = random.layout(dtype, kept);
    const Array indices = random.layout(KL_I64, kept);
    if (round % 2 == 0) {
      check_top_k(on, scores, values, indices);
    } else {
      check_bottom_k(on, scores, values, indices);
    }
  }
  check_top_k(on, random.filled({KL_F32, {70'001, 4}}), 2);
}

GPU_TEST("top_k streams scores larger than the device's memory", "[top-k][streaming]") {
  const Setting limit = leave_2_mib(on);
  Random random = seeded();
  for (const Shape& shape : {Shape{1'500'001}, {3001, 500}}) {
    check_top_k(on.only(Place::kHost), random.filled({KL_F32, shape}, Values::kIntegers), 20);
    check_bottom_k(on.only(Place::kHost), random.filled({KL_I16, shape}), {KL_I16, with_last(shape, 100)},
                   {KL_I64, with_last(shape, 100)});
  }
}

DEVICE_TEST("top_k refuses operands that do not fit together, or that overlap", "[top-k][refusal]") {
  const Array scores = seeded().filled({KL_I64, {2, 8}});
  const Array values(KL_I64, {2, 3});
  const Array indices(KL_I64, {2, 3});
  check_refused(on, call_top_k, {{KL_I64, {}}, {KL_I64, {}}, {KL_I64, {}}}, refuses("scores"));
  check_refused(on, call_top_k, {{KL_C64, {2, 8}}, {KL_C64, {2, 3}}, indices}, refuses("scores"));
  check_refused(on, call_top_k, {scores, {KL_F64, {2, 3}}, indices}, refuses("values"));
  check_refused(on, call_top_k, {scores, {KL_I64, {3, 3}}, {KL_I64, {3, 3}}}, refuses("values"));
  check_refused(on, call_top_k, {scores, {KL_I64, {}}, indices}, refuses("values"));
  check_refused(on, call_top_k, {scores, values, {KL_I32, {2, 3}}}, refuses("indices"));
  check_refused(on, call_top_k, {scores, values, {KL_I64, {2, 4}}}, refuses("indices"));
  check_refused(on, call_top_k, {scores, scores.slice(1, 0, 3), indices}, refuses("values"));
  check_refused(on, call_top_k, {scores, values, scores.slice(1, 0, 3)}, refuses("indices"));
  check_refused(on, call_top_k, {scores, values, values}, Fails(KL_INVALID_ARGUMENT, {"values", "indices"}));
  check_refused(on, call_top_k, {scores, values, indices.slice(0, 0, 1).broadcast_to({2, 3})}, refuses("indices"));
  CHECK_THAT(attempt(kl_top_k, 0, scores.view(), values.view(), nullptr, nullptr), refuses("indices"));
}

}  // namespace
}  // namespace kltest::top_k_test
