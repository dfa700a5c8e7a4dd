// Rows that cannot be loaded in packs, and many rows that a GPU's first pass cannot settle.
#include <cmath>

#include "tests/data/dtypes.h"
#include "tests/ops/dot/check.h"

namespace kltest::dot_layouts_test {
namespace {

GPU_TEST("dot shares out column-major and misaligned rows, be they few or many", "[dot][rows][kernels]") {
  Random random = seeded();
  for (const char* chosen : {"small_gpu", "slow_f64"}) {
    const Setting paths("gpu_paths", chosen);
    for (const kl_dtype dtype : kFloatDtypes) {
      for (const Shape& shape : {Shape{3, 9001}, {70, 601}, {2051, 17}, {3, 13, 333}}) {
        Shape turned = shape;
        std::swap(turned.back(), turned[turned.size() - 2]);
        const Array x = random.one_in(3) ? Array(dtype, shape, 1) : Array(dtype, turned).last_axes_swapped();
        const Array y = random.one_in(2) ? Array(dtype, {shape.back()}) : Array(dtype, turned).last_axes_swapped();
        check_dot(on.only(Place::kBuffers), random.filled(x, Values::kOrdinary), random.filled(y, Values::kOrdinary));
      }
    }
  }
}

CPU_TEST("dot takes many strided rows, on both sides of the length up to which they are turned", "[dot][rows]") {
  Random random = seeded();
  for (const kl_dtype dtype : kFloatDtypes) {
    for (const int64_t n : {17, 96, 97}) {
      const Array x = random.filled({dtype, {141, n}, {2 * n, random.pick<int64_t>({-1, 2})}, 0}, Values::kOrdinary);
      check_dot(on.only(Place::kHost), x,
                random.filled(random.one_in(2) ? Array(dtype, {n}) : Array(dtype, {141, n}), Values::kOrdinary));
    }
  }
}

GPU_TEST("dot settles many rows that cancel or are not finite, of any length", "[dot][rounding][rows][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", random.pick({"small_gpu", "slow_f64"}));
  for (const kl_dtype dtype : {KL_F32, KL_F64, KL_BF16}) {
    for (const Shape& shape : {Shape{1500, 8}, {200, 130}, {65, 4200}, {125, 2050}}) {
      const Array x(dtype, shape);
      const Array y(dtype, shape);
      for (int64_t row = 0; row < shape[0]; ++row) {
        auto [left, right] = random.cancelling(dtype, shape[1], random.one_in(9) ? Values::kWide : Values::kOrdinary);
        if (random.one_in(3)) left[random.between(0, shape[1] - 1)] = random.pick<double>({NAN, HUGE_VAL, 0x1p-30});
        x.slice(0, row, 1).write(encode(dtype, left));
        y.slice(0, row, 1).write(encode(dtype, right));
      }
      check_dot(on.only(Place::kBuffers), x, y);
    }
  }
}

}  // namespace
}  // namespace kltest::dot_layouts_test
