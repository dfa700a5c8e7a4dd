#include "core/ops/take/take.h"

#include <algorithm>
#include <cstdlib>

#include "cuda/driver/stream.h"
#include "cuda/kernel/aligned_words.h"
#include "cuda/kernel/packs.h"
#include "cuda/ops/take/index_check.h"
#include "cuda/ops/take/take_args.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(take);

namespace {

void find_outside(const OutsideOp& op, Verdict verdict, const Stream& stream) {
  constexpr int64_t kLeastBytesPerBlock = 16 << 10;
  constexpr int kMostBlocksEach = 8;
  const bool is_signed = op.values.dtype.info()->kind == DtypeKind::kSigned;
  const int64_t largest = INT64_MAX >> std::max<int64_t>(63 - (8 * op.values.dtype.bytes()) + (is_signed ? 1 : 0), 0);
  const int64_t least = is_signed ? std::max(op.least, -largest - 1) : 0;
  const int64_t most = std::min(op.limit - 1, largest);
  const KernelId kernel{take_fatbin, "outside", name_of_size(op.values.dtype.bytes())};
  const int64_t blocks = std::min(ceil_div(op.values.bytes(), kLeastBytesPerBlock),
                                  stream.resident_blocks(kernel, kTakeThreads, kMostBlocksEach));
  stream.launch(kernel, {blocks, kTakeThreads},
                OutsideArgs{FlatArray(op.values), least, static_cast<uint64_t>(most) - least, op.answer, verdict,
                            stream.counters<uint64_t>(2)});
}

void launch_gather(const Gather& gather, Verdict verdict, const Stream& stream) {
  const auto launch = [&]<class Index>(const char* variant, const Index& elements) {
    stream.launch({take_fatbin, variant, name_of_size(gather.out.dtype.bytes())},
                  {ceil_div(elements.count,
                            int64_t{kTakeThreads} * taken_per_thread(gather.out.dtype.bytes(), sizeof elements.count)),
                   kTakeThreads},
                  TakeArgs<Index>{.x = gather.x.data,
                                  .indices = gather.indices.data,
                                  .out = gather.out.data,
                                  .index_dtype = gather.indices.dtype.code,
                                  .extent = gather.extent,
                                  .step = gather.step,
                                  .elements = elements,
                                  .verdict = verdict});
  };
  const Indexer<3> elements({&gather.x, &gather.indices, &gather.out}, gather.out.ndim);
  NarrowIndexer<3>::suits(elements) ? launch("narrow", NarrowIndexer<3>(elements)) : launch("wide", elements);
}

// Where the slices are interleaved, each element's sector also serves other indices, if it is still in the cache when
// they come. So a large array is taken a band of columns at a time.
int64_t band_width(const Gather& gather, const Stream& stream) {
  constexpr int64_t kBytesForEachMultiprocessor = 64 << 10, kLeastRunBytes = 64;
  const int64_t room = kBytesForEachMultiprocessor * stream.multiprocessors();
  const int64_t columns = gather.out.extent(-1), size = gather.out.dtype.bytes();
  const bool interleaved = gather.indices.stride(-1) == 0 && std::abs(gather.step) * size < kLeastRunBytes / 2 &&
                           std::abs(gather.x.stride(-1)) > std::abs(gather.step);
  const int64_t read = std::min(gather.out.bytes(), distinct_part(gather.x).bytes() * gather.extent);
  if (!interleaved || read < 4 * room) return columns;
  return round_up(ceil_div(columns, read / room), kLeastRunBytes / size);
}

}  // namespace

Verdict check_indices(const View& indices, int64_t extent, int64_t* first_outside, const Stream& stream) {
  if (first_outside == nullptr) return {};
  const Verdict verdict{stream.scratch<int64_t>(1)};
  find_outside({.values = indices, .least = -extent, .limit = extent, .answer = first_outside}, verdict, stream);
  return verdict;
}

void execute(const OutsideOp& op, const Stream& stream) { find_outside(op, {}, stream); }

void execute(const TakeOp& op, const Stream& stream) {
  const Verdict verdict = check_indices(op.indices, op.x.shape[op.axis], op.first_outside, stream);
  with_aligned_words(op.x, op.out, [&](const View& x, const View& out) {
    const Gather gather({.x = x, .indices = op.indices, .out = out, .axis = op.axis}, kPackBytes);
    const int last = gather.out.ndim - 1;
    const int64_t columns = gather.out.shape[last], width = band_width(gather, stream);
    for (int64_t first = 0; first < columns; first += width) {
      Gather band = gather;
      for (View* view : {&band.x, &band.indices, &band.out})
        *view = slice(*view, last, first, std::min(width, columns - first));
      launch_gather(band, verdict, stream);
    }
  });
}

}  // namespace kl::cuda
