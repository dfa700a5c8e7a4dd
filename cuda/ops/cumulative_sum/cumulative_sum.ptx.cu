// A cumulative sum in three steps: each tile's total, the carries from tile to tile, and the results. Reading the
// input twice costs half as much again as one pass, but no block ever waits for another, and the order is fixed.
#include "cuda/kernel/kernel.cuh"
#include "cuda/kernel/terms.cuh"
#include "cuda/kernel/warp.h"
#include "cuda/ops/cumulative_sum/cumulative_sum_args.h"

namespace kl::cuda::cumulative {

using scan::kRun;
using scan::SumOf;

// The sum, in order, of the `count` totals before `next`. There are fewer than 16.
template <class Sum>
__device__ __forceinline__ Sum sum_before(const Sum* next, int count) {
  Sum sum = 0;
#pragma unroll
  for (int i = 0; i < 15; ++i) sum += i < count ? (next - count)[i] : 0;
  return sum;
}

template <class Sum>
__device__ __forceinline__ scan::Carry<Sum> carry_of(const Args& args, int64_t row, int64_t tile) {
  if (args.of_tiles == nullptr) return {};
  const auto group = static_cast<int>(tile / scan::kTilesInGroup);
  const Sum* const of_group = static_cast<Sum*>(args.of_groups) + (row * args.groups) + group;
  const bool are_totals = args.groups > 1 && args.groups <= kFewGroups;
  return {.in_group = static_cast<Sum*>(args.of_tiles)[(row * args.tiles) + tile],
          .of_groups = are_totals ? sum_before(of_group, group) : *of_group};
}

// The running sums of the run that begins at `start`. Places past the end add nothing.
template <class Term, bool kInPacks>
__device__ __forceinline__ void scan_run(const Args& args, int64_t row, int64_t start, SumOf<Term> (&sums)[kRun]) {
  Term terms[kRun] = {};
  if (kInPacks && start + kRun <= args.length) {
#pragma unroll
    for (int k = 0; k < kRun; k += 4) terms_at(row, start + k, terms + k);
  } else if (start < args.length) {
    const int last = static_cast<int>(min(args.length - start, int64_t{kRun})) - 1;
#pragma unroll
    for (int k = 0; k < kRun; ++k) terms[k] = term_at<Term>(row, start + min(k, last));
#pragma unroll
    for (int k = 1; k < kRun; ++k) terms[k] = k <= last ? terms[k] : 0;
  }
  SumOf<Term> sum = 0;
#pragma unroll
  for (int k = 0; k < kRun; ++k) sums[k] = sum += terms[k];
}

// The same for each thread's run of a tile, but with a warp loading neighbours.
template <class Term>
__device__ __forceinline__ void scan_turned_run(const Args& args, int64_t row, int64_t start,
                                                Term (&runs)[kThreads][kRun + 1], SumOf<Term> (&sums)[kRun]) {
  const int last = static_cast<int>(min(args.length - start, int64_t{scan::kTile})) - 1;
  const int own = threadIdx.x;
  Term terms[kRun];
#pragma unroll
  for (int k = 0; k < kRun; ++k) terms[k] = term_at<Term>(row, start + min((k * kThreads) + own, last));
#pragma unroll
  for (int k = 0; k < kRun; ++k)
    runs[(k * (kThreads / kRun)) + (own / kRun)][own % kRun] = (k * kThreads) + own <= last ? terms[k] : 0;
  __syncthreads();
  SumOf<Term> sum = 0;
#pragma unroll
  for (int k = 0; k < kRun; ++k) sums[k] = sum += runs[own][k];
}

// For rows that are runs in memory. A thread takes a run, and a block a tile or several short rows. The results change
// hands in shared memory, so that a warp stores whole lines. With kSingly, a block has one row, and its terms do so
// too. Without kStores this is the first pass.
template <class Term, bool kSingly, bool kStores>
__device__ __forceinline__ void along_rows(const Args& args) {
  using Sum = SumOf<Term>;
  __shared__ Sum of_run[kThreads];
  __shared__ Sum of_span[kThreads / 16];
  __shared__ Term results[kThreads][kRun + 1];
  // The second pass starts with the tiles that the first has left in the cache.
  const unsigned block = kStores ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const auto inner = static_cast<unsigned>(args.rows_first != 0 ? args.rows : args.tiles);
  const unsigned band = args.rows_first != 0 ? block % inner : block / inner;
  const int64_t tile = args.rows_first != 0 ? block / inner : block % inner;
  const int64_t first_row = int64_t{band} * (kThreads >> args.lane_bits);
  const int lane_mask = (1 << args.lane_bits) - 1;
  const int lane = threadIdx.x & lane_mask;
  const int64_t row = first_row + (threadIdx.x >> args.lane_bits);
  const bool exists = row < args.rows;

  scan::Carry<Sum> carry;
  if (exists && kStores) carry = carry_of<Sum>(args, row, tile);
  Sum sums[kRun];
  if constexpr (kSingly) {
    scan_turned_run(args, row, tile * scan::kTile, results, sums);
  } else {
    scan_run<Term, true>(args, row, exists ? (tile * scan::kTile) + (lane * kRun) : args.length, sums);
  }
  of_run[threadIdx.x] = sums[kRun - 1];
  __syncthreads();
  const bool ends_span = threadIdx.x % 16 == 15;
  const Sum of_runs = kStores || ends_span ? sum_before(of_run + threadIdx.x, lane % 16) : 0;
  if (ends_span) of_span[threadIdx.x / 16] = of_runs + sums[kRun - 1];
  __syncthreads();
  if constexpr (!kStores) {
    if (threadIdx.x == 0)
      static_cast<Sum*>(args.of_tiles)[(row * args.tiles) + tile] = sum_before(of_span + 15, 15) + of_span[15];
    return;
  }
  const Sum of_spans = sum_before(of_span + (threadIdx.x / 16), lane / 16);
#pragma unroll
  for (int k = 0; k < kRun; ++k) results[threadIdx.x][k] = scan::result_of<Term>(carry, of_spans, of_runs + sums[k]);
  __syncthreads();

  const int rows_here = static_cast<int>(min(args.rows - first_row, int64_t{kThreads}));
  const int places_here = static_cast<int>(min(args.length - (tile * scan::kTile), int64_t{scan::kTile}));
  const int k = threadIdx.x % kRun;
  if (lane_mask == kThreads - 1) {
    // Within one row, a thread's addresses are equally far apart.
    const auto address_of = [&](int64_t place) { return static_cast<std::byte*>(output_at(row, place)); };
    const int64_t step = address_of(kThreads) - address_of(0);
    std::byte* next = address_of((tile * scan::kTile) + threadIdx.x);
#pragma unroll
    for (int round = 0; round < kRun; ++round, next += step) {
      if ((round * kThreads) + lane < places_here)
        *reinterpret_cast<Term*>(next) = results[(round * (kThreads / kRun)) + (threadIdx.x / kRun)][k];
    }
    return;
  }
#pragma unroll
  for (int round = 0; round < kRun; ++round) {
    const int owner = (round * (kThreads / kRun)) + (threadIdx.x / kRun);
    const int place = ((owner & lane_mask) * kRun) + k;
    if ((owner >> args.lane_bits) < rows_here && place < places_here)
      *static_cast<Term*>(output_at(first_row + (owner >> args.lane_bits), (tile * scan::kTile) + place)) =
          results[owner][k];
  }
}

// For rows that lie side by side. A thread takes a whole tile of one, with a run of loads in flight.
template <class Term>
__device__ __forceinline__ void down_columns(const Args& args) {
  using Sum = SumOf<Term>;
  const int64_t thread = (int64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  const int64_t tile = args.tiles == 1 ? 0 : thread / args.rows;
  const int64_t row = thread - (tile * args.rows);
  if (tile >= args.tiles || row >= args.rows) return;
  const scan::Carry<Sum> carry = args.stores != 0 ? carry_of<Sum>(args, row, tile) : scan::Carry<Sum>{};
  const int64_t end = min(args.length, (tile + 1) * scan::kTile);
  Sum of_runs = 0;
  Sum of_spans = 0;
#pragma unroll 1
  for (int64_t start = tile * scan::kTile; start < end; start += kRun) {
    Sum sums[kRun];
    scan_run<Term, false>(args, row, start, sums);
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      if (args.stores != 0 && start + k < end)
        *static_cast<Term*>(output_at(row, start + k)) = scan::result_of<Term>(carry, of_spans, of_runs + sums[k]);
    }
    of_runs += sums[kRun - 1];
    if ((start + kRun) % scan::kSpan != 0) continue;
    of_spans += of_runs;
    of_runs = 0;
  }
  if (args.stores == 0) static_cast<Sum*>(args.of_tiles)[(row * args.tiles) + tile] = of_spans + of_runs;
}

// A block of one warp replaces each total by the sum of `sum` and those before it. The first lane gets the sum of all.
// It alone adds, from shared memory, since a shuffle for each total would take twice as long as its addition.
template <class Sum>
__device__ __forceinline__ Sum scan_in_place(Sum* totals, int64_t count, Sum sum) {
  constexpr int kAtOnce = 8 * kWarp;
  __shared__ Sum waiting[kAtOnce];
#pragma unroll 1
  for (; count > 0; count -= kAtOnce, totals += kAtOnce) {
    const auto here = static_cast<int>(min(count, int64_t{kAtOnce}));
#pragma unroll
    for (int at = 0; at < kAtOnce; at += kWarp)
      waiting[at + threadIdx.x] = at + threadIdx.x < here ? totals[at + threadIdx.x] : 0;
    __syncthreads();
#pragma unroll 1
    for (int first = 0; threadIdx.x == 0 && first < here; first += kWarp) {
#pragma unroll
      for (int i = 0; i < kWarp; ++i) {
        const Sum own = waiting[first + i];
        waiting[first + i] = sum;
        sum += own;
      }
    }
    __syncthreads();
#pragma unroll
    for (int at = 0; at < kAtOnce; at += kWarp) {
      if (at + threadIdx.x < here) totals[at + threadIdx.x] = waiting[at + threadIdx.x];
    }
  }
  return sum;
}

// A block takes the tiles of a group. If that is its row's only group, nothing is left for `across_groups`.
template <class Sum>
__device__ __forceinline__ void across_tiles(const Args& args) {
  auto* const given = static_cast<scan::Carry<Sum>*>(args.carry);
  scan::Carry<Sum> carry = given != nullptr ? *given : scan::Carry<Sum>{};
  const int64_t row = blockIdx.x / static_cast<unsigned>(args.groups);
  const int64_t first = (blockIdx.x - (row * args.groups)) * scan::kTilesInGroup;
  carry.in_group = scan_in_place(static_cast<Sum*>(args.of_tiles) + (row * args.tiles) + first,
                                 min(args.tiles - first, int64_t{scan::kTilesInGroup}), carry.in_group);
  __syncthreads();
  if (threadIdx.x != 0) return;
  static_cast<Sum*>(args.of_groups)[blockIdx.x] = args.groups == 1 ? carry.of_groups : carry.in_group;
  if (args.ends_group != 0) carry.end_group();
  if (given != nullptr) *given = carry;
}

// A block takes the groups of a row.
template <class Sum>
__device__ __forceinline__ void across_groups(const Args& args) {
  scan_in_place(static_cast<Sum*>(args.of_groups) + (blockIdx.x * args.groups), args.groups, Sum{0});
}

// The first pass keeps no running sums, which leaves registers for more blocks to have their loads in flight.
#define KL_ROW_KERNELS(variant, type, Term, singly)                                                          \
  KL_KERNEL(scan, variant, type, __launch_bounds__(kThreads, sizeof(Term) == 4 ? 5 : 4), Args) {             \
    along_rows<Term, singly, true>(args);                                                                    \
  }                                                                                                          \
  KL_KERNEL(scan, totals_of_##variant, type, __launch_bounds__(kThreads, sizeof(Term) == 4 ? 6 : 4), Args) { \
    along_rows<Term, singly, false>(args);                                                                   \
  }
#define KL_SCAN_KERNELS(type, Term)                                                                 \
  KL_ROW_KERNELS(rows, type, Term, false)                                                           \
  KL_ROW_KERNELS(singles, type, Term, true)                                                         \
  KL_KERNEL(scan, columns, type, __launch_bounds__(kThreads), Args) { down_columns<Term>(args); }   \
  KL_KERNEL(scan, tiles, type, __launch_bounds__(kWarp), Args) { across_tiles<SumOf<Term>>(args); } \
  KL_KERNEL(scan, groups, type, __launch_bounds__(kWarp), Args) { across_groups<SumOf<Term>>(args); }
KL_SCAN_KERNELS(f32, float)
KL_SCAN_KERNELS(f64, double)
KL_SCAN_KERNELS(u64, uint64_t)

}  // namespace kl::cuda::cumulative
