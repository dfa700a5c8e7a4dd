// Buffers, the views of them, and leases.
#include "buffers.h"

#include <memory>
#include <string>
#include <vector>

#include "direct_calls.h"
#include "library.h"
#include "module.h"
#include "objects.h"
#include "submission.h"
#include "view.h"

namespace kernlet {
namespace {

using Axes = std::vector<int64_t>;
using BufferPtr = std::shared_ptr<Buffer>;

kl_buffer_desc describe_buffer(const Queue& default_queue, int32_t memory, uint32_t flags, int64_t bytes) {
  const kl_device device = default_queue.info.device;
  return {.size = sizeof(kl_buffer_desc), .flags = flags, .device = device, .bytes = bytes, .memory = memory};
}

// The library holds a reference to `owner`, which it may never drop: at exit a queue may still be using the memory.
BufferPtr wrap_buffer(const QueuePtr& default_queue, uint32_t flags, int64_t bytes, uint64_t address, py::object owner,
                      const QueuePtr& queue) {
  const kl_buffer_desc desc = describe_buffer(*default_queue, KL_MEMORY_DEVICE, flags, bytes);
  const auto handle = fetch<kl_buffer>(KL(buffer_wrap), &desc, address, on_release, owner.ptr());
  owner.release();
  auto buffer = std::make_shared<Buffer>(handle, default_queue);
  buffer->written_by(queue);
  return buffer;
}

py::tuple create_image(const QueuePtr& default_queue, int32_t memory, uint32_t flags, const py::dtype& dtype,
                       int64_t depth, int64_t height, int64_t width, int64_t channels) {
  const kl_image_desc desc{.size = sizeof desc,
                           .flags = flags,
                           .device = describe_buffer(*default_queue, memory, flags, 0).device,
                           .memory = memory,
                           .dtype = code_of(dtype, "image_create", "the image"),
                           .width = width,
                           .height = height,
                           .depth = depth,
                           .channels = channels};
  const auto image = fetch<kl_view>(KL(image_create), &desc);
  const auto buffer = std::make_shared<Buffer>(image.buffer, default_queue);
  buffer->set_image_strides(Axes(image.strides, image.strides + image.ndim));
  return py::make_tuple(buffer, buffer->image_strides());
}

// A new Array, whose size the caller has checked. `memory` is the name of the kind `memory_code`.
py::object allocate(py::handle shape, py::handle dtype, py::handle device, py::handle memory, int32_t memory_code,
                    uint32_t flags, py::handle initial, const QueuePtr& default_queue, const QueuePtr& queue) {
  const auto bytes = contiguous_bytes(shape, dtype);
  if (!bytes) throw py::type_error("shape must be a tuple of counts");
  const bool readonly = (flags & KL_BUFFER_READ_ONLY) != 0;
  return to_python(hooks.result_class,
                   contiguous_view(create_buffer(default_queue, memory_code, flags, *bytes, initial, queue), shape,
                                   dtype, device, memory, readonly));
}

// Another library's memory, which the caller keeps alive, for one call on `queue` that is done when it returns. The
// strides are not negative.
py::object borrow(const QueuePtr& queue, uint64_t address, kl_dtype dtype, const py::tuple& shape,
                  const py::tuple& strides) {
  require_axes(shape.size(), "buffer_wrap", "the array");
  kl_view layout{.size = sizeof layout, .dtype = dtype, .ndim = static_cast<int32_t>(shape.size())};
  int64_t span = 1;
  bool empty = false;
  for (int axis = 0; axis < layout.ndim; ++axis) {
    layout.shape[axis] = shape[axis].cast<int64_t>();
    layout.strides[axis] = strides[axis].cast<int64_t>();
    span += (layout.shape[axis] - 1) * layout.strides[axis];
    empty |= layout.shape[axis] == 0;
  }
  const int64_t itemsize = dtype >> 11;
  const kl_buffer_desc desc = describe_buffer(*queue, KL_MEMORY_DEVICE, 0, empty ? 0 : span * itemsize);
  layout.buffer = fetch<kl_buffer>(KL(buffer_wrap), &desc, address, nullptr, nullptr);
  return to_python(view_type, {.buffer = std::make_shared<Buffer>(layout.buffer, queue), .layout = layout});
}

// Returns the buffer, and whether the variable is const.
py::tuple find_variable(const Handle& program, const QueuePtr& default_queue, const std::string& name) {
  const auto handle = fetch<kl_buffer>(KL(program_variable), program.value(), default_queue->info.device,
                                       c_string(name, "program_variable"));
  const auto buffer = std::make_shared<Buffer>(handle, default_queue);
  return py::make_tuple(buffer, (fetch<kl_buffer_info>(KL(buffer_get_info), handle).flags & KL_BUFFER_READ_ONLY) != 0);
}

int64_t region_offset(py::handle array, const Axes& origin, const Axes& extent) {
  if (!is_view(array)) throw py::type_error("only an array on a device has regions");
  const kl_view whole = as_view(array).layout;
  if (std::ssize(origin) != whole.ndim || std::ssize(extent) != whole.ndim) {
    refuse("view_region", "origin and extent need an entry for each of the " + std::to_string(whole.ndim) + " axes");
  }
  return fetch<kl_view>(KL(view_region), &whole, origin.data(), extent.data()).offset;
}

}  // namespace

BufferPtr create_buffer(const QueuePtr& default_queue, int32_t memory, uint32_t flags, int64_t bytes,
                        py::handle initial, const QueuePtr& queue) {
  kl_buffer_desc desc = describe_buffer(*default_queue, memory, flags, bytes);
  desc.queue = queue->handle.value();
  kl_view contents{};
  if (!initial.is_none()) {
    contents = view_of(initial, "asarray", "a");
    desc.initial = &contents;
  }
  auto buffer = std::make_shared<Buffer>(fetch<kl_buffer>(KL(buffer_create), &desc), default_queue);
  // Memory from the pool may still be in use by earlier work on `queue`, so other queues must wait for it.
  if (initial.is_none()) buffer->written_by(queue);
  return buffer;
}

void bind_buffers(py::module_& module) {
  py::class_<Buffer, BufferPtr>(module, "Buffer")
      .def_property_readonly("handle", &Buffer::handle)
      .def("order_before", &Buffer::order_before)
      .def_property_readonly("writer", &Buffer::writer)
      .def("track_users", &Buffer::track_users)
      .def("users", &Buffer::users)
      .def("nbytes",
           [](Buffer& self) { return fetch<kl_buffer_info>(KL(buffer_get_info), self.handle().value()).bytes; })
      .def("shrink", [](Buffer& self) { call(KL(buffer_shrink), self.handle().value()); })
      .def("capacity",
           [](Buffer& self) { return fetch<kl_buffer_info>(KL(buffer_get_info), self.handle().value()).capacity; })
      .def("reserve", [](Buffer& self, int64_t bytes) { call(KL(buffer_reserve), self.handle().value(), bytes); })
      .def("resize", [](Buffer& self, int64_t bytes) { call(KL(buffer_resize), self.handle().value(), bytes); })
      .def("append", [](Buffer& self, py::handle array) {
        const kl_view data = view_of(array, "append", "values");
        call(KL(buffer_append), self.handle().value(), &data, nullptr);
      });
  def_direct<allocate>(module, "allocate");
  module.def("buffer_wrap", &wrap_buffer);
  module.def("image_create", &create_image);
  module.def("program_variable", &find_variable);

  module.def("region_offset", &region_offset);
  module.def("borrow", &borrow);

  py::class_<Lease, std::shared_ptr<Lease>>(module, "Lease")
      .def(py::init<Buffer&, bool>())
      .def_property_readonly("address", &Lease::address)
      .def_property_readonly("nbytes", &Lease::bytes);
}

}  // namespace kernlet
