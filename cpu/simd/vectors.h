// Highway, and the arithmetic on its vectors that several kernels need.
//
// Every .cpp file of simd/ and ops/ is compiled once for each vector target, whose name is KL_SIMD. Code between
// HWY_BEFORE_NAMESPACE and HWY_AFTER_NAMESPACE may use that target's instructions. Keep it inside the namespace below
// and include headers before it, or the linker could give those instructions to a CPU that lacks them.
#pragma once

#include <hwy/highway.h>

#include <cmath>
#include <cstdint>

#include <type_traits>
#include "core/base/elements.h"
#include "core/base/floats.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
inline constexpr int64_t kLanes = HWY_MAX_LANES_D(D);

// a * b + c, rounded once. Highway's MulAdd rounds twice on a target without the instruction.
template <class V>
HWY_INLINE V fused(V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  using D = hn::DFromV<V>;
  hn::TFromV<V> lanes[kLanes<D>];
  for (int i = 0; i < kLanes<D>; ++i) {
    lanes[i] = std::fma(hn::ExtractLane(a, i), hn::ExtractLane(b, i), hn::ExtractLane(c, i));
  }
  return hn::LoadU(D(), lanes);
#endif
}

// The vector form of `canonical`.
template <class V>
HWY_INLINE V with_one_nan(V values) {
  using T = hn::TFromV<V>;
  return hn::IfThenElse(hn::IsNaN(values), hn::Set(hn::DFromV<V>(), bits_as<T>(LayoutOf<T>::kNan)), values);
}

// The 16-bit floats are kept as their bits. These give their values as f32, exactly.
struct F16 {
  using Stored = uint16_t;

  template <class V>
  static HWY_INLINE auto widen(V bits) {
    const hn::Rebind<float, hn::DFromV<V>> floats;
    const auto value = hn::PromoteTo(floats, hn::BitCast(hn::Rebind<hwy::float16_t, hn::DFromV<V>>(), bits));
#if HWY_TARGET == HWY_SSE2
    // Highway's emulation takes the top exponent for an ordinary one.
    const auto infinity = hn::Inf(floats);
    return hn::IfThenElse(hn::Ge(hn::Abs(value), hn::Set(floats, 0x1p16F)), hn::Or(value, infinity), value);
#else
    return value;
#endif
  }
};

struct Bf16 {
  using Stored = uint16_t;

  template <class V>
  static HWY_INLINE auto widen(V bits) {
    const hn::Rebind<uint32_t, hn::DFromV<V>> words;
    return hn::BitCast(hn::Rebind<float, hn::DFromV<V>>(), hn::ShiftLeft<16>(hn::PromoteTo(words, bits)));
  }
};

// A type that the hardware computes in.
template <class T>
struct Native {
  using Stored = T;

  template <class V>
  static HWY_INLINE V widen(V value) {
    return value;
  }
};

// How vectors hold the elements of a dtype.
template <class Element>
using FormatOf = std::conditional_t<std::is_same_v<Element, Half>, F16,
                                    std::conditional_t<std::is_same_v<Element, Bfloat>, Bf16, Native<Element>>>;

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
