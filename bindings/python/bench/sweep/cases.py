"""The ops of the sweep. Each call makes its own result, unless the op works in place, in Kernlet and in the peer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import kernlet as kl

from .operands import Drawer, Operand

FLOATS = ("float32", "float32", "float32", "float64", "float16")
NUMBERS = (*FLOATS, "int32", "int64", "uint8")
ORDERS = ("noise", "noise", "noise", "sorted", "equal", "below")
LEAST_BYTES = {"cpu": 4 << 20, "cuda": 16 << 20}  # Of a case on each device.


class Case(NamedTuple):
    op: str
    operands: list[Operand]
    ours: Callable[..., Any]
    # These two take the peer's module first.
    numpy: Callable[..., Any]
    torch: Callable[..., Any]
    terms: int = 0  # How many floats are added into a result, by a peer that rounds at each step.
    reference: Callable[..., Any] | None = None  # Checks our result on the CPU, where `numpy` cannot be trusted to.

    def __str__(self) -> str:
        return f"{self.op}: {', '.join(map(str, self.operands))}"


Maker = Callable[[Drawer], Case]
MAKERS: dict[str, Maker] = {}


def maker(make: Maker) -> Maker:
    MAKERS[make.__name__] = make
    return make


def any_array(draw: Drawer, dtypes: tuple[str, ...], *axis_counts: int, data: str = "noise") -> Operand:
    dtype = draw.choice(dtypes)
    return draw.operand(draw.shape(dtype, *axis_counts), dtype, data)


@maker
def add(draw: Drawer) -> Case:
    a = any_array(draw, NUMBERS, 1, 2, 2, 3, 4)
    return Case("add", [a, draw.partner(a)], kl.add, lambda _, a, b: a + b, lambda _, a, b: a + b)


@maker
def elementwise(draw: Drawer) -> Case:
    a = any_array(draw, NUMBERS, 1, 2, 2, 3, 4)
    name = draw.choice(["multiply", "greater", "maximum", "subtract"])

    def peer(module: Any, a: Any, b: Any) -> Any:
        return getattr(module, name)(a, b)

    return Case(name, [a, draw.partner(a)], getattr(kl, name), peer, peer)


@maker
def astype(draw: Drawer) -> Case:
    a = any_array(draw, NUMBERS, 1, 2, 3)
    to = draw.choice([dtype for dtype in FLOATS if dtype != a.dtype])
    return Case(
        f"astype {to}", [a], lambda a: kl.astype(a, to), lambda _, a: a.astype(to), lambda t, a: a.to(getattr(t, to))
    )


@maker
def copy(draw: Drawer) -> Case:
    to = any_array(draw, NUMBERS, 2, 3, 3, 4)
    source = draw.operand(to.shape, to.dtype, layout="permuted") if draw.random() < 0.6 else draw.partner(to)

    def by(assign: Callable[[Any, Any], object], to: Any, source: Any) -> Any:
        assign(to, source)
        return to

    return Case(
        "copy",
        [to, source],
        lambda to, source: by(kl.copyto, to, source),
        lambda _, to, source: by(np.copyto, to, source),
        lambda _, to, source: to.copy_(source),
    )


@maker
def transpose(draw: Drawer) -> Case:
    a = any_array(draw, NUMBERS, 2, 2, 3)
    return Case(
        "transpose",
        [a],
        kl.transpose,
        lambda _, a: a.mT.copy(),
        lambda t, a: a.mT.clone(memory_format=t.contiguous_format),
    )


def scalar_out(x: Any, dtype: str) -> Any:
    """Where a single result goes, so that it stays on the GPU as PyTorch's does, and neither side waits for it."""
    return kl.empty((), dtype, device=x.device) if isinstance(x, kl.Array) else None


@maker
def dot(draw: Drawer) -> Case:
    x = any_array(draw, FLOATS, 1, 2, 2, 2)
    if len(x.shape) == 2 and draw.random() < 0.4:
        return Case(
            "dot", [x, x], kl.dot, lambda _, x, y: np.vecdot(x, y), lambda t, x, y: t.linalg.vecdot(x, y), x.shape[-1]
        )
    y = draw.operand(x.shape[-1:], x.dtype, layout="C")
    result = "float64" if x.dtype == "float64" else "float32"
    ours = kl.dot if len(x.shape) == 2 else lambda x, y: kl.dot(x, y, scalar_out(x, result))
    return Case("dot", [x, y], ours, lambda _, x, y: x @ y, lambda _, x, y: x @ y, x.shape[-1])


@maker
def matmul(draw: Drawer) -> Case:
    a = any_array(draw, FLOATS, 2)
    b = draw.operand((a.shape[1], draw.choice([1, 2, 4])), a.dtype, layout="C")
    return Case("matmul", [a, b], kl.matmul, lambda _, a, b: a @ b, lambda _, a, b: a @ b, a.shape[1])


@maker
def reduce(draw: Drawer) -> Case:
    name = draw.choice(["sum", "sum", "mean", "var", "max", "argmax", "count_nonzero"])
    x = any_array(draw, FLOATS if name in ("mean", "var") else NUMBERS, 1, 2, 2, 3)
    axis = draw.choice([None, *range(len(x.shape))])
    extent = int(np.prod(x.shape)) if axis is None else x.shape[axis]
    extra: dict[str, int] = {"correction": 0} if name == "var" else {}
    # With an axis, a single result stays on the GPU as PyTorch's does, and neither side waits for it.
    keeps = axis is None or len(x.shape) == 1

    def by_torch(torch: Any, x: Any) -> Any:
        return getattr(torch, "amax" if name == "max" else name)(x, dim=axis, **extra)

    return Case(
        f"{name} along {axis}",
        [x],
        lambda x: getattr(kl, name)(x, axis, keepdims=keeps),
        lambda _, x: getattr(np, name)(x, axis, keepdims=keeps),
        by_torch,
        extent if name in ("sum", "mean", "var") else 0,
    )


@maker
def cumulative_sum(draw: Drawer) -> Case:
    x = any_array(draw, NUMBERS, 1, 2, 2, 3)
    axis = draw.randrange(len(x.shape))

    def peer(module: Any, x: Any) -> Any:
        return module.cumsum(x, axis)

    return Case(f"cumulative_sum along {axis}", [x], lambda x: kl.cumulative_sum(x, axis), peer, peer, x.shape[axis])


def largest(scores: Any, k: int) -> Any:
    """NumPy's quickest way to the values and the places of the best."""
    if k == 1:
        return np.take_along_axis(scores, np.argmax(scores, -1, keepdims=True), -1)
    best = np.take_along_axis(scores, np.argpartition(scores, -k, -1)[..., -k:], -1)
    return np.take_along_axis(best, np.argsort(best, -1)[..., ::-1], -1)


@maker
def top_k(draw: Drawer) -> Case:
    x = any_array(draw, NUMBERS, 1, 2, 2, data=draw.choice(ORDERS))
    k = min(draw.choice([1, 1, 5, 10, 100, 1000]), x.shape[-1])
    return Case(f"top {k}", [x], lambda x: kl.top_k(x, k)[0], lambda _, x: largest(x, k), lambda _, x: x.topk(k)[0])


@maker
def search(draw: Drawer) -> Case:
    dtype = draw.choice(FLOATS)
    shape = tuple(sorted(draw.shape(dtype, 2), reverse=True))
    return Case(
        "search",
        [draw.operand(shape, dtype), draw.operand(shape[1:], dtype, layout="C")],
        lambda rows, query: kl.search(rows, query, 10)[0],
        lambda _, rows, query: largest(rows @ query, 10),
        lambda _, rows, query: (rows @ query).topk(10)[0],
        shape[1],
    )


@maker
def sort(draw: Drawer) -> Case:
    x = any_array(draw, NUMBERS, 1, 2, 2, data=draw.choice(ORDERS))
    axis = draw.choice([0, -1, -1])
    if draw.random() < 0.5:
        return Case(
            f"sort along {axis}",
            [x],
            lambda x: kl.sort(x, axis),
            lambda _, x: np.sort(x, axis),
            lambda _, x: x.sort(axis)[0],
            # With AVX-512, NumPy 2.5's quickest sort leaves some arrays of f16 out of order.
            reference=lambda x: np.sort(x, axis, kind="stable"),
        )
    return Case(
        f"argsort along {axis}",
        [x],
        lambda x: kl.argsort(x, axis),
        lambda _, x: np.argsort(x, axis, stable=True),
        lambda _, x: x.argsort(dim=axis, stable=True),
    )


@maker
def take(draw: Drawer) -> Case:
    x = any_array(draw, NUMBERS, 1, 2, 2, 3)
    axis = draw.choice([0, draw.randrange(len(x.shape))])
    indices = draw.operand((x.shape[axis],), "int64", "below", x.shape[axis], "C")
    return Case(
        f"take along {axis}",
        [x, indices],
        lambda x, at: kl.take(x, at, axis),
        lambda _, x, at: np.take(x, at, axis),
        lambda _, x, at: x.index_select(axis, at),
    )


@maker
def compress(draw: Drawer) -> Case:
    x = any_array(draw, NUMBERS, 1, 2, 2)
    mask = draw.operand(x.shape[:1], "bool", draw.choice(["noise", "sparse", "equal"]), layout="C")
    return Case("compress", [mask, x], kl.compress, lambda _, mask, x: x[mask], lambda _, mask, x: x[mask])


@maker
def nonzero(draw: Drawer) -> Case:
    mask = any_array(draw, ("bool",), 1, 2, 3, data=draw.choice(["noise", "sparse"]))
    return Case(
        "nonzero", [mask], lambda x: kl.nonzero(x)[-1], lambda _, x: np.nonzero(x)[-1], lambda _, x: x.nonzero()[:, -1]
    )


@maker
def scatter_add(draw: Drawer) -> Case:
    values = any_array(draw, ("float32", "float32", "float64", "int32", "int64"), 1, 2, 2)
    rows = draw.log_uniform(1, values.shape[0])
    shape = (rows, *values.shape[1:])

    # Each side goes on adding to its own array, whose first sums are checked.
    outs: dict[str, Any] = {}

    def out_of(side: str, make: Callable[[], Any]) -> Any:
        return outs[side] if side in outs else outs.setdefault(side, make())

    def by_numpy(_: Any, at: Any, values: Any) -> Any:
        np.add.at(out_of("peer", lambda: np.zeros(shape, values.dtype)), at, values)
        return outs["peer"]

    def ours(at: Any, values: Any) -> Any:
        def zeros() -> Any:
            on_device = isinstance(values, kl.Array)
            return kl.zeros(shape, values.dtype, device=values.device) if on_device else np.zeros(shape, values.dtype)

        return kl.scatter_add(out_of("ours", zeros), at, values)

    return Case(
        "scatter_add",
        [draw.operand(values.shape[:1], "int64", "below", rows, "C"), values],
        ours,
        by_numpy,
        lambda _, at, values: out_of("peer", lambda: values.new_zeros(shape)).index_add_(0, at, values),
        values.shape[0] // rows + 10,
    )


@maker
def bincount(draw: Drawer) -> Case:
    dtype = draw.choice(["uint8", "int32", "int64"])
    limit = draw.log_uniform(2, 256 if dtype == "uint8" else 10**6)

    def peer(module: Any, x: Any) -> Any:
        return module.bincount(x)

    return Case("bincount", [draw.operand(draw.shape(dtype, 1), dtype, "below", limit)], kl.bincount, peer, peer)


@maker
def histogram(draw: Drawer) -> Case:
    # No whole number is near an edge, where the peers' arithmetic differs.
    bins = draw.choice([8, 64, 256, 4096])
    x = any_array(draw, ("float32", "float64"), 1, 2, data=draw.choice(["below", "equal"]))._replace(limit=bins)
    low, high = -0.5, bins - 0.5
    return Case(
        f"histogram of {bins}",
        [x],
        lambda x: kl.histogram(x, bins, (low, high))[0],
        lambda _, x: np.histogram(x, bins, (low, high))[0],
        lambda _, x: x.histc(bins, low, high),
        1,
    )


def op_of(number: int) -> str:
    """The ops take turns."""
    return list(MAKERS)[number % len(MAKERS)]


def draw_case(seed: int, number: int, least_bytes: int, scale: int = 1) -> Case:
    """A case depends on nothing but these arguments."""
    return MAKERS[op_of(number)](Drawer(f"{seed} {number}", least_bytes, scale))
