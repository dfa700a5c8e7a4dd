// Add is the elementwise skeleton around a sum of vectors.
#include <cstdint>
#include <type_traits>

#include "core/base/floats.h"
#include "core/ops/add/add.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/elementwise.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

template <class T, class V>
HWY_INLINE V sum(Native<T> /*format*/, V a, V b) {
  if constexpr (std::is_floating_point_v<T>) {
    return with_one_nan(hn::Add(a, b));
  } else {
    const hn::RebindToUnsigned<hn::DFromV<V>> wrapping;
    return hn::BitCast(hn::DFromV<V>(), hn::Add(hn::BitCast(wrapping, a), hn::BitCast(wrapping, b)));
  }
}

// The 16-bit floats are added in f32 and rounded again. That equals rounding once, because f32 has more than twice
// their precision plus two bits.
template <class V>
HWY_INLINE V sum(F16 /*format*/, V a, V b) {
  const hn::DFromV<V> d;
  const auto total = hn::Add(F16::widen(a), F16::widen(b));
  const V bits = hn::BitCast(d, hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(d)>(), total));
  const auto is_nan = hn::Gt(hn::AndNot(hn::Set(d, F16Layout::kSign), bits), hn::Set(d, F16Layout::kInfinity));
  return hn::IfThenElse(is_nan, hn::Set(d, F16Layout::kNan), bits);
}

template <class V>
HWY_INLINE V sum(Bf16 /*format*/, V a, V b) {
  const hn::Rebind<uint32_t, hn::DFromV<V>> words;
  const auto bits = hn::BitCast(words, sum(Native<float>(), Bf16::widen(a), Bf16::widen(b)));
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
  return hn::TruncateTo(hn::DFromV<V>(), hn::ShiftRight<16>(hn::Add(hn::Add(bits, odd), hn::Set(words, 0x7FFF))));
}

struct Plus {
  static constexpr bool kCommutative = true;

  template <class Format, class V>
  static HWY_INLINE V apply(Format format, V a, V b) {
    return sum(format, a, b);
  }
};

}  // namespace

void run(const AddOp& op, Team team) {
  AddDtypes::dispatch(op.out.dtype, [&]<class Element>(Element) {
    Elementwise<FormatOf<Element>, Plus>::run(op.a, op.b, op.out, team);
  });
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
