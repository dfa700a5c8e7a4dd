// Elements as a kernel computes with them: widening the 16-bit floats, and narrowing any result.
#pragma once

#include <cstdint>
#include <type_traits>
#include "core/base/elements.h"
#include "core/base/floats.h"

namespace kl::cuda {

// A float's value in a type that the hardware computes in. It is exact.
__device__ inline float widen(float value) { return value; }
__device__ inline double widen(double value) { return value; }
__device__ inline float widen(Bfloat value) {
  float wide;  // Written as a shift, it has the compiler widen whole packs early, and run out of registers.
  asm("mov.b32 %0, {0, %1};" : "=f"(wide) : "h"(value.bits));
  return wide;
}
__device__ inline float widen(Half value) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
}

// An element of an input, on its way from memory. It has a register to itself: two halves that shared one would each
// wait for the other's load.
template <class T>
class Loaded {
 public:
  // Zero unless it `exists`.
  __device__ void load_if(bool exists, const T* from) {
    bits_ = 0;
    if constexpr (sizeof(T) == 2) {
      if (exists) asm volatile("ld.global.nc.u16 %0, [%1];" : "=r"(bits_) : "l"(from));
    } else {
      if (exists) bits_ = __ldg(from);
    }
  }
  __device__ T element() const { return T{static_cast<std::conditional_t<sizeof(T) == 2, uint16_t, T>>(bits_)}; }

 private:
  std::conditional_t<sizeof(T) == 2, uint32_t, T> bits_;
};

// Rounded to nearest, with the one NaN that ops compute.
template <class T>
__device__ T narrow(decltype(widen(T{})) value) {
  return canonical(value);
}
template <>
__device__ inline Half narrow<Half>(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return {isnan(value) ? F16Layout::kNan : bits};
}
template <>
__device__ inline Bfloat narrow<Bfloat>(float value) {
  const uint32_t bits = __float_as_uint(value);
  return {isnan(value) ? Bf16Layout::kNan : static_cast<uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)};
}

}  // namespace kl::cuda
