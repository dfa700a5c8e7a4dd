// Runs an op on a GPU when some of its views are in ordinary host memory, which the GPU cannot address.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include "core/array/view.h"
#include "core/base/function_ref.h"
#include "core/runtime/copy.h"
#include "core/runtime/device.h"
#include "core/runtime/queue.h"
#include "core/runtime/storage.h"
#include "core/runtime/tile_pipeline.h"

namespace kl {

// A whole array in memory that the device can address.
struct DeviceCopy {
  View view;
  std::shared_ptr<Storage> storage;
  std::shared_ptr<Storage> source{};  // Memory that a queued copy to this may still be reading.
};

// Every member works in the order of the queue, and can be cancelled.
class Stager {
 public:
  Stager(Queue& queue, Host& host) : queue_(queue), host_(host) {}

  [[nodiscard]] Queue& queue() const { return queue_; }
  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] int64_t tile_limit() const { return kl::tile_limit(queue_.device()); }
  // What `memory_limit` leaves of the GPU's memory.
  [[nodiscard]] int64_t room() const { return queue_.device().pool(Space::kGpu).room(); }

  // Whether an array on the host may have been changed. Until then, a call that fails can be made again.
  [[nodiscard]] bool has_written() const { return has_written_; }

  // These three return when the work is done.
  void run_tiles(const TiledOp& op, SubmitTile submit_tile) const;
  // Points each view that is in host memory at a row-major copy on the device, and then calls `work`. Views of the same
  // elements share one copy. Those that are written are copied back.
  void run_whole(std::span<const OpArray> arrays, FunctionRef<void(Submit)> work) const;
  // Whether run_whole would have room for its copies.
  [[nodiscard]] bool has_room_for(std::span<const OpArray> arrays) const;
  // The reverse of run_whole: it points each view of the GPU's memory at a copy on the host.
  void run_on_host(std::span<const OpArray> arrays, FunctionRef<void()> work) const;
  // Between views of one dtype and shape, in any memory of the host or this device.
  void copy(const View& from, const View& to) const;

  // Room for an array like `view`, row-major.
  [[nodiscard]] DeviceCopy allocate_like(const View& view, Space space = Space::kGpu) const;
  // `view` itself if the device can address it, else a copy.
  [[nodiscard]] DeviceCopy upload(const View& view) const;

 private:
  Queue& queue_;
  Host& host_;
  mutable bool has_written_ = false;
};

void stage(const CopyOp& op, const Stager& stager);

template <class Checked>
void stage_whole(Checked op, const Stager& stager) {
  stager.run_whole(arrays_of(op), [&](Submit submit) { steps(op, submit); });
}

// For an op that cannot be cut into tiles. Where it would not fit under `memory_limit`, the CPU gives the same bits.
template <class Checked>
void stage_whole_or_on_host(Checked op, const Stager& stager) {
  bool fits = stager.has_room_for(arrays_of(op));
  if constexpr (requires { needs_host(op); }) fits = fits && !needs_host(op);
  if (fits) return stage_whole(op, stager);
  stager.run_on_host(arrays_of(op), [&] { stager.host().run(op); });
}

// For an op that reads one array, `values`, and gives one i64 on the host, `answer`.
template <class Checked>
void stage_question(Checked op, const Stager& stager) {
  if (op.values.space == Space::kHost) return stager.run_on_host({}, [&] { stager.host().run(op); });
  auto* home = reinterpret_cast<uint64_t*>(op.answer);
  *home = stager.queue().fetch_word([&](std::byte* word) {
    op.answer = reinterpret_cast<int64_t*>(word);
    stager.queue().enqueue(op);
  });
}

// The default. An op overloads it to work in tiles, which overlaps the transfers and lets arrays outgrow the card.
template <class Checked>
void stage(const Checked& op, const Stager& stager) {
  stage_whole(op, stager);
}

}  // namespace kl
