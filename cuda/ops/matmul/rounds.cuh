// A chain of additions whose terms wait in shared memory.
#pragma once

namespace kl::cuda {

// Calls add(pack) for load(k), with k = 0, kSize, ... in whole rounds below `count`, and returns where those end. A
// chain that waited for shared memory at each pack would take three times as long, so each is loaded a round early.
// The loop is rolled, or the compiler would undo that.
template <int kSize, int kAhead, class Load, class Add>
__device__ __forceinline__ int in_rounds(int count, const Load& load, const Add& add) {
  constexpr int kRound = kAhead * kSize;
  if (count < kRound) return 0;
  decltype(load(0)) packs[kAhead];
#pragma unroll
  for (int i = 0; i < kAhead; ++i) packs[i] = load(i * kSize);
  int next = kRound;
#pragma unroll 1
  for (; next + kRound <= count; next += kRound) {
#pragma unroll
    for (int i = 0; i < kAhead; ++i) {
      add(packs[i]);
      packs[i] = load(next + (i * kSize));
    }
  }
#pragma unroll
  for (const auto& pack : packs) add(pack);
  return next;
}

}  // namespace kl::cuda
