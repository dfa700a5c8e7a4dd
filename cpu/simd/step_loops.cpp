// Each loop is the scalar function of arithmetic.h over a chunk of fixed length, which the compiler turns into whole
// vectors of its target. So a step costs about a load for each operand and a store, all in the first-level cache. Only
// the few instructions on bytes are defined here again, since those functions take and give whole words.
#include "cpu/simd/step_loops.h"

#include <array>
#include <bit>
#include <tuple>
#include <type_traits>
#include <utility>

#include "core/jit/expr/arithmetic.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

// How many elements of that type go where a schedule counts one.
template <class T>
constexpr int64_t kPacked = sizeof(T) == 1 ? 4 : 1;

template <class Function, class Result, class... Operands>
HWY_INLINE void over_chunk(Function function, Result* HWY_RESTRICT result, const Operands* HWY_RESTRICT... operands) {
  for (int i = 0; i < kChunk * kPacked<Result>; ++i) result[i] = function(operands[i]...);
}

// `function` is given the step's operands that are numbered `kAt`, out of those whose types `Operands` lists.
template <class Result, class Operands, size_t... kAt, class Function>
HWY_INLINE void over_block(Function function, const Step& step, const Lanes* places, int64_t chunks) {
  auto* result = static_cast<Result*>(places[step.result].data);
  std::array<Lanes, 3> operands{};
  ((operands[kAt] = places[step.operands[kAt]]), ...);
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    over_chunk(function, result + (chunk * kChunk * kPacked<Result>),
               (static_cast<const std::tuple_element_t<kAt, Operands>*>(operands[kAt].data) +
                (chunk * operands[kAt].advance * kPacked<Result>))...);
  }
}

// The second operand is often one that all elements share, which then stays in a register.
template <class Function, class Result, class Operands, size_t... kThird>
HWY_INLINE void over_several(const Step& step, const Lanes* places, int64_t chunks) {
  const Lanes second = places[step.operands[1]];
  if (second.advance != 0) return over_block<Result, Operands, 0, 1, kThird...>(Function(), step, places, chunks);
  const auto shared = *static_cast<const std::tuple_element_t<1, Operands>*>(second.data);
  over_block<Result, Operands, 0, kThird...>([shared](auto first, auto... third)
                                                 HWY_ATTR { return Function()(first, shared, third...); },
                                             step, places, chunks);
}

template <class Function, class Result, class... Operands>
HWY_FLATTEN void step_loop(const Step& step, const Lanes* places, int64_t chunks) {
  using All = std::tuple<Operands...>;
  if constexpr (sizeof...(Operands) == 1) {
    over_block<Result, All, 0>(Function(), step, places, chunks);
  } else if constexpr (sizeof...(Operands) == 2) {
    over_several<Function, Result, All>(step, places, chunks);
  } else {
    over_several<Function, Result, All, 2>(step, places, chunks);
  }
}

// A selection gives the bits of its float.
template <class Function, class Result>
struct WithCanonicalNan {
  HWY_INLINE Result operator()(auto... operands) const {
    using Float = std::conditional_t<sizeof(Result) == 8, double, float>;
    return std::bit_cast<Result>(canonical(std::bit_cast<Float>(Function()(operands...))));
  }
};

template <class Function, class Result, class... Operands>
StepLoop loop_calling(Result (Function::* /*call*/)(Operands...) const, [[maybe_unused]] bool canonical = false) {
  if constexpr (std::is_floating_point_v<Result> || (sizeof...(Operands) == 3 && sizeof(Result) > 1)) {
    if (canonical) return step_loop<WithCanonicalNan<Function, Result>, Result, Operands...>;
  }
  return step_loop<Function, Result, Operands...>;
}

template <class Function>
StepLoop loop_for(const Function& /*function*/) {
  return loop_calling(&Function::operator());
}

template <class T>
StepLoop ordering_loop_of(expr::Opcode opcode) {
  if (opcode == expr::Opcode::kMin) return loop_for([](T a, T b) { return a < b ? a : b; });
  if (opcode == expr::Opcode::kMax) return loop_for([](T a, T b) { return a > b ? a : b; });
  if (opcode == expr::Opcode::kLess) return loop_for([](T a, T b) -> uint8_t { return a < b; });
  return loop_for([](T a, T b) -> uint8_t { return a <= b; });
}

template <bool kLarger, class Float>
StepLoop nan_keeping_loop() {
  return loop_for([](Float a, Float b) {
    return std::isunordered(a, b) ? bits_as<Float>(LayoutOf<Float>::kNan) : expr::float_extreme<kLarger>(a, b);
  });
}

template <class Float>
StepLoop nan_keeping_loop_of(expr::Opcode opcode) {
  return opcode == expr::Opcode::kMax ? nan_keeping_loop<true, Float>() : nan_keeping_loop<false, Float>();
}

template <class Float, int kMoreTerms>
HWY_FLATTEN void polynomial_loop(const Step& step, const Lanes* places, int64_t chunks) {
  std::array<Float, kMoreTerms + 1> terms;
  for (int k = 0; k <= kMoreTerms; ++k)
    terms[k] = *static_cast<const Float*>(places[k == 0 ? step.operands[2] : step.terms[k - 1]].data);
  const auto horner = [terms](Float sum, Float x) HWY_ATTR {
    HWY_UNROLL(8)
    for (const Float term : terms) sum = std::fma(sum, x, term);
    return sum;
  };
  over_block<Float, std::tuple<Float, Float>, 0, 1>(horner, step, places, chunks);
}

template <class Float, int... kLess>
StepLoop polynomial_loop_of(int more_terms, std::integer_sequence<int, kLess...> /*all*/) {
  return std::array{polynomial_loop<Float, kLess + 1>...}[more_terms - 1];
}

template <class Bits>
HWY_INLINE void blend_chunk(Bits* HWY_RESTRICT to, const Bits* HWY_RESTRICT from, const uint32_t* HWY_RESTRICT active) {
  for (int i = 0; i < kChunk; ++i) to[i] ^= (to[i] ^ from[i]) & (0 - Bits{active[i]});
}

template <class Bits>
HWY_INLINE void blend(Lanes to, Lanes from, const uint32_t* active, int64_t chunks) {
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    blend_chunk(static_cast<Bits*>(to.data) + (chunk * kChunk),
                static_cast<const Bits*>(from.data) + (chunk * from.advance), active + (chunk * kChunk));
  }
}

// Calls each(offset, flags) for each vector of a condition.
template <class Each>
HWY_INLINE void for_each_flags(Lanes condition, int64_t chunks, const Each& each) {
  using D = hn::ScalableTag<uint32_t>;
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    const uint32_t* flags = static_cast<const uint32_t*>(condition.data) + (chunk * condition.advance);
    for (int64_t i = 0; i < kChunk; i += kLanes<D>) each((chunk * kChunk) + i, hn::LoadU(D(), flags + i));
  }
}

}  // namespace

StepLoop loop_of(const Step& step) {
  if (step.more_terms != 0) {
    constexpr auto kAll = std::make_integer_sequence<int, kMostMoreTerms>();
    return step.type == expr::Type::kF32 ? polynomial_loop_of<float>(step.more_terms, kAll)
                                         : polynomial_loop_of<double>(step.more_terms, kAll);
  }
  if (step.keeps_nan)
    return step.type == expr::Type::kF32 ? nan_keeping_loop_of<float>(step.opcode)
                                         : nan_keeping_loop_of<double>(step.opcode);
  const bool copies = step.opcode == expr::Opcode::kRead;
  StepLoop loop = nullptr;
  expr::visit_operation(
      copies ? expr::Opcode::kBitCast : step.opcode, step.type, copies ? step.type : step.from,
      [&]<class Function>(const Function&) { loop = loop_calling(&Function::operator(), step.canonical); });
  return loop;
}

// No loop on words would do, even for operations on bits, since an array of bytes can start at any address.
StepLoop byte_loop_of(const Step& step) {
  using expr::Opcode;
  using U = uint8_t;
  switch (step.opcode) {
    case Opcode::kRead:
      return loop_for([](U a) { return a; });
    case Opcode::kAnd:
      return loop_for([](U a, U b) -> U { return a & b; });
    case Opcode::kOr:
      return loop_for([](U a, U b) -> U { return a | b; });
    case Opcode::kXor:
      return loop_for([](U a, U b) -> U { return a ^ b; });
    case Opcode::kAdd:
      return loop_for([](U a, U b) -> U { return a + b; });
    case Opcode::kSubtract:
      return loop_for([](U a, U b) -> U { return a - b; });
    case Opcode::kMultiply:
      return loop_for([](U a, U b) -> U { return a * b; });
    case Opcode::kNegate:
      return loop_for([](U a) -> U { return -a; });
    case Opcode::kEqual:
      return loop_for([](U a, U b) -> U { return a == b; });
    case Opcode::kNotEqual:
      return loop_for([](U a, U b) -> U { return a != b; });
    case Opcode::kSelect:
      return loop_for([](U a, U b, U c) { return a != 0 ? b : c; });
    case Opcode::kMin:
    case Opcode::kMax:
    case Opcode::kLess:
    case Opcode::kLessEqual:
      return step.from == expr::Type::kI32 ? ordering_loop_of<int8_t>(step.opcode) : ordering_loop_of<U>(step.opcode);
    default:
      fail(KL_INTERNAL_ERROR, "internal error: instruction ", static_cast<int>(step.opcode), " takes no bytes");
  }
}

void assign_active(const Step& step, const Lanes* places, const uint32_t* active, int64_t chunks) {
  if (expr::width_of(step.type) == 32)
    return blend<uint32_t>(places[step.result], places[step.operands[0]], active, chunks);
  blend<uint64_t>(places[step.result], places[step.operands[0]], active, chunks);
}

Parting look_at_leavers(Lanes condition, const uint32_t* active, int64_t chunks) {
  const hn::ScalableTag<uint32_t> d;
  auto leave = hn::Zero(d);
  auto stay = hn::Zero(d);
  for_each_flags(condition, chunks, [&](int64_t at, auto flags) HWY_ATTR {
    const auto lanes = hn::Load(d, active + at);
    leave = hn::Or(leave, hn::And(flags, lanes));
    stay = hn::Or(stay, hn::AndNot(flags, lanes));
  });
  return {.some_leave = !hn::AllTrue(d, hn::Eq(leave, hn::Zero(d))),
          .some_stay = !hn::AllTrue(d, hn::Eq(stay, hn::Zero(d)))};
}

void move_leavers(Lanes condition, uint32_t* active, uint32_t* waiting, bool add, int64_t chunks) {
  const hn::ScalableTag<uint32_t> d;
  for_each_flags(condition, chunks, [&](int64_t at, auto flags) HWY_ATTR {
    const auto lanes = hn::Load(d, active + at);
    hn::Store(hn::Or(add ? hn::Load(d, waiting + at) : hn::Zero(d), hn::And(flags, lanes)), d, waiting + at);
    hn::Store(hn::AndNot(flags, lanes), d, active + at);
  });
}

void wake(uint32_t* HWY_RESTRICT active, const uint32_t* HWY_RESTRICT waiting, int64_t chunks) {
  for (int64_t i = 0; i < chunks * kChunk; ++i) active[i] |= waiting[i];
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
