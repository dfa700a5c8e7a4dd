"""The operators and reductions of `Array`, and how they meet NumPy's."""

import functools
import operator
from collections.abc import Callable, Collection
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _elementwise as each
from . import _reductions
from ._base_array import BaseArray
from ._devices import Queue
from ._dtypes import DType, is_float
from ._errors import refusal
from ._host_data import addressable, to_numpy
from ._libraries import is_instance
from ._matmul import matmul
from ._ops import copyto
from ._promotion import is_real

_Array = TypeVar("_Array", bound="Operators")

# NumPy's functions that call an object's method of their name, if it has one.
_CALL_METHODS = {
    np.sum,
    np.mean,
    np.var,
    np.std,
    np.min,
    np.max,
    np.amin,
    np.amax,
    np.argmin,
    np.argmax,
    np.any,
    np.all,
}
_NO_ARRAY = np.empty(0)


def _operand(value: object) -> Any:
    """None for what is left to its own reflected operator, such as a masked array or a column of pandas."""
    if isinstance(value, (BaseArray, int, float, np.generic)):
        return value
    if type(value) is np.ndarray:
        return addressable(value)
    if isinstance(value, list | tuple | range | complex):
        return to_numpy(value, None, "operator")
    return value if is_instance("torch", "Tensor", value) else None


def _is_beyond_the_library(value: object) -> bool:
    dtype: DType | None = getattr(value, "dtype", None)
    return isinstance(dtype, np.dtype) and not is_real(dtype)


def _require_no_records(operation: str, *values: object) -> None:
    for value in values:
        dtype = getattr(value, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.names is not None:
            raise refusal(operation, f"it is not defined for records of {dtype}; use one field, as in x[name]")


def _on_host(value: object) -> Any:
    return np.asarray(value) if isinstance(value, BaseArray) else value


def _forward(function: each.Binary, in_numpy: Callable[[Any, Any], Any]) -> Callable[[_Array, object], _Array]:
    def method(self: _Array, other: Any) -> Any:
        kind = type(other)
        if (kind is float or kind is int or (kind is type(self) and is_real(other.dtype))) and is_real(self.dtype):
            return function(self, other)
        if (operand := _operand(other)) is None:
            return NotImplemented
        if _is_beyond_the_library(self) or _is_beyond_the_library(operand):
            if in_numpy not in (operator.eq, operator.ne):
                _require_no_records(in_numpy.__name__.rstrip("_"), self, operand)
            return in_numpy(_on_host(self), _on_host(other))
        return function(self, operand)

    return method


def _reflected(function: each.Binary, in_numpy: Callable[[Any, Any], Any]) -> Callable[[_Array, object], _Array]:
    swapped = functools.wraps(in_numpy)(lambda x1, x2: in_numpy(x2, x1))
    return _forward(cast(each.Binary, lambda x1, x2: function(x2, x1)), swapped)


def _in_place(function: each.Binary) -> Callable[[_Array, object], _Array]:
    def method(self: _Array, other: object) -> _Array:
        # The library refuses an input that partly overlaps the output, as in `x -= x[0]`.
        if isinstance(other, BaseArray) and other._storage.buffer is self._storage.buffer:
            other = other if other._layout == self._layout else each.astype(other, other.dtype)
        return function(self, addressable(other) if type(other) is np.ndarray else other, out=self)

    return method


class Operators(BaseArray):
    """Arithmetic, comparisons and reductions, as on a NumPy array."""

    __slots__ = ()

    # Above NumPy's scalars, so that `np.float32(2) * x` stays on the device. Below its arrays, so that `a + x` and
    # `a += x` are NumPy's own.
    __array_priority__ = -1.0

    __add__ = _forward(each.plus, operator.add)
    __radd__ = _reflected(each.plus, operator.add)
    __iadd__ = _in_place(each.plus)
    __sub__ = _forward(each.subtract, operator.sub)
    __rsub__ = _reflected(each.subtract, operator.sub)
    __isub__ = _in_place(each.subtract)
    __mul__ = _forward(each.multiply, operator.mul)
    __rmul__ = _reflected(each.multiply, operator.mul)
    __imul__ = _in_place(each.multiply)
    __truediv__ = _forward(each.divide, operator.truediv)
    __rtruediv__ = _reflected(each.divide, operator.truediv)
    __itruediv__ = _in_place(each.divide)
    __floordiv__ = _forward(each.floor_divide, operator.floordiv)
    __rfloordiv__ = _reflected(each.floor_divide, operator.floordiv)
    __ifloordiv__ = _in_place(each.floor_divide)
    __mod__ = _forward(each.remainder, operator.mod)
    __rmod__ = _reflected(each.remainder, operator.mod)
    __imod__ = _in_place(each.remainder)
    __pow__ = _forward(each.pow, operator.pow)
    __rpow__ = _reflected(each.pow, operator.pow)
    __ipow__ = _in_place(each.pow)
    __and__ = _forward(each.bitwise_and, operator.and_)
    __rand__ = _reflected(each.bitwise_and, operator.and_)
    __iand__ = _in_place(each.bitwise_and)
    __or__ = _forward(each.bitwise_or, operator.or_)
    __ror__ = _reflected(each.bitwise_or, operator.or_)
    __ior__ = _in_place(each.bitwise_or)
    __xor__ = _forward(each.bitwise_xor, operator.xor)
    __rxor__ = _reflected(each.bitwise_xor, operator.xor)
    __ixor__ = _in_place(each.bitwise_xor)
    __lshift__ = _forward(each.bitwise_left_shift, operator.lshift)
    __rlshift__ = _reflected(each.bitwise_left_shift, operator.lshift)
    __ilshift__ = _in_place(each.bitwise_left_shift)
    __rshift__ = _forward(each.bitwise_right_shift, operator.rshift)
    __rrshift__ = _reflected(each.bitwise_right_shift, operator.rshift)
    __irshift__ = _in_place(each.bitwise_right_shift)
    __matmul__ = _forward(cast(each.Binary, matmul), operator.matmul)
    __rmatmul__ = _reflected(cast(each.Binary, matmul), operator.matmul)

    __lt__ = _forward(each.less, operator.lt)
    __le__ = _forward(each.less_equal, operator.le)
    __gt__ = _forward(each.greater, operator.gt)
    __ge__ = _forward(each.greater_equal, operator.ge)
    __eq__ = _forward(each.equal, operator.eq)  # type: ignore[assignment]
    __ne__ = _forward(each.not_equal, operator.ne)  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __imatmul__(self, other: object) -> Self:
        product = matmul(self, addressable(other) if type(other) is np.ndarray else other)
        if product.shape != self.shape or not is_float(self.dtype):
            wanted = f"{self.shape} of {self.dtype}"
            raise refusal("matmul", f"the product is {product.shape} of {product.dtype}, and cannot replace {wanted}")
        copyto(self, each.astype(product, self.dtype, copy=False))
        return self

    def __divmod__(self, other: object) -> tuple[Self, Self]:
        quotient = self.__floordiv__(other)
        return NotImplemented if quotient is NotImplemented else (quotient, self.__mod__(other))

    def __rdivmod__(self, other: object) -> tuple[Self, Self]:
        quotient = self.__rfloordiv__(other)
        return NotImplemented if quotient is NotImplemented else (quotient, self.__rmod__(other))

    def __neg__(self) -> Self:
        return each.negative(self)

    def __pos__(self) -> Self:
        return each.positive(self)

    def __abs__(self) -> Self:
        return each.abs(self)

    def __invert__(self) -> Self:
        return each.bitwise_invert(self)

    def __contains__(self, value: object) -> bool:
        return bool(_reductions.any(self == value))

    def astype(self, dtype: DTypeLike, *, copy: bool = True, queue: Queue | None = None) -> Self:
        """Returns the elements in another dtype. See `kernlet.astype`."""
        return cast(Self, each.astype(self, dtype, copy=copy, queue=queue))

    sum = _reductions.sum
    mean = _reductions.mean
    var = _reductions.var
    std = _reductions.std
    min = _reductions.min
    max = _reductions.max
    argmin = _reductions.argmin
    argmax = _reductions.argmax
    any = _reductions.any
    all = _reductions.all
    count_nonzero = _reductions.count_nonzero

    def __array_function__(
        self, function: Callable[..., Any], types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Has `np.sum(x)` and the like compute in NumPy, as its other functions do, and not call the methods here."""
        others = (cls for cls in types if not issubclass(cls, Operators))
        if any(getattr(cls, "__array_function__", None) is not np.ndarray.__array_function__ for cls in others):
            return NotImplemented
        if function in _CALL_METHODS:
            args = (*map(_on_host, args[:1]), *args[1:])
            kwargs = {name: _on_host(value) if name == "a" else value for name, value in kwargs.items()}
        return _NO_ARRAY.__array_function__(function, (np.ndarray,), args, kwargs)
