// Taking is a copy whose source an index moves. The launcher makes the words as wide as it can, and each thread has
// several in flight: first their indices, and then the words themselves.

#include "core/base/numbers.h"
#include "core/ops/take/take.h"
#include "cuda/kernel/flat.cuh"
#include "cuda/kernel/kernel.cuh"
#include "cuda/kernel/last_block.cuh"
#include "cuda/ops/take/take_args.h"

namespace kl::cuda {
namespace {

template <class Bits>
__device__ void find_outside(const OutsideArgs& job) {
  int64_t first = -1;
  for_each_in_part<Bits>(job.values, [&](Bits bits, int64_t place) {
    // Moving the range to 0 makes one comparison of the two.
    if (static_cast<Bits>(bits - static_cast<Bits>(job.least)) > static_cast<Bits>(job.span) && first < 0)
      first = place;
  });
  auto* complement = reinterpret_cast<unsigned long long*>(job.counters);
  if (first >= 0) atomicMax(complement, ~first);
  // One block alone, with nothing to report, is spared two trips to the counters.
  const bool all_fit = __syncthreads_and(first < 0) != 0 && gridDim.x == 1;
  if (!all_fit && !is_last_block(reinterpret_cast<unsigned*>(job.counters + 1), gridDim.x)) return;
  if (threadIdx.x != 0) return;
  first = all_fit ? -1 : static_cast<int64_t>(~atomicExch(complement, 0));
  if (job.verdict.first_outside != nullptr) *job.verdict.first_outside = first;
  *job.answer = first;
}

template <class Word, class Index>
__device__ void take(const TakeArgs<Index>& job) {
  using Count = decltype(job.elements.count);
  constexpr int kTakenPerThread = taken_per_thread(sizeof(Word), sizeof(Count));
  constexpr Count kPerBlock = kTakeThreads * kTakenPerThread;
  const Count count = job.elements.count;
  // Only the stores wait for this load. No index takes a load out of `x`.
  const Count stored = job.verdict.refuses() ? 0 : count;
  for (int64_t start = blockIdx.x * int64_t{kPerBlock}; start < count; start += gridDim.x * int64_t{kPerBlock}) {
    const auto first = static_cast<Count>(start + threadIdx.x);
    typename Index::Offsets offsets[kTakenPerThread];
    int64_t indices[kTakenPerThread];
    Word words[kTakenPerThread];
    const auto locate = [&](const auto& offsets_of) {
#pragma unroll
      for (int i = 0; i < kTakenPerThread; ++i) offsets[i] = offsets_of(min(first + (i * kTakeThreads), count - 1));
    };
    // With narrow words it is this arithmetic that sets the pace.
    if constexpr (sizeof(Count) == 4 && sizeof(Word) <= 4) {
      job.elements.axes <= 2 ? locate([&](Count flat) { return job.elements.template operator()<2>(flat); })
                             : locate(job.elements);
    } else {
      locate(job.elements);
    }
    const auto load_indices = [&](kl_dtype dtype) {
#pragma unroll
      for (int i = 0; i < kTakenPerThread; ++i) indices[i] = integer_at(job.indices, dtype, offsets[i].of[1]);
    };
    job.index_dtype == KL_I64   ? load_indices(KL_I64)
    : job.index_dtype == KL_I32 ? load_indices(KL_I32)
                                : load_indices(job.index_dtype);
#pragma unroll
    for (int i = 0; i < kTakenPerThread; ++i) {
      words[i] =
          reinterpret_cast<const Word*>(job.x)[offsets[i].of[0] + (slice_named(indices[i], job.extent) * job.step)];
    }
#pragma unroll
    for (int i = 0; i < kTakenPerThread; ++i) {
      if (first + (i * kTakeThreads) < stored) __stcs(reinterpret_cast<Word*>(job.out) + offsets[i].of[2], words[i]);
    }
  }
}

}  // namespace

#define KL_OUTSIDE_KERNEL(type) \
  KL_KERNEL(take, outside, type, __launch_bounds__(kTakeThreads), OutsideArgs) { find_outside<type##_t>(args); }
KL_OUTSIDE_KERNEL(u8)
KL_OUTSIDE_KERNEL(u16)
KL_OUTSIDE_KERNEL(u32)
KL_OUTSIDE_KERNEL(u64)

#define KL_TAKE_KERNEL(type, Word)                                                                                 \
  KL_KERNEL(take, narrow, type, __launch_bounds__(kTakeThreads), TakeArgs<NarrowIndexer<3>>) { take<Word>(args); } \
  KL_KERNEL(take, wide, type, __launch_bounds__(kTakeThreads), TakeArgs<Indexer<3>>) { take<Word>(args); }
KL_TAKE_KERNEL(u8, uint8_t)
KL_TAKE_KERNEL(u16, uint16_t)
KL_TAKE_KERNEL(u32, uint32_t)
KL_TAKE_KERNEL(u64, uint2)
KL_TAKE_KERNEL(c128, uint4)

}  // namespace kl::cuda
