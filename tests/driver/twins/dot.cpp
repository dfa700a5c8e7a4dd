// Both passes sum exactly. The first leaves a quarter of its results undecided all the same, so that the second runs.
#include <atomic>

#include "core/ops/dot/dot_result.h"
#include "cuda/kernel/packs.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/dot/dot_args.h"
#include "tests/driver/twins/twin.h"

namespace stand_in {
namespace dot {

using namespace kl;
using namespace kl::cuda;
using namespace kl::cuda::dot;

template <class T>
using Sum = ExactSum<DotResult<T>>;
template <class T>
using Bits = typename Sum<T>::Bits;

template <class T>
RawRow row_of(const RawRows& rows, int64_t number) {
  const auto offsets = rows.index(number);
  RawRow row = rows.first;
  row.x = static_cast<const T*>(row.x) + offsets.of[0];
  row.y = static_cast<const T*>(row.y) + offsets.of[1];
  row.out = static_cast<Bits<T>*>(row.out) + offsets.of[2];
  return row;
}

// Returns where the host finds the first element.
template <class T>
const T* read_vector(const void* data, int64_t stride, int64_t n, Run& run) {
  const T* first = static_cast<const T*>(data);
  if (stride == 1 || n == 0) return run.read(first, n);
  const T* found = run.read(first);
  for (int64_t i = 1; stride != 0 && i < n; ++i)
    expect(run.read(first + (i * stride)) == found + (i * stride), run.name(), " strays into another allocation");
  return found;
}

template <class T>
[[gnu::noinline]] Sum<T> sum_of(const RawRow& row, Run& run) {
  const T* x = read_vector<T>(row.x, row.x_stride, row.n, run);
  const T* y = read_vector<T>(row.y, row.y_stride, row.n, run);
  Sum<T> sum{};
  for (int64_t i = 0; i < row.n; ++i) {
    sum.add_product(widen(x[i * row.x_stride]), widen(y[i * row.y_stride]));
    if ((i + 1) % Sum<T>::kProductsPerCarry == 0) sum.carry();
  }
  sum.carry();
  run.spend_f64(static_cast<double>(row.n));
  return sum;
}

// The host may be watching.
template <class Word>
void store(void* out, Word bits, Run& run) {
  std::atomic_ref(*run.write(static_cast<Word*>(out))) = bits;
}

template <class T>
void estimate(const RawRow& row, UndecidedFlag flag, Run& run) {
  const auto bits = bits_as<Bits<T>>(sum_of<T>(row, run).round());
  const bool undecided = (bits + uint64_t{1}) * 0x9E3779B97F4A7C15 >> 62 == 0;
  store(row.out, undecided ? kUndecided<Bits<T>> : bits, run);
  if (undecided) *run.write(flag.where) = flag.ticket;
}

template <class T>
void short_rows(const EstimateArgs& args, Shape shape, Run& run) {
  expect(shape.threads == kShortRowThreads && 1 << args.shares.lane_bits <= kWarp, run.name(), " has a wrong shape");
  for (int64_t row = 0; row < args.shares.rows; ++row) estimate<T>(row_of<T>(args.rows, row), args.flag, run);
}

template <class T>
void long_rows(const EstimateArgs& args, Shape shape, Run& run) {
  const int64_t parts = args.shares.parts;
  expect(shape.threads % kWarp == 0 && shape.blocks % parts == 0, run.name(), " has a wrong shape");
  if (parts > 1) {
    use_scratch(run, args.shares.partials, shape.blocks * kSumBytes);
    use_counters(run, args.shares.arrivals, shape.blocks / parts * int64_t{sizeof(uint32_t)});
  }
  for (int64_t row = 0; row < shape.blocks / parts; ++row) estimate<T>(row_of<T>(args.rows, row), args.flag, run);
}

template <class T, bool kOneVector>
void strided(const StridedRowArgs& args, Shape shape, Run& run) {
  const UnitShares& shares = args.shares;
  const int64_t units = args.units.index.count;
  const int64_t lanes = int64_t{shares.lanes()} * shares.parts;
  expect(shape.threads == kUnitThreads && shape.blocks == shares.blocks() &&
             shares.groups * (kUnitThreads / shares.lanes()) >= units &&
             args.x_step == lanes * args.units.first.x_stride && args.y_step == lanes * args.units.first.y_stride,
         run.name(), " has a wrong shape");
  if (shares.parts > 1) {
    use_scratch(run, shares.partials, kStridedRows * units * shares.parts * kSumBytes);
    use_counters(run, shares.arrivals, shares.groups * int64_t{sizeof(uint32_t)});
  }
  for (int64_t unit = 0; unit < units; ++unit) {
    for (int r = 0; r < kStridedRows && (unit % args.apart) + (r * args.apart) < args.rows; ++r) {
      RawRow row = row_of<T>(args.units, unit);
      row.x = static_cast<const T*>(row.x) + (r * args.x_apart);
      row.y = static_cast<const T*>(row.y) + (kOneVector ? 0 : r * args.y_apart);
      row.out = static_cast<Bits<T>*>(row.out) + (r * args.out_apart);
      estimate<T>(row, args.flag, run);
    }
  }
}

template <class T>
void matrix(const MatrixArgs& args, Shape shape, Run& run) {
  const int lanes = 1 << args.lane_bits;
  expect(shape.threads == kMatrixThreads && lanes >= kMatrixRows && lanes <= kWarp, run.name(), " has a wrong shape");
  expect(bytes_to_boundary(args.x) == 0 && bytes_to_boundary(args.y) == 0, run.name(), " makes a misaligned access");
  const int64_t groups = std::min(shape.blocks * kMatrixThreads / lanes, args.groups * args.batch.count);
  for (int64_t group = 0; group < groups; ++group) {
    const auto offsets = args.batch(group / args.groups);
    const int64_t first = group % args.groups * kMatrixRows;
    for (int64_t row = first; row < std::min(first + kMatrixRows, args.rows); ++row) {
      estimate<T>({.x = static_cast<const Pack<T>*>(args.x) + offsets.of[0] + (row * args.x_pitch),
                   .y = static_cast<const Pack<T>*>(args.y) + offsets.of[1],
                   .x_stride = 1,
                   .y_stride = 1,
                   .n = int64_t{args.packs} * Pack<T>::kSize,
                   .out = static_cast<Bits<T>*>(args.out) + offsets.of[2] + (row * args.out_stride)},
                  args.flag, run);
    }
  }
}

template <class T>
void settle(const ExactArgs& args, int64_t rows, Run& run) {
  if (args.flag.where != nullptr && *run.read(args.flag.where) != args.flag.ticket) return;
  for (int64_t number = 0; number < rows; ++number) {
    const RawRow row = row_of<T>(args.rows, number);
    if (args.flag.where == nullptr || *run.read(static_cast<Bits<T>*>(row.out)) == kUndecided<Bits<T>>)
      store(row.out, bits_as<Bits<T>>(sum_of<T>(row, run).round()), run);
  }
}

template <class T>
void few_rows(const ExactArgs& args, Shape shape, Run& run) {
  expect(shape.threads == exact_threads(sizeof(T)) && shape.blocks % args.parts == 0, run.name(), " has a wrong shape");
  const int64_t rows = shape.blocks / args.parts;
  if (args.parts > 1) use_counters(run, args.shared_sums, rows * int64_t{sizeof(SharedSum<DotResult<T>>)});
  settle<T>(args, rows, run);
}

template <class T>
void many_rows(const ExactArgs& args, Shape shape, Run& run) {
  expect(shape.threads == exact_threads(sizeof(T)) && args.window >= 1 && args.window <= kWarp, run.name(),
         " has a wrong shape");
  expect(args.flag.where != nullptr, run.name(), " has no flag");
  settle<T>(args, args.rows.index.count, run);
}

template <class T>
void part(const PartArgs& args, Shape shape, Run& run) {
  expect(shape.threads == kWarp, run.name(), " has a wrong shape");
  const Sum<T> sum = sum_of<T>(args.row, run);
  run.add_atomically(static_cast<Sum<T>*>(args.sum))->add(sum);
}

template <class T>
void round_sum(const PartArgs& args, Shape /*shape*/, Run& run) {
  store(args.row.out, bits_as<Bits<T>>(run.write(static_cast<Sum<T>*>(args.sum))->round()), run);
}

// Some of these names are of no kernel, which the fatbin's own list tells.
template <class T>
void define_for_type(Twins& twins, const char* type) {
  for (const char* sums : {"_", "_no_f64_"}) {
    twins.define(joined("kl_dot_long_rows", sums, type), long_rows<T>);
    twins.define(joined("kl_dot_short_rows", sums, type), short_rows<T>);
    twins.define(joined("kl_dot_strided_one_vector", sums, type), strided<T, true>);
    twins.define(joined("kl_dot_strided_pairs", sums, type), strided<T, false>);
    for (const int depth : {1, 2, 4}) twins.define(joined("kl_dot_matrix_by_", depth, sums, type), matrix<T>);
  }
  twins.define(joined("kl_dot_exact_few_rows_", type), few_rows<T>);
  twins.define(joined("kl_dot_exact_many_rows_", type), many_rows<T>);
  twins.define(joined("kl_dot_exact_part_", type), part<T>);
  twins.define(joined("kl_dot_exact_round_", type), round_sum<T>);
}

}  // namespace dot

void define_twins_of_dot(Twins& twins) {
  dot::define_for_type<kl::Half>(twins, "f16");
  dot::define_for_type<kl::Bfloat>(twins, "bf16");
  dot::define_for_type<float>(twins, "f32");
  dot::define_for_type<double>(twins, "f64");
}

}  // namespace stand_in
