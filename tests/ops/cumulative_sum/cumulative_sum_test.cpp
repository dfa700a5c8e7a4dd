#include <algorithm>
#include <cmath>
#include <string>

#include "tests/ops/cumulative_sum/reference.h"
#include "tests/ops/reduce/reference.h"
#include "tests/support/check_op.h"

namespace kltest::cumulative_sum_test {
namespace {

Op scanning(int32_t axis) {
  return [=](kl_queue queue, std::vector<kl_view> v) {
    return attempt(kl_cumulative_sum, queue, v[0], axis, v[1], nullptr);
  };
}

// Of sizes that differ, so that another order would round differently.
Array uneven(Random& random, const Shape& shape) {
  std::vector<double> values(count_of(shape));
  for (double& value : values) value = random.uniform(0, 1) / static_cast<double>(random.up_to(1000));
  return array_of(KL_F64, shape, values);
}

void check_scan(const Device& on, const Array& x, int axis) {
  const Array out(reference_dtype(KL_REDUCE_SUM, x.dtype), x.shape);
  check_op(on, scanning(axis), {x}, {{.array = out, .expected = reference_cumulative_sum(x, axis)}});
}

DEVICE_TEST("a cumulative sum gives running totals, also in place", "[cumulative_sum][kernels]") {
  const Array x = array_of(KL_F32, {2, 3}, {1, 2, 3, -0.0, HUGE_VAL, -HUGE_VAL});
  check_op(on, scanning(-1), {x}, {{.array = x, .expected = encode(KL_F32, {1, 3, 6, 0, HUGE_VAL, NAN})}});
  check_op(on, scanning(0), {vector_of(KL_U8, {200, 200})},
           {{.array = Array(KL_U64, {2}), .expected = encode(KL_I64, {200, 400})}});
  check_scan(on, Array(KL_F32, {3, 0}), 1);
}

DEVICE_TEST("a cumulative sum takes every dtype, axis and layout", "[cumulative_sum]") {
  Random random = seeded();
  for (const kl_dtype dtype : kRealDtypes) {
    const Shape shape = random.shape(random.between(1, random.one_in(4) ? KL_MAX_AXES : 3), 6000);
    const Array x = random.filled(random.layout(dtype, shape), is_float(dtype) ? Values::kOrdinary : Values::kAnyBits);
    const auto axis = static_cast<int>(random.between(0, std::ssize(shape) - 1));
    const Array out = random.layout(reference_dtype(KL_REDUCE_SUM, dtype), shape);
    check_op(on, scanning(axis), {x}, {{.array = out, .expected = reference_cumulative_sum(x, axis)}});
  }
}

DEVICE_TEST("floats are summed in the manual's order", "[cumulative_sum][kernels]") {
  Random random = seeded();
  const Setting threads("threads", "5");
  // With few multiprocessors, few columns are enough for a thread each.
  const Setting paths("gpu_paths", "small_gpu");
  for (const Shape& shape : {Shape{2, 13'001}, Shape{2, 9000}, Shape{8200, 3}, Shape{37, 300}, Shape{4200, 81}}) {
    for (const int axis : {0, 1}) check_scan(on.only(Place::kBuffers), uneven(random, shape), axis);
  }
  check_scan(on.only(Place::kBuffers), uneven(random, {4200, 81}).last_axes_swapped(), 1);
}

CPU_TEST("a column-major array is summed into a row-major one, and long rows of integers by all threads",
         "[cumulative_sum]") {
  Random random = seeded();
  const Setting threads("threads", "3");
  for (const int axis : {1, 2}) {
    check_scan(on.only(Place::kHost), uneven(random, {2, 17, 4200}).last_axes_swapped(), axis);
    check_scan(on.only(Place::kHost), random.filled({KL_I16, {3, 70, 301}}).last_axes_swapped(), axis);
  }
  for (const Array& few :
       {Array(KL_I64, {20'001, 2}), Array(KL_I32, {9001, 15}), Array(KL_U8, {7, 9001}).last_axes_swapped()})
    check_scan(on.only(Place::kHost), random.filled(few), 0);
  const Array columns = random.filled({KL_I64, {9001, 3}});
  check_op(on.only(Place::kHost), scanning(0), {columns},
           {{.array = columns, .expected = reference_cumulative_sum(columns, 0)}});
  const Array x = random.filled({KL_I64, {100'001}});
  check_scan(on.only(Place::kHost), x, 0);
  check_op(on.only(Place::kHost), scanning(0), {x}, {{.array = x, .expected = reference_cumulative_sum(x, 0)}});
}

DEVICE_TEST("a row of several groups keeps the order, whole and in parts", "[cumulative_sum][memory-limit]") {
  Random random = seeded();
  const Array x = uneven(random, {(2 << 20) + 5000});
  const std::vector<double> sums = values_of<double>(reference_cumulative_sum(x, 0));
  CHECK(std::ranges::is_sorted(sums));
  Device best = on;
  best.simd_targets.resize(1);
  const Output out{.array = Array(KL_F64, x.shape), .expected = bytes_of(sums)};
  check_op(best.only(Place::kBuffers), scanning(0), {x}, {out});
  const Setting limit = leave_2_mib(on);
  check_op(best.only(Place::kHost), scanning(0), {x}, {out});
}

DEVICE_TEST("the groups of one row do not reach the next", "[cumulative_sum]") {
  Random random = seeded();
  Device best = on;
  best.simd_targets.resize(1);
  check_scan(best.only(Place::kBuffers), uneven(random, {2, (1 << 20) + 5000}), 1);
}

DEVICE_TEST("a column-major array is summed into a row-major one", "[cumulative_sum][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const Shape& shape : {Shape{40, 5, 3}, Shape{4200, 3, 2}, Shape{4100, 27, 3}}) {
    const Array x(KL_F64, shape, {1, shape[0], shape[0] * shape[1]}, 0);
    check_scan(on.only(Place::kBuffers), random.filled(x, Values::kOrdinary), 0);
  }
}

DEVICE_TEST("the rows of a column-major matrix of each dtype are summed into a row-major one",
            "[cumulative_sum][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const kl_dtype dtype : kRealDtypes) {
    const Shape shape = random.one_in(2) ? Shape{3, 4201} : Shape{301, 37};
    check_scan(on.only(Place::kBuffers), random.filled({dtype, shape, {1, shape[0]}, 0}), 1);
  }
}

DEVICE_TEST("a cumulative sum of host arrays works in parts", "[cumulative_sum][memory-limit]") {
  Random random = seeded();
  const Setting limit = leave_2_mib(on);
  check_scan(on.only(Place::kHost), uneven(random, {2, 40'000}), 1);
}

DEVICE_TEST("a bad cumulative sum is refused", "[cumulative_sum][refusal]") {
  const Array x(KL_F32, {8});
  check_refused(on, scanning(1), {x, Array(KL_F32, {8})}, refuses("axis"));
  check_refused(on, scanning(0), {Array(KL_F32, {}), Array(KL_F32, {})}, refuses("axis"));
  check_refused(on, scanning(0), {x, Array(KL_F32, {7})}, refuses("shape"));
  check_refused(on, scanning(0), {Array(KL_I32, {8}), Array(KL_I32, {8})}, refuses("i64"));
  check_refused(on, scanning(0), {x.slice(0, 0, 7), x.slice(0, 1, 7)}, refuses("overlaps"));
}

}  // namespace
}  // namespace kltest::cumulative_sum_test
