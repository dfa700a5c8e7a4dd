// Taking is bound by the misses of its reads, so whole slices are copied as runs, and the next ones are fetched early.
#include "core/ops/take/take.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "core/base/host_room.h"
#include "core/base/numbers.h"
#include "cpu/ops/copy/copy.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/traversal.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

template <class T>
HWY_FLATTEN int64_t first_outside_in(const OutsideOp& op, const Indexer<1>& elements, int64_t begin, int64_t end) {
  const int64_t step = last_strides(elements)[0];
  const auto outside = [least = op.least, limit = op.limit](T element) {
    const auto value = static_cast<int64_t>(value_of(element));  // NOLINT(bugprone-signed-char-misuse): i8 is a number.
    return value < (std::is_signed_v<T> ? least : 0) || value >= limit;
  };
  int64_t found = INT64_MAX;
  int64_t flat = begin;
  for_each_run(elements, begin, end, [&](const auto& at, int64_t count) HWY_ATTR {
    const T* values = op.values.as<const T>() + at.of[0];
    int64_t any = 0;
    if (step == 1) {
      for (int64_t i = 0; i < count; ++i) any |= outside(values[i]) ? 1 : 0;
    }
    for (int64_t i = 0; (any != 0 || step != 1) && i < count && found == INT64_MAX; ++i) {
      if (outside(values[i * step])) found = flat + i;
    }
    flat += count;
  });
  return found;
}

// Sets `offsets` to those of the slices that some indices name.
HWY_NOINLINE void find_slices(const Gather& gather, int64_t first, int64_t step, int64_t count,
                              int64_t* HWY_RESTRICT offsets) {
  const View& indices = gather.indices;
  const int64_t extent = gather.extent, apart = gather.step;
  if (indices.dtype.code == KL_I64 && step == 1) {
    const int64_t* const named = indices.as<const int64_t>() + first;
    for (int64_t i = 0; i < count; ++i) offsets[i] = slice_named(named[i], extent) * apart;
  } else {
    for (int64_t i = 0; i < count; ++i)
      offsets[i] = slice_named(integer_at(indices.data, indices.dtype.code, first + (i * step)), extent) * apart;
  }
}

// The elements of a gather's last two axes. A table holds where each of some indices points, in elements.
template <class T>
class Taker {
 public:
  Taker(const Gather& gather, const Indexer<3>::Offsets& at)
      : gather_(gather), x_(gather.x, at.of[0]), out_(gather.out, at.of[2]), first_index_(at.of[1]) {}

  void take(int64_t rows, int64_t cols) {
    const View& indices = gather_.indices;
    const int64_t pitch = indices.ndim > 1 ? indices.stride(-2) : 0, step = indices.stride(-1);
    if (step == 0) {
      for (int64_t top = 0; top < rows; top += kTable) {
        look_up(top * pitch, pitch, std::min(kTable, rows - top));
        copy_slices(top, std::min(kTable, rows - top), cols);
      }
      return;
    }
    // Rows that have the same indices share a table.
    const int64_t height = pitch == 0 ? rows : 1;
    for (int64_t top = 0; top < rows; top += height) {
      for (int64_t left = 0; left < cols; left += kTable) {
        look_up((top * pitch) + (left * step), step, std::min(kTable, cols - left));
        pick({x_[top] + (left * x_.step), x_.pitch, x_.step}, {out_[top] + (left * out_.step), out_.pitch, out_.step},
             height, std::min(kTable, cols - left));
      }
    }
  }

 private:
  static constexpr int64_t kTable = 1024, kSize = sizeof(T);

  HWY_INLINE void look_up(int64_t first, int64_t step, int64_t count) {
    find_slices(gather_, first_index_ + first, step, count, table_);
  }

  // A row for each entry of the table.
  HWY_INLINE void copy_slices(int64_t top, int64_t rows, int64_t cols) const {
    constexpr int64_t kAhead = 8, kMostFetched = 512, kLeastRepeated = 64;
    const Rows<const T> x = x_;
    const Rows<T> out = out_;
    const int64_t fetched = std::min(cols * kSize, x.step == 1 ? kMostFetched : 1);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t byte = 0; i + kAhead < rows && byte < fetched; byte += kCacheLine)
        prefetch(x[top + i + kAhead] + table_[i + kAhead], byte);
      if (x.step == 1 && out.step == 1) {
        std::memcpy(out[top + i], x[top + i] + table_[i], cols * kSize);
      } else if (x.step == 0 && out.step == 1 && cols > kLeastRepeated) {
        std::fill_n(out[top + i], kLeastRepeated, x[top + i][table_[i]]);
        repeat_bytes(bytes_of(out[top + i]), kLeastRepeated * kSize, cols * kSize, false);
      } else {
        copy_elements(x[top + i] + table_[i], x.step, out[top + i], out.step, cols);
      }
    }
  }

  // A column for each entry of the table. Where they are few, the inner loop goes down one.
  HWY_INLINE void pick(Rows<const T> x, Rows<T> out, int64_t rows, int64_t cols) {
    constexpr int64_t kFewColumns = 8, kBand = 128;
    for (int64_t c = 0; x.step != 0 && c < cols; ++c) table_[c] += c * x.step;
    for (int64_t top = 0; cols < kFewColumns && top < rows; top += kBand) {
      for (int64_t c = 0; c < cols; ++c)
        copy_elements(x[top] + table_[c], x.pitch, out[top] + (c * out.step), out.pitch, std::min(kBand, rows - top));
    }
    for (int64_t row = 0; cols >= kFewColumns && row < rows; ++row) {
      const T* const from = x[row];
      T* const to = out[row];
      HWY_UNROLL(4)
      for (int64_t c = 0; c < cols; ++c) to[c * out.step] = from[table_[c]];
    }
  }

  const Gather& gather_;
  Rows<const T> x_;
  Rows<T> out_;
  int64_t first_index_;
  int64_t table_[kTable];
};

void take_directly(const TakeOp& op, Team team) {
  constexpr int64_t kWidest = 16;
  Gather gather(op, kWidest);
  if (const int last = gather.out.ndim - 1; last > 0 && gather.out.shape[last] == 1) {
    for (View* view : {&gather.x, &gather.indices, &gather.out}) *view = drop_axis(*view, last);
  }
  with_element(gather.out.dtype, [&]<class T>(T) HWY_ATTR {
    for_each_block<3>(team, {&gather.x, &gather.indices, &gather.out},
                      [&](const auto& at, int64_t rows, int64_t cols)
                          HWY_ATTR { Taker<T>(gather, at).take(rows, cols); });
  });
}

// Where the slices are interleaved, each of their elements would be a miss. So if most slices are taken, pieces of `x`
// are first turned into the output's order. Returns false, and does nothing, if that would not pay.
bool take_from_copies(const TakeOp& op, Team team) {
  constexpr int64_t kPieceBytes = 512 << 10, kMostPieceBytes = 32 << 20, kShortestRun = 16;
  const View& x = op.x;
  const int last = x.ndim - 1;
  const bool is_crossed = op.out.stride(-1) == 1 && std::abs(x.strides[op.axis]) < std::abs(x.stride(-1));
  if (!is_crossed || x.bytes() < kPieceBytes || 2 * op.out.count() < x.count()) return false;
  int cut = last;
  for (int axis = 0; axis < last; ++axis) cut = axis != op.axis && x.shape[axis] > x.shape[cut] ? axis : cut;
  const int64_t across = x.count() / x.shape[op.axis] / x.shape[cut];  // A slice's elements for each place of the cut.
  const int64_t layer_bytes = x.bytes() / x.shape[cut];
  const int64_t width = std::min(x.shape[cut], std::max(kPieceBytes / layer_bytes, ceil_div(kShortestRun, across)));
  const int64_t pieces = ceil_div(x.shape[cut], width);
  if (width * across < kShortestRun || width * layer_bytes > kMostPieceBytes) return false;
  const Team piece_team = pieces < team.size() ? team : Team();
  (pieces < team.size() ? Team() : team).for_each(pieces, [&](int64_t number) {
    const int64_t first = number * width, count = std::min(width, x.shape[cut] - first);
    const auto memory = host_scratch(count * layer_bytes);
    const View piece = slice(x, cut, first, count);
    TakeOp part = op;
    part.x = contiguous_view(memory.get(), x.dtype, piece.axes(), Space::kHost);
    part.out = slice(op.out, cut < op.axis ? cut : cut + op.indices.ndim - 1, first, count);
    copy_between(piece, part.x, piece_team);
    take_directly(part, piece_team);
  });
  return true;
}

}  // namespace

void run(const OutsideOp& op, Team team) {
  const Indexer<1> elements({&op.values}, op.values.ndim);
  std::atomic<int64_t> first{INT64_MAX};
  team.for_ranges(elements.count, items_per_task(op.values.dtype.bytes()), [&](int64_t begin, int64_t end) {
    WholeDtypes::dispatch(op.values.dtype, [&]<class T>(T) {
      const int64_t found = first_outside_in<T>(op, elements, begin, end);
      for (int64_t known = first; found < known && !first.compare_exchange_weak(known, found);) {
      }
    });
  });
  *op.answer = first == INT64_MAX ? -1 : first.load();
}

void run(const TakeOp& op, Team team) {
  if (!take_from_copies(op, team)) take_directly(op, team);
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
