"""Any input as a NumPy array, for what runs on the host alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._array import Array
from ._operands import Operands


def on_host(value: object, operation: str) -> NDArray[Any]:
    """It is copied only if it has to be."""
    array = Operands(operation, None).input(value)
    return array.numpy(copy=None) if isinstance(array, Array) else np.asarray(array)
