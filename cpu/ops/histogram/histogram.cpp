// Each thread counts in bins of its own, with four copies of them where they are few, so that equal neighbours do not
// wait for each other's stores. Where they are many, the first thread's are the output. Then each adds up a share of
// the bins. Where the bins are too many for most threads to have their own, all add to the output atomically.
#include "core/ops/histogram/histogram.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "core/base/cancel.h"
#include "core/ops/histogram/bins.h"
#include "cpu/runtime/team.h"
#include "cpu/simd/traversal.h"

HWY_BEFORE_NAMESPACE();
namespace kl::cpu::KL_SIMD {
namespace {

template <class T, class Bins>
class Counter {
 public:
  Counter(const HistogramOp& op, const Bins& bins, Team team)
      : op_(op), bins_(bins), team_(team), parts_(std::clamp<int64_t>(op.x.count() / (32 << 10), 1, team.size())) {
    constexpr int64_t kMostOwnBins = 1 << 20, kCostOfAtomics = 4;
    // A part with bins of its own should have as many elements.
    const int64_t most = bins.count > kMostOwnBins ? 1 : op.x.count() / std::max<int64_t>(bins.count, 1);
    const int64_t with_own_bins = std::clamp<int64_t>(most, 1, parts_);
    shares_bins_ = parts_ >= kCostOfAtomics * with_own_bins;
    if (!shares_bins_) parts_ = with_own_bins;
  }

  void count() const {
    if (!shares_bins_) return in_own_bins();
    team_.for_each(parts_, [&](int64_t part) HWY_ATTR { atomically(part); });
  }

 private:
  [[nodiscard]] int64_t& count_in(int64_t bin) const { return op_.counts.as<int64_t>()[bin * op_.counts.stride(0)]; }

  // Calls visit(bin, a number that rises with each element). One that has no bin gets the one after the last.
  template <class Visit>
  HWY_INLINE void for_each_bin(int64_t part, const Visit& visit) const {
    constexpr int64_t kBetweenQuestions = 1 << 18;
    const Indexer<1> elements({&op_.x}, op_.x.ndim);
    const int64_t share = ceil_div(elements.count, parts_), end = std::min(elements.count, (part + 1) * share);
    for (int64_t first = part * share; first < end; first += kBetweenQuestions) {
      stop_if_cancelled();
      for_each_run(elements, first, std::min(end, first + kBetweenQuestions),
                   [&, bins = bins_, step = last_strides(elements)[0]](const auto& at, int64_t count) HWY_ATTR {
                     const T* x = op_.x.as<const T>() + at.of[0];
                     for (int64_t i = 0; i < count; ++i) visit(std::min<uint64_t>(bins(x[i * step]), bins.count), i);
                   });
    }
  }

  void atomically(int64_t part) const {
    int64_t last = bins_.count, repeats = 0;
    const auto add_repeats = [&] {
      if (last != bins_.count) std::atomic_ref(count_in(last)).fetch_add(repeats, std::memory_order_relaxed);
      repeats = 0;
    };
    for_each_bin(part, [&](int64_t bin, int64_t /*i*/) {
      if (bin != last) add_repeats();
      last = bin;
      ++repeats;
    });
    add_repeats();
  }

  void in_output(int64_t part) const {
    for_each_bin(part,
                 [counts = &count_in(0), step = op_.counts.stride(0), none = bins_.count](int64_t bin, int64_t /*i*/) {
                   if (bin != none) ++counts[bin * step];
                 });
  }

  void in_own_bins() const {
    const int shift = bins_.count <= 1024 ? 2 : 0;
    std::vector<std::vector<int64_t>> all(parts_);
    team_.for_each(parts_, [&](int64_t part) HWY_ATTR {
      if (part == 0 && shift == 0) return in_output(part);
      all[part].resize((bins_.count + 1) << shift);
      for_each_bin(part, [counts = all[part].data(), shift](int64_t bin, int64_t i) {
        ++counts[(bin << shift) + (i & ((1 << shift) - 1))];
      });
    });
    team_.for_ranges(bins_.count, items_per_task(8 * (parts_ + 1)), [&](int64_t begin, int64_t end) HWY_ATTR {
      int64_t* const counts = &count_in(0);
      const int64_t step = op_.counts.stride(0);
      for (const std::vector<int64_t>& own : all) {
        if (own.empty()) continue;
        for (int64_t i = begin << shift; i < end << shift; ++i) counts[(i >> shift) * step] += own[i];
      }
    });
  }

  const HistogramOp& op_;
  Bins bins_;
  Team team_;
  int64_t parts_;
  bool shares_bins_ = false;
};

}  // namespace

void run(const HistogramOp& op, Team team) {
  const int64_t bins = op.counts.count();
  if (op.edges) {
    const EdgeBins edges(op.edges->as<const double>(), bins);
    RealDtypes::dispatch(op.x.dtype, [&]<class T>(T) { Counter<T, EdgeBins>(op, edges, team).count(); });
  } else {
    WholeDtypes::dispatch(op.x.dtype, [&]<class T>(T) { Counter<T, PlaceBins>(op, {bins}, team).count(); });
  }
}

}  // namespace kl::cpu::KL_SIMD
HWY_AFTER_NAMESPACE();
