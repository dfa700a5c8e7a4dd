"""Runs an elementwise function as a map. Its text depends on the operands' dtypes, and never on their values."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._base_array import NATIVE_TYPES, Operand
from ._devices import Queue
from ._dtypes import DType, is_float
from ._errors import refusal
from ._operands import Operands
from ._placement import Report
from ._promotion import BOOL, Kind, Rule, can_store, is_real, like, resolve

_NUMBERS = (int, float, np.generic)
_LOCALS = "abc"
_I64 = np.dtype(np.int64)


class _Plan(NamedTuple):
    """The extension module reads the fields by their places."""

    operation: str
    statements: str
    parameters: tuple[str, ...]
    number_types: tuple[type, ...]  # What each operand becomes if it is a number.
    result: DType


def _cpp_type(dtype: DType) -> str:
    if is_float(dtype):
        return "double" if dtype.itemsize == 8 else "float"
    return "bool" if dtype == BOOL else f"{dtype.name}_t"


def _kind(value: Any) -> Kind:
    if type(value) in NATIVE_TYPES or hasattr(value, "dtype"):
        dtype: DType = value.dtype
        return dtype
    return BOOL if isinstance(value, bool) else int if isinstance(value, int) else float


def require_real(dtype: DType, name: str, operation: str) -> None:
    if not is_real(dtype):
        wanted = "bool, an integer or a real float, in this machine's byte order"
        raise refusal(operation, f"{name} has the dtype {dtype}, but must be {wanted}")


class _Plans(dict[tuple[Kind | None, ...], _Plan]):
    """By the kinds of the operands, then the dtype of `out` or None. Only real dtypes have a plan, which bounds it."""

    kind = staticmethod(_kind)

    def __init__(self, make: Callable[[tuple[Kind, ...], DType | None], _Plan]) -> None:
        self._make = make

    def __missing__(self, key: tuple[Any, ...]) -> _Plan:
        return self.setdefault(key, self._make(key[:-1], key[-1]))


class Formula:
    """A C++ expression of `a`, `b` and `c`, which are the operands after promotion.

    Args:
        name: What errors call it.
        parameters: What they call the operands.
        rule: How it promotes.
        expression: Its value.
        integers: Its value if `a` is no float, where that differs.
        bools: Its value if `a` is a bool, where that differs again.
    """

    _ordinary_numbers: tuple[type, ...] = (float, int, bool)  # Those that `_specialized` ignores.

    def __init__(
        self, name: str, parameters: tuple[str, ...], rule: Rule, expression: str, integers: str = "", bools: str = ""
    ) -> None:
        self.name = name
        self._parameters = parameters
        self._rule = rule
        self._floats = expression
        self._integers = integers or expression
        self._bools = bools or self._integers
        self._plans = _Plans(self._plan)

    def run(self, values: tuple[object, ...], out: Any, queue: Queue | None, report: Report | None) -> Any:
        if _native.are_plain(values, out, self._ordinary_numbers):
            return _native.run_formula(queue, report, self._plans, values, out)
        with Operands(self.name, queue) as operands:
            inputs = [value if isinstance(value, _NUMBERS) else operands.input(value) for value in values]
            target = None if out is None else operands.output(out)
            plans = self._specialized(inputs)._plans
            result = _native.run_formula(queue, report, plans, tuple(inputs), target)
        return result if out is None else out

    def _specialized(self, inputs: list[Any]) -> "Formula":
        """The formula for these inputs, which it may change. It is for numbers that need a case of their own."""
        return self

    def _expression(self, operands: Sequence[DType]) -> str:
        return self._floats if is_float(operands[0]) else self._bools if operands[0] == BOOL else self._integers

    def _plan(self, kinds: tuple[Kind, ...], out: DType | None) -> _Plan:
        for name, kind in zip((*self._parameters, "out"), (*kinds, out), strict=True):
            if isinstance(kind, np.dtype):
                require_real(kind, name, self.name)
        try:
            *operands, result = resolve(self._rule, kinds)
        except TypeError:
            given = " and ".join(f"a Python {kind.__name__}" if isinstance(kind, type) else kind.name for kind in kinds)
            raise refusal(self.name, f"it is not defined for {given}") from None
        if out is not None and not can_store(result, out):
            raise refusal(self.name, f"the result has the dtype {result}, which an out of {out} cannot hold")
        named = zip(operands, _LOCALS, self._parameters, strict=False)
        lines = [f"const {_cpp_type(dtype)} {local} = {name};" for dtype, local, name in named]
        # The cast undoes C++'s promotion of narrow integers, which would show in a wider `out`.
        lines.append(f"out = ({_cpp_type(result)})({self._expression(operands)});")
        return _Plan(self.name, "\n".join(lines), self._parameters, tuple(dtype.type for dtype in operands), result)


_CONVERSIONS = _Plans(lambda _, out: _Plan("astype", "out = x", ("x",), (), np.dtype(out)))


def convert(queue: Queue | None, report: Report | None, source: Operand, target: Operand) -> None:
    """Stores an array in one of another dtype. Both dtypes are real."""
    _native.run_formula(queue, report, _CONVERSIONS, (source,), target)


def _integer_dtype(value: object) -> DType | None:
    """The dtype that a Python integer takes beside `value`, if that is an integer one."""
    dtype = np.dtype(_kind(value))
    return _I64 if dtype.kind == "b" else dtype if dtype.kind in "iu" else None


@functools.cache
def _limits(dtype: DType) -> tuple[int, int]:
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


def _is_python_int(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


class Comparison(Formula):
    """Integers are compared exactly, whatever their dtypes."""

    _ordinary_numbers = (float, bool)

    def __init__(self, ufunc: np.ufunc, symbol: str) -> None:
        super().__init__(ufunc.__name__, ("x1", "x2"), like(ufunc), f"a {symbol} b")
        self._symbol = symbol

    def _specialized(self, inputs: list[Any]) -> Formula:
        if _is_python_int(inputs[0]) and _is_python_int(inputs[1]):
            inputs[0] = np.int64(inputs[0])  # At most one of the two may become an infinity.
        for place, value in enumerate(inputs):
            if _is_python_int(value) and (dtype := _integer_dtype(inputs[1 - place])) is not None:
                least, most = _limits(dtype)
                # One that is out of range compares with every element as an infinity does.
                beyond = math.inf if value > most else -math.inf
                inputs[place] = dtype.type(value) if least <= value <= most else np.float32(beyond)
        return self

    def _expression(self, operands: Sequence[DType]) -> str:
        # C++ would take the negative one for a huge unsigned number.
        match operands[0].kind, operands[1].kind:
            case "i", "u":
                return f"a < 0 ? -1 {self._symbol} 0 : (uint64_t)a {self._symbol} b"
            case "u", "i":
                return f"b < 0 ? 0 {self._symbol} -1 : a {self._symbol} (uint64_t)b"
        return self._floats


class Power(Formula):
    """As in NumPy, a square, a square root and a reciprocal are the correctly rounded ones."""

    _ordinary_numbers = ()

    def __init__(self) -> None:
        name, parameters, rule, integers = "pow", ("x1", "x2"), like(np.power), "integer_pow(a, b)"
        super().__init__(name, parameters, rule, "pow(a, b)", integers)
        self._by_exponent: dict[object, Formula] = {
            2: Formula(name, parameters, rule, "a * a"),
            0.5: Formula(name, parameters, rule, "sqrt(a)"),
            -1: Formula(name, parameters, rule, "1 / a"),
        }

    def _specialized(self, inputs: list[Any]) -> Formula:
        exponent = inputs[1]
        if not isinstance(exponent, _NUMBERS):
            return self
        is_negative = isinstance(exponent, int | np.integer) and exponent < 0
        if is_negative and resolve(self._rule, tuple(map(_kind, inputs)))[0].kind in "iu":
            raise refusal("pow", f"integers cannot be raised to the negative power {exponent}")
        return self._by_exponent.get(exponent, self)


class Clip(Formula):
    """A Python integer beyond the range of an integer array is no bound."""

    _ordinary_numbers = (float, bool)

    def _specialized(self, inputs: list[Any]) -> Formula:
        if (dtype := _integer_dtype(inputs[0])) is not None:
            least, most = _limits(dtype)
            for place, name in enumerate(self._parameters[1:], 1):
                if _is_python_int(bound := inputs[place]):
                    inputs[place] = max(bound, least) if name == "low" else min(bound, most)
        return self
