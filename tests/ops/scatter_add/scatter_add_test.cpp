#include <cmath>
#include <string>

#include "tests/data/dtypes.h"
#include "tests/ops/scatter_add/reference.h"
#include "tests/support/check_op.h"

namespace kltest::scatter_add_test {
namespace {

Outcome call_scatter_add(kl_queue queue, const std::vector<kl_view>& v) {
  return attempt(kl_scatter_add, queue, v[2], v[0], v[1], nullptr);
}

void check_scatter_add(const Device& on, const Array& out, const Array& indices, const Array& values) {
  check_op(on, call_scatter_add, {indices, values}, {{out, reference_scatter_add(out, indices, values)}});
}

void check_shapes(const Device& on, Random& random, kl_dtype dtype, Shape shape, int64_t count, Values values) {
  const Array out = random.filled({dtype, shape}, values);
  const Array indices = with_integers({KL_I64, {count}}, random, -shape[0], shape[0] - 1);
  shape[0] = count;
  check_scatter_add(on, out, indices, random.filled({dtype, shape}, values));
}

// The terms land on one element, alone and then spread among thousands of zeros. A GPU adds them by atomics in its own
// memory, and sorts them for pinned memory.
void check_sum(const Device& on, kl_dtype dtype, double old, const std::vector<double>& terms, double sum) {
  Device both = on.only(Place::kBuffers);
  if (on.gpu) both.places.push_back(Place::kPinned);
  for (const size_t gap : {1, 1100}) {
    std::vector<double> spread(terms.size() * gap);
    for (size_t i = 0; i < terms.size(); ++i) spread[i * gap] = terms[i];
    check_op(both, call_scatter_add,
             {vector_of(KL_U8, std::vector<double>(spread.size(), 1)), vector_of(dtype, spread)},
             {{vector_of(dtype, {-0.0, old}), encode(dtype, {-0.0, sum})}});
  }
}

DEVICE_TEST("scatter_add adds rows, and counts negative indices from the end", "[scatter-add]") {
  check_op(on, call_scatter_add, {vector_of(KL_I32, {2, 0, -1}), array_of(KL_F32, {3, 2}, {1, 2, 3, 4, 5, 6})},
           {{array_of(KL_F32, {3, 2}, {10, 20, 30, 40, 50, 60}), encode(KL_F32, {13, 24, 30, 40, 56, 68})}});
  check_op(on, call_scatter_add, {vector_of(KL_I64, {1, 1, 1}), array_of(KL_U8, {}, {100})},
           {{vector_of(KL_U8, {7, 7}), encode(KL_U8, {7, 51})}});
}

// A GPU takes longer chunks from 2^26 values on.
GPU_TEST("scatter_add sums tens of millions of values", "[scatter-add][real-kernels]") {
  Random random = seeded();
  constexpr int64_t kCount = (1 << 20) + 3;
  const Array indices = with_integers({KL_I32, {kCount}}, random, 0, 4999);
  const Array row = random.filled({KL_U32, {64}}, Values::kOrdinary);
  check_scatter_add(on.only(Place::kBuffers), random.filled({KL_U32, {5000, 64}}, Values::kOrdinary), indices, row);
}

DEVICE_TEST("scatter_add rounds the exact sum once", "[scatter-add][kernels]") {
  for (const kl_dtype dtype : kFloatDtypes) {
    const FloatFormat format = format_of(dtype);
    const double big = std::ldexp(1.0, format.precision);
    const double least = std::ldexp(1.0, format.min_exponent);
    const double top = std::ldexp(1.0, format.max_exponent);
    const double last_place = std::ldexp(top, 1 - format.precision);
    const double largest = (top - last_place) + top;
    check_sum(on, dtype, big, {1, 1}, big + 2);
    check_sum(on, dtype, big, {1}, big);
    check_sum(on, dtype, big + 2, {1}, big + 4);
    check_sum(on, dtype, big, {1, least}, big + 2);
    check_sum(on, dtype, big + 2, {1, -least}, big + 2);
    check_sum(on, dtype, -big, {-least, -1}, -big - 2);
    check_sum(on, dtype, least, {top, 1, -top, -1}, least);
    check_sum(on, dtype, 1, {top, -1, -top}, 0.0);
    check_sum(on, dtype, -0.0, {-0.0}, 0.0);
    check_sum(on, dtype, largest, {largest, largest, -largest, -largest}, largest);
    check_sum(on, dtype, largest, {last_place / 2}, HUGE_VAL);
    check_sum(on, dtype, largest, {last_place / 2, -least}, largest);
    check_sum(on, dtype, -largest, {-largest}, -HUGE_VAL);
    check_sum(on, dtype, largest, {largest, -HUGE_VAL}, -HUGE_VAL);
    check_sum(on, dtype, HUGE_VAL, {1, -HUGE_VAL}, NAN);
    check_sum(on, dtype, 1, {NAN, 2}, NAN);
  }
}

DEVICE_TEST("scatter_add handles each dtype, with few and many values for each row", "[scatter-add][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kRealDtypes) {
    if (dtype == KL_BOOL) continue;
    check_shapes(on, random, dtype, {90, 3}, 60, Values::kAnyBits);
    check_shapes(on, random, dtype, {9}, 5000, Values::kOrdinary);
  }
  for (const kl_dtype dtype : kIntegerDtypes) {
    check_scatter_add(on, random.filled({KL_I32, {300}}), with_integers({dtype, {500}}, random, -300, 299),
                      random.filled({KL_I32, {500}}));
  }
}

DEVICE_TEST("scatter_add is exact for values of any size, and for those that cancel", "[scatter-add]") {
  Random random = seeded();
  for (const kl_dtype dtype : kFloatDtypes) {
    for (const Values values : {Values::kIntegers, Values::kWide, Values::kTiny}) {
      check_shapes(on, random, dtype, {40, 5}, 700, values);
      std::vector<double> terms = decode(dtype, random.elements(dtype, 1500, values));
      for (const int64_t i : random.permutation(1499)) terms.push_back(-terms[i]);
      check_scatter_add(on, random.filled({dtype, {2}}, Values::kTiny), array_of(KL_I32, {1}, {0}).broadcast_to({2999}),
                        vector_of(dtype, terms));
    }
  }
}

DEVICE_TEST("scatter_add handles counts around each chunk and level, and one hot row", "[scatter-add]") {
  Random random = seeded();
  for (const int64_t count : {0, 1, 63, 64, 65, 128, 129, 2048, 2049, 4097}) {
    for (const int64_t rows : {1, 3, 256, 257}) check_shapes(on, random, KL_F32, {rows, 2}, count, Values::kOrdinary);
  }
  check_shapes(on, random, KL_F32, {3, 0}, 5, Values::kOrdinary);
  check_scatter_add(on, {KL_F32, {0, 3}}, {KL_I64, {0}}, {KL_F32, {0, 3}});
  const Device buffers = on.only(Place::kBuffers);
  check_shapes(buffers, random, KL_F32, {1}, 150'001, Values::kOrdinary);
  check_shapes(buffers, random, KL_F64, {70'000}, 30'000, Values::kOrdinary);
  for (const int64_t count : {7, 128, 200}) check_shapes(buffers, random, KL_F32, {3, 1030}, count, Values::kOrdinary);
  std::vector<int64_t> mostly_one(100'000);
  for (int64_t& index : mostly_one) index = random.one_in(50) ? random.between(0, 999) : 500;
  check_scatter_add(buffers, random.filled({KL_F64, {1000}}), with_integers({KL_I32, {100'000}}, mostly_one),
                    random.filled({KL_F64, {100'000}}, Values::kOrdinary));
}

// A GPU sums up to 512 rows in one pass if they are long enough, and deals the rows of the output among its blocks.
DEVICE_TEST("scatter_add adds a few hundred long rows", "[scatter-add]") {
  Random random = seeded();
  constexpr int64_t kCount = 131;
  Device best = on.only(Place::kBuffers);
  best.simd_targets.resize(1);
  for (const int64_t rows : {1, 50}) check_shapes(best, random, KL_F32, {rows, 24 * kCount}, kCount, Values::kOrdinary);
}

// The threads share out the values, the rows of the output, or both.
CPU_TEST("scatter_add adds to many narrow rows on 3 and 16 threads", "[scatter-add][threads]") {
  Random random = seeded();
  for (const char* count : {"3", "16"}) {
    const Setting threads("threads", count);
    check_shapes(on.only(Place::kHost), random, KL_F64, {20'011}, 30'001, Values::kOrdinary);
    check_shapes(on.only(Place::kHost), random, KL_F32, {9001}, 120'003, Values::kOrdinary);
    check_shapes(on.only(Place::kHost), random, KL_I16, {5003, 3}, 70'001, Values::kAnyBits);
    check_shapes(on.only(Place::kHost), random, KL_U32, {50'021}, 9001, Values::kAnyBits);
    check_shapes(on.only(Place::kHost), random, KL_I64, {5, 0}, 7, Values::kAnyBits);
  }
}

DEVICE_TEST("scatter_add takes random shapes, broadcasts, offsets and strides", "[scatter-add]") {
  Random random = seeded();
  for (int round = 0; round < 96; ++round) {
    const kl_dtype dtype = kRealDtypes.at(round % (kRealDtypes.size() - 1));
    const Values values = random.pick({Values::kOrdinary, Values::kIntegers, Values::kWide, Values::kAnyBits});
    Shape shape = random.shape(random.between(1, 4), 2000);
    const Array out = random.filled(random.layout(dtype, shape), values);
    shape[0] = random.up_to(10'000 * shape[0] / out.count());
    const Array indices = with_integers(random.layout(kIntegerDtypes.at(random.between(0, 7)), {shape[0]}), random,
                                        -out.shape[0], out.shape[0] - 1);
    check_scatter_add(on, out, indices, random.filled(random.layout(dtype, random.narrowed(shape)), values));
  }
}

// On a GPU the kernels are queued before the answer is known. These take one pass, atomics, and a sort.
DEVICE_TEST("scatter_add writes nothing if its last index is out of range", "[scatter-add][refusal][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_F32, KL_F64, KL_I32, KL_I16}) {
    for (const int64_t count : {5, 5000}) {
      std::vector<int64_t> wanted(count, 2);
      wanted.back() = 7;
      check_refused(on, call_scatter_add,
                    {with_integers({KL_I64, {count}}, wanted), random.filled({dtype, {count, 3}}, Values::kOrdinary),
                     random.filled({dtype, {7, 3}}, Values::kOrdinary)},
                    Fails(KL_INVALID_ARGUMENT, {"indices", std::to_string(count - 1)}));
    }
  }
}

DEVICE_TEST("scatter_add refuses an index out of range, and operands that do not fit", "[scatter-add][refusal]") {
  const Array out = seeded().filled({KL_I64, {4, 3}});
  const Array indices = vector_of(KL_I64, {0, 1});
  const Array values(KL_I64, {2, 3});
  check_refused(on, call_scatter_add, {vector_of(KL_I32, {0, 9}), values, out},
                Fails(KL_INVALID_ARGUMENT, {"indices", "9"}));
  check_refused(on, call_scatter_add, {vector_of(KL_I64, {-5, 0}), values, out}, refuses("-5"));
  check_refused(on, call_scatter_add, {indices, values, {KL_I64, {0, 3}}}, refuses("indices"));
  check_refused(on, call_scatter_add, {vector_of(KL_F32, {0, 1}), values, out}, refuses("indices"));
  check_refused(on, call_scatter_add, {indices.broadcast_to({1, 2}), values, out}, refuses("indices"));
  check_refused(on, call_scatter_add, {indices, {KL_I32, {2, 3}}, out}, refuses("values"));
  check_refused(on, call_scatter_add, {indices, {KL_I64, {3, 3}}, out},
                Fails(KL_INVALID_ARGUMENT, {"values", "(3, 3)"}));
  check_refused(on, call_scatter_add, {indices, {KL_BOOL, {2}}, {KL_BOOL, {4}}}, refuses("out"));
  check_refused(on, call_scatter_add, {indices, {KL_I64, {}}, {KL_I64, {}}}, refuses("out"));
  check_refused(on, call_scatter_add, {indices, out.slice(0, 0, 2), out}, refuses("out"));
  check_refused(on, call_scatter_add, {indices, {KL_I64, {2}}, indices}, refuses("out"));
  check_refused(on, call_scatter_add, {indices, values, out.slice(0, 0, 1).broadcast_to({4, 3})}, refuses("out"));
}

}  // namespace
}  // namespace kltest::scatter_add_test
