// Cheap division in 32 bits.
#pragma once

#include <bit>
#include <cstdint>

#include "core/base/portable.h"

namespace kl::cuda {

using kl::multiply_high;

KL_HOST_DEVICE uint32_t multiply_high(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return static_cast<uint32_t>((uint64_t{a} * b) >> 32);
#endif
}

// Division by a positive number that the host knows, as a multiplication (Granlund and Montgomery, 1994).
class Divisor {
 public:
  explicit Divisor(int value = 1)
      : value_(value),
        shift_(static_cast<int>(std::bit_width(static_cast<unsigned>(value - 1)))),
        multiplier_(static_cast<uint32_t>(ceil_div(int64_t{1} << (31 + shift_), value))) {}

  [[nodiscard]] KL_HOST_DEVICE int value() const { return value_; }

  // Divides n >= 0 where it lies, and returns the remainder.
  KL_HOST_DEVICE int peel(int& n) const {
    const int whole = n;
    n = static_cast<int>(multiply_high(2 * static_cast<uint32_t>(n), multiplier_) >> shift_);
    return whole - (n * value_);
  }

 private:
  int value_, shift_;
  uint32_t multiplier_;
};

// How many parts of `length` cover `extent`. It must fit an int.
inline Divisor parts_of(int64_t extent, int64_t length) { return Divisor(static_cast<int>(ceil_div(extent, length))); }

}  // namespace kl::cuda
