"""Work off the UI thread. Every callback runs on the UI thread, and never for a job that was replaced."""

import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from poseviewer.support.progress import Cancelled, Progress

T = TypeVar("T")
_NICENESS = 8


@dataclass(eq=False)
class Job:
    key: Hashable
    title: str  # empty for quick work that the status bar does not list
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], object] | None
    on_error: Callable[[Exception], object] | None
    on_end: Callable[[], object] | None
    fraction: float = 0.0
    message: str = ""
    started: float = field(default_factory=time.monotonic)
    thread: threading.Thread | None = None

    def __post_init__(self) -> None:
        # A reference back to the job would keep its work, and any frame in that, until the next collection.
        job = weakref.ref(self)

        def report(fraction: float, message: str) -> None:
            if alive := job():
                alive.fraction, alive.message = fraction, message or alive.message

        self.progress = Progress(report)

    def cancel(self) -> None:
        self.progress.cancel()

    def wait(self) -> None:
        if self.thread:
            self.thread.join()


class Jobs(QObject):
    """Jobs with the same key run one at a time, and only the newest one waits its turn."""

    changed = Signal()
    failed = Signal(Exception)
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: dict[Hashable, Job] = {}
        self._waiting: dict[Hashable, Job] = {}
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def running(self) -> list[Job]:
        return list(self._running.values())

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
        job = Job(key, title, work, on_done, on_error, on_end)
        if self._closed:
            return job
        if key not in self._running:
            self._launch(job)
            return job
        self._waiting[key] = job
        if interrupt:
            self._running[key].cancel()
        return job

    def cancel(self, key: Hashable) -> None:
        self._waiting.pop(key, None)
        if key in self._running:
            self._running[key].cancel()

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
        """From any thread: call this on the UI thread soon. For results that arrive while a job runs."""
        self._posted.emit(partial(callback, *arguments))

    def shut_down(self) -> None:
        """Cancel everything and wait for it. Nothing is delivered afterwards."""
        self._closed = True
        self.cancel_all()
        for job in self.running:
            job.wait()
        self._running.clear()

    def _call(self, callback: Callable[[], object]) -> None:
        if not self._closed:
            callback()

    def _launch(self, job: Job) -> None:
        self._running[job.key] = job
        job.thread = threading.Thread(target=self._run, args=(job,), name=f"poseviewer-job {job.key}")
        job.thread.start()
        self.changed.emit()

    def _run(self, job: Job) -> None:
        # Windows and macOS favour the UI thread by themselves. On Linux this affects one thread and those it starts.
        if sys.platform == "linux":
            os.nice(_NICENESS)
        try:
            self.post(self._finish, job, job.work(job.progress), None)
        except Exception as error:
            self.post(self._finish, job, None, error)

    def _finish(self, job: Job, result: object, error: Exception | None) -> None:
        del self._running[job.key]
        if job.key in self._waiting:
            self._launch(self._waiting.pop(job.key))
        self.changed.emit()
        if job.on_end:
            job.on_end()
        if job.progress.cancelled or isinstance(error, Cancelled):
            return
        if error:
            (job.on_error or self.failed.emit)(error)
        elif job.on_done:
            job.on_done(result)
