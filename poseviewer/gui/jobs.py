"""Work that must not hold the window up. Callbacks run on the UI thread, and never for a job that was replaced."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from poseviewer.support.progress import Cancelled, Progress

T = TypeVar("T")
# Work for the UI thread that yields wherever it can pause. A function that it yields is called in the background.
Steps = Generator[Callable[[], object] | None, None, T]

_NICENESS = 8
_MOST_THREADS = 64
# After this long, callbacks and steps wait for the next turn of the event loop.
_TURN_SECONDS = 0.005


class Job:
    def __init__(self, key: Hashable, title: str) -> None:
        self.key = key
        self.title = title  # empty for quick work that the status bar does not list
        self.fraction, self.message = 0.0, ""
        self.started = time.monotonic()
        self.progress = Progress(self._report)
        self.ended = threading.Event()

    def _report(self, fraction: float, message: str) -> None:
        self.fraction, self.message = fraction, message or self.message

    def cancel(self) -> None:
        self.progress.cancel()

    def wait(self) -> None:
        """From another job."""
        self.ended.wait()


@dataclass(eq=False)
class _Order:
    """It may be all that holds a Qt object, which must be freed on the UI thread. So workers only borrow it."""

    job: Job
    work: Callable[[Progress], Any]
    in_steps: bool
    on_done: Callable[[Any], object] | None
    on_error: Callable[[Exception], object] | None
    on_end: Callable[[], object] | None
    result: object = None
    error: Exception | None = None


def _give_way() -> None:
    # Windows and macOS favour the UI thread by themselves. On Linux this affects one thread and those it starts.
    if sys.platform == "linux":
        os.nice(_NICENESS)


class Jobs(QObject):
    """Jobs with the same key run one at a time, and only the newest one waits its turn."""

    changed = Signal()  # a job with a title has begun or ended
    failed = Signal(Exception)
    _posted = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: dict[Hashable, _Order] = {}
        self._waiting: dict[Hashable, _Order] = {}
        # Threads are kept, because starting one waits until it has had a core and the GIL.
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "poseviewer-job", _give_way)
        self._inbox: deque[Callable[[], object]] = deque()
        self._woken = self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def running(self) -> list[Job]:
        return [order.job for order in self._running.values()]

    def is_running(self, key: Hashable) -> bool:
        return key in self._running

    def start(
        self,
        key: Hashable,
        work: Callable[[Progress], T],
        on_done: Callable[[T], object] | None = None,
        *,
        title: str = "",
        interrupt: bool = True,
        on_error: Callable[[Exception], object] | None = None,
        on_end: Callable[[], object] | None = None,
    ) -> Job:
        """Run `work(progress)` in the background, then `on_done(result)`.

        A running job with the same key is cancelled, unless `interrupt` is false: then it still delivers, which
        keeps a view alive during a drag. Errors go to `on_error`, or else to the user. `on_end` is called
        however a job that has begun ends.
        """
        return self._accept(_Order(Job(key, title), work, False, on_done, on_error, on_end), interrupt)

    def start_in_steps(
        self,
        key: Hashable,
        steps: Callable[[], Steps[T]],
        on_done: Callable[[T], object] | None = None,
        *,
        interrupt: bool = True,
    ) -> Job:
        """As `start`, for what only the UI thread may do. Input and painting get their turn between the steps."""
        return self._accept(_Order(Job(key, ""), lambda _: steps(), True, on_done, None, None), interrupt)

    def cancel(self, key: Hashable) -> None:
        if waiting := self._waiting.pop(key, None):
            waiting.job.ended.set()
        if key in self._running:
            self._running[key].job.cancel()

    def cancel_all(self) -> None:
        for key in list(self._running):
            self.cancel(key)

    def after_running(self, clean_up: Callable[[], object]) -> Job:
        """Call this in the background once the jobs that are running now have ended: they may still need a file."""
        earlier = self.running

        def work(_: Progress) -> None:
            for job in earlier:
                job.wait()
            clean_up()

        return self.start(object(), work)

    def post(self, callback: Callable[..., object], *arguments: object) -> None:
        """From any thread: call this on the UI thread soon, in order. For results that arrive while a job runs."""
        self._inbox.append(partial(callback, *arguments))
        self._wake()

    def shut_down(self) -> None:
        """Cancel everything and wait for it. Nothing is delivered afterwards."""
        self._closed = True
        self.cancel_all()
        for order in self._running.values():
            if order.in_steps:
                order.job.ended.set()
        self._threads.shutdown()
        self._running.clear()
        self._inbox.clear()

    def _wake(self) -> None:
        if not self._woken and not self._closed:
            self._woken = True
            self._posted.emit()

    def _deliver(self) -> None:
        self._woken, end = False, time.monotonic() + _TURN_SECONDS
        while self._inbox and not self._closed and time.monotonic() < end:
            callback = self._inbox.popleft()
            # Beforehand, since the callback may raise, or wait in a dialog.
            if self._inbox:
                self._wake()
            callback()
        if self._inbox:
            self._wake()

    def _accept(self, order: _Order, interrupt: bool) -> Job:
        key = order.job.key
        if self._closed:
            order.job.ended.set()
        elif key not in self._running:
            self._launch(order)
        else:
            if replaced := self._waiting.get(key):
                replaced.job.ended.set()
            self._waiting[key] = order
            if interrupt:
                self._running[key].job.cancel()
        return order.job

    def _launch(self, order: _Order) -> None:
        job = order.job
        self._running[job.key] = order
        if order.in_steps:
            self.post(self._step, order, order.work(job.progress))
        else:
            self._threads.submit(self._run, job)
        if job.title:
            self.changed.emit()

    def _run(self, job: Job) -> None:
        order = self._running[job.key]
        try:
            order.result = order.work(job.progress)
        except Exception as error:
            order.error = error
        del order
        job.ended.set()
        self.post(self._finish, job)

    def _step(self, order: _Order, steps: Steps[object]) -> None:
        try:
            order.job.progress.check()
            aside = next(steps)
        except StopIteration as end:
            order.result = end.value
        except Exception as error:
            order.error = error
        else:
            resume = partial(self.post, self._step, order, steps)
            if aside:
                self.start(object(), lambda _: aside(), on_end=resume)
            else:
                resume()
            return
        order.job.ended.set()
        self._finish(order.job)

    def _finish(self, job: Job) -> None:
        order = self._running.pop(job.key)
        if job.key in self._waiting:
            self._launch(self._waiting.pop(job.key))
        if job.title:
            self.changed.emit()
        if order.on_end:
            order.on_end()
        if job.progress.cancelled or isinstance(order.error, Cancelled):
            return
        if order.error:
            (order.on_error or self.failed.emit)(order.error)
        elif order.on_done:
            order.on_done(order.result)
