"""Ops inside PyTorch's capture of a CUDA graph."""

import gc

import numpy as np
import pytest
from support import assert_same_bits, exact_dot, noise

import kernlet as kl

SIZE = 5000


@pytest.fixture
def torch(gpu):
    gc.collect()  # An earlier test's graph would spoil a capture during which it was collected.
    return pytest.importorskip("torch")


@pytest.fixture
def stream(torch):
    return torch.cuda.Stream()


@pytest.fixture
def wrapping(gpu, stream):
    with kl.Queue(gpu, stream=stream) as queue:
        yield queue


def replay(torch, graph):
    """Kernlet does not see a replay, so this waits on both sides of it."""
    torch.cuda.synchronize()
    graph.replay()
    torch.cuda.synchronize()


def test_ops_and_their_temporaries_are_replayed(torch, gpu, stream, wrapping):
    x, product = kl.zeros(SIZE, np.float32, device=gpu), kl.empty((), np.float32, device=gpu)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        doubled = kl.add(x, x, queue=wrapping)
        tripled = kl.add(doubled, x, queue=wrapping)
        del doubled
        kl.dot(tripled, x, out=product, queue=wrapping)
        values, indices = kl.top_k(tripled, 5, queue=wrapping)
    bystanders = [kl.zeros(SIZE, np.float32, device=gpu) for _ in range(8)]
    for seed in range(3):
        a = noise(SIZE, seed=seed)
        x[:] = a
        replay(torch, graph)
        expected = a + a + a
        assert_same_bits(tripled, expected)
        assert_same_bits(product, exact_dot(expected, a, np.float32))
        assert_same_bits(indices, np.argsort(-expected, kind="stable")[:5])
        assert_same_bits(values, -np.sort(-expected)[:5])
    assert not any(array.numpy().any() for array in bystanders)


def test_an_add_that_is_compiled_during_the_capture_and_a_histogram_are_replayed(torch, gpu, stream, wrapping):
    x, graph = kl.zeros((1100, 1201), np.float64, device=gpu), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        doubled = kl.add(x.T, x.T, queue=wrapping)
        counts, edges = kl.histogram(doubled, 600, (-3, 3), queue=wrapping)
    for seed in range(2):
        a = noise(x.size, seed=seed).astype(np.float64).reshape(x.shape)
        x[:] = a
        replay(torch, graph)
        assert_same_bits(doubled, a.T + a.T)
        assert_same_bits(counts, np.histogram(a + a, edges)[0])


def test_tensors_go_in_and_out_during_a_capture(torch, stream, wrapping):
    t, graph = torch.zeros(SIZE, device="cuda"), torch.cuda.CUDAGraph()
    t = t + 1  # Loads the kernel.
    with torch.cuda.graph(graph, stream=stream):
        result = torch.from_dlpack(kl.add(t + 1, t, queue=wrapping)) + 1
    for value in (2, 5):
        t.fill_(value)
        replay(torch, graph)
        assert result.tolist() == [2 * value + 2] * SIZE


REFUSED = {
    "wait": lambda x, t, queue: queue.wait(),
    "record": lambda x, t, queue: queue.record(),
    "future": lambda x, t, queue: queue.future(),
    "read": lambda x, t, queue: x.numpy(),
    "host input": lambda x, t, queue: kl.add(x, np.ones(SIZE, np.float32), out=x, queue=queue),
    "host result": lambda x, t, queue: kl.dot(x, x, queue=queue),
    "tensor without the queue": lambda x, t, queue: kl.add(t, t, out=t),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_captured_is_refused_and_leaves_the_capture_valid(torch, gpu, stream, wrapping, name):
    x, t = kl.asarray(np.ones(SIZE, np.float32), gpu), torch.ones(SIZE, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        kl.add(x, x, out=x, queue=wrapping)
        with pytest.raises(kl.Error, match="captur") as caught:
            REFUSED[name](x, t, wrapping)
        kl.add(x, x, out=x, queue=wrapping)
    assert caught.value.status is kl.Status.UNSUPPORTED
    replay(torch, graph)
    assert (x.tolist(), t.tolist()) == ([4] * SIZE, [1] * SIZE)
