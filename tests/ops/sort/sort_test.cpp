#include <cmath>
#include <numeric>

#include "tests/data/dtypes.h"
#include "tests/ops/sort/reference.h"
#include "tests/support/check_op.h"

namespace kltest::sort_test {
namespace {

enum class Wanted : uint8_t { kBoth, kValues, kIndices };

kl_sort_desc along(int64_t axis, bool descending = false) {
  return sized(
      kl_sort_desc{.flags = descending ? uint32_t{KL_SORT_DESCENDING} : 0, .axis = static_cast<int32_t>(axis)});
}

Op call_sort(kl_sort_desc desc, Wanted wanted = Wanted::kBoth) {
  return [=](kl_queue queue, const std::vector<kl_view>& v) {
    return attempt(kl_sort, queue, desc, v[0], wanted == Wanted::kIndices ? nullptr : &v[1],
                   wanted == Wanted::kValues ? nullptr : &v.back(), nullptr);
  };
}

void check_sort(const Device& on, kl_sort_desc desc, Wanted wanted, const Array& x, const Array& values,
                const Array& indices) {
  CAPTURE(desc.axis, desc.flags, wanted);
  const Sorted sorted = reference_sort(x, (desc.axis + std::ssize(x.shape)) % std::ssize(x.shape), desc.flags != 0);
  std::vector<Output> outputs;
  if (wanted != Wanted::kIndices) outputs.push_back({values, sorted.values});
  if (wanted != Wanted::kValues) outputs.push_back({indices, sorted.indices});
  check_op(on, call_sort(desc, wanted), {x}, outputs);
}

void check_sort(const Device& on, const Array& x, bool descending, Wanted wanted = Wanted::kBoth) {
  check_sort(on, along(-1, descending), wanted, x, {x.dtype, x.shape}, {KL_I64, x.shape});
}

// For the larger cases, which need not run in every place and on every vector target.
Device once(const Device& on) {
  Device one = on.only(Place::kBuffers);
  one.simd_targets.resize(1);
  return one;
}

DEVICE_TEST("sort is stable, takes -0 for +0, and puts NaN last in both directions", "[sort]") {
  const Array x = vector_of(KL_F32, {NAN, 0.0, 2, -HUGE_VAL, -0.0, 2, HUGE_VAL, 0.0});
  check_op(on, call_sort(along(0)), {x},
           {{Array(KL_F32, {8}), encode(KL_F32, {-HUGE_VAL, 0.0, -0.0, 0.0, 2, 2, HUGE_VAL, NAN})},
            {Array(KL_I64, {8}), encode(KL_I64, {3, 1, 4, 7, 2, 5, 6, 0})}});
  check_op(on, call_sort(along(0, true)), {x},
           {{Array(KL_F32, {8}), encode(KL_F32, {HUGE_VAL, 2, 2, 0.0, -0.0, 0.0, -HUGE_VAL, NAN})},
            {Array(KL_I64, {8}), encode(KL_I64, {6, 2, 5, 1, 4, 7, 3, 0})}});
}

DEVICE_TEST("sort keeps the bits and the order of zeros and of NaNs, with or without indices", "[sort]") {
  Random random = seeded();
  for (const int64_t n : {20, 700, 3000, 70'001}) {
    std::vector<uint32_t> bits(n);
    for (uint32_t& word : bits) word = random.pick({0U, 0x80000000U, 0x7FC00000U, 0xFFC00001U, 0x7F800001U, ~0U, 1U});
    const Array x(KL_F32, {n});
    x.write(bytes_of(bits));
    for (const Wanted wanted : {Wanted::kBoth, Wanted::kValues}) check_sort(once(on), x, random.one_in(2), wanted);
  }
}

DEVICE_TEST("sort handles each dtype in each length of row", "[sort][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kRealDtypes) {
    for (const Shape& shape : {Shape{41, 13}, {7, 100}, {2, 3000}, {9001}})
      check_sort(once(on), random.filled({dtype, shape}), random.one_in(2));
  }
}

DEVICE_TEST("sort handles rows around each length at which its method changes", "[sort]") {
  Random random = seeded();
  for (const int64_t n : {0, 1, 2, 16, 17, 32, 33, 48, 49, 255, 256, 257, 1024, 1025, 2048, 2049, 4096, 4097, 8193}) {
    const Array x = with_ties({KL_F32, {3, n}}, random, 1 + (n / 3));
    for (const Wanted wanted : {Wanted::kBoth, Wanted::kValues, Wanted::kIndices})
      check_sort(once(on), x, random.one_in(2), wanted);
  }
  for (const int64_t n : {96, 97}) check_sort(once(on), with_ties({KL_F64, {3, n}}, random, n / 3), false);
  check_sort(on, {KL_F32, {0, 5}}, false);
}

// The CPU sorts a vector of such rows at once, by a network that differs with each length.
CPU_TEST("sort handles groups of short rows of every length", "[sort]") {
  Random random = seeded();
  Shape lengths(70);
  std::iota(lengths.begin(), lengths.end(), 1);
  lengths.insert(lengths.end(), {127, 129, 256, 257, 1000, 2048, 2049});
  for (const int64_t n : lengths) {
    const kl_dtype dtype = random.pick<kl_dtype>({KL_BOOL, KL_I8, KL_F16, KL_U32, KL_F32, KL_I64, KL_F64});
    const Array x = random.layout(dtype, {random.between(4, 19), n});
    check_sort(on.only(Place::kHost), random.one_in(2) ? random.filled(x) : with_ties(x, random, 1 + (n / 3)),
               random.one_in(2));
  }
}

CPU_TEST("sort tells apart close 64-bit keys beside distant ones, in short rows", "[sort]") {
  Random random = seeded();
  std::vector<double> keys(450);
  for (double& key : keys)
    key = random.one_in(40) ? -1e300 : 1 + (0x1p-52 * static_cast<double>(random.between(0, 99)));
  for (const bool descending : {false, true}) check_sort(on, array_of(KL_F64, {9, 50}, keys), descending);
}

// On the small GPU these rows share tiles, have a block each, or have several tiles for each block.
DEVICE_TEST("sort handles many rows, and long ones", "[sort][kernels]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const Shape& shape : {Shape{30'001, 1}, {20'001, 3}, {1001, 48}, {2001, 49}, {101, 1000}, {35, 4100}, {150'001}})
    check_sort(once(on), with_ties({KL_F32, shape}, random, 5000), random.one_in(2));
}

DEVICE_TEST("sort handles keys that are sorted, reversed, equal or alike in most bits", "[sort]") {
  constexpr int64_t kLength = 140'003;
  Random random = seeded();
  std::vector<int64_t> counting(kLength);
  std::iota(counting.begin(), counting.end(), -1000);
  const Array rising = with_integers({KL_I32, {kLength}}, counting);
  for (const Array& x :
       {rising, rising.slice(0, kLength - 1, kLength, -1), rising.slice(0, 0, 1).broadcast_to({kLength}),
        with_integers({KL_I64, {kLength}}, random, INT64_MAX - 999, INT64_MAX),
        with_ties({KL_F64, {kLength}}, random, 2), random.filled({KL_F32, {kLength}}, Values::kOrdinary)})
    check_sort(once(on), x, random.one_in(2), random.pick({Wanted::kBoth, Wanted::kValues, Wanted::kIndices}));
}

CPU_TEST("long columns are sorted in bands, whichever of them are in order already", "[sort]") {
  Random random = seeded();
  const Setting threads("threads", "2");
  for (const kl_dtype dtype : {KL_U8, KL_I16, KL_F32, KL_I64}) {
    const Shape shape = {2, 2100, random.between(33, 50)};
    const Array x = with_ties({dtype, shape}, random, 300);
    for (const int64_t column : {0, 5, 6, 32}) {
      const Array ordered = x.slice(2, column, 1);
      ordered.write(reference_sort(ordered, 1, false).values);
    }
    const Array turned = Array(dtype, {2, shape[2], shape[1]}).last_axes_swapped();
    turned.write(x.read());
    for (const Wanted wanted : {Wanted::kBoth, Wanted::kValues, Wanted::kIndices})
      check_sort(once(on), along(1), wanted, random.pick({x, turned}), {dtype, shape}, {KL_I64, shape});
    check_sort(once(on), along(1), Wanted::kBoth, x, x, {KL_I64, shape});
  }
}

CPU_TEST("a long row of bytes is sorted by all threads, and so is one with only its end out of order", "[sort]") {
  Random random = seeded();
  const Setting threads("threads", "3");
  for (const kl_dtype dtype : {KL_U8, KL_I8, KL_BOOL}) {
    for (const Wanted wanted : {Wanted::kBoth, Wanted::kValues, Wanted::kIndices})
      check_sort(once(on), random.filled({dtype, {100'003}, {random.pick({1, -2})}, 0}), random.one_in(2), wanted);
  }
  std::vector<int64_t> rising(131'074, 5);
  rising.back() = 4;
  check_sort(once(on), with_integers({KL_U8, {std::ssize(rising)}}, rising), false);
}

DEVICE_TEST("sort works in place", "[sort][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_U8, KL_F16, KL_F32, KL_I64}) {
    for (const Shape& shape : {Shape{50, 7}, {3, 500}, {2, 9000}}) {
      const Array x = random.filled(random.layout(dtype, shape));
      check_sort(on, along(1, random.one_in(2)), random.pick({Wanted::kBoth, Wanted::kValues}), x, x, {KL_I64, shape});
    }
  }
}

DEVICE_TEST("sort takes random shapes, axes, offsets and strides", "[sort]") {
  Random random = seeded();
  for (int round = 0; round < 130; ++round) {
    const kl_dtype dtype = kRealDtypes.at(round % kRealDtypes.size());
    const int64_t axes = random.between(1, 4);
    const Shape shape = random.shape(axes, 12'000);
    const Array x = with_ties(random.layout(dtype, shape), random, random.up_to(10'000));
    check_sort(on, along(random.between(-axes, axes - 1), random.one_in(2)),
               random.pick({Wanted::kBoth, Wanted::kValues, Wanted::kIndices}), x, random.layout(dtype, shape),
               random.layout(KL_I64, shape));
  }
}

DEVICE_TEST("sort refuses operands that do not fit together, or that overlap", "[sort][refusal]") {
  const Array x = seeded().filled({KL_I64, {3, 3}});
  const Array values(KL_I64, {3, 3});
  const Array indices(KL_I64, {3, 3});
  const Op sort = call_sort(along(0));
  check_refused(on, call_sort(along(2)), {x, values, indices}, refuses("axis"));
  check_refused(on, call_sort(along(-3)), {x, values, indices}, refuses("axis"));
  check_refused(on, call_sort(sized(kl_sort_desc{.flags = 2})), {x, values, indices}, refuses("desc.flags"));
  check_refused(on, sort, {{KL_I64, {}}, {KL_I64, {}}, {KL_I64, {}}}, refuses("axis"));
  check_refused(on, sort, {{KL_C64, {3, 3}}, {KL_C64, {3, 3}}, indices}, refuses("x"));
  check_refused(on, sort, {x, {KL_F64, {3, 3}}, indices}, refuses("values"));
  check_refused(on, sort, {x, {KL_I64, {3, 4}}, indices}, refuses("values"));
  check_refused(on, sort, {x, values, {KL_I32, {3, 3}}}, refuses("indices"));
  check_refused(on, sort, {x, values, {KL_I64, {9}}}, refuses("indices"));
  check_refused(on, sort, {x, x.last_axes_swapped(), indices}, refuses("values"));
  check_refused(on, sort, {x, values, x}, refuses("indices"));
  check_refused(on, sort, {x, values, values}, refuses("indices"));
  CHECK_THAT(attempt(kl_sort, on.queue, along(0), x.view(), nullptr, nullptr, nullptr), refuses("NULL"));
  CHECK_THAT(attempt(kl_sort, on.queue, nullptr, x.view(), values.view(), nullptr, nullptr), refuses("desc"));
}

}  // namespace
}  // namespace kltest::sort_test
