"""Other libraries' arrays, taken without a copy."""

from typing import Any

import numpy as np

from . import _dtypes, _native
from ._base_array import BaseArray, Operand, result_class
from ._devices import LEGACY_STREAM, Device, Queue, as_queue, devices, order_after_stream, order_stream_after
from ._errors import ArgumentError, refusal
from ._export import DLPACK_CPU, DLPACK_CUDA
from ._layout import Layout, Shape, checked_count
from ._libraries import current_stream, is_instance, require_no_capture_elsewhere
from ._meaning import with_signs_applied, without_mask
from ._raw import RawArray
from ._storage import wrap

_DLPACK_PINNED = 3
_DLPACK_MANAGED = 13


def share(value: Any, queue: Queue | None, operation: str, *, may_copy: bool) -> Operand | None:
    """`value`'s own memory as a NumPy array or, on a GPU, an `Array`. None if it has no array protocol.

    On a GPU, the queue is made to wait for the work that the other library has queued on it. `may_copy` is for a caller
    that only needs the values, which the memory does not always hold as they are.
    """
    if type(value) is np.ndarray or isinstance(value, BaseArray):
        return value
    if isinstance(value, np.ndarray):
        return without_mask(value, operation)
    if hasattr(value, "__dlpack__"):
        return _through_dlpack(with_signs_applied(value, operation, may_copy=may_copy), queue, operation)
    if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
        return _through_cuda_interface(value, interface, queue, operation)
    return None


def order_lender_after(value: object, queue: Queue, *, may_wait: bool) -> None:
    """Keeps the library that lent `value` from touching it until the work queued so far is over."""
    if is_instance("jax", "Array", value):
        return  # Immutable, and never an output.
    if (stream := current_stream(value, queue.device.ordinal)) is not None:
        order_stream_after(stream, queue)
    elif may_wait:
        queue.wait()  # DLPack has no way to ask for the producer's stream.


def wrap_raw(raw: RawArray, queue: Queue, operation: str) -> BaseArray:
    """An `Array` on the queue's device that keeps `raw` alive."""
    if 0 in raw.shape:
        return result_class()._allocate(raw.shape, raw.dtype, queue.device, queue)
    low, high = Layout(raw.shape, raw.strides).offset_range()
    nbytes = checked_count((high - low + 1) * raw.dtype.itemsize, "the span of the strides", operation)
    start = checked_count(raw.address + low * raw.dtype.itemsize, "the lowest address", operation, bits=64)
    storage = wrap(raw.owner, start, nbytes, queue, readonly=raw.readonly)
    return result_class()(storage, raw.dtype, Layout(raw.shape, raw.strides, -low))


def from_interface(owner: object, interface: dict[str, Any], dtype: _dtypes.DType, operation: str) -> RawArray:
    """Reads NumPy's or CUDA's array interface."""
    shape: Shape = tuple(interface["shape"])
    strides = Layout.row_major(shape).strides
    if (steps := interface.get("strides")) is not None:
        if any(step % dtype.itemsize for step, extent in zip(steps, shape, strict=True) if extent > 1):
            raise refusal(operation, f"the strides {steps} are not whole numbers of {dtype} elements")
        strides = tuple(step // dtype.itemsize for step in steps)
    address, readonly = interface["data"]
    return RawArray(owner, address, dtype, shape, strides, bool(readonly))


def _through_dlpack(value: Any, queue: Queue | None, operation: str) -> Operand:
    kind, ordinal = value.__dlpack_device__()
    if kind in (DLPACK_CPU, _DLPACK_PINNED):
        return _consume(value, None, operation).numpy()
    if kind not in (DLPACK_CUDA, _DLPACK_MANAGED):
        raise BufferError(f"the array is on DLPack's device type {int(kind)}, neither the CPU nor CUDA")
    queue = as_queue(queue, Device(f"cuda:{ordinal}"), operation)
    stream = queue.stream
    require_no_capture_elsewhere(value, ordinal, stream, operation)
    array = wrap_raw(_consume(value, stream or LEGACY_STREAM, operation), queue, operation)
    if is_instance("jax", "Array", value):
        return result_class()(array._storage._replace(exportable_without_flag=True), array.dtype, array._layout)
    return array


def _consume(value: Any, stream: int | None, operation: str) -> RawArray:
    try:
        capsule = value.__dlpack__(stream=stream, max_version=_native.DLPACK_VERSION)
    except TypeError:  # The producer is older than DLPack 1.0.
        capsule = value.__dlpack__(stream=stream)
    owner, address, code, extents, strides, readonly = _native.import_tensor(capsule)
    if is_instance("cupy", "ndarray", value):  # Its capsules get negative strides wrong, by dividing them as unsigned.
        strides = [stride // value.itemsize for stride in value.strides]
    shape = tuple(extents)
    if address == 0 and 0 not in shape:
        raise refusal(operation, f"a {type(value).__name__} has a shape but no memory, so it may be fake or lazy")
    steps = Layout.row_major(shape).strides if strides is None else tuple(strides)
    # JAX's arrays are immutable, but its capsules do not say so.
    readonly = readonly or is_instance("jax", "Array", value)
    return RawArray(owner, address, _dtypes.from_dlpack(code), shape, steps, readonly)


def _through_cuda_interface(value: object, interface: dict[str, Any], queue: Queue | None, operation: str) -> BaseArray:
    if interface.get("mask") is not None:
        raise refusal(operation, "an array with a mask is not supported")
    raw = from_interface(value, interface, np.dtype(interface["typestr"]), operation)

    def wrap_on(device: Device) -> BaseArray:
        ours = as_queue(queue, device, operation)
        array = wrap_raw(raw, ours, operation)
        order_after_stream(ours, interface.get("stream") or LEGACY_STREAM)
        return array

    # The interface does not name the device, but the library refuses an address of another.
    *others, last = [device for device in devices() if device.is_gpu] or [Device("cuda")]
    for device in others:
        try:
            return wrap_on(device)
        except ArgumentError:
            continue
    return wrap_on(last)
