#include "core/ops/reduce/terms.h"

#include <array>

#include "core/base/errors.h"
#include "core/jit/plan_cache.h"

namespace kl {
namespace {

// The reverse of KeyFormat::element_of.
expr::Value key_of(expr::Value stored, const KeyFormat& format, bool zeros_are_equal) {
  if (expr::is_float(stored.type)) {  // The same in fewer steps, for f32 and f64.
    const expr::Value bits = bits_of(zeros_are_equal ? stored + 0 : stored);
    const expr::Value signs = bits_of(bit_cast(bits, signed_like(bits.type)) >> (width_of(bits.type) - 1));
    const expr::Value key = bits ^ (signs | format.sign);
    return select(is_nan(stored), format.ones, format.flip != 0 ? ~key : key);
  }
  expr::Value bits = format.ones < UINT32_MAX ? bits_of(stored) & format.ones : bits_of(stored);
  if (format.infinity == 0) return bits ^ (format.sign ^ format.flip);
  const expr::Value magnitude = bits & (format.sign - 1);
  if (zeros_are_equal) bits = select(equal(magnitude, 0), 0, bits);
  const expr::Value mask =
      select(bits >= format.sign, like(bits, format.ones ^ format.flip), format.sign ^ format.flip);
  return select(magnitude > format.infinity, format.ones, bits ^ mask);
}

// Fills in the plan, and returns the term. `element` has the stored bits of a value of the plan's dtype.
expr::Value term_of(TermPlan& plan, expr::Typed value, expr::Value element) {
  using expr::Type;
  const int32_t kind = plan.goal.kind;
  const bool is_float = expr::is_real(value.dtype);
  const bool is_long = plan.dtype.bytes() == 8;
  if (kind == KL_REDUCE_MIN || kind == KL_REDUCE_MAX || seeks_place(kind)) {
    plan.partial = is_long ? Partial::kExtreme64 : Partial::kExtreme32;
    plan.goal.keys = key_format_of(kind, plan.dtype);
    return key_of(value.dtype == KL_BOOL ? convert(value.value, Type::kU32) : element, plan.goal.keys,
                  seeks_place(kind));
  }
  if (kind == KL_REDUCE_ANY || kind == KL_REDUCE_ALL || kind == KL_REDUCE_COUNT_NONZERO)
    return convert(convert(value.value, Type::kBool), Type::kI64);
  const bool spreads = kind == KL_REDUCE_VAR || kind == KL_REDUCE_STD;
  if (is_float && !is_long) {
    plan.partial = spreads ? Partial::kFloatMoments : Partial::kFloatSum;
    return value.value;
  }
  if (is_float || (spreads && !is_long)) {
    plan.partial = spreads ? Partial::kDoubleMoments : Partial::kDoubleSum;
    return convert(value.value, Type::kF64);
  }
  plan.partial = spreads ? Partial::kIntegerMoments : Partial::kIntegerSum;
  plan.goal.biased = value.dtype == KL_U64 && kind != KL_REDUCE_SUM ? 1 : 0;
  const expr::Value term = convert(value.value, Type::kI64);
  return plan.goal.biased != 0 ? term ^ INT64_MIN : term;
}

// An array keeps its own dtype, where an expression would see an f16 as an f32.
std::shared_ptr<const TermPlan> plan_terms(int32_t kind, std::string_view expression,
                                           std::span<const MapVariable> variables, bool is_array) {
  name_of_reduction(kind);
  return PlanCache<const TermPlan>::find(expression, variables, (2 * kind) + (is_array ? 1 : 0), [&] {
    auto plan = std::make_shared<TermPlan>();
    plan->is_array = is_array;
    plan->formula = std::make_shared<Formula>(expression, variables, [&](expr::Typed value, expr::Typed alone) {
      plan->dtype = {is_array ? alone.dtype : value.dtype};
      plan->goal = {.kind = kind, .bytes = static_cast<int32_t>(reduced_dtype(kind, plan->dtype).bytes())};
      return term_of(*plan, value, is_array ? alone.value : value.value);
    });
    return plan;
  });
}

}  // namespace

std::shared_ptr<const TermPlan> TermPlan::of_array(int32_t kind, Dtype dtype) {
  return plan_terms(kind, "x", std::array{MapVariable{"x", dtype, true}}, true);
}

std::shared_ptr<const TermPlan> TermPlan::of_expression(int32_t kind, std::string_view expression,
                                                        std::span<const MapVariable> variables) {
  return plan_terms(kind, expression, variables, false);
}

KeyFormat key_format_of(int32_t kind, Dtype dtype) {
  const DtypeInfo& info = *dtype.info();
  const uint64_t ones = ~uint64_t{0} >> (64 - (8 * dtype.bytes()));
  const bool is_float = info.kind == DtypeKind::kFloat;
  return {.ones = ones,
          .sign = is_float || info.kind == DtypeKind::kSigned ? ones - (ones >> 1) : 0,
          .infinity = is_float ? (ones >> 1) >> info.fraction_bits << info.fraction_bits : 0,
          .flip = kind == KL_REDUCE_MIN || kind == KL_REDUCE_ARGMIN ? ones : 0};
}

const char* name_of_reduction(int32_t kind) {
  constexpr std::array kNames = {"sum",    "mean",   "var", "std", "min",          "max",
                                 "argmin", "argmax", "any", "all", "count_nonzero"};
  require(kind >= KL_REDUCE_SUM && kind <= KL_REDUCE_COUNT_NONZERO, "the kind is ", kind, ", which is no KL_REDUCE");
  return kNames[kind - KL_REDUCE_SUM];
}

Dtype reduced_dtype(int32_t kind, Dtype dtype) {
  const char* const name = name_of_reduction(kind);
  const DtypeInfo* info = dtype.info();
  require(info != nullptr && info->kind != DtypeKind::kComplex, name, " takes integers, real floats and bool, not ",
          dtype);
  if (kind == KL_REDUCE_MIN || kind == KL_REDUCE_MAX) return dtype;
  if (kind == KL_REDUCE_ANY || kind == KL_REDUCE_ALL) return {KL_BOOL};
  if (seeks_place(kind) || kind == KL_REDUCE_COUNT_NONZERO) return {KL_I64};
  if (info->kind == DtypeKind::kFloat) return {expr::seen_as(dtype.code)};
  if (kind != KL_REDUCE_SUM) return {KL_F64};
  return info->kind == DtypeKind::kUnsigned ? Dtype{KL_U64} : Dtype{KL_I64};
}

}  // namespace kl
