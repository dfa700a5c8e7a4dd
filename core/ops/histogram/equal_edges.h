// The edges of equal bins, as NumPy computes them.
#pragma once

#include <cstdint>

#include "core/base/numbers.h"

namespace kl {

struct EqualEdges {
  // They are rounded to `rounding` if that is a float.
  EqualEdges(kl_dtype rounding, double first, double last, int64_t count)
      : dtype(rounding), low(first), high(last), step((last - first) / static_cast<double>(count)), bins(count) {}

  KL_HOST_DEVICE double operator[](int64_t i) const {
    const double exact = i == bins ? high : (static_cast<double>(i) * step) + low;
    return dtype == KL_F32    ? double{static_cast<float>(exact)}
           : dtype == KL_F16  ? double{value_of(rounded_to<Half>(exact))}
           : dtype == KL_BF16 ? double{value_of(rounded_to<Bfloat>(exact))}
                              : exact;
  }

  kl_dtype dtype;
  double low, high, step;
  int64_t bins;
};

}  // namespace kl
