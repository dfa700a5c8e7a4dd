// Each block counts in shared memory, with up to a copy of the bins for each lane. Lanes then never meet in a bank, so
// a black picture takes no longer than noise. Bins too many for that are counted in the output itself, where a thread
// adds a run of equal elements at once.

#include <type_traits>

#include "core/ops/histogram/bins.h"
#include "cuda/kernel/flat.cuh"
#include "cuda/kernel/kernel.cuh"
#include "cuda/ops/histogram/histogram_args.h"

namespace kl::cuda {
namespace {

template <class T, class Bins>
__device__ void count_elements(const HistogramArgs& job, const Bins& bin_of) {
  extern __shared__ uint32_t counters[];
  const auto bins = static_cast<uint64_t>(job.bins);
  const auto add = [&](uint64_t bin, uint32_t count) {
    if (bin < bins && count != 0)
      atomicAdd(reinterpret_cast<unsigned long long*>(job.counts + (static_cast<int64_t>(bin) * job.step)), count);
  };
  if (job.copy_bits < 0) {
    uint64_t last = bins;
    uint32_t repeats = 0;
    for_each_in_part<T>(job.x, [&](T element, int64_t) {
      const uint64_t bin = bin_of(element);
      if (bin != last) add(last, repeats);
      repeats = bin == last ? repeats + 1 : 1;
      last = bin;
    });
    return add(last, repeats);
  }

  const int copies = 1 << job.copy_bits;
  const auto few = static_cast<uint32_t>(bins);
  for (int i = threadIdx.x; i < few * copies; i += kHistogramThreads) counters[i] = 0;
  __syncthreads();
  uint32_t* own = counters + (threadIdx.x & (copies - 1));
  for_each_in_part<T>(job.x, [&](T element, int64_t) {
    const uint64_t bin = bin_of(element);
    if (bin < few) atomicAdd(own + (static_cast<uint32_t>(bin) * copies), 1);
  });
  __syncthreads();
  for (int bin = threadIdx.x; bin < few; bin += kHistogramThreads) {
    uint32_t count = 0;
    for (int copy = 0; copy < copies; ++copy) count += counters[(bin * copies) + ((copy + bin) & (copies - 1))];
    add(bin, count);
  }
}

template <class Bits>
__device__ double value_with_bits(Bits bits, kl_dtype dtype) {
  if constexpr (sizeof(Bits) == 1) {
    if (dtype == KL_BOOL) return value_of(Bool{bits});
  } else if constexpr (sizeof(Bits) == 2) {
    if (dtype == KL_F16 || dtype == KL_BF16) return dtype == KL_F16 ? value_of(Half{bits}) : value_of(Bfloat{bits});
  } else if (dtype == KL_F32 || dtype == KL_F64) {
    return bits_as<std::conditional_t<sizeof(Bits) == 4, float, double>>(bits);
  }
  return (dtype & 0xFF) == (KL_I8 & 0xFF) ? static_cast<double>(static_cast<std::make_signed_t<Bits>>(bits))
                                          : static_cast<double>(bits);
}

// It would otherwise be compiled once for each element of a turn.
template <class Bits>
__device__ __noinline__ uint64_t bin_between_edges(EdgeBins bins, Bits bits, kl_dtype dtype) {
  return bins(value_with_bits(bits, dtype));
}

}  // namespace

KL_KERNEL(histogram, carry, f64, __launch_bounds__(kHistogramThreads), CarriedEdges) {
  static_assert(CarriedEdges::kMost <= kHistogramThreads);
  if (threadIdx.x < args.count) args.to[threadIdx.x] = args.edges[threadIdx.x];
}

KL_KERNEL(histogram, compute, f64, __launch_bounds__(kHistogramThreads), ComputedEdges) {
  const int64_t edge = (blockIdx.x * kHistogramThreads) + threadIdx.x;
  if (edge <= args.edges.bins) args.to[edge] = args.edges[edge];
}

// Values to count have been checked, so none is negative.
#define KL_HISTOGRAM_KERNELS(type)                                                                            \
  KL_KERNEL(histogram, places, type, __launch_bounds__(kHistogramThreads), HistogramArgs) {                   \
    count_elements<type##_t>(args, [&](type##_t bits) {                                                       \
      return sizeof bits == 1 ? min(uint32_t(bits), args.dtype == KL_BOOL ? 1U : 255U) : bits;                \
    });                                                                                                       \
  }                                                                                                           \
  KL_KERNEL(histogram, edges, type, __launch_bounds__(kHistogramThreads), HistogramArgs) {                    \
    const EdgeBins bins(args.edges, args.bins);                                                               \
    count_elements<type##_t>(args, [&](type##_t bits) { return bin_between_edges(bins, bits, args.dtype); }); \
  }
KL_HISTOGRAM_KERNELS(u8)
KL_HISTOGRAM_KERNELS(u16)
KL_HISTOGRAM_KERNELS(u32)
KL_HISTOGRAM_KERNELS(u64)

// The usual dtypes are worth having their bins found in line.
#define KL_FLOAT_KERNEL(type)                                                              \
  KL_KERNEL(histogram, edges, type, __launch_bounds__(kHistogramThreads), HistogramArgs) { \
    count_elements<type##_t>(args, EdgeBins(args.edges, args.bins));                       \
  }
KL_FLOAT_KERNEL(f32)
KL_FLOAT_KERNEL(f64)

}  // namespace kl::cuda
