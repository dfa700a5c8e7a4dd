// The last level's twin sums every row by itself, so the levels pass on nothing but junk. Likewise, one
// kernel's twin does all the work of the atomics.
#include <map>
#include <numeric>
#include <type_traits>

#include "core/ops/scatter_add/running_sum.h"
#include "cuda/ops/scatter_add/scatter_add_args.h"
#include "tests/driver/twins/strided.h"

namespace stand_in {
namespace scatter_add {

using kl::cuda::AtomicArgs;
using kl::cuda::ScatterArgs;

void targets(const kl::cuda::TargetsArgs& job, Shape /*shape*/, Run& run) {
  const int64_t size = job.target_dtype >> 11;
  std::byte* to = run.write(job.targets, job.count * size);
  for (int64_t i = 0; i < job.count; ++i) {
    const int64_t index = read_integer(run, job.indices, job.index_dtype, i * job.step);
    const int64_t row = index < 0 ? index + job.rows : index;
    std::memcpy(to + (i * size), &row, size);
  }
}

template <class T>
T sum_of(const std::vector<T>& terms) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(std::accumulate(terms.begin(), terms.end(), uint64_t{0}));
  } else {
    return kl::RunningSum<T>::exactly(std::ssize(terms), [&](int64_t i) { return terms[i]; });
  }
}

template <class T>
void sum_rows(const ScatterArgs& job, Run& run) {
  const int64_t* order = run.read(job.order, job.count);
  const auto row_at = [&](int64_t entry) { return read_integer(run, job.targets, job.target_dtype, entry); };
  std::vector<T> terms;
  for (int64_t begin = 0, end = 0; begin < job.count; begin = end) {
    const int64_t row = row_at(begin);
    while (end < job.count && row_at(end) == row) ++end;
    for (int64_t column = 0; column < job.columns.count; ++column) {
      const auto offsets = job.columns(column);
      T& out = *run.write(reinterpret_cast<T*>(job.out) + offsets.of[1] + (row * job.out_pitch));
      terms.assign(1, out);
      for (int64_t entry = begin; entry < end; ++entry)
        terms.push_back(
            *run.read(reinterpret_cast<const T*>(job.values) + offsets.of[0] + (order[entry] * job.value_pitch)));
      out = sum_of(terms);
    }
  }
}

template <class T>
void level(const ScatterArgs& job, Shape /*shape*/, Run& run) {
  if (refuses(run, job.verdict)) return;
  if (job.next_rows == nullptr) return sum_rows<T>(job, run);
  const int64_t entries = 2 * kl::ceil_div(job.entries, job.chunk);
  use_scratch(run, job.next_rows, entries * int64_t{sizeof(int64_t)});
  use_scratch(run, job.next_sums, entries * job.columns.count * int64_t{sizeof(kl::RunningSum<T>)});
}

template <class T>
void sum_atomically(const AtomicArgs& job, Shape /*shape*/, Run& run) {
  if (refuses(run, job.verdict)) return;
  std::map<int64_t, std::vector<int64_t>> entries_of_row;
  for (int64_t entry = 0; entry < job.entries; ++entry) {
    const int64_t index = read_integer(run, job.indices, job.index_dtype, entry * job.index_step);
    entries_of_row[index < 0 ? index + job.rows : index].push_back(entry);
  }
  std::vector<T> terms;
  for (const auto& [row, entries] : entries_of_row) {
    for (int64_t column = 0; column < job.width.value(); ++column) {
      const auto offsets = job.columns(column);
      T& out = *run.write(reinterpret_cast<T*>(job.out) + offsets.of[1] + (row * job.out_pitch));
      terms.assign(1, out);
      for (const int64_t entry : entries)
        terms.push_back(*run.read(reinterpret_cast<const T*>(job.values) + offsets.of[0] + (entry * job.value_pitch)));
      out = sum_of(terms);
    }
  }
}

template <class T>
void use_sums(const AtomicArgs& job, Shape /*shape*/, Run& run) {
  const int64_t bytes = int64_t{job.rows} * job.width.value() * int64_t{sizeof(double)};
  use_scratch(run, job.any_unsettled, sizeof(uint32_t));
  for (double* words : {job.heads, job.slacks, std::is_same_v<T, double> ? job.tails : job.heads})
    use_scratch(run, words, bytes);
}

void use_lists(const AtomicArgs& job, Shape /*shape*/, Run& run) {
  use_scratch(run, job.last_of_row, job.rows * int64_t{sizeof(uint32_t)});
  use_scratch(run, job.earlier, job.entries * int64_t{sizeof(uint32_t)});
}

}  // namespace scatter_add

void define_twins_of_scatter_add(Twins& twins) {
  twins.define("kl_scatter_add_targets_any", scatter_add::targets);
  const auto define = [&]<class T>(T, const std::string& type) {
    twins.define("kl_scatter_add_values_" + type, scatter_add::level<T>);
    twins.define("kl_scatter_add_sums_" + type, scatter_add::level<T>);
  };
  for_each_size(define);
  for_each_float(define);

  twins.define("kl_scatter_atomic_add_u32", scatter_add::sum_atomically<uint32_t>);
  twins.define("kl_scatter_atomic_add_u64", scatter_add::sum_atomically<uint64_t>);
  twins.define("kl_scatter_atomic_link_any", scatter_add::use_lists);
  for_each_float([&]<class T>(T, const std::string& type) {
    for (const std::string variant : {"clear_", "add_", "settle_"})
      twins.define(joined("kl_scatter_atomic_", variant, type), scatter_add::use_sums<T>);
    twins.define("kl_scatter_few_columns_" + type, scatter_add::sum_atomically<T>);
    twins.define("kl_scatter_atomic_exact_" + type, scatter_add::sum_atomically<T>);
  });
}

}  // namespace stand_in
