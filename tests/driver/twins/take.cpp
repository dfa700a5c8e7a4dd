// Checking indices, and taking by them.
#include "cuda/ops/take/take_args.h"
#include "tests/driver/twins/strided.h"

namespace stand_in {
namespace take {

using kl::cuda::OutsideArgs;
using kl::cuda::TakeArgs;

template <class T>
void outside(const OutsideArgs& job, Shape /*shape*/, Run& run) {
  use_counters(run, job.counters, 2 * sizeof(uint64_t));
  const std::vector<T> values = read_flat<T>(run, job.values);
  const auto found = std::ranges::find_if(
      values, [&](T element) { return static_cast<T>(element - static_cast<T>(job.least)) > job.span; });
  *run.write(job.answer) = found == values.end() ? -1 : found - values.begin();
  if (job.verdict.first_outside != nullptr) *run.write(job.verdict.first_outside) = *run.write(job.answer);
}

template <class Word, class Index>
void words(const TakeArgs<Index>& job, Shape /*shape*/, Run& run) {
  if (refuses(run, job.verdict)) return;
  for (decltype(job.elements.count) i = 0; i < job.elements.count; ++i) {
    const auto offsets = job.elements(i);
    const int64_t index = read_integer(run, job.indices, job.index_dtype, offsets.of[1]);
    expect(-job.extent <= index && index < job.extent, run.name(), " is given an index that is out of range");
    const int64_t from = offsets.of[0] + ((index < 0 ? index + job.extent : index) * job.step);
    *run.write(reinterpret_cast<Word*>(job.out) + offsets.of[2]) =
        *run.read(reinterpret_cast<const Word*>(job.x) + from);
  }
}

}  // namespace take

void define_twins_of_take(Twins& twins) {
  for_each_size(
      [&]<class T>(T, const std::string& type) { twins.define("kl_take_outside_" + type, take::outside<T>); });
  for_each_word([&]<class Word>(Word, const std::string& type) {
    twins.define("kl_take_narrow_" + type, take::words<Word, kl::cuda::NarrowIndexer<3>>);
    twins.define("kl_take_wide_" + type, take::words<Word, kl::Indexer<3>>);
  });
}

}  // namespace stand_in
