"""Frames by number, whatever holds them: cached, and read ahead in the direction of travel."""

import copy
import operator
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from poseviewer.media import DEFAULT_FPS
from poseviewer.media.cache import ByteCache
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Cancelled

CACHE_BYTES = 512 * 2**20
MAX_PIXELS = 80_000_000
MAX_SIDE = 16_384

# A move of more frames than this is a jump, which says nothing about where the user goes next.
_LONGEST_STEP = 12
_FRAMES_AHEAD = 16
_MOST_FRAMES_BEHIND = 64


def check_picture_size(width: int, height: int, path: Path) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        limit = f"{MAX_PIXELS // 10**6} million pixels and {MAX_SIDE} along a side"
        raise InputError(f"the picture is {width} x {height} pixels, and the limit is {limit}", path)


class Reader(Protocol):
    """One position in the media, for one thread at a time. Reading forwards is cheapest."""

    def read(self, index: int, check: Callable[[], None]) -> np.ndarray:
        """The picture. `check` is called on the way to it, and may raise to give up."""

    def close(self) -> None: ...


class Media(ABC):
    """A video, an image or a folder of images. Frames are read-only RGB `uint8` arrays. Any thread may use it."""

    frame_names: tuple[str, ...] | None = None
    pixel_aspect: float = 1.0  # a pixel's width over its height

    def __init__(self, path: Path, timestamps: np.ndarray, fps: float | None, cache_bytes: int) -> None:
        self.path = path
        self.stored_timestamps = timestamps
        self.set_fps(fps)
        self._twins: weakref.WeakSet[Media] = weakref.WeakSet()
        self._start_afresh(cache_bytes)

    def _start_afresh(self, cache_bytes: int) -> None:
        self._cache: ByteCache[np.ndarray] = ByteCache(cache_bytes)
        self._reader: Reader | None = None
        self._reading = threading.Lock()
        self._state = threading.Lock()  # guards the fields below
        self._position = -1
        self._plan: list[int] = []
        self._waiting = 0
        # It keeps its thread: starting one waits until that has had a core, which a window cannot afford.
        self._prefetcher = ThreadPoolExecutor(1, "poseviewer-prefetch")
        self._prefetching = False
        self._closed = False

    @abstractmethod
    def size(self, index: int = 0) -> tuple[int, int]:
        """The frame's width and height in stored pixels, after rotation."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Depends on the content alone, so it survives moving and renaming."""

    @abstractmethod
    def _open_reader(self) -> Reader: ...

    def _entry_point(self, index: int) -> int:
        """The first of the frames that are decoded anyway on the way to `index`."""
        return index

    def set_fps(self, fps: float | None) -> None:
        """Space `timestamps` evenly at the true capture rate, or with None go back to the file's own times."""
        if fps is not None and not 0 < fps < np.inf:
            raise InputError(f"the frame rate must be above zero, not {fps}", self.path)
        self.timestamps = self.stored_timestamps if fps is None else np.arange(len(self)) / fps
        self.timestamps.flags.writeable = False

    @property
    def fps(self) -> float:
        """The mean rate of `timestamps`."""
        return float((len(self) - 1) / self.timestamps[-1]) if len(self) > 1 else DEFAULT_FPS

    @property
    def cached_bytes(self) -> int:
        return self._cache.nbytes

    def __len__(self) -> int:
        return len(self.stored_timestamps)

    def __iter__(self) -> Iterator[np.ndarray]:
        return self.frames()

    def __getitem__(self, index: int) -> np.ndarray:
        index = self._checked(index)
        with self._state:
            step, self._position = index - self._position, index
        picture = self._cache.get(index)
        if picture is None:
            picture = self._fetch(index, backwards=-_LONGEST_STEP <= step < 0)
        if step:
            self._prefetch(self._plan_from(index, step))
        return picture

    def peek(self, index: int) -> np.ndarray | None:
        """The frame if it is in the cache. Never decodes or waits; a hit counts as travel, as indexing does."""
        picture = self._cache.get(index)
        if picture is not None:
            with self._state:
                step, self._position = index - self._position, index
            if step:
                self._prefetch(self._plan_from(index, step))
        return picture

    def frames(self, start: int = 0, stop: int | None = None, step: int = 1) -> Iterator[np.ndarray]:
        """Stream frames with a decoder of their own, which leaves the cache and other threads undisturbed."""
        with closing(self._open_reader()) as reader:
            for index in range(len(self))[start:stop:step]:
                picture = reader.read(index, self._check_open)
                picture.flags.writeable = False
                yield picture

    def twin(self, cache_bytes: int) -> Self:
        """The same frames with a decoder and cache of their own, for background work. It closes with this one."""
        twin = copy.copy(self)
        twin._twins = weakref.WeakSet()
        twin._start_afresh(cache_bytes)
        self._twins.add(twin)
        return twin

    def close(self) -> None:
        for twin in list(self._twins):
            twin.close()
        with self._state:
            self._closed = True
        self._prefetcher.shutdown()
        with self._reading:
            if self._reader:
                self._reader.close()
            self._reader = None
            self._cache.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _checked(self, index: int) -> int:
        index = operator.index(index)
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self.path} has frames 0 to {len(self) - 1}, and no frame {index}")
        return index % len(self)

    def _check_open(self) -> None:
        if self._closed:
            raise InputError("it has been closed", self.path)

    def _load(self, index: int, check: Callable[[], None]) -> np.ndarray:
        """Call with `_reading` held."""
        picture = self._cache.get(index)
        if picture is None:
            check()
            self._reader = self._reader or self._open_reader()
            picture = self._reader.read(index, check)
            picture.flags.writeable = False
            self._cache.put(index, picture)
        return picture

    def _fetch(self, index: int, backwards: bool) -> np.ndarray:
        with self._state:
            self._waiting += 1
        try:
            with self._reading:
                if backwards and self._cache.get(index) is None:
                    for earlier in self._block_up_to(index)[:-1]:
                        with suppress(InputError):
                            self._load(earlier, self._check_open)
                return self._load(index, self._check_open)
        finally:
            with self._state:
                self._waiting -= 1

    def _block_size(self) -> int:
        """Two blocks fit in the cache with room to spare: the one being shown and the one being read."""
        width, height = self.size()
        return min(int(0.4 * self._cache.limit_bytes / (3 * width * height)), _MOST_FRAMES_BEHIND)

    def _block_up_to(self, index: int) -> range:
        """Video decodes only forwards, so going backwards keeps a block of frames from each pass."""
        return range(max(index + 1 - self._block_size(), self._entry_point(index)), index + 1)

    def _plan_from(self, index: int, step: int) -> list[int]:
        """The frames to have ready, in the order in which to decode them."""
        block = self._block_size()
        if abs(step) > _LONGEST_STEP:
            return []
        if step > 0:
            return list(range(index + step, len(self), step)[: min(block, _FRAMES_AHEAD)])
        # Looking frames up also marks them as wanted, so that the cache drops those already passed.
        missing = [i for i in range(index - 1, max(index - 1 - block, -1), -1) if self._cache.get(i) is None]
        if not missing:
            return []
        with self._state:
            if missing[0] in self._plan:
                return self._plan
        return list(self._block_up_to(missing[0]))

    def _prefetch(self, plan: list[int]) -> None:
        with self._state:
            self._plan = plan
            if plan and not self._prefetching and not self._closed:
                self._prefetching = True
                self._prefetcher.submit(self._follow_plan)

    def _follow_plan(self) -> None:
        """It ends as soon as it has nothing to do, or someone needs the reader."""

        def give_way() -> None:
            if self._waiting or self._closed:
                raise Cancelled

        while True:
            with self._state:
                if self._waiting or self._closed or not self._plan:
                    self._prefetching = False
                    return
                index = self._plan.pop(0)
            # A damaged frame is reported to whoever asks for it.
            with self._reading, suppress(Cancelled, InputError, OSError):
                self._load(index, give_way)
