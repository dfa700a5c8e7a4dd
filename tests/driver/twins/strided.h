// Strided vectors on the device, and twins that are defined for several types.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cuda/kernel/flat.h"
#include "cuda/ops/take/verdict.h"
#include "tests/driver/twins/twin.h"

namespace stand_in {

template <class T>
std::vector<T> read_vector(Run& run, const T* first, int64_t step, int64_t count) {
  if (step == 1) {
    const T* all = run.read(first, count);
    return {all, all + count};
  }
  std::vector<T> elements(count);
  for (int64_t i = 0; i < count; ++i) elements[i] = *run.read(first + (i * step));
  return elements;
}

template <class T>
void write_vector(Run& run, T* first, int64_t step, const std::vector<T>& elements) {
  if (step == 1) {
    std::ranges::copy(elements, run.write(first, std::ssize(elements)));
    return;
  }
  for (int64_t i = 0; i < std::ssize(elements); ++i) *run.write(first + (i * step)) = elements[i];
}

template <class T>
std::vector<T> read_flat(Run& run, const kl::cuda::FlatArray& array) {
  const auto* data = reinterpret_cast<const T*>(array.data);
  if (array.contiguous) return read_vector(run, data, 1, array.index.count);
  std::vector<T> elements(array.index.count);
  for (int64_t i = 0; i < array.index.count; ++i) elements[i] = *run.read(data + array.index(i).of[0]);
  return elements;
}

// An element of any integer dtype.
inline int64_t read_integer(Run& run, const std::byte* data, kl_dtype dtype, int64_t offset) {
  const int64_t size = dtype >> 11;
  uint64_t bits = 0;
  std::memcpy(&bits, run.read(data + (offset * size), size), size);
  const int64_t spare = (dtype & 0xFF) == (KL_I8 & 0xFF) ? 64 - (8 * size) : 0;
  return static_cast<int64_t>(bits << spare) >> spare;
}

// What a kernel moves as one, for the size that it names c128.
struct alignas(16) Word16 {
  uint64_t low, high;
};

// Calls define(T{}, name) with the unsigned type of each size up to 8 bytes.
template <class Define>
void for_each_size(const Define& define) {
  define(uint8_t{}, std::string("u8"));
  define(uint16_t{}, std::string("u16"));
  define(uint32_t{}, std::string("u32"));
  define(uint64_t{}, std::string("u64"));
}

template <class Define>
void for_each_word(const Define& define) {
  for_each_size(define);
  define(Word16{}, std::string("c128"));
}

template <class Define>
void for_each_float(const Define& define) {
  define(kl::Half{}, std::string("f16"));
  define(kl::Bfloat{}, std::string("bf16"));
  define(float{}, std::string("f32"));
  define(double{}, std::string("f64"));
}

inline bool refuses(Run& run, kl::cuda::Verdict verdict) {
  return verdict.first_outside != nullptr && *run.read(verdict.first_outside) >= 0;
}

}  // namespace stand_in
