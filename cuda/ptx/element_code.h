// The PTX that finds, loads, computes and stores a pack of elements. Whole kernels and spliced ones are made of it.
#pragma once

#include <span>
#include <vector>

#include "core/jit/expr/formula.h"
#include "cuda/ptx/addressing.h"
#include "cuda/ptx/ptx_writer.h"

namespace kl::cuda {

class ElementCode {
 public:
  using Registers = std::vector<Register>;

  // Which elements of a pack exist. With no predicates, all do.
  struct Guards {
    Register all;
    Registers each;  // If some may exist without the others, which no whole access allows.
  };

  ElementCode(PtxWriter& ptx, const Formula& formula, const Addressing& addressing)
      : ptx_(ptx), formula_(formula), addressing_(addressing), bits_(addressing.index_bits) {}

  Register word(int place, int bits) {
    return ptx_.make(bits, text("ld.param.u", bits), text("[kl_words+", place, "]"));
  }

  // Divides `flat` by the divisor at that place of the words, and gives the remainder.
  Register peel(Register& flat, int divisor, int bits);
  // Moves each array's offset along an axis.
  void advance(Registers& offsets, int axis, const Register& index);
  // Adds to each array's offset, which may be empty, that of a flat index over the axes [first, end).
  void locate(Register flat, int first, int end, Registers& offsets);
  Register address(size_t array, const Register& offset);

  // One array's part of a pack.
  void load_array(size_t array, const Register& offset, Registers& elements, const Guards& guards);
  void store_array(size_t array, const Register& offset, const Registers& elements, const Guards& guards);
  // Gives each element's inputs.
  std::vector<Registers> load(const Registers& offsets, int count, const Guards& guards);
  // Gives each element's outputs.
  std::vector<Registers> compute(const std::vector<Registers>& inputs, const Guards& guards);
  void store(const Registers& offsets, const std::vector<Registers>& outputs, const Guards& guards);

 private:
  void move_singly(bool loads, size_t array, const Register& offset, const Registers& elements, const Guards& guards);
  void move_whole(bool loads, size_t array, const Register& offset, const Registers& elements, const Guards& guards);

  PtxWriter& ptx_;
  const Formula& formula_;
  const Addressing& addressing_;
  int bits_;
};

}  // namespace kl::cuda
