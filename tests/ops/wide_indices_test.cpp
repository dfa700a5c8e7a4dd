// Offsets and counts that do not fit in 32 bits.
#include <array>
#include <cmath>
#include <functional>

#include "tests/data/dtypes.h"
#include "tests/ops/add/reference.h"
#include "tests/ops/dot/reference.h"
#include "tests/ops/histogram/reference.h"
#include "tests/ops/mandelbrot/reference.h"
#include "tests/ops/matmul/reference.h"
#include "tests/ops/scatter_add/reference.h"
#include "tests/ops/sort/reference.h"
#include "tests/ops/take/reference.h"
#include "tests/ops/transpose/reference.h"
#include "tests/support/devices.h"
#include "tests/support/process.h"

namespace kltest::wide_indices_test {
namespace {

constexpr int64_t k2To31 = int64_t{1} << 31;
constexpr int64_t k2To32 = int64_t{1} << 32;

void need_memory(const Device& on, int64_t bytes) {
  must(kl_memory_trim, on.handle);
  const int64_t free = result_of<kl_memory_stats>(kl_memory_get_stats, on.handle, KL_MEMORY_DEVICE).free_bytes;
  if (free < bytes + (bytes / 8)) SKIP("this needs " << bytes << " bytes on " << on.id << ", which has " << free);
}

void write_at(kl_view to, int64_t element, const Bytes& bytes) {
  const Shape size{std::ssize(bytes)};
  const int64_t at = element * element_size(to.dtype);
  to = to.buffer != 0 ? buffer_view(to.buffer, KL_U8, size, {}, to.offset + at)
                      : host_view(static_cast<uint8_t*>(to.host) + at, KL_U8, size);
  must(kl_copy, 0, host_view(bytes.data(), KL_U8, size), to, nullptr);
}

Bytes read_at(const kl_view& from, int64_t element, int64_t count) {
  const Array out(from.dtype, {count});
  const int64_t at = element * element_size(from.dtype);
  must(kl_copy, 0,
       from.buffer != 0 ? buffer_view(from.buffer, from.dtype, {count}, {}, from.offset + at)
                        : host_view(static_cast<uint8_t*>(from.host) + at, from.dtype, {count}),
       out.view(), nullptr);
  return out.read();
}

// Three rows 2^31 elements apart touch little memory. Each is written and read on its own, with small indices.
constexpr int64_t kFarStride = k2To31 + 256;
constexpr int64_t kFarWidth = 100;
int64_t far_bytes(kl_dtype dtype) { return ((2 * kFarStride) + kFarWidth) * element_size(dtype); }

void check_far_rows(const Device& on, const std::function<kl_view(kl_dtype, const Shape&, const Shape&)>& far_view) {
  Random random = seeded();
  const auto scatter = [&](const Array& rows) {
    const kl_view view = far_view(rows.dtype, rows.shape, {kFarStride, 1});
    for (int row = 0; row < 3; ++row) write_at(view, row * kFarStride, rows.slice(0, row, 1).read());
    return view;
  };
  const auto gather = [&](const kl_view& view) {
    Bytes rows;
    must(kl_queue_wait, on.queue);
    for (int row = 0; row < 3; ++row) {
      for (const uint8_t byte : read_at(view, row * kFarStride, view.shape[1])) rows.push_back(byte);
    }
    return rows;
  };

  const Array near = random.filled({KL_F16, {3, kFarWidth}}, Values::kOrdinary);
  const kl_view far = scatter(near);
  const Array dots(KL_F32, {3});
  must(kl_dot, on.queue, far, far, dots.view(), nullptr);
  CHECK(dots.read() == reference_dot(near, near, {3}));

  const kl_view columns = far_view(KL_F16, {kFarWidth, 3}, {1, kFarStride});
  const Array turned = near.last_axes_swapped();
  const Array column_dots(KL_F32, {kFarWidth});
  must(kl_dot, on.queue, columns, columns, column_dots.view(), nullptr);
  CHECK(column_dots.read() == reference_dot(turned, turned, {kFarWidth}));

  const Array tall(KL_F16, {kFarWidth, 3});
  must(kl_transpose, on.queue, far, tall.view(), nullptr);
  CHECK(tall.read() == turned.read());

  const Array product(KL_F32, {3, 3});
  must(kl_matmul, on.queue, far, columns, product.view(), nullptr, nullptr);
  CHECK(product.read() == reference_matmul(near, turned));

  const Array indices = vector_of(KL_I32, {2, 0, -1});
  const Array taken(KL_F16, near.shape);
  must(kl_take, on.queue, far, indices.view(), 0, taken.view(), nullptr);
  CHECK(taken.read() == reference_take(near, indices, 0));
  must(kl_scatter_add, on.queue, far, indices.view(), near.view(), nullptr);
  CHECK(gather(far) == reference_scatter_add(near, indices, near));
  scatter(near);
  must(kl_sort, on.queue, sized<kl_sort_desc>(), far, far, nullptr, nullptr);
  CHECK(gather(far) == reference_sort(near, 0, false).values);
  scatter(near);

  must(kl_add, on.queue, far, far, far, nullptr);
  CHECK(gather(far) == reference_add(near, near, near.shape));
  must(kl_transpose, on.queue, tall.view(), far, nullptr);
  CHECK(gather(far) == near.read());

  const Array square = random.filled({KL_F16, {3, 3}});
  const kl_view far_square = scatter(square);
  must(kl_transpose, on.queue, far_square, far_square, nullptr);
  CHECK(gather(far_square) == reference_transpose(square));

  const kl_view counts = far_view(KL_U32, {3, kFarWidth}, {kFarStride, 1});
  must(kl_mandelbrot, on.queue, classic_window(50), counts, nullptr);
  CHECK(gather(counts) == reference_mandelbrot(classic_window(50), kFarWidth, 3));
}

DEVICE_TEST("ops reach host elements past 2^31 and 2^32", "[wide-indices]") {
  const Mapping mapping(far_bytes(KL_U32));
  check_far_rows(on, std::bind_front(host_view, mapping.begin()));
}

GPU_TEST("ops reach a buffer's elements past 2^31 and 2^32", "[wide-indices]") {
  need_memory(on, far_bytes(KL_U32));
  const Handle buffer = new_buffer(on, far_bytes(KL_U32));
  check_far_rows(on, [&](kl_dtype dtype, const Shape& shape, const Shape& strides) {
    return buffer_view(buffer, dtype, shape, strides);
  });
}

// The cases below fill gigabytes, and look at the elements around these.
constexpr int64_t kLong = k2To32 + 2003;
constexpr std::array kLandmarks{int64_t{0}, k2To31 - 500, k2To32 - 500, kLong - 1000};

DEVICE_TEST("add runs over more than 2^32 elements", "[wide-indices][add][.large]") {
  need_memory(on, kLong);
  Random random = seeded();
  const Handle buffer = new_buffer(on, kLong, KL_MEMORY_DEVICE, KL_BUFFER_ZEROED);
  const kl_view all = buffer_view(buffer, KL_U8, {kLong});
  std::vector<Array> marks;
  for (const int64_t at : kLandmarks) write_at(all, at, marks.emplace_back(random.filled({KL_U8, {1000}})).read());
  must(kl_add, 0, all, all, all, nullptr);
  for (size_t i = 0; i < marks.size(); ++i) {
    CHECK(read_at(all, kLandmarks.at(i), 1000) == reference_add(marks[i], marks[i], {1000}));
  }
}

DEVICE_TEST("dot runs over more than 2^32 elements", "[wide-indices][dot][.large]") {
  need_memory(on, 2 * kLong);
  const Handle buffer = new_buffer(on, 2 * kLong, KL_MEMORY_DEVICE, KL_BUFFER_ZEROED);
  const kl_view all = buffer_view(buffer, KL_F16, {kLong});
  const Array marks = seeded().filled({KL_F16, {4000}}, Values::kOrdinary);
  for (int i = 0; i < 4; ++i) write_at(all, kLandmarks.at(i), marks.slice(0, 1000 * i, 1000).read());
  const Array out(KL_F32, {});
  must(kl_dot, 0, all, all, out.view(), nullptr);
  CHECK(out.read() == reference_dot(marks, marks, {}));
}

// The sum is a tie, which no inexact pass can settle, and its digits would overflow limbs that were never carried.
DEVICE_TEST("dot adds more than 2^32 equal products exactly", "[wide-indices][dot][.large]") {
  const int64_t n = 3 * k2To31;
  float sum = 0;
  const Handle odd = upload(on, encode(KL_F32, {0x555557, 1}));
  must(kl_dot, 0, buffer_view(odd, KL_F32, {n}, {0}), buffer_view(odd, KL_F32, {n}, {0}, 4),
       host_view(&sum, KL_F32, {}), nullptr);
  CHECK(sum == std::ldexp(0x1000004, 31));
}

DEVICE_TEST("partials add more than 2^32 equal terms exactly", "[wide-indices][partial][.large]") {
  const Handle odd = upload(on, encode(KL_F32, {0x555557, 1}));
  const kl_view x = buffer_view(odd, KL_F32, {3 * k2To31}, {0});
  std::array<int64_t, KL_PARTIAL_LENGTH> words{};
  const kl_view partial = host_view(words.data(), KL_I64, {KL_PARTIAL_LENGTH});
  const auto value = [&] { return result_of<double>(kl_round_partial, words.data(), KL_PARTIAL_LENGTH, KL_F64); };
  must(kl_partial_sum, 0, x, partial, nullptr);
  CHECK(value() == std::ldexp(0x1000005, 31));
  must(kl_partial_dot, 0, x, buffer_view(odd, KL_F32, {3 * k2To31}, {0}, 4), partial, nullptr);
  CHECK(value() == std::ldexp(0x1000005, 31));
}

DEVICE_TEST("transpose runs over more than 2^32 elements", "[wide-indices][transpose][.large]") {
  Random random = seeded();
  for (const Shape& shape : {Shape{65'537, 65'539}, {(k2To32 / 3) + 1001, 3}, {3, (k2To32 / 3) + 1001}}) {
    CAPTURE(shape);
    const int64_t count = count_of(shape);
    need_memory(on, 2 * count);
    const Handle from = new_buffer(on, count, KL_MEMORY_DEVICE, KL_BUFFER_ZEROED);
    const Handle to = new_buffer(on, count, KL_MEMORY_DEVICE, KL_BUFFER_ZEROED);
    const kl_view in = buffer_view(from, KL_U8, shape);
    const kl_view out = buffer_view(to, KL_U8, {shape[1], shape[0]});
    std::vector<int64_t> marked{0, k2To31 - 1, k2To31, k2To32 - 1, k2To32, count - 1};
    for (int i = 0; i < 200; ++i) marked.push_back(random.between(0, count - 1));
    const auto mark = [](int64_t at) { return Bytes{static_cast<uint8_t>(1 + (at % 251))}; };
    for (const int64_t at : marked) write_at(in, at, mark(at));
    must(kl_transpose, 0, in, out, nullptr);
    for (const int64_t at : marked) CHECK(read_at(out, (at % shape[1] * shape[0]) + (at / shape[1]), 1) == mark(at));
  }
}

DEVICE_TEST("take, compress, nonzero and bincount run over more than 2^32 elements",
            "[wide-indices][movement][.large]") {
  need_memory(on, 2 * kLong);
  Random random = seeded();
  const Handle from = new_buffer(on, kLong, KL_MEMORY_DEVICE, KL_BUFFER_ZEROED);
  const Handle to = new_buffer(on, kLong);
  const kl_view all = buffer_view(from, KL_U8, {kLong});
  const kl_view out = buffer_view(to, KL_U8, {kLong});
  const Array marks = with_integers({KL_U8, {4000}}, random, 1, 255);
  const auto mark = [&](int64_t i) { return marks.slice(0, 1000 * i, 1000); };
  std::vector<int64_t> marked(4000);
  for (int i = 0; i < 4; ++i) write_at(all, kLandmarks.at(i), mark(i).read());
  for (int i = 0; i < 4000; ++i) marked[i] = kLandmarks.at(i / 1000) + (i % 1000);

  const Array places(KL_I64, {1, 4000});
  must(kl_nonzero, 0, all, places.view(), nullptr, nullptr);
  CHECK(places.read() == bytes_of(marked));
  const Array found(KL_U8, {4000});
  must(kl_take, 0, all, with_integers({KL_I64, {4000}}, marked).view(), 0, found.view(), nullptr);
  CHECK(found.read() == marks.read());

  const Array counts(KL_I64, {256});
  must(kl_bincount, 0, all, counts.view(), nullptr);
  std::vector<int64_t> expected = values_of<int64_t>(reference_bincount(marks, 256));
  expected[0] = kLong - 4000;
  CHECK(counts.read() == bytes_of(expected));

  // No entry of the table is zero, so its result is a mask that keeps everything.
  const Array table = with_integers({KL_U8, {256}}, random, 1, 255);
  const Handle entries = upload(on, table.read());
  must(kl_take, 0, buffer_view(entries, KL_U8, {256}), all, 0, out, nullptr);
  for (int i = 0; i < 4; ++i) CHECK(read_at(out, kLandmarks.at(i), 1000) == reference_take(table, mark(i), 0));
  int64_t count = 0;
  must(kl_compress, 0, out, all, 0, nullptr, &count, nullptr);
  CHECK(count == kLong);
  must(kl_compress, 0, all, out, 0, found.view(), &count, nullptr);
  CHECK(count == 4000);
  CHECK(found.read() == reference_take(table, marks, 0));
}

// Among zeros, the negative marks go to the start and the positive ones to the end.
void check_long_sort(const Device& on, kl_dtype dtype, bool with_indices) {
  constexpr int64_t kLength = k2To31 + 2003;
  constexpr std::array kMarked{int64_t{0}, k2To31 - 500, kLength - 1000};
  // A GPU's workspace has two copies, and may take only half of what is free.
  const int64_t size = element_size(dtype);
  need_memory(on, kLength * (with_indices ? size + 8 + (4 * (size + 4)) : 5 * size));
  Random random = seeded();
  std::vector<int64_t> numbers(3000);
  for (int i = 0; i < 3000; ++i) numbers[i] = random.between(1, (1 << ((8 * size) - 1)) - 1) * (i % 2 == 0 ? 1 : -1);
  const Array marks = with_integers({dtype, {3000}}, numbers);
  const Handle keys = new_buffer(on, kLength * size, KL_MEMORY_DEVICE, KL_BUFFER_ZEROED);
  const Handle order = new_buffer(on, with_indices ? 8 * kLength : 8);
  const kl_view all = buffer_view(keys, dtype, {kLength});
  const kl_view indices = buffer_view(order, KL_I64, {kLength});
  for (int i = 0; i < 3; ++i) write_at(all, kMarked.at(i), marks.slice(0, 1000 * i, 1000).read());
  must(kl_sort, 0, sized<kl_sort_desc>(), all, all, with_indices ? &indices : nullptr, nullptr);

  const auto ends_of = [](const kl_view& view) {
    Bytes ends = read_at(view, 0, 1500);
    for (const uint8_t byte : read_at(view, kLength - 1500, 1500)) ends.push_back(byte);
    return ends;
  };
  const Sorted sorted = reference_sort(marks, 0, false);
  CHECK(ends_of(all) == sorted.values);
  CHECK(read_at(all, kLength - 2500, 1000) == Bytes(1000 * size));
  if (!with_indices) return;
  std::vector<int64_t> expected = values_of<int64_t>(sorted.indices);
  for (int64_t& index : expected) index = kMarked.at(index / 1000) + (index % 1000);
  CHECK(ends_of(indices) == bytes_of(expected));
  CHECK(read_at(indices, kLength - 1501, 1) == bytes_of(std::vector{kLength - 1001}));
}

DEVICE_TEST("sort runs over more than 2^31 elements", "[wide-indices][sort][.large]") {
  check_long_sort(on, KL_I16, false);
}

DEVICE_TEST("sort gives the indices of more than 2^31 elements", "[wide-indices][sort][.large]") {
  check_long_sort(on, KL_I8, true);
}

GPU_TEST("mandelbrot draws more than 2^32 pixels", "[wide-indices][mandelbrot][.large]") {
  const int64_t width = 65'539;
  const int64_t height = 1 << 16;
  need_memory(on, 4 * width * height);
  const Handle buffer = new_buffer(on, 4 * width * height);
  const kl_view out = buffer_view(buffer, KL_U32, {height, width});
  must(kl_mandelbrot, 0, window(-2, 1, -1, 0, 20), out, nullptr);
  for (const int64_t row : {int64_t{0}, height / 2, height - 1}) {
    const double y = -1 + (static_cast<double>(row) / height);
    CHECK(difference(read_at(out, row * width, width), reference_mandelbrot(window(-2, 1, y, y, 20), width, 1)) == "");
  }
}

}  // namespace
}  // namespace kltest::wide_indices_test
