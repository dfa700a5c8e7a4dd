// A task packs a whole run of some columns into panels that stay in the second cache, and streams rows past them. A few
// rows and a panel fill the registers with sums, each of which takes its run in order, so the vector width changes no
// bit. Where the output is too small to share out, the runs are shared out, and their sums are added afterwards.
#include "core/ops/matmul/matmul.h"

#include <algorithm>
#include <memory>
#include <type_traits>

#include "core/base/cancel.h"
#include "core/base/numbers.h"
#include "cpu/ops/matmul/lone_row.h"
#include "cpu/ops/matmul/panels.h"
#include "cpu/ops/matmul/runs_in_lanes.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/bytes.h"
#include "cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace multiplying {
namespace {

constexpr int64_t kPanelBytes = HWY_MAX_BYTES < 64 ? 192 << 10 : 512 << 10;

template <class T>
class Multiplier {
 public:
  Multiplier(const Product& product, Dtype dtype, Team team)
      : product_(product), dtype_(dtype), team_(team), depth_(std::clamp<int64_t>(product.depth, 1, kMatmulRun)) {
    const int64_t m = product.rows.count;
    const int64_t n = product.cols.count;
    if (m == 1) {
      // Adjacent columns are read a strip at a time, which should be wide.
      const int64_t wanted =
          std::max(items_per_task(2 * depth_ * sizeof(T)), product.cols.pitch == 1 ? ceil_div(n, team.size()) : 1);
      height_ = 1;
      width_ = round_up(std::min({n, wanted, kLoneWidth<T>}), product.cols.step == 1 ? kLanes<D> : kLonePanel<T>);
      blocks_ = product.batch.count * ceil_div(n, width_);
      return;
    }
    panel_width_ = n <= kLanes<D> ? kLanes<D> : kVectors * kLanes<D>;
    const int64_t most = std::clamp<int64_t>(kPanelBytes / (depth_ * sizeof(T)) / panel_width_, 1, 16) * panel_width_;
    width_ = round_up(ceil_div(n, ceil_div(n, most)), panel_width_);
    // Each task packs its columns, so it should have many rows; but every thread should have a few tasks.
    const int64_t wanted = team.size() == 1 ? 1 : 4 * team.size();
    const int64_t least = std::max<int64_t>(8 * kRows, (int64_t{1} << 20) / (depth_ * width_));
    height_ = round_up(
        std::max(ceil_div(m, ceil_div(wanted, product.batch.count * ceil_div(n, width_))), std::min(m, least)), kRows);
    blocks_ = product.batch.count * ceil_div(m, height_) * ceil_div(n, width_);
  }

  void run() const {
    constexpr int64_t kMostPartials = 4 << 20;
    const int64_t runs = product_.runs();
    const int64_t at_once = std::min(runs, kMostPartials / product_.outputs());
    const bool is_lone = product_.rows.count == 1;
    // Strided columns must be gathered for this, which pays only if nearly all the lanes would be idle.
    const bool by_runs = is_lone && product_.cols.count < (product_.cols.step == 1 ? kLanes<D> : kLanes<D> / 4 + 1) &&
                         std::min(at_once, product_.depth / kMatmulRun) >= kLanes<D>;
    const bool is_even = is_lone ? team_.parts_of_each(blocks_, blocks_ * runs) == 1 : blocks_ >= team_.size();
    if ((is_even && !by_runs) || at_once <= 1) return share(0, runs, nullptr);
    const auto partials = std::make_unique_for_overwrite<T[]>(at_once * product_.outputs());
    for (int64_t first = 0; first < runs; first += at_once) {
      const int64_t count = std::min(at_once, runs - first);
      const int64_t whole = std::min(count, (product_.depth / kMatmulRun) - first);
      const int64_t done = by_runs && whole >= kLanes<D> ? whole : 0;
      if (done != 0) share_runs_in_lanes(first, done, partials.get());
      if (done != count) share(first + done, count - done, partials.get() + (done * product_.outputs()));
      add_partials(partials.get(), count, first != 0);
    }
  }

 private:
  using D = hn::ScalableTag<T>;
  struct alignas(kCacheLine) Line {
    T lanes[kCacheLine / sizeof(T)];
  };
  static constexpr int64_t kLineLength = kCacheLine / sizeof(T);

  // Short rows are packed many at a time, and with no padding.
  [[nodiscard]] int64_t band() const { return kRows * std::clamp<int64_t>(256 / depth_, 1, 32); }
  [[nodiscard]] int64_t packed_pitch() const { return depth_ < kLineLength ? depth_ : depth_ + kLineLength; }

  // With `partials`, each run is a task of its own, and its sums go there as (run, batch, rows, columns).
  void share(int64_t first_run, int64_t runs, T* partials) const {
    const int64_t tasks = partials == nullptr ? blocks_ : blocks_ * runs;
    const double products =
        static_cast<double>(height_ * width_) * static_cast<double>(partials == nullptr ? product_.depth + 1 : depth_);
    const bool is_lone = product_.rows.count == 1;
    const auto grain = static_cast<int64_t>(std::max((is_lone ? 0x1p16 / sizeof(T) : 0x1p19) / products, 1.0));
    team_.for_ranges(tasks, grain, [&](int64_t begin, int64_t end) HWY_ATTR {
      const int64_t panel_lines = ceil_div(depth_ * width_, kLineLength);
      const auto memory =
          is_lone
              ? nullptr
              : std::make_unique_for_overwrite<Line[]>(panel_lines + ceil_div(band() * packed_pitch(), kLineLength));
      T* panels = reinterpret_cast<T*>(memory.get());
      for (int64_t task = begin; task < end; ++task) {
        const int64_t own_run = task / blocks_;
        for (int64_t run = partials == nullptr ? 0 : own_run; run < (partials == nullptr ? runs : own_run + 1); ++run) {
          const Block<T> block = block_of(task % blocks_, first_run + run,
                                          partials == nullptr ? nullptr : partials + (run * product_.outputs()));
          if (is_lone) {
            with_element([&]<class Element>(Element) HWY_ATTR { LoneRow<Element, T>(product_, block).multiply(); });
          } else {
            multiply_block(block, panels, panels + (panel_lines * kLineLength));
          }
        }
      }
    });
  }

  // For one row, and at least a vector of whole runs. The last vector of them moves back to end with them.
  void share_runs_in_lanes(int64_t first_run, int64_t runs, T* partials) const {
    const Product::Side& rows = product_.rows;
    const Product::Side& cols = product_.cols;
    const int64_t outputs = product_.outputs();
    const int64_t matrices = product_.batch.count;
    const int64_t grain = items_per_task((cols.count + 1) * kLanes<D> * kMatmulRun * dtype_.bytes());
    team_.for_ranges(ceil_div(runs, kLanes<D>) * matrices, grain, [&](int64_t begin, int64_t end) HWY_ATTR {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t matrix = task % matrices, own = task / matrices * kLanes<D>;
        const int64_t run = std::min(own, runs - kLanes<D>), k = (first_run + run) * kMatmulRun;
        const auto offsets = product_.batch(matrix);
        const Runs row{moved(rows.data, offsets.of[rows.in_batch] + (k * rows.step)), rows.step};
        const Runs column{moved(cols.data, offsets.of[cols.in_batch] + (k * cols.step)), cols.step};
        T sums[kLanes<D> * kLanes<D>];
        with_element([&]<class Element>(Element)
                         HWY_ATTR { sum_runs<Element>(row, column, cols.count, cols.pitch, sums); });
        for (int64_t c = 0; c < cols.count; ++c) {
          for (int64_t lane = own - run; lane < kLanes<D>; ++lane)
            partials[((run + lane) * outputs) + (matrix * cols.count) + c] = sums[(c * kLanes<D>)+lane];
        }
      }
    });
  }

  [[nodiscard]] Block<T> block_of(int64_t number, int64_t run, T* partial) const {
    const Product::Side& rows = product_.rows;
    const Product::Side& cols = product_.cols;
    const int64_t down = ceil_div(rows.count, height_);
    const int64_t across = ceil_div(cols.count, width_);
    const int64_t matrix = number / (down * across);
    const int64_t left = number % across * width_;
    const auto offsets = product_.batch(matrix);
    const auto start_of = [&](const Product::Side& side, int64_t vector) {
      return moved(side.data, offsets.of[side.in_batch] + (vector * side.pitch) + (run * kMatmulRun * side.step));
    };
    Target<T> target =
        partial != nullptr
            ? Target<T>{partial + (matrix * rows.count * cols.count), cols.count, 1, false}
            : Target<T>{reinterpret_cast<T*>(product_.out) + offsets.of[2], rows.out_pitch, cols.out_pitch, run != 0};
    target.data += left * target.step;
    return {.rows = start_of(rows, 0),
            .cols = start_of(cols, left),
            .top = number / across % down * height_,
            .left = left,
            .width = std::min(width_, cols.count - left),
            .depth = std::min(kMatmulRun, product_.depth - (run * kMatmulRun)),
            .target = target};
  }

  [[nodiscard]] const std::byte* moved(const std::byte* data, int64_t elements) const {
    return data + (elements * dtype_.bytes());
  }

  // Does the block's first rows, if they suit multiply_short_rows, and returns the next.
  int64_t short_rows_from_top(const Block<T>& block, const T* panel, int64_t bottom) const {
    constexpr int64_t kMostDepth = 16, kBetweenQuestions = 16 << 10;
    const Product::Side& rows = product_.rows;
    const Target<T>& target = block.target;
    if (panel_width_ != kLanes<D> || product_.depth > kMostDepth || dtype_.bytes() != sizeof(T) || target.step != 1 ||
        target.pitch != block.width)
      return block.top;
    int64_t row = block.top;
    for (int64_t done = 1; done != 0; row += done) {
      stop_if_cancelled();
      done = multiply_short_rows(reinterpret_cast<const T*>(block.rows) + (row * rows.pitch), rows.pitch, rows.step,
                                 std::min(bottom - row, kBetweenQuestions), panel, block.depth,
                                 target.data + (row * target.pitch), block.width);
    }
    return row;
  }

  void multiply_block(const Block<T>& block, T* panels, T* packed_rows) const {
    const Product::Side& rows = product_.rows;
    const Product::Side& cols = product_.cols;
    const int64_t width = block.width, depth = block.depth;
    for (int64_t col = 0; col < width; col += panel_width_) {
      if (width - col < panel_width_) std::fill_n(panels + (col * depth), depth * panel_width_, 0);
      pack(moved(block.cols, col * cols.pitch), cols.step, cols.pitch, depth, std::min(panel_width_, width - col),
           panels + (col * depth), panel_width_);
    }
    const bool in_place = rows.step == 1 && dtype_.bytes() == sizeof(T);
    const int64_t pitch = in_place ? rows.pitch : packed_pitch();
    const int64_t bottom = std::min(block.top + height_, rows.count);
    const int64_t top = short_rows_from_top(block, panels, bottom);
    int64_t packed_top = 0, packed_end = top;
    for (int64_t row = top; row < bottom; row += kRows) {
      if (depth * width >= 4096 || (row - top) % 1024 == 0) stop_if_cancelled();
      const int64_t height = std::min<int64_t>(kRows, bottom - row);
      const std::byte* start = moved(block.rows, row * rows.pitch);
      if (!in_place && row == packed_end) {
        packed_top = row;
        packed_end = std::min(row + band(), bottom);
        pack(start, rows.pitch, rows.step, packed_end - row, depth, packed_rows, pitch);
      }
      const T* from = in_place ? reinterpret_cast<const T*>(start) : packed_rows + ((row - packed_top) * pitch);
      const auto multiply = panel_width_ == kLanes<D> ? multiply_tile<T, kRows, 1>
                            : height == 1             ? multiply_tile<T, 1, kVectors>
                                                      : multiply_tile<T, kRows, kVectors>;
      for (int64_t col = 0; col < width; col += panel_width_) {
        Target<T> target = block.target;
        target.data += (row * target.pitch) + (col * target.step);
        for (int64_t r = 0; target.step == 1 && target.pitch >= kLineLength && r < height; ++r) {
          for (int64_t at = 0; at < panel_width_; at += kLineLength)
            prefetch<Cache::kSecondLevel>(target.data + (r * target.pitch), at * int64_t{sizeof(T)});
        }
        multiply(from, pitch, panels + (col * depth), depth, target, height, std::min(panel_width_, width - col));
      }
    }
  }

  void pack(const std::byte* data, int64_t pitch, int64_t step, int64_t count, int64_t length, T* to,
            int64_t to_pitch) const {
    with_element([&]<class Element>(Element)
                     HWY_ATTR { pack_as<Element>(data, pitch, step, count, length, to, to_pitch); });
  }

  // Calls `work` with a value of the operands' type.
  template <class Work>
  HWY_INLINE void with_element(const Work& work) const {
    if constexpr (std::is_same_v<T, float>) {
      if (dtype_.code == KL_F16) return work(Half());
      if (dtype_.code == KL_BF16) return work(Bfloat());
    }
    work(T());
  }

  void add_partials(const T* partials, int64_t runs, bool continues) const {
    const int64_t outputs = product_.outputs();
    team_.for_ranges(outputs, items_per_task(runs * int64_t{sizeof(T)}), [&](int64_t begin, int64_t end) HWY_ATTR {
      for (int64_t i = begin; i < end; ++i) {
        T& out = reinterpret_cast<T*>(product_.out)[product_.out_offset(i)];
        T total = continues ? out + partials[i] : partials[i];
        for (int64_t run = 1; run < runs; ++run) total += partials[(run * outputs) + i];
        out = canonical(total);
      }
    });
  }

  const Product& product_;
  Dtype dtype_;
  Team team_;
  int64_t depth_;  // Of the longest run.
  int64_t panel_width_ = 0;
  int64_t height_ = 0, width_ = 0;  // Of a task's block of results.
  int64_t blocks_ = 0;
};

}  // namespace
}  // namespace multiplying

void run(const MatmulOp& op, Team team) {
  const Product given(op);
  // Vectors run along the columns, so those should be many, and their results adjacent.
  const auto fits_vectors = [](const Product::Side& side) {
    return std::min<int64_t>(side.count, 8) + (side.out_pitch == 1 ? 4 : 0);
  };
  const Product product = fits_vectors(given.rows) > fits_vectors(given.cols) ? given.swapped() : given;
  DtypeSet<KL_F32, KL_F64>::dispatch(
      op.out.dtype, [&]<class T>(T) HWY_ATTR { multiplying::Multiplier<T>(product, op.a.dtype, team).run(); });
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
