#include <string>

#include "tests/data/dtypes.h"
#include "tests/ops/take/reference.h"
#include "tests/support/cancelling.h"
#include "tests/support/check_op.h"
#include "tests/support/waiting.h"

namespace kltest::take_test {
namespace {

Op call_take(int64_t axis) {
  return [=](kl_queue queue, const std::vector<kl_view>& v) {
    return attempt(kl_take, queue, v[0], v[1], static_cast<int32_t>(axis), v[2], nullptr);
  };
}

void check_take(const Device& on, const Array& x, const Array& indices, int64_t axis) {
  check_op(on, call_take(axis), {x, indices},
           {{Array(x.dtype, taken_shape(x.shape, indices.shape, axis)), reference_take(x, indices, axis)}});
}

DEVICE_TEST("take picks slices, and counts negative indices and axes from the end", "[take]") {
  const Array x = array_of(KL_F32, {2, 3}, {1, 2, 3, 4, 5, 6});
  check_op(on, call_take(0), {x, vector_of(KL_I64, {1, -2, -1})},
           {{Array(KL_F32, {3, 3}), encode(KL_F32, {4, 5, 6, 1, 2, 3, 4, 5, 6})}});
  check_op(on, call_take(-1), {x, array_of(KL_I32, {2, 1}, {-3, 2})},
           {{Array(KL_F32, {2, 2, 1}), encode(KL_F32, {1, 3, 4, 6})}});
  check_op(on, call_take(1), {x, array_of(KL_U8, {}, {1})}, {{Array(KL_F32, {2}), encode(KL_F32, {2, 5})}});
}

DEVICE_TEST("take handles each size of element and of row, and each dtype of index", "[take][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kSizedDtypes) {
    for (const int64_t cols : {1, 2, 3, 4, 8, 48, 1027})
      check_take(on, random.filled({dtype, {20, cols}}), with_integers({KL_I64, {33}}, random, -20, 19), 0);
    check_take(on, random.filled({dtype, {20, 1}}).broadcast_to({20, 301}),
               with_integers({KL_I64, {9}}, random, -20, 19), 0);
  }
  const Array x = random.filled({KL_F32, {70'000}});
  for (const kl_dtype dtype : kIntegerDtypes)
    check_take(on, x, with_integers({dtype, {20'001}, 1}, random, -70'000, 69'999), 0);
}

DEVICE_TEST("take handles complex elements that are aligned only to their halves", "[take][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_C64, KL_C128}) {
    for (const int shifted : {1, 2, 3}) {
      Array x(dtype, {9, 4});
      Array out(dtype, {30, 4});
      x.offset += (shifted & 1) * element_size(dtype) / 2;
      out.offset += (shifted >> 1) * element_size(dtype) / 2;
      const Array indices = with_integers({KL_I32, {30}}, random, -9, 8);
      random.filled(x);
      check_op(on, call_take(0), {x, indices}, {{out, reference_take(x, indices, 0)}});
    }
  }
}

GPU_TEST("take goes through a large column-major array in bands", "[take]") {
  Random random = seeded();
  const Setting paths("gpu_paths", "small_gpu");
  for (const Array& turned : {Array(KL_I64, {43, 4001}), Array(KL_F32, {3, 101, 1201}), Array(KL_C128, {900, 101})}) {
    const Array x = random.filled(turned.last_axes_swapped());
    const int64_t axis = std::ssize(x.shape) - 2, extent = x.shape[axis];
    check_take(on.only(Place::kBuffers), x, with_integers({KL_I64, {extent}}, random, -extent, extent - 1), axis);
  }
}

CPU_TEST("take turns large arrays whose slices are interleaved, and picks from short rows", "[take]") {
  Random random = seeded();
  const Setting threads("threads", "3");
  const auto check = [&](const Array& x, const Shape& wanted, int64_t axis) {
    check_take(on.only(Place::kHost), random.filled(x),
               with_integers({KL_I64, wanted}, random, -x.shape[axis], x.shape[axis] - 1), axis);
  };
  check(Array(KL_F32, {701, 1100}).last_axes_swapped(), {3, 400}, 0);
  check(Array(KL_F64, {20, 5000}).last_axes_swapped(), {4999}, 0);
  check(Array(KL_U16, {300, 9, 201}).last_axes_swapped(), {2, 1, 100}, 1);
  for (const int64_t cols : {2, 7, 8, 1500}) check({KL_F32, {60'000 / cols, cols}}, {cols}, 1);
}

DEVICE_TEST("take handles empty arrays", "[take]") {
  check_take(on, {KL_F32, {4, 3}}, {KL_I64, {0}}, 0);
  check_take(on, {KL_F32, {0, 3}}, {KL_I64, {2, 0}}, 0);
  check_take(on, {KL_F32, {4, 0}}, vector_of(KL_I64, {3, -4}), 0);
}

DEVICE_TEST("take takes random shapes, axes, offsets and strides", "[take]") {
  Random random = seeded();
  for (int round = 0; round < 150; ++round) {
    const kl_dtype dtype = kSizedDtypes.at(round % kSizedDtypes.size());
    const int64_t axes = random.between(1, 4);
    const int64_t axis = random.between(0, axes - 1);
    const Array x = random.filled(random.layout(dtype, random.shape(axes, 3000)));
    const int64_t extent = x.shape[axis];
    const Shape wanted = random.shape(random.between(0, 3), 20'000 * extent / x.count());
    const Array indices = with_integers(random.layout(kIntegerDtypes.at(round % kIntegerDtypes.size()), wanted), random,
                                        -extent, extent - 1);
    check_op(on, call_take(random.one_in(2) ? axis : axis - axes), {x, indices},
             {{random.layout(dtype, taken_shape(x.shape, wanted, axis)), reference_take(x, indices, axis)}});
  }
}

DEVICE_TEST("take names the first index that is out of range, and writes nothing", "[take][refusal][kernels]") {
  const Array x = seeded().filled({KL_F32, {100}});
  const auto refused = [&](kl_dtype dtype, int64_t n, int64_t at, int64_t index, const std::string& named) {
    std::vector<int64_t> wanted(n, 99);
    wanted.back() = 127;
    wanted[at] = index;
    const Array forwards = with_integers({dtype, {n}}, wanted);
    const Array strided = with_integers({dtype, {n}, {-2}, 0}, wanted);
    for (const Array& indices : {forwards, strided}) {
      check_refused(on, call_take(0), {x, indices, {KL_F32, {n}}},
                    Fails(KL_INVALID_ARGUMENT, {"indices", named, std::to_string(at)}));
    }
  };
  for (const kl_dtype dtype : kIntegerDtypes) {
    refused(dtype, 1, 0, 100, "100");
    refused(dtype, 40'003, 20'001, 101, "101");
    if (is_signed_integer(dtype)) refused(dtype, 77, 76, -101, "-101");
  }
  refused(KL_U8, 9, 2, -1, "255");
  refused(KL_U32, 9, 2, -1, "4294967295");
  refused(KL_U64, 9, 2, -1, "18446744073709551615");
  refused(KL_I64, 9, 2, INT64_MIN, "-9223372036854775808");
  refused(KL_I64, 9, 2, int64_t{1} << 32, "4294967296");
  check_refused(on, call_take(0), {{KL_F32, {0}}, vector_of(KL_I64, {0}), {KL_F32, {1}}}, refuses("indices"));
  check_refused(on, call_take(0), {{KL_F32, {4, 0}}, vector_of(KL_I64, {4}), {KL_F32, {1, 0}}}, refuses("indices"));
}

DEVICE_TEST("take checks indices that earlier work on its queue writes", "[take]") {
  const Handle queue = new_queue(on);
  const Handle x = upload(on, encode(KL_F32, {5, 6, 7}));
  const Handle indices = upload(on, encode(KL_I64, {-2, 1}));
  const Handle out = new_buffer(on, 8);
  const kl_view wanted = buffer_view(indices, KL_I64, {2});
  const auto take_doubled = [&] {
    must(kl_add, queue, wanted, wanted, wanted, nullptr);
    return call_take(0)(queue, {buffer_view(x, KL_F32, {3}), wanted, buffer_view(out, KL_F32, {2})});
  };
  CHECK_THAT(take_doubled(), refuses("-4"));
  must(kl_copy, queue, vector_of(KL_I64, {-1, 1}).view(), wanted, nullptr);
  require_ok(take_doubled());
  CHECK(download(out, queue) == encode(KL_F32, {6, 7}));
}

GPU_TEST("the output of a cancelled take keeps that error through a refusal", "[take][cancel]") {
  const Handle queue = new_queue(on);
  const Handle x = upload(on, encode(KL_F32, {5, 6, 7}));
  const Handle indices = upload(on, encode(KL_I64, {2}));
  const Handle out = new_buffer(on, 4);
  const kl_view source = buffer_view(x, KL_F32, {3});
  const kl_view first = buffer_view(indices, KL_I64, {1});
  const kl_view result = buffer_view(out, KL_F32, {1});
  const Array home(KL_F32, {1});
  const Handle busy = new_buffer(on, kSlowBytes);
  for (int i = 0; i < 20; ++i) queue_slow_work(queue, busy);
  if (Token::impatient().call(kl_take, queue, source, first, 0, result, nullptr).status == KL_CANCELLED) {
    CHECK_THAT(call_take(0)(queue, {buffer_view(x, KL_F32, {2}), first, result}), refuses("indices"));
    CHECK_THAT(attempt(kl_copy, queue, result, home.view(), nullptr), Fails(KL_CANCELLED, {"take"}));
  }
  require_ok(call_take(0)(queue, {source, first, result}));
  CHECK(download(out, queue) == encode(KL_F32, {7}));
}

DEVICE_TEST("take refuses operands that do not fit together, or that overlap", "[take][refusal]") {
  const Array x(KL_I64, {4, 3});
  const Array indices = vector_of(KL_I64, {0, 1});
  const Array out(KL_I64, {2, 3});
  check_refused(on, call_take(2), {x, indices, out}, refuses("axis"));
  check_refused(on, call_take(0), {x, vector_of(KL_F32, {0, 1}), out}, refuses("indices"));
  check_refused(on, call_take(0), {x, vector_of(KL_BOOL, {0, 1}), out}, refuses("indices"));
  check_refused(on, call_take(0), {x, indices, {KL_F64, {2, 3}}}, refuses("out"));
  check_refused(on, call_take(1), {x, indices, out}, Fails(KL_INVALID_ARGUMENT, {"out", "(2, 3)", "(4, 2)"}));
  check_refused(on, call_take(0), {x, indices, x.slice(0, 0, 2)}, refuses("out"));
  check_refused(on, call_take(0), {{KL_I64, {4}}, indices, indices}, refuses("out"));
  check_refused(on, call_take(0), {x, {KL_I64, Shape(8, 1)}, out}, refuses("axes"));
}

}  // namespace
}  // namespace kltest::take_test
