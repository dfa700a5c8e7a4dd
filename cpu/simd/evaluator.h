// Runs a formula on one thread, a block of elements at a time.
//
// Each step is one vector loop over the block, whose values stay in the first-level cache. So memory is crossed once
// however long the formula is, and choosing the next step costs little. Branches and loops run under a mask of active
// lanes, and code that no lane of the block reaches is skipped.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/ops/map/formula_operands.h"
#include "cpu/runtime/schedule.h"
#include "cpu/simd/element_walk.h"
#include "cpu/simd/step_loops.h"

namespace kl::cpu::KL_SIMD {

class Evaluator {
 public:
  // One that is `packed` keeps each value in a byte, the outputs too.
  explicit Evaluator(const BoundFormula& bound, bool packed = false);
  // Whether it may be.
  static bool can_pack(const BoundFormula& bound);

  // The most elements of one run.
  static int64_t block_of(const Formula& formula, bool packed = false) {
    return program_of(formula, packed).schedule.block * (packed ? 4 : 1);
  }
  [[nodiscard]] int64_t block() const { return block_ / kChunk * chunk_; }

  // For elements [first, first + count) of the views, counted row-major. The first output may be computed straight into
  // `destination`, which is null or no input's memory.
  void run(int64_t first, int64_t count, void* destination = nullptr);
  // The values of the last run. They may be an input's own memory.
  template <class T = void>
  [[nodiscard]] const T* output(int number = 0) const {
    return static_cast<const T*>(places_[program_.schedule.outputs[number]].data);
  }

  // Whether the output is the one input, as it lies in memory.
  [[nodiscard]] bool is_identity() const {
    return program_.schedule.steps.empty() && inputs_.size() == 1 && !inputs_.front().walk.widens() &&
           inputs_.front().place == program_.schedule.outputs.front();
  }
  // Where those elements of the first input lie, if they are one run in memory, and else null.
  [[nodiscard]] const void* input_run(int64_t first, int64_t count) const {
    return inputs_.empty() ? nullptr : inputs_.front().walk.run_at(first, count);
  }

 private:
  struct Program {
    Program(const expr::Code& code, bool packed);

    Schedule schedule;
    std::vector<StepLoop> loops;              // One for each step, or null.
    std::unique_ptr<const Program> in_bytes;  // Null if there is none.
  };
  struct Input {
    ElementWalk walk;
    int place;
    void* copy;
  };

  static const Program& program_of(const Formula& formula, bool packed);
  [[nodiscard]] uint32_t* unit(int64_t number) const;
  void run_under_masks(int64_t count);

  const Program& program_;
  int64_t chunk_;                    // In elements.
  int64_t block_;                    // In words.
  std::unique_ptr<Chunk[]> memory_;  // The scalars, the registers and the masks.
  int64_t scalars_;
  std::vector<Lanes> places_;
  std::vector<Input> inputs_;
  std::vector<bool> has_waiting_;  // By the block's depth.
};

}  // namespace kl::cpu::KL_SIMD
