import contextlib
import os
import re
from pathlib import Path

import hypothesis
import numpy as np
import pytest

import kernlet as kl

# JAX would take most of the card at its first use.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

hypothesis.settings.register_profile("kernlet", max_examples=60, deadline=None, database=None, derandomize=True)
hypothesis.settings.load_profile("kernlet")


def pytest_collection_modifyitems(items):
    """With KERNLET_TEST_SHARD set to such as 0/4, keeps every fourth test. Those that share a cluster stay together."""
    own, count = map(int, os.environ.get("KERNLET_TEST_SHARD", "0/1").split("/"))
    items[:] = [item for at, item in enumerate(items) if (0 if item.path.stem == "test_dask" else at % count) == own]


@pytest.fixture(scope="session")
def gpu():
    try:
        return kl.Device("cuda")
    except kl.Error as error:
        if os.environ.get("KERNLET_DEVICE", "").startswith("cuda"):
            raise
        pytest.skip(error.message)


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    return kl.Device("cpu") if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(scope="session", params=["numpy", "cpu", "cuda"])
def place(request):
    """Puts a NumPy array where the test wants it: nowhere else, or on a device."""
    if request.param == "numpy":
        return lambda a: a
    home = request.getfixturevalue("gpu") if request.param == "cuda" else "cpu"
    return lambda a: kl.asarray(a, home)


@pytest.fixture
def queue(device):
    with kl.Queue(device, name="test") as queue:
        yield queue


@contextlib.contextmanager
def skipping_without_a_compiler():
    try:
        yield
    except kl.Error as error:
        if error.status is not kl.Status.NOT_FOUND or not re.search(r"NVRTC|C\+\+ compiler", error.message):
            raise
        pytest.skip(error.message.splitlines()[0])


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with kl.settings(cache_dir=tmp_path_factory.mktemp("cache")):
        yield


@pytest.fixture(scope="session")
def program():
    with skipping_without_a_compiler():
        return kl.Program.from_file(Path(__file__).with_name("kernels.cu"))


@pytest.fixture(scope="session")
def nvrtc(program):
    """A build alone proves nothing: without NVRTC it is for the CPU."""
    with skipping_without_a_compiler():
        assert program.ptx


def with_its_compiler(device, program):
    with skipping_without_a_compiler():
        program.kernel("greet").check(np.int32(0), total=1, device=device)
    return device


@pytest.fixture(scope="session")
def kernel_device(device, program):
    """Each device that can run a user's kernel."""
    return with_its_compiler(device, program)


@pytest.fixture(scope="session")
def kernel_cpu(program):
    return with_its_compiler(kl.Device("cpu"), program)
