#include <algorithm>
#include <cmath>
#include <string>

#include "tests/data/dtypes.h"
#include "tests/ops/matmul/reference.h"
#include "tests/support/check_op.h"

namespace kltest::matmul_test {
namespace {

Outcome call_matmul(kl_queue queue, const std::vector<kl_view>& v) {
  return attempt(kl_matmul, queue, v[0], v[1], v[2], nullptr, nullptr);
}

Array out_for(const Array& a, const Array& b) { return {dot_dtype(a.dtype), product_shape(a.shape, b.shape)}; }

void check_matmul(const Device& on, const Array& a, const Array& b, const Array& out) {
  check_op(on, call_matmul, {a, b}, {{out, reference_matmul(a, b)}});
}

void check_matmul(const Device& on, const Array& a, const Array& b) { check_matmul(on, a, b, out_for(a, b)); }

void check_shapes(const Device& on, Random& random, kl_dtype dtype, const Shape& a, const Shape& b) {
  check_matmul(on, random.filled({dtype, a}, Values::kOrdinary), random.filled({dtype, b}, Values::kOrdinary));
}

Array matrix(kl_dtype dtype, int64_t rows, int64_t cols, bool by_columns) {
  return by_columns ? Array(dtype, {cols, rows}).last_axes_swapped() : Array(dtype, {rows, cols});
}

Array all_of(kl_dtype dtype, const Shape& shape, double value) {
  return array_of(dtype, shape, std::vector(count_of(shape), value));
}

DEVICE_TEST("matmul multiplies matrices, and takes a vector as a row or a column", "[matmul]") {
  const Array a = array_of(KL_F32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const Array b = array_of(KL_F32, {3, 2}, {7, 8, 9, 10, 11, 12});
  const Array v = vector_of(KL_F32, {1, 0, -2});
  check_op(on, call_matmul, {a, b}, {{Array(KL_F32, {2, 2}), encode(KL_F32, {58, 64, 139, 154})}});
  check_op(on, call_matmul, {a, v}, {{Array(KL_F32, {2}), encode(KL_F32, {-5, -8})}});
  check_op(on, call_matmul, {v, b}, {{Array(KL_F32, {2}), encode(KL_F32, {-15, -16})}});
  check_op(on, call_matmul, {v, v}, {{Array(KL_F32, {}), encode(KL_F32, {5})}});
}

DEVICE_TEST("matmul sums in runs of 1024, by fma", "[matmul]") {
  // The first run loses its ones beside 2^24. The second keeps its own, and the third's one is a tie.
  std::vector<double> terms(2049, 1);
  terms[0] = 0x1p24;
  check_op(on, call_matmul, {vector_of(KL_F32, terms), all_of(KL_F32, {2049}, 1)},
           {{Array(KL_F32, {}), encode(KL_F32, {0x1p24 + 1024})}});
  check_op(on, call_matmul, {vector_of(KL_F32, {1, 1 + 0x1p-23}), vector_of(KL_F32, {-1, 1 - 0x1p-23})},
           {{Array(KL_F32, {}), encode(KL_F32, {-0x1p-46})}});
}

// A GPU chooses its tile by how well the results fill it, so the small GPU takes the large tiles at small sizes.
DEVICE_TEST("matmul handles each dtype in each shape of tile", "[matmul][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const kl_dtype dtype : kFloatDtypes) {
    for (const Shape& shape :
         {Shape{639, 509}, {190, 315}, {383, 317}, {95, 157}, {1021, 31}, {29, 1021}, {1021, 7}, {8, 1021}, {1021, 1}})
      check_shapes(on.only(Place::kBuffers), random, dtype, {shape[0], 35}, {35, shape[1]});
    check_shapes(on.only(Place::kBuffers), random, dtype, {300, 2, 3}, {300, 3, 2});
    check_shapes(on.only(Place::kBuffers), random, dtype, {9, 5000}, {5000, 7});
  }
}

DEVICE_TEST("matmul takes each operand by rows or by columns, aligned or not", "[matmul][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const Shape& shape : {Shape{384, 16, 640},
                             {252, 44, 636},
                             {188, 44, 316},
                             {1276, 44, 28},
                             {381, 19, 639},
                             {192, 40, 320},
                             {1024, 36, 32},
                             {1024, 68, 8}}) {
    const int64_t m = shape[0];
    const int64_t k = shape[1];
    const int64_t n = shape[2];
    for (int layout = 0; layout < 4; ++layout) {
      // Those three are for the kernels that load whole packs, which only f32 has.
      const kl_dtype dtype =
          k % 16 == 12 || random.one_in(2) ? kl_dtype{KL_F32} : kFloatDtypes.at(random.between(1, 3));
      const Array a = random.filled(matrix(dtype, m, k, layout % 2 == 1), Values::kOrdinary);
      const Array b = random.filled(matrix(dtype, k, n, layout / 2 == 1), Values::kOrdinary);
      check_matmul(on.only(Place::kBuffers), a, b, matrix(dot_dtype(dtype), m, n, random.one_in(2)));
    }
  }
}

DEVICE_TEST("matmul handles inner lengths around each step and run", "[matmul]") {
  Random random = seeded();
  for (const int64_t k : {0, 1, 7, 8, 9, 31, 32, 33, 1023, 1024, 1025, 2049}) {
    check_shapes(on, random, KL_F32, {13, k}, {k, 35});
    check_shapes(on, random, KL_F64, {33, k}, {k});
    check_shapes(on, random, KL_F16, {k}, {k, 19});
  }
  const Setting paths("gpu_paths", "small_gpu");
  check_shapes(on.only(Place::kBuffers), random, KL_F32, {127, 2051}, {2051, 129});
}

// The CPU reads such a matrix where it lies, and packs only ragged ends and steps.
DEVICE_TEST("matmul multiplies a vector by a matrix in each layout, on either side", "[matmul]") {
  Random random = seeded();
  const Device buffers = on.only(Place::kBuffers);
  for (const kl_dtype dtype : kFloatDtypes) {
    for (const Shape& shape : {Shape{3, 2100}, {16, 64}, {151, 97}, {1043, 37}, {2100, 5}}) {
      const int64_t k = shape[0];
      const int64_t n = shape[1];
      const Array v = random.filled(random.layout(dtype, {k}), Values::kOrdinary);
      for (const Array& layout :
           {matrix(dtype, k, n, false), matrix(dtype, k, n, true), Array(dtype, {k, 2 * n}).slice(1, 1, n, 2),
            Array(dtype, {k, n}).slice(0, k - 1, k, -1)}) {
        const Array m = random.filled(layout, Values::kOrdinary);
        const Array out = random.layout(dot_dtype(dtype), {n});
        if (random.one_in(2)) {
          check_matmul(buffers, v, m, out);
        } else {
          check_matmul(buffers, m.last_axes_swapped(), v, out);
        }
      }
    }
  }
}

CPU_TEST("matmul multiplies many short rows by a small matrix, on 1 and 3 threads", "[matmul][threads]") {
  Random random = seeded();
  for (const char* count : {"1", "3"}) {
    const Setting threads("threads", count);
    for (const kl_dtype dtype : {KL_F16, KL_F32, KL_F64}) {
      for (const Shape& shape : {Shape{17'001, 2, 4}, {1003, 16, 5}, {1003, 17, 8}, {25, 4, 16}}) {
        check_matmul(on.only(Place::kHost), random.filled(matrix(dtype, shape[0], shape[1], random.one_in(2))),
                     random.filled(matrix(dtype, shape[1], shape[2], random.one_in(2)), Values::kOrdinary));
      }
    }
  }
}

// Few rows give each run a lane. More get a lane each, and start with the terms before a cache line.
CPU_TEST("matmul multiplies long rows by a vector on 1 and 7 threads", "[matmul][threads]") {
  Random random = seeded();
  for (const Shape& shape :
       {Shape{1, 16 * 1024}, {3, (17 * 1024) + 5}, {2, 35 * 1024}, {9, 16'400}, {17, 3075}, {35, 1290}}) {
    for (const kl_dtype dtype : {kl_dtype{KL_F32}, kFloatDtypes.at(random.between(1, 3))}) {
      const Array layout =
          random.one_in(3) ? matrix(dtype, shape[0], shape[1], true) : Array(dtype, shape, random.between(0, 15));
      const Array m = random.filled(layout, Values::kOrdinary);
      const Array v = random.filled(random.layout(dtype, {shape[1]}), Values::kOrdinary);
      const Output out{random.layout(dot_dtype(dtype), {shape[0]}), reference_matmul(m, v)};
      for (const char* count : {"1", "7"}) {
        const Setting threads("threads", count);
        check_op(on.only(Place::kHost), call_matmul, {m, v}, {out});
      }
    }
  }
  check_shapes(on.only(Place::kHost), random, KL_F32, {2, 3, 17'000}, {2, 17'000, 1});
}

// The second run is too short to be given blocks of its own, so each tile adds it to its results.
GPU_TEST("matmul adds a later run in each shape of tile", "[matmul][real-kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const Shape& shape : {Shape{256, 640}, {255, 637}, {383, 317}, {190, 315}, {95, 157}, {1277, 31}, {1277, 7}})
    check_shapes(on.only(Place::kBuffers), random, KL_F32, {shape[0], 1028}, {1028, shape[1]});
}

DEVICE_TEST("matmul handles few results with a long inner axis", "[matmul]") {
  Random random = seeded();
  check_shapes(on, random, KL_F32, {270'003}, {270'003});
  check_shapes(on, random, KL_F64, {2, 3, 20'001}, {20'001, 2});
  check_shapes(on.only(Place::kBuffers), random, KL_BF16, {31, 9000}, {9000, 33});
}

GPU_TEST("matmul of few columns shares out few and many rows and runs", "[matmul][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kFloatDtypes) {
    for (const Shape& shape : {Shape{1, 60'001, 1},
                               {2, 9000, 1},
                               {3, 5121, 3},
                               {13, 2049, 2},
                               {70, 193, 4},
                               {33, 1024, 1},
                               {35, 18'000, 1}}) {
      const Array a = random.filled(matrix(dtype, shape[0], shape[1], random.one_in(2)), Values::kOrdinary);
      const Array b = random.filled(matrix(dtype, shape[1], shape[2], random.one_in(2)), Values::kOrdinary);
      check_matmul(on.only(Place::kBuffers), a, b);
      check_matmul(on.only(Place::kBuffers), b.last_axes_swapped(), a.last_axes_swapped());
    }
    check_shapes(on.only(Place::kBuffers), random, dtype, {3, 1, 37, 1100}, {2, 1100, 2});
  }
  // Each product underflows to -0, and so does every sum of them.
  check_matmul(on, all_of(KL_F32, {2, 50'001}, -0x1p-100), all_of(KL_F32, {50'001}, 0x1p-100));
}

GPU_TEST("matmul of few columns takes many short rows in each layout", "[matmul][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const kl_dtype dtype : kFloatDtypes) {
    for (const int64_t k : {0, 1, 4, 9, 32, 65, 384}) {
      const int64_t m = random.between(640, k < 100 ? 2000 : 700);
      const Array a = random.filled(matrix(dtype, m, k, random.one_in(3)), Values::kOrdinary);
      const Array b = random.filled(matrix(dtype, k, random.between(1, 4), random.one_in(2)), Values::kOrdinary);
      random.one_in(3) ? check_matmul(on.only(Place::kBuffers), b.last_axes_swapped(), a.last_axes_swapped())
                       : check_matmul(on.only(Place::kBuffers), a, b);
    }
    check_shapes(on.only(Place::kBuffers), random, dtype, {3, 1, 131, 40}, {2, 40, 3});
  }
}

DEVICE_TEST("matmul broadcasts batches, and takes empty ones", "[matmul]") {
  Random random = seeded();
  for (const auto& [a, b] : std::vector<std::pair<Shape, Shape>>{{{5, 7, 9}, {9, 4}},
                                                                 {{7, 9}, {5, 9, 4}},
                                                                 {{3, 1, 7, 9}, {4, 9, 5}},
                                                                 {{2, 3, 1, 9}, {9, 6}},
                                                                 {{9}, {2, 3, 9, 4}},
                                                                 {{2, 3, 4, 9}, {9}},
                                                                 {{3, 70, 33}, {3, 33, 65}},
                                                                 {{0, 7, 9}, {9, 4}},
                                                                 {{0, 9}, {9, 4}},
                                                                 {{2, 7, 9}, {9, 0}},
                                                                 {{2, 7, 0}, {2, 0, 3}}}) {
    check_shapes(on, random, KL_F32, a, b);
  }
  const Array row = random.filled({KL_F32, {1, 40}}, Values::kOrdinary);
  check_matmul(on, row.broadcast_to({30, 40}), row.last_axes_swapped().broadcast_to({40, 20}));
}

DEVICE_TEST("matmul keeps a sum of -0, and has one NaN", "[matmul][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  // Each product underflows to -0, which padding the inner axis with +0 would undo.
  for (const Shape& shape : {Shape{1, 1, 1}, {255, 3, 637}, {1000, 33, 8}, {1000, 17, 30}, {5, 2049, 9}}) {
    for (const kl_dtype dtype : {KL_F32, KL_F64}) {
      const double tiny = dtype == KL_F32 ? 0x1p-100 : 0x1p-600;
      check_op(on.only(Place::kBuffers), call_matmul,
               {all_of(dtype, {shape[0], shape[1]}, -tiny), all_of(dtype, {shape[1], shape[2]}, tiny)},
               {{Array(dtype, {shape[0], shape[2]}), all_of(dtype, {shape[0], shape[2]}, -0.0).read()}});
    }
  }
  check_matmul(on, all_of(KL_F32, {3, 5}, -0.0), all_of(KL_F32, {5, 2}, 1));
  for (const kl_dtype dtype : kFloatDtypes) {
    for (const Values values : {Values::kAnyBits, Values::kTiny, Values::kHuge})
      check_matmul(on, random.filled({dtype, {67, 5}}, values), random.filled({dtype, {5, 35}}, values));
  }
}

DEVICE_TEST("a row of a product has the same bits alone and in a batch", "[matmul]") {
  Random random = seeded();
  const Array a = random.filled({KL_F32, {70, 1500}}, Values::kOrdinary);
  const Array b = random.filled({KL_F32, {1500, 20}}, Values::kOrdinary);
  const Array all = out_for(a, b);
  require_ok(call_matmul(on.queue, {a.view(), b.view(), all.view()}));
  for (const int64_t rows : {1, 2, 20})
    check_op(on, call_matmul, {a.slice(0, 41, rows), b}, {{Array(KL_F32, {rows, 20}), all.slice(0, 41, rows).read()}});
}

DEVICE_TEST("matmul takes random shapes, offsets and strides", "[matmul]") {
  Random random = seeded();
  for (int round = 0; round < 100; ++round) {
    const kl_dtype dtype = kFloatDtypes.at(round % kFloatDtypes.size());
    const Shape batch = random.shape(random.between(0, 2), 6);
    const Shape sides = random.shape(3, 100'000);
    Shape left = random.narrowed(batch);
    Shape right = random.narrowed(batch);
    left.insert(left.end(), {sides[0], sides[1]});
    right.insert(right.end(), {sides[1], sides[2]});
    if (random.one_in(8)) (random.one_in(2) ? left : right) = Shape{sides[1]};
    const Array a = random.filled(random.layout(dtype, left), Values::kOrdinary);
    const Array b = random.filled(random.layout(dtype, right), Values::kOrdinary);
    check_matmul(on, a, b, random.layout(dot_dtype(dtype), product_shape(left, right)));
  }
}

// Small whole numbers have one product in any order and at any precision that tensor cores use.
DEVICE_TEST("a fast product is right, and has our bits unless cuBLAS ran it", "[matmul][fast]") {
  Random random = seeded();
  const auto whole = [&](Array array) {
    std::vector<double> values(array.count());
    for (double& value : values) value = static_cast<double>(random.between(1, 9));
    array.write(encode(array.dtype, values));
    return array;
  };
  const std::string name = result_of<kl_device_info>(kl_device_get_info, on.handle).name;
  const bool may_use_cublas = on.gpu && !name.starts_with("stand-in");
  const Op fast = [&](kl_queue queue, const std::vector<kl_view>& v) {
    kl_product product = sized(kl_product{.flags = KL_PRODUCT_FAST, .by_cublas = 7});
    Outcome outcome = attempt(kl_matmul, queue, v[0], v[1], v[2], &product, nullptr);
    CHECK((product.by_cublas == 0 || (product.by_cublas == 1 && may_use_cublas)));
    return outcome;
  };
  for (const kl_dtype dtype : kFloatDtypes) {
    for (int layout = 0; layout < 8; ++layout) {
      const Array a = whole(matrix(dtype, 33, 40, (layout & 1) != 0));
      const Array b = whole(matrix(dtype, 40, 21, (layout & 2) != 0));
      check_op(on, fast, {a, b}, {{matrix(dot_dtype(dtype), 33, 21, (layout & 4) != 0), reference_matmul(a, b)}});
    }
    for (const auto& [left, right] : std::vector<std::pair<Shape, Shape>>{
             {{3, 5, 9}, {3, 9, 4}}, {{2, 1, 5, 9}, {3, 9, 4}}, {{9}, {9, 4}}, {{5, 9}, {9}}, {{5, 0}, {0, 4}}}) {
      const Array a = whole(random.layout(dtype, left));
      const Array b = whole(random.layout(dtype, right));
      check_op(on, fast, {a, b}, {{out_for(a, b), reference_matmul(a, b)}});
    }
  }
  if (may_use_cublas) return;
  const Array a = random.filled({KL_F32, {20, 1100}}, Values::kOrdinary);
  check_op(on, fast, {a, a.last_axes_swapped()},
           {{Array(KL_F32, {20, 20}), reference_matmul(a, a.last_axes_swapped())}});
}

DEVICE_TEST("matmul refuses operands that do not fit together, or that overlap", "[matmul][refusal]") {
  const Array a(KL_F32, {2, 3});
  const Array b(KL_F32, {3, 4});
  const Array out(KL_F32, {2, 4});
  const Array square(KL_F32, {3, 3});
  check_refused(on, call_matmul, {a, {KL_F32, {5, 4}}, out}, Fails(KL_INVALID_ARGUMENT, {"(2, 3)", "(5, 4)"}));
  check_refused(on, call_matmul, {a, b, {KL_F32, {4, 2}}}, Fails(KL_INVALID_ARGUMENT, {"out", "(4, 2)"}));
  check_refused(on, call_matmul, {a, b, {KL_F32, {2}}}, refuses("out"));
  check_refused(on, call_matmul, {{KL_F32, {5, 2, 3}}, {KL_F32, {6, 3, 4}}, {KL_F32, {5, 2, 4}}}, refuses("(6, 3, 4)"));
  check_refused(on, call_matmul, {{KL_F32, {5, 2, 3}}, b, out}, refuses("out"));
  check_refused(on, call_matmul, {{KL_F32, {}}, b, out}, refuses("a"));
  check_refused(on, call_matmul, {a, {KL_F64, {3, 4}}, out}, refuses("b"));
  check_refused(on, call_matmul, {{KL_I32, {2, 3}}, {KL_I32, {3, 4}}, {KL_I32, {2, 4}}}, refuses("a"));
  check_refused(on, call_matmul, {{KL_F16, {2, 3}}, {KL_F16, {3, 4}}, {KL_F16, {2, 4}}}, refuses("out"));
  check_refused(on, call_matmul, {square, {KL_F32, {3, 3}}, square}, refuses("out"));
  check_refused(on, call_matmul, {a, b, out.slice(0, 0, 1).broadcast_to({2, 4})}, refuses("out"));
  kl_product unknown = sized(kl_product{.flags = 2});
  CHECK_THAT(attempt(kl_matmul, on.queue, a.view(), b.view(), out.view(), &unknown, nullptr), refuses("product.flags"));
}

}  // namespace
}  // namespace kltest::matmul_test
