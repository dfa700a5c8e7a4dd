// Framing, sketching and moving rows, and preparing queries. The arithmetic is core's. A few lanes share each vector,
// and its later passes find it in their registers, or else in the first cache.

#include "core/ops/index/sketch.h"
#include "cuda/kernel/kernel.cuh"
#include "cuda/ops/index/index_args.h"
#include "cuda/ops/index/warp_lanes.cuh"

namespace kl::cuda {
namespace {

using nearest::Rows;

struct BlockCrew {
  WarpLanes lanes{8};
  int thread = threadIdx.x, threads = blockDim.x;
  int group = lanes.in_block(), groups = lanes.per_block();
  __device__ static void wait_for_all() { __syncthreads(); }
};

template <class T>
__device__ void find_frame(const FrameOp& op) {
  __shared__ nearest::FrameScratch scratch;
  nearest::find_frame<T>(BlockCrew(), op.rows, op.metric, scratch, *op.frame);
}

// A lane's share of a row, with all its loads in flight at once. Those past the end repeat the last quad.
template <class T>
struct HeldRow {
  __device__ HeldRow(QuadReader<T> row, int dim, int lane, int width) {
#pragma unroll
    for (int slot = 0; slot < kHeldElements; ++slot)
      held[slot] = row[{min(4 * (lane + (slot / 4 * width)), dim - 4), slot % 4, slot, nullptr}];
  }
  __device__ float operator[](QuadPlace i) const { return held[i.slot]; }

  float held[kHeldElements];
};

template <class T, int kRun, int kHeld = 0>
__device__ void sketch(const SketchArgs& job) {
  const auto all = WarpLanesBy<kRun, kHeld>(job.lanes).in_step();
  const Rows& rows = job.op.rows;
  const int64_t position = all.in_grid();
  const auto lanes = all.where(position < rows.count);
  if (position >= rows.count) return;
  const auto place = rows.place_of(position);
  const auto vector = [&] {
    if constexpr (kHeld != 0) {
      return HeldRow<T>({reinterpret_cast<const T*>(rows.data(place))}, static_cast<int>(rows.dim), lanes.lane(),
                        lanes.width());
    } else if constexpr (kRun == 4) {
      return QuadReader<T>{reinterpret_cast<const T*>(rows.data(place))};
    } else {
      return nearest::VectorOf<T>{rows.vector(place)};
    }
  }();
  auto* codes = static_cast<int8_t*>(__builtin_assume_aligned(rows.codes(place), nearest::kCodeAlignment));
  __builtin_assume(__isGlobal(codes));
  nearest::RowTerms terms;
  const bool finite = nearest::sketch_row(lanes, job.op.metric, *job.op.frame, vector, rows.dim, codes, terms);
  if (!lanes.leads()) return;
  *Rows::terms(place) = rows.excludes(position) ? nearest::absent_terms() : terms;
  if (job.op.not_finite != nullptr) job.op.not_finite[position] = finite ? 0 : 1;
}

template <class T>
__device__ void prepare(const PrepareArgs& job) {
  const WarpLanes lanes(job.lanes);
  const int64_t query = lanes.in_grid();
  if (query >= job.queries.count) return;
  const nearest::VectorOf<T> given{job.queries.vector(job.queries.place_of(query))};
  const nearest::QueryTerms terms = nearest::prepare_query(lanes, job.metric, job.frame, given, job.queries.dim,
                                                           job.workspace.floats(query), job.workspace.codes(query));
  if (!lanes.leads()) return;
  job.workspace.terms(query) = terms;
  if (job.not_finite != nullptr) job.not_finite[query] = terms.finite == 0 ? 1 : 0;
}

template <class Word>
__device__ void copy_words(const WarpLanes& lanes, const void* from, void* to, int64_t bytes) {
  lanes.each(0, bytes / sizeof(Word),
             [&](int64_t i) { static_cast<Word*>(to)[i] = static_cast<const Word*>(from)[i]; });
}

}  // namespace

#define KL_SKETCH_KERNELS(type)                                                                                \
  KL_KERNEL(sketch, frame, type, __launch_bounds__(kFrameThreads, 1), FrameOp) { find_frame<type##_t>(args); } \
  KL_KERNEL(sketch, rows, type, __launch_bounds__(kSketchThreads), SketchArgs) { sketch<type##_t, 1>(args); }  \
  KL_KERNEL(sketch, packs, type, __launch_bounds__(kSketchThreads), SketchArgs) { sketch<type##_t, 4>(args); } \
  KL_KERNEL(sketch, queries, type, __launch_bounds__(kSketchThreads), PrepareArgs) { prepare<type##_t>(args); }
KL_SKETCH_KERNELS(f32)
KL_SKETCH_KERNELS(f16)
KL_SKETCH_KERNELS(bf16)
// It is a large kernel, so only the usual dtype has it.
KL_KERNEL(sketch, held, f32, __launch_bounds__(kSketchThreads, 3), SketchArgs) {
  sketch<float, 4, kHeldElements>(args);
}

KL_KERNEL(sketch, move, any, __launch_bounds__(kSketchThreads), MoveRowsArgs) {
  const WarpLanes lanes(args.lanes);
  const auto& [source, target] = args.op;
  if (lanes.in_grid() >= source.count) return;
  const auto from = source.place_of(lanes.in_grid());
  const auto to = target.place_of(lanes.in_grid());
  if (source.pitch_bytes % sizeof(uint4) == 0) {
    copy_words<uint4>(lanes, source.data(from), target.data(to), source.pitch_bytes);
  } else {
    copy_words<uint16_t>(lanes, source.data(from), target.data(to), source.pitch_bytes);
  }
  if (to.segment->codes == nullptr) return;
  copy_words<uint4>(lanes, source.codes(from), target.codes(to), nearest::code_bytes(source.dim));
  if (!lanes.leads()) return;
  *Rows::terms(to) = *Rows::terms(from);
  to.segment->ids[to.index] = source.id(from);
}

}  // namespace kl::cuda
