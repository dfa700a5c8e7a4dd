// A dtype at run time, and the step from it to code for its C++ type.
#pragma once

#include <kernlet.h>
#include <array>
#include <cstdint>
#include <string>
#include "core/base/elements.h"

namespace kl {

// A row of KL_DTYPE_TABLE.
struct DtypeInfo {
  kl_dtype code;
  const char* name;
  const char* type_name;
  DtypeKind kind;
  int fraction_bits;
};

// Any DLPack code with a width, so it need not be in the table: a copy moves types that it knows nothing about.
struct Dtype {
  kl_dtype code = KL_U8;

  [[nodiscard]] int64_t bytes() const { return code >> 11; }
  // A complex number is aligned as its parts are.
  [[nodiscard]] int64_t alignment() const { return (code & 0xFF) == (KL_C64 & 0xFF) ? (bytes() + 1) / 2 : bytes(); }
  // Null if the table lacks it.
  [[nodiscard]] const DtypeInfo* info() const;
  bool operator==(const Dtype&) const = default;
};
void append(std::string& out, Dtype dtype);

// For code that only moves or compares bits: the name of one dtype of that size, from "u8" to "u64", or "c128".
const char* name_of_size(int64_t bytes);
// And the unsigned integer of that size, which the table lacks from 16 bytes on.
inline Dtype unsigned_of_size(int64_t bytes) { return {static_cast<kl_dtype>((bytes << 11) | (KL_U8 & 0xFF))}; }

// An op's checks let through something that it has no code for.
[[noreturn]] void fail_no_kernel(Dtype dtype);

// The dtypes that an op takes. Its checks and its kernels name the same set, so they cannot drift apart.
template <kl_dtype... kMembers>
struct DtypeSet {
  static constexpr std::array<kl_dtype, sizeof...(kMembers)> kCodes = {kMembers...};

  // Calls function(Element{}) with the dtype's C++ type.
  template <class Function>
  static void dispatch(Dtype dtype, const Function& function) {
    const bool found = ((dtype.code == kMembers && (function(typename ElementOf<kMembers>::Type{}), true)) || ...);
    if (!found) fail_no_kernel(dtype);
  }
};

// For code that only moves or compares bits: calls function(Word{}) with the first of `Words` that has the dtype's
// size.
template <class... Words, class Function>
void dispatch_size(Dtype dtype, const Function& function) {
  const bool found = ((dtype.bytes() == sizeof(Words) && (function(Words{}), true)) || ...);
  if (!found) fail_no_kernel(dtype);
}

}  // namespace kl
