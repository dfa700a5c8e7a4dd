#include "cpu/runtime/byte_code.h"

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/jit/expr/dead_code.h"

namespace kl::cpu {
namespace {

using expr::Opcode;
using expr::Type;

class ByteTranslator {
 public:
  explicit ByteTranslator(const expr::Code& code) : code_(code) {}

  std::optional<expr::Code> translate() {
    for (const expr::Instruction& instruction : code_.instructions) {
      const bool is_word = expr::width_of(instruction.type) == 32 && !expr::is_float(instruction.type);
      const std::optional<Byte> byte = is_word ? byte_of(instruction) : std::nullopt;
      if (!byte) return {};
      bytes_.push_back(*byte);
    }
    for (const expr::Id id : code_.outputs) result_.outputs.push_back(bytes_[id].id);
    return expr::without_dead_code(std::move(result_));
  }

 private:
  // The low byte of a value, and the ways of extending it that give the whole value back.
  struct Byte {
    expr::Id id = expr::kNone;
    bool by_zeros = false, by_sign = false;
  };

  expr::Id emit(const expr::Instruction& instruction) {
    result_.instructions.push_back(instruction);
    return static_cast<expr::Id>(result_.instructions.size() - 1);
  }

  [[nodiscard]] bool has_constant(const expr::Instruction& instruction, uint64_t value) const {
    const expr::Instruction& second = code_.instructions[instruction.operands[1]];
    return second.opcode == Opcode::kConstant && second.immediate == value;
  }

  std::optional<Byte> byte_of(const expr::Instruction& given) {
    expr::Instruction made = given;
    std::array<Byte, 3> operands;
    for (size_t k = 0; k < 3 && given.operands[k] != expr::kNone; ++k) {
      operands[k] = bytes_[given.operands[k]];
      made.operands[k] = operands[k].id;
    }
    const auto [a, b, c] = operands;
    const bool by_zeros = a.by_zeros && b.by_zeros, by_sign = a.by_sign && b.by_sign;
    switch (given.opcode) {
      case Opcode::kConstant:
        return Byte{emit(made), given.immediate <= UINT8_MAX,
                    std::in_range<int8_t>(static_cast<int32_t>(given.immediate))};
      case Opcode::kInput:
      case Opcode::kScalar:
        return Byte{emit(made), true};
      case Opcode::kBitCast:
        return a;
      case Opcode::kAdd:
      case Opcode::kSubtract:
      case Opcode::kMultiply:
      case Opcode::kNegate:
        return Byte{emit(made)};
      case Opcode::kAnd:
        if (has_constant(given, UINT8_MAX)) return Byte{a.id, true};
        return Byte{emit(made), a.by_zeros || b.by_zeros, by_sign};
      case Opcode::kOr:
      case Opcode::kXor:
        return Byte{emit(made), by_zeros, by_sign};
      case Opcode::kSelect:
        return Byte{emit(made), b.by_zeros && c.by_zeros, b.by_sign && c.by_sign};
      case Opcode::kShiftLeft:
      case Opcode::kShiftRight:
        return of_shift(given);
      case Opcode::kMin:
      case Opcode::kMax:
      case Opcode::kEqual:
      case Opcode::kNotEqual:
      case Opcode::kLess:
      case Opcode::kLessEqual: {
        if (!by_zeros && !(by_sign && code_.instructions[given.operands[0]].type == Type::kI32)) return {};
        made.operands[0] =
            emit({Opcode::kBitCast, by_zeros ? Type::kU32 : Type::kI32, {a.id, expr::kNone, expr::kNone}});
        const bool is_flag = given.opcode != Opcode::kMin && given.opcode != Opcode::kMax;
        return Byte{emit(made), by_zeros || is_flag, by_sign || is_flag};
      }
      default:
        return {};
    }
  }

  // Only the pair of shifts that extends a byte's sign.
  std::optional<Byte> of_shift(const expr::Instruction& shift) {
    constexpr int kSpareBits = 24;
    if (!has_constant(shift, kSpareBits)) return {};
    if (shift.opcode == Opcode::kShiftLeft) return Byte{emit({Opcode::kConstant, shift.type})};
    const expr::Instruction& raised = code_.instructions[shift.operands[0]];
    if (shift.type != Type::kI32 || raised.opcode != Opcode::kShiftLeft) return {};
    return Byte{bytes_[raised.operands[0]].id, false, true};
  }

  const expr::Code& code_;
  expr::Code result_;
  std::vector<Byte> bytes_;  // For each instruction so far.
};

}  // namespace

std::optional<expr::Code> in_bytes(const expr::Code& code) { return ByteTranslator(code).translate(); }

}  // namespace kl::cpu
