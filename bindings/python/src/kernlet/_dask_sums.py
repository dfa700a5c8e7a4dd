"""Exact sums of Dask arrays: a partial for each chunk, added up in a tree and rounded at its root."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import dask.array as da
import numpy as np

from . import _dtypes, _ops, _reductions
from ._dtypes import DType
from ._errors import refusal
from ._partials import aligned, partial_dot, partial_sum, round_partial

# A partial is a kilobyte, so a task that adds up many still costs less than scheduling one.
_FAN_IN = 256


def dot(x: Any, y: Any) -> Any:
    """Returns the exact dot product of two vectors as a lazy Dask scalar, with the bits of `kernlet.dot`."""
    x, y = da.asarray(x), da.asarray(y)
    if x.ndim != 1 or y.ndim != 1:
        raise refusal("dot", f"x and y have the shapes {x.shape} and {y.shape}, but must be vectors")
    if math.isnan(x.size) or math.isnan(y.size):
        if x.numblocks != y.numblocks:
            raise refusal("dot", "x and y have chunks of unknown sizes; call compute_chunk_sizes on each")
    elif x.size != y.size:
        raise refusal("dot", f"x has the shape {x.shape} and y has {y.shape}: they differ in length")
    dtype = _ops.dot(np.empty(0, x.dtype), np.empty(0, y.dtype)).dtype
    partials = da.blockwise(partial_dot, "i", x, "i", y, "i", meta=np.empty(0, np.int64), token="kernlet-dot")
    return _total(partials, _as_it_is, dtype)


def sum(x: Any) -> Any:
    """Returns the exact sum of all the elements as a lazy Dask scalar, with the bits of `kernlet.sum`."""
    x = da.atleast_1d(da.asarray(x))
    dtype = _reductions.sum(np.empty(0, x.dtype)).dtype
    return _total(x, partial_sum if _dtypes.is_float(dtype) else _sum_of_integers, dtype)


def _total(x: Any, of_chunk: Callable[[Any], Any], dtype: DType) -> Any:
    return da.reduction(
        x,
        chunk=functools.partial(_begin, of_chunk),
        combine=_add,
        aggregate=functools.partial(_finish, dtype),
        dtype=dtype,
        concatenate=False,
        split_every=_FAN_IN,
        name="kernlet-sum",
        meta=np.empty((), dtype),
    )


def _sum_of_integers(chunk: Any) -> Any:
    return _reductions.sum(aligned(chunk))


def _as_it_is(partial: Any) -> Any:
    return partial


def _begin(of_chunk: Callable[[Any], Any], chunk: Any, computing_meta: bool = False, **_: object) -> Any:
    return chunk if computing_meta else of_chunk(chunk)


def _leaves(nested: Any) -> Iterator[Any]:
    if isinstance(nested, list):
        for item in nested:
            yield from _leaves(item)
    else:
        yield nested


def _add(nested: Any, computing_meta: bool = False, **_: object) -> Any:
    """Partials and sums of integers are both added as integers that wrap."""
    return nested if computing_meta else np.add.reduce(list(_leaves(nested)))


def _finish(result: DType, nested: Any, computing_meta: bool = False, **_: object) -> Any:
    if computing_meta:
        return np.empty((), result)
    total = _add(nested)
    return round_partial(total, result) if _dtypes.is_float(result) else total
