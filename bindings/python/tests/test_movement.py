"""take, compress, nonzero, scatter_add, and arrays in brackets, against NumPy and exact fractions."""

from fractions import Fraction

import hypothesis.extra.numpy as hnp
import hypothesis.strategies as st
import numpy as np
import pytest
from hypothesis import given, settings
from support import assert_same_bits, nearest, noise, strided

import kernlet as kl

CUBE = noise((3, 4, 5))


def draw_axis(data, shape):
    return data.draw(st.none() | st.integers(-len(shape), len(shape) - 1))


@settings(max_examples=30)
@given(st.data(), hnp.array_shapes(max_side=4), hnp.array_shapes(min_dims=0, max_dims=2, min_side=0))
def test_take(place, data, shape, index_shape):
    a, axis = noise(shape, data.draw(st.sampled_from([np.uint8, np.float32, np.complex128]))), draw_axis(data, shape)
    extent, dtype = a.size if axis is None else shape[axis], data.draw(st.sampled_from([np.int8, np.int64]))
    indices = data.draw(hnp.arrays(dtype, index_shape, elements=st.integers(-extent, extent - 1)))
    assert_same_bits(kl.take(strided(data, place, a), strided(data, place, indices), axis), np.take(a, indices, axis))


@settings(max_examples=30)
@given(st.data(), hnp.array_shapes(min_side=0), st.sampled_from([np.bool_, np.int16, np.float32]))
def test_compress_and_nonzero(place, data, shape, dtype):
    a, axis = np.round(noise(shape)), draw_axis(data, shape)
    x, mask = strided(data, place, a), np.round(noise(a.size if axis is None else shape[axis], seed=1)).astype(dtype)
    assert_same_bits(kl.compress(strided(data, place, mask), x, axis), np.compress(mask, a, axis))
    for actual, expected in zip(kl.nonzero(x), np.nonzero(a), strict=True):
        assert_same_bits(actual, expected)


def test_nonzero_gives_views_of_a_strided_out(place):
    mask, whole = noise((2, 3)) > 0, place(np.full((15, 3), -1))
    for actual, expected in zip(kl.nonzero(place(mask), out=whole[1::2, 1:].T), np.nonzero(mask), strict=True):
        assert_same_bits(actual, expected)


def test_compress_that_keeps_nothing(place):
    mask, x, report = place(np.zeros(3, bool)), place(noise((2, 3))), kl.Report()
    for kept in (kl.compress(mask, x, 1), kl.compress(mask, x, 1, report=report)):
        assert (type(kept), kept.shape, kept.dtype) == (type(x), (2, 0), x.dtype)
    assert report.device is not None


def test_a_roomy_out_is_cut_to_what_was_kept(place):
    x, out, places = place(np.arange(4)), place(np.full(4, -1)), place(np.full((1, 4), -1))
    assert kl.compress([True, False, False, True], x, out=out).tolist() == [0, 3]
    assert out.tolist() == [0, 3, -1, -1]
    assert kl.nonzero(x, out=places)[0].tolist() == [1, 2, 3]
    with pytest.raises(kl.ArgumentError, match="keeps 3"):
        kl.compress(x, x, out=out[:2])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scatter_add_is_exact(place, dtype):
    start, values = noise((4, 2), dtype), noise((90, 2), dtype, seed=1) * dtype(1e12) ** (np.arange(90) % 3)[:, None]
    values = np.concatenate([values, -values[np.arange(90) % 3 > 0]]).astype(dtype)
    indices = np.concatenate([np.arange(90) % 7, np.arange(90)[np.arange(90) % 3 > 0] % 7]) - 4
    exact = np.vectorize(lambda value: Fraction(float(value)), otypes=[object])
    sums, out = exact(start), place(start.copy())
    np.add.at(sums, indices, exact(values))
    assert kl.scatter_add(out, place(indices), place(values)) is out
    assert_same_bits(out, [[nearest(total, dtype) for total in row] for row in sums])


def test_scatter_add_broadcasts_and_wraps(place):
    assert kl.scatter_add(place(np.uint8([0, 100])), [1, -1, 0], 100).tolist() == [100, 44]


@pytest.mark.parametrize("bad", [3, -4])
def test_an_index_out_of_range_is_named_and_nothing_is_written(device, bad):
    x, out = kl.asarray(np.float32([1, 2, 3]), device), kl.zeros(3, np.float32, device=device)
    indices = kl.asarray([0, bad, 1], device)
    for call in (lambda: kl.take(x, indices, out=out), lambda: kl.scatter_add(out, indices, x), lambda: x[indices]):
        with pytest.raises(IndexError, match=f"has {bad} at") as caught:
            call()
        assert isinstance(caught.value, kl.OutOfRangeError)
    assert not out.any()


def test_each_runs_on_a_queue_and_can_be_planned(device, queue):
    x = kl.asarray([2, 0, 1], device)
    for op, *args in [(kl.take, x, x), (kl.compress, x, x), (kl.nonzero, x), (kl.scatter_add, x.copy(), x, x)]:
        assert kl.plan(op, *args).device is device
    assert kl.compress(x, kl.take(x, x, queue=queue), queue=queue).tolist() == [1, 0]


@pytest.mark.parametrize(
    "key",
    [
        *([2, -1, 0], [], [[0], [1]], range(2), [True, False, True], np.array([1], ">i4"), np.uint8([2, 2])),
        *(CUBE > 0, CUBE[:, :, 0] > 0, CUBE > 9),
        *(np.s_[:, [3, 0]], np.s_[..., [4]], np.s_[1, [0, 2]], np.s_[::-1, (1, 2), 3], np.s_[None, [0], ..., None]),
        *(np.s_[..., CUBE[0] > 0], np.s_[..., [1, 0], 1:], np.s_[1:, CUBE[0, :, 0] > 0, -1]),
    ],
    ids=lambda key: type(key).__name__,
)
def test_brackets(device, key):
    for x in (kl.asarray(CUBE, device), kl.asarray(CUBE.T.copy(), device).T):
        assert x[key].device is device
        assert_same_bits(x[key], CUBE[key])


def test_brackets_take_arrays_on_the_device(device):
    x = kl.asarray(CUBE, device)
    assert_same_bits(x[x > 0], CUBE[CUBE > 0])
    assert_same_bits(x[:, kl.argsort(x[0, :, 0])], CUBE[:, np.argsort(CUBE[0, :, 0])])


@pytest.mark.parametrize(
    ("key", "reason"),
    [
        (([0], [1]), "only one"),
        (np.s_[0, :, [1]], "two steps"),
        ([0.5], "float64"),
        ([True, False], r"\(2,\).*\(3,\)"),
        (np.s_[:, :, :, [0]], "too many"),
    ],
)
def test_brackets_refuse(key, reason):
    with pytest.raises(IndexError, match=reason):
        kl.asarray(CUBE, "cpu")[key]


def test_assignment_through_an_array_is_refused():
    x = kl.asarray(CUBE, "cpu")
    for key in ([0], x > 0):
        with pytest.raises(IndexError, match="scatter_add"):
            x[key] += 1
    assert_same_bits(x, CUBE)


@pytest.mark.parametrize("indices", [(1, 1), ([0, 1], [1, 0]), ()])
def test_scatter_add_refuses_a_tuple(indices):
    with pytest.raises(kl.ArgumentError, match=r"tuple.*list or an array of rows"):
        kl.scatter_add(np.zeros((2, 2)), indices, 5.0)


def test_compress_with_a_mask_of_several_axes(place):
    x = place(CUBE).T
    assert_same_bits(kl.compress(x > 0, x, axis=None), CUBE.T[CUBE.T > 0])
    for mask, axis in [(x > 0, 0), (CUBE > 0, None)]:
        with pytest.raises(kl.ArgumentError, match="with axis=None have the shape of x"):
            kl.compress(mask, x, axis)
