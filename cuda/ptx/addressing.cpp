#include "cuda/ptx/addressing.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/errors.h"

namespace kl::cuda {
namespace {

// With room for the threads and the packs that lie past the end.
constexpr int64_t kMostNarrowIndex = (int64_t{1} << 31) - (1 << 20);
// Of the 4096 bytes that a kernel's parameters may have on any card.
constexpr int kMostWordBytes = 3840;

PackAccess access_of(const View& view, int pack_axis, int pack) {
  if (is_index(view)) return PackAccess::kCounted;
  if (view.strides[pack_axis] == 0) return PackAccess::kRepeated;
  const int64_t unit = std::min<int64_t>(pack, 16 / view.dtype.bytes());
  bool whole =
      view.strides[pack_axis] == 1 && reinterpret_cast<uintptr_t>(view.data) % (unit * view.dtype.bytes()) == 0;
  for (int axis = 0; axis < view.ndim; ++axis)
    whole = whole && (axis == pack_axis || view.shape[axis] == 1 || view.strides[axis] % unit == 0);
  return whole ? PackAccess::kWhole : PackAccess::kApart;
}

// For n < 2^31, n / divisor is (n + the high word of n * factor) >> shift. The factor is the low half of this word.
uint64_t division_word(uint64_t divisor) {
  const int shift = std::bit_width(divisor - 1);
  const uint64_t factor = ((((uint64_t{1} << shift) - divisor) << 32) / divisor) + 1;
  return factor | (static_cast<uint64_t>(shift) << 32);
}

}  // namespace

Addressing::Addressing(const BoundFormula& bound, int pack_axis, int pack_size)
    : axes(bound.views.back().ndim), pack(pack_size), scalars(bound.scalars) {
  std::ranges::copy(bound.views.back().axes(), extents.begin());
  int64_t largest = bound.count();
  arrays.reserve(bound.views.size() + 1);
  for (const View& view : bound.views) {
    Array& array = arrays.emplace_back(Array{
        .address = is_index(view) ? static_cast<uint64_t>(first_index(view)) : reinterpret_cast<uintptr_t>(view.data),
        .bytes = static_cast<int>(view.dtype.bytes()),
        .access = access_of(view, pack_axis, pack),
        .step = view.strides[pack_axis],
        .strides = {}});
    std::ranges::copy(view.strides, array.strides.begin());
    const ByteRange range = byte_range(view);
    largest = std::max(largest, (range.end - range.begin) / array.bytes);
  }
  if (largest > kMostNarrowIndex) index_bits = 64;
}

std::string Addressing::form() const {
  std::string form{static_cast<char>(axes), static_cast<char>(pack), static_cast<char>(index_bits)};
  for (const Array& array : arrays) form += {static_cast<char>(array.access), static_cast<char>(array.bytes)};
  return form;
}

void Addressing::add_divisor(int64_t divisor) {
  scalars.push_back(divisor);
  scalars.push_back(division_word(divisor));
}

bool Addressing::fits() const { return size() <= kMostWordBytes; }

std::vector<std::byte> Addressing::words() const {
  if (!fits()) {
    fail(KL_UNSUPPORTED, "a GPU cannot be given ", arrays.size(), " arrays whose layouts differ along ", axes,
         " axes; make some of them contiguous");
  }
  std::vector<std::byte> words(size());
  const auto set = [&](int place, auto word) { std::memcpy(&words[place], &word, sizeof word); };
  for (int axis = 0; axis < axes; ++axis) {
    set(axis_word(axis), extents[axis]);
    if (index_bits == 32) set(axis_word(axis) + 8, division_word(extents[axis]));
  }
  for (size_t a = 0; a < arrays.size(); ++a) {
    set(address_word(a), arrays[a].address);
    set(step_word(a), arrays[a].step);
    for (int axis = 0; axis < axes; ++axis) set(stride_word(a, axis), arrays[a].strides[axis]);
  }
  for (size_t s = 0; s < scalars.size(); ++s) set(scalar_word(s), scalars[s]);
  return words;
}

}  // namespace kl::cuda
