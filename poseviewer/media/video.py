"""A video file as `Media`."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np
from av.video.frame import VideoFrame

from poseviewer.media.decoding import Decoder, FrameIndex
from poseviewer.media.fingerprint import file_fingerprint
from poseviewer.media.packets import list_packets
from poseviewer.media.pictures import Developer, Geometry
from poseviewer.media.source import Media, check_picture_size
from poseviewer.support.errors import InputError

# Decoding this many frames costs about as much as a seek, which empties the decoder's threads.
_FRAMES_PER_SEEK = 8


class Video(Media):
    def __init__(self, path: Path, fps: float | None, cache_bytes: int, salvage: bool) -> None:
        packets = list_packets(path)
        with closing(Decoder(path, packets, threads=False)) as decoder:
            self._index = FrameIndex(path, packets, decoder)
            self._geometry = Geometry.of(self._index.first_frame, decoder.stream)
        super().__init__(path, self._index.timestamps, fps, cache_bytes)
        check_picture_size(*self.size(), path)
        if packets.cut_off and not salvage:
            raise InputError(f"the file is cut off after {len(self)} frames ({self.stored_timestamps[-1]:.1f} s)", path)
        self.pixel_aspect = self._geometry.pixel_aspect
        self._salvage = salvage

    def size(self, index: int = 0) -> tuple[int, int]:
        return self._geometry.upright_size

    @cached_property
    def fingerprint(self) -> str:
        return file_fingerprint(self.path)

    def _open_reader(self) -> "_VideoReader":
        return _VideoReader(self.path, self._index, Developer(self._geometry), self._salvage)

    def _entry_point(self, index: int) -> int:
        return _first_frame_from_same_key(self._index, index)


def _first_frame_from_same_key(index: FrameIndex, frame: int) -> int:
    return int(np.searchsorted(index.key_of_frame, index.key_of_frame[frame]))


class _VideoReader:
    def __init__(self, path: Path, index: FrameIndex, developer: Developer, salvage: bool) -> None:
        self._path, self._index, self._developer, self._salvage = path, index, developer, salvage
        self._decoder = Decoder(path, index.packets)
        self._frames: Iterator[tuple[int, VideoFrame]] | None = None
        self._wanted = 0
        # The last two frames out of the decoder, with their numbers.
        self._before: tuple[int, VideoFrame | None] = (-1, None)
        self._latest: tuple[int, VideoFrame | None] = (-1, None)

    def close(self) -> None:
        self._frames = None
        self._decoder.close()

    def read(self, index: int, check: Callable[[], None]) -> np.ndarray:
        key = int(self._index.key_of_frame[index])
        gap = _first_frame_from_same_key(self._index, index) - max(self._latest[0], self._wanted)
        if index < self._wanted or gap > _FRAMES_PER_SEEK or (gap > 0 and self._latest[1] is None):
            self._frames = None
        self._wanted = index
        frame = self._advance(key, check)
        if frame is None and key > 0:
            # The keyframe did not stand alone after all.
            self._frames = None
            frame = self._advance(key - 1, check)
        if frame is None and (self._salvage or not self._decoder.failed):
            # A packet without a picture of its own says that nothing has changed.
            frame = self._before[1] or self._latest[1]
        if frame is None or (frame.is_corrupt and not self._salvage):
            raise InputError(f"frame {index} (at {self._index.timestamps[index]:.1f} s) is damaged", self._path)
        return self._developer.develop(frame)

    def _advance(self, key: int, check: Callable[[], None]) -> VideoFrame | None:
        """Decode up to the wanted frame, starting at the `key`th keyframe unless already under way."""
        if self._frames is None:
            self._frames = self._counted(key) if self._index.counted else self._numbered(key)
            self._before = self._latest = (-1, None)
        check()
        while self._latest[0] < self._wanted:
            self._before, self._latest = self._latest, next(self._frames, (len(self._index.timestamps), None))
            check()
        return self._latest[1] if self._latest[0] == self._wanted else None

    def _numbered(self, key: int) -> Iterator[tuple[int, VideoFrame]]:
        numbers = self._index.frame_of_packet
        for frame in self._decoder.frames_from(int(self._index.keys[key]), lambda p: numbers[p] < self._wanted - 2):
            if frame.pts is not None and numbers[frame.pts] >= 0:
                yield int(numbers[frame.pts]), frame

    def _counted(self, key: int) -> Iterator[tuple[int, VideoFrame]]:
        """Without display times, start a keyframe early, so that no frame is dropped, and count.

        Everything stored before a keyframe is also shown before it, so the frames stored from it on take the numbers
        from its own place on, in the order in which they come out.
        """
        start = int(self._index.keys[key])
        number = int(self._index.frame_of_packet[start])
        counting = False
        for frame in self._decoder.frames_from(int(self._index.keys[max(key - 1, 0)])):
            counting = counting or (frame.pts or 0) >= start
            if counting:
                yield number, frame
                number += 1
