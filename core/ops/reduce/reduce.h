#pragma once

#include <kernlet.h>
#include <span>
#include <variant>

#include "core/ops/map/map.h"
#include "core/ops/reduce/term_rows.h"
#include "core/ops/reduce/terms.h"

namespace kl {

// The output repeats along each row.
struct ReduceOp : TermRows {
  Partial partial = Partial::kIntegerSum;
  Goal goal{};
  // For a part of one row that does not fit on the GPU: no result is stored, but here its terms are added to an
  // ExactRow, or else its partial is stored.
  void* state = nullptr;
  bool of_array = false;  // The terms are made of the first view's elements, with no expression.
};

// `arguments` are the plan's variables. Where there is nothing to reduce, the op is a fill.
std::variant<ReduceOp, MapOp> make_reduce(const TermPlan& plan, const kl_reduce_desc& desc,
                                          std::span<const Argument> arguments, const View& out);
bool halves(const ReduceOp& op, Submit submit);
void stage(const ReduceOp& op, const Stager& stager);

}  // namespace kl
