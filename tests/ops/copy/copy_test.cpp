#include <array>

#include "tests/ops/copy/check.h"
#include "tests/ops/transpose/reference.h"
#include "tests/support/waiting.h"

namespace kltest::copy_test {
namespace {

constexpr std::array<kl_dtype, 6> kDtypes{KL_BOOL, KL_I16, KL_F32, KL_C64, KL_U64, KL_C128};

DEVICE_TEST("copy handles each element size in each kind of layout", "[copy][kernels]") {
  Random random = seeded();
  for (const kl_dtype dtype : kDtypes) {
    check_copy(on, random.filled({dtype, {1001}, 1}), {dtype, {1001}, 2});
    check_copy(on, random.filled({dtype, {}}), {dtype, {1001}});
    check_copy(on, random.filled({dtype, {3}}), {dtype, {20, 30, 3}, {100, 3, 1}, 0});
    check_copy(on, random.filled({dtype, {4, 20, 32}, {1000, 48, 1}, 0}), {dtype, {4, 20, 32}});
    check_copy(on, random.filled({dtype, {70, 50}}), {dtype, {70, 50}, {1, 70}, 0});
    check_copy(on, random.filled({dtype, {500}, {-3}, 0}), {dtype, {500}, {2}, 0});
  }
}

DEVICE_TEST("copy takes random shapes, offsets and strides", "[copy]") {
  Random random = seeded();
  for (int round = 0; round < 250; ++round) {
    const kl_dtype dtype = kDtypes.at(round % kDtypes.size());
    const Shape shape = random.shape(random.between(0, random.one_in(4) ? KL_MAX_AXES : 3), 30'000);
    const Array from = random.filled(random.layout(dtype, random.narrowed(shape)));
    check_copy(on, from, random.layout(dtype, shape));
  }
}

// The CPU joins such an axis with those that continue it in memory.
CPU_TEST("copy reverses the order of axes of which the first or the last are short", "[copy]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_U8, KL_I16, KL_F32}) {
    for (const Shape& shape :
         {Shape{67, 5, 41, 3}, {2501, 5, 3}, {2, 2501, 4, 2}, {3, 70, 3, 33, 2}, {3, 7, 2, 130, 2, 5}}) {
      Shape strides{1};
      for (size_t axis = 1; axis < shape.size(); ++axis) strides.push_back(strides.back() * shape[axis - 1]);
      const Array reversed(dtype, shape, strides, 0);
      check_copy(on.only(Place::kHost), random.filled(reversed), {dtype, shape});
      check_copy(on.only(Place::kHost), random.filled({dtype, shape}), reversed);
    }
  }
}

CPU_TEST("copy swaps the axes of an image whose pixels have any size and alignment", "[copy]") {
  Random random = seeded();
  for (const kl_dtype dtype : {KL_U8, KL_I16, KL_F32}) {
    for (const int64_t n : {2, 3, 4, 8, 16}) {
      for (const int64_t pitch : {n, n + 1, 2 * n}) {
        const Array from(dtype, {37, 150, n}, {pitch, 37 * pitch, 1}, random.between(0, 3));
        check_copy(on.only(Place::kHost), random.filled(from), {dtype, {37, 150, n}, random.between(0, 3)});
      }
    }
  }
}

DEVICE_TEST("copy moves complex numbers that are aligned to half their size", "[copy][kernels]") {
  for (const kl_dtype dtype : {KL_C64, KL_C128}) {
    Array from(dtype, {20, 30}, {70, 2}, 0);
    from.offset += element_size(dtype) / 2;
    check_copy(on, seeded().filled(from), {dtype, {20, 30}});
    Array one(dtype, {1}, {1}, 0);
    one.offset += element_size(dtype) / 2;
    for (const int64_t count : {1, 9}) check_copy(on, seeded().filled(one), {dtype, {count}});
  }
}

DEVICE_TEST("copy moves dtypes that the header does not name", "[copy]") {
  const kl_dtype float8 = 0x080A;
  check_copy(on, seeded().filled({float8, {100}}), {float8, {100}});
}

DEVICE_TEST("copy uploads and downloads sizes around the pieces of a transfer", "[copy][transfer]") {
  const int64_t mib = 1 << 20;
  const Bytes source = seeded().bytes((67 * mib) + 8);
  const Handle buffer = new_buffer(on, std::ssize(source));
  Bytes back(source.size());
  int64_t shift = 0;
  for (const int64_t whole : {mib / 16, mib, 2 * mib, 3 * mib, 4 * mib, 8 * mib, 12 * mib, 67 * mib}) {
    for (const int64_t bytes : {whole - 1, whole, whole + 1}) {
      // Each round moves other bytes to each place than the last did.
      shift = (shift + 1) % 7;
      CAPTURE(bytes, shift);
      const kl_view there = buffer_view(buffer, KL_U8, {bytes}, {}, shift % 2);
      back[bytes + 1] = 0x5A;
      must(kl_copy, on.queue, host_view(&source[shift], KL_U8, {bytes}), there, nullptr);
      must(kl_copy, on.queue, there, host_view(&back[1], KL_U8, {bytes}), nullptr);
      CHECK(std::memcmp(&back[1], &source[shift], bytes) == 0);
      CHECK(back[0] == 0);
      CHECK(back[bytes + 1] == 0x5A);
    }
  }
}

DEVICE_TEST("copy uploads and downloads large strided arrays", "[copy][transfer]") {
  Random random = seeded();
  const Op through_a_buffer = [&](kl_queue queue, const std::vector<kl_view>& v) {
    const Shape shape(v[1].shape, v[1].shape + v[1].ndim);
    const Handle buffer = new_buffer(on, count_of(shape) * element_size(v[1].dtype));
    const kl_view there = buffer_view(buffer, v[1].dtype, shape);
    must(kl_copy, queue, v[0], there, nullptr);
    return attempt(kl_copy, queue, there, v[1], nullptr);
  };
  for (const Array& layout : {Array(KL_F32, {1'500'001}, {-2}, 1), Array(KL_U8, {3001, 3001}, {3010, 1}, 0),
                              Array(KL_F64, {2, 600'001}, {1, 2}, 0), Array(KL_F32, {1100, 1300}, {1, 1100}, 0)}) {
    const Array from = random.filled(layout);
    const Array to(from.dtype, from.shape, from.strides, 0);
    check_op(on.only(Place::kHost), through_a_buffer, {from}, {{to, from.read()}});
  }
}

DEVICE_TEST("copy is done with host memory when it returns", "[copy][transfer]") {
  const Handle busy = new_buffer(on, kSlowBytes);
  for (const int64_t size : {100, 9 << 20}) {
    const Bytes original = seeded().bytes(size);
    const Handle buffer = new_buffer(on, size);
    Bytes source = original;
    queue_slow_work(on.queue, busy);
    must(kl_copy, on.queue, host_view(source.data(), KL_U8, {size}), buffer_view(buffer, KL_U8, {size}), nullptr);
    std::memset(source.data(), 0, size);
    CHECK(difference(download(buffer), original) == "");
  }
}

DEVICE_TEST("copy goes between buffers of every kind of memory", "[copy][transfer]") {
  const Bytes data = seeded().bytes(100'003);
  const Shape shape{std::ssize(data)};
  for (const int32_t from_memory : {KL_MEMORY_DEVICE, KL_MEMORY_PINNED, KL_MEMORY_HOST}) {
    for (const int32_t to_memory : {KL_MEMORY_DEVICE, KL_MEMORY_PINNED, KL_MEMORY_HOST}) {
      CAPTURE(from_memory, to_memory);
      const Handle from = upload(on, data, from_memory);
      const Handle to = new_buffer(on, shape[0], to_memory, KL_BUFFER_ZEROED);
      must(kl_copy, 0, buffer_view(from, KL_U8, shape), buffer_view(to, KL_U8, shape), nullptr);
      CHECK(difference(download(to), data) == "");
    }
  }
}

void check_copy_between(const Device& source, const Device& target) {
  const Handle from = new_buffer(source, kSlowBytes, KL_MEMORY_DEVICE, KL_BUFFER_ZEROED);
  const Handle to = new_buffer(target, kSlowBytes);
  queue_slow_work(0, from);
  must(kl_copy, 0, slow_view(from), slow_view(to), nullptr);
  CHECK(download(to) == slow_result());

  const Array matrix = seeded().filled({KL_F32, {1500, 1700}});
  const Handle whole = upload(source, matrix.read());
  const Handle turned = new_buffer(target, matrix.count() * 4);
  must(kl_copy, 0, buffer_view(whole, KL_F32, {1700, 1500}, {1, 1700}), buffer_view(turned, KL_F32, {1700, 1500}),
       nullptr);
  CHECK(difference(download(turned), reference_transpose(matrix)) == "");
}

GPU_TEST("copy goes between the CPU's buffers and a GPU's, after their queued work", "[copy][transfer]") {
  check_copy_between(cpu(), on);
  check_copy_between(on, cpu());
}

GPU_TEST("copy goes between two GPUs, after their queued work", "[copy][transfer]") {
  if (gpus().size() < 2) SKIP("this machine has one GPU, and the test needs two");
  for (const Device& other : gpus()) {
    if (other.handle != on.handle) check_copy_between(on, other);
  }
}

DEVICE_TEST("copy refuses operands that do not fit together, or an output that repeats", "[copy][refusal]") {
  const Array x = seeded().filled({KL_F32, {16}});
  check_refused(on, call_copy, {x, {KL_F32, {15}}}, refuses("from"));
  check_refused(on, call_copy, {x, {KL_I32, {16}}}, refuses("to"));
  check_refused(on, call_copy, {x, Array(KL_F32, {1}).broadcast_to({16})}, refuses("to"));
}

}  // namespace
}  // namespace kltest::copy_test
