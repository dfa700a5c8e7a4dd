"""bincount and histogram, against NumPy."""

import hypothesis.strategies as st
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from support import assert_same_bits, noise, strided

import kernlet as kl


@settings(max_examples=40)
@given(st.data(), st.lists(st.integers(0, 127)), st.sampled_from("?bBHil"), st.sampled_from([0, 1, 100, 256, 300]))
def test_bincount(place, data, values, dtype, minlength):
    a = np.array(values, dtype)
    assert_same_bits(kl.bincount(strided(data, place, a), minlength), np.bincount(a, minlength=minlength))


def test_bincount_into_out(place):
    out = place(np.full(4, 9))
    assert kl.bincount(place(np.uint8([[2, 0], [2, 2]])), out=out) is out
    assert out.tolist() == [1, 0, 3, 0]
    with pytest.raises(kl.ArgumentError, match="has 4 at"):
        kl.bincount(place(np.array([4])), out=out)
    with pytest.raises(kl.ArgumentError, match="minlength"):
        kl.bincount([0], 5, out=out)


@pytest.mark.parametrize(("values", "reason"), [([3, -7], "has -7 at"), ([-2], "has -2 at"), ([1.5], "f64")])
def test_bincount_refuses(place, values, reason):
    with pytest.raises(kl.ArgumentError, match=reason):
        kl.bincount(place(np.array(values)))


@settings(max_examples=40)
@given(
    st.sampled_from("efdbi"),
    st.integers(1, 40) | st.sampled_from([[-2, 0, 0, 1, 30], [-0.1, 0.7, np.inf]]),
    st.none() | st.tuples(st.floats(-9, 0), st.floats(1, 9)) | st.just((2, 2)),
    st.sampled_from([0, 1, 500]),
)
def test_histogram(place, dtype, bins, bounds, count):
    a = (5 * noise(count)).astype(dtype)
    if bounds is not None and a.dtype.kind == "f":
        edges = np.histogram_bin_edges(a, bins, bounds).astype(dtype)
        edges = edges[np.isfinite(edges)]
        a = np.concatenate([a, edges, np.nextafter(edges, -99), np.array([np.nan], dtype)])
    for actual, expected in zip(kl.histogram(place(a), bins, bounds), np.histogram(a, bins, bounds), strict=True):
        assert_same_bits(actual, expected)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.bool_])
@pytest.mark.parametrize("bounds", [None, (0, 1)])
def test_histogram_of_other_dtypes(place, dtype, bounds):
    counts, edges = kl.histogram(place(np.array([0, 1, 1], dtype)), 2, bounds)
    assert (counts.tolist(), edges.tolist()) == ([1, 2], [0, 0.5, 1])


@pytest.mark.parametrize(
    ("bins", "bounds"), [(0, None), (2.5, None), ("auto", None), ([1], None), ([2, 1], None), (2, (1, 0)), (2, None)]
)
def test_histogram_refuses(bins, bounds):
    with pytest.raises(kl.ArgumentError, match="bins"):
        kl.histogram([1.0, np.nan], bins, bounds)


def test_each_runs_on_a_queue_and_can_be_planned(device, queue):
    x, out = kl.asarray(np.uint8([2, 0, 2]), device), kl.empty(2, np.int64, device=device)
    assert kl.plan(kl.bincount, x).device is kl.plan(kl.histogram, x).device is device
    assert kl.bincount(x, queue=queue).tolist() == [1, 0, 2]
    assert kl.histogram(x, 2, out=out, queue=queue)[0] is out
    assert out.tolist() == [1, 2]


@pytest.mark.parametrize("values", [[1, -1], [[0, 1], [-1, 0]], np.int8([-1])])
def test_bincount_says_that_a_value_is_negative(place, values):
    with pytest.raises(kl.ArgumentError, match=r"x has -1 at \(.*\), but must not be negative$"):
        kl.bincount(place(np.array(values)))


def test_bincount_has_no_weights(place):
    for weights in ([0.5, 2], place(np.ones(2)), place(np.arange(2))):
        with pytest.raises(kl.ArgumentError, match=r"no weights.*scatter_add"):
            kl.bincount([0, 1], weights)


@pytest.mark.parametrize("edges", [[0, 2**53], [-(2**53), 0], np.uint64([0, 2**63]), [0, 2**70]])
def test_histogram_refuses_edges_that_doubles_would_blur(edges):
    with pytest.raises(kl.ArgumentError, match=r"double precision.*offset"):
        kl.histogram(np.int64([1]), edges)


@pytest.mark.parametrize(
    ("x", "edges"),
    [([2**53 - 1, 2**53 + 1], [0, 2**53 - 1]), (np.int32([1]), [0, 2**60]), ([1.0], [0, 2**60]), ([1], [0.0, 2.0**60])],
)
def test_histogram_takes_large_edges_that_count_as_in_numpy(x, edges):
    assert_same_bits(kl.histogram(x, edges)[0], np.histogram(x, edges)[0])


def test_each_histogram_gets_edges_of_its_own(place):
    a = np.float32([-1, -0.25, 0, 1])
    for bounds in [(-1, 1), (-1, 1), (-1.0, 1.0), [-1, 1], (-1, 0.0), (-1, -0.0)]:
        for x in (a, np.float64(a)):
            counts, edges = kl.histogram(place(x), 3, bounds)
            for actual, expected in zip((counts, edges), np.histogram(x, 3, bounds), strict=True):
                assert_same_bits(actual, expected)
            edges[:] = 7
