// Every tile gives the same sums, so one twin plays them all.
#include <cmath>

#include "core/base/floats.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/matmul/matmul_args.h"
#include "tests/driver/twins/strided.h"

namespace stand_in {
namespace matmul {

using kl::kMatmulRun;
using kl::Product;
using kl::cuda::MatmulArgs;

// A side's vectors in one matrix, from `first` to `end` along the inner axis.
template <class T>
auto vectors_of(const Product& product, const Product::Side& side, int64_t matrix, int64_t first, int64_t end,
                Run& run) {
  const T* data = reinterpret_cast<const T*>(side.data) + product.batch(matrix).of[side.in_batch] + (first * side.step);
  std::vector<std::vector<decltype(widen(T{}))>> vectors(side.count);
  for (int64_t i = 0; i < side.count; ++i) {
    for (const T element : read_vector(run, data + (i * side.pitch), side.step, end - first))
      vectors[i].push_back(widen(element));
  }
  return vectors;
}

// One run's sums, as (batch, rows, cols).
template <class T>
auto sums_of(const Product& product, int64_t number, Run& run) {
  const int64_t first = number * kMatmulRun;
  const int64_t end = std::min(first + kMatmulRun, product.depth);
  std::vector<decltype(widen(T{}))> sums;
  for (int64_t matrix = 0; matrix < product.batch.count; ++matrix) {
    const auto cols = vectors_of<T>(product, product.cols, matrix, first, end, run);
    for (const auto& row : vectors_of<T>(product, product.rows, matrix, first, end, run)) {
      for (const auto& col : cols) {
        decltype(widen(T{})) sum = 0;
        for (size_t k = 0; k < row.size(); ++k) sum = std::fma(row[k], col[k], sum);
        sums.push_back(sum);
      }
    }
  }
  return sums;
}

template <class Sum>
void add_to_out(const Product& product, int64_t number, const Sum* sums, Run& run) {
  for (int64_t i = 0; i < product.outputs(); ++i) {
    Sum& out = *run.write(reinterpret_cast<Sum*>(product.out) + product.out_offset(i));
    out = kl::canonical(number == 0 ? sums[i] : out + sums[i]);
  }
}

template <class T>
void multiply(const MatmulArgs& job, Shape /*shape*/, Run& run) {
  using Sum = decltype(widen(T{}));
  for (int64_t i = 0; i < job.runs; ++i) {
    const std::vector<Sum> sums = sums_of<T>(job.product, job.first_run + i, run);
    if (job.partials == nullptr) {
      add_to_out(job.product, job.first_run + i, sums.data(), run);
    } else {
      write_vector(run, reinterpret_cast<Sum*>(job.partials) + (i * job.product.outputs()), 1, sums);
    }
  }
}

void multiply_halves(const MatmulArgs& job, Shape shape, Run& run) {
  (job.dtype == KL_F16 ? multiply<kl::Half> : multiply<kl::Bfloat>)(job, shape, run);
}

template <class Sum>
void partials(const MatmulArgs& job, Shape /*shape*/, Run& run) {
  const int64_t outputs = job.product.outputs();
  const Sum* sums = run.read(reinterpret_cast<const Sum*>(job.partials), job.runs * outputs);
  for (int64_t i = 0; i < job.runs; ++i) add_to_out(job.product, job.first_run + i, sums + (i * outputs), run);
}

template <void (*kMultiply)(const MatmulArgs&, Shape, Run&)>
void narrow(const kl::cuda::NarrowArgs& args, Shape shape, Run& run) {
  const Product& product = args.job.product;
  expect(args.runs_a_block << args.row_bits <= kl::cuda::kWarp &&
             args.runs_a_block * product.cols.count <= kl::cuda::kNarrowCols &&
             int64_t{args.row_groups.value()} << args.row_bits >= product.rows.count &&
             int64_t{args.run_groups.value()} * args.runs_a_block >= args.job.runs &&
             shape.threads == kl::cuda::narrow_threads(product.cols.count) &&
             shape.blocks == product.batch.count * args.row_groups.value() * args.run_groups.value(),
         run.name(), " has a wrong shape");
  expect(product.depth > 0 && (args.job.runs == 1 || args.job.partials != nullptr), run.name(), " cannot add up runs");
  kMultiply(args.job, shape, run);
  if (args.arrivals == nullptr) return;
  expect(args.job.runs == product.runs() && args.job.partials != nullptr, run.name(), " lacks some runs");
  use_counters(run, args.arrivals, product.batch.count * args.row_groups.value() * int64_t{sizeof(uint32_t)});
  (args.job.dtype == KL_F64 ? partials<double> : partials<float>)(args.job, shape, run);
}

template <void (*kMultiply)(const MatmulArgs&, Shape, Run&)>
void tall(const kl::cuda::TallArgs& args, Shape shape, Run& run) {
  const Product& product = args.job.product;
  expect(product.cols.count <= kl::cuda::kFewCols && product.depth <= kl::cuda::kTallDepth &&
             shape.blocks == product.batch.count * args.blocks_a_matrix.value(),
         run.name(), " has a wrong shape");
  kMultiply(args.job, shape, run);
}

}  // namespace matmul

void define_twins_of_matmul(Twins& twins) {
  for (const std::string variant : {"large", "tall", "small", "medium", "slim", "thin", "singly"}) {
    twins.define("kl_matmul_" + variant + "_u16", matmul::multiply_halves);
    for (const char* type : {"_f32", "_along_along", "_along_across", "_across_along", "_across_across"})
      twins.define("kl_matmul_" + variant + type, matmul::multiply<float>);
    twins.define("kl_matmul_" + variant + "_f64", matmul::multiply<double>);
  }
  twins.define("kl_matmul_narrow_chains_u16", matmul::narrow<matmul::multiply_halves>);
  twins.define("kl_matmul_narrow_chains_f32", matmul::narrow<matmul::multiply<float>>);
  twins.define("kl_matmul_narrow_chains_f64", matmul::narrow<matmul::multiply<double>>);
  twins.define("kl_matmul_tall_rows_u16", matmul::tall<matmul::multiply_halves>);
  twins.define("kl_matmul_tall_rows_f32", matmul::tall<matmul::multiply<float>>);
  twins.define("kl_matmul_tall_rows_f64", matmul::tall<matmul::multiply<double>>);
  for (const std::string file : {"matmul", "matmul_runs"}) {
    twins.define("kl_" + file + "_partials_f32", matmul::partials<float>);
    twins.define("kl_" + file + "_partials_f64", matmul::partials<double>);
  }
}

}  // namespace stand_in
