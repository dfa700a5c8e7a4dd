"""The elementwise functions, by the names of the Python array API standard."""

from typing import Any, Protocol, TypeAlias, TypeVar, cast, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _records
from ._base_array import BaseArray
from ._devices import Queue
from ._errors import refusal
from ._formula import Clip, Comparison, Formula, Power, convert, require_real
from ._operands import Operands
from ._placement import Report
from ._promotion import Rule, choice, common, common_float, like, logical

# fmt: off
__all__ = [
    "abs", "acos", "acosh", "asin", "asinh", "astype", "atan", "atan2", "atanh", "bitwise_and", "bitwise_invert",
    "bitwise_left_shift", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "cbrt", "ceil", "clip", "copysign", "cos",
    "cosh", "divide", "equal", "erf", "exp", "exp2", "expm1", "fdim", "floor", "floor_divide", "fma", "fmax", "fmin",
    "fmod", "greater", "greater_equal", "hypot", "isfinite", "isinf", "isnan", "ldexp", "less", "less_equal", "log",
    "log1p", "log2", "log10", "logical_and", "logical_not", "logical_or", "logical_xor", "maximum", "minimum",
    "multiply", "negative", "not_equal", "positive", "pow", "reciprocal", "remainder", "rint", "round", "rsqrt", "sign",
    "signbit", "sin", "sinh", "sqrt", "square", "subtract", "tan", "tanh", "trunc", "where",
]
# fmt: on

_Out = TypeVar("_Out")
_Array = TypeVar("_Array", bound=BaseArray)
_NumPy: TypeAlias = NDArray[Any]
_Queue: TypeAlias = Queue | None
_Report: TypeAlias = Report | None


class Unary(Protocol):
    @overload
    def __call__(self, x: _Array, out: None = None, *, queue: _Queue = None, report: _Report = None) -> _Array: ...
    @overload
    def __call__(self, x: _NumPy, out: None = None, *, queue: _Queue = None, report: _Report = None) -> _NumPy: ...
    @overload
    def __call__(self, x: object, out: None = None, *, queue: _Queue = None, report: _Report = None) -> Any: ...
    @overload
    def __call__(self, x: object, out: _Out, *, queue: _Queue = None, report: _Report = None) -> _Out: ...


class Binary(Protocol):
    @overload
    def __call__(
        self, x1: _Array, x2: object, out: None = None, *, queue: _Queue = None, report: _Report = None
    ) -> _Array: ...
    @overload
    def __call__(
        self, x1: _NumPy, x2: _NumPy | float, out: None = None, *, queue: _Queue = None, report: _Report = None
    ) -> _NumPy: ...
    @overload
    def __call__(
        self, x1: object, x2: object, out: None = None, *, queue: _Queue = None, report: _Report = None
    ) -> Any: ...
    @overload
    def __call__(self, x1: object, x2: object, out: _Out, *, queue: _Queue = None, report: _Report = None) -> _Out: ...


def _unary(name: str, returns: str, rule: Rule, expression: str, integers: str = "", bools: str = "") -> Unary:
    run = Formula(name, ("x",), rule, expression, integers, bools).run

    def function(x: object, out: Any = None, *, queue: _Queue = None, report: _Report = None) -> Any:
        return run((x,), out, queue, report)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Returns, for each element, {returns}."
    return cast(Unary, function)


def _of_two(formula: Formula, returns: str) -> Binary:
    def function(x1: object, x2: object, out: Any = None, *, queue: _Queue = None, report: _Report = None) -> Any:
        return formula.run((x1, x2), out, queue, report)

    function.__name__ = function.__qualname__ = formula.name
    function.__doc__ = f"Returns, for each pair of elements, {returns}."
    return cast(Binary, function)


def _binary(name: str, returns: str, rule: Rule, expression: str, integers: str = "") -> Binary:
    return _of_two(Formula(name, ("x1", "x2"), rule, expression, integers), returns)


def _maths(name: str, returns: str) -> Unary:
    return _unary(name, returns, common_float, f"{name}(a)")


def _comparison(ufunc: np.ufunc, symbol: str) -> Binary:
    return _of_two(Comparison(ufunc, symbol), f"whether x1 {symbol} x2")


def _keeping_nan(extreme: str, x: str, y: str) -> str:
    return f"(isnan({x}) || isnan({y}) ? NAN : {extreme}({x}, {y}))"


# Arithmetic. `plus` is the operator, which promotes; the public `add` is an op of its own, which does not.
plus = _binary("add", "x1 + x2", like(np.add), "a + b")
subtract = _binary("subtract", "x1 - x2", like(np.subtract), "a - b")
multiply = _binary("multiply", "x1 * x2", like(np.multiply), "a * b")
divide = _binary("divide", "x1 / x2, which is float64 for integers", like(np.divide), "a / b")
floor_divide = _binary("floor_divide", "x1 // x2", like(np.floor_divide), "floor_divide(a, b)")
remainder = _binary("remainder", "x1 % x2, with the sign of x2", like(np.remainder), "floor_mod(a, b)")
fmod = _binary("fmod", "the remainder with the sign of x1", like(np.fmod), "fmod(a, b)", "a % b")
pow = _of_two(Power(), "x1 ** x2")
negative = _unary("negative", "-x", like(np.negative), "-a")
positive = _unary("positive", "+x", like(np.positive), "a")
abs = _unary("abs", "the absolute value", common, "abs(a)")
sign = _unary("sign", "-1, 0, 1 or NaN", like(np.sign), "isnan(a) ? a : (a > 0) - (a < 0)", "(a > 0) - (a < 0)")
square = _unary("square", "x * x", like(np.square), "a * a")
reciprocal = _unary("reciprocal", "1 / x, truncated for integers", like(np.reciprocal), "1 / a")
copysign = _binary("copysign", "x1 with the sign of x2", like(np.copysign), "copysign(a, b)")
fdim = _binary("fdim", "x1 - x2, or 0 if that is not positive", like(np.hypot), "fdim(a, b)")
# The exponent is an int in C++. Beyond these bounds every result has overflowed or vanished.
ldexp = _binary("ldexp", "x1 * 2 ** x2", like(np.ldexp), "ldexp(a, clamp(b, -10000, 10000))")

# Rounding
floor = _unary("floor", "the whole number at or below it", common, "floor(a)", "a")
ceil = _unary("ceil", "the whole number at or above it", common, "ceil(a)", "a")
trunc = _unary("trunc", "its whole part", common, "trunc(a)", "a")
round = _unary("round", "the nearest whole number, with ties to even", common, "rint(a)", "a")
rint = _maths("rint", "the nearest whole number as a float, with ties to even")

# Powers, logarithms and angles
sqrt = _maths("sqrt", "the square root")
rsqrt = _maths("rsqrt", "1 / sqrt(x)")
cbrt = _maths("cbrt", "the cube root")
hypot = _binary("hypot", "sqrt(x1 * x1 + x2 * x2), with no overflow on the way", like(np.hypot), "hypot(a, b)")
exp = _maths("exp", "e ** x")
exp2 = _maths("exp2", "2 ** x")
expm1 = _maths("expm1", "exp(x) - 1, accurately near 0")
log = _maths("log", "the natural logarithm")
log2 = _maths("log2", "the logarithm to base 2")
log10 = _maths("log10", "the logarithm to base 10")
log1p = _maths("log1p", "log(1 + x), accurately near 0")
sin = _maths("sin", "the sine")
cos = _maths("cos", "the cosine")
tan = _maths("tan", "the tangent")
asin = _maths("asin", "the inverse sine")
acos = _maths("acos", "the inverse cosine")
atan = _maths("atan", "the inverse tangent")
atan2 = _binary("atan2", "the angle of the point (x2, x1)", like(np.arctan2), "atan2(a, b)")
sinh = _maths("sinh", "the hyperbolic sine")
cosh = _maths("cosh", "the hyperbolic cosine")
tanh = _maths("tanh", "the hyperbolic tangent")
asinh = _maths("asinh", "the inverse hyperbolic sine")
acosh = _maths("acosh", "the inverse hyperbolic cosine")
atanh = _maths("atanh", "the inverse hyperbolic tangent")
erf = _maths("erf", "the error function")

# Tests
isnan = _unary("isnan", "whether it is NaN", like(np.isnan), "isnan(a)")
isinf = _unary("isinf", "whether it is infinite", like(np.isinf), "isinf(a)")
isfinite = _unary("isfinite", "whether it is neither infinite nor NaN", like(np.isfinite), "isfinite(a)")
signbit = _unary("signbit", "whether its sign bit is set", like(np.signbit), "signbit(a)")
equal = _comparison(np.equal, "==")
not_equal = _comparison(np.not_equal, "!=")
less = _comparison(np.less, "<")
less_equal = _comparison(np.less_equal, "<=")
greater = _comparison(np.greater, ">")
greater_equal = _comparison(np.greater_equal, ">=")

# Logic and bits
logical_and = _binary("logical_and", "whether neither is zero", logical, "a && b")
logical_or = _binary("logical_or", "whether either is not zero", logical, "a || b")
logical_xor = _binary("logical_xor", "whether exactly one is zero", logical, "a != b")
logical_not = _unary("logical_not", "whether it is zero", logical, "!a")
bitwise_and = _binary("bitwise_and", "x1 & x2", like(np.bitwise_and), "a & b")
bitwise_or = _binary("bitwise_or", "x1 | x2", like(np.bitwise_or), "a | b")
bitwise_xor = _binary("bitwise_xor", "x1 ^ x2", like(np.bitwise_xor), "a ^ b")
bitwise_invert = _unary("bitwise_invert", "~x", like(np.invert), "~a", bools="!a")
bitwise_left_shift = _binary("bitwise_left_shift", "x1 << x2", like(np.left_shift), "a << b")
bitwise_right_shift = _binary("bitwise_right_shift", "x1 >> x2", like(np.right_shift), "a >> b")

# Choosing
_LARGER, _SMALLER = _keeping_nan("max", "a", "b"), _keeping_nan("min", "a", "b")
maximum = _binary("maximum", "the larger, or NaN if either is", common, _LARGER, "max(a, b)")
minimum = _binary("minimum", "the smaller, or NaN if either is", common, _SMALLER, "min(a, b)")
fmax = _binary("fmax", "the larger, passing over a NaN", common, "max(a, b)")
fmin = _binary("fmin", "the smaller, passing over a NaN", common, "min(a, b)")

_WHERE = Formula("where", ("condition", "x1", "x2"), choice, "a ? b : c")
_FMA = Formula("fma", ("x1", "x2", "x3"), common_float, "fma(a, b, c)")
_UNCLIPPED = Formula("clip", ("x",), common, "a")
_CLIP_BELOW = Clip("clip", ("x", "low"), common, _LARGER, "max(a, b)")
_CLIP_ABOVE = Clip("clip", ("x", "high"), common, _SMALLER, "min(a, b)")
_CLIP = Clip("clip", ("x", "low", "high"), common, _keeping_nan("min", _LARGER, "c"), "min(max(a, b), c)")


def where(
    condition: object, x1: object, x2: object, out: Any = None, *, queue: _Queue = None, report: _Report = None
) -> Any:
    """Returns the elements of `x1` where `condition` is not zero, and elsewhere those of `x2`."""
    return _WHERE.run((condition, x1, x2), out, queue, report)


def fma(x1: object, x2: object, x3: object, out: Any = None, *, queue: _Queue = None, report: _Report = None) -> Any:
    """Returns x1 * x2 + x3, with no rounding of the product."""
    return _FMA.run((x1, x2, x3), out, queue, report)


def clip(
    x: object, min: object = None, max: object = None, out: Any = None, *, queue: _Queue = None, report: _Report = None
) -> Any:
    """Returns `minimum(maximum(x, min), max)`, in one pass. None is no bound."""
    if min is None:
        formula, values = (_UNCLIPPED, [x]) if max is None else (_CLIP_ABOVE, [x, max])
    else:
        formula, values = (_CLIP_BELOW, [x, min]) if max is None else (_CLIP, [x, min, max])
    return formula.run(tuple(values), out, queue, report)


def astype(
    x: object, dtype: DTypeLike, out: Any = None, *, copy: bool = True, queue: _Queue = None, report: _Report = None
) -> Any:
    """Returns the elements in another dtype, each rounded once.

    A float becomes an integer by truncating and saturating, and NaN becomes 0. With `copy=False`, an array that has
    the dtype already is returned as it is.
    """
    wanted = np.dtype(dtype)
    with Operands("astype", queue) as operands:
        source = operands.input(x)
        if source.dtype != wanted:
            require_real(source.dtype, "x", "astype")
            require_real(wanted, "the result", "astype")
        elif out is None and not copy:
            return source
        if out is None:
            out = operands.result(source.shape, wanted)
        target = operands.output(out)
        if target.dtype != wanted:
            raise refusal("astype", f"out has the dtype {target.dtype}, but must have {wanted}")
        if source.dtype == wanted:
            _records.copy(queue, report, source, target)
        else:
            convert(queue, report, source, target)
    return out
