#include "cpu/simd/element_walk.h"

#include <algorithm>
#include <type_traits>

#include "core/array/indexing.h"
#include "core/ops/map/formula_operands.h"
#include "cpu/simd/bytes.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

// In bytes. A shorter one has too few whole cache lines.
constexpr int64_t kShortestStreamedRun = 512;

template <class To, class From>
HWY_INLINE void move_run(To* HWY_RESTRICT to, int64_t to_step, const From* HWY_RESTRICT from, int64_t from_step,
                         int64_t count) {
  if (count >= 16 && to_step == 1 && from_step == 1) {
    for (int64_t i = 0; i < count; ++i) to[i] = static_cast<To>(from[i]);
  } else if (count >= 16 && to_step == 1 && from_step == 0) {
    std::fill_n(to, count, static_cast<To>(*from));
  } else if (count >= 16 && to_step == 1 && from_step == 2) {  // A step that the compiler knows becomes shuffles.
    for (int64_t i = 0; i < count; ++i) to[i] = static_cast<To>(from[2 * i]);
  } else {
    for (int64_t i = 0; i < count; ++i) to[i * to_step] = static_cast<To>(from[i * from_step]);
  }
}

}  // namespace

ElementWalk::ElementWalk(const View& view, bool packed) : view_(view), packed_(packed) {
  view_.ndim = 0;
  for (int axis = 0; axis < view.ndim; ++axis) {
    if (view.shape[axis] == 1) continue;
    const bool runs_on = view_.ndim > 0 && view_.stride(-1) == view.strides[axis] * view.shape[axis];
    if (!runs_on) view_.shape[view_.ndim++] = 1;
    view_.shape[view_.ndim - 1] *= view.shape[axis];
    view_.strides[view_.ndim - 1] = view.strides[axis];
  }
  while (view_.ndim < 2) view_ = insert_axis(view_, 0, 1);
}

// Calls run(offset, done, length) for each part of a row, where `done` elements of the range come before it.
template <class Run>
HWY_INLINE void ElementWalk::for_each_run(int64_t first, int64_t count, const Run& run) const {
  const int64_t width = view_.extent(-1);
  const int64_t height = view_.extent(-2);
  const int64_t pitch = view_.stride(-2);
  int64_t row = first < width ? 0 : quotient(first, width);
  int64_t column = first - (row * width);
  for (int64_t done = 0; done < count;) {
    int64_t offset = view_.ndim == 2 ? row * pitch : offset_of(view_, view_.ndim - 1, row);
    const int64_t end = row < height ? height : (quotient(row, height) + 1) * height;
    for (; row < end && done < count; ++row, offset += pitch, column = 0) {
      const int64_t length = std::min(width - column, count - done);
      run(offset + (column * view_.stride(-1)), done, length);
      done += length;
    }
  }
}

// Calls move(Stored(), Held()) with the types of an element in the view and in a block.
template <class Move>
HWY_INLINE void ElementWalk::with_types(const Move& move) const {
  if (packed_) return move(uint8_t(), uint8_t());
  dispatch_size<uint8_t, uint16_t, uint32_t, uint64_t>(view_.dtype, [&]<class Stored>(Stored stored) HWY_ATTR {
    move(stored, std::conditional_t<sizeof(Stored) == 8, uint64_t, uint32_t>());
  });
}

std::byte* ElementWalk::run_at(int64_t first, int64_t count) const {
  if (view_.stride(-1) != 1 || is_index(view_)) return nullptr;
  const int64_t width = view_.extent(-1);
  const int64_t row = first < width ? 0 : quotient(first, width);
  const int64_t column = first - (row * width);
  if (column + count > width) return nullptr;
  return view_.data + (((row == 0 ? 0 : offset_of(view_, view_.ndim - 1, row)) + column) * view_.dtype.bytes());
}

void ElementWalk::gather(int64_t first, int64_t count, void* block) const {
  const int64_t step = view_.stride(-1);
  if (is_index(view_)) {
    return for_each_run(first, count, [&](int64_t offset, int64_t done, int64_t length) HWY_ATTR {
      int64_t index = first_index(view_) + offset;
      for (int64_t i = 0; i < length; ++i, index += step) static_cast<int64_t*>(block)[done + i] = index;
    });
  }
  with_types([&]<class Stored, class Held>(Stored, Held) HWY_ATTR {
    for_each_run(first, count, [&](int64_t offset, int64_t done, int64_t length) HWY_ATTR {
      move_run(static_cast<Held*>(block) + done, 1, view_.as<const Stored>() + offset, step, length);
    });
  });
}

void ElementWalk::scatter(int64_t first, int64_t count, const void* block, bool streaming) const {
  const int64_t bytes = view_.dtype.bytes();
  const int64_t step = view_.stride(-1);
  if (streaming && !widens() && step == 1 && view_.extent(-1) * bytes >= kShortestStreamedRun) {
    return for_each_run(first, count, [&](int64_t offset, int64_t done, int64_t length) HWY_ATTR {
      copy_lines(static_cast<const uint8_t*>(block) + (done * bytes), bytes_of(view_.data) + (offset * bytes),
                 length * bytes, true, [](int64_t /*offset*/) {});
    });
  }
  with_types([&]<class Stored, class Held>(Stored, Held) HWY_ATTR {
    for_each_run(first, count, [&](int64_t offset, int64_t done, int64_t length) HWY_ATTR {
      const auto* from = static_cast<const Held*>(block) + done;
      if (static_cast<const void*>(from) != view_.as<Stored>() + offset)
        move_run(view_.as<Stored>() + offset, step, from, 1, length);
    });
  });
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
