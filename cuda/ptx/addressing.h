// How generated code finds its elements: the kernel's parameter `kl_words`, and the form of code that suits it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/ops/map/formula_operands.h"

namespace kl::cuda {

// A pack is a few neighbours along one axis, which one thread takes together.
enum class PackAccess : char {
  kWhole = 'w',     // They are one aligned run.
  kRepeated = 'r',  // They are one element.
  kApart = 'a',
  kCounted = 'i',  // The index, which is not loaded.
};

class Addressing {
 public:
  // One more than a view has, since a map may cut an axis in two.
  static constexpr int kMostAxes = kMaxAxes + 1;

  struct Array {
    uint64_t address;  // For the index, its first value.
    int bytes;         // Of an element.
    PackAccess access;
    int64_t step;  // Within a pack. Like the strides, in elements.
    std::array<int64_t, kMostAxes> strides;
  };

  // Packs of `pack_size` lie along `pack_axis`, and start at multiples of that.
  Addressing(const BoundFormula& bound, int pack_axis, int pack_size);

  // The code depends on nothing but the formula and this.
  [[nodiscard]] std::string form() const;
  [[nodiscard]] bool fits() const;
  // Refuses unless they fit.
  [[nodiscard]] std::vector<std::byte> words() const;
  // Adds two scalars, which are laid out as an axis's words are. The divisor is below 2^31.
  void add_divisor(int64_t divisor);

  // Places in the parameter, in bytes. An axis has its extent, and then a factor and a shift that divide by it.
  [[nodiscard]] static int axis_word(int axis) { return 8 * 2 * axis; }
  [[nodiscard]] int address_word(size_t array) const {
    return axis_word(axes) + (8 * (2 + axes) * static_cast<int>(array));
  }
  [[nodiscard]] int step_word(size_t array) const { return address_word(array) + 8; }
  [[nodiscard]] int stride_word(size_t array, int axis) const { return address_word(array) + (8 * (2 + axis)); }
  [[nodiscard]] int scalar_word(size_t scalar) const {
    return address_word(arrays.size()) + (8 * static_cast<int>(scalar));
  }
  [[nodiscard]] int size() const { return scalar_word(scalars.size()); }

  int axes;
  std::array<int64_t, kMostAxes> extents{};
  int pack;
  int index_bits = 32;  // Of indices and offsets. 64 are several times slower.
  std::vector<Array> arrays;
  std::vector<uint64_t> scalars;
};

}  // namespace kl::cuda
