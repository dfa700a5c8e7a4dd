#include "cpu/simd/evaluator.h"

#include <algorithm>

#include "core/base/cancel.h"
#include "core/base/portable.h"
#include "cpu/runtime/byte_code.h"

namespace kl::cpu::KL_SIMD {
namespace {

// In words. It keeps one register's stores from seeming to the processor to alias another's loads, 4 KiB away.
constexpr int64_t kRegisterGap = 16;
constexpr int64_t kStepsBetweenQuestions = 4096;

}  // namespace

Evaluator::Program::Program(const expr::Code& code, bool packed) : schedule(code) {
  for (const Step& step : schedule.steps) {
    const bool is_plain = expr::is_arithmetic(step.opcode) || step.opcode == expr::Opcode::kRead;
    loops.push_back(packed ? byte_loop_of(step) : is_plain ? loop_of(step) : nullptr);
  }
  if (packed) {
    for (Chunk& constant : schedule.constants) constant.repeat_first_byte();
  } else if (const auto narrow = cpu::in_bytes(code)) {
    in_bytes = std::make_unique<Program>(*narrow, true);
  }
}

const Evaluator::Program& Evaluator::program_of(const Formula& formula, bool packed) {
  // The address stands for this vector target.
  static const char tag = 0;
  const auto address = reinterpret_cast<uintptr_t>(&tag);
  const Program& wide = formula.translation<Program>({reinterpret_cast<const char*>(&address), sizeof address},
                                                     [&] { return std::make_shared<Program>(formula.code(), false); });
  return packed ? *wide.in_bytes : wide;
}

bool Evaluator::can_pack(const BoundFormula& bound) {
  return std::ranges::all_of(bound.views, [](const View& view) { return view.dtype.bytes() == 1; }) &&
         std::ranges::all_of(bound.scalars, [](uint64_t bits) { return bits <= UINT8_MAX; }) &&
         program_of(*bound.formula, false).in_bytes != nullptr;
}

uint32_t* Evaluator::unit(int64_t number) const {
  return reinterpret_cast<uint32_t*>(memory_.get() + scalars_) + (number * (block_ + kRegisterGap));
}

Evaluator::Evaluator(const BoundFormula& bound, bool packed)
    : program_(program_of(*bound.formula, packed)),
      chunk_(packed ? 4 * kChunk : kChunk),
      block_(std::min(program_.schedule.block, ceil_div(bound.count(), chunk_) * kChunk)),
      scalars_(std::ssize(bound.scalars)),
      has_waiting_(program_.schedule.masks) {
  const Schedule& schedule = program_.schedule;
  const int64_t bytes = int64_t{schedule.units + schedule.masks} * (block_ + kRegisterGap) * 4;
  memory_ = std::make_unique_for_overwrite<Chunk[]>(scalars_ + ceil_div(bytes, sizeof(Chunk)));
  places_.reserve(schedule.places.size());
  inputs_.reserve(bound.inputs());
  for (const Place& place : schedule.places) {
    if (place.kind == Place::Kind::kConstant) {
      places_.push_back({const_cast<Chunk*>(&schedule.constants[place.number]), 0});
    } else if (place.kind == Place::Kind::kScalar) {
      memory_[place.number].fill(bound.scalars[place.number], place.type);
      if (packed) memory_[place.number].repeat_first_byte();
      places_.push_back({&memory_[place.number], 0});
    } else {
      places_.push_back({unit(place.offset), kChunk});
    }
    if (place.kind != Place::Kind::kInput) continue;
    inputs_.push_back({.walk = ElementWalk(bound.views[place.number], packed),
                       .place = static_cast<int>(places_.size() - 1),
                       .copy = unit(place.offset)});
  }
}

void Evaluator::run(int64_t first, int64_t count, void* destination) {
  const std::vector<Step>& steps = program_.schedule.steps;
  // A step reads whole chunks.
  const bool may_borrow = (count & (chunk_ - 1)) == 0 || steps.empty();
  for (const Input& input : inputs_) {
    void* run = may_borrow && !input.walk.widens() ? input.walk.run_at(first, count) : nullptr;
    if (run == nullptr) input.walk.gather(first, count, input.copy);
    places_[input.place].data = run != nullptr ? run : input.copy;
  }
  if (program_.schedule.masks != 0) return run_under_masks(count);
  const int output = program_.schedule.outputs.front();
  if (const Place& place = program_.schedule.places[output]; place.kind == Place::Kind::kRegister)
    places_[output].data = destination != nullptr && may_borrow ? destination : unit(place.offset);
  const int64_t chunks = ceil_div(chunk_ == kChunk ? count : ceil_div(count, 4), kChunk);
  for (size_t at = 0; at < steps.size(); ++at) program_.loops[at](steps[at], places_.data(), chunks);
}

// Lanes that leave a block wait at its end. Steps compute every lane, but assign only to the active ones.
void Evaluator::run_under_masks(int64_t count) {
  const std::vector<Step>& steps = program_.schedule.steps;
  const int64_t chunks = ceil_div(count, kChunk);
  uint32_t* const active = unit(program_.schedule.units);
  std::fill(std::fill_n(active, count, 1), active + (chunks * kChunk), 0);
  bool some_active = true;
  int64_t steps_taken = 0;
  for (int at = 0; at < std::ssize(steps); ++steps_taken) {
    const Step& step = steps[at];
    const StepLoop loop = program_.loops[at++];
    if (loop != nullptr) {
      loop(step, places_.data(), chunks);
      continue;
    }
    uint32_t* const waiting = unit(program_.schedule.units + 1 + step.block);
    if (step.opcode == expr::Opcode::kAssign) {
      assign_active(step, places_.data(), active, chunks);
    } else if (step.opcode == expr::Opcode::kBlock) {
      has_waiting_[step.block] = false;
    } else if (step.opcode == expr::Opcode::kLeaveIf) {
      const Parting parting = look_at_leavers(places_[step.operands[0]], active, chunks);
      // If all go to the nearest end together, the masks can stay as they are.
      if (parting.some_leave && (parting.some_stay || !step.to_nearest)) {
        move_leavers(places_[step.operands[0]], active, waiting, has_waiting_[step.block], chunks);
        has_waiting_[step.block] = true;
        some_active = parting.some_stay;
      }
      if (!parting.some_stay) at = step.onward;
    } else if (step.opcode == expr::Opcode::kEndBlock) {
      if (has_waiting_[step.block]) wake(active, waiting, chunks);
      some_active = some_active || has_waiting_[step.block];
      if (!some_active) at = step.onward;
    } else if (step.opcode == expr::Opcode::kRepeat && some_active) {
      at = step.onward;
      if (steps_taken < kStepsBetweenQuestions) continue;
      steps_taken = 0;
      stop_if_cancelled();
    }
  }
}

}  // namespace kl::cpu::KL_SIMD
