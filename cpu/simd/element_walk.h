// Moves a range of a view's elements, counted row-major, to and from a dense block.
#pragma once

#include <cstdint>

#include "core/array/view.h"

namespace kl::cpu::KL_SIMD {

class ElementWalk {
 public:
  // In a block, an element of less than 32 bits has 32 unless it is a byte that stays `packed`. The index has 64.
  explicit ElementWalk(const View& view, bool packed = false);

  // Where the range lies if it is one run in memory, and else null.
  [[nodiscard]] std::byte* run_at(int64_t first, int64_t count) const;
  [[nodiscard]] bool widens() const { return view_.dtype.bytes() < 4 && !packed_; }
  void gather(int64_t first, int64_t count, void* block) const;
  void scatter(int64_t first, int64_t count, const void* block, bool streaming) const;

 private:
  template <class Run>
  void for_each_run(int64_t first, int64_t count, const Run& run) const;

  template <class Move>
  void with_types(const Move& move) const;

  View view_;  // With as few axes as keep the order, but at least two.
  bool packed_;
};

}  // namespace kl::cpu::KL_SIMD
