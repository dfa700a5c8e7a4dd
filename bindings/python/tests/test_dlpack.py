"""The exchange protocols, with NumPy and with small producers of our own."""

import mmap
import sys
import weakref

import ml_dtypes
import numpy as np
import pytest
from support import assert_same_bits, eventually, keep_busy, noise

import kernlet as kl


class Producer:
    """Shows nothing of an array but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class CudaInterface:
    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


@pytest.mark.parametrize("producer", [Producer, OldProducer])
def test_ops_read_and_write_in_place(place, producer):
    a = noise((4, 6))
    x, out = place(a)[::-1, 1::2], place(np.zeros((3, 4), np.float32))
    kl.transpose(producer(x), out=producer(out))
    assert_same_bits(out, a[::-1, 1::2].T)


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "c16", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_a_round_trip_keeps_dtype_and_shape(device, dtype, shape):
    a = noise(shape, dtype)
    assert_same_bits(kl.from_dlpack(Producer(kl.asarray(a, device))), a)


def test_numpy_shares_both_ways():
    a = np.zeros((3, 4))
    x = kl.from_dlpack(a[::-1, ::2])
    x[0] = 5
    assert a[2].tolist() == [5, 0, 5, 0]
    assert np.shares_memory(np.from_dlpack(x), a)
    assert not np.shares_memory(np.from_dlpack(x, copy=True), a)


def test_capsules_are_versioned_on_request(device):
    x = kl.zeros(3, device=device)
    assert '"dltensor"' in repr(x.__dlpack__())
    assert '"dltensor_versioned"' in repr(x.__dlpack__(max_version=(1, 0)))


def test_read_only_travels(device):
    x = kl.asarray(np.ones(3), device, readonly=True)
    assert kl.from_dlpack(Producer(x)).readonly
    with pytest.raises(kl.ArgumentError, match="read-only"):
        kl.add(x, x, out=Producer(x))
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__()


def test_what_dlpack_cannot_carry_is_a_buffer_error():
    with pytest.raises(BufferError, match="no type"):
        kl.zeros(1, "S4", device="cpu").__dlpack__()
    with pytest.raises(BufferError, match="only to"):
        kl.zeros(1, device="cpu").__dlpack__(dl_device=(10, 0))
    elsewhere, broken = Producer(np.ones(1)), Producer(np.ones(1))
    elsewhere.__dlpack_device__ = lambda: (10, 0)
    broken.__dlpack__ = lambda **_: "no capsule"
    for producer in (elsewhere, broken):
        with pytest.raises(BufferError):
            kl.asarray(producer)


@pytest.mark.parametrize("producer", [lambda a: a, Producer])
def test_an_imported_array_lives_until_its_work_ends(producer):
    a = np.ones(2**20)
    alive = weakref.ref(a)
    with kl.Queue("cpu") as queue:
        x = kl.from_dlpack(producer(a))
        keep_busy(queue)
        before = queue.record()
        doubled = kl.add(x, x, queue=queue)
        del a, x
        assert alive() is not None or before.done()
    assert (doubled.numpy() == 2).all()
    assert eventually(lambda: alive() is None)


@pytest.mark.parametrize("use", ["none", "finished", "queued", "another queue", "exported"])
def test_shared_host_memory_is_free_when_close_returns(use):
    other = kl.Queue("cpu")
    for _ in range(1 if use == "another queue" else 20):
        file = mmap.mmap(-1, 2**22)
        with kl.from_dlpack(np.frombuffer(file, np.float32)) as x:
            if use == "another queue":
                keep_busy(other)
            if use != "none":
                kl.add(x, x, out=x, queue=other if use == "another queue" else None)
            if use == "finished":
                assert x[0].item() == 0
            export = np.from_dlpack(x) if use == "exported" else None
        del export
        file.close()


def test_shared_host_memory_is_free_when_its_array_is_dropped():
    file = mmap.mmap(-1, 4096)
    assert kl.from_dlpack(np.frombuffer(file, np.uint8))[5].item() == 0
    file.close()


@pytest.mark.parametrize("producer", [lambda a: a, Producer])
def test_from_dlpack_copies_on_request_or_of_necessity(device, producer):
    a = np.arange(3.0)
    shared, same = kl.from_dlpack(producer(a), copy=False), kl.from_dlpack(producer(a), device="cpu")
    copied, moved = kl.from_dlpack(producer(a), copy=True), kl.from_dlpack(producer(a), device=device)
    a[0] = 7
    assert [x[0].item() for x in (shared, same, copied, moved)] == [7, 7, 0, 0 if device.is_gpu else 7]
    assert (copied.device.id, moved.device) == ("cpu", device)

    twin, back = kl.from_dlpack(producer(moved), copy=True), kl.from_dlpack(producer(moved), device="cpu")
    assert (twin.device, back.device.id, back[2].item()) == (device, "cpu", 2)
    moved[2] = 9
    assert twin[2].item() == 2


def test_from_dlpack_does_not_copy_when_told_not_to(gpu):
    for array, elsewhere in [(np.ones(3), gpu), (kl.zeros(3, device=gpu), "cpu")]:
        with pytest.raises(ValueError, match="without a copy"):
            kl.from_dlpack(Producer(array), device=elsewhere, copy=False)


def test_the_per_thread_stream_is_understood(gpu):
    class OnPerThreadStream(Producer):
        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options | {"stream": 2})

    x = kl.asarray(np.arange(3), gpu)
    assert kl.asarray(OnPerThreadStream(x)).tolist() == kl.asarray(CudaInterface(x, stream=2)).tolist() == [0, 1, 2]


def test_an_export_outlives_its_array(device):
    x = kl.asarray(np.arange(100), device)
    shared = kl.from_dlpack(Producer(x))
    x.close()
    kl.zeros(100, np.int64, device=device).numpy()
    assert shared.numpy().tolist() == list(range(100))


def test_cuda_array_interface(gpu, monkeypatch):
    monkeypatch.delitem(sys.modules, "torch", raising=False)  # For its sake alone, negative strides are withheld.
    a = noise((4, 6))
    x, out = kl.asarray(a, gpu), kl.empty((4, 3), np.float32, device=gpu)
    kl.add(CudaInterface(x[:, ::-2]), 1, out=CudaInterface(out))
    assert_same_bits(out, a[:, ::-2] + 1)
    with pytest.raises(kl.ArgumentError, match="mask"):
        kl.asarray(CudaInterface(x, mask=x))
    with pytest.raises(kl.ArgumentError):
        kl.asarray(CudaInterface(x, data=(a.ctypes.data, False)))


def test_host_memory_has_no_cuda_array_interface(device):
    assert not hasattr(kl.zeros(1, device=device, memory="pinned"), "__cuda_array_interface__")
