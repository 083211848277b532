"""The person's silhouette in a mask, as a camera would see it that looked straight at them.

A box here is (azimuth, dip, log size): where its centre is, in radians right of and below the camera's axis, and
how large it looks. That makes it the same for any lens, pixel shape and part of the picture.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.estimation.silhouette.descriptor import CROP, SIZE_IN_CROP, measure_box, sample_grid, signed_distances
from poseviewer.synthetic.meshes import turn_about

_MIDDLE = (CROP - 1) / 2
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)
_SMALLEST_PIXELS = 28
_MOST_CANDIDATES = 3
# A thin person seen from the side has twice this much.
_LEAST_CORE = 0.028


def sight_lines(boxes: np.ndarray) -> np.ndarray:
    """Rotations (..., 3, 3) into the camera's frame from one whose z axis runs through the box's centre."""
    return turn_about(1, boxes[..., 0]) @ turn_about(0, -boxes[..., 1])


def box_corners(boxes: np.ndarray, camera: Camera, shape: tuple[float, float] = (1, 1)) -> np.ndarray:
    """The pixels (..., 4, 2) of the corners of boxes (..., 3), clockwise from the top left."""
    flat = _CORNERS * shape * np.exp(boxes[..., 2, None, None]) / 2
    return camera.project(np.insert(flat, 2, 1, -1) @ sight_lines(boxes).swapaxes(-1, -2))


@dataclass(frozen=True, eq=False)
class Outline:
    distances: np.ndarray  # (CROP, CROP), in its own pixels
    crop: np.ndarray  # the box that `distances` covers
    box: np.ndarray  # the silhouette's own

    @property
    def solid(self) -> bool:
        """False for the mere rim that is left of someone whom the scene has taken in."""
        return int(np.count_nonzero(self.distances < -2)) > _LEAST_CORE * SIZE_IN_CROP**2

    def in_crop(self, boxes: np.ndarray) -> np.ndarray:
        """Boxes (N, 3) as a centre and a size in the pixels of `distances`."""
        offsets = boxes - self.crop
        centres = _MIDDLE + offsets[:, :2] * (np.cos(self.crop[1]), 1) * CROP / np.exp(self.crop[2])
        return np.column_stack([centres, CROP * np.exp(offsets[:, 2])])

    def grids(self, boxes: np.ndarray) -> np.ndarray:
        """The sampled distances (N, grid points) in boxes (N, 3)."""
        return sample_grid(self.distances, self.in_crop(boxes))


def _outline(mask: np.ndarray, extent: np.ndarray, camera: Camera) -> Outline | None:
    zoom = np.divide((camera.width, camera.height), mask.shape[::-1])
    (left, top), (right, bottom) = camera.normalise(extent.reshape(2, 2) * zoom - 0.5)
    x, y = (left + right) / 2, (top + bottom) / 2
    crop = np.array([np.arctan(x), np.arctan2(y, np.hypot(x, 1)), 0])
    sides = np.array([(left, y, 1), (x, top, 1), (right, y, 1), (x, bottom, 1)]) @ sight_lines(crop)
    crop[2] = np.log(np.ptp(sides[:, :2] / sides[:, 2:], axis=0).max() * CROP / SIZE_IN_CROP)
    corners = (box_corners(crop, camera) + 0.5) / zoom - 0.5
    if not np.isfinite(corners).all():
        return None
    warp = cv2.getPerspectiveTransform(corners.astype(np.float32), _MIDDLE + _CORNERS * CROP / 2)
    upright = cv2.threshold(cv2.warpPerspective(mask, warp, (CROP, CROP)), 127, 255, cv2.THRESH_BINARY)[1]
    column, row, size = measure_box(upright)
    step = np.exp(crop[2]) / CROP
    box = crop + np.array([(column - _MIDDLE) * step / np.cos(crop[1]), (row - _MIDDLE) * step, np.log(size / CROP)])
    return Outline(signed_distances(upright), crop, box)


def find_outlines(mask: np.ndarray, camera: Camera) -> Iterator[Outline]:
    """The few largest things in a mask, each with the pieces that have broken off it."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask, ltype=cv2.CV_16U)
    areas, extents = stats[:, 4], np.column_stack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
    free = np.arange(count) > 0
    for _ in range(_MOST_CANDIDATES):
        largest = int((areas * free).argmax())
        if not free[largest] or stats[largest, 2:4].max() < _SMALLEST_PIXELS:
            return
        members = np.arange(count) == largest
        extent = extents[largest]
        for _ in range(3):
            reach = np.array([0.04, 0.12]) * (extent[3] - extent[1])
            near = ((extents[:, :2] < extent[2:] + reach) & (extents[:, 2:] > extent[:2] - reach)).all(1)
            members |= near & free & (areas > 0.015 * areas[largest])
            extent = np.concatenate([extents[members, :2].min(0), extents[members, 2:].max(0)])
        free &= ~members
        alone, region = np.zeros_like(mask), np.s_[extent[1] : extent[3], extent[0] : extent[2]]
        alone[region] = (members * np.uint8(255)).take(labels[region])
        if outline := _outline(alone, extent, camera):
            yield outline
