#include <bit>
#include <cmath>

#include "gpu.cuh"
#include "peers/cublas.h"
#include "rows/dot.h"

namespace bench::dot_rows {

// sums[r] = the dot product of row r of x with y, in double precision. Up to 2^14 threads share a row.
template <class T>
void plain_dots(const T* x, const T* y, int64_t rows, int64_t n, double* sums) {
  const int64_t parts = std::min<int64_t>(1 << 14, (n + 31) / 32);
  check(cudaMemsetAsync(sums, 0, rows * sizeof(double), stream()));
  for_each(rows * parts, [=] __device__(int64_t thread) {
    const int64_t r = thread / parts;
    double sum = 0;
    for (int64_t i = thread % parts; i < n; i += parts) sum = fma(double{x[(r * n) + i]}, double{y[i]}, sum);
    atomicAdd(&sums[r], sum);
  });
}

// Two random vectors on the GPU, whose dot product goes to the host.
template <class T>
struct Vectors {
  explicit Vectors(int64_t count) : n(count), x(n), y(n) {
    x.randomise(1);
    y.randomise(2);
  }

  void ours() { call(kl_dot, gpu().queue, &x_view, &y_view, &out, nullptr); }
  void blas() {
    if constexpr (sizeof(T) == sizeof(float)) {
      check(cublasSdot(cublas(), static_cast<int>(n), x.data(), 1, y.data(), 1, &result));
    } else {
      check(cublasDdot(cublas(), static_cast<int>(n), x.data(), 1, y.data(), 1, &result));
    }
  }
  void verify() {
    const Array<double> plain(1);
    plain_dots(x.data(), y.data(), 1, n, plain.data());
    ours();
    expect(plausible(result, plain.first(), n, true), "the result of Kernlet is wrong");
    blas();
    expect(plausible(result, plain.first(), n, false), "the result of cuBLAS is wrong");
  }
  [[nodiscard]] Case job() const {
    constexpr int64_t kLargerThanCache = 1 << 26;
    const int64_t bytes = 2 * n * sizeof(T);
    return {size_text(n), wall_clock, bytes, bytes >= kLargerThanCache ? gpu_ceiling() : 0};
  }

  int64_t n;
  Array<T> x, y;
  T result = NAN;
  kl_view x_view = x.view({n}), y_view = y.view({n}), out = host_view(&result, kDtype<T>, {});
};

template <class T, int... kLog2>
void against_cublas(Row& row) {
  for (const int log2 : {kLog2...}) {
    Vectors<T> v(int64_t{1} << log2);
    v.verify();
    const char* name = sizeof(T) == sizeof(float) ? "cublasSdot" : "cublasDdot";
    row.measure(v.job(), [&] { v.ours(); }, {{name, [&] { v.blas(); }}});
  }
}
const Register kLarge("dot.large", against_cublas<float, 28>);
const Register kSmall("dot.small", against_cublas<float, 10, 16, 20>);
const Register kF64("dot.f64", against_cublas<double, 27>);

// The second half's products undo the first's, so only the exact pass can tell the sum from a tiny one.
void cancelling(Row& row) {
  constexpr int64_t n = 1 << 26;
  Vectors<float> ordinary(n), hard(n);
  for_each(n / 2, [x = hard.x.data(), y = hard.y.data()] __device__(int64_t i) {
    x[n - 1 - i] = x[i];
    y[n - 1 - i] = -y[i];
  });
  ordinary.verify();
  hard.ours();
  expect(hard.result == 0 && !std::signbit(hard.result), "products that cancel did not give +0");
  row.measure(hard.job(), [&] { hard.ours(); }, {{"Kernlet on ordinary data", [&] { ordinary.ours(); }}});
}
const Register kCancelling("dot.cancelling", cancelling);

// Pairs of random rows, whose dot products stay on the GPU.
template <class T>
struct RowPairs {
  RowPairs(int64_t count, int64_t length) : rows(count), n(length) {
    x.randomise(1);
    y.randomise(2);
  }

  void ours() const { call(kl_dot, gpu().queue, &x_view, &y_view, &out_view, nullptr); }

  int64_t rows, n;
  Array<T> x{rows * n}, y{rows * n}, out{rows};
  kl_view x_view = x.view({rows, n}), y_view = y.view({rows, n}), out_view = out.view({rows});
};

template <class T>
void hard_rows(Row& row, int64_t rows, int64_t n, bool cancels) {
  const RowPairs<T> ordinary(rows, n), hard(rows, n);
  for_each(rows * n, [n, cancels, x = hard.x.data(), y = hard.y.data()] __device__(int64_t i) {
    const int64_t place = i % n, mirror = i - place + (n - 1 - place);
    if (cancels && place < n / 2) {
      x[mirror] = x[i];
      y[mirror] = -y[i];
    }
    if (!cancels && place == i / n % n) x[i] = NAN;
  });
  verify(
      "Kernlet", [&] { hard.ours(); }, hard.out, rows,
      [cancels, got = hard.out.data()] __device__(int64_t r) {
        // The one NaN that ops give is positive, and poison is not.
        return (cancels ? got[r] == 0 : isnan(got[r])) && !signbit(got[r]);
      });
  const std::string name = std::string(sizeof(T) == 8 ? "f64 " : "f32 ") + size_text(rows) + " x " + size_text(n) +
                           (cancels ? ", cancelling" : ", NaNs");
  row.measure({name, stream_clock}, [&] { hard.ours(); }, {{"Kernlet on ordinary data", [&] { ordinary.ours(); }}});
}

const Register kHard("dot.hard", [](Row& row) {
  for (const auto& [rows, n] : {std::pair{4 << 20, 8}, {1 << 20, 128}, {65, 1 << 20}}) {
    for (const bool cancels : {false, true}) {
      hard_rows<float>(row, rows, n, cancels);
      hard_rows<double>(row, rows, n, cancels);
    }
  }
});

// 1 GiB of random rows of n floats and a vector, whose dot products stay on the GPU.
struct MatrixByVector {
  explicit MatrixByVector(int length) : n(length) {
    matrix.randomise(1);
    vector.randomise(2);
  }

  void ours() const { call(kl_dot, gpu().queue, &x_view, &y_view, &out_view, nullptr); }
  void blas() const {
    const float one = 1, zero = 0;
    check(cublasSgemv(cublas(), CUBLAS_OP_T, n, rows, &one, matrix.data(), n, vector.data(), 1, &zero, out.data(), 1));
  }
  void verify() const {
    const Array<double> plain(rows);
    plain_dots(matrix.data(), vector.data(), rows, n, plain.data());
    for (const bool is_ours : {true, false}) {
      const Work work = [&] { is_ours ? ours() : blas(); };
      bench::verify(is_ours ? "Kernlet" : "cuBLAS", work, out, rows,
                    [is_ours, n = n, got = out.data(), sums = plain.data()] __device__(int64_t r) {
                      return plausible(got[r], sums[r], n, is_ours);
                    });
    }
  }
  void measure(Row& row) const {
    const int64_t bytes = int64_t{rows} * (n + 1) * sizeof(float);
    row.measure(memory_bound("rows of " + size_text(n), bytes), [&] { ours(); }, {{"cublasSgemv", [&] { blas(); }}});
  }

  int n, rows = (1 << 28) / n;
  Array<float> matrix{int64_t{rows} * n}, vector{n}, out{rows};
  kl_view x_view = matrix.view({rows, n}), y_view = vector.view({n}), out_view = out.view({rows});
};

template <int... kLengths>
void rows_of(Row& row) {
  for (const int n : {kLengths...}) {
    const MatrixByVector m(n);
    m.verify();
    m.measure(row);
  }
}
const Register kRows("dot.rows", rows_of<128, 384, 1024>);
const Register kShortRows("dot.rows.short", rows_of<32>);

// While the result lives, the library takes the paths for cards with slow f64, on any card.
ScopedSetting as_consumer_card() { return {"gpu_paths", "slow_f64"}; }

void consumer_vectors(Row& row) {
  Vectors<float> v(1 << 28);
  v.ours();
  const auto usual = std::bit_cast<uint32_t>(v.result);
  const ScopedSetting consumer = as_consumer_card();
  v.result = NAN;
  v.ours();
  expect(std::bit_cast<uint32_t>(v.result) == usual, "the path for slow f64 changes the bits of the result");
  v.verify();
  row.measure(v.job(), [&] { v.ours(); }, {{"cublasSdot", [&] { v.blas(); }}});
}

void consumer_rows(Row& row) {
  const MatrixByVector m(384);
  const Array<uint32_t> usual(m.rows);
  m.ours();
  check(cudaMemcpyAsync(usual.data(), m.out.data(), m.rows * sizeof(float), cudaMemcpyDefault, stream()));
  const ScopedSetting consumer = as_consumer_card();
  verify(
      "the path for slow f64, compared with the usual path,", [&] { m.ours(); }, m.out, m.rows,
      [got = m.out.data(), bits = usual.data()] __device__(int64_t r) { return __float_as_uint(got[r]) == bits[r]; });
  m.verify();
  m.measure(row);
}

const Register kConsumer("dot.consumer", [](Row& row) {
  consumer_vectors(row);
  consumer_rows(row);
});

}  // namespace bench::dot_rows
