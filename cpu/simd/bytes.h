// Moving memory without looking at it.
#pragma once

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/array/view.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

// An ordinary store first reads its cache line. A streaming store does not, but leaves nothing in the cache for the
// next op, so it is for outputs from this size, which would not stay there anyway.
inline constexpr int64_t kStreamingBytes = int64_t{16} << 20;

// Streaming stores are not ordered with others. A task calls this before it ends.
HWY_INLINE void finish_streaming() { hwy::FlushStream(); }

HWY_INLINE int64_t bytes_past_line(const void* address) {
  return static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) % kCacheLine);
}
HWY_INLINE int64_t bytes_to_line(const void* address) { return (kCacheLine - bytes_past_line(address)) % kCacheLine; }

// How far ahead of its loads a long loop prefetches. The hardware's own prefetcher stops at the end of each page.
inline constexpr int64_t kFetchAhead = 2048;

// The values are __builtin_prefetch's.
enum class Cache : uint8_t { kFirstLevel = 3, kSecondLevel = 2 };

// Asks for the line `offset` bytes on, which need not exist.
template <Cache kInto = Cache::kFirstLevel>
HWY_INLINE void prefetch(const void* address, int64_t offset) {
  const uintptr_t line = reinterpret_cast<uintptr_t>(address) + offset;
  __builtin_prefetch(reinterpret_cast<const void*>(line), 0, static_cast<int>(kInto));
}

// memcpy that can stream the whole cache lines of `to`, and calls each_line(offset) before each.
template <class EachLine>
HWY_INLINE void copy_lines(const uint8_t* from, uint8_t* to, int64_t count, bool streaming, const EachLine& each_line) {
  using D = hn::ScalableTag<uint8_t>;
  int64_t done = std::min(count, bytes_to_line(to));
  // A whole line across each end saves two calls. It would bring a streamed line into the cache.
  const bool overlaps = !streaming && count >= kCacheLine;
  if (overlaps) {
    std::memcpy(to, from, kCacheLine);
  } else if (done != 0) {
    std::memcpy(to, from, done);
  }
  for (; done + kCacheLine <= count; done += kCacheLine) {
    each_line(done);
    HWY_UNROLL(4)
    for (int64_t i = done; i < done + kCacheLine; i += kLanes<D>) {
      if (streaming) {
        hn::Stream(hn::LoadU(D(), from + i), D(), to + i);
      } else {
        hn::Store(hn::LoadU(D(), from + i), D(), to + i);
      }
    }
  }
  if (overlaps) {
    std::memcpy(to + count - kCacheLine, from + count - kCacheLine, kCacheLine);
  } else if (done != count) {
    std::memcpy(to + done, from + done, count - done);
  }
}

template <class T>
HWY_INLINE void copy_elements(const T* from, int64_t from_step, T* to, int64_t to_step, int64_t count) {
  HWY_UNROLL(4)
  for (int64_t i = 0; i < count; ++i) to[i * to_step] = from[i * from_step];
}

// Fills `count` bytes by repeating their first `period`.
inline void repeat_bytes(uint8_t* data, int64_t period, int64_t count, bool streaming) {
  constexpr int64_t kLongSource = 2048;  // The source doubles until it is this long, and stays in the cache.
  for (int64_t done = period; done < count;) {
    const int64_t length = std::min(period, count - done);
    copy_lines(data, data + done, length, streaming && period >= kLongSource, [](int64_t /*offset*/) {});
    done += length;
    if (period < kLongSource) period = done;
  }
}

// An element of any dtype of that size. It asks for no alignment, since a complex number has less than its size.
template <int kBytes>
struct [[gnu::may_alias]] Element {
  uint8_t bytes[kBytes];
};

template <class T>
HWY_INLINE const uint8_t* bytes_of(const T* elements) {
  return reinterpret_cast<const uint8_t*>(elements);
}
template <class T>
HWY_INLINE uint8_t* bytes_of(T* elements) {
  return reinterpret_cast<uint8_t*>(elements);
}

// Calls function(Element<size>()) for the dtype's size.
template <class Function>
void with_element(Dtype dtype, const Function& function) {
  dispatch_size<Element<1>, Element<2>, Element<4>, Element<8>, Element<16>>(dtype, function);
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
