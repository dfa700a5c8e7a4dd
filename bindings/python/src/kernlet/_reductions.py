"""Reductions along any axes, and the cumulative sum."""

import functools
import operator
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np

from . import _abi, _dtypes, _native
from ._base_array import BaseArray, Operand, result_class
from ._devices import Queue
from ._dtypes import CODES, DType
from ._errors import Error, make_error, refusal
from ._formula import require_real
from ._launch import named_arguments
from ._layout import Shape, axis_number, broadcast, integers
from ._operands import Operands, returned
from ._placement import Report

# fmt: off
__all__ = [
    "all", "any", "argmax", "argmin", "count_nonzero", "cumulative_sum", "max", "mean", "min", "reduce", "std", "sum",
    "var",
]
# fmt: on

_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
_Queue: TypeAlias = Queue | None
_Report: TypeAlias = Report | None

_KINDS = {
    "sum": _abi.REDUCE_SUM,
    "mean": _abi.REDUCE_MEAN,
    "var": _abi.REDUCE_VAR,
    "std": _abi.REDUCE_STD,
    "min": _abi.REDUCE_MIN,
    "max": _abi.REDUCE_MAX,
    "argmin": _abi.REDUCE_ARGMIN,
    "argmax": _abi.REDUCE_ARGMAX,
    "any": _abi.REDUCE_ANY,
    "all": _abi.REDUCE_ALL,
    "count_nonzero": _abi.REDUCE_COUNT_NONZERO,
}


class _Plan(NamedTuple):
    mask: int  # Of the axes to reduce, where 0 means all of them.
    shape: Shape  # Of the result.
    # The library has no mask for "no axis", so the inputs then get a last axis of extent 1, to be reduced along.
    adds_axis: bool = False


_TO_SCALAR = _Plan(0, ())


def _plan(shape: Shape, axis: _Axes, keepdims: bool, operation: str) -> _Plan:
    if axis is None:
        return _Plan(0, (1,) * len(shape)) if keepdims else _TO_SCALAR
    return _plan_along(shape, (axis,) if type(axis) is int else integers(axis), bool(keepdims), operation)


@functools.lru_cache(256)
def _plan_along(shape: Shape, axes: Shape, keepdims: bool, operation: str) -> _Plan:
    if not axes and shape:
        return _Plan(1 << len(shape), shape, adds_axis=True)
    mask = 0
    for axis in axes:
        bit = 1 << axis_number(axis, len(shape), operation)
        if mask & bit:
            raise refusal(operation, f"axis is {axes}, which names an axis twice")
        mask |= bit
    if keepdims:
        return _Plan(mask, tuple(1 if mask >> axis & 1 else extent for axis, extent in enumerate(shape)))
    return _Plan(mask, tuple(extent for axis, extent in enumerate(shape) if not mask >> axis & 1))


def _with_last_axis(array: Operand) -> Operand:
    if isinstance(array, BaseArray):
        return result_class()(array._storage, array.dtype, array._layout.indexed((..., None)))
    return array[..., None]


@functools.lru_cache(256)
def _result_dtype(kind: str, dtype: DType, operation: str) -> DType:
    require_real(dtype, "x", operation)
    return _dtypes.from_dlpack(_native.reduce_dtype(_KINDS[kind], CODES[dtype]))


@functools.lru_cache(256)
def _expression_dtype(expression: str, variables: tuple[tuple[str, DType], ...]) -> DType:
    for name, dtype in variables:
        require_real(dtype, name, "reduce")
    samples = [(name, np.zeros((), dtype), _abi.VIEW_READ_ONLY) for name, dtype in variables]
    try:
        return _dtypes.from_dlpack(_native.expression_dtype(expression, samples))
    except Error as error:
        raise make_error(error.message, error.status, "reduce", error.cuda_code, error.build_log) from None


@functools.lru_cache(256)
def _words(expression: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", expression))


def _reduce_array(
    kind: str, x: object, axis: _Axes, keepdims: bool, out: Any, correction: float, queue: _Queue, report: _Report
) -> Any:
    with Operands(kind, queue) as operands:
        source = operands.input(x)
        mask, shape, adds_axis = _plan(source.shape, axis, keepdims, kind)
        target = operands.target(out, shape, _result_dtype(kind, source.dtype, kind))
        if adds_axis:
            source = _with_last_axis(source)
        _native.reduce(queue, report, _KINDS[kind], mask, correction, source, target)
    return returned(out, target)


def sum(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns the exact sum, rounded once. Integers and bool are summed in 64 bits.

    `axis` is one axis, a tuple of them, or None for all. `keepdims` leaves them in the result with an extent of 1. A
    result with no axes is a NumPy scalar, unless `out` is given.
    """
    return _reduce_array("sum", x, axis, keepdims, out, 0.0, queue, report)


def mean(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns the exact mean, rounded once. The arguments are those of `sum`."""
    return _reduce_array("mean", x, axis, keepdims, out, 0.0, queue, report)


def min(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns the least element, or NaN if there is one. The arguments are those of `sum`."""
    return _reduce_array("min", x, axis, keepdims, out, 0.0, queue, report)


def max(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns the largest element, or NaN if there is one. The arguments are those of `sum`."""
    return _reduce_array("max", x, axis, keepdims, out, 0.0, queue, report)


def argmin(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns the place of the first NaN, or else of the first least element. The arguments are those of `sum`."""
    return _reduce_array("argmin", x, axis, keepdims, out, 0.0, queue, report)


def argmax(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns the place of the first NaN, or else of the first largest element. The arguments are those of `sum`."""
    return _reduce_array("argmax", x, axis, keepdims, out, 0.0, queue, report)


def any(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns whether some element is not zero. The arguments are those of `sum`."""
    return _reduce_array("any", x, axis, keepdims, out, 0.0, queue, report)


def all(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns whether no element is zero. The arguments are those of `sum`."""
    return _reduce_array("all", x, axis, keepdims, out, 0.0, queue, report)


def count_nonzero(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns how many elements are not zero. The arguments are those of `sum`."""
    return _reduce_array("count_nonzero", x, axis, keepdims, out, 0.0, queue, report)


def var(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    correction: float = 0,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns the variance, whose divisor is the count less `correction`. The other arguments are those of `sum`."""
    return _reduce_array("var", x, axis, keepdims, out, float(correction), queue, report)


def std(
    x: object,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    *,
    correction: float = 0,
    queue: _Queue = None,
    report: _Report = None,
) -> Any:
    """Returns the standard deviation. The arguments are those of `var`."""
    return _reduce_array("std", x, axis, keepdims, out, float(correction), queue, report)


def reduce(
    kind: str,
    expression: str,
    /,
    *,
    axis: _Axes = None,
    keepdims: bool = False,
    out: Any = None,
    correction: float = 0,
    queue: _Queue = None,
    report: _Report = None,
    **operands: object,
) -> Any:
    """Reduces the values of an expression such as "(x - y) * (x - y)", which are never stored.

    `kind` is the name of a reduction, such as "sum" or "argmin", whose arguments this takes too. The other keywords
    name the expression's arrays and scalars, as in `map`. The arrays broadcast together. Each must be used.
    """
    if kind not in _KINDS:
        raise refusal("reduce", f"kind is {kind!r}, but must be one of {', '.join(_KINDS)}")
    if not isinstance(expression, str):
        raise refusal(
            "reduce", f"expression is a {type(expression).__name__}, but must be text; for an array use {kind}"
        )
    if correction and kind not in ("var", "std"):
        raise refusal("reduce", f"{kind} takes no correction")
    with Operands("reduce", queue) as borrowed:
        shape: Shape = ()
        variables, args = [], []
        for name, value, _ in named_arguments(borrowed, operands, "reduce", read_only=True):
            if isinstance(value, BaseArray | np.ndarray):
                shape = broadcast(shape, value.shape, "the shapes", "reduce")
                variables.append((name, value.dtype))
            elif name not in _words(expression):  # Likely a misspelt option, such as ddof.
                raise refusal("reduce", f"{name} is not used in the expression, and is no option of reduce")
            else:
                variables.append((name, np.dtype(np.int64) if type(value) is int else np.asarray(value).dtype))
            args.append((name, value, _abi.VIEW_READ_ONLY))
        plan = _plan(shape, axis, keepdims, "reduce")
        dtype = _result_dtype(kind, _expression_dtype(expression, tuple(variables)), "reduce")
        target = borrowed.target(out, plan.shape, dtype)
        if plan.adds_axis:
            args = [
                (name, _with_last_axis(value) if isinstance(value, BaseArray | np.ndarray) else value, flags)
                for name, value, flags in args
            ]
        _native.map_reduce(queue, report, _KINDS[kind], plan.mask, float(correction), expression, args, target)
    return returned(out, target)


def cumulative_sum(
    x: object, axis: SupportsIndex | None = None, out: Any = None, *, queue: _Queue = None, report: _Report = None
) -> Any:
    """Returns the running sums along `axis`, which only a vector can do without. They have the dtype of `sum`.

    Floats are summed in double precision, in one order on every device. `out` may be exactly `x`.
    """
    with Operands("cumulative_sum", queue) as operands:
        source = operands.input(x)
        if not source.shape:
            source = _with_last_axis(source)
        if axis is None and source.ndim > 1:
            raise refusal("cumulative_sum", f"x has {source.ndim} axes, so axis must be given")
        along = 0 if axis is None else axis_number(operator.index(axis), source.ndim, "cumulative_sum")
        dtype = _result_dtype("sum", source.dtype, "cumulative_sum")
        target = operands.target(out, source.shape, dtype)
        _native.cumulative_sum(queue, report, source, along, target)
    return returned(out, target)
