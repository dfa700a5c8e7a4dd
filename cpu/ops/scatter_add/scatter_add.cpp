// A task takes some columns of the rows that begin in its share of the sorted indices, so no two tasks write one
// element.
#include "core/ops/scatter_add/scatter_add.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <type_traits>

#include "core/base/cancel.h"
#include "core/base/host_room.h"
#include "core/ops/scatter_add/running_sum.h"
#include "core/ops/take/take.h"
#include "cpu/ops/scatter_add/dense_sums.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/bytes.h"

namespace kl::cpu::KL_SIMD {
void run(const SortOp& op, Team team);
}

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

constexpr int64_t kScatterColumns = 128;

void find_landings(const ScatterAddOp& op, int64_t first, int64_t length, int64_t top, int64_t height,
                   Landings& landings) {
  const View& indices = op.indices;
  const int64_t extent = op.out.extent(0);
  uint32_t* const rows = landings.rows;
  uint32_t* const places = landings.places;
  const auto list = [&](const auto& index_at) HWY_ATTR {
    for (int64_t i = 0; i < length; ++i) rows[i] = static_cast<uint32_t>(slice_named(index_at(i), extent) - top);
  };
  if (indices.dtype.code == KL_I64 && indices.strides[0] == 1) {
    for (int64_t at = 0; at < length * 8; at += kCacheLine) prefetch(indices.as<int64_t>() + first + length, at);
    list([at = indices.as<const int64_t>() + first](int64_t i) { return at[i]; });
  } else {
    list([data = indices.data, code = indices.dtype.code, step = indices.strides[0], first](int64_t i) {
      return integer_at(data, code, (first + i) * step);
    });
  }
  landings.count = length;
  if (height == extent) return std::iota(places, places + length, 0);
  const hn::ScalableTag<uint32_t> d;
  size_t found = 0;
  for (int64_t i = 0; i < length; i += kLanes<decltype(d)>) {
    const auto row = hn::LoadU(d, rows + i);
    const auto lands = hn::And(hn::Lt(row, hn::Set(d, static_cast<uint32_t>(height))), hn::FirstN(d, length - i));
    hn::StoreU(hn::Compress(row, lands), d, rows + found);
    hn::StoreU(hn::Compress(hn::Iota(d, static_cast<uint32_t>(i)), lands), d, places + found);
    found += hn::CountTrue(d, lands);
  }
  landings.count = static_cast<int64_t>(found);
}

// The sums of some columns, for one row of `out` after another.
template <class T>
class ColumnSums {
 public:
  ColumnSums(const ScatterAddOp& op, const View& values, const Indexer<2>& columns, int64_t first)
      : out_(op.out), values_(values), count_(std::min(kScatterColumns, columns.count - first)) {
    for (int64_t i = 0; i < count_; ++i) {
      const auto offsets = columns(first + i);
      from_[i] = offsets.of[0];
      to_[i] = offsets.of[1];
      adjacent_ = adjacent_ && from_[i] == from_[0] + i;
    }
  }

  // Adds those rows of the values to one row of `out`. The list goes on for `readable` entries.
  HWY_FLATTEN void add(int64_t target, const int64_t* rows, int64_t count, int64_t readable) {
    T* out = out_.as<T>() + (target * out_.stride(0));
    const auto row = [&](int64_t entry) { return values_.as<const T>() + (rows[entry] * values_.stride(0)); };
    const int64_t width = count_;
    for (int64_t i = 0; i < width; ++i) {
      RunningSum<T> sum;
      sum.add(out[to_[i]]);
      store(i, sum);
    }
    for (int64_t entry = 0; entry < count; ++entry) {
      if (entry % 4096 == 4095) stop_if_cancelled();
      for (int64_t at = 0; entry + 8 < readable && at < width * int64_t{sizeof(T)}; at += kCacheLine)
        prefetch(row(entry + 8) + from_[0], at);
      const T* __restrict from = row(entry);
      if (adjacent_) {
        add_each(width, [from = from + from_[0]](int64_t i) { return from[i]; });
      } else {
        add_each(width, [&](int64_t i) { return from[from_[i]]; });
      }
    }
    for (int64_t i = 0; i < width; ++i) {
      const T old = out[to_[i]];
      [[maybe_unused]] const bool settled = load(i).settled(out[to_[i]]);
      if constexpr (!std::is_integral_v<T>) {
        if (!settled)
          out[to_[i]] = RunningSum<T>::exactly(
              count + 1, [&](int64_t entry) { return entry == count ? old : row(entry)[from_[i]]; });
      }
    }
  }

 private:
  // A sum's members lie in arrays of their own, so that the loop over the columns is vectorised.
  [[nodiscard]] RunningSum<T> load(int64_t i) const {
    if constexpr (std::is_integral_v<T>) {
      return {parts_[0][i]};
    } else {
      return {parts_[0][i], RunningSum<T>::kHasTail ? parts_[1][i] : 0, parts_[2][i]};
    }
  }
  void store(int64_t i, const RunningSum<T>& sum) {
    if constexpr (std::is_integral_v<T>) {
      parts_[0][i] = sum.total;
    } else {
      parts_[0][i] = sum.head;
      if (RunningSum<T>::kHasTail) parts_[1][i] = sum.tail;
      parts_[2][i] = sum.slack;
    }
  }
  template <class Element>
  void add_each(int64_t width, const Element& element) {
    for (int64_t i = 0; i < width; ++i) {
      RunningSum<T> sum = load(i);
      sum.add(element(i));
      store(i, sum);
    }
  }

  const View& out_;
  const View& values_;
  int64_t count_;
  bool adjacent_ = true;
  int64_t from_[kScatterColumns]{}, to_[kScatterColumns]{};
  std::conditional_t<std::is_integral_v<T>, T, double> parts_[3][kScatterColumns]{};
};

}  // namespace

void run(const ScatterAddOp& op, Team team) {
  bool done = false;
  ScatterDtypes::dispatch(op.summed_as(), [&]<class T>(T) { done = scatter_densely<T>(op, team, find_landings); });
  if (done) return;

  const int64_t count = op.indices.count();
  const auto memory = host_scratch(2 * count * int64_t{sizeof(int64_t)});
  const SortOp grouping = op.grouping(memory.get() + (count * sizeof(int64_t)), memory.get(), Space::kHost);
  const View& targets = grouping.keys;
  team.for_ranges(count, items_per_task(16), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row =
          slice_named(integer_at(op.indices.data, op.indices.dtype.code, i * op.indices.stride(0)), op.out.extent(0));
      if (targets.dtype.code == KL_U32) {
        targets.as<uint32_t>()[i] = static_cast<uint32_t>(row);
      } else {
        targets.as<int64_t>()[i] = row;
      }
    }
  });
  run(grouping, team);

  const View values = op.all_values();
  const Indexer<2> columns = op.columns();
  const int64_t across = ceil_div(columns.count, kScatterColumns);
  const int64_t share = team.task_size(items_per_task(8 * std::min(columns.count + 8, kScatterColumns)));
  const auto target_of = [&](int64_t entry) { return integer_at(targets.data, targets.dtype.code, entry); };
  ScatterDtypes::dispatch(op.summed_as(), [&]<class T>(T) {
    team.for_each(ceil_div(count, share) * across, [&](int64_t task) {
      int64_t begin = task / across * share;
      const int64_t end = std::min(count, begin + share);
      while (begin != 0 && begin < end && target_of(begin) == target_of(begin - 1)) ++begin;
      ColumnSums<T> sums(op, values, columns, task % across * kScatterColumns);
      for (int64_t next = begin; begin < end; begin = next) {
        while (next < count && target_of(next) == target_of(begin)) ++next;
        sums.add(target_of(begin), grouping.indices->as<const int64_t>() + begin, next - begin, count - begin);
      }
    });
  });
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
