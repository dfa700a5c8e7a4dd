"""Partial sums, and the merge of searches."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FLOATS, assert_same_bits, nearest, noise, strided

import kernlet as kl


def words_of(exact):
    """The documented layout."""
    units = int(exact * 2**2148)
    return np.array([*((units >> 32 * n) % 2**32 for n in range(133)), units >> 32 * 133, 0, 0, 1], np.int64)


@given(data=st.data(), dtype=st.sampled_from(FLOATS), length=st.integers(0, 70))
def test_a_partial_is_the_exact_value_in_the_documented_layout(place, data, dtype, length):
    x, y = noise((2, length), dtype, seed=length)
    exact = sum(Fraction(float(a)) * Fraction(float(b)) for a, b in zip(x, y, strict=True))
    partial = kl.partial_dot(strided(data, place, x), strided(data, place, y))
    assert type(partial) is np.ndarray
    assert_same_bits(partial, words_of(exact))
    for result in (np.float32, np.float64):
        assert_same_bits(kl.round_partial(partial, result), nearest(exact, result))
    both = np.stack([x, y])
    assert_same_bits(kl.partial_sum(strided(data, place, both)), words_of(sum(Fraction(float(a)) for a in both.flat)))


@pytest.mark.parametrize("width", [32, 64])
@given(data=st.data())
def test_any_split_rounds_to_the_bits_of_one_call(width, data):
    dtype = np.dtype(f"float{width}")
    numbers = st.floats(width=width)
    shares = [
        np.array(pairs, dtype).reshape(-1, 2)
        for pairs in data.draw(st.lists(st.lists(st.tuples(numbers, numbers), max_size=3), min_size=1, max_size=4))
    ]
    x, y = np.concatenate(shares).T
    assert_same_bits(kl.round_partial(sum(kl.partial_dot(*share.T) for share in shares), dtype), kl.dot(x, y))
    assert_same_bits(kl.round_partial(sum(kl.partial_sum(share[:, 0]) for share in shares), dtype), kl.sum(x))


def test_unaligned_arrays_are_taken():
    x = np.frombuffer(b"." + np.float64([1, 2]).tobytes(), np.float64, offset=1)
    assert kl.round_partial(kl.partial_sum(x) + kl.partial_dot(x, x), np.float64) == 8


def test_a_million_partials_survive_a_sum_in_doubles():
    total = kl.partial_sum(np.float32([-0.1])).astype(np.float64) * 2**20
    assert_same_bits(kl.round_partial(total.astype(np.int64), np.float32), np.float32(-0.1) * 2**20)


def test_a_partial_can_stay_on_the_device(device, queue):
    x, out = kl.asarray(np.float32([1, 2]), device), kl.empty(137, np.int64, device=device)
    assert kl.partial_dot(x, x, out, queue=queue) is out
    assert kl.round_partial(out, np.float64) == 5
    assert kl.round_partial(kl.partial_sum(x, out=out).numpy().tolist(), "float32") == 3


ONE = kl.partial_sum([1.0])


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: kl.partial_sum(np.arange(3)), "x"),
        (lambda: kl.partial_sum([1.0], out=np.empty(136, np.int64)), "137"),
        (lambda: kl.partial_dot(np.ones(2), np.ones(3)), "y has the shape"),
        (lambda: kl.partial_dot(np.ones((2, 2)), np.ones((2, 2))), "one axis"),
        (lambda: kl.round_partial(ONE[:-1], np.float32), "137"),
        (lambda: kl.round_partial(np.stack([ONE, ONE]), np.float32), "137"),
        (lambda: kl.round_partial(ONE / 1, np.float32), "int64"),
        (lambda: kl.round_partial(-ONE, np.float32), "not a sum of partials"),
        (lambda: kl.round_partial(ONE, np.float16), "float32 or float64"),
        (lambda: kl.round_partial(ONE, None), "float32 or float64"),
    ],
)
def test_bad_partials_are_refused(call, complaint):
    with pytest.raises(kl.ArgumentError, match=complaint):
        call()


@pytest.mark.parametrize("metric", ["dot", "cosine", "l2"])
@given(k=st.integers(0, 40), shards=st.integers(1, 5), batch=st.sampled_from([(), (0,), (3,)]))
def test_merged_results_are_those_of_one_index(metric, k, shards, batch):
    rows, queries = noise((30, 2), seed=k).round(), noise((*batch, 2), seed=1).round()

    def search(ids, places):
        with kl.Index(2, metric, device="cpu") as index:
            index.add(rows[ids], ids)
            return index.search(queries, places)

    results = (search(np.arange(first, 30, shards), k + first) for first in range(shards))
    for merged, expected in zip(kl.merge_results(results, k, metric), search(np.arange(30), k), strict=True):
        assert_same_bits(merged, expected)


FOUND = np.zeros((2, 3), np.float32), np.zeros((2, 3), np.int64)


@pytest.mark.parametrize(
    ("results", "k", "metric", "complaint"),
    [
        ([], 1, "dot", "empty"),
        ([FOUND], -1, "dot", "k"),
        ([FOUND], 1, "ip", "metric"),
        (FOUND, 1, "dot", "pair"),
        ([FOUND[::-1]], 1, "dot", "float32 and int64"),
        ([FOUND, (FOUND[0][:1], FOUND[1][:1])], 1, "dot", "result 1 has the shapes"),
    ],
)
def test_bad_merges_are_refused(results, k, metric, complaint):
    with pytest.raises(kl.ArgumentError, match=complaint):
        kl.merge_results(results, k, metric)
