"""Exact sums that are not rounded yet, so that those of several processes can be added up."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _abi, _native
from ._base_array import Operand
from ._devices import Queue
from ._errors import refusal
from ._host_data import addressable
from ._on_host import on_host
from ._operands import Operands
from ._placement import Report

_SHAPE = (_abi.PARTIAL_LENGTH,)
_I64 = np.dtype(np.int64)


def partial_sum(x: object, out: Any = None, *, queue: Queue | None = None, report: Report | None = None) -> Any:
    """Returns the partial of all the elements of `x`, which are floats: their exact sum, as 137 int64.

    Partials add up as plain integers, in any order, and `round_partial` gives the value. A new one is a NumPy array
    wherever `x` lives.
    """
    with Operands("partial_sum", queue) as operands:
        terms = aligned(operands.input(x))
        target = _target(operands, out)
        _native.partial_sum(queue, report, terms, target)
    return target if out is None else out


def partial_dot(
    x: object, y: object, out: Any = None, *, queue: Queue | None = None, report: Report | None = None
) -> Any:
    """Returns the partial of the products of two vectors of one length and one dtype; see `partial_sum`."""
    with Operands("partial_dot", queue) as operands:
        left, right = map(aligned, operands.matching_inputs(x, y))
        target = _target(operands, out)
        _native.partial_dot(queue, report, left, right, target)
    return target if out is None else out


def aligned(array: Operand) -> Operand:
    """An array that has come over a network may lie at any address."""
    return addressable(array) if isinstance(array, np.ndarray) else array


def _target(operands: Operands, out: object) -> Operand:
    return np.empty(_SHAPE, _I64) if out is None else operands.target(out, _SHAPE, _I64)


def round_partial(partial: object, dtype: DTypeLike) -> Any:
    """Rounds a sum of partials to a float32 or a float64: the bits that one `sum` or `dot` of all the data gives.

    What has another length or dtype than a partial, or cannot be a sum of partials, is refused.
    """
    words = on_host(partial, "round_partial")
    if words.shape != _SHAPE:
        raise refusal("round_partial", f"partial has the shape {words.shape}, but must have {_SHAPE}")
    if words.dtype.newbyteorder("=") != _I64:
        raise refusal("round_partial", f"partial is of {words.dtype}, but must be of int64")
    if dtype is None or np.dtype(dtype) not in (np.float32, np.float64):
        given = dtype if dtype is None else np.dtype(dtype)
        raise refusal("round_partial", f"dtype is {given}, but must be float32 or float64")
    result = np.empty((), dtype)
    _native.round_partial(np.array(words, _I64), result)
    return result[()]
