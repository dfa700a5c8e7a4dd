// Chooses the kernels of dot's two passes.
#include "core/ops/dot/dot.h"
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include "cuda/driver/stream.h"
#include "cuda/kernel/packs.h"
#include "cuda/kernel/rowwise.h"
#include "cuda/ops/dot/dot_args.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(dot);
KL_DECLARE_FATBIN(dot_exact);
KL_DECLARE_FATBIN(dot_matrix);
KL_DECLARE_FATBIN(dot_strided);

namespace dot {
namespace {

// Beyond so many products for one lane, a PairSum of floats leaves too many rows undecided.
constexpr int64_t kMostProductsInFloatPair = 256;

constexpr int kStridedBlocksPerMultiprocessor = 3;

// For each multiprocessor, where the exact pass has few rows.
constexpr int kSplitExactWarps = 16;
// Fewer products than this are not worth the clearing and folding of another block's limbs.
constexpr int64_t kLeastPerExactBlock = 2048;
// Where f64 is slow, the digits of a longer row of floats are summed sooner than a DeepSum of it.
constexpr int64_t kLongestDeepRowInSlowF64 = 64;
constexpr int64_t kProductsPerDeepLane = 32;

const char* type_of(const View& view) { return view.dtype.info()->name; }

bool avoids_f64(const DotOp& op, const Stream& stream) { return stream.paths().slow_f64 && op.x.dtype.code != KL_F64; }

RawRow first_row(const View& x, const View& y, void* out) {
  return {.x = x.data, .y = y.data, .x_stride = x.stride(-1), .y_stride = y.stride(-1), .n = x.extent(-1), .out = out};
}

RawRows rows_of(const DotOp& op) {
  return {.first = first_row(op.x, op.y, op.out.data), .index = {{&op.x, &op.y, &op.out}, op.out.ndim}};
}

// For many short rows against one vector. Returns false, having done nothing, if the layout is another.
bool try_matrix_kernel(const DotOp& op, UndecidedFlag flag, const Stream& stream) {
  const int pack = pack_size(op.x.dtype);
  const int64_t packs = op.x.extent(-1) / pack;
  if (op.y.stride(-2) != 0 || !in_whole_packs(op.x) || !in_whole_packs(op.y) || packs < kMatrixRows ||
      packs > INT32_MAX / 2)
    return false;
  // Three rounds or more for each lane make the folding cheap, but eight lanes read a whole cache line.
  const int64_t lanes = std::clamp<int64_t>(packs / 3, std::min<int64_t>(packs, 8), kWarp);
  const bool no_f64 = avoids_f64(op, stream);
  if (no_f64 && op.x.extent(-1) > lanes * kMostProductsInFloatPair) return false;
  MatrixArgs args{.x = op.x.data,
                  .y = op.y.data,
                  .out = op.out.data,
                  .rows = op.out.extent(-1),
                  .x_pitch = op.x.stride(-2) / pack,
                  .out_stride = op.out.stride(-1),
                  .packs = static_cast<int32_t>(packs),
                  .lane_bits = std::countr_zero(std::bit_floor(static_cast<uint64_t>(lanes))),
                  .groups = ceil_div(op.out.extent(-1), kMatrixRows),
                  .batch = {{&op.x, &op.y, &op.out}, op.out.ndim - 1},
                  .flag = flag};
  for (auto& strides : args.batch.strides) {
    strides[0] /= pack;
    strides[1] /= pack;
  }
  const int64_t blocks = ceil_div(args.groups * args.batch.count, kMatrixThreads >> args.lane_bits);
  if (blocks > kMaxBlocks) return false;

  // More loads in flight cost registers, which pays only in rows long enough to use them.
  constexpr std::array kUsual = {"by_1", "by_2", "by_4"};
  constexpr std::array kNoF64 = {"by_1_no_f64", "by_2_no_f64", "by_4_no_f64"};
  const int depth = op.x.dtype.bytes() == 2 || packs < 2 * lanes ? 0 : packs < 8 * lanes ? 1 : 2;
  stream.launch({dot_matrix_fatbin, (no_f64 ? kNoF64 : kUsual)[depth], type_of(op.x)}, {blocks, kMatrixThreads}, args);
  return true;
}

// The scratch memory has the flag, and after it the blocks' sums.
UndecidedFlag flag_before(int64_t sums, const Stream& stream) {
  return {.where = stream.scratch<uint64_t>(1 + (sums * kSumBytes / sizeof(uint64_t))), .ticket = next_ticket()};
}

// Whether each row of x is as far from a 16-byte boundary as that of y, so that both can be loaded in packs.
bool rows_lie_alike(const DotOp& op) {
  bool alike =
      op.x.stride(-1) == 1 && op.y.stride(-1) == 1 && bytes_to_boundary(op.x.data) == bytes_to_boundary(op.y.data);
  for (int axis = 0; axis < op.out.ndim; ++axis)
    alike = alike && (op.x.strides[axis] - op.y.strides[axis]) % pack_size(op.x.dtype) == 0;
  return alike;
}

UndecidedFlag estimate_strided(const DotOp& op, const Stream& stream) {
  const int last = op.out.ndim - 1;
  const int64_t apart = ceil_div(op.out.shape[last], kStridedRows);
  DotOp firsts = op;
  for (View* view : {&firsts.x, &firsts.y, &firsts.out}) view->shape[last] = apart;
  const int64_t units = firsts.out.count();

  constexpr std::array kUsual = {"pairs", "one_vector"};
  constexpr std::array kNoF64 = {"pairs_no_f64", "one_vector_no_f64"};
  const KernelId kernel{dot_strided_fatbin, (avoids_f64(op, stream) ? kNoF64 : kUsual)[op.y.strides[last] == 0 ? 1 : 0],
                        type_of(op.x)};
  const int64_t rounds = std::max<int64_t>(ceil_div(op.x.extent(-1), kStridedSteps), 1);
  // Several rounds for each lane make the folding cheap.
  UnitShares shares({.units = units,
                     .rounds = rounds,
                     .by_columns = std::abs(op.x.stride(-2)) < std::abs(op.x.stride(-1)),
                     .least_lanes = static_cast<int>(std::clamp<int64_t>(rounds / 8, 4, kWarp))},
                    stream.resident_blocks(kernel, kUnitThreads, kStridedBlocksPerMultiprocessor));
  const UndecidedFlag flag = flag_before(shares.parts > 1 ? kStridedRows * units * shares.parts : 0, stream);
  shares.partials = flag.where + 1;
  shares.arrivals = stream.counters<uint32_t>(shares.parts > 1 ? shares.groups : 0);
  const int64_t lanes = int64_t{shares.lanes()} * shares.parts;
  stream.launch(kernel, {shares.blocks(), kUnitThreads},
                StridedRowArgs{.units = rows_of(firsts),
                               .rows = op.out.shape[last],
                               .apart = apart,
                               .x_apart = apart * op.x.strides[last],
                               .y_apart = apart * op.y.strides[last],
                               .out_apart = apart * op.out.strides[last],
                               .x_step = lanes * op.x.stride(-1),
                               .y_step = lanes * op.y.stride(-1),
                               .shares = shares,
                               .flag = flag});
  return flag;
}

UndecidedFlag estimate(const DotOp& op, const Stream& stream) {
  // Its grid covers the rows directly.
  const bool fits = op.out.extent(-1) >= kStridedRows - 1 && op.out.count() < kMaxBlocks;
  if (fits && !rows_lie_alike(op)) return estimate_strided(op, stream);
  const bool no_f64 = avoids_f64(op, stream);
  const KernelId long_rows{dot_fatbin, no_f64 ? "long_rows_no_f64" : "long_rows", type_of(op.x)};
  const KernelId short_rows{dot_fatbin, no_f64 ? "short_rows_no_f64" : "short_rows", type_of(op.x)};
  RowPlan plan({.rows = op.out.count(),
                .rounds = std::max<int64_t>(ceil_div(op.x.extent(-1), pack_size(op.x.dtype) * kLoadsInFlight), 1)},
               long_rows, stream);

  const UndecidedFlag flag = flag_before(plan.partial_count(), stream);
  plan.shares.partials = flag.where + 1;
  if (!plan.is_short || !try_matrix_kernel(op, flag, stream)) {
    stream.launch(plan.is_short ? short_rows : long_rows, plan.grid,
                  EstimateArgs{.rows = rows_of(op), .shares = plan.shares, .flag = flag});
  }
  return flag;
}

int64_t blocks_a_row(int64_t n, int64_t blocks_to_spare) {
  return std::max<int64_t>(std::min(n / kLeastPerExactBlock, blocks_to_spare), 1);
}

// Finishes the rows that the first pass left undecided.
void sum_exactly(const DotOp& op, UndecidedFlag flag, const Stream& stream) {
  ExactArgs args{.rows = rows_of(op), .flag = flag};
  const int64_t rows = args.rows.index.count;
  const int64_t n = args.rows.first.n;
  const int threads = exact_threads(op.x.dtype.bytes());
  const int warps = threads / kWarp;
  const int64_t resident = int64_t{stream.multiprocessors()} * kSplitExactWarps;
  const bool is_double = op.x.dtype.code == KL_F64;
  if (rows == 1 || (n >= kLeastPerExactBlock && rows <= resident)) {
    const KernelId few_rows{dot_exact_fatbin, "few_rows", type_of(op.x)};
    const auto sum_bytes = static_cast<int64_t>(is_double ? sizeof(SharedSum<double>) : sizeof(SharedSum<float>));
    args.parts = rows * sum_bytes <= Workspace::kCounterBytes
                     ? blocks_a_row(n, stream.resident_blocks(few_rows, threads, kSplitExactWarps) / rows)
                     : 1;
    args.shared_sums = stream.counters<std::byte>(args.parts > 1 ? rows * sum_bytes : 0);
    return stream.launch(few_rows, {rows * args.parts, threads}, args);
  }
  const KernelId many_rows{dot_exact_fatbin, "many_rows", type_of(op.x)};
  // Most often the blocks have nothing to do, and fewer end sooner.
  const int64_t blocks = std::min({ceil_div(rows, warps), ceil_div((rows * n) + 1, warps * kLeastPerExactBlock),
                                   stream.resident_blocks(many_rows, threads, kWarp)});
  args.window = static_cast<int32_t>(std::clamp<int64_t>(rows / (blocks * warps), 1, kWarp));
  const auto lanes = static_cast<uint64_t>(std::clamp<int64_t>(n / kProductsPerDeepLane, 1, kWarp));
  const bool tries_deep = !avoids_f64(op, stream) || n <= kLongestDeepRowInSlowF64;
  args.lane_bits = tries_deep ? std::countr_zero(std::bit_floor(lanes)) : -1;
  stream.launch(many_rows, {blocks, threads}, args);
}

// For one row that would outlast the watchdog. Its parts are an op that can be cut as often as need be.
void sum_in_parts(const DotOp& op, const Stream& stream) {
  auto* sum = stream.scratch<ExactSum<double>>(1);
  stream.clear(sum, sizeof *sum);
  dispatch(DotPartOp{.x = drop_axis(op.x, 0), .y = drop_axis(op.y, 0), .sum = sum}, stream);
  stream.launch({dot_exact_fatbin, "round", type_of(op.out)}, {1, 1},
                PartArgs{.row = {.out = op.out.data}, .sum = sum});
}

}  // namespace
}  // namespace dot

void execute(const DotOp& op, const Stream& stream) {
  if (stream.paths().watchdog && op.out.count() == 1 && stream.launches_for(cost(op)) > 1)
    return dot::sum_in_parts(op, stream);
  const auto flag = op.passes == DotPasses::kExact ? dot::UndecidedFlag{} : dot::estimate(op, stream);
  if (op.passes != DotPasses::kEstimate) dot::sum_exactly(op, flag, stream);
}

void execute(const DotPartOp& op, const Stream& stream) {
  const KernelId kernel{dot_exact_fatbin, "part", dot::type_of(op.x)};
  const int64_t resident = stream.resident_blocks(kernel, kWarp, dot::kSplitExactWarps);
  stream.launch(kernel, {dot::blocks_a_row(op.x.extent(0), resident), kWarp},
                dot::PartArgs{.row = dot::first_row(op.x, op.y, nullptr), .sum = op.sum});
}

}  // namespace kl::cuda
