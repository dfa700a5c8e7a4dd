"""`cliffs.py` runs the same cases with any seed, and lists the worst."""

import functools
import statistics
from collections.abc import Iterator

from harness import Line, row
from sweep.cases import LEAST_BYTES, draw_case
from sweep.peers import beside_numpy, beside_torch

SEED = 10
CASES = 500


@functools.cache
def on_gpu() -> list[Line]:
    cases = (draw_case(SEED, number, LEAST_BYTES["cuda"]) for number in range(CASES))
    return [Line(str(case), "PyTorch", *beside_torch(case)) for case in cases]


@row("sweep.worst", needs=["torch"])
def worst() -> Iterator[Line]:
    yield min(on_gpu(), key=lambda line: line.theirs / line.ours)


@row("sweep.mean", needs=["torch"])
def mean() -> Iterator[Line]:
    ours, theirs = (statistics.geometric_mean(times) for times in zip(*(line[2:4] for line in on_gpu()), strict=True))
    yield Line(f"the geometric mean of {CASES}", "PyTorch", ours, theirs)


@row("host.sweep", needs=[], gpu=False)
def on_host() -> Iterator[Line]:
    cases = (draw_case(SEED, number, LEAST_BYTES["cpu"]) for number in range(CASES))
    yield min(
        (Line(str(case), "NumPy", *beside_numpy(case)) for case in cases), key=lambda line: line.theirs / line.ours
    )
