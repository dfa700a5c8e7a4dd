"""Exact nearest neighbours."""

import numbers
import operator
import os
from collections.abc import Callable
from typing import Any, Literal, NoReturn, Self, SupportsFloat, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _abi, _dtypes, _native
from ._array import Array
from ._closing import Closing
from ._devices import Device, DeviceLike, Queue, device_of
from ._errors import ArgumentError, refusal
from ._foreign import share
from ._host_data import addressable, to_numpy
from ._ids import ID_LIMIT, as_ids, as_ordered_ids, one_id
from ._layout import Flag, Shape, checked_count, checked_flag
from ._libraries import is_instance
from ._operands import Operands
from ._tensors import TensorReader, plain_code

Metric: TypeAlias = Literal["dot", "cosine", "l2"]
_Progress: TypeAlias = Callable[[int, int], object] | None
_Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_Memory: TypeAlias = _native.View | NDArray[Any]
_Scores: TypeAlias = NDArray[np.float32]
_Ids: TypeAlias = NDArray[np.int64]
_Out = TypeVar("_Out")
_Pair = TypeVar("_Pair", bound=tuple[Any, Any])

_METRICS: dict[Metric, int] = {"dot": _abi.METRIC_DOT, "cosine": _abi.METRIC_COSINE, "l2": _abi.METRIC_L2}
_DTYPES = {"float32": _abi.F32, "float16": _abi.F16, "bfloat16": _abi.BF16}
_F32, _I64 = np.dtype(np.float32), np.dtype(np.int64)
_USUAL = frozenset(map(np.dtype, "efdbhiqBHIQ"))  # Native floats and integers: aligned ones need no other check.


class Filter(Closing):
    """A set of ids for the `allow` of any number of searches, of any index. They read only those rows.

    The ids are copied. One may come twice, or be in no index.
    """

    __slots__ = ("__weakref__", "_handle", "_ids")

    def __init__(self, ids: object) -> None:
        listed = as_ids(ids, "filter_create")
        # A sharded index sends them to its workers.
        self._ids = listed.numpy() if isinstance(listed, Array) else np.array(listed)
        self._handle = _native.filter_create(self._ids)

    def close(self) -> None:
        """Frees its memory now, not when it is collected."""
        self._handle.close()
        self._ids = np.empty(0, _I64)

    def __repr__(self) -> str:
        return "<kernlet.Filter, closed>" if self._handle.closed else "<kernlet.Filter>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Filter cannot be pickled or copied; make another from its ids")


class Index(Closing):
    """Vectors under ids, searched exactly: results are those of scoring every row, with ties to the lowest id.

    Each call is done when it returns, and any number of threads may share an index. A change that fails or is
    cancelled leaves it as it was. With `queue`, a call begins after the work so far on that queue of its device.

    Args:
        dim: The length of each vector.
        metric: "dot" or "cosine", of which the largest is best, or "l2", the squared distance.
        dtype: What vectors are rounded to: float32, float16 or "bfloat16".
        device: Where it lives; None is the default device.
    """

    __slots__ = ("__weakref__", "_device", "_dim", "_dtype_code", "_handle", "_metric", "_tensors")

    def __init__(
        self, dim: SupportsIndex, metric: Metric = "dot", dtype: DTypeLike = np.float32, device: DeviceLike = None
    ) -> None:
        scoring = metric_code(metric, "index_create")
        length, code = operator.index(dim), _row_code(dtype)
        if not 1 <= length <= _abi.INDEX_MAX_DIM:
            raise refusal("index_create", f"dim is {length}, but must be from 1 to {_abi.INDEX_MAX_DIM}")
        self._adopt(_native.index_create(Device(device)._handle, scoring, length, code))

    def _adopt(self, handle: _native.Handle) -> None:
        info = _native.IndexInfo(handle)
        self._handle = handle
        self._dim = info.dim
        self._metric = next(name for name, code in _METRICS.items() if code == info.metric)
        self._dtype_code = info.dtype
        self._device = device_of(info.device)
        self._tensors = TensorReader(self._device)

    @property
    def dim(self) -> int:
        """The length of each vector."""
        return self._dim

    @property
    def metric(self) -> Metric:
        """How rows are scored."""
        return self._metric

    @property
    def dtype(self) -> _dtypes.DType:
        """The NumPy dtype in which rows are kept."""
        return _dtypes.from_dlpack(self._dtype_code)

    @property
    def device(self) -> Device:
        """Where it lives."""
        return self._device

    @property
    def nbytes(self) -> int:
        """The memory that it holds between calls, on its device and on the host."""
        return _native.IndexInfo(self._handle).nbytes

    def __len__(self) -> int:
        return _native.IndexInfo(self._handle).count

    def __contains__(self, value: object) -> bool:
        number = one_id(value, "id in index")
        row = np.empty(self._dim, _F32)
        return 0 <= number < ID_LIMIT and _native.index_has(self._handle, np.array(number, _I64), row)

    def ids(self) -> _Ids:
        """Returns every id, ascending."""
        return _native.index_list_ids(self._handle)

    def add(
        self,
        vectors: object,
        ids: object = None,
        replace: Flag = False,
        progress: _Progress = None,
        *,
        queue: Queue | None = None,
    ) -> _Ids:
        """Adds vectors, and returns their ids, with one axis even for one vector.

        Args:
            vectors: (count, dim), or (dim,) for one, of any real dtype. They must be finite once rounded.
            ids: Distinct integers from 0 to 2**63 - 1, not in a set. None counts on from the largest ever used.
            replace: Whether an id that is present gets the new vector. Otherwise it is refused. It needs `ids`.
            progress: Called with the rows done and their total, about every 32 MB. What it raises cancels the call.
            queue: What to wait for first.
        """
        _require_callable(progress, "index_add")
        replace = checked_flag(replace, "replace", "index_add")
        if replace and ids is None:
            raise refusal("index_add", "replace=True needs the ids to replace")
        rows, shape, queue = self._vectors(vectors, queue, "index_add")
        given = None
        if ids is not None:
            listed = as_ordered_ids(ids, "index_add")
            given = listed.numpy() if isinstance(listed, Array) else np.asarray(listed)
        first = _native.index_add(queue, self._handle, rows, given, replace, progress)
        if given is not None:
            return given.astype(_I64).reshape(-1)
        return np.arange(shape[0] if len(shape) == 2 else 1, dtype=_I64) + first

    def remove(self, ids: object, *, queue: Queue | None = None) -> int:
        """Removes those of `ids` that are present, and returns how many that was."""
        return _native.index_remove(queue, self._handle, as_ids(ids, "index_remove"))

    @overload
    def get(self, ids: object, out: None = None, *, queue: Queue | None = None) -> NDArray[Any]: ...
    @overload
    def get(self, ids: object, out: _Out, *, queue: Queue | None = None) -> _Out: ...
    def get(self, ids: object, out: Any = None, *, queue: Queue | None = None) -> Any:
        """Returns the vectors as they are kept, with the shape of `ids` and then `dim`. `out` may also be float32.

        An id that is absent raises `MissingIdError`, which is a `KeyError`.
        """
        listed = as_ordered_ids(ids, "index_get")
        if out is None:
            out = np.empty((*listed.shape, self._dim), self.dtype)
        vectors, queue = self._output(out, "out", queue, "index_get")
        _native.index_get(queue, self._handle, listed, vectors)
        return out

    @overload
    def search(
        self, queries: object, k: SupportsIndex, allow: object = None, out: None = None, *, queue: Queue | None = None
    ) -> tuple[_Scores, _Ids]: ...
    @overload
    def search(
        self, queries: object, k: SupportsIndex, allow: object = None, *, out: _Pair, queue: Queue | None = None
    ) -> _Pair: ...
    @overload
    def search(
        self, queries: object, k: SupportsIndex, allow: object, out: _Pair, *, queue: Queue | None = None
    ) -> _Pair: ...
    def search(
        self, queries: object, k: SupportsIndex, allow: object = None, out: Any = None, *, queue: Queue | None = None
    ) -> Any:
        """Returns (scores, ids) of the `k` best rows for each query, best first. Places left over have id -1, score 0.

        Threads that each search for one query on the host, with the same `Filter` or none, are served in batches.

        Args:
            queries: (count, dim), or (dim,) for one, of any real dtype. They are rounded to float32.
            k: The results are (count, k), or (k,).
            allow: The ids to choose among, or a `Filter` of them, which is quicker from its second use.
            out: A float32 and an int64 array to fill, on the host or the index's device, in place of new NumPy arrays.
            queue: What to wait for first.
        """
        places = k if type(k) is int and 0 <= k < ID_LIMIT else checked_count(k, "k", "index_search")
        wanted, shape, queue = self._vectors(queries, queue, "index_search")
        allowed = None if allow is None else _filter_handle(allow, "index_search")
        scores: _Memory
        ids: _Memory
        if out is None:
            shape = (shape[0], places) if len(shape) == 2 else (places,)
            out = scores, ids = np.empty(shape, _F32), np.empty(shape, _I64)
        else:
            if not isinstance(out, tuple | list) or len(out) != 2:
                raise refusal("index_search", "out must be a pair of arrays, (scores, ids)")
            scores, queue = self._output(out[0], "scores", queue, "index_search")
            ids, queue = self._output(out[1], "ids", queue, "index_search")
        _native.index_search(queue, self._handle, wanted, allowed, places, scores, ids)
        return out

    def range_search(
        self, queries: object, threshold: SupportsFloat, allow: object = None, *, queue: Queue | None = None
    ) -> tuple[_Ids, _Scores, _Ids]:
        """Returns (offsets, scores, ids) of every row whose score is `threshold`, as a float32, or better.

        Query n has the places `offsets[n]:offsets[n + 1]`, best first. The other arguments are those of `search`.
        """
        if not hasattr(threshold, "__float__"):
            raise refusal("index_range_search", f"threshold must be a number, not {type(threshold).__name__}")
        wanted, _, queue = self._vectors(queries, queue, "index_range_search")
        allowed = None if allow is None else _filter_handle(allow, "index_range_search")
        return _native.index_range_search(queue, self._handle, wanted, float(threshold), allowed)

    def save(self, path: _Path, progress: _Progress = None) -> None:
        """Writes a safetensors file, atomically and durably. `progress` is as in `add`."""
        _require_callable(progress, "index_save")
        _native.index_save(self._handle, os.fsencode(path), progress)

    @classmethod
    def load(cls, path: _Path, device: DeviceLike = None, progress: _Progress = None) -> Self:
        """Reads what `save` wrote, on any device. A file that is damaged or too new raises `FileError`."""
        _require_callable(progress, "index_load")
        index = cls.__new__(cls)
        index._adopt(_native.index_load(os.fsencode(path), Device(device)._handle, progress))
        return index

    def close(self) -> None:
        """Frees its memory now, not when it is collected. Calls that other threads are in still finish."""
        self._handle.close()
        self._tensors.close()

    def __repr__(self) -> str:
        dtype = next(name for name, code in _DTYPES.items() if code == self._dtype_code)
        state = "closed" if self._handle.closed else f"len={len(self)}"
        return f"<kernlet.Index on {self._device}: {state}, dim={self._dim}, metric={self._metric!r}, dtype={dtype}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Index cannot be pickled or copied; use save and Index.load")

    def _vectors(self, value: Any, queue: Queue | None, operation: str) -> tuple[_Memory, Shape, Queue | None]:
        """`value` where the index can read it, its shape, and the queue for the call."""
        if type(value) is np.ndarray:
            if value.dtype in _USUAL and value.flags.aligned:
                return value, value.shape, queue
            return _real(value, value, operation), value.shape, queue
        if (code := plain_code(value)) and (direct := self._tensors.read(value, code, queue)):
            return direct[0], value.shape, direct[1]
        array = share(value, queue, operation, may_copy=True)
        if isinstance(array, Array):
            if array.device is self._device:
                return array, array.shape, queue
            array = array.numpy(copy=None)
        elif array is None:
            array = to_numpy(value, None, operation)
            if array.shape == (0,) and operation == "index_add":
                array = array.reshape(0, self._dim)
        return _real(np.asarray(array), value, operation), array.shape, queue

    def _output(self, value: Any, name: str, queue: Queue | None, operation: str) -> tuple[_Memory, Queue | None]:
        """The memory of `value`, and the queue for the call."""
        if type(value) is np.ndarray or type(value) is Array:
            return value, queue
        if (code := plain_code(value)) and (direct := self._tensors.read(value, code, queue)):
            return direct
        return Operands(operation, queue).output(value, name), queue


def _real(array: NDArray[Any], given: object, operation: str) -> NDArray[Any]:
    """`array`, which was made of `given`, where the library can read it. The library refuses complex numbers."""
    dtype = array.dtype
    if dtype.kind in "biuc" or (_dtypes.is_float(dtype) and dtype.itemsize <= 8):
        return addressable(array)
    name = "vectors" if operation == "index_add" else "queries"
    what = type(given).__name__
    if array.ndim:
        strays = (type(item).__name__ for item in array.flat if not isinstance(item, numbers.Real))
        what += (
            f" holding {next(strays, 'Python objects')}"
            if dtype.kind == "O"
            else f" of {dtype.type.__name__.rstrip('_')}"
        )
    raise refusal(operation, f"{name} must be an array or list of real numbers of up to 64 bits, but got: {what}")


def metric_code(metric: Metric, operation: str) -> int:
    if not isinstance(metric, str) or metric not in _METRICS:
        raise refusal(operation, f"metric is {metric!r}, but must be one of {tuple(_METRICS)}")
    return _METRICS[metric]


def _row_code(dtype: Any) -> int:
    """By name, since bfloat16 needs no NumPy dtype until a row is read."""
    if is_instance("torch", "dtype", dtype):
        name = str(dtype).removeprefix("torch.")
    else:
        name = dtype if isinstance(dtype, str) and dtype in _DTYPES else np.dtype(dtype).name
    if name not in _DTYPES:
        raise refusal("index_create", f"dtype is {name}, but must be one of {', '.join(_DTYPES)}")
    return _DTYPES[name]


def _filter_handle(allow: object, operation: str) -> _native.Handle:
    if isinstance(allow, Filter):
        return allow._handle
    try:
        return _native.filter_create(as_ids(allow, operation))
    except ArgumentError as error:
        raise ArgumentError(f"allow: {error.message}", error.status, operation) from None


def _require_callable(progress: object, operation: str) -> None:
    if progress is not None and not callable(progress):
        raise refusal(operation, f"progress must be a function of (done, total), not {type(progress).__name__}")
