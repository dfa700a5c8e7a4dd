"""The built-in ops.

Each takes `queue`, to run on, and `report`, a `Report` to fill in. Calls whose arrays need no conversion and no
allocation go straight to the extension module.
"""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _native, _records
from ._base_array import NATIVE_TYPES, BaseArray, Operand, result_class
from ._devices import Device, DeviceLike, Queue, queue_on_device
from ._dtypes import DType
from ._errors import refusal
from ._layout import Flag, Shape, broadcast, checked_count, checked_flag
from ._operands import Operands
from ._placement import Report

_Out = TypeVar("_Out")
_Array = TypeVar("_Array", bound=BaseArray)
_NumPy: TypeAlias = NDArray[Any]

_F32, _F64 = np.dtype(np.float32), np.dtype(np.float64)
_U8, _U32, _I64 = np.dtype(np.uint8), np.dtype(np.uint32), np.dtype(np.int64)


def dot_dtype(x: Operand) -> DType:
    return _F64 if x.dtype == _F64 else _F32


def copyto(dst: object, src: object, *, queue: Queue | None = None, report: Report | None = None) -> None:
    """Copies `src`, broadcast to the shape of `dst`, between any two places. The dtypes must match.

    The two may overlap: the result is as if `src` had been copied aside first.
    """
    with Operands("copy", queue) as operands:
        target = operands.output(dst, "dst")
        _records.copy(queue, report, operands.source(src, like=target.dtype), target)


@overload
def add(
    a: _Array, b: _Array, out: None = None, *, queue: Queue | None = None, report: Report | None = None
) -> _Array: ...
@overload
def add(
    a: _NumPy, b: _NumPy, out: None = None, *, queue: Queue | None = None, report: Report | None = None
) -> _NumPy: ...
@overload
def add(a: object, b: object, out: None = None, *, queue: Queue | None = None, report: Report | None = None) -> Any: ...
@overload
def add(a: object, b: object, out: _Out, *, queue: Queue | None = None, report: Report | None = None) -> _Out: ...
def add(a: Any, b: Any, out: Any = None, *, queue: Queue | None = None, report: Report | None = None) -> Any:
    """Returns a + b, broadcast as in NumPy.

    The dtypes must match, and be float16, bfloat16, float32, float64, uint8, int32 or int64. Integers wrap. `out` may
    be exactly an input, but may not overlap one otherwise.
    """
    if type(out) in NATIVE_TYPES and type(a) in NATIVE_TYPES and type(b) in NATIVE_TYPES:
        _native.add(queue, report, a, b, out)
        return out
    with Operands("add", queue) as operands:
        left, right = operands.matching_inputs(a, b)
        if out is None:
            out = operands.result(broadcast(left.shape, right.shape, "the shapes of a and b", "add"), left.dtype)
        _native.add(queue, report, left, right, operands.output(out))
    return out


def dot(x: Any, y: Any, out: Any = None, *, queue: Queue | None = None, report: Report | None = None) -> Any:
    """Returns the exact dot product along the last axis, rounded once. The other axes broadcast, as in `np.vecdot`.

    float64 gives float64; float32, float16 and bfloat16 give float32. Two vectors give a NumPy scalar wherever they
    live, unless `out` is given.
    """
    if out is None and (scalar := _native.dot_of_vectors(queue, report, x, y)) is not None:
        return scalar
    with Operands("dot", queue) as operands:
        left, right = operands.matching_inputs(x, y)
        if out is None:
            if left.ndim == right.ndim == 1:
                return _native.dot_of_vectors(queue, report, left, right)
            shape = broadcast(left.shape[:-1], right.shape[:-1], "the leading axes of x and y", "dot")
            out = operands.result(shape, dot_dtype(left))
        _native.dot(queue, report, left, right, operands.output(out))
    return out


@overload
def transpose(a: _Array, out: None = None, *, queue: Queue | None = None, report: Report | None = None) -> _Array: ...
@overload
def transpose(a: _NumPy, out: None = None, *, queue: Queue | None = None, report: Report | None = None) -> _NumPy: ...
@overload
def transpose(a: object, out: None = None, *, queue: Queue | None = None, report: Report | None = None) -> Any: ...
@overload
def transpose(a: object, out: _Out, *, queue: Queue | None = None, report: Report | None = None) -> _Out: ...
def transpose(a: Any, out: Any = None, *, queue: Queue | None = None, report: Report | None = None) -> Any:
    """Returns a contiguous copy of `a` with its last two axes swapped. For square matrices `out` may be `a`."""
    with Operands("transpose", queue) as operands:
        source = operands.input(a)
        if out is None:
            out = operands.result(source.shape[:-2] + source.shape[-2:][::-1], source.dtype)
        _native.transpose(queue, report, source, operands.output(out))
    return out


def mandelbrot(
    width: SupportsIndex,
    height: SupportsIndex,
    window: Sequence[float] = (-2.0, 0.47, -1.12, 1.12),
    max_iter: SupportsIndex = 1000,
    device: DeviceLike = None,
    *,
    out: Any = None,
    queue: Queue | None = None,
    report: Report | None = None,
) -> Any:
    """Returns the escape counts over `window`, (x0, x1, y0, y1), as uint32 of the shape (height, width).

    With no `device` the library chooses one, and the result is a NumPy array, as it is for "cpu". A GPU that is named
    keeps the result, as an `Array`.
    """
    shape = checked_count(height, "height", "mandelbrot"), checked_count(width, "width", "mandelbrot")
    limit = checked_count(max_iter, "max_iter", "mandelbrot", bits=32)
    if len(window) != 4:
        raise refusal("mandelbrot", f"window has {len(window)} numbers, but must be (x0, x1, y0, y1)")
    if device is not None:
        device = Device(device)
        queue = queue_on_device(queue, device, "mandelbrot")
    if out is None:
        if device is not None and device.is_gpu:
            out = result_class()._allocate(shape, _U32, device, queue)
        else:
            out = np.empty(shape, _U32)
    with Operands("mandelbrot", queue) as operands:
        counts = operands.output(out)
        _require_shape(counts, shape, "out", "mandelbrot")
        _native.mandelbrot(queue, report, [float(bound) for bound in window], limit, counts)
    return out


def top_k(
    scores: object,
    k: SupportsIndex,
    largest: Flag = True,
    *,
    out: tuple[Any, Any] | None = None,
    queue: Queue | None = None,
    report: Report | None = None,
) -> tuple[Any, Any]:
    """Returns (values, indices) of the `k` largest scores along the last axis, or of all if there are fewer.

    The largest comes first, ties go to the lowest index, and NaN is last. The indices are int64. `largest=False` gives
    the smallest, smallest first, with NaN still last.
    """
    largest = checked_flag(largest, "largest", "top_k")
    with Operands("top_k", queue) as operands:
        source = operands.input(scores)
        shape = (*source.shape[:-1], min((checked_count(k, "k", "top_k"), *source.shape[-1:])))
        if out is None:
            out = operands.result(shape, source.dtype), operands.result(shape, _I64)
        _native.top_k(queue, report, source, largest, *_ranking_outputs(operands, out, shape, "top_k"))
    return out


def search(
    matrix: object,
    query: object,
    k: SupportsIndex,
    *,
    exclude: object = None,
    out: tuple[Any, Any] | None = None,
    queue: Queue | None = None,
    report: Report | None = None,
) -> tuple[Any, Any]:
    """Returns `top_k(dot(matrix, query), k)`, bit for bit. `query` is (n,) or (queries, n).

    Rows of float16 or bfloat16 also take an array of float32 queries, unrounded. A list takes the rows' dtype.
    `exclude` is a mask of rows to leave out. If it leaves fewer than `k`, the last places have index -1 and value 0.
    """
    with Operands("search", queue) as operands:
        rows, queries = operands.matching_inputs(matrix, query)
        mask = None if exclude is None else operands.input(exclude, like=_U8)
        shape = (*queries.shape[:-1], min((checked_count(k, "k", "search"), *rows.shape[:1])))
        if out is None:
            out = operands.result(shape, dot_dtype(rows)), operands.result(shape, _I64)
        _native.search(queue, report, rows, queries, mask, *_ranking_outputs(operands, out, shape, "search"))
    return out


def _ranking_outputs(operands: Operands, out: tuple[Any, Any], shape: Shape, operation: str) -> tuple[Operand, Operand]:
    values, indices = out
    values = operands.output(values, "values")
    _require_shape(values, shape, "values", operation)
    return values, operands.output(indices, "indices")


def _require_shape(array: Operand, shape: Shape, name: str, operation: str) -> None:
    if array.shape != shape:
        raise refusal(operation, f"{name} has the shape {array.shape}, but must have {shape}")
