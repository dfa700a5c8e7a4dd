"""Fills a case's operands for NumPy or PyTorch, checks Kernlet against that peer, and times both."""

import math
import statistics
import time
from typing import Any

import numpy as np
from gpu import DEVICE, race_on_gpu, wait
from harness import Work, require
from host import wait_until_idle

import kernlet as kl

from .cases import Case
from .operands import Operand

SPARSE_SHARE = 1e-3
# Linux may wake a thread on its waker's core, and move it only at a later tick.
WARM_UP_SECONDS = 10e-3
SLOW_SECONDS = 0.1


def filled(operand: Operand, fractions: Any, convert: Any, permute: Any) -> Any:
    """`fractions` is flat and uniform in [0, 1), with one element more than is stored."""
    kind = np.dtype(operand.dtype).kind
    if operand.data == "equal":
        values = fractions * 0 + 1
    elif kind == "b":
        values = fractions < (SPARSE_SHARE if operand.data == "sparse" else 0.5)
    elif operand.data == "below":
        values = convert((fractions * operand.limit).clip(0, operand.limit - 1), "int64")
    else:
        values = 2 * fractions - 1 if kind == "f" else fractions * 200
    flat = convert(values, operand.dtype)
    stored = (flat[1:] if operand.layout == "offset" else flat[:-1]).reshape(operand.stored_shape())
    view = (
        stored[..., :-3] if operand.layout == "padded" else stored[..., ::2] if operand.layout == "stepped" else stored
    )
    return permute(view, tuple(np.argsort(operand.order).tolist()))


def agree(case: Case, ours: Any, theirs: Any) -> bool:
    """For two arrays of one peer, in double precision."""
    if math.prod(ours.shape) == math.prod(theirs.shape) == 1:
        ours = ours.reshape(theirs.shape)
    if ours.shape != theirs.shape or math.prod(ours.shape) == 0:
        return bool(ours.shape == theirs.shape)
    dtype = np.dtype(case.operands[-1].dtype)
    rounds = case.terms != 0 and dtype.kind == "f"
    # A sum of n terms that is rounded at each step is off by about n roundings of 1.
    slack = 4 * float(np.finfo(dtype).eps) * (case.terms + abs(theirs)) if rounds else 0
    return bool(((abs(ours - theirs) <= slack) | (abs(theirs) == math.inf)).all())


def checked_beside_numpy(case: Case) -> list[Work]:
    """Our work and NumPy's. Our result has been checked."""
    generator = np.random.default_rng(1)

    def array(operand: Operand) -> Any:
        count = math.prod(operand.stored_shape()) + 1
        fractions = np.arange(count) / count if operand.data == "sorted" else generator.random(count, np.float32)
        return filled(operand, fractions, lambda x, dtype: x.astype(dtype), np.transpose)

    arrays = [array(operand) for operand in case.operands]
    works: list[Work] = [lambda: case.ours(*arrays), lambda: case.numpy(np, *arrays)]
    with kl.settings(device="cpu"), np.errstate(all="ignore"):
        results = works[0](), case.reference(*arrays) if case.reference else works[1]()
        require(agree(case, *(np.array(result, np.float64) for result in results)), str(case))
    return works


def beside_numpy(case: Case) -> tuple[float, float]:
    """Our seconds and NumPy's."""
    with kl.settings(device="cpu"), np.errstate(all="ignore"):
        ours, theirs = (seconds_on_host(work) for work in checked_beside_numpy(case))
    return ours, theirs


def seconds_on_host(work: Work) -> float:
    """The median of a few calls, once the other side's threads sleep and this side's have found their cores."""
    wait_until_idle()
    begun = time.perf_counter()
    work()
    if (first := time.perf_counter() - begun) > SLOW_SECONDS:
        return first
    while time.perf_counter() - begun < WARM_UP_SECONDS:
        work()
    times: list[float] = []
    while len(times) < 3 or (len(times) < 15 and sum(times) < 0.03):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def checked_beside_torch(case: Case) -> list[Work]:
    """Our work and PyTorch's, whose results agree."""
    import torch

    torch.manual_seed(1)

    def tensor(operand: Operand) -> Any:
        count = math.prod(operand.stored_shape()) + 1
        fractions = torch.rand(count, device=DEVICE)
        if operand.data == "sorted":
            fractions = fractions.sort()[0]
        return filled(operand, fractions, lambda x, dtype: x.to(getattr(torch, dtype)), torch.permute)

    def result_of(work: Work) -> Any:
        wait()
        result: Any = work()
        wait()
        shared = torch.from_dlpack(result) if hasattr(result, "__dlpack__") else torch.tensor(result, device=DEVICE)
        return (shared.view(torch.int64) if shared.dtype == torch.uint64 else shared).to(torch.float64, copy=True)

    tensors = [tensor(operand) for operand in case.operands]
    arrays = [kl.from_dlpack(each) for each in tensors]
    works: list[Work] = [lambda: case.ours(*arrays), lambda: case.torch(torch, *tensors)]
    require(agree(case, *map(result_of, works)), str(case))
    return works


def beside_torch(case: Case) -> tuple[float, float]:
    """Our seconds and PyTorch's."""
    ours, theirs = race_on_gpu(*checked_beside_torch(case), rounds=3, sample_seconds=1e-3)
    return ours, theirs
