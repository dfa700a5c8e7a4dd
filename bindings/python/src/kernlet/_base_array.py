"""The part of `Array` that the ops need.

`Array` has methods that call ops, and ops return arrays. So that imports run one way, the ops are written against
`BaseArray`, and `_array.py`, which imports them, registers `Array` as the class of their results.
"""

import math
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._devices import Device, Memory, Queue, as_queue, memory_code, queue_device
from ._dtypes import DType
from ._layout import Layout, Shape
from ._storage import Storage, byte_count


class BaseArray(_native.View):
    """A dtype and a layout over a storage. The extension module holds all three."""

    __slots__ = ("_interface_lease",)

    _interface_lease: object

    if TYPE_CHECKING:

        @property
        def device(self) -> Device:
            """The device that it belongs to."""

        @property
        def memory(self) -> Memory:
            """The kind of memory that it lies in."""

        @property
        def _layout(self) -> Layout: ...
        @property
        def _storage(self) -> Storage: ...

    @classmethod
    def _allocate(
        cls,
        shape: Shape,
        dtype: DType,
        device: Device,
        queue: Queue | None,
        *,
        memory: Memory = "device",
        flags: int = 0,
        initial: _native.View | NDArray[Any] | None = None,
    ) -> Self:
        """A contiguous array in a new buffer, which `queue` uses first."""
        byte_count(shape, dtype, "buffer_create")
        first_user = as_queue(queue, device, "buffer_create")
        code = memory_code(memory, "buffer_create")
        array: Self = _native.allocate(
            shape, dtype, device, memory, code, flags, initial, device.default_queue, first_user
        )
        return array

    @classmethod
    def _allocate_result(cls, shape: Shape, dtype: DType, device: Device, queue: Queue | None, operation: str) -> Self:
        """The extension module's way to a result on another device than its inputs', and to the refusals."""
        return cls._allocate(shape, dtype, device if queue is None else queue_device(queue, operation), queue)

    @property
    def strides(self) -> Shape:
        """The bytes to step along each axis."""
        return tuple(stride * self.itemsize for stride in self._layout.strides)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all the elements."""
        return self.size * self.itemsize


Operand: TypeAlias = BaseArray | NDArray[Any]

# The exact types that the extension module takes as they are. A lookup here is quicker than isinstance.
NATIVE_TYPES: set[type] = {np.ndarray}

_result_class = BaseArray


def set_result_class(cls: type[BaseArray]) -> None:
    global _result_class  # noqa: PLW0603 - set once, at import.
    _result_class = cls
    NATIVE_TYPES.add(cls)
    _native.set_array_classes(cls, Storage, Layout)


def result_class() -> type[BaseArray]:
    """`Array`, for the modules that it imports."""
    return _result_class
