// Maps whose arrays all hold bytes. The CPU keeps such values in bytes where no higher bit can matter.
#include <algorithm>
#include <cstdint>
#include <string>

#include "tests/support/check_op.h"
#include "tests/support/programs.h"

namespace kltest::bytes_test {
namespace {

struct Case {
  const char* text;
  int (*value)(int a, int b, int s);
};

// The compiler of these tests is the reference.
#define KL_CASE(...)                                                                                            \
  Case {                                                                                                        \
    #__VA_ARGS__,                                                                                               \
        []([[maybe_unused]] int a, [[maybe_unused]] int b, [[maybe_unused]] int s) { return int(__VA_ARGS__); } \
  }

using std::max;
using std::min;

const Case kCases[] = {
    KL_CASE(a),
    KL_CASE(s),
    KL_CASE(a + b - s),
    KL_CASE(-a * b * 3),
    KL_CASE((a & b) | (~a ^ 0x135)),
    KL_CASE(a < b),
    KL_CASE(a <= s),
    KL_CASE(a == b),
    KL_CASE(a != -3),
    KL_CASE(a > 200 ? b : s),
    KL_CASE(a != 0 && b != 0),
    KL_CASE(min(max(a, b), 100)),
    KL_CASE(max(a, -5) < min(b, s)),
    KL_CASE((uint8_t)(a + b) > 100),
    KL_CASE((int8_t)(a - b) > -7),
    KL_CASE((a > b ? a : -1) < 0),
    KL_CASE((a & 0x1F0) < (b | 3)),
    // In these a higher bit does matter.
    KL_CASE(a + b > 100),
    KL_CASE(a < 300),
    KL_CASE((a ^ 256) == b),
    KL_CASE((unsigned)a < (unsigned)b),
    KL_CASE((a + b) / 2),
    KL_CASE((a * b) >> 24),
    KL_CASE((int)((unsigned)a << 24 >> 24) < b),
};
#undef KL_CASE

int value_in(kl_dtype dtype, uint8_t byte) {
  if (dtype == KL_BOOL) return byte != 0 ? 1 : 0;
  return dtype == KL_I8 && byte > INT8_MAX ? byte - 256 : byte;
}

// `a` and `b` have the output's shape.
void check_case(const Device& on, const Case& tried, const Array& a, const Array& b, const Array& out, int s) {
  CAPTURE(tried.text, s);
  const Bytes as = a.read(), bs = b.read();
  Bytes expected(as.size());
  for (size_t i = 0; i < as.size(); ++i)
    expected[i] = static_cast<uint8_t>(tried.value(value_in(a.dtype, as[i]), value_in(b.dtype, bs[i]), s));
  const Op op = [&](kl_queue queue, const std::vector<kl_view>& v) {
    return map(queue, (std::string("out = ") + tried.text).c_str(),
               {array_arg(v[0], "a"), array_arg(v[1], "b"), array_arg(v[2], "out"), value_arg(s, KL_I32, "s")});
  };
  check_op(on.only(Place::kHost), op, {a, b}, {{.array = out, .expected = expected}});
}

CPU_TEST("a map of bytes gives what C++ does, for every pair of values", "[map]") {
  Random random = seeded();
  Bytes counting(256);
  for (size_t i = 0; i < counting.size(); ++i) counting[i] = static_cast<uint8_t>(i);
  const auto every_value = [&](kl_dtype dtype, const Shape& shape) {
    const Array values(dtype, shape);
    values.write(counting);
    return values.broadcast_to({256, 256});
  };
  for (const Case& tried : kCases) {
    for (const auto& [first, second] : {std::pair{KL_U8, KL_U8}, {KL_I8, KL_I8}, {KL_I8, KL_U8}, {KL_BOOL, KL_I8}}) {
      check_case(on, tried, every_value(first, {256, 1}), every_value(second, {256}), Array(KL_U8, {256, 256}),
                 random.pick({7, 130, 130, -2, 300}));
    }
  }
}

// Whole chunks are read and written in place, which UBSan would refuse of a loop on words.
CPU_TEST("a map of bytes takes arrays at any address", "[map]") {
  Random random = seeded();
  for (const Case& tried : kCases) {
    for (const int64_t offset : {1, 2, 3}) {
      const auto array = [&] { return random.filled({KL_U8, {512}, offset}); };
      check_case(on, tried, array(), array(), array(), 9);
    }
  }
}

CPU_TEST("a map of bytes takes any length and layout", "[map]") {
  Random random = seeded();
  const Setting threads("threads", "3");
  for (const Case& tried : kCases) {
    const Shape shape = random.shape(random.between(1, 3), 20'000);
    const auto input = [&] { return random.filled(random.layout(KL_U8, shape)); };
    const Array a = input();
    check_case(on, tried, a, input(), random.layout(KL_U8, shape), 9);
  }
  for (const int64_t n : {150'001, 16 << 20}) {
    const Array a = random.filled({KL_U8, {n}, 3});
    check_case(on, kCases[1], a, a, {KL_U8, {n}, random.between(1, 63)}, 9);
  }
}

}  // namespace
}  // namespace kltest::bytes_test
