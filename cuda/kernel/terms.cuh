// How a kernel in a NAME.ptx.cu file gets the values of a formula. cuda/ptx/splice.h fills in the code at run time.
//
// An element is named by its row and its place in that row, as TermRows has them. It must exist.
#pragma once

#include <cstdint>
#include "core/base/portable.h"

namespace kl::cuda {

template <class Term>
__device__ __forceinline__ Term term_at(int64_t row, int64_t place) {
  if constexpr (sizeof(Term) == 4) {
    uint32_t bits;
    asm volatile("// kl_splice terms %1 %2 %0" : "=r"(bits) : "l"(row), "l"(place));
    return bits_as<Term>(bits);
  } else {
    uint64_t bits;
    asm volatile("// kl_splice terms %1 %2 %0" : "=l"(bits) : "l"(row), "l"(place));
    return bits_as<Term>(bits);
  }
}

// A pack of four, from that element on along the axis that the launcher chose.
template <class Term>
__device__ __forceinline__ void terms_at(int64_t row, int64_t place, Term* terms) {
  if constexpr (sizeof(Term) == 4) {
    uint32_t bits[4];
    asm volatile("// kl_splice terms %4 %5 %0 %1 %2 %3"
                 : "=r"(bits[0]), "=r"(bits[1]), "=r"(bits[2]), "=r"(bits[3])
                 : "l"(row), "l"(place));
    for (int k = 0; k < 4; ++k) terms[k] = bits_as<Term>(bits[k]);
  } else {
    uint64_t bits[4];
    asm volatile("// kl_splice terms %4 %5 %0 %1 %2 %3"
                 : "=l"(bits[0]), "=l"(bits[1]), "=l"(bits[2]), "=l"(bits[3])
                 : "l"(row), "l"(place));
    for (int k = 0; k < 4; ++k) terms[k] = bits_as<Term>(bits[k]);
  }
}

// The output's element. It need not exist if the address is not used.
__device__ __forceinline__ void* output_at(int64_t row, int64_t place) {
  uint64_t address;
  asm volatile("// kl_splice place %1 %2 %0" : "=l"(address) : "l"(row), "l"(place));
  return __cvta_global_to_generic(address);
}

}  // namespace kl::cuda
