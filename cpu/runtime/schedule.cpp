#include "cpu/runtime/schedule.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <utility>

#include "core/base/floats.h"
#include "cpu/runtime/nan_extremes.h"

namespace kl::cpu {
namespace {

using expr::Opcode;

constexpr int64_t kRegisterBytes = 32 << 10;
// A loop goes round until the block's slowest element is done, so there smaller blocks waste less.
constexpr int64_t kBlockWithLoops = 256;

class Scheduler {
 public:
  Scheduler(const expr::Code& code, Schedule& schedule)
      : code_(code),
        schedule_(schedule),
        place_of_(code.instructions.size()),
        uses_(code.instructions.size()),
        is_canonical_(code.instructions.size()),
        place_of_variable_(code.variables.size(), -1),
        depth_of_(code.labels) {
    for (const expr::Instruction& instruction : code.instructions) {
      for (const expr::Id id : instruction.operands) {
        if (id != expr::kNone) ++uses_[id];
      }
    }
    for (const expr::Id id : code.outputs) ++uses_[id];
    for (const expr::Instruction& instruction : code.instructions) {
      if (makes_nan_canonical(instruction)) is_canonical_[instruction.operands[2]] = true;
    }
    for (expr::Id id = 0; id < std::ssize(code.instructions); ++id) add(id);
    for (const expr::Id id : code.outputs) add_output(place_of_[id]);
    for (const int place : schedule.outputs) mention(place, now());
    assign_registers();
  }

 private:
  struct Life {
    int first, last;  // Steps.
  };
  struct Open {
    int start;
    bool is_loop;
    std::vector<int> skipping{};  // The steps that go to its end when no lane is active.
    std::vector<int> used{};      // The places that are used within it.
  };

  [[nodiscard]] int now() const { return static_cast<int>(schedule_.steps.size()); }

  // Inputs are loaded before the first step.
  int new_place(Place::Kind kind, expr::Type type, int number = 0) {
    schedule_.places.push_back({.kind = kind, .type = type, .number = number, .offset = 0});
    lives_.push_back({.first = kind == Place::Kind::kInput ? -1 : now(), .last = now()});
    is_variable_.push_back(false);
    return static_cast<int>(lives_.size() - 1);
  }

  int variable_place(const expr::Instruction& instruction) {
    int& place = place_of_variable_[instruction.immediate];
    if (place < 0) {
      place = new_place(Place::Kind::kRegister, instruction.type);
      is_variable_[place] = true;
    }
    return place;
  }

  int mention(int place, int step) {
    lives_[place].last = std::max(lives_[place].last, step);
    if (!open_.empty()) open_.back().used.push_back(place);
    return place;
  }

  // Whether it is a polynomial's next term, after a step whose result nothing else reads.
  [[nodiscard]] bool continues_last_step(const expr::Instruction& fma) const {
    const auto [sum, x, term] = fma.operands;
    if (code_.instructions[sum].opcode != Opcode::kFma || uses_[sum] != 1) return false;
    const auto is_fixed = [&](int place) { return schedule_.places[place].kind == Place::Kind::kConstant; };
    const Step& last = schedule_.steps.back();
    return last.opcode == Opcode::kFma && last.result == place_of_[sum] && last.operands[1] == place_of_[x] &&
           last.more_terms < kMostMoreTerms && is_fixed(last.operands[2]) && is_fixed(place_of_[term]);
  }

  [[nodiscard]] bool is_constant(expr::Id id, uint64_t bits) const {
    return code_.instructions[id].opcode == Opcode::kConstant && code_.instructions[id].immediate == bits;
  }

  // Whether it is isnan(x) ? NAN : x, for an x that a step computes and nothing else reads. That step can then do so
  // itself, which makes a formula of one operation one loop from memory to memory.
  [[nodiscard]] bool makes_nan_canonical(const expr::Instruction& select) const {
    if (select.opcode != Opcode::kSelect || !expr::is_float(select.type)) return false;
    const auto [flag, nan, x] = select.operands;
    const Opcode maker = code_.instructions[x].opcode;
    return code_.instructions[flag] == expr::Instruction{Opcode::kNotEqual, expr::Type::kBool, {x, x, expr::kNone}} &&
           is_constant(nan, select.type == expr::Type::kF32 ? LayoutOf<float>::kNan : LayoutOf<double>::kNan) &&
           uses_[x] == 3 && uses_[flag] == 1 && expr::is_arithmetic(maker) && maker != Opcode::kBitCast;
  }

  void add(expr::Id id) {
    const expr::Instruction& instruction = code_.instructions[id];
    const auto number = static_cast<int>(instruction.immediate);
    int& place = place_of_[id];
    switch (instruction.opcode) {
      case Opcode::kConstant:
        place = new_place(Place::Kind::kConstant, instruction.type, static_cast<int>(schedule_.constants.size()));
        schedule_.constants.emplace_back().fill(instruction.immediate, instruction.type);
        return;
      case Opcode::kScalar:
        place = new_place(Place::Kind::kScalar, instruction.type, number);
        return;
      case Opcode::kInput:
      case Opcode::kIndex:
        place = new_place(Place::Kind::kInput, instruction.type, number);
        return;
      case Opcode::kBitCast:
        place = place_of_[instruction.operands[0]];
        return;
      case Opcode::kNotEqual:
        if (is_canonical_[instruction.operands[0]]) return;
        break;
      case Opcode::kSelect: {
        const auto [flag, yes, no] = instruction.operands;
        const bool is_flag = expr::width_of(instruction.type) == 32 && is_constant(yes, 1) && is_constant(no, 0);
        if (!is_flag && !makes_nan_canonical(instruction)) break;
        place = place_of_[is_flag ? flag : no];
        return;
      }
      case Opcode::kFma:
        if (!is_canonical_[id] && continues_last_step(instruction)) {
          Step& last = schedule_.steps.back();
          last.terms[last.more_terms++] = place_of_[instruction.operands[2]];
          place = last.result;
          return;
        }
        break;
      default:
        break;
    }
    Step step{.opcode = instruction.opcode, .type = instruction.type, .canonical = is_canonical_[id]};
    step.keeps_nan = expr::is_arithmetic(step.opcode) && instruction.immediate == kKeepsNan;
    for (size_t k = 0; k < 3 && instruction.operands[k] != expr::kNone; ++k)
      step.operands[k] = mention(place_of_[instruction.operands[k]], now());
    if (instruction.operands[0] != expr::kNone) step.from = code_.instructions[instruction.operands[0]].type;
    if (expr::is_control(step.opcode)) return add_control(step, number);
    if (step.opcode == Opcode::kRead) step.operands[0] = mention(variable_place(instruction), now());
    if (step.opcode == Opcode::kAssign) {
      step.result = mention(variable_place(instruction), now());
      if (open_.empty()) step.opcode = Opcode::kRead;
    } else {
      step.result = place = new_place(Place::Kind::kRegister, instruction.type);
    }
    schedule_.steps.push_back(step);
  }

  void add_control(Step step, int label) {
    const bool opens = step.opcode == Opcode::kBlock || step.opcode == Opcode::kLoop;
    if (opens) {
      depth_of_[label] = static_cast<int>(open_.size());
      open_.push_back({.start = now(), .is_loop = step.opcode == Opcode::kLoop});
      schedule_.masks = std::max(schedule_.masks, static_cast<int>(open_.size()) + 1);
    }
    step.block = depth_of_[label];
    step.to_nearest = step.block + 1 == std::ssize(open_);
    if (step.opcode == Opcode::kRepeat) step.onward = open_.back().start;
    if (step.opcode == Opcode::kEndBlock || step.opcode == Opcode::kRepeat) close();
    if ((step.opcode == Opcode::kEndBlock || step.opcode == Opcode::kLeaveIf) && !open_.empty())
      open_.back().skipping.push_back(now());
    schedule_.steps.push_back(step);
  }

  // What was made before a loop is needed in each round. So is a variable, for the lanes that have left the loop.
  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    for (const int step : closed.skipping) schedule_.steps[step].onward = now();
    std::ranges::sort(closed.used);
    closed.used.erase(std::ranges::unique(closed.used).begin(), closed.used.end());
    for (const int place : closed.used) {
      Life& life = lives_[place];
      if (closed.is_loop && is_variable_[place]) life.first = std::min(life.first, closed.start);
      if (life.first < closed.start || is_variable_[place]) mention(place, closed.is_loop ? now() : life.last);
    }
  }

  // An input may be the very memory of another output, which is stored first.
  void add_output(int place) {
    const Place source = schedule_.places[place];
    const bool serves =
        source.kind == Place::Kind::kRegister || (source.kind == Place::Kind::kInput && code_.outputs.size() == 1);
    if (!serves) {
      const int copy = new_place(Place::Kind::kRegister, source.type);
      schedule_.steps.push_back(
          {.opcode = Opcode::kRead, .type = source.type, .result = copy, .operands = {mention(place, now()), 0, 0}});
      place = copy;
    }
    schedule_.outputs.push_back(place);
  }

  // A step's result never shares a register with its operands.
  void assign_registers() {
    std::multimap<int, int> by_first;
    for (int place = 0; place < std::ssize(lives_); ++place) {
      if (schedule_.places[place].kind >= Place::Kind::kInput) by_first.emplace(lives_[place].first, place);
    }
    std::multimap<int, int> by_last;
    std::array<std::vector<int>, 3> idle;  // Their offsets, by their units.
    const auto units_of = [&](int place) { return expr::width_of(schedule_.places[place].type) / 32; };
    for (const auto& [first, place] : by_first) {
      for (; !by_last.empty() && by_last.begin()->first < first; by_last.erase(by_last.begin()))
        idle[units_of(by_last.begin()->second)].push_back(schedule_.places[by_last.begin()->second].offset);
      std::vector<int>& offsets = idle[units_of(place)];
      if (offsets.empty()) offsets.push_back(std::exchange(schedule_.units, schedule_.units + units_of(place)));
      schedule_.places[place].offset = offsets.back();
      offsets.pop_back();
      by_last.emplace(lives_[place].last, place);
    }
  }

  const expr::Code& code_;
  Schedule& schedule_;
  std::vector<int> place_of_;
  std::vector<int> uses_;
  std::vector<bool> is_canonical_;
  std::vector<int> place_of_variable_;
  std::vector<int> depth_of_;
  std::vector<Life> lives_;
  std::vector<bool> is_variable_;
  std::vector<Open> open_;
};

}  // namespace

void Chunk::fill(uint64_t bits, expr::Type type) {
  const uint64_t word = expr::width_of(type) == 64 ? bits : (bits & 0xFFFFFFFF) * 0x100000001;
  for (size_t at = 0; at < bytes.size(); at += sizeof word) std::memcpy(&bytes[at], &word, sizeof word);
}

Schedule::Schedule(const expr::Code& code) {
  const expr::Code shortened = with_nan_extremes(code);
  const Scheduler scheduler(shortened, *this);
  const auto fitting =
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(kRegisterBytes / 4 / (units + masks))));
  block = std::clamp(fitting, 4 * kChunk, code.has_loops ? kBlockWithLoops : kLargestBlock);
}

}  // namespace kl::cpu
