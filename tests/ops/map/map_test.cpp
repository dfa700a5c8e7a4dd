// kl_map's layouts and arguments. The tests of its language are in jit/.
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/ops/add/reference.h"
#include "tests/support/check_op.h"
#include "tests/support/programs.h"

namespace kltest::map_test {
namespace {

// The views take these names in turn.
Op mapping(const char* statements, const std::vector<const char*>& names, const std::vector<kl_arg>& scalars = {}) {
  return [=](kl_queue queue, const std::vector<kl_view>& views) {
    std::vector<kl_arg> args = scalars;
    for (size_t i = 0; i < names.size(); ++i) args.push_back(array_arg(views[i], names[i]));
    return map(queue, statements, args);
  };
}

// -0 is before +0, and a NaN before nothing.
bool is_before(double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

DEVICE_TEST("a map adds as add does, in each dtype and any layout", "[map][kernels]") {
  Random random = seeded();
  const Op sum = mapping("out = a + b", {"a", "b", "out"});
  for (const kl_dtype dtype : {KL_U8, KL_F16, KL_BF16, KL_F32, KL_F64}) {
    const auto check = [&](const Array& a, const Array& b, const Array& out) {
      check_op(on, sum, {a, b}, {{.array = out, .expected = reference_add(a, b, out.shape)}});
    };
    for (const int64_t n : {0, 1, 15, 16, 4099}) {
      check(random.filled(Array(dtype, {n})), random.filled(Array(dtype, {n})), Array(dtype, {n}));
    }
    check(random.filled(Array(dtype, {7, 48})).slice(1, 0, 37), random.filled(Array(dtype, {7, 1})),
          Array(dtype, {7, 64}).slice(1, 0, 37));
    for (int round = 0; round < 10; ++round) {
      const Shape shape = random.shape(random.between(0, KL_MAX_AXES), 20'000);
      const auto input = [&] { return random.filled(random.layout(dtype, random.narrowed(shape))); };
      const Array a = input();
      check(a, input(), random.layout(dtype, shape));
    }
  }
}

CPU_TEST("a large map streams the rows of an output whose order differs from its inputs'", "[map]") {
  const Array a = seeded().filled({KL_F32, {16'411, 129}}).last_axes_swapped();
  const Array out(KL_F64, a.shape, 1);
  std::vector<double> expected;
  for (const float value : values_of<float>(a.read()))
    expected.push_back(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value);
  check_op(on.only(Place::kHost), mapping("out = a", {"a", "out"}), {a},
           {{.array = out, .expected = bytes_of(expected)}});
}

DEVICE_TEST("a minimum or maximum that is told to pass on a NaN does so", "[map]") {
  for (const kl_dtype dtype : {KL_F32, KL_F64}) {
    const std::vector<double> values = special_values(dtype);
    const int64_t n = std::ssize(values);
    const auto check = [&](const char* statement, double (*expected_of)(double, double)) {
      std::vector<double> expected;
      for (const double a : values) {
        for (const double b : values) expected.push_back(expected_of(a, b));
      }
      check_op(on, mapping(statement, {"a", "b", "out"}), {array_of(dtype, {n, 1}, values), vector_of(dtype, values)},
               {{.array = Array(dtype, {n, n}), .expected = encode(dtype, expected)}});
    };
    check("out = isnan(a) || isnan(b) ? NAN : max(a, b)", [](double a, double b) {
      return std::isunordered(a, b) ? NAN : is_before(a, b) ? b : a;
    });
    check("out = isnan(b) || isnan(a) ? NAN : min(a, b)", [](double a, double b) {
      return std::isunordered(a, b) ? NAN : is_before(a, b) ? a : b;
    });
    // Here only one operand's NaN is passed on.
    check("out = isnan(a) || isnan(-a) ? NAN : max(a, b)", [](double a, double b) {
      return std::isnan(a) ? NAN : is_before(a, b) ? b : a;
    });
  }
}

DEVICE_TEST("i is the row-major index, whatever the layout and the tiles", "[map]") {
  Random random = seeded();
  std::vector<Array> outputs = {Array(KL_I64, {300, 501}), Array(KL_I64, {501, 300}).last_axes_swapped()};
  for (int round = 0; round < 25; ++round) outputs.push_back(random.layout(KL_I64, random.shape(round % 5, 5000)));
  for (const Array& out : outputs) {
    std::vector<int64_t> indices(out.count());
    std::iota(indices.begin(), indices.end(), 0);
    check_op(on, mapping("out = i", {"out"}), {}, {{.array = out, .expected = bytes_of(indices)}});
  }
}

DEVICE_TEST("a map takes scalars and maths functions, and does not contract", "[map]") {
  Random random = seeded();
  const Array x = random.filled(Array(KL_F32, {1001}), Values::kOrdinary);
  const float a = 1.1F;
  const int8_t i = -2;
  std::vector<float> expected = values_of<float>(x.read());
  for (float& value : expected) value = (a * value) + std::sqrt(std::fabs(value)) + i;
  check_op(
      on,
      mapping("out = a * x + sqrt(fabs(x)) + i", {"x", "out"}, {value_arg(a, KL_F32, "a"), value_arg(i, KL_I8, "i")}),
      {x}, {{.array = Array(KL_F32, {1001}), .expected = bytes_of(expected)}});
}

DEVICE_TEST("a map updates outputs in place, and keeps what it does not assign", "[map][kernels]") {
  const Array x = vector_of(KL_I32, {1, -2, 3, -4, 5, -6});
  check_op(on, mapping("sum += x; if (x > 0) kept = x; sign = x < 0", {"x", "sum", "kept", "sign"}), {x},
           {{.array = vector_of(KL_F64, {1, 1, 1, 1, 1, 1}), .expected = encode(KL_F64, {2, -1, 4, -3, 6, -5})},
            {.array = vector_of(KL_F16, {9, 9, 9, 9, 9, 9}), .expected = encode(KL_F16, {1, 9, 3, 9, 5, 9})},
            {.array = Array(KL_BOOL, {6}), .expected = {0, 1, 0, 1, 0, 1}}});
  check_op(on, mapping("out = -x", {"x", "out"}), {x},
           {{.array = x, .expected = encode(KL_I32, {-1, 2, -3, 4, -5, 6})}});
}

DEVICE_TEST("a map covers more than 2^32 elements", "[map][.large][real-kernels]") {
  constexpr int64_t n = (int64_t{1} << 32) + 37;
  const Handle buffer = new_buffer(on, n + 1);
  for (const int64_t offset : {0, 1}) {
    require_ok(map(on.queue, "out = i % 251", {array_arg(buffer_view(buffer, KL_U8, {n}, {}, offset), "out")}));
    for (const int64_t at : {int64_t{1} << 31, int64_t{1} << 32, n - 1}) {
      uint8_t got = 0;
      must(kl_copy, on.queue, buffer_view(buffer, KL_U8, {}, {}, offset + at), host_view(&got, KL_U8, {}), nullptr);
      CHECK(got == at % 251);
    }
  }
}

DEVICE_TEST("a bad map is refused", "[map][refusal]") {
  const Array x(KL_F32, {8});
  const Array out(KL_F32, {8});
  const Op copy = mapping("out = x", {"x", "out"});
  const Op two = mapping("x = 1; out = 2", {"x", "out"});
  check_refused(on, mapping("out = 1", {"x; y", "out"}), {x, out}, refuses("identifier"));
  check_refused(on, mapping("out = 1", {"2x", "out"}), {x, out}, refuses("identifier"));
  check_refused(on, mapping("out = 1", {nullptr, "out"}), {x, out}, refuses("name"));
  check_refused(on, mapping("out = 1", {"out", "out"}), {x, out}, refuses("two"));
  check_refused(on, mapping("out == x", {"x", "out"}), {x, out}, refuses("assigns"));
  check_refused(on, mapping(nullptr, {"out"}), {out}, refuses("statements"));
  const float a = 1;
  check_refused(on, mapping("out = a", {"out"}, {value_arg(a, 0, "a")}), {out}, refuses("dtype"));
  check_refused(on, mapping("out = a", {"out"}, {value_arg(a, KL_F64, "a")}), {out}, refuses("f64"));
  check_refused(on, copy, {Array(KL_C64, {8}), out}, refuses("c64"));
  check_refused(on, copy, {Array(KL_F32, {7}), out}, refuses("broadcast"));
  check_refused(on, copy, {x.slice(0, 0, 7), x.slice(0, 1, 7)}, refuses("overlaps"));
  check_refused(on, copy, {x, Array(KL_F32, {1}).broadcast_to({8})}, refuses("itself"));
  check_refused(on, two, {Array(KL_F32, {1}), out}, refuses("shape"));
  check_refused(on, two, {out, out}, refuses("overlaps"));
  const Op read_only = [&](kl_queue queue, std::vector<kl_view> views) {
    views[1].flags |= KL_VIEW_READ_ONLY;
    return copy(queue, views);
  };
  check_refused(on, read_only, {x, out}, refuses("read-only"));
  check_refused(on, mapping("out = missing", {"out"}), {out}, Fails(KL_BUILD_FAILED, {"missing"}));
}

DEVICE_TEST("a map turns pixels into planes, and swaps its outputs", "[map][kernels]") {
  Random random = seeded();
  const Array scales = array_of(KL_F32, {3, 1}, {0.5, 2, -1});
  for (const int64_t pixels : {1024, 1027}) {
    const Array planes = random.filled({KL_U8, {pixels, 3}}).last_axes_swapped();
    const Bytes bytes = planes.read();
    std::vector<double> expected(bytes.size());
    for (size_t i = 0; i < bytes.size(); ++i) expected[i] = (bytes[i] + 1) * std::array{0.5, 2.0, -1.0}[i / pixels];
    check_op(on, mapping("out = (x + 1) * scale", {"x", "scale", "out"}), {planes, scales},
             {{.array = Array(KL_F32, {3, 1028}).slice(1, 0, pixels), .expected = encode(KL_F32, expected)}});
  }
  const Array a = random.filled({KL_F32, {4096}});
  const Array b = random.filled({KL_F32, {4096}});
  check_op(on, mapping("auto t = a; a = b; b = t", {"a", "b"}), {},
           {{.array = a, .expected = b.read()}, {.array = b, .expected = a.read()}});
}

DEVICE_TEST("elements leave a loop at different times, and those past the end never enter it", "[map][kernels]") {
  std::vector<double> starts(1001);
  std::iota(starts.begin(), starts.end(), 1);
  std::vector<double> steps(starts.size());
  for (size_t i = 0; i < starts.size(); ++i) {
    for (auto n = static_cast<int64_t>(starts[i]); n != 1; n = n % 2 == 0 ? n / 2 : (3 * n) + 1) ++steps[i];
  }
  check_op(on, mapping("out = 0; for (long n = x; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) ++out", {"x", "out"}),
           {vector_of(KL_I32, starts)}, {{.array = Array(KL_I32, {1001}), .expected = encode(KL_I32, steps)}});
}

CPU_TEST("a map that would never end can be cancelled", "[map][cancel]") {
  const Handle token = handle_of(kl_cancel_create, [](void* /*user*/) { return 1; }, nullptr);
  const Array out = vector_of(KL_I32, {0});
  const kl_view view = out.view();
  must(kl_cancel_attach, token, nullptr);
  const Outcome outcome = map(on.queue, "while (out == 0) {} out = 2", {array_arg(view, "out")});
  must(kl_cancel_attach, 0, nullptr);
  CHECK_THAT(outcome, Fails(KL_CANCELLED));
}

DEVICE_TEST("statements beyond the subset go to NVRTC, or are refused by name", "[programs][map][real-kernels]") {
  const Op chosen =
      mapping("{ int x = 0; x = 1; }\n  switch (i % 2) { case 0: (out) = x; break; default: out = -x; }", {"x", "out"});
  const Array x = vector_of(KL_I32, {1, 2, 3, 4, 5});
  const Array out(KL_I32, {5});
  if (!on.gpu)
    return check_refused(on, chosen, {x, out}, Fails(KL_UNSUPPORTED, {"switch", "line 2", "column 3", "GPU"}));
  const Compiler compiler;
  check_op(on, chosen, {x}, {{.array = out, .expected = encode(KL_I32, {1, -2, 3, -4, 5})}});
  check_op(on, chosen, {vector_of(KL_I32, {7})}, {{.array = out, .expected = encode(KL_I32, {7, -7, 7, -7, 7})}});
}

}  // namespace
}  // namespace kltest::map_test
