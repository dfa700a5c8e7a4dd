"""The same bits on a Dask cluster, whatever its size. It needs the extra `kernlet[dask]`."""

import importlib.util

if not all(map(importlib.util.find_spec, ("dask", "distributed"))):
    raise ModuleNotFoundError("kernlet.dask needs dask and distributed, which the extra kernlet[dask] installs")

from ._dask_index import ShardedIndex
from ._dask_sums import dot, sum
from ._dask_workers import LostWorkerError

__all__ = ["LostWorkerError", "ShardedIndex", "dot", "sum"]

for _name in __all__:
    globals()[_name].__module__ = __name__
