"""Formulas, exact sums, products, sorts and nearest neighbours, with the same bits on a GPU and on the CPU.

NumPy arrays need no set-up, and an `Array` keeps data on a device. `Index` searches, `Program` compiles your own
kernels, and `kernlet.dask` spreads sums and searches over a cluster.

>>> import numpy as np
>>> import kernlet as kl
>>> kl.add(np.float32([1, 2]), np.float32([10, 20]))
array([11., 22.], dtype=float32)
"""

from . import _library
from . import random as random
from ._abi import Reason, Status
from ._array import Array
from ._counting import bincount, histogram
from ._creation import asarray, empty, from_dlpack, image, zeros
from ._devices import Device, DeviceInfo, Event, MemoryStats, Queue, devices
from ._diagnostics import LogForwarder, live_handles, profile_table
from ._elementwise import *  # noqa: F403
from ._errors import (
    ArgumentError,
    BuildError,
    CancelledError,
    Error,
    FileError,
    KernelFaultError,
    MissingFileError,
    MissingIdError,
    OutOfMemoryError,
    OutOfRangeError,
)
from ._index import Filter, Index
from ._launch import In, Kernel, Out, map
from ._matmul import matmul
from ._merge import merge_results
from ._movement import compress, nonzero, scatter_add, take
from ._ops import add, copyto, dot, mandelbrot, search, top_k, transpose
from ._partials import partial_dot, partial_sum, round_partial
from ._placement import Report, plan
from ._programs import Program
from ._reductions import *  # noqa: F403
from ._settings import get_setting, set_setting, settings
from ._sorting import argsort, sort, sort_with_indices
from ._texture import Texture

__version__: str = _library.VERSION
abi_version: tuple[int, int] = _library.ABI_VERSION
library_path: str = _library.PATH

# The elementwise functions, the reductions and `random` are public too. They are left out here, so that
# `from kernlet import *` does not replace `sum`, `max`, math's `sqrt` or the standard `random`.
__all__ = [
    "ArgumentError",
    "Array",
    "BuildError",
    "CancelledError",
    "Device",
    "DeviceInfo",
    "Error",
    "Event",
    "FileError",
    "Filter",
    "In",
    "Index",
    "Kernel",
    "KernelFaultError",
    "LogForwarder",
    "MemoryStats",
    "MissingFileError",
    "MissingIdError",
    "Out",
    "OutOfMemoryError",
    "OutOfRangeError",
    "Program",
    "Queue",
    "Reason",
    "Report",
    "Status",
    "Texture",
    "__version__",
    "abi_version",
    "add",
    "argsort",
    "asarray",
    "bincount",
    "compress",
    "copyto",
    "devices",
    "dot",
    "empty",
    "from_dlpack",
    "get_setting",
    "histogram",
    "image",
    "library_path",
    "live_handles",
    "mandelbrot",
    "map",
    "matmul",
    "merge_results",
    "nonzero",
    "partial_dot",
    "partial_sum",
    "plan",
    "profile_table",
    "round_partial",
    "scatter_add",
    "search",
    "set_setting",
    "settings",
    "sort",
    "sort_with_indices",
    "take",
    "top_k",
    "transpose",
    "zeros",
]

# Tracebacks, help() and pickles then show the public names.
for _name, _value in list(globals().items()):
    if callable(_value) and not _name.startswith("_"):
        _value.__module__ = __name__
