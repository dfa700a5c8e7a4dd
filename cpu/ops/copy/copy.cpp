// A copy takes the widest form that its strides allow: a transposition goes to the tiled kernels, contiguous rows move
// whole, with streaming stores if the output is large, and a fill doubles what it has written. Only what is left moves
// an element at a time.
#include "cpu/ops/copy/copy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>

#include "core/array/blocks.h"
#include "cpu/ops/copy/axis_groups.h"
#include "cpu/ops/transpose/transpose.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/traversal.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

constexpr int64_t kPinnedStreamingBytes = int64_t{512} << 10;
// Shorter rows have too few whole cache lines to stream.
constexpr int64_t kLongRow = 1024;
// Shorter rows are moved sooner than memcpy is called.
constexpr int64_t kShortestCalledRow = 5;

// The compiler makes vectors of whole numbers, and not of an Element.
template <class T>
HWY_INLINE void fill_elements(T* to, int64_t count, T element) {
  if constexpr (sizeof(T) <= 8) {
    const auto bits = std::bit_cast<hwy::UnsignedFromSize<sizeof(T)>>(element);
    for (int64_t i = 0; i < count; ++i) std::memcpy(to + i, &bits, sizeof bits);
  } else {
    std::fill_n(to, count, element);
  }
}

template <class T>
void copy_block(Rows<const T> from, Rows<T> to, int64_t rows, int64_t cols, bool streaming) {
  constexpr int64_t kSize = sizeof(T);
  const int64_t row_bytes = cols * kSize;
  const bool long_rows = to.step == 1 && row_bytes >= kLongRow;
  if (rows > 1 && from.pitch == 0 && to.step == 1 && to.pitch == cols && !long_rows) {
    copy_block(from, to, 1, cols, false);
    repeat_bytes(bytes_of(to.first), row_bytes, rows * row_bytes, streaming);
  } else if (long_rows && streaming && from.step == 0) {
    for (int64_t row = 0; row < rows; ++row) {
      fill_elements(to[row], kLongRow / kSize, *from[row]);
      repeat_bytes(bytes_of(to[row]), kLongRow, row_bytes, true);
    }
  } else if (long_rows && streaming && from.step == 1) {
    for (int64_t row = 0; row < rows; ++row) {
      copy_lines(bytes_of(from[row]), bytes_of(to[row]), row_bytes, true,
                 [source = from[row]](int64_t offset) HWY_ATTR { prefetch(source, offset + kFetchAhead); });
    }
  } else if (from.step == 1 && to.step == 1 && cols >= kShortestCalledRow) {
    for (int64_t row = 0; row < rows; ++row) std::memcpy(to[row], from[row], row_bytes);
  } else if (from.step == 0 && to.step == 1) {
    for (int64_t row = 0; row < rows; ++row) fill_elements(to[row], cols, *from[row]);
  } else {
    for (int64_t row = 0; row < rows; ++row) copy_elements(from[row], from.step, to[row], to.step, cols);
  }
}

// The transpose kernels take small matrices well only if they lie end to end.
bool has_small_scattered_matrices(const Transposition& op) {
  constexpr int64_t kShortSide = 16;
  const auto is_packed = [](const View& view) {
    return view.stride(-2) == view.extent(-1) && view.stride(-3) == view.extent(-1) * view.extent(-2);
  };
  return op.in.ndim > 2 && std::max(op.in.extent(-1), op.in.extent(-2)) < kShortSide &&
         !(is_packed(op.in) && is_packed(op.out));
}

// Within a block that stays in the first-level cache any order is as good, so the inner loop takes its longest axis.
void copy_along_longest_axis(const CopyOp& op, Team team) {
  constexpr int64_t kBytesInCache = 12 << 10;
  const Blocks blocks(std::array{op.from, op.to}, kBytesInCache / op.to.dtype.bytes());
  with_element(op.to.dtype, [&]<class T>(T /*element*/) HWY_ATTR {
    team.for_ranges(blocks.count(), items_per_task(2 * kBytesInCache), [&](int64_t begin, int64_t end) HWY_ATTR {
      for (int64_t number = begin; number < end; ++number) {
        const View from = blocks.of(op.from, number);
        const View to = blocks.of(op.to, number);
        const auto axis = static_cast<int>(std::ranges::max_element(to.axes()) - to.axes().begin());
        const View from_starts = drop_axis(from, axis);
        const View to_starts = drop_axis(to, axis);
        const Indexer<2> starts({&from_starts, &to_starts}, to_starts.ndim);
        for (int64_t line = 0; line < starts.count; ++line) {
          const auto at = starts(line);
          copy_elements(from.as<const T>() + at.of[0], from.strides[axis], to.as<T>() + at.of[1], to.strides[axis],
                        to.shape[axis]);
        }
      }
    });
  });
}

void copy_by_single_axes(const CopyOp& op, Team team) {
  if (const auto transposition = as_transposition(op)) {
    return has_small_scattered_matrices(*transposition) ? copy_along_longest_axis(op, team) : run(*transposition, team);
  }
  // Pinned memory is on its way to or from a GPU, as one piece of a transfer that is usually much larger.
  const bool pinned = op.from.space == Space::kPinned || op.to.space == Space::kPinned;
  const bool streaming = op.to.bytes() >= (pinned ? kPinnedStreamingBytes : kStreamingBytes);
  with_element(op.to.dtype, [&]<class T>(T /*element*/) HWY_ATTR {
    for_each_block<2>(team, {&op.from, &op.to}, [&](const auto& at, int64_t rows, int64_t cols) HWY_ATTR {
      copy_block<T>({op.from, at.of[0]}, {op.to, at.of[1]}, rows, cols, streaming);
      if (streaming) finish_streaming();
    });
  });
}

// Returns false, and does nothing, unless that makes a side which is too short for the transpose kernels long enough.
bool copy_by_groups_of_axes(const CopyOp& op, Team team) {
  constexpr int64_t kBlockBytes = 32 << 10;
  constexpr int64_t kShortestSide = 16;
  const int64_t size = op.to.dtype.bytes();
  if (op.to.ndim < 3 || op.to.bytes() < kBlockBytes) return false;
  const auto plain = as_transposition(op);
  if (!plain || std::min(plain->in.extent(-1), plain->in.extent(-2)) * size >= kShortestSide) return false;
  const AxisGroups groups(op.from, op.to);
  if (groups.shorter_side() * size < kShortestSide) return false;
  // Each run is copied twice more, which costs too much if it is short.
  if (groups.shorter_run() < std::max(kShortestSide, 2 * kShortestSide / size)) return false;
  const Blocks blocks(std::array{op.from, op.to}, kBlockBytes / size);
  team.for_ranges(blocks.count(), items_per_task(2 * kBlockBytes), [&](int64_t begin, int64_t end) HWY_ATTR {
    const auto memory = std::make_unique_for_overwrite<std::byte[]>((2 * kBlockBytes) + kCacheLine);
    std::byte* const buffers = memory.get() + bytes_to_line(memory.get());
    for (int64_t number = begin; number < end; ++number) {
      const View to = blocks.of(op.to, number);
      const std::array stops{blocks.of(op.from, number), groups.packed(to, buffers, true),
                             groups.packed(to, buffers + kBlockBytes, false), to};
      for (size_t i = 1; i < stops.size(); ++i) copy_by_single_axes(unchecked_copy(stops[i - 1], stops[i]), Team());
    }
  });
  return true;
}

// A short last axis that is packed in both views moves as one wider element, if a dtype has its size.
std::optional<CopyOp> with_wider_elements(const CopyOp& op) {
  if (op.to.ndim < 2 || op.from.stride(-1) != 1 || op.to.stride(-1) != 1) return {};
  const int64_t length = op.to.extent(-1);
  for (const Dtype wide : {Dtype{KL_U16}, Dtype{KL_U32}, Dtype{KL_U64}, Dtype{KL_C128}}) {
    if (wide.bytes() != length * op.to.dtype.bytes()) continue;
    std::array views{drop_axis(op.from, op.to.ndim - 1), drop_axis(op.to, op.to.ndim - 1)};
    for (View& view : views) {
      view.dtype = wide;
      for (int axis = 0; axis < view.ndim; ++axis) {
        if (view.strides[axis] % length != 0) return {};
        view.strides[axis] /= length;
      }
    }
    return unchecked_copy(views[0], views[1]);
  }
  return {};
}

}  // namespace

void run(const CopyOp& op, Team team) {
  const auto wider = with_wider_elements(op);
  const CopyOp& copy = wider ? *wider : op;
  if (!copy_by_groups_of_axes(copy, team)) copy_by_single_axes(copy, team);
}

void copy_between(const View& from, const View& to, Team team) { run(unchecked_copy(from, to), team); }

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
