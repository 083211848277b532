"""Example poses: a sparse set in which every recorded pose has a near neighbour."""

from typing import NamedTuple

import numpy as np

from poseviewer.body.kinematics import unit
from poseviewer.priors.upright import comparable_angles
from poseviewer.support.kernels import kernel
from poseviewer.support.parallel import parallel_map
from poseviewer.support.progress import SILENT, Progress

EXAMPLE_SPACING = np.pi / 4

_BLOCK = 2048


class Clusters(NamedTuple):
    centres: np.ndarray  # (K, 14, 3) limb directions
    shares: np.ndarray  # (K,) of the poses that are nearest to each


def select_examples(
    directions: np.ndarray, spacing: float = EXAMPLE_SPACING, progress: Progress = SILENT
) -> np.ndarray:
    """Pick, in order, each pose (N, 14, 3) that differs from every earlier pick by `spacing` in some angle."""
    angles, weights = (np.ascontiguousarray(a, np.float32) for a in comparable_angles(directions))
    picks, count = np.empty(len(angles), np.int64), 0
    for start in range(0, len(angles), _BLOCK):
        progress.update(start / len(angles))
        count = _pick_new(angles, weights, float(spacing), start, min(start + _BLOCK, len(angles)), picks, count)
    return picks[:count]


def cluster_poses(
    directions: np.ndarray, spacing: float = EXAMPLE_SPACING, fewest_members: int = 1, progress: Progress = SILENT
) -> Clusters:
    """The selected examples, each moved to the mean of the poses nearest to it.

    A pick is the first pose to leave the known ones, so it lies at the edge of the poses that it stands for.
    """
    flat = directions.reshape(len(directions), -1).astype(np.float32)
    centres = flat[select_examples(directions, spacing, progress.part(0, 0.4))]
    for done in (0.4, 0.6):
        progress.update(done)
        members = nearest_poses(flat, centres)
        sums = np.zeros(centres.shape)
        np.add.at(sums, members, flat)
        sums = sums[np.bincount(members, minlength=len(sums)) >= fewest_members]
        centres = unit(sums.reshape(len(sums), -1, 3)).reshape(sums.shape).astype(np.float32)
    progress.update(0.8)
    used, counts = np.unique(nearest_poses(flat, centres), return_counts=True)
    return Clusters(centres[used].reshape(len(used), -1, 3), counts / len(flat))


def nearest_poses(directions: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each pose (N, 14, 3), the number of the nearest of the centres (K, 14, 3)."""
    flat, centres = directions.reshape(len(directions), -1), centres.reshape(len(centres), -1)
    # All rows have the same length, so the nearest is the one with the largest product.
    blocks = (flat[start : start + _BLOCK] for start in range(0, len(flat), _BLOCK))
    return np.concatenate(parallel_map(lambda block: (block @ centres.T).argmax(1), blocks))


@kernel
def _pick_new(
    angles: np.ndarray, weights: np.ndarray, spacing: float, start: int, stop: int, picks: np.ndarray, count: int
) -> int:
    """Append to picks[:count] the new poses among rows `start` to `stop` of angles and weights (N, A)."""
    last_match = 0
    for pose in range(start, stop):
        known = False
        for step in range(count):
            # A frame mostly matches the pick that the frame before it matched.
            at = last_match + step - (count if last_match + step >= count else 0)
            pick = picks[at]
            known = True
            for a in range(angles.shape[1] - 1, -1, -1):
                gap = abs(angles[pose, a] - angles[pick, a])
                if min(gap, 2 * np.pi - gap) * min(weights[pose, a], weights[pick, a]) >= spacing:
                    known = False
                    break
            if known:
                last_match = at
                break
        if not known:
            picks[count] = pose
            last_match = count
            count += 1
    return count
