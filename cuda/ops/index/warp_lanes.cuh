// The Lanes of core/ops/index/lanes.h on a GPU: some adjacent threads of a warp, each of which gets the whole result.
#pragma once

#include <cstdint>

#include "core/ops/index/lanes.h"
#include "core/ops/index/rows.h"
#include "cuda/kernel/packs.h"
#include "cuda/kernel/warp.h"

namespace kl::cuda {

// An element of a vector that lanes take four at a time. The compiler knows each one's `part` and `slot`.
struct QuadPlace {
  int first;       // Of its quad.
  int part;        // Of the quad.
  int slot;        // Which of its lane's elements it is, if the lane holds them all.
  uint32_t* word;  // Gathers the quad's codes.
};

// Four codes take one store.
__device__ inline void put_code(int8_t* codes, QuadPlace i, int8_t code) {
  *i.word |= uint32_t{static_cast<uint8_t>(code)} << (8 * i.part);
  if (i.part == 3) *reinterpret_cast<uint32_t*>(codes + i.first) = *i.word;
}

// Four elements with one load. It is written as assembly, so that the compiler knows that no store changes them.
template <class T>
struct QuadReader {
  const T* data;

  __device__ auto operator[](QuadPlace i) const {
    const T* quad = data + i.first;
    Pack<T, 4> loaded;
    if constexpr (sizeof(T) == 8) {
      asm("ld.global.nc.v2.f64 {%0, %1}, [%2];" : "=d"(loaded.at[0]), "=d"(loaded.at[1]) : "l"(quad + (i.part & 2)));
      return (i.part & 1) == 0 ? loaded.at[0] : loaded.at[1];
    } else if constexpr (sizeof(T) == 4) {
      asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];"
          : "=f"(loaded.at[0]), "=f"(loaded.at[1]), "=f"(loaded.at[2]), "=f"(loaded.at[3])
          : "l"(quad));
      return loaded.at[i.part];
    } else {
      asm("ld.global.nc.v4.u16 {%0, %1, %2, %3}, [%4];"
          : "=h"(loaded.at[0].bits), "=h"(loaded.at[1].bits), "=h"(loaded.at[2].bits), "=h"(loaded.at[3].bits)
          : "l"(quad));
      return value_of(loaded.at[i.part]);
    }
  }
};

template <class Value, int kHeld>
struct HeldValues {
  __device__ double find(QuadPlace i) { return held[i.slot] = value(i); }
  __device__ double operator()(QuadPlace i) const { return held[i.slot]; }

  Value value;
  double held[kHeld];
};

// In a sum each lane takes kRun adjacent elements at a time, 1 or 4, so the count is a multiple of that. If kHeld is
// not 0, no lane has more elements than that.
template <int kRun, int kHeld = 0>
class WarpLanesBy {
 public:
  __device__ explicit WarpLanesBy(int width)
      : width_(width),
        lane_(threadIdx.x & (width - 1)),
        mask_((kAllLanes >> (kWarp - width)) << ((threadIdx.x % kWarp) - lane_)) {}

  // For code that only the sets of lanes that `go_on` run. All that are in step call it.
  [[nodiscard]] __device__ WarpLanesBy where(bool go_on) const {
    WarpLanesBy those = *this;
    those.mask_ = __ballot_sync(mask_, go_on);
    return those;
  }
  // For code that the whole warp runs. Sets of lanes that shuffle under masks of their own take turns.
  [[nodiscard]] __device__ WarpLanesBy in_step() const {
    WarpLanesBy all = *this;
    all.mask_ = kAllLanes;
    return all;
  }

  [[nodiscard]] __device__ int width() const { return width_; }
  [[nodiscard]] __device__ int lane() const { return lane_; }
  [[nodiscard]] __device__ bool leads() const { return lane_ == 0; }
  // Which of the block's, or the grid's, sets of lanes this is.
  [[nodiscard]] __device__ int in_block() const { return threadIdx.x >> (__ffs(width_) - 1); }
  [[nodiscard]] __device__ int per_block() const { return blockDim.x >> (__ffs(width_) - 1); }
  [[nodiscard]] __device__ int64_t in_grid() const { return (int64_t{blockIdx.x} * per_block()) + in_block(); }

  __device__ static auto reader(const double* array) {
    if constexpr (kRun == 4) {
      return QuadReader<double>{array};
    } else {
      return array;
    }
  }

  template <class Value>
  __device__ static auto for_two_passes(const Value& value) {
    if constexpr (kHeld == 0) {
      return nearest::FoundAgain<Value>{value};
    } else {
      return HeldValues<Value, kHeld>{value};
    }
  }

  template <class Function>
  __device__ void each(int64_t begin, int64_t end, const Function& function) const {
#pragma unroll 2
    for (int64_t i = begin + lane_; i < end; i += width_) function(i);
  }

  template <class T>
  __device__ T of_lane(T value, int lane) const {
    return __shfl_sync(mask_, value, lane, width_);
  }

  template <class T, class Combine>
  __device__ T fold(T value, const Combine& combine) const {
#pragma unroll 1
    for (int gap = width_ / 2; gap > 0; gap /= 2) value = combine(value, __shfl_xor_sync(mask_, value, gap));
    return value;
  }

  template <class Term>
  __device__ double sum(int64_t count, const Term& term) const {
    double total = 0;
    if constexpr (kRun == 1) {
#pragma unroll 6
      for (int64_t i = lane_; i < count; i += width_) total += term(i);
    } else {
      const auto add_quad = [&](int quad, int turn) {
        uint32_t word = 0;
#pragma unroll
        for (int part = 0; part < 4; ++part) total += term(QuadPlace{4 * quad, part, (4 * turn) + part, &word});
      };
      const auto quads = static_cast<int>(count / 4);
      if constexpr (kHeld == 0) {
#pragma unroll 3
        for (int quad = lane_; quad < quads; quad += width_) add_quad(quad, 0);
      } else {
#pragma unroll
        for (int turn = 0; turn < kHeld / 4; ++turn) {
          if (lane_ + (turn * width_) < quads) add_quad(lane_ + (turn * width_), turn);
        }
      }
    }
    return fold(total, [](double a, double b) { return a + b; });
  }

  template <class Term>
  __device__ nearest::Moments measure(int64_t count, const Term& term) const {
    double largest = 0;
    double second = 0;
    const double first = sum(count, [&](auto i) {
      const nearest::Moments one = term(i);
      largest = one.largest > largest ? one.largest : largest;
      second += one.second;
      return one.first;
    });
    return {fold(largest, [](double a, double b) { return a > b ? a : b; }), first,
            fold(second, [](double a, double b) { return a + b; })};
  }

 private:
  int width_, lane_;
  unsigned mask_;
};
using WarpLanes = WarpLanesBy<1>;

}  // namespace kl::cuda
