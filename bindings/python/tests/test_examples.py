"""The examples, and the code in the manual."""

import doctest
import re
import runpy
import struct
import zlib

import numpy as np
import pytest
from support import BINDING, noise, python, sampled

import kernlet as kl

EXAMPLES = BINDING / "examples"
MANUAL = "".join((BINDING.parent.parent / page).read_text() for page in ("README.md", "docs/python.md"))
BLOCKS = re.findall(r"^```python\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)


def test_the_demo_draws_the_classic_view(tmp_path):
    result = python(EXAMPLES / "demo.py", cwd=tmp_path)
    assert result.stdout.count(" ok\n") == 4, result.stderr
    png = (tmp_path / "mandelbrot.png").read_bytes()
    assert struct.unpack(">II", png[16:24]) == (4096, 4096)
    assert len(zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])) == 4096 * 4097


def test_ctypes_alone():
    assert python(EXAMPLES / "one_call.py", kl.library_path).stdout == "dot = 1.0\n"


def test_own_mandelbrot(kernel_device):
    result = python(EXAMPLES / "own_mandelbrot.py", KERNLET_DEVICE=kernel_device.id, KERNLET_CACHE_DIR="off")
    assert result.stdout.startswith(f"The same picture on {kernel_device}"), result.stderr


def read_png(path, height):
    png = path.read_bytes()
    rows = np.frombuffer(zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :]), np.uint8)
    return rows.reshape(height, -1)[:, 1:].reshape(-1, 3)


def test_the_rotation_agrees_with_numpy_and_between_devices(kernel_cpu, tmp_path, request):
    if len(kl.devices()) > 1:
        request.getfixturevalue("nvrtc")
    result = python("-B", EXAMPLES / "rotate.py", cwd=tmp_path, KERNLET_CACHE_DIR="off")
    assert result.returncode == 0, result.stderr
    assert re.findall(r"^(\S+): ", result.stdout, re.MULTILINE) == [device.id for device in kl.devices()]

    example = runpy.run_path(str(EXAMPLES / "kmeans.py"))
    photo = example["read_ppm"](example["PHOTO"])
    height, width, _ = photo.shape
    rows, columns = np.indices((height, width)).reshape(2, -1) + 0.5
    centre = (width + 1j * height) / 2
    source = (columns + 1j * rows - centre) * np.exp(1j * np.radians(30)) + centre
    expected = sampled(photo, np.stack([source.real, source.imag], 1), "linear", "border")
    error = np.abs(read_png(tmp_path / "rotated.png", height) - expected)
    assert error.max() <= 1.5
    assert error.mean() < 0.3


def test_softmax_prints_the_digest_of_the_cpu(device):
    def lines(where):
        result = python(EXAMPLES / "softmax.py", KERNLET_DEVICE=where)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    name, *results = lines(device.id)
    assert name == f"device: {device}"
    assert re.fullmatch("digest: [0-9a-f]{16}", results[-1])
    assert not device.is_gpu or results == lines("cpu")[1:]


def test_softmax_and_layer_norm_agree_with_numpy(device):
    example = runpy.run_path(str(EXAMPLES / "softmax.py"))
    a, gain, bias = 100 + noise((5, 64)), noise(64, seed=1), noise(64, seed=2)
    wide = a.astype(np.float64)
    normed = (wide - wide.mean(1, keepdims=True)) / np.sqrt(wide.var(1, keepdims=True) + 1e-5) * gain + bias
    result = example["softmax"](example["layer_norm"](*(kl.asarray(each, device) for each in (a, gain, bias))))
    np.testing.assert_allclose(result.numpy(), np.exp(normed) / np.exp(normed).sum(1, keepdims=True), rtol=1e-4)


def printed_by(example, device, folder):
    result = python(EXAMPLES / example, cwd=folder, KERNLET_DEVICE=device.id)
    assert result.returncode == 0, result.stderr
    name, quality, digest = result.stdout.splitlines()
    assert name == f"device: {device}"
    assert digest.split()[-1] in MANUAL
    return quality, digest


def test_kmeans_has_its_digest_and_does_as_well_as_numpy(device, tmp_path):
    quality, digest = printed_by("kmeans.py", device, tmp_path)
    assert digest == "digest: 2a2c8ec87cbc8db2"

    example = runpy.run_path(str(EXAMPLES / "kmeans.py"))
    photo = example["read_ppm"](example["PHOTO"])
    picture, pixels = read_png(tmp_path / "kmeans.png", len(photo)), photo.reshape(-1, 3).astype(np.float64)
    error = np.mean((picture - pixels) ** 2)
    assert len(np.unique(picture, axis=0)) == 16
    assert quality.endswith(f" {error:.2f}")

    centres = pixels[np.argsort(pixels.sum(1), stable=True)[np.arange(1, 32, 2) * len(pixels) // 32]]
    for _ in range(example["STEPS"]):
        labels = ((centres**2).sum(1) - 2 * pixels @ centres.T).argmin(1)
        centres = np.stack([np.bincount(labels, channel) for channel in pixels.T], 1) / np.bincount(labels)[:, None]
    assert error == pytest.approx(np.mean((centres[labels] - pixels) ** 2), rel=0.01)


def test_the_classifier_has_its_digest_and_does_as_well_as_numpy(device, tmp_path):
    quality, digest = printed_by("classifier.py", device, tmp_path)
    assert digest == "digest: 770c5a692131e31a"

    example = runpy.run_path(str(EXAMPLES / "classifier.py"))
    table, split = np.loadtxt(example["DIGITS"], np.int64, delimiter=","), example["TRAINING_ROWS"]
    images, digits = table[:, :64] / 16, table[:, 64]
    w, b, v, c = (each.numpy().astype(np.float64) for each in example["untrained"](device))
    for rows in np.concatenate([example["shuffled"](epoch, device).numpy() for epoch in range(example["EPOCHS"])]):
        hidden = np.maximum(images[rows] @ w + b, 0)
        odds = np.exp(hidden @ v + c)
        step = (odds / odds.sum(1, keepdims=True) - np.eye(10)[digits[rows]]) * example["RATE"] / len(rows)
        back = step @ v.T * (hidden > 0)
        w, b, v, c = w - images[rows].T @ back, b - back.sum(0), v - hidden.T @ step, c - step.sum(0)
    right = np.sum((np.maximum(images[split:] @ w + b, 0) @ v + c).argmax(1) == digits[split:])
    assert right > 0.9 * len(digits[split:])
    assert abs(int(re.search(r"(\d+) of 297", quality)[1]) - right) <= 3


@pytest.mark.parametrize("block", BLOCKS, ids=range(len(BLOCKS)))
def test_the_manual(block, request):
    if "# Needs a GPU" in block:
        request.getfixturevalue("gpu")
    if "kl.Program" in block:
        request.getfixturevalue("nvrtc" if kl.Device().is_gpu else "kernel_cpu")
    if "import torch" in block:
        pytest.importorskip("torch")
    exec("import numpy as np, kernlet as kl\n" + block, {})


def test_the_packages_docstring():
    assert doctest.testmod(kl) == (0, 3)
