"""What one worker keeps of a sharded index."""

import math
import threading
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._dask_devices import Choice
from ._dask_manifest import Manifest, damaged, file_errors, shard_path
from ._errors import refusal
from ._index import _DTYPES, Index, Metric

Ids: TypeAlias = NDArray[np.int64]

# Vectors are moved about this many bytes at a time.
BATCH_BYTES = 64 << 20


def shard_of(ids: Ids, shards: int) -> Ids:
    """Each shard has one range of the ids' hashes. Saved indexes depend on this function, so it never changes."""
    mixed: NDArray[Any] = ids.astype(np.uint64) * 0x9E3779B97F4A7C15
    mixed = (mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15
    return ((mixed >> 32) * shards >> 32).astype(np.int64)


def dtype_name(index: Index) -> str:
    return next(name for name, code in _DTYPES.items() if code == index._dtype_code)


class _Step(NamedTuple):
    """What one step of a change added, and the rows that it replaced or removed."""

    change: int
    added: Ids
    old_ids: Ids
    old_vectors: NDArray[np.float32]


class Shard:
    """An index whose changes are numbered, and can be undone until they are settled."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._turn = threading.Lock()
        self._steps: list[_Step] = []
        self._settled = 0

    @classmethod
    def create(cls, dim: int, metric: Metric, dtype: str, choice: Choice) -> Self:
        return cls(Index(dim, metric, dtype, choice.device()))

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, number: int, shards: int, choice: Choice) -> Self:
        """Shard `number` of `shards`, from those of the saved ones whose ranges of hashes meet its own."""
        saved = len(manifest.counts)
        if saved == shards:
            return cls(_load_saved(folder, manifest, number, choice))
        shard = cls.create(manifest.dim, manifest.metric, manifest.dtype, choice)
        for source in range(number * saved // shards, math.ceil((number + 1) * saved / shards)):
            with _load_saved(folder, manifest, source, Choice("cpu")) as index:
                ids = index.ids()
                ids = ids[shard_of(ids, shards) == number]
                for batch in np.array_split(ids, 1 + ids.size * index.dim * 4 // BATCH_BYTES):
                    shard.index.add(_vectors_of(index, batch), batch)
        return shard

    def run(self, method: str, *arguments: Any) -> Any:
        """A method of the index that changes nothing."""
        return getattr(self.index, method)(*arguments)

    def read(self, name: str) -> Any:
        """A property of the index."""
        return getattr(self.index, name)

    def device_id(self) -> str:
        return self.index.device.id

    def add(self, change: int, vectors: NDArray[Any], ids: Ids, replace: bool) -> None:
        with self._turn:
            step = self._step(change, ids, ids if replace else ids[:0])
            self.index.add(vectors, ids, replace)
            self._steps.append(step)

    def remove(self, change: int, ids: Ids) -> int:
        with self._turn:
            step = self._step(change, ids[:0], ids)
            removed = self.index.remove(ids)
            self._steps.append(step)
            return removed

    def settle(self, latest: int, kept: int) -> None:
        """Ends the changes up to `latest`, and undoes those after `kept`. If it fails, it can be tried again."""
        with self._turn:
            self._settled = max(self._settled, latest)
            while self._steps and self._steps[-1].change <= latest:
                step = self._steps[-1]
                if step.change > kept:
                    self.index.remove(step.added)
                    self.index.add(step.old_vectors, step.old_ids, replace=True)
                self._steps.pop()

    def save(self, path: Path) -> int:
        with self._turn:
            with file_errors("index_save"):
                path.parent.mkdir(exist_ok=True)
            self.index.save(path)
            return len(self.index)

    def discard(self, path: Path) -> None:
        with self._turn:
            path.unlink(missing_ok=True)

    def _step(self, change: int, added: Ids, leaving: Ids) -> _Step:
        if change <= self._settled:  # An interrupt overtook it.
            raise refusal("index_add", "the change has been given up")
        if leaving.size:
            anything = math.inf if self.index.metric == "l2" else -math.inf
            _, _, leaving = self.index.range_search(np.zeros(self.index.dim, np.float32), anything, allow=leaving)
        return _Step(change, added, leaving, _vectors_of(self.index, leaving))


def _vectors_of(index: Index, ids: Ids) -> NDArray[np.float32]:
    """float32 holds every dtype of row exactly."""
    return index.get(ids, np.empty((ids.size, index.dim), np.float32))


def _load_saved(folder: Path, manifest: Manifest, number: int, choice: Choice) -> Index:
    path = shard_path(folder, manifest.generation, number)
    index = Index.load(path, choice.device())
    ids = index.ids()
    found = (index.dim, index.metric, dtype_name(index), ids.size)
    expected = (manifest.dim, manifest.metric, manifest.dtype, manifest.counts[number])
    has_strays = (shard_of(ids, len(manifest.counts)) != number).any() or (ids >= manifest.next_id).any()
    if found != expected or has_strays:
        raise damaged(path, "is not the shard that its manifest describes")
    return index
