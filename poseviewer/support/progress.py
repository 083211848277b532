"""How long work reports its progress and learns that it was cancelled."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


class Cancelled(Exception):
    """Raised inside the work when its `Progress` has been cancelled."""


class Progress:
    """Handed to long work, which calls `update`. Any thread may call `cancel`."""

    def __init__(self, report: Callable[[float, str], None] | None = None) -> None:
        self._report = report
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def update(self, fraction: float, message: str = "") -> None:
        """Report how much is done, from 0 to 1. An empty message keeps the last one."""
        self.check()
        if self._report:
            self._report(fraction, message)

    def part(self, start: float, stop: float) -> "Progress":
        """The progress of one step, whose 0 to 1 covers `start` to `stop` of the whole."""
        part = Progress(lambda fraction, message: self.update(start + (stop - start) * fraction, message))
        part._cancelled = self._cancelled
        return part

    def track(self, items: Iterable[T], total: int, message: str = "") -> Iterator[T]:
        """Yield the items, reporting after each."""
        self.update(0, message)
        for done, item in enumerate(items, 1):
            yield item
            self.update(min(done / max(total, 1), 1), message)


# The default for callers who neither watch nor cancel.
SILENT = Progress()
