// Making a buffer.
#pragma once

#include <memory>

#include "objects.h"

namespace kernlet {

// On the device of `default_queue`. `initial` is an array or None, and `queue` is the first to use the buffer.
std::shared_ptr<Buffer> create_buffer(const QueuePtr& default_queue, int32_t memory, uint32_t flags, int64_t bytes,
                                      py::handle initial, const QueuePtr& queue);

}  // namespace kernlet
