#include "cpu/runtime/nan_extremes.h"

#include <utility>

#include "core/base/floats.h"
#include "core/jit/expr/dead_code.h"

namespace kl::cpu {
namespace {

using expr::Opcode;

bool is_nan_of(const expr::Instruction& flag, expr::Id id) {
  return flag.opcode == Opcode::kNotEqual && flag.operands[0] == id && flag.operands[1] == id;
}

// Whether `flag` is true just when either value is a NaN.
bool tests_both(const expr::Code& code, const expr::Instruction& flag, expr::Id a, expr::Id b) {
  return flag.opcode == Opcode::kOr && is_nan_of(code.instructions[flag.operands[0]], a) &&
         is_nan_of(code.instructions[flag.operands[1]], b);
}

}  // namespace

expr::Code with_nan_extremes(expr::Code code) {
  bool changed = false;
  for (expr::Instruction& select : code.instructions) {
    if (select.opcode != Opcode::kSelect || !expr::is_float(select.type)) continue;
    const expr::Instruction& flag = code.instructions[select.operands[0]];
    const expr::Instruction& nan = code.instructions[select.operands[1]];
    const expr::Instruction& extreme = code.instructions[select.operands[2]];
    const uint64_t nan_bits = select.type == expr::Type::kF32 ? LayoutOf<float>::kNan : LayoutOf<double>::kNan;
    if (nan.opcode != Opcode::kConstant || nan.immediate != nan_bits) continue;
    if (extreme.opcode != Opcode::kMin && extreme.opcode != Opcode::kMax) continue;
    const expr::Id a = extreme.operands[0], b = extreme.operands[1];
    if (!tests_both(code, flag, a, b) && !tests_both(code, flag, b, a)) continue;
    select = extreme;
    select.immediate = kKeepsNan;
    changed = true;
  }
  return changed ? expr::without_dead_code(std::move(code)) : code;
}

}  // namespace kl::cpu
