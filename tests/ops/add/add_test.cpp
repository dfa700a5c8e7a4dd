#include <array>
#include <cmath>
#include <numeric>

#include "tests/ops/add/check.h"

namespace kltest::add_test {
namespace {

constexpr std::array<kl_dtype, 7> kDtypes{KL_F16, KL_BF16, KL_F32, KL_F64, KL_U8, KL_I32, KL_I64};

void check_random_add(const Device& on, const Array& a, const Array& b, const Array& out, Random& random) {
  const Values values = random.pick({Values::kAnyBits, Values::kOrdinary});
  const Array left = random.filled(a, values);
  check_add(on, left, random.filled(b, values), out);
}

DEVICE_TEST("add gives known sums", "[add]") {
  const auto check = [&](kl_dtype dtype, double a, double b, double sum) {
    check_op(on, call_add, {vector_of(dtype, {a}), vector_of(dtype, {b})}, {{Array(dtype, {1}), encode(dtype, {sum})}});
  };
  check(KL_F32, 1.5, 2.25, 3.75);
  check(KL_F16, 2048, 1, 2048);
  check(KL_F16, 2050, 1, 2052);
  check(KL_F16, 65504, 16, HUGE_VAL);
  check(KL_BF16, 256, 1, 256);
  check(KL_BF16, 0x1p-133, 0x1p-133, 0x1p-132);
  check(KL_F64, -0.0, -0.0, -0.0);
  check(KL_U8, 200, 100, 44);
  check(KL_I32, 0x1p31 - 1, 1, -0x1p31);
  check(KL_I64, -0x1p63, -0x1p63, 0);
}

DEVICE_TEST("add handles each dtype in each kind of layout", "[add][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kDtypes) {
    const auto check = [&](const Array& a, const Array& b, const Array& out) {
      check_random_add(on, a, b, out, random);
    };
    check({dtype, {5001}}, {dtype, {5001}}, {dtype, {5001}});
    check({dtype, {5001}, 3}, {dtype, {5001}, 3}, {dtype, {5001}, 3});
    check({dtype, {1001}, 1}, {dtype, {1001}, 2}, {dtype, {1001}, 3});
    check({dtype, {1001}}, {dtype, {}}, {dtype, {1001}});
    check({dtype, {9, 64}}, {dtype, {64}}, {dtype, {9, 64}});
    check({dtype, {37, 1}}, {dtype, {1, 41}}, {dtype, {37, 41}});
    check({dtype, {37, 1}}, {dtype, {37, 1}}, {dtype, {37, 141}});
    check({dtype, {37, 41}, {1, 37}, 0}, {dtype, {37, 41}, {-82, -2}, 0}, {dtype, {37, 41}, {50, 1}, 0});
  }
}

DEVICE_TEST("add handles every short length", "[add]") {
  Random random = seeded();
  for (const kl_dtype dtype : kDtypes) {
    for (int64_t n = 0; n <= 130 / element_size(dtype); ++n) {
      const int64_t shift = random.between(0, 16);
      check_random_add(on, {dtype, {n}, shift}, {dtype, {n}, shift}, {dtype, {n}, shift}, random);
    }
  }
}

DEVICE_TEST("add follows IEEE 754 for every pair of special values", "[add]") {
  for (const kl_dtype dtype : {KL_F16, KL_BF16, KL_F32, KL_F64}) {
    const std::vector<double> values = special_values(dtype);
    const Shape square{std::ssize(values), std::ssize(values)};
    const Array column = array_of(dtype, {square[0], 1}, values);
    const Array row = vector_of(dtype, values);
    check_add(on, column, row, {dtype, square});

    const Array a(dtype, square);
    const Array b(dtype, square);
    a.write(column.broadcast_to(square).read());
    b.write(row.broadcast_to(square).read());
    check_add(on, a, b, {dtype, square});
  }
}

DEVICE_TEST("add rounds every 16-bit float", "[add]") {
  Random random = seeded();
  std::vector<uint16_t> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  for (const kl_dtype dtype : {KL_F16, KL_BF16}) {
    const Array all(dtype, {1 << 16});
    all.write(bytes_of(patterns));
    check_add(on, all, random.filled({dtype, {4, 1 << 16}}), {dtype, {4, 1 << 16}});
    // The sum of two neighbours is a tie.
    check_add(on, all.slice(0, 0, 65535), all.slice(0, 1, 65535), {dtype, {65535}});
  }
}

DEVICE_TEST("add takes random shapes, offsets and strides", "[add]") {
  Random random = seeded();
  for (int round = 0; round < 250; ++round) {
    const kl_dtype dtype = kDtypes.at(round % kDtypes.size());
    const Shape shape = random.shape(random.between(0, random.one_in(4) ? KL_MAX_AXES : 3), 20'000);
    const Array a = random.layout(dtype, random.narrowed(shape));
    const Array b = random.layout(dtype, random.narrowed(shape));
    check_random_add(on, a, b, random.layout(dtype, shape), random);
  }
}

DEVICE_TEST("add splits long arrays among threads and blocks", "[add]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_U8, KL_F32, KL_I64}) {
    const int64_t n = ((int64_t{5} << 20) / element_size(dtype)) + 3;
    check_random_add(on, {dtype, {n}, 1}, {dtype, {n}, 1}, {dtype, {n}, 1}, random);
  }
  check_random_add(on, {KL_F32, {200'003, 3}}, {KL_F32, {3}}, {KL_F32, {200'003, 3}}, random);
  check_random_add(on, {KL_F32, {3, 200'003}}, {KL_F32, {3, 1}}, {KL_F32, {3, 200'003}, {-1, 3}, 0}, random);
}

DEVICE_TEST("add writes over either input, or both", "[add][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kDtypes) {
    for (const Array& layout : {Array(dtype, {1027}, 1), random.layout(dtype, {13, 35})}) {
      const Array a = random.filled(layout);
      const Array b = random.filled({dtype, layout.shape});
      check_add(on, a, b, a);
      check_add(on, b, a, a);
      check_add(on, a, a, a);
    }
  }
}

DEVICE_TEST("add takes views that only interleave", "[add][overlap]") {
  Random random = seeded();
  const Array line = random.filled({KL_F32, {3000}});
  check_add(on, line.slice(0, 0, 1000, 3), line.slice(0, 1, 1000, 3), line.slice(0, 2, 1000, 3));
  const Array image = random.filled({KL_U8, {50, 90}});
  check_add(on, image.slice(1, 0, 30), image.slice(1, 60, 30), image.slice(1, 30, 30));
}

DEVICE_TEST("add of empty arrays succeeds", "[add]") {
  check_add(on, {KL_F32, {0, 5}}, {KL_F32, {5}}, {KL_F32, {0, 5}});
  check_add(on, {KL_F32, {5, 1}}, {KL_F32, {0}}, {KL_F32, {5, 0}});
  const kl_view nothing = host_view(nullptr, KL_F32, {0});
  must(kl_add, on.queue, nothing, nothing, nothing, nullptr);
}

DEVICE_TEST("add refuses operands that do not fit together", "[add][refusal]") {
  const Array eight(KL_F32, {8});
  const Array out(KL_F32, {8});
  check_refused(on, call_add, {eight, {KL_F32, {7}}, out}, refuses("b"));
  check_refused(on, call_add, {{KL_F32, {2, 8}}, eight, out}, refuses("a"));
  check_refused(on, call_add, {eight, eight, {KL_F32, {1}}}, refuses("out"));
  check_refused(on, call_add, {eight, {KL_I32, {8}}, out}, refuses("b"));
  check_refused(on, call_add, {eight, eight, {KL_F64, {8}}}, refuses("out"));
  for (const kl_dtype dtype : {KL_I16, KL_C64, KL_BOOL}) {
    check_refused(on, call_add, {{dtype, {8}}, {dtype, {8}}, {dtype, {8}}}, Fails(KL_INVALID_ARGUMENT, {"a", "dtype"}));
  }
}

DEVICE_TEST("add refuses an output that overlaps", "[add][overlap][refusal]") {
  const Array x = seeded().filled({KL_F32, {16}});
  const Array other(KL_F32, {16});
  check_refused(on, call_add, {x.slice(0, 0, 15), x.slice(0, 0, 15), x.slice(0, 1, 15)}, refuses("out"));
  check_refused(on, call_add, {other, x.slice(0, 15, 16, -1), x}, Fails(KL_INVALID_ARGUMENT, {"out", "b"}));
  check_refused(on, call_add, {other, x.slice(0, 0, 1), x}, Fails(KL_INVALID_ARGUMENT, {"out", "b"}));
  check_refused(on, call_add, {other, other, x.broadcast_to({2, 16})}, refuses("out"));
}

}  // namespace
}  // namespace kltest::add_test
