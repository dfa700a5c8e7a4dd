// Dot's shapes and layouts. dot_rounding_test.cpp has the values that make its rounding hard.
#include <array>
#include <numeric>

#include "tests/ops/dot/check.h"

namespace kltest::dot_test {
namespace {

constexpr std::array<kl_dtype, 4> kDtypes{KL_F32, KL_F64, KL_F16, KL_BF16};

void check_random_dot(const Device& on, const Array& x, const Array& y, Values values, Random& random) {
  const Array left = random.filled(x, values);
  check_dot(on, left, random.filled(y, values));
}

DEVICE_TEST("dot handles each dtype in each kind of layout", "[dot][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kDtypes) {
    // Integers give ties, which need the exact pass.
    for (const Values values : {Values::kOrdinary, Values::kIntegers}) {
      const auto check = [&](const Array& x, const Array& y) { check_random_dot(on, x, y, values, random); };
      check({dtype, {1000}}, {dtype, {1000}});
      check({dtype, {40'003}, 1}, {dtype, {40'003}, 1});
      check({dtype, {20'001}, {-2}, 0}, {dtype, {20'001}, 3});
      for (const int64_t n : {3, 32, 128, 385, 1024}) check({dtype, {35, n}}, {dtype, {n}});
      check({dtype, {35, 64}}, {dtype, {35, 64}});
      check({dtype, {35, 50}, {1, 35}, 0}, {dtype, {50}});
      check({dtype, {5000, 9}, {1, 5000}, 0}, {dtype, {9}});
      check({dtype, {3, 20'000}}, {dtype, {20'000}});
    }
  }
}

DEVICE_TEST("dot of two vectors handles every short length", "[dot]") {
  Random random = seeded();
  for (const kl_dtype dtype : kDtypes) {
    for (int64_t n = 0; n <= 70; ++n) {
      const int64_t shift = random.between(0, 8);
      check_random_dot(on, {dtype, {n}, shift}, {dtype, {n}, random.pick({shift, int64_t{0}})}, Values::kOrdinary,
                       random);
    }
  }
}

DEVICE_TEST("dot of two vectors handles lengths around powers of two", "[dot]") {
  Random random = seeded();
  for (int power = 7; power <= 20; ++power) {
    for (const int64_t extra : {-1, 0, 1}) {
      const kl_dtype dtype = kDtypes.at(random.between(0, power > 17 ? 1 : 3));
      const int64_t n = (int64_t{1} << power) + extra;
      check_random_dot(on, {dtype, {n}}, {dtype, {n}}, Values::kOrdinary, random);
    }
  }
}

DEVICE_TEST("dot handles rows of every length", "[dot][rows]") {
  Random random = seeded();
  Shape lengths(131);
  std::iota(lengths.begin(), lengths.end(), 0);
  lengths.insert(lengths.end(),
                 {255, 256, 257, 384, 511, 512, 513, 768, 1023, 1024, 1025, 2048, 4095, 4097, 8192, 16'385});
  for (const kl_dtype dtype : kDtypes) {
    for (const int64_t n : lengths) {
      const int64_t rows = random.between(2, n < 1000 ? 70 : 9);
      const Array y = random.one_in(3) ? Array(dtype, {rows, n}) : Array(dtype, {n});
      check_random_dot(on, {dtype, {rows, n}}, y, random.pick({Values::kOrdinary, Values::kIntegers}), random);
    }
  }
}

DEVICE_TEST("dot handles very many rows", "[dot][rows]") {
  Random random = seeded();
  check_random_dot(on, {KL_F32, {70'001, 3}}, {KL_F32, {3}}, Values::kIntegers, random);
  check_random_dot(on, {KL_F32, {20'003, 32}}, {KL_F32, {32}}, Values::kIntegers, random);
  check_random_dot(on, {KL_F64, {10'001, 17}}, {KL_F64, {10'001, 17}}, Values::kIntegers, random);
  check_random_dot(on, {KL_F16, {2001, 384}}, {KL_F16, {384}}, Values::kOrdinary, random);
  check_random_dot(on, {KL_F64, {4500, 301}}, {KL_F64, {301}}, Values::kOrdinary, random);
}

DEVICE_TEST("dot takes random shapes, offsets and strides", "[dot]") {
  Random random = seeded();
  for (int round = 0; round < 250; ++round) {
    const kl_dtype dtype = kDtypes.at(round % kDtypes.size());
    Shape shape = random.shape(random.between(1, random.one_in(4) ? KL_MAX_AXES : 3), 20'000);
    const int64_t n = shape.back();
    shape.pop_back();
    const Values values = random.pick({Values::kAnyBits, Values::kOrdinary, Values::kIntegers, Values::kWide});
    const auto input = [&] {
      Shape rows = random.narrowed(shape);
      rows.push_back(n);
      return random.filled(random.layout(dtype, rows), values);
    };
    const Array x = input();
    const Array y = input();
    check_dot(on, x, y, random.layout(dot_dtype(dtype), shape));
  }
}

DEVICE_TEST("dot broadcasts either input, or both", "[dot][rows]") {
  Random random = seeded();
  const Array rows = random.filled({KL_F32, {6, 1, 40}}, Values::kOrdinary);
  const Array others = random.filled({KL_F32, {5, 40}}, Values::kOrdinary);
  const Array vector = random.filled({KL_F32, {40}}, Values::kOrdinary);
  check_dot(on, rows, others, {KL_F32, {6, 5}});
  check_dot(on, vector, others, {KL_F32, {5}});
  check_dot(on, vector, vector, {KL_F32, {7}});
  check_dot(on, vector.slice(0, 0, 9), vector.slice(0, 9, 9), {KL_F32, {2000}});
  check_dot(on, others, vector.slice(0, 3, 1).broadcast_to({40}));
}

DEVICE_TEST("dot of nothing is plus zero", "[dot]") {
  check_op(on, call_dot, {{KL_F64, {3, 0}}, {KL_F64, {0}}}, {{Array(KL_F64, {3}), Bytes(24, 0)}});
  check_dot(on, {KL_F32, {0, 5}}, {KL_F32, {5}});
  const kl_view nothing = host_view(nullptr, KL_F32, {0});
  uint32_t bits = 1;
  must(kl_dot, on.queue, nothing, nothing, host_view(&bits, KL_F32, {}), nullptr);
  CHECK(bits == 0);
}

CPU_TEST("dot gives the same bits at 16 offsets on 1, 2 and 7 threads", "[dot][threads]") {
  Random random = seeded();
  const int64_t n = 300'007;
  const Array x = random.filled({KL_F32, {n}}, Values::kOrdinary);
  const Array y = random.filled({KL_F32, {n}}, Values::kOrdinary);
  const Bytes expected = reference_dot(x, y, {});
  for (const char* count : {"1", "2", "7"}) {
    const Setting threads("threads", count);
    for (int64_t shift = 0; shift < 16; ++shift) {
      const Array moved(KL_F32, {n}, shift);
      moved.write(x.read());
      check_op(on.only(Place::kHost), call_dot, {moved, y}, {{Array(KL_F32, {}), expected}});
    }
  }
}

// Many rows are shared out whole, and few are cut along their length.
CPU_TEST("dot multiplies a matrix and a vector on 1, 5 and 16 threads, in each layout", "[dot][rows][threads]") {
  Random random = seeded();
  for (const Shape& shape : {Shape{3, 40'001}, {7, 9000}, {31, 4500}, {130, 1100}, {1100, 70}, {9001, 5}}) {
    const int64_t rows = shape[0];
    const int64_t n = shape[1];
    for (const bool by_columns : {false, true}) {
      const kl_dtype dtype =
          by_columns == (rows % 2 == 0) ? kl_dtype{KL_F64} : random.pick<kl_dtype>({KL_F32, KL_BF16});
      const Array layout =
          by_columns ? Array(dtype, {n, rows}).last_axes_swapped() : Array(dtype, shape, random.between(0, 7));
      const Array x = random.filled(layout, random.pick({Values::kOrdinary, Values::kIntegers}));
      const Array y = random.filled(random.layout(dtype, {n}), Values::kOrdinary);
      const Output out{random.layout(dot_dtype(dtype), {rows}), reference_dot(x, y, {rows})};
      for (const char* count : {"1", "5", "16"}) {
        const Setting threads("threads", count);
        check_op(on.only(Place::kHost), call_dot, {x, y}, {out});
      }
    }
  }
}

DEVICE_TEST("dot refuses operands that do not fit together", "[dot][refusal]") {
  const Array eight(KL_F32, {8});
  const Array out(KL_F32, {});
  check_refused(on, call_dot, {eight, {KL_F32, {7}}, out}, refuses("y"));
  check_refused(on, call_dot, {eight, {KL_F32, {1}}, out}, refuses("y"));
  check_refused(on, call_dot, {{KL_F32, {}}, {KL_F32, {}}, out}, refuses("x"));
  check_refused(on, call_dot, {{KL_F32, {3, 8}}, eight, {KL_F32, {4}}}, refuses("out"));
  check_refused(on, call_dot, {{KL_F32, {3, 8}}, {KL_F32, {2, 8}}, {KL_F32, {3}}}, refuses("y"));
  check_refused(on, call_dot, {eight, {KL_F64, {8}}, out}, refuses("y"));
  check_refused(on, call_dot, {eight, eight, {KL_F64, {}}}, refuses("out"));
  check_refused(on, call_dot, {{KL_F16, {8}}, {KL_F16, {8}}, {KL_F16, {}}}, refuses("out"));
  check_refused(on, call_dot, {{KL_I32, {8}}, {KL_I32, {8}}, {KL_I32, {}}}, Fails(KL_INVALID_ARGUMENT, {"x", "dtype"}));
}

DEVICE_TEST("dot refuses an output that overlaps", "[dot][overlap][refusal]") {
  const Array rows(KL_F32, {4, 8});
  const Array y(KL_F32, {8});
  check_refused(on, call_dot, {rows, y, y.slice(0, 4, 4)}, Fails(KL_INVALID_ARGUMENT, {"out", "y"}));
  check_refused(on, call_dot, {rows, y, Array(KL_F32, {1}).broadcast_to({4})}, refuses("out"));
}

}  // namespace
}  // namespace kltest::dot_test
