"""The buffer behind an array and its views."""

import contextlib
import math
from typing import NamedTuple

from . import _abi, _native
from ._callbacks import dispatcher
from ._devices import Device, Memory, Queue
from ._dtypes import DType
from ._errors import Error
from ._layout import Shape, checked_count


class Storage(NamedTuple):
    buffer: _native.Buffer
    device: Device
    memory: Memory
    readonly: bool = False
    # A read-only array normally needs DLPack 1.0's flag. JAX exports its own without that, so we may pass them on so.
    exportable_without_flag: bool = False

    @property
    def on_host(self) -> bool:
        """Whether the CPU can address it."""
        return self.memory == "pinned" or not self.device.is_gpu

    def queue_after_writes(self) -> Queue:
        """Makes the device's default queue wait for the last write to the buffer, and returns that queue."""
        queue = self.device.default_queue
        self.buffer.order_before(queue)
        return queue

    def wait_for_users(self) -> None:
        """Waits for the work queued on shared host memory. A failure is left for its queue to report."""
        for queue in self.buffer.users():
            with contextlib.suppress(Error):
                _native.event_wait(_native.event_record(queue._handle))


def byte_count(shape: Shape, dtype: DType, operation: str) -> int:
    if shape and min(shape) > 0 and 0 < (nbytes := math.prod(shape) * dtype.itemsize) < 1 << 63:
        return nbytes
    for extent in shape:
        checked_count(extent, "an extent", operation)
    # Without its zeros, so that an empty array's strides fit too.
    checked_count(math.prod(filter(None, shape)) * dtype.itemsize, "the size in bytes", operation)
    return math.prod(shape) * dtype.itemsize


def wrap(owner: object, address: int, nbytes: int, queue: Queue, *, readonly: bool) -> Storage:
    """Another library's memory, on the queue's device. `owner` lives until the last queued use of it is over."""
    device = queue.device
    flags = _abi.BUFFER_READ_ONLY if readonly else 0
    dispatcher.start()  # It drops `owner` if that use ends on one of the library's threads.
    buffer = _native.buffer_wrap(device.default_queue, flags, nbytes, address, owner, queue)
    if not device.is_gpu:
        buffer.track_users()
    return Storage(buffer, device, "device", readonly)
