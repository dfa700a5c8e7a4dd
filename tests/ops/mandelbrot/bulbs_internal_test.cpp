// Each disc that the GPU takes for interior lies where a cycle attracts.
#include <catch2/catch_test_macros.hpp>
#include <complex>
#include <numbers>

#include "core/ops/mandelbrot/bulbs.h"

namespace kltest::bulbs_internal_test {
namespace {

// The multiplier is analytic in c, so it is no larger within a disc than on its edge.
TEST_CASE("on the edge of each bulb's disc, the orbit of 0 falls into a cycle that attracts", "[mandelbrot]") {
  constexpr int kPoints = 720;
  for (const kl::Bulb& bulb : kl::bulbs()) {
    CAPTURE(bulb.x, bulb.y);
    double largest = 0;
    double farthest = 0;
    for (int point = 0; point < kPoints; ++point) {
      const std::complex<double> c = std::complex<double>(bulb.x, bulb.y) +
                                     std::polar(double{bulb.radius}, 2 * std::numbers::pi * point / kPoints);
      std::complex<double> z = 0;
      for (int step = 0; step < 1500 * bulb.period; ++step) z = (z * z) + c;
      const std::complex<double> start = z;
      std::complex<double> multiplier = 1;
      for (int step = 0; step < bulb.period; ++step) {
        multiplier *= 2.0 * z;
        z = (z * z) + c;
      }
      if (!(std::abs(multiplier) <= largest)) largest = std::abs(multiplier);
      if (!(std::abs(z - start) <= farthest)) farthest = std::abs(z - start);
    }
    CHECK(largest < 0.986);
    CHECK(farthest < 1e-9);
    CHECK(kl::in_a_bulb(bulb.x, -(bulb.y + (0.999 * bulb.radius))));
    CHECK_FALSE(kl::in_a_bulb(bulb.x + (1.001 * bulb.radius), bulb.y));
  }
}

}  // namespace
}  // namespace kltest::bulbs_internal_test
