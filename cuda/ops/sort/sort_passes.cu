// A pass over rows longer than a tile. Blocks count the digits of each tile; sums of those counts say where its keys of
// each digit go; and then a block for each tile moves them. It first orders the tile in shared memory, so that keys
// with one digit are written together. Neighbouring tiles run at the same time, so their short runs join into whole
// lines before they leave the cache. No block waits for another.
//
// The same kernels find the k-th key, a digit at a time from the highest, and pick out what comes before it.

#include <functional>

#include "cuda/kernel/flat.cuh"
#include "cuda/kernel/kernel.cuh"
#include "cuda/ops/sort/tile_ranks.cuh"

namespace kl::cuda {
namespace {

constexpr int kDigits = SortPlan::kDigits;

struct Part {
  __device__ Part(const SortArgs& job, int64_t row, int64_t number)
      : row(row), number(number), begin(number * job.part_length), end(min(begin + job.part_length, job.n)) {}

  // The entries for this thread's digit.
  [[nodiscard]] __device__ int64_t& total(const SortArgs& job) const {
    return job.totals[(row * kDigits) + threadIdx.x];
  }
  [[nodiscard]] __device__ int64_t& count(const SortArgs& job) const {
    return job.counts[(((row * kDigits) + threadIdx.x) * job.parts) + number];
  }

  [[nodiscard]] __device__ uint32_t& earlier(const SortArgs& job, int64_t first) const {
    return job
        .earlier[(((row * ceil_div(job.n, SortPlan::kTile)) + (first / SortPlan::kTile)) * kDigits) + threadIdx.x];
  }

  int64_t row, number, begin, end;
};

// Adds to the threshold the digit above job.shift, which the last pass has counted. A split has a shift of -8.
__device__ Threshold narrow_threshold(const SortArgs& job, const Part& part) {
  __shared__ Threshold chosen;
  const int above = job.shift + 8;
  const Threshold first{.place = 0, .wanted = job.limit};
  if (above >= job.key_bits) return first;
  Threshold* turns = job.thresholds + (2 * part.row);
  const Threshold known = above + 8 >= job.key_bits ? first : turns[(above / 8 + 1) % 2];
  const int64_t count = part.total(job);
  const int64_t before = sum_before(count);
  if (before < known.wanted && known.wanted <= before + count) {
    chosen = {.place = known.place | (uint64_t{threadIdx.x} << above), .wanted = known.wanted - before};
    if (part.number == 0) turns[above / 8 % 2] = chosen;
  }
  __syncthreads();
  return chosen;
}

__device__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

// A whole tile of adjacent elements needs no arithmetic for each address.
template <class T>
__device__ void load_share(const TileShare& share, const T* tile, int64_t step, T (&own)[kKeysPerThread]) {
  if (step == 1 && share.count == SortPlan::kTile) {
    share.for_each_turn([&, first = tile + share.first](int turn) { own[turn] = __ldg(first + (turn * kWarp)); });
  } else {
    share.for_each_turn([&](int turn) { own[turn] = __ldg(tile + (share.source(turn) * step)); });
  }
}

template <class Bits>
__device__ void count_digits(const SortArgs& job) {
  // Neighbouring lanes count in different banks, so that it is no slower when most keys share a digit.
  constexpr int kCopies = 8;
  __shared__ uint32_t counters[kDigits * kCopies];
  const Part part(job, blockIdx.x / job.parts, blockIdx.x % job.parts);
  for (int i = threadIdx.x; i < kDigits * kCopies; i += kSortThreads) counters[i] = 0;
  const auto threshold = static_cast<Bits>(job.pass == SortPass::kDigit ? 0 : narrow_threshold(job, part).place);
  __syncthreads();

  uint32_t* own = counters + (threadIdx.x % kCopies);
  const auto* keys = reinterpret_cast<const Bits*>(job.from.keys.row(part.row));
  const bool splits = job.pass == SortPass::kSplit;
  const auto known = static_cast<Bits>(
      job.pass != SortPass::kNarrow || job.shift + 8 >= job.key_bits ? 0 : ~uint64_t{0} << (job.shift + 8));
  const int64_t length = job.pass == SortPass::kNarrow ? job.part_length : SortPlan::kTile;
  uint32_t count = 0;
  for (int64_t first = part.begin; first < part.end; first += length) {
    if (job.pass != SortPass::kNarrow) part.earlier(job, first) = count;
    if (const int64_t ahead = first + length + (threadIdx.x * kKeysPerThread); ahead < part.end)
      prefetch(keys + (ahead * job.from.keys.step));
    for_each_in_row(keys, job.from.keys.step, first, min(first + length, part.end), [&](Bits bits, int64_t) {
      const Bits place = job.format.place(bits);
      const uint32_t digit =
          splits ? (place < threshold ? 0 : 1) : static_cast<uint32_t>(place >> job.shift) & kLastDigit;
      if (splits ? place <= threshold : ((place ^ threshold) & known) == 0) atomicAdd(own + (digit * kCopies), 1);
    });
    __syncthreads();
    count = 0;
#pragma unroll
    for (int copy = 0; copy < kCopies; ++copy)
      count += counters[(threadIdx.x * kCopies) + ((copy + (threadIdx.x / 4)) % kCopies)];
    __syncthreads();
  }
  (job.parts == 1 ? part.total(job) : part.count(job)) = count;
}

template <class Bits, bool kSplits>
__device__ void move_keys(const SortArgs& job) {
  __shared__ union {
    Bits keys[SortPlan::kTile];
    uint32_t words[SortPlan::kTile];
  } tile;
  __shared__ int64_t offsets[kDigits];  // From a key's rank in the tile to its place in the row.
  __shared__ int kept;                  // The ranks that are written.
  const auto tiles = static_cast<uint32_t>(ceil_div(job.n, SortPlan::kTile));
  // Rows that lie side by side share their lines, which stay in the cache only if those rows move at the same time.
  const bool rows_first =
      job.from.keys.step != 1 || (job.to.indices.data != nullptr ? job.to.indices : job.to.keys).step != 1;
  const uint32_t inner = rows_first ? static_cast<uint32_t>(job.rows) : tiles;
  const uint32_t slow = blockIdx.x / inner;
  const uint32_t fast = blockIdx.x - (slow * inner);
  const int64_t first = (rows_first ? slow : fast) * int64_t{SortPlan::kTile};
  const Part part(job, rows_first ? fast : slow, quotient(first, job.part_length));
  const auto threshold = static_cast<Bits>(kSplits ? job.thresholds[2 * part.row].place : 0);
  const auto digit_of = [&](Bits bits) {
    const Bits place = job.format.place(bits);
    const int side = place == threshold ? 1 : std::less()(place, threshold) ? 0 : kLastDigit;
    return kSplits ? side : static_cast<int>(place >> job.shift) & kLastDigit;
  };
  const int64_t total = part.total(job);
  const int64_t earlier = (job.parts == 1 ? 0 : part.count(job)) + part.earlier(job, first);
  const TileShare share(static_cast<int>(min(part.end - first, SortPlan::kTile)), kKeysPerThread);
  Bits keys[kKeysPerThread];
  load_share(share, reinterpret_cast<const Bits*>(job.from.keys.row(part.row)) + (first * job.from.keys.step),
             job.from.keys.step, keys);
  // The indices come from memory while the keys are ranked.
  const std::byte* from_indices = job.from.indices.row(part.row);
  const int64_t ahead = first + (threadIdx.x * kKeysPerThread);
  if (job.from.indices.data != nullptr && ahead < part.end) prefetch(from_indices + (ahead * job.from.indices.size));
  const int64_t next = sum_before(total) + earlier;
  if (threadIdx.x == 0) kept = share.count;
  bool any = !kSplits;
  if (kSplits) share.for_each_turn([&](int turn) { any |= digit_of(keys[turn]) != kLastDigit; });
  if (__syncthreads_or(any) == 0) return;
  TileRanks ranks;
  ranks.find<kSplits ? 2 : 8>(share, [&](int turn) { return digit_of(keys[turn]); });
  offsets[threadIdx.x] = next - ranks.start;
  if (next + ranks.count > job.limit)
    atomicMin(&kept, ranks.start + static_cast<int>(max(job.limit - next, int64_t{0})));
  share.for_each_turn([&](int turn) { tile.keys[ranks.of_key[turn]] = keys[turn]; });
  __syncthreads();

  uint32_t digits[kKeysPerThread / 4] = {};
  const int own_kept = kept - static_cast<int>(threadIdx.x);
  Bits* out = reinterpret_cast<Bits*>(job.to.keys.row(part.row));
  __builtin_assume(__isGlobal(out));
  const int keys_kept = job.to.keys.data == nullptr ? 0 : own_kept;
  share.for_each_turn([&](int turn) {
    const int rank = (turn * kSortThreads) + threadIdx.x;
    const Bits key = tile.keys[rank];
    const int digit = digit_of(key);
    digits[turn / 4] |= digit << (turn % 4 * 8);
    if (turn * kSortThreads < keys_kept) out[(offsets[digit] + rank) * job.to.keys.step] = key;
  });

  // Indices pass through the same memory, 32 bits at a time.
  const int halves = job.to.indices.data == nullptr ? 0 : job.n > UINT32_MAX || job.from.indices.size == 8 ? 2 : 1;
  const bool widens = job.to.indices.size == 8 && halves == 1;
#pragma unroll 1
  for (int half = 0; half < halves; ++half) {
    uint32_t words[kKeysPerThread];
    if (job.from.indices.data == nullptr) {
      // A tile starts at a multiple of its length, so its positions share their upper half.
      share.for_each_turn(
          [&](int turn) { words[turn] = half == 0 ? static_cast<uint32_t>(first) + share.place(turn) : first >> 32; });
    } else {
      load_share(share, reinterpret_cast<const uint32_t*>(from_indices) + (first * halves) + half, halves, words);
    }
    __syncthreads();
    share.for_each_turn([&](int turn) { tile.words[ranks.of_key[turn]] = words[turn]; });
    __syncthreads();
    std::byte* base = job.to.indices.row(part.row) + (half * sizeof(uint32_t));
    const int64_t step = job.to.indices.step * job.to.indices.size;
    share.for_each_turn([&](int turn) {
      const int rank = (turn * kSortThreads) + threadIdx.x;
      std::byte* target = base + ((offsets[(digits[turn / 4] >> (turn % 4 * 8)) & kLastDigit] + rank) * step);
      const uint32_t word = tile.words[rank];
      __builtin_assume(__isGlobal(target));
      if (turn * kSortThreads < own_kept && widens) *reinterpret_cast<uint64_t*>(target) = word;
      if (turn * kSortThreads < own_kept && !widens) *reinterpret_cast<uint32_t*>(target) = word;
    });
  }
}

}  // namespace

// A warp for each row and digit.
KL_KERNEL(sort_passes, offsets, any, __launch_bounds__(kSortThreads), SortArgs) {
  const int64_t list = ((int64_t{blockIdx.x} * kSortThreads) + threadIdx.x) / kWarp;
  const int lane = threadIdx.x % kWarp;
  const int each = (args.parts + kWarp - 1) / kWarp;
  int64_t* counts = args.counts + (list * args.parts);
  const int end = min((lane + 1) * each, args.parts);
  int64_t own = 0;
#pragma unroll 8
  for (int part = lane * each; part < end; ++part) own += counts[part];
  int64_t sum = own;
  for (int gap = 1; gap < kWarp; gap *= 2) {
    const int64_t lower = __shfl_up_sync(kAllLanes, sum, gap);
    if (lane >= gap) sum += lower;
  }
  if (lane == kWarp - 1) args.totals[list] = sum;
#pragma unroll 8
  for (int part = end - 1; part >= lane * each; --part) counts[part] = sum -= counts[part];
}

#define KL_SORT_PASS_KERNELS(type)                                                                                 \
  KL_KERNEL(sort_passes, count, type, __launch_bounds__(kSortThreads), SortArgs) { count_digits<type##_t>(args); } \
  KL_KERNEL(sort_passes, move, type, __launch_bounds__(kSortThreads, sizeof(type##_t) == 8 ? 2 : 3), SortArgs) {   \
    move_keys<type##_t, false>(args);                                                                              \
  }                                                                                                                \
  KL_KERNEL(sort_passes, split, type, __launch_bounds__(kSortThreads, sizeof(type##_t) == 8 ? 2 : 3), SortArgs) {  \
    move_keys<type##_t, true>(args);                                                                               \
  }
KL_SORT_PASS_KERNELS(u8)
KL_SORT_PASS_KERNELS(u16)
KL_SORT_PASS_KERNELS(u32)
KL_SORT_PASS_KERNELS(u64)

}  // namespace kl::cuda
