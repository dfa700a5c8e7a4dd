"""Draws the arrays of a case, as descriptions that either peer can fill."""

import math
import random
from typing import NamedTuple

import numpy as np

Shape = tuple[int, ...]

# Lengths that programs have, with the neighbours that kernels like less.
USUAL_EXTENTS = (2, 3, 3, 4, 5, 8, 16, 31, 32, 64, 65, 100, 128, 224, 384, 385, 768, 1000, 1024, 4096)
LAYOUTS = ("C",) * 6 + ("F", "F", "permuted", "padded", "stepped", "offset")


class Operand(NamedTuple):
    shape: Shape
    dtype: str
    order: Shape  # Its axes in memory, outermost first.
    layout: str = "C"
    data: str = "noise"  # Or "sorted", "equal", "sparse" or "below" `limit`.
    limit: int = 100

    def stored_shape(self) -> Shape:
        shape = [self.shape[axis] for axis in self.order]
        if self.layout in ("padded", "stepped"):
            shape[-1] = shape[-1] + 3 if self.layout == "padded" else 2 * shape[-1]
        return tuple(shape)

    def __str__(self) -> str:
        words = [self.dtype, "x".join(map(str, self.shape))]
        if self.layout != "C":
            words.append(f"axes {''.join(map(str, self.order))}" if self.layout == "permuted" else self.layout)
        if self.data != "noise":
            words.append(f"below {self.limit}" if self.data == "below" else self.data)
        return " ".join(words)


class Drawer(random.Random):
    """Its arrays have between `least_bytes` and four times that, before one axis is made `scale` times as long."""

    def __init__(self, seed: str, least_bytes: int, scale: int) -> None:
        super().__init__(seed)
        self.least_bytes = least_bytes
        self.scale = scale

    def log_uniform(self, low: int, high: int) -> int:
        return round(low * math.pow(high / low, self.random()))

    def shape(self, dtype: str, *axis_counts: int) -> Shape:
        count = self.least_bytes * 4 ** self.random() / np.dtype(dtype).itemsize
        extents: list[int] = []
        for _ in range(self.choice(axis_counts) - 1):
            room = max(2, int(count / math.prod(extents) / 2))
            usual = self.choice(USUAL_EXTENTS)
            extents.append(usual if usual <= room and self.random() < 0.7 else self.log_uniform(2, room))
        # The axis that takes the rest is most often the first.
        rest = self.scale * math.ceil(count / math.prod(extents))
        extents.insert(self.choice([0, self.randint(0, len(extents))]), rest)
        return tuple(extents)

    def operand(self, shape: Shape, dtype: str, data: str = "noise", limit: int = 100, layout: str = "") -> Operand:
        layout = layout or self.choice(LAYOUTS)
        order = list(range(len(shape)))
        if layout == "F":
            order.reverse()
        elif layout == "permuted":
            self.shuffle(order)
        if layout in ("F", "permuted") and order == sorted(order):
            layout = "C"
        return Operand(shape, dtype, tuple(order), layout, data, limit)

    def partner(self, first: Operand) -> Operand:
        """Another input of an elementwise op: laid out alike, otherwise, or broadcast."""
        kind = self.random()
        if kind < 0.45:
            return first
        if kind < 0.65:
            return self.operand(first.shape, first.dtype)
        shape = tuple(self.choice([1, extent]) for extent in first.shape)
        return self.operand(shape, first.dtype, layout="C")
