"""Merging the results of searches that each saw some of the rows."""

from collections.abc import Iterable
from typing import SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import refusal
from ._index import Metric, metric_code
from ._layout import checked_count
from ._on_host import on_host

_OPERATION = "merge_results"


def merge_results(
    results: Iterable[tuple[object, object]], k: SupportsIndex, metric: Metric
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Returns (scores, ids) of the `k` best in several searches, as if one index had held all their rows.

    Args:
        results: Each search's (scores, ids) for the same queries: float32 and int64, and (count, n) or (n,).
        k: The merged results are (count, k), or (k,). They are exact if each search was for at least so many.
        metric: That of the searches. An id that comes again with the same score is kept once.
    """
    scoring = metric_code(metric, _OPERATION)
    places = checked_count(k, "k", _OPERATION)
    pairs = []
    for number, result in enumerate(results):
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise refusal(_OPERATION, f"result {number} must be a pair of arrays, (scores, ids)")
        scores, ids = (on_host(array, _OPERATION) for array in result)
        pairs.append((scores, ids))
        if scores.dtype != np.float32 or ids.dtype != np.int64:
            raise refusal(_OPERATION, f"result {number} is of {scores.dtype} and {ids.dtype}, not float32 and int64")
        if scores.ndim not in (1, 2) or ids.shape != scores.shape or scores.shape[:-1] != pairs[0][0].shape[:-1]:
            wanted = "both must be (count, n) or (n,), with one count in all results"
            raise refusal(_OPERATION, f"result {number} has the shapes {scores.shape} and {ids.shape}, but {wanted}")
    if not pairs:
        raise refusal(_OPERATION, "results is empty")
    queries = pairs[0][0].shape[:-1]
    padded = (len(pairs), *queries, max(ids.shape[-1] for _, ids in pairs))
    all_scores, all_ids = np.zeros(padded, np.float32), np.full(padded, -1, np.int64)
    for number, (scores, ids) in enumerate(pairs):
        found = np.s_[number, ..., : ids.shape[-1]]
        all_scores[found], all_ids[found] = scores, ids
    best = np.empty((*queries, places), np.float32), np.empty((*queries, places), np.int64)
    _native.merge_results(scoring, all_scores, all_ids, *best)
    return best
