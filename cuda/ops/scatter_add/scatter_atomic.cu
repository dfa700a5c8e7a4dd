// Scatter-add by atomics. See AtomicPlan.
//
// Atomics on one address take turns, so a block keeps the first elements that it meets in shared memory, and adds those
// to the output once. An index that is frequent enough to hold the others up is all but certain to be among them.
#include <type_traits>

#include "core/ops/scatter_add/running_sum.h"
#include "cuda/kernel/rowwise.cuh"
#include "cuda/ops/scatter_add/entries.cuh"

namespace kl::cuda {
namespace {

constexpr int kSlots = 1024;
constexpr int kNoElement = -1;
// In place of a slack.
constexpr double kUnsettled = -1;

__device__ int first_item() { return static_cast<int>((blockIdx.x * kAtomicThreads) + threadIdx.x); }
__device__ int all_threads() { return static_cast<int>(gridDim.x * kAtomicThreads); }

template <class T>
__device__ T& out_at(const AtomicArgs& job, int element) {
  const int column = job.width.peel(element);
  return reinterpret_cast<T*>(job.out)[(element * job.out_pitch) + offsets_of(job, column).of[1]];
}

template <class T>
__device__ void add_atomically(T* sum, T term) {
  atomicAdd(reinterpret_cast<std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>*>(sum), term);
}

// The words of RunningSums. A head starts as -0, and no term is that, so it tells whether anything landed on it.
template <class T>
struct Sums {
  __device__ static double lost_by_adding(double* word, double term) {
    double before = atomicAdd(word, term);
    return two_sum(before, term);
  }
  __device__ void add_lost(int at, double lost) const {
    if (RunningSum<T>::kHasTail && lost != 0) lost = lost_by_adding(tails + at, lost);
    if (lost != 0) atomicAdd(slacks + at, fabs(lost));
  }
  __device__ void add(int at, double term) const { add_lost(at, lost_by_adding(heads + at, term + 0.0)); }
  __device__ void merge(int at, const RunningSum<T>& other) const {
    add(at, other.head);
    add_lost(at, other.tail);
    if (other.slack != 0) atomicAdd(slacks + at, other.slack);
  }
  __device__ void clear(int at) const {
    heads[at] = -0.0;
    slacks[at] = 0;
    if (RunningSum<T>::kHasTail) tails[at] = 0;
  }
  __device__ RunningSum<T> get(int at) const {
    return {heads[at], RunningSum<T>::kHasTail ? tails[at] : 0, slacks[at]};
  }

  double *heads, *tails, *slacks;
};

template <class T>
__device__ Sums<T> sums_of(const AtomicArgs& job) {
  return {job.heads, job.tails, job.slacks};
}

// A block's way to the sums.
template <class T>
class Adder {
 public:
  __device__ explicit Adder(const AtomicArgs& job) : job_(job) {
    for (int slot = threadIdx.x; slot < kSlots; slot += kAtomicThreads) {
      kept()[slot] = kNoElement;
      if constexpr (kIsInteger) {
        own()[slot] = 0;
      } else {
        own().clear(slot);
      }
    }
    __syncthreads();
  }

  // Returns whether add_lost must follow. The atomic's answer is in `before` then, and nothing has waited for it.
  __device__ bool start_adding(int element, T term, double& before) const {
    const int slot = slot_for(job_, element);
    if constexpr (kIsInteger) {
      slot < 0 ? add_atomically(&out_at<T>(job_, element), term) : add_atomically(own() + slot, term);
    } else if (slot < 0) {
      before = atomicAdd(job_.heads + element, value_of(term) + 0.0);
    } else {
      own().add(slot, value_of(term));
    }
    return !kIsInteger && slot < 0;
  }
  __device__ void add_lost(int element, T term, double before) const {
    if constexpr (!kIsInteger) sums_of<T>(job_).add_lost(element, two_sum(before, value_of(term)));
  }

  // For a warp whose lanes have one element. Even in shared memory they would take turns.
  __device__ __noinline__ static void add_as_one(const AtomicArgs& job, int element, T term) {
    RunningSum<T> sum;
    sum.add(term);
    sum = merge_lanes(sum, kWarp);
    if (threadIdx.x % kWarp != 0) return;
    const int slot = slot_for(job, element);
    if constexpr (kIsInteger) {
      add_atomically(slot < 0 ? &out_at<T>(job, element) : own() + slot, sum.total);
    } else {
      (slot < 0 ? sums_of<T>(job) : own()).merge(slot < 0 ? element : slot, sum);
    }
  }

  __device__ void flush() const {
    __syncthreads();
#pragma unroll 1
    for (int slot = threadIdx.x; slot < kSlots; slot += kAtomicThreads) {
      if (kept()[slot] == kNoElement) continue;
      if constexpr (kIsInteger) {
        add_atomically(&out_at<T>(job_, kept()[slot]), own()[slot]);
      } else {
        sums_of<T>(job_).merge(kept()[slot], own().get(slot));
      }
    }
  }

 private:
  static constexpr bool kIsInteger = std::is_integral_v<T>;

  __device__ static int* kept() {
    __shared__ int elements[kSlots];
    return elements;
  }
  __device__ static auto own() {
    if constexpr (kIsInteger) {
      __shared__ T totals[kSlots];
      return +totals;
    } else {
      __shared__ double words[RunningSum<T>::kHasTail ? 3 : 2][kSlots];
      return Sums<T>{words[0], words[RunningSum<T>::kHasTail ? 2 : 1], words[1]};
    }
  }
  // -1 if another element has it.
  __device__ static int slot_for(const AtomicArgs& job, int element) {
    // A block seldom comes back to a column of rows that are wider than its slots.
    if (job.width.value() > kSlots) return -1;
    const int slot = element & (kSlots - 1);
    int holder = *static_cast<volatile int*>(kept() + slot);
    if (holder == kNoElement) holder = atomicCAS(kept() + slot, kNoElement, element);
    return holder == kNoElement || holder == element ? slot : -1;
  }

  const AtomicArgs& job_;
};

template <class T>
__device__ void add_values(const AtomicArgs& job) {
  // Nothing then lands on any sum, so the later kernels leave `out` alone.
  if (job.verdict.refuses()) return;
  const Adder<T> adder(job);
  const int lane = threadIdx.x % kWarp;
  const int count = job.entries * job.width.value();
#pragma unroll 1
  for (int first = first_item(); first - lane < count; first += kAtomicsInFlight * all_threads()) {
    int elements[kAtomicsInFlight];
    T terms[kAtomicsInFlight];
#pragma unroll
    for (int i = 0; i < kAtomicsInFlight; ++i) {
      int entry = min(first + (i * all_threads()), count - 1);
      const int column = job.width.peel(entry);
      elements[i] = (row_of_entry(job, entry) * job.width.value()) + column;
      terms[i] = reinterpret_cast<const T*>(job.values)[(entry * job.value_pitch) + offsets_of(job, column).of[0]];
    }
    double before[kAtomicsInFlight];
    bool started[kAtomicsInFlight] = {};
#pragma unroll
    for (int i = 0; i < kAtomicsInFlight; ++i) {
      const bool exists = first + (i * all_threads()) < count;
      const int of_first_lane = __shfl_sync(kAllLanes, elements[i], 0);
      if (__all_sync(kAllLanes, exists && elements[i] == of_first_lane)) {
        Adder<T>::add_as_one(job, elements[i], terms[i]);
      } else if (exists) {
        started[i] = adder.start_adding(elements[i], terms[i], before[i]);
      }
    }
#pragma unroll
    for (int i = 0; i < kAtomicsInFlight; ++i) {
      if (started[i]) adder.add_lost(elements[i], terms[i], before[i]);
    }
  }
  adder.flush();
}

template <class T>
__device__ void clear_sums(const AtomicArgs& job) {
  if (first_item() == 0) *job.any_unsettled = 0;
  for (int element = first_item(); element < job.rows * job.width.value(); element += all_threads()) {
    sums_of<T>(job).clear(element);
    if (element < job.rows) job.last_of_row[element] = 0;
  }
}

template <class T>
__device__ void settle_sums(const AtomicArgs& job) {
  for (int element = first_item(); element < job.rows * job.width.value(); element += all_threads()) {
    T& out = out_at<T>(job, element);
    const T old = out;
    RunningSum<T> sum = sums_of<T>(job).get(element);
    if (sum.head == 0 && signbit(sum.head)) continue;
    sum.add(old);
    if (T result; sum.settled(result)) {
      out = result;
    } else {
      job.slacks[element] = kUnsettled;
      *job.any_unsettled = 1;
    }
  }
}

template <class T>
__device__ void sum_unsettled(const AtomicArgs& job) {
  if (*job.any_unsettled == 0) return;
  for (int element = first_item(); element < job.rows * job.width.value(); element += all_threads()) {
    if (job.slacks[element] != kUnsettled) continue;
    int row = element;
    const T* values = reinterpret_cast<const T*>(job.values) + offsets_of(job, job.width.peel(row)).of[0];
    T& out = out_at<T>(job, element);
    int count = 0;
    for (uint32_t entry = job.last_of_row[row]; entry != 0; entry = job.earlier[entry - 1]) ++count;
    uint32_t next = job.last_of_row[row];
    out = RunningSum<T>::exactly(count + 1, [&](int64_t i) {
      if (i == count) return out;
      const uint32_t entry = next - 1;
      next = job.earlier[entry];
      return values[entry * job.value_pitch];
    });
  }
}

}  // namespace

KL_KERNEL(scatter_atomic, link, any, __launch_bounds__(kAtomicThreads), AtomicArgs) {
  if (*args.any_unsettled == 0) return;
  for (int entry = first_item(); entry < args.entries; entry += all_threads())
    args.earlier[entry] = atomicExch(args.last_of_row + row_of_entry(args, entry), entry + 1);
}

#define KL_ATOMIC_KERNEL(variant, type, function) \
  KL_KERNEL(scatter_atomic, variant, type, __launch_bounds__(kAtomicThreads), AtomicArgs) { function<type##_t>(args); }
#define KL_FLOAT_KERNELS(type)                \
  KL_ATOMIC_KERNEL(clear, type, clear_sums)   \
  KL_ATOMIC_KERNEL(add, type, add_values)     \
  KL_ATOMIC_KERNEL(settle, type, settle_sums) \
  KL_ATOMIC_KERNEL(exact, type, sum_unsettled)
KL_ATOMIC_KERNEL(add, u32, add_values)
KL_ATOMIC_KERNEL(add, u64, add_values)
KL_FLOAT_KERNELS(f16)
KL_FLOAT_KERNELS(bf16)
KL_FLOAT_KERNELS(f32)
KL_FLOAT_KERNELS(f64)

}  // namespace kl::cuda
