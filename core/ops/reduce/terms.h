// What a reduction adds up or compares: an expression's values, turned into one of a few types of term.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "core/jit/expr/formula.h"
#include "core/ops/reduce/goal.h"

namespace kl {

// Which of the structs of partials.h, or of a backend's sums, takes the terms.
enum class Partial : uint8_t {
  kFloatSum,
  kDoubleSum,
  kIntegerSum,
  kExtreme32,
  kExtreme64,
  kFloatMoments,
  kDoubleMoments,
  kIntegerMoments
};

constexpr bool may_need_exact_pass(Partial partial) {
  return partial != Partial::kIntegerSum && partial != Partial::kExtreme32 && partial != Partial::kExtreme64;
}

struct TermPlan {
  // `kind` is a KL_REDUCE. Both come from a cache.
  static std::shared_ptr<const TermPlan> of_array(int32_t kind, Dtype dtype);
  static std::shared_ptr<const TermPlan> of_expression(int32_t kind, std::string_view expression,
                                                       std::span<const MapVariable> variables);

  std::shared_ptr<const Formula> formula;
  bool is_array = false;
  Dtype dtype;  // Of the array or the expression.
  Partial partial = Partial::kIntegerSum;
  Goal goal{};  // But for what depends on the call.
};

// Refuses a kind that does not exist, and a dtype that cannot be reduced.
Dtype reduced_dtype(int32_t kind, Dtype dtype);
const char* name_of_reduction(int32_t kind);
// For a minimum, a maximum or the place of one.
KeyFormat key_format_of(int32_t kind, Dtype dtype);

inline bool seeks_place(int32_t kind) { return kind == KL_REDUCE_ARGMIN || kind == KL_REDUCE_ARGMAX; }

}  // namespace kl
