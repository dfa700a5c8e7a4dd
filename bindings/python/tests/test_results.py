"""The arrays that ops make for their results, and what a call holds on to."""

import gc
import sys
import weakref

import hypothesis.strategies as st
import numpy as np
import pytest
from hypothesis import given
from support import assert_same_bits, noise

import kernlet as kl

SHAPES = st.lists(st.sampled_from([0, 1, 1, 2, 3]), max_size=4).map(tuple)
CALLS = {
    "add": lambda x, **options: kl.add(x, x, **options),
    "subtract": lambda x, **options: kl.subtract(x, x[0], **options),
    "greater": lambda x, **options: kl.greater(x, 0, **options),
    "astype": lambda x, **options: kl.astype(x, np.float64, **options),
    "sum": lambda x, **options: kl.sum(x, 0, **options),
    "matmul": lambda x, **options: kl.matmul(x, x.T, **options),
    "transpose": kl.transpose,
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@given(SHAPES, SHAPES, st.sampled_from(["add", "subtract"]))
def test_shapes_broadcast_as_in_numpy(place, left, right, name):
    a, b = noise(left), noise(right, seed=1)
    try:
        expected = getattr(np, name)(a, b)
    except ValueError:
        with pytest.raises(kl.ArgumentError) as caught:
            getattr(kl, name)(place(a), place(b))
        assert f"{left} and {right}, do not broadcast" in str(caught.value)
    else:
        assert_same_bits(getattr(kl, name)(place(a), place(b)), expected)


@each_call
def test_a_result_is_like_any_new_array(device, call):
    a = noise((2, 3))
    result, expected = call(kl.asarray(a, device, readonly=True)), call(a)
    assert (type(result), result.device, result.memory, result.readonly) == (kl.Array, device, "device", False)
    assert (result.shape, result.ndim, result.strides) == (expected.shape, expected.ndim, expected.strides)
    view = result[1:]
    result.append(expected[0])
    assert (len(result), len(view)) == (len(expected) + 1, len(expected) - 1)
    assert_same_bits(result, np.concatenate([expected, expected[:1]]))
    result.close()
    assert repr(view).startswith("<closed")


@each_call
def test_a_result_follows_its_queue(queue, call):
    a = noise((2, 3))
    assert_same_bits(call(kl.asarray(a, queue.device), queue=queue), call(a))
    with pytest.raises(kl.ArgumentError, match=r"queue must be a kernlet\.Queue, not str"):
        call(kl.asarray(a, queue.device), queue="cpu")


@each_call
def test_calls_keep_nothing(device, call):
    x = kl.asarray(noise((2, 3)), device)

    def held():
        gc.collect()
        return kl.live_handles(), *map(sys.getrefcount, (x, x.shape, device, kl.Array))

    call(x)
    before = held()
    for _ in range(20):
        result = weakref.ref(call(x))
        assert result() is None
        with pytest.raises(kl.ArgumentError):
            call(x, report=3)
    assert held() == before


def test_a_result_too_large_to_count_is_refused(device):
    tall = kl.empty((2**40, 1, 0), device=device)
    with pytest.raises(kl.ArgumentError, match="the size in bytes"):
        kl.subtract(tall, kl.empty((2**40, 0), device=device))


def test_an_array_cannot_be_made_without_memory():
    for arguments in [(), ((), np.dtype("f4"), ()), ((None,) * 4, np.dtype("f4"), ((1,), (1,), 0))]:
        with pytest.raises((TypeError, IndexError)):
            kl.Array(*arguments)
