"""Four CPU workers on this machine, each a process with a quarter of its threads."""

import contextlib
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from harness import Line, nothing, race, require, row, size_text

import kernlet as kl

WORKERS = 4
LENGTH = 1 << 28
ROWS, DIM, QUERIES, BEST = 4 * 10**6, 384, 1024, 10
ROWS_AT_ONCE = 100_000


def threads_each() -> int:
    return max(kl.Device("cpu").info.processors // WORKERS, 1)


@contextlib.contextmanager
def local_client(kernlet_threads: int) -> Iterator[Any]:
    import distributed

    cluster = distributed.LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=threads_each(),
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        silence_logs=logging.ERROR,
        env={"KERNLET_DEVICE": "cpu", "KERNLET_THREADS": str(kernlet_threads)},
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@row("dask.dot", needs=["distributed"], gpu=False)
def dot() -> Iterator[Line]:
    """There is a chunk for each of the workers' threads, and a task has one thread, in Kernlet as in BLAS."""
    import dask.array as da
    import distributed

    import kernlet.dask as kd

    with local_client(kernlet_threads=1):
        chunk = -(-LENGTH // (WORKERS * threads_each()))
        # Both halves of a task's input are made together, so that they stay on one worker.
        pairs = da.random.default_rng(1).standard_normal((2, LENGTH), chunks=(2, chunk), dtype=np.float32).persist()
        x, y = pairs[0].persist(), pairs[1].persist()
        distributed.wait([x, y])
        require(kd.dot(x, y).compute() == kl.dot(x.compute().copy(), y.compute().copy()), "the dot")
        ours, theirs = race(
            (lambda: kd.dot(x, y).compute(), nothing), (lambda: da.dot(x, y).compute(), nothing), calls=1
        )
    yield Line(size_text(LENGTH), "Dask's dot", ours, theirs)


@row("dask.search", needs=["distributed"], gpu=False)
def search() -> Iterator[Line]:
    import kernlet.dask as kd

    generator = np.random.default_rng(1)

    def unit_vectors(count: int) -> Any:
        vectors = generator.standard_normal((count, DIM), np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    threads = WORKERS * threads_each()
    with (
        kl.settings(threads=threads),
        local_client(threads_each()) as client,
        kd.ShardedIndex(client, DIM) as sharded,
        kl.Index(DIM, device="cpu") as whole,
        ThreadPoolExecutor(1) as sender,  # Sends some rows while the next are made.
    ):
        adding = None
        for _ in range(ROWS // ROWS_AT_ONCE):
            rows = unit_vectors(ROWS_AT_ONCE)
            whole.add(rows)
            if adding is not None:
                adding.result()
            adding = sender.submit(sharded.add, rows)
        if adding is not None:
            adding.result()
        queries = unit_vectors(QUERIES)
        found, expected = sharded.search(queries, BEST), whole.search(queries, BEST)
        require(np.array_equal(found[0], expected[0]) and np.array_equal(found[1], expected[1]), "the search")
        ours, theirs = race(
            (lambda: sharded.search(queries, BEST), nothing),
            (lambda: whole.search(queries, BEST), nothing),
            calls=1,
            rounds=9,
        )
    yield Line(f"{QUERIES} queries", f"one index with {threads} threads", ours, theirs)
