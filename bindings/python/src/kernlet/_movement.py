"""Picking elements by index or by mask, and adding them by index.

Each call waits for the work before it, to check its indices or to count its mask, and writes nothing if it refuses.
"""

from typing import Any, SupportsIndex, TypeVar

import numpy as np

from . import _native
from ._base_array import BaseArray, result_class
from ._devices import Queue
from ._errors import refusal
from ._layout import Layout
from ._operands import Operands, reshaped, returned
from ._placement import Report
from ._records import movable, movable_pair

_Out = TypeVar("_Out")

_I64 = np.dtype(np.int64)


def take(
    x: object,
    indices: object,
    axis: SupportsIndex | None = 0,
    out: Any = None,
    *,
    queue: Queue | None = None,
    report: Report | None = None,
) -> Any:
    """Returns the slices of `x` that `indices` name along `axis`, or with None, among all its elements.

    The shape of `indices` takes the place of that axis. A negative index counts from the end, and one out of range
    raises `OutOfRangeError`. A result with no axes is a NumPy scalar, unless `out` is given.
    """
    with Operands("take", queue) as operands:
        source, along = operands.input_along(x, axis)
        wanted = operands.input(indices, like=_I64)
        target = operands.target(out, source.shape[:along] + wanted.shape + source.shape[along + 1 :], source.dtype)
        items, picked = movable_pair(source, target, "take")
        _native.take(queue, report, items, wanted, along, picked)
    return returned(out, target)


def compress(
    mask: object,
    x: object,
    axis: SupportsIndex | None = 0,
    out: Any = None,
    *,
    queue: Queue | None = None,
    report: Report | None = None,
) -> Any:
    """Returns the slices of `x` along `axis` where `mask`, a vector of that length, is not zero.

    With `axis=None` the mask may also have the shape of `x`. `out` may be longer along the axis than is needed. The
    result is then a view of the part that was written.
    """
    with Operands("compress", queue) as operands:
        flags = operands.input(mask)
        if flags.ndim > 1:
            x = whole = operands.input(x)
            if axis is not None or flags.shape != whole.shape:
                wanted = f"must be a vector, or with axis=None have the shape of x, {whole.shape}"
                raise refusal("compress", f"mask has the shape {flags.shape}, but {wanted}")
            flags = reshaped(flags, (flags.size,), queue)
        source, along = operands.input_along(x, axis)
        if out is None:
            count = _native.compress(queue, report, flags, movable(source), along, None)
            out = operands.result((*source.shape[:along], count, *source.shape[along + 1 :]), source.dtype)
            if count == 0 and report is None:
                return out
        target = operands.output(out)
        items, kept = movable_pair(source, target, "compress")
        count = _native.compress(queue, report, flags, items, along, kept)
    return out if count == target.shape[along] else out[(slice(None),) * along + (slice(count),)]


def nonzero(
    mask: object, out: Any = None, *, queue: Queue | None = None, report: Report | None = None
) -> tuple[Any, ...]:
    """Returns the places where `mask` is not zero, in row-major order, as a vector of int64 for each axis.

    `out` has a row for each axis, and at least a column for each place. The vectors are then views of it.
    """
    with Operands("nonzero", queue) as operands:
        flags = operands.input(mask)
        if out is None:
            out = operands.result((flags.ndim, _native.nonzero(queue, report, flags, None)), _I64)
        count = _native.nonzero(queue, report, flags, operands.output(out))
    if isinstance(out, BaseArray):
        return _rows(out, count)
    return tuple([out[axis, :count] for axis in range(flags.ndim)])


def _rows(matrix: BaseArray, count: int) -> tuple[BaseArray, ...]:
    """Views of the first `count` elements of each row, at a fraction of the cost of indexing."""
    (height, _), (down, across), first = matrix._layout
    layouts = [Layout((count,), (across,), first + row * down if count else 0) for row in range(height)]
    return tuple([result_class()(matrix._storage, _I64, layout) for layout in layouts])


def scatter_add(
    out: _Out, indices: object, values: object, *, queue: Queue | None = None, report: Report | None = None
) -> _Out:
    """Adds row n of `values` to row `indices[n]` of `out`, as `np.add.at` does, and returns `out`.

    `values` has the dtype of `out`, and broadcasts to a row for each index. Integers wrap. A float is the exact sum of
    its old value and all that lands on it, rounded once. An index out of range raises `OutOfRangeError`. A tuple of
    indices, which NumPy reads as coordinates, is refused.
    """
    if isinstance(indices, tuple):
        offered = "pass a list or an array of rows, or for coordinates, a flat view of out and flat indices"
        raise refusal("scatter_add", f"indices is a tuple, but only the first axis can be indexed: {offered}")
    with Operands("scatter_add", queue) as operands:
        target = operands.output(out)
        rows, terms = operands.input(indices, like=_I64), operands.input(values, like=target.dtype)
        _native.scatter_add(queue, report, target, rows, terms)
    return out
