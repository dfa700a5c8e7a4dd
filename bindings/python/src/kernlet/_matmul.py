"""The matrix product."""

import functools
from typing import Any

from . import _native
from ._base_array import NATIVE_TYPES, Operand
from ._devices import Queue
from ._dtypes import is_float
from ._elementwise import astype
from ._errors import refusal
from ._layout import Flag, Shape, broadcast, checked_flag
from ._operands import Operands, returned
from ._ops import dot_dtype
from ._placement import Report, is_planning
from ._promotion import F32, common, is_real, resolve

_LISTS = (list, tuple, range)


def matmul(
    a: Any, b: Any, out: Any = None, fast: Flag = False, *, queue: Queue | None = None, report: Report | None = None
) -> Any:
    """Returns the matrix product, as `np.matmul` does. An element's bits depend on its row and its column alone.

    Two dtypes promote, and must give a float; float16 and bfloat16 give float32. `fast` lets cuBLAS and its tensor
    cores do it, if that is installed. The bits then vary, and `report.by_cublas` says which ran. Two vectors give a
    NumPy scalar, unless `out` is given.
    """
    if type(fast) is not bool:
        fast = checked_flag(fast, "fast", "matmul")
    if type(out) in NATIVE_TYPES and type(a) in NATIVE_TYPES and type(b) in NATIVE_TYPES and a.dtype == b.dtype:
        _native.matmul(queue, report, a, b, fast, out)
        return out
    with Operands("matmul", queue) as operands:
        if isinstance(a, _LISTS) == isinstance(b, _LISTS):
            left, right = operands.matching_inputs(a, b)
        elif isinstance(b, _LISTS):
            left, right = _array_and_list(operands, a, b)
        else:
            right, left = _array_and_list(operands, b, a)
        shape = _product_shape(left.shape, right.shape)
        if left.dtype != right.dtype:
            left, right = _promoted(left, right, queue, report if is_planning(report) else None)
        target = operands.target(out, shape, dot_dtype(left))
        _native.matmul(queue, report, left, right, fast, target)
    return returned(out, target)


def _array_and_list(operands: Operands, array: object, items: object) -> tuple[Operand, Operand]:
    """Beside 16-bit floats the list takes the result's dtype, float32, and so is not rounded to theirs."""
    given = operands.input(array)
    is_half = given.dtype.itemsize == 2 and is_float(given.dtype)
    return given, operands.input(items, like=F32 if is_half else given.dtype)


@functools.lru_cache(256)
def _product_shape(a: Shape, b: Shape) -> Shape:
    if not a or not b or a[-1] != b[-2:][0]:
        raise refusal("matmul", f"a has the shape {a} and b has {b}, but they must be (..., m, k) and (..., k, n)")
    try:
        batch = broadcast(a[:-2], b[:-2], "the batches", "matmul")
    except ValueError:
        raise refusal("matmul", f"a has the shape {a} and b has {b}, whose batches do not broadcast") from None
    return batch + a[-2:-1] + b[-2:][1:]


def _promoted(a: Operand, b: Operand, queue: Queue | None, report: Report | None) -> tuple[Operand, Operand]:
    """Dtypes that give no float are left for the library to refuse."""
    if not (is_real(a.dtype) and is_real(b.dtype) and (is_float(a.dtype) or is_float(b.dtype))):
        return a, b
    dtype = resolve(common, (a.dtype, b.dtype))[-1]
    left, right = (astype(each, dtype, copy=False, queue=queue, report=report) for each in (a, b))
    return left, right
