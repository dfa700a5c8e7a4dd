"""The library's errors as exceptions."""

import errno
import re

from ._abi import Status
from ._dtypes import name_of


class Error(RuntimeError):
    """A call failed.

    Attributes:
        message: The cause.
        status: A `Status`, or a plain number if the library is newer than this package.
        operation: What failed, such as "add".
        cuda_code: The `cudaError_t`, or 0.
        build_log: What the compiler printed, or "".
    """

    def __init__(self, message: str, status: int, operation: str, cuda_code: int = 0, build_log: str = "") -> None:
        super().__init__(message, status, operation, cuda_code, build_log)
        self.message = message
        self.status: int = next((known for known in Status if known == status), status)
        self.operation = operation
        self.cuda_code = cuda_code
        self.build_log = build_log

    def __str__(self) -> str:
        log = "" if self.build_log in self.message else f"\n{self.build_log.rstrip()}"
        return f"{self.operation}: {self.message}{log}"


class ArgumentError(Error, ValueError, TypeError):
    """An argument has the wrong shape, dtype or device, or is closed. Nothing was written."""


class OutOfRangeError(ArgumentError, IndexError):
    """An index array has a value that is outside its axis. Nothing was written."""


class OutOfMemoryError(Error, MemoryError):
    """A device has too little memory. Later calls work as before."""


class BuildError(Error):
    """Source did not compile; see `build_log`."""


class CancelledError(Error):
    """Ctrl-C stopped the work that was to give this result. Overwriting the array makes it usable again."""


class KernelFaultError(Error):
    """A kernel was stopped on the CPU. The message names it, the thread and, in a debug build, the line."""


class FileError(Error, OSError):
    """An index's file cannot be read or written, or is damaged or too new."""

    # tblib, which Dask pickles errors with, calls this. The inherited one is RuntimeError's, which refuses an OSError.
    __new__ = OSError.__new__  # type: ignore[assignment]


class MissingFileError(FileError, FileNotFoundError):
    """An index's file, or the folder for it, does not exist."""

    errno = errno.ENOENT


class MissingIdError(Error, KeyError):
    """An index does not have the id that was asked for."""


_CLASSES: dict[int, type[Error]] = {
    Status.INVALID_ARGUMENT: ArgumentError,
    Status.INVALID_HANDLE: ArgumentError,
    Status.OUT_OF_MEMORY: OutOfMemoryError,
    Status.BUILD_FAILED: BuildError,
    Status.CANCELLED: CancelledError,
    Status.FILE_ERROR: FileError,
    Status.KERNEL_FAULT: KernelFaultError,
}
_NOT_FOUND_CLASSES: dict[str, type[Error]] = {
    "index_get": MissingIdError,
    "index_load": MissingFileError,
    "index_save": MissingFileError,
}


def make_error(message: str, status: int, operation: str, cuda_code: int = 0, build_log: str = "") -> Error:
    kind = _NOT_FOUND_CLASSES.get(operation, Error) if status == Status.NOT_FOUND else _CLASSES.get(status, Error)
    # The library has no status of its own for this.
    if kind is ArgumentError and operation in ("take", "scatter_add") and "which is out of range for axis" in message:
        kind = OutOfRangeError
    if kind is ArgumentError:  # The library knows the dtypes that it does not compute with only by their codes.
        message = re.sub(r"\(code (\d+), (\d+) bits\)", lambda m: name_of(int(m[1]), int(m[2])) or m[0], message)
    return kind(message, status, operation, cuda_code, build_log)


def refusal(operation: str, message: str) -> ArgumentError:
    return ArgumentError(message, Status.INVALID_ARGUMENT, operation)


def about_out(error: ArgumentError, operation: str, name: str) -> ArgumentError:
    """The library's error, for a function whose `out` the library calls `name`."""
    return ArgumentError(re.sub(rf"\b{name}\b", "out", error.message), error.status, operation)
