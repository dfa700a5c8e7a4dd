#include "core/ops/partial/partial.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/array/checks.h"
#include "core/array/halving.h"
#include "core/array/overlap.h"
#include "core/base/errors.h"
#include "core/ops/dot/dot.h"
#include "core/ops/partial/layout.h"
#include "core/runtime/staging.h"

namespace kl {
namespace partial {
namespace {

constexpr std::array<int64_t, 1> kShape = {KL_PARTIAL_LENGTH};
constexpr int64_t kMostPartials = int64_t{1} << 30;
// The last limb of one partial is from minus this to below it, since a call has under 2^63 terms, each below 2^2048.
constexpr int64_t kLastLimbLimit = int64_t{1} << (63 + 2048 - Total::kUnitExponent - (32 * (Total::kLimbs - 1)));

void check_operands(const View& x, const View& out) {
  require_dtype(x, DotDtypes::kCodes);
  require_dtype(out, Dtype{KL_I64});
  require_shape(out, kShape);
  require_distinct_elements(out);
  require_disjoint(out, x);
}

Total total_of(std::span<const int64_t> words) {
  const auto require_between = [&](int index, int64_t least, int64_t most) {
    require(least <= words[index] && words[index] <= most, "partial is not a sum of partials: its element ", index,
            " is ", words[index], ", but must be from ", least, " to ", most);
  };
  require_between(kCount, 0, kMostPartials);
  require_between(kPlusInfinities, 0, words[kCount]);
  require_between(kMinusInfinities, 0, words[kCount]);
  const int64_t finite = words[kCount] - std::max(words[kPlusInfinities], words[kMinusInfinities]);
  for (int i = 0; i + 1 < Total::kLimbs; ++i) require_between(i, 0, finite * UINT32_MAX);
  require_between(Total::kLimbs - 1, -finite * kLastLimbLimit, finite * (kLastLimbLimit - 1));

  Total total{};
  std::copy_n(words.begin(), Total::kLimbs, total.limbs);
  if (words[kPlusInfinities] != 0) total.specials |= Total::kSawPlusInfinity;
  if (words[kMinusInfinities] != 0) total.specials |= Total::kSawMinusInfinity;
  return total;
}

template <class Float>
void stage_in_tiles(const PartialOp& op, const Stager& stager) {
  ExactSum<Float> sum{};
  if (op.x.count() != 0) {
    const View sum_bytes = byte_view(&sum, sizeof sum, Space::kHost);
    const DeviceCopy on_device = stager.upload(sum_bytes);
    const std::array inputs = {op.x, op.y.value_or(op.x)};
    stager.run_tiles({.views = std::span(inputs).first(op.y ? 2 : 1), .outputs = 0},
                     [&](std::span<const View> tile, const Index&, Submit submit) {
                       add_terms({.x = tile[0], .y = op.y ? std::optional(tile[1]) : std::nullopt, .out = op.out},
                                 on_device.view.data, submit);
                     });
    stager.copy(on_device.view, sum_bytes);
  }
  Total total{};
  add_to(total, sum);
  std::array<int64_t, KL_PARTIAL_LENGTH> words{};
  for (int i = 0; i < KL_PARTIAL_LENGTH; ++i) words[i] = word_of(total, i);
  stager.copy(contiguous_view(words.data(), {KL_I64}, kShape, Space::kHost), op.out);
}

}  // namespace
}  // namespace partial

PartialOp make_partial_sum(const View& x, const View& out) {
  partial::check_operands(x, out);
  PartialOp op{.x = x, .y = std::nullopt, .out = out};
  if (x.count() != 0) simplify({&op.x}, x.ndim);
  return op;
}

PartialOp make_partial_dot(const View& x, const View& y, const View& out) {
  partial::check_operands(x, out);
  require_same_dtype(x, y);
  require(x.ndim == 1, x.name, " has the shape ", x.axes(), ", but must have one axis");
  require_shape(y, x.axes());
  require_disjoint(out, y);
  PartialOp op{.x = x, .y = y, .out = out};
  if (x.count() != 0) simplify({&op.x, &*op.y}, 1);
  return op;
}

void round_partial(std::span<const int64_t> words, Dtype dtype, void* out) {
  using Results = DtypeSet<KL_F32, KL_F64>;
  require_dtype({.dtype = dtype, .name = "the result"}, Results::kCodes);
  partial::Total total = partial::total_of(words);
  Results::dispatch(dtype, [&]<class Float>(Float) {
    const auto result = total.round_quotient<Float>(1);
    std::memcpy(out, &result, sizeof result);
  });
}

Cost cost(const PartialOp& op) {
  return op.y ? cost_of_touching({&op.x, &*op.y, &op.out}) : cost_of_touching({&op.x, &op.out});
}

bool halves(const SumPartOp& op, Submit submit) {
  return for_each_half<1>({op.x}, op.x.ndim, [&](const auto& half) { submit(SumPartOp{.x = half[0], .sum = op.sum}); });
}

void add_terms(const PartialOp& op, void* sum, Submit submit) {
  if (op.x.count() == 0) return;
  if (op.y) return submit(DotPartOp{.x = op.x, .y = *op.y, .sum = sum});
  submit(SumPartOp{.x = op.x, .sum = sum});
}

std::vector<OpArray> arrays_of(PartialOp& op) {
  std::vector<OpArray> arrays = {OpArray::input(op.x), OpArray::output(op.out)};
  if (op.y) arrays.push_back(OpArray::input(*op.y));
  return arrays;
}

void stage(const PartialOp& op, const Stager& stager) {
  if (op.x.space != Space::kHost && (!op.y || op.y->space != Space::kHost)) return stage_whole(op, stager);
  DotDtypes::dispatch(op.x.dtype,
                      [&]<class Element>(Element) { partial::stage_in_tiles<DotResult<Element>>(op, stager); });
}

}  // namespace kl
