#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <numeric>

#include "tests/ops/mandelbrot/check.h"

namespace kltest::mandelbrot_test {
namespace {

void check_around(const Device& on, std::complex<double> c, double radius, uint32_t max_iter) {
  check_mandelbrot(on, window(c.real() - radius, c.real() + radius, c.imag() - radius, c.imag() + radius, max_iter),
                   {KL_U32, {10, 18}});
}

DEVICE_TEST("mandelbrot gives known counts", "[mandelbrot]") {
  // c = -3, -2, -1, 0, 1, 2 on the real axis, and one unit above it.
  check_op(on, call_mandelbrot(window(-3, 3, 0, 2, 50)), {},
           {{Array(KL_U32, {2, 6}), encode(KL_U32, {1, 50, 50, 50, 3, 2, 1, 1, 3, 50, 2, 1})}});
}

DEVICE_TEST("mandelbrot equals the plain loop on whole and zoomed views", "[mandelbrot][kernels]") {
  check_mandelbrot(on, classic_window(300), {KL_U32, {128, 160}});
  check_mandelbrot(on, window(-0.7485, -0.7385, 0.1265, 0.1365, 5000), {KL_U32, {45, 67}});
  check_mandelbrot(on, window(-2.5, 2.5, -2.5, 2.5, 100), {KL_U32, {51, 77}, {1, -60}, 1});
}

DEVICE_TEST("mandelbrot stops at every iteration limit", "[mandelbrot]") {
  for (uint32_t max_iter = 0; max_iter <= 70; ++max_iter) {
    check_mandelbrot(on, classic_window(max_iter), {KL_U32, {21, 35}});
  }
  for (const uint32_t max_iter : {0x7FFFFFFFU, 0x80000000U, 0xFFFFFFF0U, 0xFFFFFFFFU}) {
    check_mandelbrot(on, window(0.5, 1.5, 0.7, 1.5, max_iter), {KL_U32, {9, 21}});
  }
}

// Near the circle an orbit can step outside the radius and come back, so a skipped test would miss it.
DEVICE_TEST("mandelbrot keeps its counts around the circle of radius 2", "[mandelbrot]") {
  for (const double radius : {1e-2, 1e-3, 1e-4, 1e-6, 1e-9, 1e-12, 1e-15}) {
    check_around(on, -2, radius, 500);
    check_mandelbrot(on, window(-2 - radius, -2 + radius, 0, 0, 500), {KL_U32, {1, 256}});
    check_mandelbrot(on, window(-2, -2, -radius, radius, 500), {KL_U32, {64, 1}});
    for (const double angle : {0.0, 1.0, std::numbers::pi / 2, 3.0, 3.14}) {
      check_around(on, std::polar(2.0, angle), radius, 100);
    }
  }
}

DEVICE_TEST("mandelbrot keeps its counts at the edges of the cardioid and the bulb", "[mandelbrot]") {
  Random random = seeded();
  for (const double radius : {1e-2, 1e-3, 1e-5, 1e-8, 1e-14}) {
    for (const double angle : {0.0, 2 * std::numbers::pi / 3, std::numbers::pi, random.uniform(-3, 3)}) {
      const std::complex<double> turn = std::polar(1.0, angle);
      check_around(on, (turn / 2.0) - (turn * turn / 4.0), radius, 1500);
      check_around(on, (turn / 4.0) - 1.0, radius, 1500);
    }
  }
}

DEVICE_TEST("mandelbrot keeps its counts in and around the next largest bulbs", "[mandelbrot]") {
  for (const double side : {1, -1}) {
    check_around(on, {-0.125, side * 0.744}, 0.1, 3000);
    check_around(on, {-1.309, 0}, 0.06, 3000);
    check_around(on, {0.281, side * 0.531}, 0.045, 3000);
    check_around(on, {-0.505, side * 0.563}, 0.04, 3000);
  }
}

DEVICE_TEST("mandelbrot takes tiny, huge, mirrored and flat windows", "[mandelbrot]") {
  const double least = std::numeric_limits<double>::denorm_min();
  const double largest = std::numeric_limits<double>::max();
  for (const kl_mandelbrot_desc& desc : {
           window(-1e-300, 1e-300, -1e-300, 1e-300, 100),
           window(-2, 0.3, -40 * least, 40 * least, 100),
           window(-40 * least, 40 * least, -1.5, 1.5, 100),
           window(-1e10, 1e10, -1e10, 1e10, 100),
           window(-0x1p512, 0x1p512, -0x1p512, 0x1p512, 100),
           window(-largest / 2, largest / 2, -largest / 2, largest / 2, 100),
           window(0, largest, 0, -largest, 100),
           window(0.47, -2, 1.12, -1.12, 100),
           window(-0.75, -0.75, 0.1, 0.1, 100),
       }) {
    check_mandelbrot(on, desc, {KL_U32, {16, 32}});
  }
}

// Left of -1.4 the real axis is chaotic, so even the smallest step off it grows until the orbit escapes.
DEVICE_TEST("mandelbrot keeps its counts on the axes and just beside them", "[mandelbrot]") {
  for (const double y : {0.0, 0x1p-1070, 0x1p-1022, 0x1p-901, 0x1p-899, 0x1p-500}) {
    check_mandelbrot(on, window(-2, -1.4, -y, 2 * y, 4000), {KL_U32, {3, 40}});
    check_mandelbrot(on, window(-y, 2 * y, -1.25, 1.25, 500), {KL_U32, {40, 3}});
  }
}

DEVICE_TEST("mandelbrot takes random windows, shapes and strides", "[mandelbrot]") {
  Random random = seeded();
  for (int round = 0; round < 100; ++round) {
    const double x = random.uniform(-2.1, 0.6);
    const double y = random.uniform(-1.2, 1.2);
    const double side = std::exp2(random.uniform(-12, 1));
    const kl_mandelbrot_desc desc = window(x, x + side, y, y - side, random.up_to(400));
    check_mandelbrot(on, desc, random.layout(KL_U32, random.shape(2, 4000)));
  }
}

DEVICE_TEST("mandelbrot has no limit on a side", "[mandelbrot]") {
  check_mandelbrot(on, window(-0.5, 0.5, -3, 3, 6), {KL_U32, {1'048'561, 1}});
  check_mandelbrot(on, window(-3, 3, 0.5, 1, 6), {KL_U32, {1, 1'048'561}});
}

DEVICE_TEST("the counts of the classic view have their known sum", "[mandelbrot][real-kernels]") {
  std::vector<uint32_t> counts(size_t{4096} * 4096);
  must(kl_mandelbrot, on.queue, classic_window(1000), host_view(counts.data(), KL_U32, {4096, 4096}), nullptr);
  CHECK(std::accumulate(counts.begin(), counts.end(), int64_t{0}) == 4'687'759'697);
}

DEVICE_TEST("mandelbrot of no pixels succeeds", "[mandelbrot]") {
  check_mandelbrot(on, classic_window(10), {KL_U32, {0, 5}});
  must(kl_mandelbrot, on.queue, classic_window(10), host_view(nullptr, KL_U32, {5, 0}), nullptr);
}

DEVICE_TEST("mandelbrot refuses a window that is not finite", "[mandelbrot][refusal]") {
  const auto check = [&](const kl_mandelbrot_desc& desc) {
    check_refused(on, call_mandelbrot(desc), {{KL_U32, {4, 4}}}, refuses("window"));
  };
  for (const double bad : {HUGE_VAL, -HUGE_VAL, std::nan("")}) {
    check(window(bad, 1, 0, 1, 10));
    check(window(0, bad, 0, 1, 10));
    check(window(0, 1, bad, 1, 10));
    check(window(0, 1, 0, bad, 10));
  }
  check(window(-1e308, 1e308, 0, 1, 10));
  check(window(0, 1, 1e308, -1e308, 10));
}

DEVICE_TEST("mandelbrot refuses an unfit output", "[mandelbrot][refusal]") {
  const Op op = call_mandelbrot(classic_window(10));
  check_refused(on, op, {{KL_I32, {4, 4}}}, refuses("out"));
  check_refused(on, op, {{KL_U32, {16}}}, refuses("out"));
  check_refused(on, op, {{KL_U32, {2, 4, 4}}}, refuses("out"));
  check_refused(on, op, {{KL_U32, {4, 4}, {2, 1}, 0}}, refuses("out"));
}

}  // namespace
}  // namespace kltest::mandelbrot_test
