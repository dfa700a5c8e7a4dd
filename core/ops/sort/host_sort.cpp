// A radix sort from the lowest digit up. The elements keep their own bits, and their digits are worked out at each
// pass. A digit that all of a row's elements share costs no pass. Bytes have one digit, and go from the keys
// straight to the outputs.
#include "core/ops/sort/host_sort.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/cancel.h"
#include "core/base/host_room.h"

namespace kl {
namespace {

template <class Bits, class Position>
struct SortItem {
  Bits bits;
  Position position;
};
template <class Bits>
struct SortItem<Bits, void> {
  Bits bits;
};

template <class Bits, class Position>
class RowSorter {
 public:
  RowSorter(const SortOp& op, int threads, ForEachTask for_each)
      : op_(op),
        n_(op.keys.extent(-1)),
        parts_(std::clamp<int64_t>(n_ / kLongRow, 1, threads)),
        digit_bits_(n_ >= kLongRow && sizeof(Bits) > 2 ? 11 : 8),
        for_each_(for_each),
        starts_(n_ <= kShortRow ? 0 : parts_ << digit_bits_) {
    if (is_direct()) return;
    memory_ = host_scratch<Item>(2 * std::min(n_, int64_t{1} << 56));
    items_ = memory_.get();
    spare_ = items_ + n_;
  }

  void sort(int64_t row) {
    if constexpr (sizeof(Bits) == 1) {
      if (is_direct()) return sort_directly(row);
    }
    read(row);
    if (n_ <= kShortRow) {
      sort_by_counting();
    } else {
      for (int shift = 0; shift < std::min<int>(op_.key_bits, 8 * sizeof(Bits)); shift += digit_bits_) pass(shift);
    }
    write(row);
  }

 private:
  using Item = SortItem<Bits, Position>;
  static constexpr bool kHasPosition = !std::is_void_v<Position>;
  static constexpr int64_t kShortRow = sizeof(Bits) == 8 ? 96 : 32 * sizeof(Bits);
  static constexpr int64_t kLongRow = 32 << 10;

  // Calls visit(part, begin, end) to cover [0, count), each part's calls in order.
  template <class Visit>
  void in_parts(int64_t count, const Visit& visit) const {
    if (count <= kLongRow && parts_ == 1) return visit(0, 0, count);
    for_each_(parts_, [&](int64_t part) {
      const int64_t share = ceil_div(count, parts_);
      const int64_t end = std::min(count, (part + 1) * share);
      for (int64_t begin = part * share; begin < end; begin += 8 * kLongRow) {
        stop_if_cancelled();
        visit(part, begin, std::min(end, begin + (8 * kLongRow)));
      }
    });
  }

  void read(int64_t row) {
    const auto* keys = row_start<const Bits>(op_.keys, row);
    in_parts(n_, [keys, step = op_.keys.stride(-1), items = items_](int64_t /*part*/, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        items[i].bits = keys[i * step];
        if constexpr (kHasPosition) items[i].position = static_cast<Position>(i);
      }
    });
  }

  [[nodiscard]] bool is_direct() const {
    return sizeof(Bits) == 1 && n_ > kShortRow && op_.any_output().extent(-1) == n_ && !overwrites_input(op_);
  }

  void sort_directly(int64_t row) {
    const auto key_at = [keys = row_start<const Bits>(op_.keys, row), step = op_.keys.stride(-1)](int64_t i) {
      return keys[i * step];
    };
    count_digits(0, key_at);
    // Another thread may have changed a key since, so a place can be beyond the row.
    distribute(0, key_at,
               [key_at, last = n_ - 1, values = op_.values ? row_start<Bits>(*op_.values, row) : nullptr,
                indices = op_.indices ? row_start<int64_t>(*op_.indices, row) : nullptr,
                value_step = op_.values ? op_.values->stride(-1) : 0,
                index_step = op_.indices ? op_.indices->stride(-1) : 0](int64_t from, int64_t to) {
                 to = std::min(to, last);
                 if (values != nullptr) values[to * value_step] = key_at(from);
                 if constexpr (kHasPosition) indices[to * index_step] = from;
               });
  }

  // An item's rank is the number of those that go before it. These loops are vectorised, and mispredict nothing.
  void sort_by_counting() {
    Bits places[kShortRow];
    for (int64_t i = 0; i < n_; ++i) places[i] = format_.place(items_[i].bits);
    for (int64_t i = 0; i < n_; ++i) {
      Bits rank = 0;
      for (int64_t j = 0; j < i; ++j) rank += places[j] <= places[i] ? 1 : 0;
      for (int64_t j = i + 1; j < n_; ++j) rank += places[j] < places[i] ? 1 : 0;
      spare_[rank] = items_[i];
    }
    std::swap(items_, spare_);
  }

  [[nodiscard]] auto digit_at(int shift) const {
    return [format = format_, shift, last = (int64_t{1} << digit_bits_) - 1](Bits bits) {
      return static_cast<int64_t>(format.place(bits) >> shift) & last;
    };
  }

  // Sets where each part's keys of each digit will start. Returns whether the digits differ at all.
  template <class KeyAt>
  bool count_digits(int shift, KeyAt key_at) {
    const int64_t digits = int64_t{1} << digit_bits_;
    std::ranges::fill(starts_, 0);
    in_parts(n_, [&, digit_of = digit_at(shift), key_at](int64_t part, int64_t begin, int64_t end) {
      int64_t* __restrict counts = &starts_[part * digits];
      for (int64_t i = begin; i < end; ++i) ++counts[digit_of(key_at(i))];
    });
    int64_t total = 0;
    bool differ = true;
    for (int64_t digit = 0; digit < digits; ++digit) {
      const int64_t before = total;
      for (int64_t part = 0; part < parts_; ++part) total += std::exchange(starts_[(part * digits) + digit], total);
      differ = differ && total - before != n_;
    }
    return differ;
  }

  // Calls move(from, to) for each key.
  template <class KeyAt, class Move>
  void distribute(int shift, KeyAt key_at, Move move) {
    in_parts(n_, [&](int64_t part, int64_t begin, int64_t end) {
      // Copies on the stack cannot be what the stores change, so they stay in registers.
      const auto [digit_of, key, put] = std::tuple(digit_at(shift), key_at, move);
      int64_t* __restrict next = &starts_[part << digit_bits_];
      for (int64_t i = begin; i < end; ++i) put(i, next[digit_of(key(i))]++);
    });
  }

  void pass(int shift) {
    const auto key_at = [items = items_](int64_t i) { return items[i].bits; };
    if (!count_digits(shift, key_at)) return;
    distribute(shift, key_at, [items = items_, spare = spare_](int64_t from, int64_t to) { spare[to] = items[from]; });
    std::swap(items_, spare_);
  }

  void write(int64_t row) const {
    const auto store = [&](const View& view, auto field) {
      auto* out = row_start<decltype(field(Item()))>(view, row);
      in_parts(view.extent(-1),
               [out, field, step = view.stride(-1), items = items_](int64_t /*part*/, int64_t begin, int64_t end) {
                 for (int64_t i = begin; i < end; ++i) out[i * step] = field(items[i]);
               });
    };
    if (op_.values) store(*op_.values, [](const Item& item) { return item.bits; });
    if constexpr (kHasPosition) {
      if (op_.indices) store(*op_.indices, [](const Item& item) { return static_cast<int64_t>(item.position); });
    }
  }

  const SortOp& op_;
  ScoreFormat format_ = op_.format();
  int64_t n_, parts_;
  int digit_bits_;
  ForEachTask for_each_;
  std::vector<int64_t> starts_;  // (part, digit).
  std::unique_ptr<Item[]> memory_;
  Item *items_ = nullptr, *spare_ = nullptr;
};

}  // namespace

void sort_rows(const SortOp& op, int64_t begin, int64_t end, int threads, ForEachTask for_each) {
  with_score_bits(op.keys.dtype, [&]<class Bits>(Bits) {
    const auto sort_with = [&]<class Position>(std::type_identity<Position>) {
      RowSorter<Bits, Position> sorter(op, threads, for_each);
      for (int64_t row = begin; row < end; ++row) sorter.sort(row);
    };
    if (!op.indices) return sort_with(std::type_identity<void>());
    if (sizeof(Bits) == sizeof(uint64_t) || op.keys.extent(-1) > UINT32_MAX)
      return sort_with(std::type_identity<uint64_t>());
    if constexpr (sizeof(Bits) < sizeof(uint64_t)) sort_with(std::type_identity<uint32_t>());
  });
}

}  // namespace kl
