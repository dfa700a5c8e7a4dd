"""A result that was never computed gives its error, at every way out, until it is overwritten."""

import textwrap

import pytest
from support import INSIDE, run_script

PRELUDE = """
import contextlib, copy, os, pickle, resource, sys
import numpy as np, kernlet as kl

def appended(z):
    rows = kl.empty(0, z.dtype)
    rows.append(z)
    return rows.numpy()

READS = [
    lambda z: z.numpy(),
    lambda z: z.numpy(copy=False),
    lambda z: z[:2].tolist(),
    lambda z: z[1].item(),
    lambda z: float(z[1]),
    lambda z: bool(z[1]),
    lambda z: z[1] == 0,
    lambda z: f"{z[1]:g}",
    np.asarray,
    np.from_dlpack,
    lambda z: np.from_dlpack(z, copy=True),
    lambda z: z.__dlpack__(stream=-1),
    pickle.dumps,
    lambda z: copy.deepcopy(z).numpy(),
    lambda z: kl.asarray(z, copy=True).numpy(),
    lambda z: kl.asarray(z, readonly=True).numpy(),
    lambda z: kl.dot(z, z),
    lambda z: kl.add(kl.add(z, z), 1).numpy(),
    lambda z: kl.add(z, z, queue=kl.Queue()).numpy(),
    lambda z: kl.top_k(z, 1)[1].numpy(),
    appended,
]

def errors_of(z):
    found = set()
    for place, read in enumerate(2 * READS):
        try:
            read(z)
            found.add(f"read {place} gave a value")
        except kl.Error as error:
            found.add(f"{error.status.name} in {error.operation}")
    return sorted(found)

def overwritten(z):
    z[...] = 3
    return kl.add(z, z).numpy(copy=False)[[0, -1]].tolist()
"""


def run(script):
    return run_script(textwrap.dedent(script), prelude=PRELUDE, KERNLET_DEVICE="cpu").splitlines()


def test_work_that_stayed_with_the_parent_of_a_fork():
    script = f"""
        x = kl.asarray(np.ones(100_000, np.float32))
        kl.mandelbrot(2, 1, {INSIDE}, 10**8, out=kl.empty((1, 2), np.uint32))
        z = kl.add(x, x)
        if os.fork() == 0:
            try:
                x.device.default_queue.wait()
            except kl.Error as error:
                print(error.status.name)
            print(*errors_of(z), overwritten(z), x[0].item(), sep="\\n")
            raise SystemExit
        print(os.wait()[1], z[-1].item())
    """
    assert run(script) == ["FORKED", "FORKED in add", "[6.0, 6.0]", "1.0", "0 2.0"]


@pytest.mark.parametrize("queue", ["None", "kl.Queue()"])
def test_queued_work_that_ran_out_of_memory(queue):
    script = f"""
        queue = {queue}
        scores = kl.asarray(np.arange(2**23, dtype=np.float32))
        values, indices = kl.empty(2**23, np.float32), kl.empty(2**23, np.int64)
        kl.add(scores, scores, out=values, queue=queue).numpy()  # Starts the threads.
        scores.device.trim()
        unlimited = resource.getrlimit(resource.RLIMIT_AS)
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**20, unlimited[1]))
        kl.top_k(scores, 2**23, out=(values, indices), queue=queue)
        try:
            indices[0].item()
        except MemoryError as error:
            print(error.operation)
        resource.setrlimit(resource.RLIMIT_AS, unlimited)
        print(*errors_of(values[:1000]), overwritten(values), sep="\\n")
        with contextlib.suppress(MemoryError):  # A queue that no read has run on has yet to report the failure.
            (queue or scores.device.default_queue).wait()
        kl.top_k(scores, 2**23, out=(values, indices), queue=queue)
        print(indices[0].item())
    """
    assert run(script) == ["top_k", "OUT_OF_MEMORY in top_k", "[6.0, 6.0]", str(2**23 - 1)]
