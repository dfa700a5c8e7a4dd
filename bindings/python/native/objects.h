// The library's objects, as Python owns them. Use them only with the GIL, except Lease, which is immutable.
#pragma once

#include <kernlet.h>

#include <memory>
#include <utility>
#include <vector>

#include "library.h"

namespace kernlet {

// A closed handle keeps its stale value, so that the library refuses each later use.
class Handle {
 public:
  explicit Handle(kl_handle value, bool owned = true) : value_(value), owned_(owned) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { close(); }

  [[nodiscard]] kl_handle value() const { return value_; }
  [[nodiscard]] bool closed() const { return closed_; }

  void close() noexcept {
    if (owned_ && !std::exchange(closed_, true)) release(value_);
  }

 private:
  kl_handle value_;
  bool owned_;
  bool closed_ = false;
};

struct Queue : std::enable_shared_from_this<Queue> {
  Queue(kl_queue value, bool owned, py::object stream_owner)
      : stream_owner(std::move(stream_owner)),
        handle(value, owned),
        info(fetch<kl_queue_info>(KL(queue_get_info), value)) {}

  [[nodiscard]] bool on_cpu() const { return info.stream == 0 && (info.flags & KL_QUEUE_WRAP_STREAM) == 0; }

  // Queues that share a stream need no event between them, and cannot have one while it is being captured.
  [[nodiscard]] bool runs_on(kl_device device, uint64_t stream) const {
    return stream != 0 && info.stream == stream && info.device == device && !handle.closed();
  }

  py::object stream_owner;  // Of a wrapped stream, which outlives the handle.
  Handle handle;
  kl_queue_info info;
  std::shared_ptr<Handle> end;  // An event after all its work, if it was closed without a wait.
};
using QueuePtr = std::shared_ptr<Queue>;

// A buffer, and the queue that wrote it last: any other queue that uses it must first wait for that write.
class Buffer {
 public:
  Buffer(kl_buffer value, QueuePtr default_queue) : handle_(value), default_queue_(std::move(default_queue)) {}

  Handle& handle() { return handle_; }
  [[nodiscard]] const QueuePtr& default_queue() const { return default_queue_; }
  [[nodiscard]] const QueuePtr& writer() const { return writer_; }

  void order_before(const Queue& queue) {
    if (writer_ && writer_.get() != &queue) wait_for_writer(queue);
  }

  void written_by(const QueuePtr& queue) {
    ++writes_;
    // Releasing the old event or queue gives up the GIL, so both members are replaced before either is released.
    const auto event = std::exchange(write_event_, nullptr);
    const auto writer = std::exchange(writer_, queue);
  }

  // The strides of the image that it was made for; empty for any other buffer.
  [[nodiscard]] const std::vector<int64_t>& image_strides() const { return image_strides_; }
  void set_image_strides(std::vector<int64_t> strides) { image_strides_ = std::move(strides); }

  // For another library's host memory, which its owner may want back as soon as the buffer is closed.
  void track_users() { tracks_users_ = true; }
  void used_by(const QueuePtr& queue) {
    if (tracks_users_) add_user(queue);
  }
  // The queues that have used it and still exist, if they are tracked.
  [[nodiscard]] std::vector<QueuePtr> users() const;

 private:
  void wait_for_writer(const Queue& queue);
  void add_user(const QueuePtr& queue);

  Handle handle_;
  QueuePtr default_queue_;
  QueuePtr writer_;
  uint64_t writes_ = 0;
  std::shared_ptr<Handle> write_event_;  // Recorded after the last write, when another queue first needs it.
  std::vector<int64_t> image_strides_;
  bool tracks_users_ = false;
  std::vector<std::weak_ptr<Queue>> users_;
};

// Keeps a buffer's memory in place for another library. The destructor needs no GIL, because a DLPack consumer may drop
// its tensor on any thread, even after the interpreter has shut down.
class Lease {
 public:
  Lease(Buffer& buffer, bool write);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { release(lease_); }

  [[nodiscard]] uintptr_t address() const {
    return info_.host != nullptr ? reinterpret_cast<uintptr_t>(info_.host) : info_.address;
  }
  [[nodiscard]] int64_t bytes() const { return info_.bytes; }

 private:
  kl_lease_info info_{};
  kl_lease lease_ = 0;
};

}  // namespace kernlet
