// The exact sum of products of floats, as one long fixed-point number. Only integers are used, so the result does not
// depend on the order of the terms.
#pragma once

#include <cstdint>

#include "core/base/floats.h"
#include "core/base/portable.h"

namespace kl {

template <class Float>
struct ExactSum {
  using Layout = LayoutOf<Float>;
  using Bits = typename Layout::Bits;

  // limbs[i] counts units of 2^(32 i + kUnitExponent); the lowest unit is the smallest product there is.
  static constexpr int kUnitExponent = 2 * Layout::kMinExponent;
  // Room for 2^63 of the largest product, and a sign.
  static constexpr int kLimbs = (((1 << Layout::kExponentBits) - kUnitExponent + 63) / 32) + 1;
  // A product adds less than 2^32 to a limb, so this many fit between two calls of carry().
  static constexpr int64_t kProductsPerCarry = int64_t{1} << 30;

  static constexpr uint32_t kSawPlusInfinity = 1;
  static constexpr uint32_t kSawMinusInfinity = 2;
  static constexpr uint32_t kSawNan = kSawPlusInfinity | kSawMinusInfinity;

  int64_t limbs[kLimbs];
  uint32_t specials;

  // Calls add(limb, amount) for each digit of x * y. Returns the `specials` of a non-finite product instead.
  template <class Add>
  KL_HOST_DEVICE static uint32_t split_product(Float x, Float y, Add add) {
    const Bits x_bits = bits_as<Bits>(x);
    const Bits y_bits = bits_as<Bits>(y);
    const bool negative = ((x_bits ^ y_bits) & Layout::kSign) != 0;
    const Bits a = x_bits & ~Layout::kSign;
    const Bits b = y_bits & ~Layout::kSign;
    if (a >= Layout::kInfinity || b >= Layout::kInfinity) {
      if (a > Layout::kInfinity || b > Layout::kInfinity || a == 0 || b == 0) return kSawNan;
      return negative ? kSawMinusInfinity : kSawPlusInfinity;
    }

    const int position = scale(a) + scale(b);
    const int first = position / 32;
    const int shift = position % 32;
    const auto add_digit = [&](int index, uint64_t digit) {
      const auto amount = static_cast<int64_t>(digit & kDigitMask);
      add(first + index, negative ? -amount : amount);
    };
    if constexpr (sizeof(Float) == 4) {
      const uint64_t product = uint64_t{significand(a)} * significand(b);
      const uint64_t upper = product >> (32 - shift);
      add_digit(0, product << shift);
      add_digit(1, upper);
      add_digit(2, upper >> 32);
    } else {
      const uint64_t low = significand(a) * significand(b);
      const uint64_t high = multiply_high(significand(a), significand(b));
      const uint64_t middle = (low >> (32 - shift)) | (high << (32 + shift));
      const uint64_t upper = high >> (32 - shift);
      add_digit(0, low << shift);
      add_digit(1, middle);
      add_digit(2, middle >> 32);
      add_digit(3, upper);
      add_digit(4, upper >> 32);
    }
    return 0;
  }

  KL_HOST_DEVICE void add_product(Float x, Float y) {
    specials |= split_product(x, y, [this](int limb, int64_t amount) { limbs[limb] += amount; });
  }

  // Both sums must have been carried.
  KL_HOST_DEVICE void add(const ExactSum& other) {
    for (int i = 0; i < kLimbs; ++i) limbs[i] += other.limbs[i];
    specials |= other.specials;
    carry();
  }

  // Leaves every limb but the last in [0, 2^32). The last holds the sign.
  KL_HOST_DEVICE void carry() {
    KL_UNROLL_BY(4)
    for (int i = 0; i + 1 < kLimbs; ++i) {
      limbs[i + 1] += limbs[i] >> 32;
      limbs[i] &= static_cast<int64_t>(kDigitMask);
    }
  }

  // Carries, leaves the absolute value, and returns whether the sum was negative.
  KL_HOST_DEVICE bool take_magnitude() {
    carry();
    if (limbs[kLimbs - 1] >= 0) return false;
    KL_UNROLL_BY(4)
    for (int64_t& limb : limbs) limb = -limb;
    carry();
    return true;
  }

  // The sum, or its quotient by a count, rounded to nearest, ties to even. These use the limbs up.
  KL_HOST_DEVICE Float round() { return round_quotient(1); }
  template <class Result = Float>
  KL_HOST_DEVICE Result round_quotient(int64_t divisor) {
    static_assert(sizeof(Result) <= sizeof(Float));
    using To = LayoutOf<Result>;
    if (specials == kSawNan) return bits_as<Result>(To::kNan);
    if (specials != 0) return with_sign<Result>(To::kInfinity, specials == kSawMinusInfinity);
    const bool negative = take_magnitude();
    if (divisor != 1) divide(static_cast<uint64_t>(divisor));
    return with_sign<Result>(rounded_magnitude<To>(), negative);
  }

 private:
  static constexpr uint64_t kDigitMask = 0xFFFFFFFF;

  // A finite magnitude is significand(m) * 2^(scale(m) + kMinExponent).
  KL_HOST_DEVICE static int scale(Bits magnitude) {
    const auto exponent = static_cast<int>(magnitude >> Layout::kFractionBits);
    return exponent == 0 ? 0 : exponent - 1;
  }
  KL_HOST_DEVICE static Bits significand(Bits magnitude) {
    return magnitude - (static_cast<Bits>(scale(magnitude)) << Layout::kFractionBits);
  }
  template <class Result>
  KL_HOST_DEVICE static Result with_sign(typename LayoutOf<Result>::Bits magnitude, bool negative) {
    return bits_as<Result>(negative ? magnitude | LayoutOf<Result>::kSign : magnitude);
  }

  // Long division, to more digits than rounding needs. The lowest bit then says whether anything is left.
  KL_HOST_DEVICE void divide(uint64_t divisor) {
    uint64_t remainder = 0;
    for (int i = kLimbs - 1, digits = 0; i >= 0; --i) {
      const auto limb = static_cast<uint64_t>(limbs[i]);
      limbs[i] = 0;
      if (digits == 4 || (limb | remainder) == 0) {
        remainder |= limb;
        continue;
      }
      for (int bit = 31; bit >= 0; --bit) {
        remainder = (2 * remainder) + ((limb >> bit) & 1);
        if (remainder < divisor) continue;
        remainder -= divisor;
        limbs[i] |= int64_t{1} << bit;
      }
      if (digits > 0 || limbs[i] != 0) ++digits;
    }
    if (remainder != 0) limbs[0] |= 1;
  }

  template <class To>
  [[nodiscard]] KL_HOST_DEVICE typename To::Bits rounded_magnitude() const {
    using Word = typename To::Bits;
    int top = kLimbs - 1;
    KL_UNROLL_BY(1)
    while (top >= 0 && limbs[top] == 0) --top;
    if (top < 0) return 0;
    int highest_bit = 32 * top;
    for (int step = 16; step > 0; step /= 2) {
      if (limbs[top] >> ((highest_bit % 32) + step) != 0) highest_bit += step;
    }

    // The result's last place: a full significand below the highest bit, but no finer than the smallest subnormal.
    constexpr int kFinest = To::kMinExponent - kUnitExponent;
    const int last_place = highest_bit - To::kFractionBits > kFinest ? highest_bit - To::kFractionBits : kFinest;
    const int result_scale = last_place - kFinest;
    if (result_scale >= (1 << To::kExponentBits) - 2) return To::kInfinity;

    // The significand and the bit below it, then whether anything lies below that.
    const int first = (last_place - 1) / 32;
    const int shift = (last_place - 1) % 32;
    auto doubled = static_cast<uint64_t>(limbs[first]) >> shift;
    KL_UNROLL_BY(1)
    for (int i = first + 1; i <= top; ++i) doubled |= static_cast<uint64_t>(limbs[i]) << ((32 * (i - first)) - shift);
    bool inexact = (static_cast<uint64_t>(limbs[first]) & ((uint64_t{1} << shift) - 1)) != 0;
    KL_UNROLL_BY(1)
    for (int i = 0; i < first; ++i) inexact = inexact || limbs[i] != 0;
    const bool up = (doubled & 1) != 0 && (inexact || (doubled & 2) != 0);

    // The significand's leading bit, and a carry out of it, add to the exponent field: up to infinity if need be.
    return (static_cast<Word>(result_scale) << To::kFractionBits) + static_cast<Word>(doubled >> 1) + (up ? 1 : 0);
  }
};

}  // namespace kl
