"""What tells one person from another, and where their landmarks have moved since the last frame."""

from collections.abc import Iterable

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.features.dense import cut_out

_ALONG = np.array([0.2, 0.4, 0.6, 0.8])[:, None, None]
_BANDS = 3  # from top to bottom, so that a red shirt is not taken for red trousers
_LEVELS = 6
_STIRRED = 6  # levels; noise and compression stay below it
_COARSE_SIDE = 64  # cells along the picture's shorter side, where change is looked for
_CHANGED = 14  # levels in such a cell
_FEWEST_CHANGED = 4  # cells; the smallest person who can be found covers several times as many
_FLOW_SIDE = 96  # the box's longest side where flow is measured
_STRAY = 0.08  # of that side: how much further than most a landmark is believed to have moved


def colours_of(image: np.ndarray, xy: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """A histogram of the colours along the limbs of a pose with at least one point, as roots of shares."""
    ends = np.array(skeleton.limbs, int).reshape(-1, 2)
    points = np.concatenate([xy, (xy[ends[:, 0]] * _ALONG + xy[ends[:, 1]] * (1 - _ALONG)).reshape(-1, 2)])
    points = points[np.isfinite(points[:, 0])]
    tall = max(np.ptp(points[:, 1]), 1)
    around = 0.015 * max(np.ptp(points[:, 0]), tall) * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    x, y = np.rint(points[:, None] + around).astype(int).reshape(-1, 2).clip(0, np.array(image.shape[1::-1]) - 1).T
    band = (_BANDS * (points[:, 1] - points[:, 1].min()) / (tall + 1)).astype(int).repeat(len(around))
    counts = np.zeros(_BANDS * (_LEVELS + 1) ** 3)
    # Two staggered sets of bins, so that a colour at the edge of one is not split by noise.
    for shift in (0, 128):
        levels = (image[y, x].astype(int) * _LEVELS + shift) // 256
        bins = np.ravel_multi_index((band, *levels.T), (_BANDS, *[_LEVELS + 1] * 3))
        counts += np.bincount(bins, minlength=len(counts))
    return np.sqrt(counts / counts.sum())


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """From 0 to 1, for two results of `colours_of` or averages of such."""
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))


def stirred(before: np.ndarray, after: np.ndarray, xy: np.ndarray) -> bool:
    """Whether the picture has changed around at least two of the landmarks (L, 2)."""
    if before.shape != after.shape:
        return True
    steps = np.arange(-4, 5, 2)
    x, y = np.rint(xy[np.isfinite(xy[:, 0])]).astype(int).T[..., None, None]
    rows, columns = (y + steps[:, None]).clip(0, after.shape[0] - 1), (x + steps).clip(0, after.shape[1] - 1)
    change = abs(after[rows, columns].astype(int) - before[rows, columns]).mean((1, 2, 3))
    return bool(np.count_nonzero(change > _STIRRED) >= 2)


def changed_outside(before: np.ndarray, after: np.ndarray, boxes: Iterable[Box]) -> bool:
    """Whether someone may have come or moved anywhere but in the boxes."""
    if before.shape != after.shape:
        return True
    cell = max(min(after.shape[:2]) // _COARSE_SIDE, 1)
    rows, columns = after.shape[0] // cell, after.shape[1] // cell
    change = cv2.absdiff(before, after)[: rows * cell, : columns * cell]
    changed = cv2.resize(change, (columns, rows), interpolation=cv2.INTER_AREA).max(-1) > _CHANGED
    for x, y, width, height in boxes:
        left, top, right, bottom = (max(round(side / cell), 0) for side in (x, y, x + width, y + height))
        changed[top:bottom, left:right] = False
    return bool(np.count_nonzero(changed) >= _FEWEST_CHANGED)


def carry(before: np.ndarray, after: np.ndarray, xy: np.ndarray, box: Box, expected: np.ndarray) -> np.ndarray:
    """The landmarks (L, 2) moved by optical flow from one image to the next; by `expected` (2,) where that fails."""
    scale, region = _FLOW_SIDE / box.longest_side, box.padded(0.35 * box.longest_side)
    to_crop = np.array([[scale, 0, -scale * region.x], [0, scale, -scale * region.y]])
    size = (round(scale * region.width), round(scale * region.height))
    first, second = (cv2.cvtColor(cut_out(image, to_crop, size), cv2.COLOR_RGB2GRAY) for image in (before, after))
    placed = np.isfinite(xy[:, 0])
    start = (scale * xy[placed] + to_crop[:, 2]).astype(np.float32)
    guess = (start + scale * expected).astype(np.float32)
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, start, guess, winSize=(9, 9), maxLevel=2, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    good = found.ravel() > 0
    if not good.any():
        return xy + expected
    steps = end.reshape(-1, 2) - start
    usual = np.median(steps[good], 0)
    steps[~good | (np.linalg.norm(steps - usual, axis=1) > _STRAY * _FLOW_SIDE)] = usual
    moved = xy.copy()
    moved[placed] += steps / scale
    return moved
