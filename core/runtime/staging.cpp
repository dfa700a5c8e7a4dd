#include "core/runtime/staging.h"
#include <algorithm>
#include <array>
#include <vector>
#include "core/array/overlap.h"
#include "core/array/tiling.h"
#include "core/base/host_room.h"

namespace kl {

void Stager::run_tiles(const TiledOp& op, SubmitTile submit_tile) const {
  has_written_ |= std::ranges::count(op.views.last(op.outputs), Space::kHost, &View::space) != 0;
  run_in_tiles(op, submit_tile, queue_, host_);
}

void Stager::run_whole(std::span<const OpArray> arrays, FunctionRef<void(Submit)> work) const {
  struct Staged {
    View home;
    OpArray use;
    DeviceCopy copy{};
  };
  std::vector<Staged> staged;
  const auto find = [&](const View& view) {
    return std::ranges::find_if(staged, [&](const Staged& other) { return same_elements(other.home, view); });
  };
  for (const OpArray& array : arrays) {
    if (array.view->space != Space::kHost) continue;
    if (const auto twin = find(*array.view); twin == staged.end()) {
      staged.push_back({.home = *array.view, .use = array});
    } else {
      twin->use = {
          .view = array.view, .read = twin->use.read || array.read, .written = twin->use.written || array.written};
    }
  }
  for (auto& [home, use, copy] : staged) {
    const bool in_place = use.plain_stores && home.bytes() <= kInPlaceBytes;
    copy = use.read ? upload(home) : allocate_like(home, in_place ? Space::kPinned : Space::kGpu);
  }
  for (const OpArray& array : arrays) {
    if (array.view->space != Space::kHost) continue;
    const View& copy = find(*array.view)->copy.view;
    *array.view = contiguous_view(copy.data, array.view->dtype, copy.axes(), copy.space);
  }

  work([&](const Op& step) { queue_.enqueue(step); });
  // Small results go to pinned memory straight after the work, so that one wait serves for all.
  for (auto& [home, use, result] : staged) {
    if (!use.written || home.count() == 0 || result.view.space != Space::kGpu || home.bytes() > kSmallestTile) continue;
    DeviceCopy packed = allocate_like(home, Space::kPinned);
    queue_.enqueue(unchecked_copy(result.view, packed.view));
    packed.source = std::move(result.storage);
    result = std::move(packed);
  }
  queue_.wait_or_cancel();
  has_written_ = true;
  for (const auto& [home, use, result] : staged) {
    if (!use.written || home.count() == 0) continue;
    if (result.view.space == Space::kPinned) {
      host_.run_alone(unchecked_copy(result.view, home));
    } else {
      copy(result.view, home);
    }
  }
}

bool Stager::has_room_for(std::span<const OpArray> arrays) const {
  double bytes = 0;
  for (const OpArray& array : arrays)
    bytes += array.view->space == Space::kHost ? static_cast<double>(array.view->bytes()) : 0;
  return 2 * bytes <= static_cast<double>(room());  // The transfers need some too.
}

void Stager::run_on_host(std::span<const OpArray> arrays, FunctionRef<void()> work) const {
  queue_.wait_or_cancel();
  std::vector<View> homes;
  std::vector<std::vector<std::byte>> copies(arrays.size());
  for (const OpArray& array : arrays) {
    const View home = homes.emplace_back(*array.view);
    if (home.space != Space::kGpu) continue;
    require_host_room(home.bytes());
    std::vector<std::byte>& bytes = copies[homes.size() - 1];
    bytes.resize(home.bytes());
    *array.view = contiguous_view(bytes.data(), home.dtype, home.axes(), Space::kHost);
    if (array.read) copy(home, *array.view);
  }
  has_written_ = true;
  work();
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].written && homes[i].space == Space::kGpu) copy(*arrays[i].view, homes[i]);
  }
}

void Stager::copy(const View& from, const View& to) const {
  if (to.count() != 0) stage(unchecked_copy(from, to), *this);
}

DeviceCopy Stager::allocate_like(const View& view, Space space) const {
  // The host touches pinned memory outside the queue, so it must be idle from the start.
  auto storage =
      std::make_shared<Storage>(queue_.device(), space, view.bytes(), space == Space::kGpu ? &queue_ : nullptr);
  storage->use_on(queue_);
  return {.view = contiguous_view(storage->data(), view.dtype, view.axes(), space), .storage = storage};
}

DeviceCopy Stager::upload(const View& view) const {
  if (view.space != Space::kHost) return {.view = view, .storage = nullptr};
  DeviceCopy result = allocate_like(view);
  if (view.count() == 0 || view.bytes() > kSmallestTile) {
    copy(view, result.view);
  } else {
    const DeviceCopy packed = allocate_like(view, Space::kPinned);
    queue_.wait_or_cancel();  // Earlier work may write the view.
    host_.run_alone(unchecked_copy(view, packed.view));
    queue_.enqueue(unchecked_copy(packed.view, result.view));
    result.source = packed.storage;
  }
  return result;
}

void stage(const CopyOp& op, const Stager& stager) {
  const bool involves_gpu = op.from.space == Space::kGpu || op.to.space == Space::kGpu;
  if (!involves_gpu && !as_transposition(op)) {
    stager.queue().wait_or_cancel();
    stager.host().run(op);
    return;
  }
  if (distinct_part(op.from).count() == 1 && op.to.space == Space::kGpu) {
    stager.queue().wait_or_cancel();  // Earlier work may write the element.
    stager.queue().run(op);
    return;
  }
  // Once packed, the host's side is one run with the device's if their axes lie in the same order.
  const auto packed = [](const View& view) {
    return view.space == Space::kHost ? packed_like(view, nullptr, view.space) : view;
  };
  const bool one_run = CopyOp{.from = packed(op.from), .to = packed(op.to)}.is_one_run();
  stager.run_tiles(
      {.views = std::array{op.from, op.to}, .transfers = one_run},
      [](std::span<const View> tile, const Index&, Submit submit) { submit(unchecked_copy(tile[0], tile[1])); });
}

}  // namespace kl
