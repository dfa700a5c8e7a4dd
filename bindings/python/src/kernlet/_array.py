"""The array that lives on a device. It sits above the ops, so its methods may call any of them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, SupportsIndex, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _abi, _export, _native, _ops, _records
from ._abi import Status
from ._base_array import set_result_class
from ._closing import Closing
from ._devices import Device, Memory, Queue
from ._dtypes import moves_as_bytes
from ._errors import Error, refusal
from ._host_data import addressable, to_numpy
from ._layout import Key, Layout, ShapeLike, checked_count, integers
from ._libraries import dlpack_may_go_to_pytorch, only_pytorch_reads_cuda_interfaces
from ._operands import finished_input
from ._operators import Operators
from ._storage import byte_count
from ._subscripts import has_array, picked

_Picks: TypeAlias = Operators | NDArray[Any] | Sequence[Any]


class Array(Operators, Closing):
    """An array in a device's memory. `asarray`, `empty`, `zeros`, `image` and the ops make them.

    Calls on arrays return once they are queued. An array remembers the queue that wrote it last, and whatever uses it
    next waits for that write. Slices and the names of records' fields give views, an index array or a mask gives a
    copy, and operators work as in NumPy.
    """

    __slots__ = ()

    def close(self) -> None:
        """Frees the memory, for this array and its views, as soon as queued work and exports are done with it.

        For host memory that it shares, it waits for that work, so that the owner has its memory back on return.
        """
        try:
            self._storage.wait_for_users()
        finally:
            self._close_without_waiting()

    def _close_without_waiting(self) -> None:
        self._storage.buffer.handle.close()

    def __repr__(self) -> str:
        closed = "closed " if self._storage.buffer.handle.closed else ""
        return f"<{closed}kernlet.Array {self.shape} of {self.dtype} on {self.device}>"

    # Views

    def _with_layout(self, layout: Layout) -> Array:
        return Array(self._storage, self.dtype, layout)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Key | _Picks | tuple[Key | _Picks, ...]) -> Array:
        if isinstance(key, str):
            return cast(Array, _records.field(self, key))
        if has_array(key):
            return cast(Array, picked(self, key))
        return self._with_layout(self._layout.indexed(cast(Key, key)))

    def __setitem__(self, key: Key | str, values: object) -> None:
        if has_array(key):
            raise IndexError("an index array or a mask cannot be assigned through; use kernlet.where or scatter_add")
        target = self[key]
        _ops.copyto(target, target._from_sequence(values, "copy"))

    def _from_sequence(self, values: object, operation: str) -> object:
        """A list or tuple takes this array's dtype. Anything else is returned as it is."""
        return to_numpy(values, self.dtype, operation) if isinstance(values, list | tuple) else values

    @property
    def T(self) -> Array:  # noqa: N802 - NumPy's name.
        """A view with the axes reversed. `transpose` moves the elements."""
        shape, strides, offset = self._layout
        return self._with_layout(Layout(shape[::-1], strides[::-1], offset))

    def reshape(self, shape: ShapeLike, *more: SupportsIndex) -> Array:
        """Returns a view of a contiguous array with another shape. One extent may be -1."""
        layout = self._layout.reshaped(integers(shape) + integers(more))
        byte_count(layout.shape, self.dtype, "reshape")
        return self._with_layout(layout)

    def region(self, origin: ShapeLike, extent: ShapeLike) -> Array:
        """Returns a view of a block. Unlike a slice, one that reaches outside the array is refused."""
        shape = integers(extent)
        if moves_as_bytes(self.dtype) and len(shape) == self.ndim:
            octets = cast(Array, _records.as_bytes(self))
            offset = _native.region_offset(octets, (*integers(origin), 0), (*shape, self.itemsize))
        else:
            offset = _native.region_offset(self, integers(origin), shape)
        return self._with_layout(Layout(shape, self._layout.strides, offset // self.itemsize))

    # Copies, and the way back to the host

    def copy(self, *, queue: Queue | None = None) -> Array:
        """Returns a contiguous copy in the same kind of memory."""
        result = Array._allocate(self.shape, self.dtype, self.device, queue, memory=self.memory)
        _records.copy(queue, None, self, result)
        return result

    def __copy__(self) -> Array:
        result = self.copy()
        return Array(result._storage._replace(readonly=True), self.dtype, result._layout) if self.readonly else result

    def __deepcopy__(self, memo: dict[int, object]) -> Array:
        return self.__copy__()

    def __reduce__(self) -> tuple[Callable[..., Array], tuple[object, ...]]:
        return Array._unpickle, (self.numpy(), self.device.id, self.memory, self.readonly)

    @classmethod
    def _unpickle(cls, values: NDArray[Any], device: str, memory: Memory, readonly: bool) -> Array:
        """Pickles on disk name this method and its arguments. They load on any machine, on the nearest device."""
        values = addressable(values)
        shape, dtype, initial = values.shape, values.dtype, _records.movable(values)
        flags = _abi.BUFFER_READ_ONLY if readonly else 0
        for name in (device, None):
            try:
                return cls._allocate(shape, dtype, Device(name), None, memory=memory, flags=flags, initial=initial)
            except Error as error:
                if error.status not in (Status.DEVICE_UNAVAILABLE, Status.FORKED):
                    raise
        return cls._allocate(shape, dtype, Device("cpu"), None, memory=memory, flags=flags, initial=initial)

    def numpy(self, *, copy: bool | None = True) -> NDArray[Any]:
        """Waits for the values, and returns them as a NumPy array.

        Args:
            copy: False asks for the memory itself, which must be pinned or the CPU's; None takes it where possible.
                It is leased: it neither moves nor is freed while that NumPy array lives.
        """
        if not copy and self._storage.on_host:
            return _export.lease(self._storage, self.dtype, self._layout).numpy()
        if copy is False:
            raise refusal("numpy", f"the host cannot reach the memory of {self.device} without a copy")
        result = np.empty(self.shape, self.dtype)
        _records.copy(None, None, self, result)
        return result

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(copy=copy), dtype, copy=False if copy is False else None)

    def tolist(self) -> Any:
        """Waits for the values, and returns them as nested lists of Python numbers; with no axes, as one number."""
        return self.numpy().tolist()

    def item(self) -> Any:
        """Waits for the array's one element, and returns it as a Python number."""
        if self.size != 1:
            raise refusal("item", f"the array has {self.size} elements, not one")
        return self.numpy().item()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise refusal("bool", f"an array of {self.size} elements is neither true nor false; use any() or all()")
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.shape or self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array with no axes can be an index, not {self.shape} of {self.dtype}")
        return int(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec and not self.shape else super().__format__(spec)

    # Growth, along the first axis

    @property
    def capacity(self) -> int:
        """The length to which it can grow without moving."""
        with self._growth_lock("capacity"):
            return self._storage.buffer.capacity() // max(self._bytes_for_length(1, "capacity"), 1)

    def reserve(self, capacity: SupportsIndex) -> None:
        """Makes room for that length."""
        with self._growth_lock("reserve"):
            self._storage.buffer.reserve(self._bytes_for_length(capacity, "reserve"))

    def shrink_to_fit(self) -> None:
        """Gives back the room beyond its length, apart from the pool's rounding. Like growth, that may move it."""
        with self._growth_lock("shrink_to_fit"):
            self._storage.buffer.shrink()

    def resize(self, length: SupportsIndex) -> None:
        """Sets the length in place. New elements are zero."""
        with self._growth_lock("resize"):
            self._storage.queue_after_writes().wait()
            count = checked_count(length, "the length", "resize")
            self._change_length(count, self._storage.buffer.resize, self._bytes_for_length(count, "resize"))

    def append(self, values: object) -> int:
        """Adds one row or several in place, and returns the index of the first."""
        rows = finished_input(self._from_sequence(values, "append"), self.dtype, "append")
        with self._growth_lock("append"):
            first, *row = self.shape
            if rows.dtype != self.dtype or tuple(row) not in (rows.shape, rows.shape[1:]):
                wanted = f"rows of the shape {tuple(row)} and the dtype {self.dtype}"
                raise refusal("append", f"values is {rows.shape} of {rows.dtype}, but must be {wanted}")
            self._storage.queue_after_writes()
            length = first + (rows.shape[0] if rows.ndim == self.ndim else 1)
            self._change_length(length, self._storage.buffer.append, _records.movable(rows))
        return first

    def _growth_lock(self, operation: str) -> threading.Lock:
        if self._growing is None:
            raise refusal(operation, "a view, an image, shared memory or an array with no axes cannot grow")
        return self._growing

    def _bytes_for_length(self, length: SupportsIndex, operation: str) -> int:
        return byte_count((checked_count(length, "the length", operation), *self.shape[1:]), self.dtype, operation)

    def _change_length(self, length: int, change_buffer: Callable[[Any], None], argument: object) -> None:
        try:
            change_buffer(argument)
            self._set_length(length)
        except BaseException as error:
            # Ctrl-C may come between the two steps. A length that lagged behind the buffer would misplace later rows.
            if not isinstance(error, Error) and self._storage.buffer.nbytes() == self._bytes_for_length(
                length, "resize"
            ):
                self._set_length(length)
            raise

    # Handing the memory to other libraries

    def __dlpack_device__(self) -> tuple[int, int]:
        return _export.dlpack_device(self._storage)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Exports the array as the Python array API standard describes. `stream` is made to wait for it.

        PyTorch cannot take negative strides, so it gets a copy of a reversed view.
        """
        source = self
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if tuple(dl_device) != (_export.DLPACK_CPU, 0) or copy is False:
                raise BufferError(f"an array on {self.device} goes only to that device or, as a copy, to the CPU")
            source = Array._allocate(self.shape, self.dtype, Device("cpu"), None)
            _records.copy(None, None, self, source)
        elif copy:
            source = self.copy()
        elif self._layout.runs_backwards and dlpack_may_go_to_pytorch(bare_request=not (stream or max_version)):
            if copy is False:
                raise BufferError("PyTorch cannot take an array with a negative stride without a copy")
            source = self.copy()
        copied = source is not self
        return _export.capsule(source._storage, self.dtype, source._layout, stream, max_version, copied=copied)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Waits for the values, since some consumers ignore the stream. The memory stays leased while this lives."""
        if self._storage.on_host:
            raise AttributeError("only an array in a GPU's own memory has a __cuda_array_interface__")
        if self._layout.runs_backwards and only_pytorch_reads_cuda_interfaces():
            raise AttributeError("PyTorch cannot take an array with a negative stride; pass its copy()")
        raw = _export.lease(self._storage, self.dtype, self._layout)
        self._interface_lease = raw.owner
        dense = {"strides": None} if self._layout.contiguous else {}
        return raw.interface(self.dtype.str) | dense | {"stream": None}


set_result_class(Array)
