"""References, and helpers that several test files share."""

import gc
import itertools
import os
import subprocess
import sys
import textwrap
import time
from fractions import Fraction
from pathlib import Path

import hypothesis.strategies as st
import ml_dtypes
import numpy as np

import kernlet as kl

BINDING = Path(__file__).resolve().parent.parent
INSIDE = (-1.757, -1.755, 0.0, 0.001)  # Points of the set that no shortcut recognises, on any device.
FLOATS = [np.dtype(dtype) for dtype in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
ADDABLE = [*FLOATS, np.dtype(np.uint8), np.dtype(np.int32), np.dtype(np.int64)]
PARTICLE = np.dtype([("position", "f4", 3), ("tag", "u1"), ("mass", "f8")], align=True)  # As in kernels.cu.


def noise(shape, dtype=np.float32, seed=0):
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        return np.asarray(generator.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    return np.asarray(generator.standard_normal(shape)).astype(dtype)


def strided(data, place, values):
    """`values`, placed, as a view with drawn steps and perhaps its axes reversed."""
    flip = data.draw(st.booleans())
    values = values.T if flip else values
    steps = [data.draw(st.sampled_from([1, 2, -1, -3])) for _ in values.shape]
    key = (*(slice(None, None, step) for step in steps), ...)
    whole = np.zeros([extent * abs(step) for extent, step in zip(values.shape, steps, strict=True)], values.dtype)
    whole[key] = values
    view = place(whole)[key]
    return view.T if flip else view


def assert_same_bits(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert actual.tobytes() == expected.tobytes()


def exact_dot(x, y, dtype):
    """The exact sum, rounded once. All of it must be finite."""
    return nearest(sum(Fraction(float(a)) * Fraction(float(b)) for a, b in zip(x, y, strict=True)), dtype)


def nearest(exact, dtype):
    """The nearest number of `dtype` to a fraction, ties to even."""
    guess = dtype(float(exact))
    near = [guess, np.nextafter(guess, dtype(np.inf)), np.nextafter(guess, dtype(-np.inf))]
    return min(near, key=lambda value: (abs(Fraction(float(value)) - exact), value.tobytes()[0] & 1))


def sampled(image, points, filter, edge):
    """What a texture gives at points (x, y[, z]) in pixels, in double precision."""
    points = np.float64(points)[:, ::-1]
    sizes = np.array(image.shape[: points.shape[1]])

    def texels(at, weights):
        if edge == "wrap":
            at = at % sizes
        elif edge == "mirror":
            at = np.minimum(at % (2 * sizes), (-1 - at) % (2 * sizes))
        inside = np.clip(at, 0, sizes - 1)
        if edge == "border":
            weights = weights * (inside == at).all(1)
        return (image[tuple(inside.T)].T * weights).T

    if filter == "nearest":
        return texels(np.floor(points).astype(int), np.ones(len(points)))
    first, fraction = np.divmod(points - 0.5, 1)
    corners = itertools.product((0, 1), repeat=len(sizes))
    return sum(texels(first.astype(int) + each, np.where(each, fraction, 1 - fraction).prod(1)) for each in corners)


def keep_busy(queue):
    """Queues some tens of milliseconds of work."""
    counts = kl.empty((1, 2), np.uint32, queue=queue)
    kl.mandelbrot(2, 1, INSIDE, 6_000_000, out=counts, queue=queue)


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        gc.collect()
        time.sleep(0.005)
    return condition()


def python(*args, cwd=None, **environment):
    env = {name: value for name, value in (os.environ | environment).items() if value is not None}
    command = [sys.executable, *map(str, args)]
    return subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=120, check=False)


def run_script(script, prelude="import numpy as np, kernlet as kl\n", **environment):
    """Runs a program in a new process, which must succeed. Returns what it printed."""
    result = python("-c", prelude + textwrap.dedent(script), **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout
