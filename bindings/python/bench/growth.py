"""Runs cases of the sweep at their size and at ten times that, and prints how time and memory grow for each op."""

import ctypes
import math
import re
import statistics
import sys
import time
from pathlib import Path
from typing import NamedTuple

# A bundle is never written to, and this must come before the imports below.
# ruff: noqa: E402
sys.dont_write_bytecode = True

import numpy as np
from gpu import race_on_gpu, wait
from harness import Work
from sweep.cases import LEAST_BYTES, MAKERS, Case, draw_case
from sweep.options import positive, sweep_parser
from sweep.peers import checked_beside_numpy, checked_beside_torch, seconds_on_host

import kernlet as kl

SCALE = 10
FILLER_BYTES = 512 << 20
COLD_CALLS = 5


class Cost(NamedTuple):
    seconds: float
    memory: float  # The most that the call takes, with its result, as a multiple of its operands' bytes.


def process_bytes(field: str) -> int:
    (kib,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text(encoding="ascii"))
    return 1024 * int(kib)


def give_memory_back() -> None:
    kl.Device("cpu").trim()
    ctypes.CDLL(None).malloc_trim(0)


def peak_on_host(work: Work) -> int:
    """Linux resets a process's peak when asked to."""
    give_memory_back()
    Path("/proc/self/clear_refs").write_text("5", encoding="ascii")
    before = process_bytes("VmRSS")
    work()
    return process_bytes("VmHWM") - before


def cold_seconds_on_host(work: Work) -> float:
    """Of a call that finds nothing in the cache, and gets its memory from the system, as a large one always does."""
    filler = np.ones(FILLER_BYTES // 4, np.int32)

    def once() -> float:
        give_memory_back()
        kl.sum(filler)
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(COLD_CALLS))


def peak_on_gpu(work: Work) -> int:
    """The pool keeps all that the call has used, once it has no limit."""
    gpu = kl.Device("cuda")
    gpu.trim()
    before = gpu.memory_stats().free_bytes
    with kl.settings(pool_limit=before):
        work()
        wait()
        return before - gpu.memory_stats().free_bytes


def cost_of(case: Case, device: str, cold: bool) -> Cost:
    given = sum(math.prod(operand.shape) * np.dtype(operand.dtype).itemsize for operand in case.operands)
    with kl.settings(device=device):
        if device == "cpu":
            ours, _ = checked_beside_numpy(case)
            return Cost((cold_seconds_on_host if cold else seconds_on_host)(ours), peak_on_host(ours) / given)
        ours, _ = checked_beside_torch(case)
        (seconds,) = race_on_gpu(ours, rounds=3, sample_seconds=1e-3)
        return Cost(seconds, peak_on_gpu(ours) / given)


def main() -> None:
    parser = sweep_parser(__doc__)
    parser.add_argument("--cases", type=positive, default=5, help="for each op, by default 5")
    parser.add_argument("--cold", action="store_true", help="on the CPU, empty the cache and the heap before each call")
    asked = parser.parse_args()
    least_bytes = LEAST_BYTES[asked.device]

    print("The most of each op's cases. Memory is a multiple of the operands' bytes, at each of the two sizes.")
    print(f"{'op':16}{'from cold' if asked.cold else 'time grows':>10} memory at 10x")
    for op in asked.ops:
        numbers = range(list(MAKERS).index(op), asked.cases * len(MAKERS), len(MAKERS))
        usual, large = (
            [cost_of(draw_case(asked.seed, number, least_bytes, scale), asked.device, asked.cold) for number in numbers]
            for scale in (1, SCALE)
        )
        growth, number = max((b.seconds / a.seconds, n) for a, b, n in zip(usual, large, numbers, strict=True))
        memory = (max(cost.memory for cost in costs) for costs in (usual, large))
        case = draw_case(asked.seed, number, least_bytes)
        print(f"{op:16}{growth:10.1f}", *(f"{each:6.2f}" for each in memory), f" {case}", flush=True)


if __name__ == "__main__":
    main()
