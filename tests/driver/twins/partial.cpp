// A partial's own kernels. Those that add up products are dot's.
#include "core/ops/dot/dot_result.h"
#include "core/ops/partial/layout.h"
#include "cuda/kernel/warp.h"
#include "cuda/ops/partial/partial_args.h"
#include "tests/driver/twins/strided.h"

namespace stand_in {
namespace partial {

template <class T>
using Sum = kl::ExactSum<kl::DotResult<T>>;

template <class T>
void add_elements(const kl::cuda::SumPartArgs& job, Shape shape, Run& run) {
  expect(shape.threads == kl::cuda::kWarp, run.name(), " has a wrong shape");
  Sum<T> sum{};
  for (const T element : read_flat<T>(run, job.x)) sum.add_product(widen(element), 1);
  sum.carry();
  run.add_atomically(static_cast<Sum<T>*>(job.sum))->add(sum);
}

template <class T>
void store(const kl::cuda::PartialStoreArgs& job, Shape shape, Run& run) {
  expect(shape.blocks == 1 && shape.threads == kl::cuda::kWarp, run.name(), " has a wrong shape");
  kl::partial::Total total{};
  kl::partial::add_to(total, *run.write(static_cast<Sum<T>*>(job.sum)));
  for (int i = 0; i < KL_PARTIAL_LENGTH; ++i) *run.write(job.out + (i * job.step)) = kl::partial::word_of(total, i);
}

}  // namespace partial

void define_twins_of_partial(Twins& twins) {
  for_each_float(
      [&]<class T>(T, const std::string& type) { twins.define("kl_partial_sum_" + type, partial::add_elements<T>); });
  twins.define("kl_partial_store_f32", partial::store<float>);
  twins.define("kl_partial_store_f64", partial::store<double>);
}

}  // namespace stand_in
