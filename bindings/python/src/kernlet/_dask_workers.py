"""Calls to the Dask workers that each keep one object.

They go beside the task graph, since the scheduler would move an object that is a task's result, or make it again
without its changes.
"""

import asyncio
import contextlib
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ._abi import Status
from ._errors import Error, refusal

# How often a call that is waiting asks the scheduler whether its workers still exist.
_SECONDS_BETWEEN_CHECKS = 0.25


class LostWorkerError(Error):
    """A worker has gone or cannot be reached, and its shard with it. `ShardedIndex.load` makes a whole index again."""


@dataclass
class Reply:
    """An error travels as a value, or Dask would log it with all the call's arguments."""

    value: Any = None
    error: Exception | None = None


class _Request(NamedTuple):
    operation: str
    function: Callable[..., Any]
    arguments: Sequence[Any]
    # What the function does with the worker's object. One that uses it has it as its first argument.
    role: Literal["uses", "makes", "nothing"] = "uses"


class Workers:
    """Some workers of a cluster, in a fixed order."""

    def __init__(self, client: Any, addresses: Iterable[str] | None, operation: str) -> None:
        if not hasattr(client, "nthreads"):
            raise refusal(operation, f"client must be a distributed.Client, not {type(client).__name__}")
        if client.asynchronous:
            raise refusal(operation, "client is asynchronous, but must be a blocking one")
        if addresses is not None and (isinstance(addresses, str) or not isinstance(addresses, Iterable)):
            raise refusal(operation, f"workers is {addresses!r}, but must be a list of addresses")
        present = sorted(client.nthreads())
        self.addresses = present if addresses is None else list(dict.fromkeys(addresses))
        if absent := [address for address in self.addresses if address not in present]:
            raise refusal(operation, f"the cluster has no worker {absent[0]!r}; it has {present}")
        if not self.addresses:
            raise refusal(operation, "there is no worker to keep a shard; client.wait_for_workers waits for some")
        self._client = client
        self._key = uuid.uuid4().hex
        self._closed = False

    def __len__(self) -> int:
        return len(self.addresses)

    @property
    def closed(self) -> bool:
        return self._closed

    def ask(self, operation: str, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """What function(*arguments) gives on each worker, which need have no object yet."""
        return values(self._send([(self.addresses, _Request(operation, function, arguments, "nothing"))]))

    def ask_first(self, operation: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """The same on one worker."""
        return values(self._send([(self.addresses[:1], _Request(operation, function, arguments, "nothing"))]))[0]

    def make(self, operation: str, function: Callable[..., Any], arguments: Iterable[Sequence[Any]]) -> None:
        """Has each worker keep what `function` makes of its own arguments."""
        values(self._send_each(_Request(operation, function, own, "makes") for own in arguments))

    def call(self, operation: str, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """What function(object, *arguments) gives on each worker."""
        return values(self._send([(self.addresses, _Request(operation, function, arguments))]))

    def call_each(
        self, operation: str, function: Callable[..., Any], arguments: Iterable[Sequence[Any]]
    ) -> list[Reply]:
        """The same with each worker's own arguments. What `function` raises is in the replies."""
        return self._send_each(_Request(operation, function, own) for own in arguments)

    def close(self) -> None:
        """Has the workers that are left drop their objects."""
        if not self._closed and self._client.status == "running":
            with contextlib.suppress(LostWorkerError):
                self._client.sync(self._gather, "close", [(self.addresses, _forget, ())])
        self._closed = True

    def close_soon(self) -> None:
        """The same without waiting, for the garbage collector, which may run on the client's own thread."""
        if not self._closed and self._client.status == "running":
            self._client.loop.add_callback(
                self._client.run, _forget, self._key, workers=self.addresses, on_error="ignore"
            )
        self._closed = True

    def _send_each(self, requests: Iterable[_Request]) -> list[Reply]:
        return self._send([([address], request) for address, request in zip(self.addresses, requests, strict=True)])

    def _send(self, requests: list[tuple[list[str], _Request]]) -> list[Reply]:
        operation = requests[0][1].operation
        if self._closed or self._client.status == "closed":
            raise refusal(operation, "the index is closed" if self._closed else "the index's Dask client is closed")
        calls = [(addresses, _serve, (request,)) for addresses, request in requests]
        replies: list[Reply] = self._client.sync(self._gather, operation, calls)
        return replies

    async def _gather(self, operation: str, calls: list[tuple[list[str], Any, tuple[Any, ...]]]) -> list[Any]:
        running = [
            asyncio.ensure_future(self._client.run(function, self._key, *arguments, workers=to, on_error="return"))
            for to, function, arguments in calls
        ]
        try:
            while (await asyncio.wait(running, timeout=_SECONDS_BETWEEN_CHECKS))[1]:
                present = await self._client.nthreads()
                if gone := [address for address in self.addresses if address not in present]:
                    raise _lost(operation, gone[0], "has left the cluster")
        finally:
            for call in running:
                call.cancel()
        replies = {address: reply for call in running for address, reply in call.result().items()}
        for address, reply in replies.items():
            if isinstance(reply, OSError):
                raise _lost(operation, address, f"cannot be reached ({reply})") from reply
            if isinstance(reply, BaseException):
                raise reply
        return [replies[address] for to, _, _ in calls for address in to]


def values(replies: list[Reply]) -> list[Any]:
    """Raises the first error, if there is one."""
    for reply in replies:
        if reply.error is not None:
            raise reply.error
    return [reply.value for reply in replies]


def _lost(operation: str, address: str, cause: str) -> LostWorkerError:
    message = f"the worker {address}, which had a shard, {cause}. Load the index again from its last save"
    return LostWorkerError(message, Status.DEVICE_LOST, operation)


def _objects_of(worker: Any) -> dict[str, Any]:
    objects: dict[str, Any] = worker.extensions.setdefault("kernlet", {})
    return objects


def _forget(key: str, dask_worker: Any) -> None:
    """The key stays, so that an object that is still being made is not kept either."""
    _objects_of(dask_worker)[key] = None


async def _serve(key: str, request: _Request, dask_worker: Any) -> Reply:
    """The work has a thread of its own, so that the worker goes on answering the scheduler."""
    objects = _objects_of(dask_worker)
    try:
        arguments = request.arguments
        if request.role == "uses":
            if objects.get(key) is None:
                raise _lost(request.operation, dask_worker.address, "has been restarted")
            arguments = (objects[key], *arguments)
        value = await asyncio.to_thread(request.function, *arguments)
        if request.role != "makes":
            return Reply(value)
        objects.setdefault(key, value)
        return Reply()
    except Exception as error:
        return Reply(error=error)
