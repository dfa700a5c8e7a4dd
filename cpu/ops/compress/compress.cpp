// Each part of the mask is counted, which tells every part where its results begin. Then the places that are kept are
// listed without a branch, a block at a time, so that a mask that cannot be predicted costs no more than any other.
// A vector of the mask that is all one way is taken at once.
#include "core/ops/compress/compress.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "cpu/runtime/team.h"
#include "cpu/simd/byte_sum.h"
#include "cpu/simd/bytes.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

constexpr int64_t kMaskPart = 64 << 10;

// Returns how many places it has listed.
HWY_INLINE int64_t list_nonzero(const uint8_t* bytes, int64_t length, uint16_t* kept) {
  using D = hn::ScalableTag<uint8_t>;
  constexpr int64_t kStep = kLanes<D>;
  int64_t count = 0;
  const auto list_each = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      kept[count] = static_cast<uint16_t>(i);
      count += bytes[i] != 0 ? 1 : 0;
    }
  };
  int64_t first = 0;
  for (; first + kStep <= length; first += kStep) {
    const auto set = hn::Ne(hn::LoadU(D(), bytes + first), hn::Zero(D()));
    if (hn::AllFalse(D(), set)) continue;
    if (hn::AllTrue(D(), set)) {
      for (int64_t i = 0; i < kStep; ++i) kept[count + i] = static_cast<uint16_t>(first + i);
      count += kStep;
    } else if constexpr (HWY_MAX_BYTES == 64) {  // Only these vectors have an instruction that packs lanes.
      const hn::ScalableTag<uint32_t> words;
      for (int64_t i = first; i < first + kStep; i += kLanes<decltype(words)>) {
        const auto flags = hn::PromoteTo(words, hn::LoadU(hn::Rebind<uint8_t, decltype(words)>(), bytes + i));
        const auto keep = hn::Ne(flags, hn::Zero(words));
        const hn::Rebind<uint16_t, decltype(words)> places;
        hn::StoreU(hn::TruncateTo(places, hn::Compress(hn::Iota(words, static_cast<uint32_t>(i)), keep)), places,
                   kept + count);
        count += static_cast<int64_t>(hn::CountTrue(words, keep));
      }
    } else {
      list_each(first, first + kStep);
    }
  }
  list_each(first, length);
  return count;
}

// The number before each part, and then the number in all.
std::vector<int64_t> count_parts(const View& mask, Team team) {
  const int64_t n = mask.count();
  std::vector<int64_t> starts(ceil_div(n, kMaskPart) + 1);
  team.for_each(std::ssize(starts) - 1, [&](int64_t part) HWY_ATTR {
    const uint8_t* bytes = mask.as<const uint8_t>() + (part * kMaskPart);
    starts[part + 1] = static_cast<int64_t>(sum_of_bytes(bytes, std::min(kMaskPart, n - (part * kMaskPart)), true));
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

// Calls keep(place in the results, place in the mask).
template <class Keep>
void for_each_kept(const CompactOp& op, Team team, const Keep& keep) {
  constexpr int64_t kBlock = 1024;
  const std::vector<int64_t> starts = count_parts(op.mask, team);
  team.for_each(std::ssize(starts) - 1, [&](int64_t part) HWY_ATTR {
    const Keep own = keep;  // Its members can then stay in registers.
    const int64_t limit = std::min(starts[part + 1], op.out.extent(-1));
    const int64_t end = std::min((part + 1) * kMaskPart, op.mask.count());
    for (int64_t first = part * kMaskPart, next = starts[part]; first < end && next < limit; first += kBlock) {
      const uint8_t* bytes = op.mask.as<const uint8_t>() + first;
      uint16_t kept[kBlock];
      const int64_t count = std::min(list_nonzero(bytes, std::min(kBlock, end - first), kept), limit - next);
      // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the first `count` were written.
      for (int64_t i = 0; i < count; ++i) own(next + i, first + kept[i]);
      next += count;
    }
  });
}

}  // namespace

void run(const CountOp& op, Team team) { *op.answer = count_parts(op.values, team).back(); }

void run(const CompactOp& op, Team team) {
  if (!op.x && op.mask.ndim == 1 && op.out.stride(-1) == 1)
    return for_each_kept(op, team, [out = op.out.as<int64_t>()](int64_t to, int64_t flat) { out[to] = flat; });
  if (!op.x) {
    for_each_kept(op, team, [places = Coordinates(op)](int64_t column, int64_t flat) { places.write(column, flat); });
    return;
  }
  with_element(op.out.dtype, [&]<class T>(T) {
    for_each_kept(op, team,
                  [x = op.x->as<const T>(), x_step = op.x->stride(0), out = op.out.as<T>(), step = op.out.stride(0)](
                      int64_t to, int64_t from) { out[to * step] = x[from * x_step]; });
  });
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
