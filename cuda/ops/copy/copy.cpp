// A copy of one run goes to the copy engines, and one between different orders of axes to the transpose. The rest, such
// as regions, fills and steps, move the widest words that the addresses, the strides and the rows' length allow.
// A large broadcast runs as a map, as does a large copy that would go in narrow words.
#include "core/runtime/copy.h"
#include <cstring>
#include <utility>
#include "cuda/driver/stream.h"
#include "cuda/kernel/packs.h"
#include "cuda/ops/copy/copy_args.h"
#include "cuda/ops/map/map.h"
#include "cuda/ops/transpose/transpose.h"

namespace kl::cuda {

KL_DECLARE_FATBIN(copy);

namespace {

bool try_copy_as_map(CopyOp op, const Stream& stream) {
  const int64_t bytes = op.to.dtype.bytes();
  const auto addresses = reinterpret_cast<uintptr_t>(op.from.data) | reinterpret_cast<uintptr_t>(op.to.data);
  if (op.from.space == Space::kHost || bytes > 8 || addresses % bytes != 0) return false;
  op.from.dtype = op.to.dtype = unsigned_of_size(bytes);
  return try_as_map("out = a", {op.from, op.to}, stream);
}

void copy_words(const CopyOp& op, const Stream& stream) {
  const int64_t element = op.to.dtype.bytes();
  const int last = op.to.ndim - 1;
  const bool runs = op.from.space != Space::kHost && op.from.strides[last] == 1 && op.to.strides[last] == 1;
  Indexer<2> index({&op.from, &op.to}, op.to.ndim);

  // The word is the lowest bit that is set in anything it has to divide.
  uint64_t bits = kPackBytes | reinterpret_cast<uintptr_t>(op.from.data) | reinterpret_cast<uintptr_t>(op.to.data);
  bits |= runs ? index.shape[last] * element : element;
  for (int axis = 0; axis <= last; ++axis) {
    for (int64_t& stride : index.strides[axis]) {
      stride = runs && axis == last ? 1 : stride * element;
      if (!runs || axis != last) bits |= stride;
    }
  }
  const auto word = static_cast<int64_t>(bits & -bits);
  constexpr int64_t kNarrowWord = 4;
  if (word <= std::max(element, kNarrowWord) && try_copy_as_map(op, stream)) return;
  if (runs) {
    index.shape[last] *= element;
    index.count *= element;
    index.group_last_axis(word);
  }
  // Lone complex elements that are aligned only to their halves take a launch for each half.
  for (int64_t part = 0; part < (runs ? 1 : element); part += word) {
    CopyArgs args{.constant = {}, .from = op.from.data + part, .to = op.to.data + part, .index = index};
    if (op.from.space == Space::kHost) std::memcpy(args.constant, std::exchange(args.from, nullptr), word);
    stream.launch({copy_fatbin, "words", name_of_size(word)},
                  {ceil_div(index.count, kCopyThreads * kWordsPerThread), kCopyThreads}, args);
  }
}

}  // namespace

void execute(const CopyOp& op, const Stream& stream) {
  if (op.from.space != Space::kHost && op.is_one_run()) return stream.copy(op.to.data, op.from.data, op.to.bytes());
  if (distinct_part(op.from).count() < op.to.count() && try_copy_as_map(op, stream)) return;
  if (const auto transposition = as_transposition(op)) {
    if (!is_scattered(*transposition) || !try_copy_as_map(op, stream)) execute(*transposition, stream);
  } else {
    copy_words(op, stream);
  }
}

}  // namespace kl::cuda
