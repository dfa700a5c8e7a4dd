"""A lock for threads that search, save and change one thing."""

import contextlib
import threading
from collections.abc import Iterator

from ._errors import refusal


class Turns:
    """Searches run beside each other and beside a save. A change runs alone, and new searches wait behind it."""

    def __init__(self) -> None:
        self._state = threading.Condition()
        self._searches: set[object] = set()
        self._owner: int | None = None  # The thread that is saving or changing.
        self._changing = False

    @contextlib.contextmanager
    def searching(self, operation: str) -> Iterator[None]:
        ticket = object()
        try:
            with self._state:
                if self._changing:
                    self._refuse_owner(operation)
                self._state.wait_for(lambda: not self._changing)
                self._searches.add(ticket)
            yield
        finally:
            with self._state:
                self._searches.discard(ticket)
                self._state.notify_all()

    @contextlib.contextmanager
    def owning(self, operation: str, *, changing: bool) -> Iterator[None]:
        self._refuse_owner(operation)
        try:
            with self._state:
                self._state.wait_for(lambda: self._owner is None)
                self._owner, self._changing = threading.get_ident(), changing
                self._state.wait_for(lambda: not (changing and self._searches))
            yield
        finally:
            with self._state:
                if self._owner == threading.get_ident():
                    self._owner, self._changing = None, False
                    self._state.notify_all()

    def _refuse_owner(self, operation: str) -> None:
        if self._owner == threading.get_ident():
            raise refusal(operation, "it would wait for the call whose progress function made it")
