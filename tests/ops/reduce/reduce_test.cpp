#include <algorithm>
#include <cmath>
#include <string>

#include "tests/ops/reduce/reference.h"
#include "tests/support/check_op.h"
#include "tests/support/programs.h"

namespace kltest::reduce_test {
namespace {

kl_reduce_desc desc_of(int32_t kind, uint32_t axes = 0, double correction = 0) {
  return sized(kl_reduce_desc{.kind = kind, .axes = axes, .correction = correction});
}

Op reducing(kl_reduce_desc desc) {
  return [=](kl_queue queue, std::vector<kl_view> v) { return attempt(kl_reduce, queue, desc, v[0], v[1], nullptr); };
}

// The views take these names in turn, and the last is the output.
Op reducing(kl_reduce_desc desc, const char* expression, const std::vector<const char*>& names,
            const std::vector<kl_arg>& scalars = {}) {
  return [=](kl_queue queue, std::vector<kl_view> views) {
    std::vector<kl_arg> args = scalars;
    for (size_t i = 0; i < names.size(); ++i) args.push_back(array_arg(views[i], names[i]));
    return attempt(kl_map_reduce, queue, desc, expression, args.data(), static_cast<int32_t>(args.size()), views.back(),
                   nullptr);
  };
}

// A variance in f64 is held to its error, and then to the same bits everywhere.
Bytes expected_of(kl_reduce_desc desc, const Array& x) {
  if (desc.kind != KL_REDUCE_VAR && desc.kind != KL_REDUCE_STD) return reference_reduce(desc.kind, x, desc.axes);
  const Array out(reference_dtype(desc.kind, x.dtype), reduced_shape(x.shape, desc.axes, false));
  must(kl_reduce, cpu().queue, desc, x.view(), out.view(), nullptr);
  CHECK(worst_variance_error(desc.kind, x, desc.axes, desc.correction, out.read()) < 1);
  return out.dtype == KL_F32 ? reference_reduce(desc.kind, x, desc.axes, desc.correction) : out.read();
}

void check_reduce(const Device& on, kl_reduce_desc desc, const Array& x) {
  CAPTURE(desc.kind, desc.axes, desc.correction, x.text());
  const Array out(reference_dtype(desc.kind, x.dtype), reduced_shape(x.shape, desc.axes, false));
  check_op(on, reducing(desc), {x}, {{.array = out, .expected = expected_of(desc, x)}});
}

void check_value(const Device& on, kl_reduce_desc desc, const Array& x, double expected) {
  const Array out(reference_dtype(desc.kind, x.dtype), {});
  check_op(on.only(Place::kBuffers), reducing(desc), {x}, {{.array = out, .expected = encode(out.dtype, {expected})}});
}

Array any_values(Random& random, const Array& array) {
  if (!is_float(array.dtype)) return random.filled(array);
  return random.filled(array, random.pick({Values::kAnyBits, Values::kOrdinary, Values::kOrdinary, Values::kIntegers,
                                           Values::kWide, Values::kTiny, Values::kHuge}));
}

DEVICE_TEST("every reduction of every dtype agrees with the reference, in any layout", "[reduce]") {
  Random random = seeded();
  for (int32_t kind = KL_REDUCE_SUM; kind <= KL_REDUCE_COUNT_NONZERO; ++kind) {
    for (const kl_dtype dtype : kRealDtypes) {
      // A GPU compiles a kernel for each of these, so it takes a sample.
      if (on.gpu && !random.one_in(4)) continue;
      const Shape shape = random.shape(random.between(0, random.one_in(4) ? KL_MAX_AXES : 3), 3000);
      const Array x = any_values(random, random.layout(dtype, random.one_in(5) ? random.narrowed(shape) : shape));
      const auto desc = desc_of(kind, random.between(0, (1 << shape.size()) - 1), random.pick({0.0, 1.0, 1.5}));
      const Array whole = x.broadcast_to(shape);
      CAPTURE(kind, desc.axes, desc.correction, whole.text());
      const Array out = random.layout(reference_dtype(kind, dtype), reduced_shape(shape, desc.axes, random.one_in(2)));
      check_op(on, reducing(desc), {whole}, {{.array = out, .expected = expected_of(desc, whole)}});
    }
  }
}

DEVICE_TEST("long rows, long columns and many short rows are shared out", "[reduce][kernels]") {
  Random random = seeded();
  const Setting threads("threads", "5");
  for (const Shape& shape : {Shape{3, 40'003}, Shape{30'001, 4}, Shape{9001, 3}, Shape{70, 1100}, Shape{300, 256}}) {
    for (const uint32_t axes : {0, 1, 2}) {
      const int32_t kind = random.pick({KL_REDUCE_SUM, KL_REDUCE_MEAN, KL_REDUCE_VAR, KL_REDUCE_ARGMIN});
      const kl_dtype dtype = random.pick({KL_F32, KL_F32, KL_F64, KL_U8, KL_U64});
      const Array x = random.filled({dtype, shape}, is_float(dtype) ? Values::kOrdinary : Values::kAnyBits);
      check_reduce(on.only(Place::kBuffers), desc_of(kind, axes), x);
    }
  }
}

CPU_TEST("wide matrices are summed down their columns, several lines at a time", "[reduce]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_F32, KL_F64, KL_I64}) {
    for (const Shape& shape : {Shape{7, 1024}, Shape{23, 2100}, Shape{9, 200}})
      check_reduce(on.only(Place::kHost), desc_of(KL_REDUCE_SUM, 1), any_values(random, {dtype, shape}));
  }
}

CPU_TEST("rows of any length are reduced in registers, in place or gathered", "[reduce]") {
  Random random = seeded();
  const Setting threads("threads", "3");
  for (int32_t kind = KL_REDUCE_SUM; kind <= KL_REDUCE_COUNT_NONZERO; ++kind) {
    if (kind == KL_REDUCE_VAR || kind == KL_REDUCE_STD) continue;
    for (const kl_dtype dtype : kRealDtypes) {
      const int64_t n = random.pick({random.between(8, 70), random.between(71, 600), random.between(1022, 1026)});
      const int64_t step = random.pick({1, 1, 2});
      const Array x = any_values(random, {dtype, {2, random.between(1, 3000 / n), (n * step) + random.between(0, 1)}});
      check_reduce(on.only(Place::kHost), desc_of(kind, 4), x.slice(2, 0, n, step));
    }
    check_reduce(on.only(Place::kHost), desc_of(kind, 2), any_values(random, {KL_F32, {601, 9}}));
  }
}

CPU_TEST("rows of f64 are summed exactly, however far apart their terms lie", "[reduce]") {
  Random random = seeded();
  for (const int64_t n : {9, 1024, 2500}) {
    // The first row is all of one sign, near a power of two. Each other is a tie but for one term.
    std::vector<double> values(n, 2 - 0x1p-52);
    for (int gap = 54; gap < 140; gap += 5) {
      const double scale = std::ldexp(1.0, static_cast<int>(random.pick({-930, -890, 0, 998, 1023})));
      std::vector<double> row(n);
      const std::vector<int64_t> places = random.permutation(n);
      row[places[0]] = scale;
      row[places[1]] = scale * 0x1p-53;
      row[places[2]] = std::ldexp(random.pick({scale, -scale}), -gap);
      values.insert(values.end(), row.begin(), row.end());
    }
    for (const int32_t kind : {KL_REDUCE_SUM, KL_REDUCE_MEAN})
      check_reduce(on.only(Place::kHost), desc_of(kind, 2), array_of(KL_F64, {std::ssize(values) / n, n}, values));
  }
}

CPU_TEST("a mean of integers is exact on each side of a sum of 2^53", "[reduce]") {
  const Array large = vector_of(KL_U32, {0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFE});
  for (const int64_t rows : {699'050, 699'053})
    check_value(on, desc_of(KL_REDUCE_MEAN), large.broadcast_to({rows, 3}), 0xFFFFFFFE + (1.0 / 3));
}

CPU_TEST("an expression that is just one of its arrays reads that one", "[reduce]") {
  Random random = seeded();
  for (const int64_t n : {20, 3000}) {
    const Array unused = random.filled({KL_U8, {3, n}}), x = random.filled({KL_I64, {3, n}});
    check_op(on.only(Place::kHost), reducing(desc_of(KL_REDUCE_SUM, 2), "1 ? x : unused", {"unused", "x"}), {unused, x},
             {{.array = Array(KL_I64, {3}), .expected = reference_reduce(KL_REDUCE_SUM, x, 2)}});
  }
}

CPU_TEST("the extremes of packed rows are found in the elements' own width", "[reduce]") {
  Random random = seeded();
  for (const int32_t kind : {KL_REDUCE_MIN, KL_REDUCE_MAX, KL_REDUCE_ARGMIN, KL_REDUCE_ARGMAX}) {
    for (const kl_dtype dtype : kRealDtypes)
      check_reduce(on.only(Place::kHost), desc_of(kind, 2), any_values(random, {dtype, {3, random.between(49, 5000)}}));
    for (const kl_dtype dtype : kFloatDtypes) {
      std::vector<double> zeros(200);
      for (double& zero : zeros) zero = random.pick({0.0, -0.0});
      check_reduce(on.only(Place::kHost), desc_of(kind, 2), array_of(dtype, {4, 50}, zeros));
      // A long row is judged by four of its elements in each lane, which one odd element must not hide from.
      for (const double others : {-1.0, 1.0}) {
        for (const double odd : {0.0, -0.0, 3.0, -3.0, 0.25, -0.25, double{NAN}, -double{NAN}}) {
          std::vector<double> row(700, others);
          row[random.between(0, 699)] = odd;
          check_reduce(on.only(Place::kHost), desc_of(kind), vector_of(dtype, row));
        }
      }
    }
  }
}

CPU_TEST("the extremes of packed columns are found in the elements' own width", "[reduce]") {
  Random random = seeded();
  const Setting threads("threads", "2");
  for (const int32_t kind : {KL_REDUCE_MIN, KL_REDUCE_MAX}) {
    for (const kl_dtype dtype : kRealDtypes) {
      const Array x = any_values(random, {dtype, {2, random.between(1, 9), random.between(260, 9000)}});
      check_reduce(on.only(Place::kHost), desc_of(kind, 2), x.slice(2, 1, x.shape[2] - 2));
    }
    for (const kl_dtype dtype : kFloatDtypes) {
      std::vector<double> specials(600);
      for (double& special : specials) special = random.pick({0.0, -0.0, HUGE_VAL, -HUGE_VAL, double{NAN}});
      check_reduce(on.only(Place::kHost), desc_of(kind, 1), array_of(dtype, {2, 300}, specials));
    }
  }
}

CPU_TEST("packed bytes are summed and counted a vector at a time", "[reduce]") {
  Random random = seeded();
  const Setting threads("threads", "3");
  for (const int32_t kind : {KL_REDUCE_SUM, KL_REDUCE_MEAN, KL_REDUCE_ANY, KL_REDUCE_ALL, KL_REDUCE_COUNT_NONZERO}) {
    for (const kl_dtype dtype : {KL_BOOL, KL_U8, KL_I8}) {
      for (const Shape& shape : {Shape{40, random.between(49, 400)}, Shape{1, 100'001}})
        check_reduce(on.only(Place::kHost), desc_of(kind, 2), random.filled({dtype, shape}));
    }
  }
}

CPU_TEST("a column-major stack is reduced into a row-major output", "[reduce]") {
  Random random = seeded();
  for (const int32_t kind : {KL_REDUCE_SUM, KL_REDUCE_MEAN, KL_REDUCE_MAX, KL_REDUCE_ARGMIN}) {
    const Array x(random.pick({KL_F32, KL_I64, KL_U8}), {3, 101, 120}, {1, 3, 303}, 0);
    check_reduce(on.only(Place::kHost), desc_of(kind, 4), any_values(random, x));
  }
}

GPU_TEST("many columns are reduced in packs, and the few that are left singly", "[reduce][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const int32_t kind : {KL_REDUCE_SUM, KL_REDUCE_ARGMAX}) {
    check_reduce(on.only(Place::kBuffers), desc_of(kind, 1), any_values(random, {KL_F32, {3, 10'241}}));
    check_reduce(on.only(Place::kBuffers), desc_of(kind, 2), any_values(random, {KL_I16, {1500, 2, 7}}));
    check_reduce(on.only(Place::kBuffers), desc_of(kind, 1), any_values(random, {KL_I64, {2, 10'241}}));
  }
}

GPU_TEST("long columns are reduced singly where they are odd or misaligned", "[reduce][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const int32_t kind : {KL_REDUCE_SUM, KL_REDUCE_VAR, KL_REDUCE_ARGMAX}) {
    for (const Array& x : {Array(KL_F64, {3001, 8}, 1), Array(KL_F64, {3001, 8}), Array(KL_F32, {3001, 7})})
      check_reduce(on.only(Place::kBuffers), desc_of(kind, 1), random.filled(x, Values::kOrdinary));
  }
}

DEVICE_TEST("rows that cancel are summed exactly, be they few or many", "[reduce][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_F32, KL_F64}) {
    for (const Shape& shape : {Shape{2, 9000}, Shape{100, 30}}) {
      std::vector<double> values = decode(dtype, random.elements(dtype, count_of(shape), Values::kWide));
      const int64_t half = shape[1] / 2;
      for (int64_t i = 0; i < count_of(shape); ++i) {
        if (i % shape[1] >= half) values[i] = i % shape[1] == half ? 0.25 : -values[i - half];
        if (i % shape[1] == 0) values[i] = 0.5;
      }
      for (const int32_t kind : {KL_REDUCE_SUM, KL_REDUCE_MEAN, KL_REDUCE_STD})
        check_reduce(on.only(Place::kBuffers), desc_of(kind, 2), array_of(dtype, shape, values));
    }
  }
}

CPU_TEST("short columns of any values have the results of long ones", "[reduce]") {
  Random random = seeded();
  for (int32_t kind = KL_REDUCE_SUM; kind <= KL_REDUCE_COUNT_NONZERO; ++kind) {
    if (kind == KL_REDUCE_VAR || kind == KL_REDUCE_STD) continue;
    for (const kl_dtype dtype : {KL_F32, KL_F64, KL_F16, KL_I8, KL_U64}) {
      for (const Values values : {Values::kAnyBits, Values::kOrdinary, Values::kIntegers, Values::kTiny}) {
        const Array x =
            random.filled({dtype, {random.between(1, 6), 150}}, is_float(dtype) ? values : Values::kAnyBits);
        check_reduce(on.only(Place::kHost), desc_of(kind, 1), x);
      }
    }
  }
  // The first rounding of these means gives a tie of floats, which they are not.
  for (const double side : {0x1p-52, -0x1p-52}) {
    const Array x = array_of(KL_F32, {3, 1}, {3, 0x3p-24, side}).broadcast_to({3, 2});
    check_reduce(on.only(Place::kHost), desc_of(KL_REDUCE_MEAN, 1), x);
  }
}

DEVICE_TEST("ties in short sums and means go to even", "[reduce]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_F32, KL_F64}) {
    for (const int64_t n : {2, 3, 4}) {
      const Array x = random.filled({dtype, {500, n}}, Values::kOrdinary);
      for (const int32_t kind : {KL_REDUCE_SUM, KL_REDUCE_MEAN})
        check_reduce(on.only(Place::kBuffers), desc_of(kind, 2), x);
    }
  }
}

DEVICE_TEST("reductions have the manual's special cases", "[reduce]") {
  const auto sum = desc_of(KL_REDUCE_SUM);
  for (const kl_dtype dtype : {KL_F32, KL_F64}) {
    const double most = std::ldexp(1, format_of(dtype).max_exponent);
    const double least = std::ldexp(1, format_of(dtype).min_exponent);
    check_value(on, sum, vector_of(dtype, {-0.0, -0.0}), 0);
    check_value(on, sum, vector_of(dtype, {most, most, 1, -most, -most}), 1);
    check_value(on, sum, vector_of(dtype, {most, most}), HUGE_VAL);
    check_value(on, sum, vector_of(dtype, {most, most, -HUGE_VAL}), -HUGE_VAL);
    check_value(on, sum, vector_of(dtype, {HUGE_VAL, 1, -HUGE_VAL}), NAN);
    check_value(on, desc_of(KL_REDUCE_MEAN), vector_of(dtype, {most, most}), most);
    check_value(on, desc_of(KL_REDUCE_MEAN), vector_of(dtype, {-least, 0, 0}), -0.0);
    check_value(on, desc_of(KL_REDUCE_VAR), vector_of(dtype, {1, 2, 3, 4}), 1.25);
    check_value(on, desc_of(KL_REDUCE_VAR), vector_of(dtype, {0.1, 0.1, 0.1}), 0);
    check_value(on, desc_of(KL_REDUCE_VAR, 0, 1), vector_of(dtype, {7}), NAN);
    check_value(on, desc_of(KL_REDUCE_VAR), vector_of(dtype, {1, HUGE_VAL}), NAN);
    check_value(on, desc_of(KL_REDUCE_STD), vector_of(dtype, {most, -most}), most);
    check_value(on, desc_of(KL_REDUCE_STD), vector_of(dtype, {least, -least}), least);
    check_value(on, desc_of(KL_REDUCE_MIN), vector_of(dtype, {0.0, -0.0}), -0.0);
    check_value(on, desc_of(KL_REDUCE_MAX), vector_of(dtype, {-0.0, 0.0}), 0.0);
    check_value(on, desc_of(KL_REDUCE_MIN), vector_of(dtype, {1, NAN, -HUGE_VAL}), NAN);
    check_value(on, desc_of(KL_REDUCE_ARGMAX), vector_of(dtype, {-1, -0.0, 0.0}), 1);
    check_value(on, desc_of(KL_REDUCE_ARGMIN), vector_of(dtype, {-1, NAN, NAN}), 1);
  }
  check_value(on, desc_of(KL_REDUCE_VAR, 0, 1), vector_of(KL_F64, {1e15 + 4, 1e15 + 7, 1e15 + 13, 1e15 + 16}), 30);
  const Array stamps(KL_I64, {2});
  stamps.write(bytes_of(std::vector{INT64_MAX, INT64_MAX - 2}));
  check_value(on, desc_of(KL_REDUCE_VAR), stamps, 1);
  check_value(on, desc_of(KL_REDUCE_MEAN), stamps, 0x1p63);
  check_value(on, sum, stamps, -4);
}

DEVICE_TEST("2^24 + 2 ones are counted along either axis", "[reduce][real-kernels]") {
  constexpr int64_t n = (1 << 24) + 2;
  Device best = on.only(Place::kBuffers);
  best.simd_targets.resize(1);
  const Array pair = vector_of(KL_F32, {1, 1}).broadcast_to({n, 2});
  const Output sums{.array = Array(KL_F32, {2}), .expected = encode(KL_F32, {n, n})};
  check_op(best, reducing(desc_of(KL_REDUCE_SUM, 1)), {pair}, {sums});
  check_op(best, reducing(desc_of(KL_REDUCE_SUM, 2)), {pair.last_axes_swapped()}, {sums});
}

DEVICE_TEST("an empty axis gives the identity, or an error where there is none", "[reduce][refusal]") {
  const Array none(KL_F32, {3, 0});
  for (const int32_t kind :
       {KL_REDUCE_SUM, KL_REDUCE_MEAN, KL_REDUCE_STD, KL_REDUCE_ANY, KL_REDUCE_ALL, KL_REDUCE_COUNT_NONZERO})
    check_reduce(on, desc_of(kind, 2), none);
  check_reduce(on, desc_of(KL_REDUCE_MAX, 1), none);
  check_refused(on, reducing(desc_of(KL_REDUCE_MAX, 2)), {none, Array(KL_F32, {3})}, refuses("empty"));
  check_refused(on, reducing(desc_of(KL_REDUCE_ARGMIN)), {none, Array(KL_I64, {})}, refuses("argmin"));
}

DEVICE_TEST("an expression is reduced over the shape of its arrays", "[reduce][kernels]") {
  const Array points = array_of(KL_U8, {3, 1, 2}, {0, 0, 9, 9, 4, 6});
  const Array centres = array_of(KL_F16, {2, 2}, {1, 1, 8, 8});
  check_op(on, reducing(desc_of(KL_REDUCE_SUM, 4), "(x - c) * (x - c)", {"x", "c"}), {points, centres},
           {{.array = Array(KL_F32, {3, 2}), .expected = encode(KL_F32, {2, 128, 128, 2, 34, 20})}});
  const int32_t limit = 4;
  check_op(on, reducing(desc_of(KL_REDUCE_COUNT_NONZERO), "x >= limit", {"x"}, {value_arg(limit, KL_I32, "limit")}),
           {points}, {{.array = Array(KL_I64, {}), .expected = encode(KL_I64, {4})}});
  // The array gives only the shape.
  const Array wide = Array(KL_U8, {}).broadcast_to({3, 1000});
  check_op(on, reducing(desc_of(KL_REDUCE_SUM, 2), "i", {"shape"}), {wide},
           {{.array = Array(KL_I64, {3}), .expected = encode(KL_I64, {499'500, 1'499'500, 2'499'500})}});
  check_op(on, reducing(desc_of(KL_REDUCE_MAX), "fmod(i * 7.0, 100)", {"shape"}), {wide},
           {{.array = Array(KL_F64, {}), .expected = encode(KL_F64, {99})}});
}

DEVICE_TEST("reductions of host arrays work in parts under any memory_limit", "[reduce][memory-limit]") {
  Random random = seeded();
  must(kl_memory_trim, on.handle);
  const int64_t held = result_of<kl_memory_stats>(kl_memory_get_stats, on.handle, KL_MEMORY_DEVICE).used_bytes;
  const Setting limit("memory_limit", std::to_string(held + 100'000));
  for (const int32_t kind : {KL_REDUCE_MEAN, KL_REDUCE_VAR, KL_REDUCE_ARGMAX}) {
    for (const kl_dtype dtype : {KL_F32, KL_I64}) {
      const Array x = random.filled({dtype, {3, 9000}}, is_float(dtype) ? Values::kOrdinary : Values::kAnyBits);
      check_reduce(on.only(Place::kHost), desc_of(kind, random.between(0, 2)), x);
    }
  }
}

DEVICE_TEST("a reduction covers more than 2^32 elements", "[reduce][.large][real-kernels]") {
  constexpr int64_t n = (int64_t{1} << 32) + 37;
  const Handle buffer = new_buffer(on, n);
  const kl_view x = buffer_view(buffer, KL_U8, {n});
  require_ok(map(on.queue, "x = i == 4294967300 ? 2 : 1", {array_arg(x, "x")}));
  uint64_t result = 0;
  must(kl_reduce, on.queue, desc_of(KL_REDUCE_SUM), x, host_view(&result, KL_U64, {}), nullptr);
  CHECK(result == n + 1);
  must(kl_reduce, on.queue, desc_of(KL_REDUCE_ARGMAX), x, host_view(&result, KL_I64, {}), nullptr);
  CHECK(result == 4'294'967'300);
}

TEST_CASE("the dtypes of reductions and of expressions can be asked for", "[reduce]") {
  for (int32_t kind = KL_REDUCE_SUM; kind <= KL_REDUCE_COUNT_NONZERO; ++kind) {
    for (const kl_dtype dtype : kRealDtypes)
      CHECK(result_of<kl_dtype>(kl_reduce_dtype, kind, dtype) == reference_dtype(kind, dtype));
  }
  const kl_view bytes = host_view(nullptr, KL_U8, {0});
  const kl_arg x = array_arg(bytes, "x");
  const auto dtype_of = [&](const char* text) { return result_of<kl_dtype>(kl_expression_dtype, text, &x, 1); };
  CHECK(dtype_of("x") == KL_U8);
  CHECK(dtype_of("x * x") == KL_I32);
  CHECK(dtype_of("x / 2.f") == KL_F32);
  CHECK(dtype_of("x > i") == KL_BOOL);
}

DEVICE_TEST("a bad reduction is refused", "[reduce][refusal]") {
  const Array x(KL_F32, {2, 3});
  const Array out(KL_F32, {2});
  const auto rows = desc_of(KL_REDUCE_SUM, 2);
  check_refused(on, reducing(desc_of(0)), {x, out}, refuses("kind"));
  check_refused(on, reducing(desc_of(KL_REDUCE_SUM, 4)), {x, out}, refuses("axes"));
  check_refused(on, reducing(desc_of(KL_REDUCE_SUM, 1)), {x, out}, refuses("shape"));
  check_refused(on, reducing(desc_of(KL_REDUCE_VAR, 2, NAN)), {x, out}, refuses("correction"));
  check_refused(on, reducing(rows), {x, Array(KL_F64, {2})}, refuses("f64"));
  check_refused(on, reducing(rows), {Array(KL_C64, {2, 3}), out}, refuses("c64"));
  check_refused(on, reducing(rows), {x, x.slice(1, 0, 1)}, refuses("overlaps"));
  check_refused(on, reducing(rows), {x, Array(KL_F32, {1}).broadcast_to({2})}, refuses("itself"));
  check_refused(on, reducing(rows, "x + y", {"x", "y"}), {x, Array(KL_F32, {2}), out}, refuses("broadcast"));
  check_refused(on, reducing(rows, "x = 1", {"x"}), {x, out}, Fails(KL_BUILD_FAILED, {"assign"}));
  check_refused(on, reducing(rows, "x +", {"x"}), {x, out}, Fails(KL_BUILD_FAILED, {"column", "4"}));
  check_refused(on, reducing(rows, "x[0]", {"x"}), {x, out}, Fails(KL_UNSUPPORTED, {"subset"}));
  check_refused(on, reducing(rows, "x // 2", {"x"}), {x, out}, Fails(KL_BUILD_FAILED, {"floor_divide"}));
}

DEVICE_TEST("an expression is refused if its arrays give a shape that it cannot mean", "[reduce][refusal]") {
  const Array x(KL_F32, {3});
  const Array out(KL_F32, {});
  const auto sum = desc_of(KL_REDUCE_SUM);
  const int32_t count = 1000;
  const kl_arg n = value_arg(count, KL_I32, "n");
  check_refused(on, reducing(sum, "x", {"x", "spare"}), {x, Array(KL_F32, {2, 3}), out}, refuses("spare"));
  check_refused(on, reducing(sum, "uniform(n, i)", {}, {n}), {out}, refuses("range"));
}

}  // namespace
}  // namespace kltest::reduce_test
