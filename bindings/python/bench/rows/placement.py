"""Whether the library, left to choose, runs the later ops on NumPy's arrays where they end soonest."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Line, Work, race, require, row, size_text

import kernlet as kl

CHAIN = "out = exp(-x * x) * sin(y) + 0.5f * x"
LOOP = "float z = x; for (int k = 0; k < 100; ++k) z = 0.5f * z * z + 0.1f * y; out = z"


def jobs(count: int) -> Iterator[tuple[str, Work, Any]]:
    """Each op on about `count` elements, and the array that it writes."""
    generator = np.random.default_rng(1)
    x, y = generator.random((2, count), np.float32)
    places = generator.integers(0, count, count)
    mask, small = x < 0.5, places % 1000
    floats, doubles, integers = np.empty_like(x), np.empty(count), np.empty_like(places)
    side = math.isqrt(count)
    square, wide_square, rows = x.reshape(side, side), y.astype(np.float64).reshape(side, side), x.reshape(-1, 128)
    bins, sums = integers[:1000], floats[:side]

    yield "a short map", lambda: kl.map(CHAIN, out=floats, x=x, y=y), floats
    yield "a map with a loop", lambda: kl.map(LOOP, out=floats, x=x, y=y), floats
    yield "sum", lambda: kl.sum(square, 0, out=sums), sums
    yield "cumulative_sum", lambda: kl.cumulative_sum(x, out=floats), floats
    yield "matmul", lambda: kl.matmul(square, square, floats.reshape(side, side)), floats
    yield "f64 matmul", lambda: kl.matmul(wide_square, wide_square, doubles.reshape(side, side)), doubles
    yield "sort", lambda: kl.sort(x, out=floats), floats
    yield "argsort", lambda: kl.argsort(x, out=integers), integers
    yield "sort of rows", lambda: kl.sort(rows, out=floats.reshape(-1, 128)), floats
    for name, k in (("top 10", 10), ("top quarter", count // 4)):
        yield name, functools.partial(kl.top_k, x, k, out=(floats[:k], integers[:k])), integers[:k]
    for number in (1, 16, 128):
        best = floats[: 10 * number].reshape(-1, 10), integers[: 10 * number].reshape(-1, 10)
        yield f"search for {number}", functools.partial(kl.search, rows, rows[:number], 10, out=best), best[1]
    yield "take", lambda: kl.take(x, places, out=floats), floats
    yield "compress", lambda: kl.compress(mask, x, out=floats), floats[: np.count_nonzero(mask)]
    yield "scatter_add", lambda: kl.scatter_add(floats, places, x), floats
    yield "bincount", lambda: kl.bincount(small, out=bins), bins
    yield "histogram", lambda: kl.histogram(x, 1000, (0, 1), out=bins), bins


def seconds_on(device: str, work: Work) -> float:
    with kl.settings(device=device):
        (once,) = race((work, lambda: None), calls=1, rounds=1)
        (seconds,) = race((work, lambda: None), calls=1, rounds=max(3, min(100, int(0.01 / once))))
    return seconds


@row("placement", needs=[])
def placement() -> Iterator[Line]:
    for count in (2**14, 2**16, 2**18, 2**20, 2**22, 2**24):
        for name, work, result in jobs(count):
            results = []
            for device in ("cpu", "cuda", "auto"):
                result.fill(0)
                with kl.settings(device=device):
                    work()
                results.append(result.tobytes())
            require(len(set(results)) == 1, f"{name} on some device")
            # The row is the worst of many cases, so one disturbed turn must not decide it.
            turns = [[seconds_on(device, work) for device in ("cpu", "auto", "cuda")] for _ in range(2)]
            on_cpu, chosen, on_gpu = map(min, *turns)
            yield Line(f"{name} {size_text(count)}", "on the CPU", chosen, on_cpu)
            yield Line(f"{name} {size_text(count)}", "on the GPU", chosen, on_gpu)
