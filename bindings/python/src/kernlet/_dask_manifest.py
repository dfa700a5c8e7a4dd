"""The folder of a saved sharded index: an index's file for each shard, and a manifest that names them.

Each save writes files of a new generation and then replaces the manifest, so the folder always has one whole save.
"""

import contextlib
import json
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ._abi import Status
from ._errors import Error, make_error
from ._index import Metric

_NAME = "manifest.json"
_VERSION_KEY = "kernlet_sharded_index"
_VERSION = 1


class Manifest(NamedTuple):
    dim: int
    metric: Metric
    dtype: str
    next_id: int
    generation: str
    counts: list[int]


def shard_path(folder: Path, generation: str, number: int) -> Path:
    return folder / f"shard-{generation}-{number}.safetensors"


def damaged(path: Path, cause: str) -> Error:
    return make_error(f"{path} {cause}", Status.FILE_ERROR, "index_load")


@contextlib.contextmanager
def file_errors(operation: str) -> Iterator[None]:
    """Raises what an index does for its own file."""
    try:
        yield
    except OSError as error:
        if isinstance(error, Error):
            raise
        status = Status.NOT_FOUND if isinstance(error, FileNotFoundError) else Status.FILE_ERROR
        raise make_error(str(error), status, operation) from None


def read_manifest(folder: Path) -> Manifest:
    path = folder / _NAME
    with file_errors("index_load"):
        text = path.read_bytes()
    try:
        fields = json.loads(text)
        version = fields[_VERSION_KEY]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise damaged(path, "is damaged, or is not the manifest of a sharded index") from None
    if version != _VERSION:
        raise damaged(path, f"has the format version {version}, but this release reads version {_VERSION}")
    if fields.pop("checksum", None) != _checksum(fields):
        raise damaged(path, "is damaged: its checksum is wrong")
    manifest = Manifest(*(fields.get(name) for name in Manifest._fields))
    has_shards = isinstance(manifest.counts, list) and len(manifest.counts) > 0
    if None in manifest or not has_shards or not re.fullmatch("[0-9a-f]+", str(manifest.generation)):
        raise damaged(path, "is damaged: an entry is missing or malformed")
    return manifest


def require_no_foreign_manifest(folder: Path) -> None:
    """Other programs keep files of that name too. One of ours may be damaged, or newer."""
    path = folder / _NAME
    with file_errors("index_save"):
        text = path.read_bytes() if path.exists() else b""
    start = f'{{"{_VERSION_KEY}"'.encode()
    if _VERSION_KEY.encode() not in text and not start.startswith(text):
        raise make_error(f"{path} is another program's, and would be replaced", Status.FILE_ERROR, "index_save")


def publish(folder: Path, manifest: Manifest) -> None:
    """Makes the manifest's shards, which are on the disk, the folder's save, and removes those of the one before."""
    with file_errors("index_save"):
        if unseen := [path for path in _shard_paths(folder, manifest) if not path.exists()]:
            raise OSError(f"the first worker cannot see {unseen[0]}: the folder must be one that all workers share")
        try:
            superseded = _shard_paths(folder, read_manifest(folder))
        except Error:
            superseded = []
        fields: dict[str, Any] = {_VERSION_KEY: _VERSION, **manifest._asdict()}
        draft = folder / f"{_NAME}.{manifest.generation}"
        try:
            with draft.open("w") as file:
                print(json.dumps(fields | {"checksum": _checksum(fields)}), file=file, flush=True)
                os.fsync(file.fileno())
            draft.replace(folder / _NAME)
        finally:
            draft.unlink(missing_ok=True)
        for changed in (folder, folder.parent):
            _flush_folder(changed)
    for path in superseded:
        with contextlib.suppress(OSError):
            path.unlink()


def _shard_paths(folder: Path, manifest: Manifest) -> list[Path]:
    return [shard_path(folder, manifest.generation, number) for number in range(len(manifest.counts))]


def _checksum(fields: dict[str, Any]) -> str:
    return f"{zlib.crc32(json.dumps(fields, sort_keys=True, separators=(',', ':')).encode()):08x}"


def _flush_folder(folder: Path) -> None:
    with contextlib.suppress(PermissionError):  # Opening needs more rights than writing a file in it.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
