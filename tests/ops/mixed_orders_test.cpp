// Elementwise ops on arrays whose axes lie in different orders, large enough to be cut into several blocks. A small GPU
// takes such sizes for large.
#include "tests/ops/add/check.h"
#include "tests/ops/copy/check.h"
#include "tests/support/programs.h"

namespace kltest::mixed_orders_test {
namespace {

Array in_any_order(Random& random, kl_dtype dtype, const Shape& shape) {
  Shape strides(shape.size());
  int64_t stride = random.one_in(5) ? -1 : 1;
  for (const int64_t axis : random.permutation(std::ssize(shape))) {
    strides[axis] = stride;
    stride *= shape[axis] + (random.one_in(5) ? 1 : 0);
  }
  return random.filled(Array(dtype, shape, strides, random.between(0, 1)));
}

// Staging would put them all in one order.
Device in_place(const Device& on) { return on.only(on.gpu ? Place::kBuffers : Place::kHost); }

// One axis is long, and the others are often shorter than a vector.
Shape large_shape(Random& random) {
  Shape shape(random.between(1, 3));
  for (int64_t& extent : shape) extent = random.pick<int64_t>({2, 3, 5, 7, 16, 33});
  const int64_t rest = (random.between(9'000, 120'000) / count_of(shape)) + 1;
  shape.insert(shape.begin() + random.between(0, std::ssize(shape)), rest);
  return shape;
}

DEVICE_TEST("add and copy take large operands in any order", "[add][copy][map][kernels]") {
  const Setting paths("gpu_paths", "small_gpu");
  Random random = seeded();
  for (int round = 0; round < 24; ++round) {
    const kl_dtype dtype = random.pick<kl_dtype>({KL_U8, KL_F16, KL_F32, KL_I64});
    const Shape shape = large_shape(random);
    const Array a = in_any_order(random, dtype, shape);
    const Array b = in_any_order(random, dtype, round % 3 == 0 ? random.narrowed(shape) : shape);
    check_add(in_place(on), a, b, round % 4 == 0 ? a : in_any_order(random, dtype, shape));
    check_copy(in_place(on), a, in_any_order(random, dtype, shape));
    if (b.shape != shape) check_copy(in_place(on), b, in_any_order(random, dtype, shape));
  }
}

DEVICE_TEST("a map keeps its index, and what it does not assign, in any order", "[map][kernels]") {
  const Setting paths("gpu_paths", "small_gpu");
  Random random = seeded();
  for (int round = 0; round < 12; ++round) {
    const Shape shape = large_shape(random);
    const Array x = in_any_order(random, KL_U32, shape);
    const Array sum = in_any_order(random, KL_U32, shape);
    const Array some = in_any_order(random, KL_U8, shape);
    std::vector<uint32_t> sums = values_of<uint32_t>(x.read());
    Bytes kept = some.read();
    for (uint32_t i = 0; i < sums.size(); ++i) {
      if (sums[i] % 2 == 1) kept[i] = static_cast<uint8_t>(i);
      sums[i] += i;
    }
    const Op op = [](kl_queue queue, const std::vector<kl_view>& v) {
      return map(queue, "sum = x + i; if (x % 2) some = i;",
                 {array_arg(v[0], "x"), array_arg(v[1], "sum"), array_arg(v[2], "some")});
    };
    check_op(in_place(on), op, {x}, {{.array = sum, .expected = bytes_of(sums)}, {.array = some, .expected = kept}});
  }
}

// They have no room for more than a few in shared memory.
GPU_TEST("a map takes many inputs of another order than its output's", "[map][kernels]") {
  const Setting paths("gpu_paths", "small_gpu");
  Random random = seeded();
  std::vector<Array> inputs = {random.filled({KL_U64, {70, 131}})};
  for (int i = 0; i < 5; ++i) inputs.push_back(random.filled(Array(KL_U64, {131, 70}).last_axes_swapped()));
  std::vector<uint64_t> sums(inputs[0].count());
  for (const Array& input : inputs) {
    const auto terms = values_of<uint64_t>(input.read());
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = (3 * sums[i]) + terms[i];
  }
  const Op op = [](kl_queue queue, const std::vector<kl_view>& v) {
    return map(queue, "out = ((((a * 3 + b) * 3 + c) * 3 + d) * 3 + e) * 3 + f;",
               {array_arg(v[0], "a"), array_arg(v[1], "b"), array_arg(v[2], "c"), array_arg(v[3], "d"),
                array_arg(v[4], "e"), array_arg(v[5], "f"), array_arg(v[6], "out")});
  };
  check_op(in_place(on), op, inputs, {{.array = {KL_U64, {70, 131}}, .expected = bytes_of(sums)}});
}

}  // namespace
}  // namespace kltest::mixed_orders_test
