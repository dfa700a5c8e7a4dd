"""An index whose rows are spread over the workers of a Dask cluster."""

import contextlib
import itertools
import os
import re
import uuid
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn, Self, SupportsFloat, SupportsIndex

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _dtypes
from ._closing import Closing
from ._dask_devices import Choice, Devices, choose_devices
from ._dask_manifest import Manifest, publish, read_manifest, require_no_foreign_manifest, shard_path
from ._dask_shard import BATCH_BYTES, Ids, Shard, dtype_name, shard_of
from ._dask_workers import Reply, Workers, values
from ._errors import Error, refusal
from ._ids import ID_LIMIT, as_ids, as_ordered_ids, one_id
from ._index import Filter, Index, Metric, _Path, _Progress, _require_callable
from ._layout import Flag, checked_count, checked_flag
from ._merge import merge_results
from ._on_host import on_host
from ._turns import Turns

_ROW = re.compile(r"(?<=\brow )\d+")


class ShardedIndex(Closing):
    """A `kernlet.Index` with a shard on each worker, which gives the same bits as one that has all the rows.

    The methods are those of `Index`, with results in NumPy arrays. Threads may share it: a change is all or nothing,
    and searches wait for it. If a worker is lost, every call raises `LostWorkerError`. Close it to free the workers'
    memory, which may outlast this process.

    Args:
        client: A blocking `distributed.Client`.
        dim: The length of each vector.
        metric: "dot", "cosine" or "l2".
        dtype: What vectors are rounded to: float32, float16 or "bfloat16".
        device: Where every shard lives, or that for each worker's address. With None a worker follows its own `device`
            setting, or else takes a GPU that no other has, or else the CPU.
        workers: The addresses of the workers to use. None is all that the cluster has now.
    """

    def __init__(
        self,
        client: Any,
        dim: SupportsIndex,
        metric: Metric = "dot",
        dtype: DTypeLike = np.float32,
        device: Devices = None,
        *,
        workers: Iterable[str] | None = None,
    ) -> None:
        empty = Index(dim, metric, dtype, "cpu")
        chosen = Workers(client, workers, "index_create")
        kind = (empty.dim, metric, dtype_name(empty))
        with self._starting(chosen, empty, 0, device, "index_create") as choices:
            chosen.make("index_create", Shard.create, ((*kind, choice) for choice in choices))

    @contextlib.contextmanager
    def _starting(
        self, workers: Workers, empty: Index, next_id: int, device: Devices, operation: str
    ) -> Iterator[list[Choice]]:
        self._workers = workers
        self._empty = empty  # It has the kind of the rows, and checks arguments.
        self._next_id = next_id
        self._turns = Turns()
        # The numbers of the last change that was begun, that succeeded, and that every shard has kept or undone.
        self._begun = self._kept = self._settled = 0
        weakref.finalize(self, workers.close_soon)
        try:
            yield choose_devices(workers, device, operation)
        except BaseException:
            workers.close()
            raise

    @property
    def dim(self) -> int:
        """The length of each vector."""
        return self._empty.dim

    @property
    def metric(self) -> Metric:
        """How rows are scored."""
        return self._empty.metric

    @property
    def dtype(self) -> _dtypes.DType:
        """The NumPy dtype in which rows are kept."""
        return self._empty.dtype

    @property
    def devices(self) -> dict[str, str]:
        """The device of each shard, such as "cuda:0", by its worker's address."""
        return dict(zip(self._workers.addresses, self._workers.call("index_get_info", Shard.device_id), strict=True))

    @property
    def nbytes(self) -> int:
        """The memory that all the shards hold between calls."""
        return sum(self._workers.call("index_get_info", Shard.read, "nbytes"))

    def __len__(self) -> int:
        return sum(self._look("index_get_info", "__len__"))

    def __contains__(self, value: object) -> bool:
        return any(self._look("index_get", "__contains__", one_id(value, "id in index")))

    def ids(self) -> Ids:
        """Returns every id, ascending."""
        return np.sort(np.concatenate(self._look("index_list_ids", "ids")))

    def add(self, vectors: object, ids: object = None, replace: Flag = False, progress: _Progress = None) -> Ids:
        """Adds vectors, and returns their ids. A Dask array passes through this process, a row of chunks at a time."""
        _require_callable(progress, "index_add")
        replace = checked_flag(replace, "replace", "index_add")
        if replace and ids is None:
            raise refusal("index_add", "replace=True needs the ids to replace")
        rows = self._rows(vectors)
        given = None if ids is None else self._checked_ids(as_ordered_ids(ids, "index_add"), "index_add").reshape(-1)
        if given is not None:
            _require_one_id_a_row(given, len(rows))
        with self._change("index_add") as change:
            if given is None and self._next_id + len(rows) > ID_LIMIT:
                raise refusal("index_add", f"ids that count on from {self._next_id} would pass 2^63 - 1")
            new = np.arange(len(rows)) + min(self._next_id, ID_LIMIT - 1) if given is None else given
            for first, batch in _batches(rows):
                own = new[first : first + len(batch)]
                places = self._places(own)
                steps = ((change, batch[at], own[at], replace) for at in places)
                _values_of_rows(self._workers.call_each("index_add", Shard.add, steps), places, first)
                if progress is not None:
                    progress(first + len(batch), len(rows))
            self._next_id = max(self._next_id, int(new.max(initial=-1)) + 1)
        return new

    def remove(self, ids: object) -> int:
        """Removes those of `ids` that are present, and returns how many that was."""
        listed = self._checked_ids(as_ids(ids, "index_remove"), "index_remove").reshape(-1)
        with self._change("index_remove") as change:
            steps = ((change, listed[at]) for at in self._places(listed))
            return sum(values(self._workers.call_each("index_remove", Shard.remove, steps)))

    def get(self, ids: object) -> NDArray[Any]:
        """Returns the vectors as they are kept. An id that is absent raises `MissingIdError`."""
        listed = self._checked_ids(as_ordered_ids(ids, "index_get"), "index_get")
        flat = listed.reshape(-1)
        vectors = np.empty((flat.size, self.dim), self.dtype)
        places = self._places(flat)
        with self._searching("index_get"):
            replies = self._workers.call_each("index_get", Shard.run, (("get", flat[at]) for at in places))
        for at, part in zip(places, _values_of_rows(replies, places, 0), strict=True):
            vectors[at] = part
        return vectors.reshape(*listed.shape, self.dim)

    def search(self, queries: object, k: SupportsIndex, allow: object = None) -> tuple[NDArray[np.float32], Ids]:
        """Returns (scores, ids) of the `k` best rows for each query. `allow` is ids or a `Filter`."""
        places = checked_count(k, "k", "index_search")
        return merge_results(self._search("search", queries, places, allow), places, self.metric)

    def range_search(
        self, queries: object, threshold: SupportsFloat, allow: object = None
    ) -> tuple[Ids, NDArray[np.float32], Ids]:
        """Returns (offsets, scores, ids) of every row whose score is `threshold` or better."""
        if not hasattr(threshold, "__float__"):
            raise refusal("index_range_search", f"threshold must be a number, not {type(threshold).__name__}")
        offsets, scores, ids = zip(*self._search("range_search", queries, float(threshold), allow), strict=True)
        query = np.concatenate([np.repeat(np.arange(len(own) - 1), np.diff(own)) for own in offsets])
        all_scores, all_ids = np.concatenate(scores), np.concatenate(ids)
        order = np.lexsort((all_ids, all_scores if self.metric == "l2" else -all_scores, query))
        return np.sum(offsets, axis=0), all_scores[order], all_ids[order]

    def save(self, path: _Path, progress: _Progress = None) -> None:
        """Writes the shards and a manifest, atomically and durably, to a folder that all workers share.

        `progress` is called once, before the save takes effect.
        """
        _require_callable(progress, "index_save")
        folder, generation = _absolute(path), uuid.uuid4().hex
        paths = [(shard_path(folder, generation, number),) for number in range(len(self._workers))]
        with self._turns.owning("index_save", changing=False):
            self._settle("index_save")
            self._workers.ask_first("index_save", require_no_foreign_manifest, folder)
            try:
                counts = values(self._workers.call_each("index_save", Shard.save, paths))
                if progress is not None:
                    progress(sum(counts), sum(counts))
            except BaseException:
                with contextlib.suppress(Exception):
                    self._workers.call_each("index_save", Shard.discard, paths)
                raise
            manifest = Manifest(self.dim, self.metric, dtype_name(self._empty), self._next_id, generation, counts)
            self._workers.ask_first("index_save", publish, folder, manifest)

    @classmethod
    def load(
        cls,
        client: Any,
        path: _Path,
        device: Devices = None,
        progress: _Progress = None,
        *,
        workers: Iterable[str] | None = None,
    ) -> Self:
        """Reads what `save` wrote, on any number of workers. `progress` is called once, at the end."""
        _require_callable(progress, "index_load")
        folder, chosen = _absolute(path), Workers(client, workers, "index_load")
        manifest: Manifest = chosen.ask_first("index_load", read_manifest, folder)
        empty = Index(manifest.dim, manifest.metric, manifest.dtype, "cpu")
        index = cls.__new__(cls)
        with index._starting(chosen, empty, manifest.next_id, device, "index_load") as choices:
            shards = ((folder, manifest, number, len(chosen), choice) for number, choice in enumerate(choices))
            chosen.make("index_load", Shard.load, shards)
            if progress is not None:
                progress(sum(manifest.counts), sum(manifest.counts))
        return index

    def close(self) -> None:
        """Frees the workers' memory now, not when it is collected."""
        self._workers.close()

    def __repr__(self) -> str:
        state = "closed" if self._workers.closed else f"{len(self._workers)} shards"
        kind = f"dim={self.dim}, metric={self.metric!r}, dtype={dtype_name(self._empty)}"
        return f"<kernlet.dask.ShardedIndex: {state}, {kind}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a ShardedIndex cannot be pickled or copied; use save and ShardedIndex.load")

    @contextlib.contextmanager
    def _change(self, operation: str) -> Iterator[int]:
        """Yields the number of a change, which is kept only if the block ends without an exception."""
        with self._turns.owning(operation, changing=True):
            self._settle(operation)
            self._begun += 1
            try:
                yield self._begun
                self._kept = self._begun
            finally:
                with contextlib.suppress(Exception):  # The next call tries again, and raises it.
                    self._settle(operation)

    def _settle(self, operation: str) -> None:
        if self._settled != self._begun:
            self._workers.call(operation, Shard.settle, self._begun, self._kept)
            self._settled = self._begun

    @contextlib.contextmanager
    def _searching(self, operation: str) -> Iterator[None]:
        with self._turns.searching(operation):
            self._settle(operation)
            yield

    def _look(self, operation: str, method: str, *arguments: Any) -> list[Any]:
        with self._searching(operation):
            return self._workers.call(operation, Shard.run, method, *arguments)

    def _search(self, method: str, queries: object, limit: float, allow: object) -> list[Any]:
        operation = f"index_{method}"
        wanted = on_host(queries, operation)
        if allow is None:
            return self._look(operation, method, wanted, limit)
        if isinstance(allow, Filter):
            if allow._handle.closed:
                raise refusal(operation, "allow is a Filter that is closed")
            allow = allow._ids
        allowed = self._checked_ids(as_ids(allow, operation), operation).reshape(-1)
        calls = ((method, wanted, limit, allowed[at]) for at in self._places(allowed))
        with self._searching(operation):
            return values(self._workers.call_each(operation, Shard.run, calls))

    def _rows(self, vectors: object) -> Any:
        """A NumPy or Dask array of two axes."""
        rows: Any = vectors if isinstance(vectors, da.Array) else on_host(vectors, "index_add")
        if any(np.isnan(rows.shape)):
            raise refusal("index_add", "vectors has chunks of unknown sizes; call its compute_chunk_sizes")
        if rows.shape != (0,) and (rows.ndim not in (1, 2) or rows.shape[-1] != self.dim):
            raise refusal("index_add", f"vectors has the shape {rows.shape}, not (count, {self.dim}) or ({self.dim},)")
        return rows if rows.ndim == 2 else rows.reshape(rows.size // self.dim, self.dim)

    def _checked_ids(self, ids: object, operation: str) -> Ids:
        listed = on_host(ids, operation)
        try:
            self._empty.remove(listed)
        except Error as error:
            raise type(error)(error.message, error.status, operation) from None
        return listed.astype(np.int64)

    def _places(self, ids: Ids) -> list[Ids]:
        """For each shard, the places of its own among `ids`."""
        shards = shard_of(ids, len(self._workers))
        ends = np.cumsum(np.bincount(shards, minlength=len(self._workers)))
        return np.split(np.argsort(shards, kind="stable"), ends[:-1])


def _absolute(path: _Path) -> Path:
    """The workers have working folders of their own."""
    return Path(os.fsdecode(path)).absolute()


def _require_one_id_a_row(ids: Ids, rows: int) -> None:
    if ids.size != rows:
        raise refusal("index_add", f"there are {rows} vectors, but {ids.size} ids")
    order = np.argsort(ids, kind="stable")
    if (repeats := order[1:][np.diff(ids[order]) == 0]).size:
        row = repeats.min()
        raise refusal("index_add", f"row {row} has the id {ids[row]}, which an earlier row has too")


def _batches(rows: Any) -> Iterator[tuple[int, NDArray[Any]]]:
    """The number of the first row in each, and its rows."""
    step = max(BATCH_BYTES // (rows.shape[1] * rows.dtype.itemsize), 1)
    ends = itertools.accumulate(rows.chunks[0]) if isinstance(rows, da.Array) else [len(rows)]
    for begin, end in itertools.pairwise([0, *ends]):
        piece = on_host(rows[begin:end].compute(), "index_add") if isinstance(rows, da.Array) else rows
        for first in range(0, end - begin, step):
            yield begin + first, piece[first : first + step]


def _values_of_rows(replies: list[Reply], places: list[Ids], first: int) -> list[Any]:
    """`values`, where a shard's error may name one of its own rows. The caller's first such row is named instead."""
    refused: dict[int, Error] = {}
    for reply, at in zip(replies, places, strict=True):
        if isinstance(reply.error, Error) and (row := _ROW.search(reply.error.message)):
            refused[first + int(at[int(row[0])])] = reply.error
    if not refused:
        return values(replies)
    error = refused[min(refused)]
    raise type(error)(_ROW.sub(str(min(refused)), error.message, count=1), error.status, error.operation)
