// Runs the CUDA transpose's paths on the CPU, thread by thread, in a model of the GPU's memory that checks every
// access.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstring>
#include <map>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

#include "cuda/ops/transpose/transpose_paths.h"

namespace kltest::transpose_paths_internal_test {
namespace {

using namespace kl;
using namespace kl::cuda::transpose;

void expect(bool ok, const char* fault) {
  if (!ok) throw std::logic_error(fault);
}

template <class Path>
void expect_launchable(const Path& path) {
  expect(path.blocks > 0 && path.blocks <= INT32_MAX, "a bad number of blocks");
  expect(path.threads % kLanes == 0 && path.threads <= 1024, "a bad block size");
  expect(path.threads * Path::kRegisters <= 65'536, "too many registers");
  expect(path.shared_bytes <= 48 << 10, "too much shared memory");
}

Dtype of_bytes(int element) { return {static_cast<kl_dtype>(element << 11)}; }

// A contiguous matrix at address 0, to plan with.
View unbacked(int element, int64_t rows, int64_t cols) {
  return {.dtype = of_bytes(element), .ndim = 2, .shape = {rows, cols}, .strides = {cols, 1}};
}

struct Layout {
  int64_t batch, rows, cols;
  int64_t gap = 0;        // Elements between rows.
  int64_t batch_gap = 0;  // And between matrices.
  int64_t skew = 0;       // Bytes from a line's start to the lowest element.
  bool upside_down = false;
  int64_t step = 1;
};

// Random bytes, with a view into them and a record of what was done to each.
struct Array {
  static constexpr int64_t kGuard = int64_t{2} * kLineBytes;

  Array(int element, Layout layout, std::mt19937& random) {
    const int64_t pitch = (layout.cols * layout.step) + layout.gap;
    const int64_t matrix = (layout.rows * pitch) + layout.batch_gap;
    bytes.resize((layout.batch * matrix * element) + (3 * kGuard));
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
    before = bytes;
    writes.resize(bytes.size());
    inside.resize(bytes.size());
    const auto misalignment = static_cast<int64_t>(reinterpret_cast<uintptr_t>(bytes.data()) % kLineBytes);
    view.data = bytes.data() + kGuard - misalignment + layout.skew;
    if (layout.upside_down) view.data += (layout.rows - 1) * pitch * element;
    view.dtype = of_bytes(element);
    view.ndim = 3;
    view.shape = {layout.batch, layout.rows, layout.cols};
    view.strides = {matrix, layout.upside_down ? -pitch : pitch, layout.step};
    for_elements([&](int64_t m, int64_t i, int64_t j) { std::fill_n(&inside[at(m, i, j)], element, 1); });
  }

  [[nodiscard]] int64_t at(int64_t m, int64_t i, int64_t j) const {
    const int64_t offset = (m * view.strides[0]) + (i * view.strides[1]) + (j * view.strides[2]);
    return (view.data - bytes.data()) + (offset * view.dtype.bytes());
  }
  template <class Visit>
  void for_elements(Visit visit) const {
    for (int64_t m = 0; m < view.shape[0]; ++m) {
      for (int64_t i = 0; i < view.shape[1]; ++i) {
        for (int64_t j = 0; j < view.shape[2]; ++j) visit(m, i, j);
      }
    }
  }
  template <class T>
  int64_t index_of(const T* pointer) const {
    const auto index =
        static_cast<int64_t>(reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(bytes.data()));
    expect(index >= 0 && index + kBytes<T> <= std::ssize(bytes), "an access outside the array");
    expect(reinterpret_cast<uintptr_t>(pointer) % alignof(T) == 0, "a misaligned global access");
    return index;
  }

  std::vector<std::byte> bytes, before;
  std::vector<uint8_t> inside, writes;
  View view;
};

struct Costs {
  int64_t excess_passes = 0;    // Over shared memory, for bank conflicts.
  int64_t partial_sectors = 0;  // That one block wrote only a part of.
};

class Model {
 public:
  Model(Array& in, Array& out) : in_(in), out_(out) {}

  template <class T>
  T load(const T* from) {
    const int64_t index = in_.index_of(from);
    for (int64_t i = index; i < index + kBytes<T>; ++i) {
      const bool between_rows =
          i > in_.at(0, 0, 0) && i < in_.at(in_.view.shape[0] - 1, in_.view.shape[1] - 1, in_.view.shape[2] - 1);
      expect(in_.inside[i] != 0 || (may_read_gaps_ && between_rows), "a read outside the view");
      expect(in_.writes[i] == 0, "a read of what was overwritten");
    }
    return *from;
  }
  template <class T>
  void store(T* to, T value) {
    const int64_t index = out_.index_of(to);
    for (int64_t i = index; i < index + kBytes<T>; ++i) {
      expect(out_.inside[i] != 0, "a write outside the view");
      expect(out_.writes[i]++ == 0, "two writes to one byte");
    }
    sectors_[reinterpret_cast<uintptr_t>(to) / kSectorBytes] += kBytes<T>;
    *to = value;
  }
  template <class T>
  T get(int offset) {
    expect(past_barrier_, "a shared read before the barrier");
    note(offset, kBytes<T>);
    T value;
    std::memcpy(&value, &shared_[offset], sizeof value);
    return value;
  }
  template <class T>
  void put(int offset, T value) {
    expect(!past_barrier_, "a shared write after the barrier");
    note(offset, kBytes<T>);
    for (int i = 0; i < kBytes<T>; ++i) expect(filled_[offset + i]++ == 0, "two writes to one shared byte");
    std::memcpy(&shared_[offset], &value, sizeof value);
  }

  template <class T>
  void fetch(int offset, const T* from) {
    put(offset, load(from));
  }

  static void fence() {}

  template <class Path>
  Costs run(const Path& path) {
    expect_launchable(path);
    may_read_gaps_ = requires { path.pitch; };
    for (int block = 0; block < path.blocks; ++block) {
      shared_.assign(path.shared_bytes, std::byte{});
      filled_.assign(path.shared_bytes, 0);
      const auto work = path.locate(block);
      past_barrier_ = false;
      for_threads(path.threads, [&](int thread) { path.load(work, thread, *this); });
      past_barrier_ = true;
      for_threads(path.threads, [&](int thread) { path.store(work, thread, *this); });
      for (const auto& [sector, bytes] : sectors_) costs_.partial_sectors += bytes < kSectorBytes ? 1 : 0;
      sectors_.clear();
    }
    return costs_;
  }

 private:
  struct Access {
    int offset, bytes;
  };

  void note(int offset, int bytes) {
    expect(offset >= 0 && offset + bytes <= std::ssize(shared_), "an access outside shared memory");
    expect(offset % bytes == 0, "a misaligned shared access");
    lanes_[lane_].push_back({offset, bytes});
  }

  template <class Phase>
  void for_threads(int threads, Phase phase) {
    for (int warp = 0; warp < threads; warp += kLanes) {
      for (lane_ = 0; lane_ < kLanes; ++lane_) {
        lanes_[lane_].clear();
        phase(warp + lane_);
      }
      count_conflicts();
    }
  }

  // Only in a warp whose lanes made equally many accesses is it known which belong to one instruction.
  void count_conflicts() {
    if (std::ranges::any_of(lanes_, [&](const auto& lane) { return lane.size() != lanes_[0].size(); })) return;
    for (size_t n = 0; n < lanes_[0].size(); ++n) {
      const int bank_bytes = std::max(lanes_[0][n].bytes, 4);
      const int banks = kLineBytes / bank_bytes;  // And as many lanes are served in one pass.
      for (int first = 0; first < kLanes; first += banks) {
        std::array<int, kLanes> word_in_bank{};
        word_in_bank.fill(-1);
        bool conflict = false;
        for (int lane = first; lane < first + banks; ++lane) {
          const int word = lanes_[lane][n].offset / bank_bytes;
          const int other = std::exchange(word_in_bank[word % banks], word);
          conflict |= other >= 0 && other != word;
        }
        costs_.excess_passes += conflict ? 1 : 0;
      }
    }
  }

  Array& in_;
  Array& out_;
  bool may_read_gaps_ = false;
  bool past_barrier_ = false;
  std::vector<std::byte> shared_;
  std::vector<uint8_t> filled_;
  int lane_ = 0;
  std::array<std::vector<Access>, kLanes> lanes_;
  std::map<uintptr_t, int> sectors_;
  Costs costs_;
};

void require_transposed(const Array& in, const Array& out) {
  int64_t wrong = 0;
  in.for_elements([&](int64_t m, int64_t i, int64_t j) {
    wrong += std::memcmp(&in.before[in.at(m, i, j)], &out.bytes[out.at(m, j, i)], in.view.dtype.bytes()) != 0 ? 1 : 0;
  });
  REQUIRE(wrong == 0);
}

Costs check(int element, Layout from, Layout to, std::mt19937& random) {
  CAPTURE(element, from.batch, from.rows, from.cols, from.gap, from.skew, to.gap, to.skew);
  Array in(element, from, random);
  Array out(element, to, random);
  Costs costs;
  with_path(Transposition{in.view, out.view}, [&](const auto& path) { costs = Model(in, out).run(path); });
  require_transposed(in, out);
  return costs;
}

Costs check_contiguous(int element, int64_t rows, int64_t cols) {
  std::mt19937 random(rows);
  return check(element, {1, rows, cols}, {1, cols, rows}, random);
}

int64_t pick(std::mt19937& random, int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random() % (high - low + 1));
}

// Lengths of every magnitude, half of them beside a power of two, where the paths and their blocks change.
int64_t random_length(std::mt19937& random, int bits) {
  const int64_t power = int64_t{1} << pick(random, 1, bits);
  return std::max<int64_t>(random() % 2 == 0 ? power + pick(random, -4, 4) : pick(random, power / 2, power * 3 / 2), 2);
}

Layout random_layout(std::mt19937& random, int element, int64_t batch, int64_t rows, int64_t cols) {
  Layout layout{batch, rows, cols};
  const int alignment = element >= 8 && random() % 4 == 0 ? element / 2 : element;
  if (random() % 2 == 0) layout.skew = alignment * pick(random, 0, (kLineBytes / alignment) - 1);
  if (random() % 4 == 0) layout.gap = pick(random, 1, 5);
  if (random() % 4 == 0) layout.batch_gap = pick(random, 1, 5);
  layout.upside_down = random() % 8 == 0;
  return layout;
}

}  // namespace

TEST_CASE("The CUDA transpose moves each element once and nothing else", "[transpose]") {
  const int element = GENERATE(1, 2, 4, 8, 16);
  std::mt19937 random(element);
  for (int trial = 0; trial < 250; ++trial) {
    int64_t rows = random_length(random, 8);
    int64_t cols = random_length(random, 18 - static_cast<int>(std::bit_width(static_cast<uint64_t>(rows * element))));
    if (random() % 2 == 0) std::swap(rows, cols);
    const int64_t batch = pick(random, 1, 2 + (50'000 / (rows * cols * element)));
    const Layout from = random_layout(random, element, batch, rows, cols);
    check(element, from, random_layout(random, element, batch, cols, rows), random);
  }
}

TEST_CASE("The CUDA transpose in place reads nothing that it has overwritten", "[transpose]") {
  const int element = GENERATE(1, 2, 4, 8, 16);
  std::mt19937 random(element);
  for (int trial = 0; trial < 80; ++trial) {
    const int64_t n = random_length(random, element < 4 ? 9 : 7);
    Layout layout = random_layout(random, element, pick(random, 1, 2 + (20'000 / (n * n * element))), n, n);
    if (random() % 8 == 0) layout.step = 2;
    CAPTURE(element, layout.batch, n, layout.gap, layout.skew, layout.step);
    Array array(element, layout, random);
    const View view = random() % 4 == 0 ? swap_last_axes(array.view) : array.view;
    with_path(TransposeInPlaceOp{view}, [&](const auto& path) { Model(array, array).run(path); });
    require_transposed(array, array);
  }
}

TEST_CASE("The CUDA transpose asks for a launch that any GPU allows, whatever the short side", "[transpose]") {
  for (const int element : {1, 2, 4, 8, 16}) {
    for (int64_t side = 2; side <= 400; ++side) {
      for (const int64_t length :
           {std::max<int64_t>(kMaxRunBytes / element / side, 2), int64_t{1001}, int64_t{100'001}}) {
        const View tall = unbacked(element, length, side);
        const View wide = unbacked(element, side, length);
        const auto launch = [](const auto& path) { expect_launchable(path); };
        CAPTURE(element, side, length);
        REQUIRE_NOTHROW(with_path(Transposition{tall, wide}, launch), with_path(Transposition{wide, tall}, launch));
      }
    }
  }
}

TEST_CASE("The CUDA transpose moves aligned pairs in tiles that are partly empty", "[transpose]") {
  std::mt19937 random(1);
  for (const int64_t rows : {104, 128, 130}) {
    const Costs costs = check(4, {2, rows, 190, 2}, {2, 190, rows, 136 - rows}, random);
    CHECK(costs.excess_passes == 0);
  }
}

TEST_CASE("The CUDA transpose launches nothing for matrices of one element or none", "[transpose]") {
  std::mt19937 random(1);
  for (const Layout layout : {Layout{5, 1, 1}, Layout{0, 4, 4}}) {
    with_path(TransposeInPlaceOp{Array(4, layout, random).view}, [](const auto&) { FAIL("a launch"); });
  }
}

TEST_CASE("The CUDA transpose covers a matrix of several bands", "[transpose]") {
  check_contiguous(16, (int64_t{band_tiles(3)} * Tiles<Pair<uint64_t, 16>>::kShape.rows) + 33, 95);
}

TEST_CASE("The CUDA transpose has no bank conflicts, and splits no sector but at a row's ends", "[transpose]") {
  const int element = GENERATE(1, 2, 4, 8, 16);
  for (const int64_t side : {2, 3, 4, 6, 17, 24, 62, 64, 100, 128, 511, 512}) {
    const int64_t length = side > 128 ? side + 2 : 70'001 / side;
    CAPTURE(element, side);
    const Costs tall = check_contiguous(element, length, side);
    CHECK(tall.excess_passes == 0);
    CHECK(tall.partial_sectors <= 2 * side);
    CHECK(check_contiguous(element, side, length).excess_passes == 0);
  }
}

TEST_CASE("The CUDA transpose finds a last element that lies past 2^32", "[transpose]") {
  constexpr int64_t kRows = int64_t{1} << 26;
  constexpr int64_t kCols = int64_t{1} << 10;
  const Tiles<uint8_t> path({unbacked(1, kRows, kCols), unbacked(1, kCols, kRows)});
  const auto tile = path.locate(static_cast<int>(path.blocks - 1));
  const auto offset = [](const uint8_t* at) { return static_cast<int64_t>(reinterpret_cast<intptr_t>(at)); };
  CHECK(offset(tile.at.in) + ((tile.rows.end - 1) * kCols) + tile.cols == kRows * kCols);
  CHECK(offset(tile.at.out) + ((tile.cols - 1) * kRows) + tile.rows.end == kRows * kCols);
}

TEST_CASE("The CUDA transpose keeps within the grid's limit at any size", "[transpose]") {
  constexpr int64_t kSide = int64_t{1} << 25;
  const View square = unbacked(1, kSide, kSide);
  REQUIRE_NOTHROW(with_path(Transposition{square, square}, [](const auto& path) { expect_launchable(path); }));
  REQUIRE_NOTHROW(with_path(TransposeInPlaceOp{square}, [](const auto& path) { expect_launchable(path); }));
}

TEST_CASE("Divisor agrees with division", "[transpose]") {
  constexpr int kTop = INT32_MAX;
  for (const int d : {1, 2, 3, 7, 641, 65'537, 1 << 30, (1 << 30) + 1, kTop}) {
    for (const int n : {0, d - 1, d, (kTop / d * d) - 1, kTop / d * d, kTop}) {
      int quotient = n;
      CHECK(kl::cuda::Divisor(d).peel(quotient) == n % d);
      CHECK(quotient == n / d);
    }
  }
}
}  // namespace kltest::transpose_paths_internal_test
