#include <cmath>
#include <utility>

#include "gpu.cuh"
#include "peers/cublas.h"

namespace bench::transpose_rows {

struct Element {
  const char* name;
  kl_dtype dtype;
  int64_t bytes;
};
constexpr Element kU8{"u8", KL_U8, 1}, kF16{"f16", KL_F16, 2}, kF32{"f32", KL_F32, 4}, kF64{"f64", KL_F64, 8},
    kC128{"c128", KL_C128, 16};

struct Matrices {
  Element element;
  int64_t rows;
  int64_t cols;
  int64_t batch = 1;

  [[nodiscard]] int64_t bytes() const { return batch * rows * cols * element.bytes; }
  [[nodiscard]] std::string name() const {
    return element.name + (" " + (batch > 1 ? size_text(batch) + " x " : "")) + size_text(rows) + " x " +
           size_text(cols);
  }
};

void verify_transposed(const std::string& who, const Work& work, const Matrices& m, const Array<float>& in,
                       const Array<float>& out) {
  const auto* from = reinterpret_cast<const uint8_t*>(in.data());
  const auto* to = reinterpret_cast<const uint8_t*>(out.data());
  const int64_t size = m.element.bytes, rows = m.rows, cols = m.cols;
  verify(who + " on " + m.name(), work, out, m.batch * rows * cols, [=] __device__(int64_t i) {
    const int64_t within = i % (rows * cols);
    const int64_t source = i - within + ((within % rows) * cols) + (within / rows);
    bool same = true;
    for (int64_t byte = 0; byte < size; ++byte) same = same && to[(i * size) + byte] == from[(source * size) + byte];
    return same;
  });
}

// A few cases get time for a steady median, and cuBLAS beside them. A sweep's many get neither.
enum class Depth { kCareful, kSweep };

void against_copy(Row& row, const std::vector<Matrices>& cases, Depth depth = Depth::kCareful) {
  // Finite floats are random enough as bytes, and cublasSgeam's arithmetic leaves them as they are.
  const int64_t floats = (std::ranges::max(cases, {}, &Matrices::bytes).bytes() + 3) / 4;
  const Array<float> in(floats), out(floats);
  in.randomise(1);

  for (const Matrices& m : cases) {
    const kl_view in_view = in.view({m.batch, m.rows, m.cols}, m.element.dtype);
    const kl_view out_view = out.view({m.batch, m.cols, m.rows}, m.element.dtype);
    const Work ours = [&] { call(kl_transpose, gpu().queue, &in_view, &out_view, nullptr); };
    const Work copy = [&] { check(cudaMemcpyAsync(out.data(), in.data(), m.bytes(), cudaMemcpyDefault, stream())); };
    const Work geam = [&] {
      const auto rows = static_cast<int>(m.rows), cols = static_cast<int>(m.cols);
      const float one = 1, zero = 0;
      check(cublasSgeam(cublas(), CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &one, in.data(), cols, &zero, out.data(), rows,
                        out.data(), rows));
    };

    verify_transposed("Kernlet", ours, m, in, out);
    Case job = memory_bound(m.name(), 2 * m.bytes());
    std::vector<Peer> peers = {{"copy", copy}};
    if (depth == Depth::kSweep) {
      job.budget = 0.01;
    } else if (m.element.dtype == KL_F32) {
      verify_transposed("cuBLAS", geam, m, in, out);
      peers.push_back({"cublasSgeam", geam, false});
    }
    row.measure(job, ours, peers);
  }
}

std::vector<Matrices> with_mirrors(const std::vector<Matrices>& cases) {
  std::vector<Matrices> all;
  for (const Matrices& m : cases) {
    all.push_back(m);
    if (m.rows != m.cols) all.push_back({m.element, m.cols, m.rows});
  }
  return all;
}

// 64 to 256 MiB, with the short side spread evenly over its logarithm. One case in five is a batch of small matrices.
std::vector<Matrices> seeded_shapes(uint64_t seed, int count) {
  constexpr Element kElements[] = {kU8, kF16, kF32, kF64, kC128};
  int64_t draws = 0;
  const auto pick = [&](uint32_t choices) { return random_at<uint32_t>(seed, draws++) % choices; };
  const auto between = [&](double low, double high) {
    return std::llround(low * std::pow(high / low, pick(1 << 20) * 0x1p-20));
  };

  std::vector<Matrices> cases;
  for (int i = 0; i < count; ++i) {
    Matrices m{kElements[pick(5)], 0, 0};
    const int64_t elements = between(64 << 20, 256 << 20) / m.element.bytes;
    if (pick(5) == 0) {
      m.rows = between(2, 512);
      m.cols = between(2, 512);
      m.batch = (elements / (m.rows * m.cols)) + 1;
    } else {
      m.rows = between(2, std::sqrt(elements));
      m.cols = (elements / m.rows) + 1;
      if (pick(2) == 0) std::swap(m.rows, m.cols);
    }
    cases.push_back(m);
  }
  return cases;
}

const Register kSquare("transpose.square",
                       [](Row& row) { against_copy(row, {{kF32, 8192, 8192}, {kF32, 16384, 16384}}); });
const Register kSkinny("transpose.skinny", [](Row& row) {
  against_copy(row, with_mirrors({{kF32, 1 << 25, 3}, {kF32, 1 << 23, 17}, {kF32, 1000000, 100}}));
});
const Register kNarrow("transpose.narrow", [](Row& row) {
  against_copy(row, with_mirrors({{kU8, 16384, 16384}, {kU8, 1 << 25, 3}, {kF16, 16384, 16384}, {kF16, 1 << 25, 3}}));
});
const Register kOdd("transpose.odd", [](Row& row) { against_copy(row, {{kF32, 16383, 16385}}); });
const Register kSweep("transpose.sweep", [](Row& row) {
  for (const uint64_t seed : {7, 8, 9}) against_copy(row, seeded_shapes(seed, 200), Depth::kSweep);
});

}  // namespace bench::transpose_rows
