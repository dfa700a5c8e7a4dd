// A formula's code as steps over blocks of elements, with a place in memory for each value.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/jit/expr/code.h"

namespace kl::cpu {

// Steps work on so many elements at a time, whatever the vectors' width. A value that every element shares is stored
// for one chunk only.
inline constexpr int64_t kChunk = 32;
inline constexpr int64_t kLargestBlock = 1024;
inline constexpr int kMostMoreTerms = 5;

struct alignas(64) Chunk {
  std::array<std::byte, kChunk * sizeof(uint64_t)> bytes;

  void fill(uint64_t bits, expr::Type type);
  void repeat_first_byte() { bytes.fill(std::byte{bytes[0]}); }
};

struct Step {
  // kRead is a copy, and kAssign a copy of the active lanes.
  expr::Opcode opcode;
  expr::Type type = expr::Type::kBool;
  expr::Type from = expr::Type::kBool;  // Of the first operand.
  int result = 0;                       // This and the operands are numbers of places.
  std::array<int, 3> operands{};
  // Horner's rule as one step: a kFma goes on to result = fma(result, operands[1], term) for each of these constants.
  int more_terms = 0;
  std::array<int, kMostMoreTerms> terms{};
  bool canonical = false;   // A NaN in its result becomes the one NaN.
  bool keeps_nan = false;   // Of a kMin or kMax, as nan_extremes.h has it.
  int block = 0;            // How deep the block lies that it begins, ends or leaves.
  int onward = 0;           // Where to go if no lane is active. For kRepeat, where to go if one is.
  bool to_nearest = false;  // It leaves the block that ends at `onward`.
};

struct Place {
  enum class Kind : uint8_t { kConstant, kScalar, kInput, kRegister };

  Kind kind;
  expr::Type type;
  int number;  // Among the constants, scalars or inputs.
  int offset;  // Of a register, and of an input's copy, in units of 32 bits for each element.
};

struct Schedule {
  explicit Schedule(const expr::Code& code);

  std::vector<Step> steps;
  std::vector<Place> places;
  std::vector<int> outputs;  // Each place is a register or an input.
  std::vector<Chunk> constants;
  int units = 0;      // Of all the registers.
  int masks = 0;      // One for the active lanes, and one for each depth of blocks; none for straight code.
  int64_t block = 0;  // The elements whose registers fit in the first-level cache.
};

}  // namespace kl::cpu
