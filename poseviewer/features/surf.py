"""SURF, written from the description in Bay, Ess, Tuytelaars and Van Gool, "Speeded-Up Robust Features" (2008)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features.fast_hessian import find_blobs
from poseviewer.features.keypoints import Features, inside, to_grey
from poseviewer.support.kernels import inline_kernel, kernel
from poseviewer.support.parallel import parallel_map

SCALE_PER_FILTER_SIZE = 1.2 / 9
SAMPLES = 20  # along a side of the descriptor's window, one scale apart
_ANGLE_BINS = 72
_CHUNK = 256


def _bell(offsets: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-(offsets[:, None] ** 2 + offsets**2) / (2 * sigma**2)).astype(np.float32)


_ORIENTATION_WEIGHTS = _bell(np.arange(-6, 7), 2.5) * (np.hypot(*np.ogrid[-6:7, -6:7]) <= 6)
_DESCRIPTOR_WEIGHTS = _bell(np.arange(SAMPLES) - (SAMPLES - 1) / 2, 3.3)


@dataclass(frozen=True)
class Surf:
    threshold: float = 200.0  # the least determinant of the Hessian, for grey values up to 255
    upright: bool = False  # skip the orientation: faster, and more telling where the camera is level
    extended: bool = True  # 128 dimensions, not 64
    octaves: int = 4
    layers: int = 3  # searched in each octave

    @property
    def least_response(self) -> float:
        return self.threshold

    def detect(self, image: np.ndarray, region: Box | None = None) -> Features:
        grey = to_grey(image)
        region = region or Box(0, 0, grey.shape[1], grey.shape[0])
        integral = cv2.integral(grey, sdepth=cv2.CV_32S)
        blobs = find_blobs(integral, self.threshold, self.octaves, self.layers, region)
        blobs = blobs[inside(blobs[:, :2], region)]
        xy, scale = np.ascontiguousarray(blobs[:, :2]), blobs[:, 2] * np.float32(SCALE_PER_FILTER_SIZE)
        angle = np.zeros(len(blobs), np.float32)
        descriptors = np.zeros((len(blobs), 128 if self.extended else 64), np.float32)

        def describe(rows: slice) -> None:
            if not self.upright:
                _orient(integral, xy[rows], scale[rows], _ORIENTATION_WEIGHTS, angle[rows])
            _describe(integral, xy[rows], scale[rows], angle[rows], _DESCRIPTOR_WEIGHTS, descriptors[rows])

        # Blobs come band by band, which keeps the image in the cache; they are sorted only afterwards.
        parallel_map(describe, (slice(start, start + _CHUNK) for start in range(0, len(blobs), _CHUNK)))
        return Features(xy, scale * np.float32(SAMPLES / 2), angle, blobs[:, 3], descriptors).strongest_first()


@inline_kernel
def _box_sum(integral: np.ndarray, left: int, top: int, width: int, height: int) -> np.float32:
    x0, y0, x1, y1 = np.uint64(left), np.uint64(top), np.uint64(left + width), np.uint64(top + height)
    return np.float32(np.int32(integral[y1, x1] - integral[y1, x0] - integral[y0, x1] + integral[y0, x0]))


@kernel
def _orient(integral: np.ndarray, xy: np.ndarray, scale: np.ndarray, weights: np.ndarray, angle: np.ndarray) -> None:
    """Set angle (N,) to the direction of the longest sum of Haar responses in any sector of 60 degrees."""
    sums = np.empty((_ANGLE_BINS, 2), np.float32)
    sector = _ANGLE_BINS // 6
    for point in range(len(xy)):
        sums.fill(0)
        half = max(round(2 * scale[point]), 1)
        for i in range(13):
            top = math.floor(xy[point, 1] + (i - 6) * scale[point] + 1) - half
            for j in range(13):
                left = math.floor(xy[point, 0] + (j - 6) * scale[point] + 1) - half
                fits = 0 <= top < integral.shape[0] - 2 * half and 0 <= left < integral.shape[1] - 2 * half
                if fits and weights[i, j] > 0:
                    whole = _box_sum(integral, left, top, 2 * half, 2 * half)
                    dx = whole - np.float32(2) * _box_sum(integral, left, top, half, 2 * half)
                    dy = whole - np.float32(2) * _box_sum(integral, left, top, 2 * half, half)
                    direction = min(int(_turns(dx, dy) * _ANGLE_BINS), _ANGLE_BINS - 1)  # type: ignore[arg-type]
                    sums[direction, 0] += weights[i, j] * dx
                    sums[direction, 1] += weights[i, j] * dy
        x = y = best_x = best_y = 0.0
        for end in range(_ANGLE_BINS + sector):
            x, y = x + sums[end % _ANGLE_BINS, 0], y + sums[end % _ANGLE_BINS, 1]
            if end >= sector:
                x, y = x - sums[end - sector, 0], y - sums[end - sector, 1]
                if x * x + y * y > best_x * best_x + best_y * best_y:
                    best_x, best_y = x, y
        angle[point] = math.atan2(best_y, best_x)


@inline_kernel
def _turns(x: float, y: float) -> float:
    """The direction of (x, y) from 0 to 1, right to a quarter of a degree and several times as fast as atan2."""
    slope = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + 1e-20)
    turns = slope * (0.125 + 0.04345 * (1 - slope))
    turns = 0.25 - turns if abs(y) > abs(x) else turns
    turns = 0.5 - turns if x < 0 else turns
    return 1 - turns if y < 0 else turns


@kernel
def _sample_window(integral: np.ndarray, x: float, y: float, scale: float, angle: float, window: np.ndarray) -> None:
    """Fill the square window with the sums of boxes, `scale` apart, on a grid turned about (x, y).

    Boxes overlap a little, so that a turned grid misses no pixel. They are interpolated between whole pixels, and
    those past the picture's edge are moved inside it.
    """
    side = round(scale + 0.75)
    one, middle = np.float32(1), np.float32((len(window) - 1) / 2)
    cos, sin = np.float32(scale * math.cos(angle)), np.float32(scale * math.sin(angle))
    last_x, last_y = np.float32(integral.shape[1] - side - 1.01), np.float32(integral.shape[0] - side - 1.01)
    for i in range(len(window)):
        start_x = np.float32(x - (side - 1) / 2 - (i - middle) * sin - middle * cos)
        start_y = np.float32(y - (side - 1) / 2 + (i - middle) * cos - middle * sin)
        for j in range(len(window)):
            box_x = min(max(start_x + np.float32(j) * cos, np.float32(0)), last_x)
            box_y = min(max(start_y + np.float32(j) * sin, np.float32(0)), last_y)
            left, top = int(box_x), int(box_y)
            u, v = box_x - np.float32(left), box_y - np.float32(top)
            upper = (one - u) * _box_sum(integral, left, top, side, side)
            upper += u * _box_sum(integral, left + 1, top, side, side)
            lower = (one - u) * _box_sum(integral, left, top + 1, side, side)
            lower += u * _box_sum(integral, left + 1, top + 1, side, side)
            window[i, j] = upper + v * (lower - upper)


@kernel
def _describe(
    integral: np.ndarray, xy: np.ndarray, scale: np.ndarray, angle: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Fill out (N, 64 or 128) with sums of Haar responses and of their sizes, over 4x4 parts of each window.

    With 128, each sum is kept apart by the sign of the response in the other direction.
    """
    window = np.empty((SAMPLES + 1, SAMPLES + 1), np.float32)
    per_part = out.shape[1] // 16
    split = per_part - 4
    for point in range(len(xy)):
        _sample_window(integral, xy[point, 0], xy[point, 1], scale[point], angle[point], window)
        descriptor = out[point]
        for i in range(SAMPLES):
            for j in range(SAMPLES):
                falling, rising = window[i + 1, j + 1] - window[i, j], window[i, j + 1] - window[i + 1, j]
                dx, dy = weights[i, j] * (falling + rising), weights[i, j] * (falling - rising)
                part = (i // 5 * 4 + j // 5) * per_part
                across, down = part + split * (dy < 0), part + 2 + split * (dx < 0)
                descriptor[np.uint64(across)] += dx
                descriptor[np.uint64(across + 1)] += abs(dx)
                descriptor[np.uint64(down)] += dy
                descriptor[np.uint64(down + 1)] += abs(dy)
        length = np.float32(1e-12)
        for k in range(len(descriptor)):
            length += descriptor[k] * descriptor[k]
        for k in range(len(descriptor)):
            descriptor[k] /= math.sqrt(length)
