"""Dense optical flow around a person, at a working size, and kept for the next solve."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from poseviewer.media.cache import ByteCache
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.parallel import parallel_map

# A person is scaled to this height, so the time for a frame does not depend on the video's size.
WORKING_HEIGHT = 140.0
FLOW_UNITS = 128  # stored units to a working pixel
CACHE_BYTES = 384 * 2**20
_FRAME_CACHE_BYTES = 192 * 2**20

# As shares of the person's height: the room around the points, and the least with which stored flow is used again.
_MARGIN, _LEAST_MARGIN = 0.21, 0.02
_FURTHEST_POINT = 1.5
_SCALE_TOLERANCE = 1.35
_SMALLEST_CROP = 48


def _dis() -> cv2.DenseOpticalFlow:
    dis = cv2.DISOpticalFlow.create()
    dis.setFinestScale(0)
    dis.setPatchStride(4)
    dis.setGradientDescentIterations(6)
    dis.setVariationalRefinementIterations(2)
    # Less smoothing than OpenCV's default, which lets the background hold back thin limbs.
    dis.setVariationalRefinementAlpha(6)
    dis.setVariationalRefinementDelta(12)
    return dis


_MAKERS: dict[str, Callable[[], cv2.DenseOpticalFlow]] = {
    "dis": _dis,
    "tvl1": lambda: cv2.optflow.DualTVL1OpticalFlow.create(),
}
FLOW_METHODS = tuple(_MAKERS)


@dataclass(frozen=True, eq=False)
class Crop:
    """A part of a frame at the working size."""

    colours: np.ndarray  # (3, rows, columns) uint8: Y, Cr and Cb
    origin: np.ndarray  # the position (x, y) of its first pixel
    scale: np.ndarray  # its pixels to one of the frame's, along x and y

    def local(self, xy: np.ndarray) -> np.ndarray:
        return (xy - self.origin) * self.scale


@dataclass(frozen=True, eq=False)
class Step:
    """The same part of two frames, and the flow (rows, columns, 2) in `FLOW_UNITS` from each to the other."""

    source: Crop
    target: Crop
    there: np.ndarray
    back: np.ndarray

    def reversed(self) -> "Step":
        return Step(self.target, self.source, self.back, self.there)


class _Steps(tuple[Step, ...]):
    """All that have been computed between two frames: one for each person, as a rule."""

    @property
    def nbytes(self) -> int:
        return sum(2 * (step.source.colours.nbytes + step.there.nbytes) for step in self)


class Flow:
    """The flow of one video. Positions are in square pixels: x is multiplied by the pixel aspect."""

    def __init__(self, media: Media, method: str = "dis", cache_bytes: int = CACHE_BYTES) -> None:
        if method not in _MAKERS:
            raise InputError(f"there is no flow method {method!r}; use {' or '.join(FLOW_METHODS)}")
        self.frames = media.twin(_FRAME_CACHE_BYTES)
        self.stretch = np.array([media.pixel_aspect, 1.0])
        self.computed = 0
        self.cache: ByteCache[_Steps] = ByteCache(cache_bytes)
        self._make = _MAKERS[method]
        self._local = threading.local()
        self._storing = threading.Lock()

    def corner(self, frame: int) -> np.ndarray:
        """The position of the frame's last pixel."""
        return (np.array(self.frames.size(frame)) - 1) * self.stretch

    def step(self, frame: int, way: int, points: np.ndarray, size: float) -> Step:
        """From `frame` to `frame + way` (1 or -1), around the points (N, 2) of a person whose height is `size`."""
        first = min(frame, frame + way)
        points = points[np.isfinite(points[:, 0])]
        low, high, corner = points.min(0), points.max(0), self.corner(first)
        if (high - low).max() > 2 * _FURTHEST_POINT * size:
            middle, reach = np.median(points, axis=0), _FURTHEST_POINT * size
            low, high = np.maximum(low, middle - reach), np.minimum(high, middle + reach)
        needed = np.clip([low - _LEAST_MARGIN * size, high + _LEAST_MARGIN * size], 0, corner)
        step = next((s for s in self.cache.get(first) or () if _covers(s.source, needed, size)), None)
        if step is None:
            margin = max(_MARGIN, _SMALLEST_CROP / WORKING_HEIGHT / 2) * size
            window = np.clip([low, high], 0, corner) + np.array([[-margin], [margin]])
            step = self.compute(first, window, WORKING_HEIGHT / size, way)
            with self._storing:
                self.cache.put(first, _Steps((*(self.cache.get(first) or ()), step)))
        return step if way > 0 else step.reversed()

    def compute(self, first: int, window: np.ndarray, scale: float, way: int = 1) -> Step:
        """The flow between `first` and the next frame, in the window (low and high corner), read in the order `way`."""
        size = np.array(self.frames.size(first))
        low = np.floor(window[0] / self.stretch).astype(int).clip(0, size - 1)
        high = np.ceil(window[1] / self.stretch + 1).astype(int).clip(low + 1, size)
        extent = (high - low) * self.stretch
        # DIS crashes on a picture that is not several patches wide and high.
        shape = np.maximum(np.rint(extent * scale), _SMALLEST_CROP).astype(int)
        scales = shape / extent
        origin = (low - 0.5) * self.stretch + 0.5 / scales
        pictures = [self.frames[frame] for frame in (first, first + 1)[::way]][::way]
        source, target = parallel_map(lambda image: Crop(_cut(image, low, high, shape), origin, scales), pictures)
        self.computed += 1
        return Step(source, target, *parallel_map(self._dense, [(source, target), (target, source)]))

    def _dense(self, pair: tuple[Crop, Crop]) -> np.ndarray:
        # Making one takes a third as long as using it, and each thread needs its own.
        if not hasattr(self._local, "method"):
            self._local.method = self._make()
        flow = self._local.method.calc(pair[0].colours[0], pair[1].colours[0], None)
        return np.rint(flow * FLOW_UNITS).clip(-32767, 32767).astype(np.int16)


def _covers(crop: Crop, needed: np.ndarray, size: float) -> bool:
    (left, top), (right, bottom) = crop.local(needed).tolist()
    _, rows, columns = crop.colours.shape
    zoom = crop.scale[1] * size / WORKING_HEIGHT
    fits = 1 / _SCALE_TOLERANCE < zoom < _SCALE_TOLERANCE or (zoom > 1 and rows == _SMALLEST_CROP)
    return fits and left >= -1 and top >= -1 and right <= columns and bottom <= rows


def _cut(image: np.ndarray, low: np.ndarray, high: np.ndarray, shape: np.ndarray) -> np.ndarray:
    # The images of a folder may differ in size.
    lacking = np.maximum(high - image.shape[1::-1], 0)
    if lacking.any():
        image = np.pad(image, ((0, lacking[1]), (0, lacking[0]), (0, 0)), "edge")
    part = image[low[1] : high[1], low[0] : high[0]]
    small = cv2.resize(part, shape.tolist(), interpolation=cv2.INTER_AREA if shape[1] < len(part) else cv2.INTER_LINEAR)
    return np.ascontiguousarray(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb).transpose(2, 0, 1))
