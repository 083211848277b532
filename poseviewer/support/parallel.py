"""Work on all cores.

Numba's own pool aborts the process when two threads enter it, so kernels are serial and release the GIL, and this
pool spreads them. Split work by the data, never by the number of threads, so that results do not depend on it.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

THREADS = int(os.environ.get("POSEVIEWER_THREADS") or os.cpu_count() or 1)

# The threads of BLAS and OpenCV spin against the pool and halve its speed. The variables reach what loads later.
threadpool_limits(1, "blas")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

# Once it has freed so large a block, glibc keeps smaller ones for reuse. Fresh pages would slow kernels by half.
np.empty(30 << 20, np.uint8)

_local = threading.local()
_pool = ThreadPoolExecutor(THREADS, "poseviewer-pool", initializer=lambda: setattr(_local, "in_pool", True))


def parallel_stream(function: Callable[[T], R], items: Iterable[T], ahead: int = 2 * THREADS) -> Iterator[R]:
    """Yield `function(item)` in order, with at most `ahead` items under way, so memory stays bounded."""
    # A pool thread that waited for the pool could wait for ever, so nested calls run in place.
    if THREADS == 1 or getattr(_local, "in_pool", False):
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(_pool.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        wait([future for future in pending if not future.cancel()])


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`function(item)` for every item, in order."""
    work = list(items)
    if len(work) == 1:
        return [function(work[0])]
    return list(parallel_stream(function, work, ahead=4 * THREADS))
