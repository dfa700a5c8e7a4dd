// Counting by edges, or by value where there are none.
#include "core/base/numbers.h"
#include "cuda/ops/histogram/histogram_args.h"
#include "tests/driver/twins/strided.h"

namespace stand_in {
namespace histogram {

using kl::cuda::HistogramArgs;

template <class T>
void count(const HistogramArgs& job, Shape shape, Run& run) {
  expect(job.copy_bits < 0 || (job.bins << job.copy_bits) * int64_t{sizeof(uint32_t)} <= shape.shared_bytes, run.name(),
         " has too little shared memory");
  const double* edges = job.edges == nullptr ? nullptr : run.read(job.edges, job.bins + 1);
  for (const T element : read_flat<T>(run, job.x)) {
    const auto x = static_cast<double>(kl::value_of(element));
    const bool has_bin =
        edges == nullptr ? 0 <= x && x < static_cast<double>(job.bins) : edges[0] <= x && x <= edges[job.bins];
    if (!has_bin) continue;
    const int64_t bin =
        edges == nullptr ? static_cast<int64_t>(x) : std::upper_bound(edges, edges + job.bins, x) - edges - 1;
    ++*run.add_atomically(job.counts + (bin * job.step));
  }
}

void any_dtype(const HistogramArgs& job, Shape shape, Run& run) {
  const auto count_if_given = [&]<class... T>(T...) {
    ((kl::kDtypeOf<T> == job.dtype ? count<T>(job, shape, run) : void()), ...);
  };
  count_if_given(kl::Bool{}, int8_t{}, int16_t{}, int32_t{}, int64_t{}, uint8_t{}, uint16_t{}, uint32_t{}, uint64_t{},
                 kl::Half{}, kl::Bfloat{}, float{}, double{});
}

void carry(const kl::cuda::CarriedEdges& job, Shape /*shape*/, Run& run) {
  std::copy_n(job.edges, job.count, run.write(job.to, job.count));
}

void compute(const kl::cuda::ComputedEdges& job, Shape shape, Run& run) {
  expect(shape.blocks * shape.threads > job.edges.bins, run.name(), " has too few threads");
  for (int64_t edge = 0; edge <= job.edges.bins; ++edge) *run.write(job.to + edge) = job.edges[edge];
}

}  // namespace histogram

void define_twins_of_histogram(Twins& twins) {
  twins.define("kl_histogram_carry_f64", histogram::carry);
  twins.define("kl_histogram_compute_f64", histogram::compute);
  for (const std::string size : {"u8", "u16", "u32", "u64", "f32", "f64"}) {
    twins.define("kl_histogram_edges_" + size, histogram::any_dtype);
    twins.define("kl_histogram_places_" + size, histogram::any_dtype);
  }
}

}  // namespace stand_in
