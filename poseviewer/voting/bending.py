"""New poses from a labelled picture: limbs are turned at their joints, and the picture is warped to follow them."""

from functools import cache

import cv2
import numpy as np

from poseviewer.body.skeleton import Skeleton
from poseviewer.support.kernels import kernel

_STEP = 4  # pixels between the points at which the warp is worked out


@cache
def bones_of(skeleton: Skeleton) -> np.ndarray:
    """Limbs (B, 2) as (parent, child), parents first, spreading from the first limb of each part. Loops are cut."""
    bones: list[tuple[int, int]] = []
    reached: set[int] = set()
    for root, _ in skeleton.limbs:
        waiting = [] if root in reached else [root]
        reached.add(root)
        while waiting:
            parent = waiting.pop(0)
            children = sorted({a + b - parent for a, b in skeleton.limbs if parent in (a, b)} - reached)
            bones += [(parent, child) for child in children]
            reached.update(children)
            waiting += children
    return np.array(bones, np.int64).reshape(-1, 2)


@kernel
def bend(xy: np.ndarray, bones: np.ndarray, turns: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """The pose (L, 2) with each bone (B, 2) turned against its parent and stretched. Siblings turn as one piece."""
    bent = xy.copy()
    heading = np.zeros(len(xy))
    for bone in range(len(bones)):
        parent, child = bones[bone, 0], bones[bone, 1]
        siblings = 0
        for other in range(len(bones)):
            siblings += bones[other, 0] == parent
        dx, dy = xy[child, 0] - xy[parent, 0], xy[child, 1] - xy[parent, 1]
        if not np.isnan(dx):
            heading[child] = heading[parent] + turns[bone] / siblings
            cos, sin = stretches[bone] * np.cos(heading[child]), stretches[bone] * np.sin(heading[child])
            bent[child, 0] = bent[parent, 0] + cos * dx - sin * dy
            bent[child, 1] = bent[parent, 1] + sin * dx + cos * dy
    return bent


def warp(
    image: np.ndarray, to_image: np.ndarray, before: np.ndarray, after: np.ndarray, bones: np.ndarray, size: tuple
) -> np.ndarray:
    """A crop that shows the pose `after` where the plain crop, which to_image (2, 3) defines, would show `before`."""
    sources = np.empty((size[1] // _STEP, size[0] // _STEP, 2), np.float32)
    _follow_bones(before, after, bones, to_image, sources)
    sources = cv2.resize(sources, size)
    return cv2.remap(image, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@kernel
def _follow_bones(
    before: np.ndarray, after: np.ndarray, bones: np.ndarray, to_image: np.ndarray, sources: np.ndarray
) -> None:
    """Fill sources (rows, columns, 2) with where each point was in the image, moving it with its nearest bones."""
    columns = sources.shape[1]
    sums = np.empty((3, columns), np.float32)
    for row in range(sources.shape[0]):
        y = np.float32(_STEP * row + (_STEP - 1) / 2)
        sums[:] = 0
        for bone in range(len(bones)):
            a, b = bones[bone, 0], bones[bone, 1]
            ax, ay = np.float32(after[a, 0]), np.float32(after[a, 1])
            dx, dy = np.float32(after[b, 0] - ax), np.float32(after[b, 1] - ay)
            back_x, back_y = np.float32(before[a, 0] - ax), np.float32(before[a, 1] - ay)
            ex, ey = np.float32(before[b, 0] - before[a, 0] - dx), np.float32(before[b, 1] - before[a, 1] - dy)
            inverse = np.float32(1 / (dx * dx + dy * dy + 1))
            if not np.isnan(inverse):
                for column in range(columns):
                    px, py = np.float32(_STEP * column) + np.float32((_STEP - 1) / 2) - ax, y - ay
                    along, across = (px * dx + py * dy) * inverse, (py * dx - px * dy) * inverse
                    nearest = min(max(along, np.float32(0)), np.float32(1))
                    square = (px - nearest * dx) ** 2 + (py - nearest * dy) ** 2 + np.float32(12)
                    weight = np.float32(1) / (square * square)
                    sums[0, column] += weight
                    sums[1, column] += weight * (back_x + along * ex - across * ey)
                    sums[2, column] += weight * (back_y + along * ey + across * ex)
        for column in range(columns):
            total = sums[0, column] + 1e-20
            old_x, old_y = _STEP * column + (_STEP - 1) / 2 + sums[1, column] / total, y + sums[2, column] / total
            for axis in range(2):
                sources[row, column, axis] = to_image[axis, 0] * old_x + to_image[axis, 1] * old_y + to_image[axis, 2]
