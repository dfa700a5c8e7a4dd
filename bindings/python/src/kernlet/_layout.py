"""Shapes and strides. Nothing here touches memory."""

import math
import operator
from collections.abc import Iterable
from types import EllipsisType
from typing import NamedTuple, SupportsIndex, TypeAlias, cast

import numpy as np

from . import _native
from ._errors import Error, refusal

Shape: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Flag: TypeAlias = bool | np.bool_
_Item: TypeAlias = SupportsIndex | slice | EllipsisType | None
Key: TypeAlias = _Item | tuple[_Item, ...]


def checked_count(value: SupportsIndex, name: str, operation: str, bits: int = 63) -> int:
    """`value` as a count that the library's integers can hold."""
    number = operator.index(value)
    if not 0 <= number < 1 << bits:
        raise refusal(operation, f"{name} is {number}, but must be from 0 to 2**{bits} - 1")
    return number


def checked_flag(value: Flag, name: str, operation: str) -> bool:
    """Only a bool will do, since anything else is likely meant for another parameter, such as an axis."""
    if value is True or value is False:
        return value
    if not isinstance(value, np.bool_):
        raise refusal(operation, f"{name} must be True or False, not {type(value).__name__}")
    return bool(value)


def axis_number(axis: int, ndim: int, operation: str) -> int:
    """An axis, which may count from the end, as one that counts from the start."""
    if not -ndim <= axis < ndim:
        raise refusal(operation, f"axis {axis} is out of bounds for an array of {ndim} axes")
    return axis % ndim


def integers(shape: ShapeLike) -> Shape:
    if type(shape) is tuple or (isinstance(shape, Iterable) and getattr(shape, "ndim", 1) != 0):
        return tuple(map(operator.index, shape))
    return (operator.index(cast(SupportsIndex, shape)),)


def _position(item: object, extent: int) -> int:
    """An integer index, which may count from the end, as one that counts from the start."""
    try:
        index = None if isinstance(item, bool) or getattr(item, "shape", ()) != () else operator.index(cast(int, item))
    except TypeError as error:
        if isinstance(error, Error):  # An index on a device may be closed.
            raise
        index = None
    if index is None:
        raise IndexError("only integers, slices, ..., None, and an index array or mask can index a kernlet.Array")
    if not -extent <= index < extent:
        raise IndexError(f"the index {index} is out of bounds for an axis of size {extent}")
    return index % extent


broadcast = _native.broadcast


class Layout(NamedTuple):
    """Where an array's elements lie. Strides and the offset count elements."""

    shape: Shape
    strides: Shape
    offset: int = 0

    @staticmethod
    def row_major(shape: Shape, offset: int = 0) -> "Layout":
        strides, step = [], 1
        for extent in reversed(shape):
            strides.append(step)
            step *= extent
        return Layout(shape, tuple(reversed(strides)), offset)

    @property
    def contiguous(self) -> bool:
        axes = zip(self.shape, self.strides, Layout.row_major(self.shape).strides, strict=True)
        return 0 in self.shape or all(extent == 1 or stride == dense for extent, stride, dense in axes)

    @property
    def runs_backwards(self) -> bool:
        """Whether some step from one element to the next is negative."""
        return min(self.without_idle_reversals().strides, default=0) < 0

    def without_idle_reversals(self) -> "Layout":
        """The same elements, with no negative stride along an axis that is never stepped along."""
        if min(self.strides, default=0) >= 0:
            return self
        axes = zip(self.shape, self.strides, strict=True)
        return self._replace(strides=tuple(abs(step) if n == 1 or 0 in self.shape else step for n, step in axes))

    def offset_range(self) -> tuple[int, int]:
        """The lowest and highest distance of an element from the first."""
        steps = [(extent - 1) * stride for extent, stride in zip(self.shape, self.strides, strict=True)]
        return sum(step for step in steps if step < 0), sum(step for step in steps if step > 0)

    def reshaped(self, shape: Shape) -> "Layout":
        count = math.prod(self.shape)
        if shape.count(-1) == 1 and (known := -math.prod(shape)) > 0:
            shape = tuple(count // known if extent == -1 else extent for extent in shape)
        if math.prod(shape) != count or min(shape, default=0) < 0:
            raise refusal("reshape", f"an array of the shape {self.shape} cannot take the shape {shape}")
        if not self.contiguous:
            raise refusal("reshape", "the array is not contiguous; copy() it first")
        return Layout.row_major(shape, self.offset)

    def indexed(self, key: Key) -> "Layout":
        """NumPy's basic indexing."""
        axes = zip(self.shape, self.strides, strict=True)
        kept, offset = [], self.offset
        for item in self._one_item_per_axis(key):
            if item is None:
                kept.append((1, 0))
                continue
            extent, stride = next(axes)
            if isinstance(item, slice):
                picked = range(extent)[item]
                kept.append((len(picked), stride * picked.step if len(picked) > 1 else stride))
                offset += stride * picked.start
            else:
                offset += stride * _position(item, extent)
        shape = tuple(extent for extent, _ in kept)
        return Layout(shape, tuple(stride for _, stride in kept), 0 if 0 in shape else offset)

    def _one_item_per_axis(self, key: Key) -> list[_Item]:
        items = list(key) if isinstance(key, tuple) else [key]
        ellipses = [place for place, item in enumerate(items) if item is ...]
        missing = len(self.shape) - sum(item is not None and item is not ... for item in items)
        if missing < 0 or len(ellipses) > 1:
            raise IndexError(f"too many indices for an array of {len(self.shape)} axes")
        place = ellipses[0] if ellipses else len(items)
        items[place : place + 1] = [slice(None)] * missing
        return items
