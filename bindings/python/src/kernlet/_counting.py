"""Counting elements by value and by bin."""

import functools
import operator
import re
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeGuard, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _reductions
from ._base_array import BaseArray, Operand
from ._devices import Queue
from ._dtypes import DType
from ._errors import ArgumentError, Error, about_out, refusal
from ._formula import require_real
from ._layout import checked_count
from ._operands import Operands
from ._placement import Report, is_planning

_U8, _I64 = np.dtype(np.uint8), np.dtype(np.int64)
_BYTE_VALUES = 256
_EXACT_IN_DOUBLE = 2**53
_MOST_KEPT_BINS = 8192


def bincount(
    x: object,
    minlength: SupportsIndex = 0,
    out: Any = None,
    *,
    queue: Queue | None = None,
    report: Report | None = None,
) -> Any:
    """Returns how often each number from 0 up to the largest occurs in `x`, as at least `minlength` int64 counts.

    `x` holds integers or bool, in any shape. A negative value is refused. With `out` there are as many counts as it
    holds, a value beyond them is refused, and no pass looks for the largest.
    """
    try:
        least = checked_count(minlength, "minlength", "bincount")
    except TypeError as error:
        if isinstance(error, Error):
            raise
        remedy = "There are no weights: to sum them by bin, use scatter_add(sums, x, weights)"
        raise refusal("bincount", f"minlength must be an integer, not {type(minlength).__name__}. {remedy}") from None
    with Operands("bincount", queue) as operands:
        source = operands.input(x, like=_I64)
        if out is not None:
            counts = operands.output(out)
            if counts.size < least:
                raise refusal("bincount", f"out has the shape {counts.shape}, but minlength is {least}")
            _count_values(source, counts, queue, report)
            return out
        # Counting every value of a byte costs less than a pass for the largest.
        of_bytes = source.dtype.itemsize == 1 and source.dtype.kind in "bu"
        bins = max(least, _BYTE_VALUES if of_bytes else _bins_needed(source, queue, report))
        out = operands.result((bins,), _I64)
        _count_values(source, out, queue, report)
        if of_bytes and least < bins and not is_planning(report):
            return out[: max(least, _bins_used(out, queue))]
        return out


def _count_values(x: Operand, counts: Operand, queue: Queue | None, report: Report | None) -> None:
    try:
        _native.bincount(queue, report, x, counts)
    except ArgumentError as error:
        if negative := re.match(r"x has -\d+ at \(.*?\)", error.message):
            raise refusal("bincount", f"{negative[0]}, but must not be negative") from None
        raise about_out(error, "bincount", "counts") from None


def _bins_needed(x: Operand, queue: Queue | None, report: Report | None) -> int:
    if x.size == 0 or x.dtype.kind not in "iu" or is_planning(report):
        return 0
    return checked_count(max(int(_reductions.max(x, queue=queue)) + 1, 0), "the number of bins", "bincount")


def _bins_used(counts: Operand, queue: Queue | None) -> int:
    if isinstance(counts, BaseArray):
        on_host = np.empty(counts.shape, _I64)
        _native.copy(queue, None, counts, on_host)
        counts = on_host
    (used,) = counts.nonzero()
    return int(used[-1]) + 1 if used.size else 0


def histogram(
    x: object,
    bins: SupportsIndex | ArrayLike = 10,
    range: Sequence[float] | None = None,
    out: Any = None,
    *,
    queue: Queue | None = None,
    report: Report | None = None,
) -> tuple[Any, NDArray[Any]]:
    """Returns (counts, edges), as `np.histogram` does. The edges are always a NumPy array, and `out` takes the counts.

    `bins` is the edges themselves, or a number of equal bins over `range`, which defaults to the least and the largest
    element. The last bin includes its upper edge. Elements outside the bins, and NaN, are not counted. It compares in
    double precision, so with 64-bit integers it refuses integer edges of magnitude 2**53 or more.
    """
    if isinstance(bins, str):
        raise refusal("histogram", f"bins is {bins!r}, but must be a number or a sequence of edges")
    with Operands("histogram", queue) as operands:
        source = operands.input(x)
        require_real(source.dtype, "x", "histogram")
        dtype = _U8 if source.dtype.kind == "b" else source.dtype
        if type(bins) is int and bins <= _MOST_KEPT_BINS and _is_plain_range(range):
            edges = _kept_edges(dtype, bins, *range).copy()
        else:
            extremes = []
            if range is None and np.ndim(bins) == 0 and source.size and not is_planning(report):  # type: ignore[arg-type]
                extremes = [_reductions.min(source, queue=queue), _reductions.max(source, queue=queue)]
            edges = _edges(np.array(extremes, dtype), bins, range)
        if edges.dtype.kind != "f" and source.dtype.itemsize == 8 and source.dtype.kind in "iu":
            _require_exact_in_double(edges)
        counts = operands.target(out, (len(edges) - 1,), _I64)
        try:
            _native.histogram(queue, report, source, np.ascontiguousarray(edges, np.float64), counts)
        except ArgumentError as error:
            raise about_out(error, "histogram", "counts") from None
    return counts if out is None else out, edges


def _require_exact_in_double(edges: NDArray[Any]) -> None:
    """2**53 itself is refused, since 2**53 + 1 rounds onto it. The edges ascend, so the ends are enough."""
    for edge in (edges.item(0), edges.item(-1)):
        if abs(edge) >= _EXACT_IN_DOUBLE:
            cause = "elements are compared in double precision, which cannot tell integers apart from 2**53 on"
            remedy = "Subtract an offset from both x and bins, or pass float edges to accept the rounding"
            raise refusal("histogram", f"bins has the edge {edge}, but {cause}. {remedy}")


def _is_plain_range(bounds: object) -> TypeGuard[Sequence[float]]:
    """Whether it is two Python numbers that equal no others with other edges, as an upper bound of -0.0 would."""
    if type(bounds) not in (tuple, list) or len(pair := cast(Sequence[object], bounds)) != 2:
        return False
    return type(pair[0]) in (int, float) and type(pair[1]) in (int, float) and pair[1] != 0


@functools.lru_cache(32, typed=True)
def _kept_edges(dtype: DType, bins: int, low: float, high: float) -> NDArray[Any]:
    """NumPy takes longer over the edges than a GPU over millions of elements."""
    return _edges(np.empty(0, dtype), bins, (low, high))


def _edges(extremes: NDArray[Any], bins: Any, bounds: Any) -> NDArray[Any]:
    """NumPy's edges depend on the data only through its dtype and its extremes."""
    try:
        edges = np.histogram_bin_edges(extremes, bins if np.ndim(bins) else operator.index(bins), bounds)
    except Error:
        raise
    except (TypeError, ValueError) as error:
        raise refusal("histogram", f"bins and range give no edges: {error}") from None
    if len(edges) < 2:
        raise refusal("histogram", f"bins has {len(edges)} edges, but must have at least two")
    return edges
