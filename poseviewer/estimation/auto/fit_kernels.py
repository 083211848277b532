"""The terms of the fit, added to normal equations whose unknowns are the steps of points (N, 15, 3).

`band` (45 N, BAND_WIDTH + 1) and `pull` (45 N,) are as `solve_banded` takes them. Weights multiply squared residuals.
"""

import numpy as np

from poseviewer.body.kinematics import CHILDREN, PARENTS
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.support.kernels import inline_kernel, kernel

PER_FRAME = 45
# A bone's acceleration joins its parent in one frame to its child two frames on.
BAND_WIDTH = 2 * PER_FRAME + 3 * int(np.abs(CHILDREN - PARENTS).max())
_PARENTS, _CHILDREN = PARENTS.copy(), CHILDREN.copy()
_RIGHT_HIP, _LEFT_HIP = int(Joint.RIGHT_HIP), int(Joint.LEFT_HIP)


@kernel
def _add(band: np.ndarray, pull: np.ndarray, at: np.ndarray, slope: np.ndarray, residual: float, weight: float) -> None:
    """One residual that changes by slope (n,) with the unknowns at (n,)."""
    for a in range(len(at)):
        pull[at[a]] -= weight * slope[a] * residual
        for b in range(len(at)):
            if at[b] <= at[a]:
                band[at[a], BAND_WIDTH + at[b] - at[a]] += weight * slope[a] * slope[b]


@inline_kernel
def _along_bone(at: np.ndarray, slope: np.ndarray, t: int, bone: int, direction: np.ndarray) -> None:
    """Fill at (6,) and slope (6,) for the bone's extent along a direction (3,)."""
    for axis in range(3):
        at[axis], at[axis + 3] = PER_FRAME * t + 3 * _CHILDREN[bone] + axis, PER_FRAME * t + 3 * _PARENTS[bone] + axis
        slope[axis], slope[axis + 3] = direction[axis], -direction[axis]


@kernel
def _value(flat: np.ndarray, at: np.ndarray, slope: np.ndarray) -> float:
    total = 0.0
    for a in range(len(at)):
        total += flat[at[a]] * slope[a]
    return total


@kernel
def add_rays(
    band: np.ndarray, pull: np.ndarray, flat: np.ndarray, rays: np.ndarray, weights: np.ndarray, outlier: np.ndarray
) -> None:
    """Points flat (45 N,) lie on rays (15 N, 2). A miss beyond `outlier` (15 N,) loses its weight (15 N,)."""
    at, slope = np.empty(2, np.int64), np.empty(2)
    for point in range(len(rays)):
        if weights[point] > 0:
            z = flat[3 * point + 2]
            across, down = flat[3 * point] / z - rays[point, 0], flat[3 * point + 1] / z - rays[point, 1]
            weight = weights[point] / (1 + (across * across + down * down) / outlier[point] ** 2)
            for axis in range(2):
                at[0], at[1] = 3 * point + axis, 3 * point + 2
                slope[0], slope[1] = 1 / z, -flat[3 * point + axis] / (z * z)
                _add(band, pull, at, slope, down if axis else across, weight)


@kernel
def add_proposal(
    band: np.ndarray,
    pull: np.ndarray,
    flat: np.ndarray,
    axes: np.ndarray,
    targets: np.ndarray,
    spread: np.ndarray,
    weights: np.ndarray,
    drift: np.ndarray,
) -> None:
    """Bones measure targets (N, 14, 3) along axes (N, 3, 3), give or take spread (N, 14, 3), with heavy tails.

    The proposal's errors last, so what counts is less their size, by weights (N, 3), than their change since the
    frame before, by drift (N, 3).
    """
    at, slope = np.empty(12, np.int64), np.empty(12)
    for t in range(len(axes)):
        for bone in range(len(_PARENTS)):
            for axis in range(3):
                _along_bone(at, slope, t, bone, axes[t, axis])
                miss, size = _value(flat, at[:6], slope[:6]) - targets[t, bone, axis], spread[t, bone, axis]
                _add(band, pull, at[:6], slope[:6], miss, weights[t, axis] / (size * np.hypot(size, miss)))
                if drift[t, axis] > 0:
                    _along_bone(at[6:], slope[6:], t - 1, bone, axes[t - 1, axis])
                    for a in range(6, 12):
                        slope[a] = -slope[a]
                    change = _value(flat, at, slope) - targets[t, bone, axis] + targets[t - 1, bone, axis]
                    size = max(size, spread[t - 1, bone, axis])
                    _add(band, pull, at, slope, change, drift[t, axis] / (size * np.hypot(size, change)))


@kernel
def add_lengths(
    band: np.ndarray, pull: np.ndarray, flat: np.ndarray, lengths: np.ndarray, weights: np.ndarray, hips: float
) -> None:
    """Bones keep their lengths (N, 14) by weights (N, 14), and the root keeps between the hips by weight `hips`."""
    at, slope, direction = np.empty(6, np.int64), np.empty(6), np.empty(3)
    for t in range(len(lengths)):
        for bone in range(len(_PARENTS)):
            child, parent = PER_FRAME * t + 3 * _CHILDREN[bone], PER_FRAME * t + 3 * _PARENTS[bone]
            length = 1e-12
            for axis in range(3):
                direction[axis] = flat[child + axis] - flat[parent + axis]
                length += direction[axis] ** 2
            length = np.sqrt(length)
            for axis in range(3):
                direction[axis] /= length
            _along_bone(at, slope, t, bone, direction)
            miss = length - lengths[t, bone]
            weight = weights[t, bone] / np.sqrt(1 + weights[t, bone] * miss * miss / 4)
            _add(band, pull, at, slope, miss, weight)
            # The curvature that Gauss-Newton leaves out; without it, a bone that is too long swings to and fro.
            at[0], at[1], slope[0], slope[1] = child + 2, parent + 2, 1.0, -1.0
            _add(band, pull, at[:2], slope[:2], 0.0, weight * abs(miss) / length)
        for axis in range(3):
            start = PER_FRAME * t + axis
            at[0], at[1], at[2] = start + 3 * ROOT, start + 3 * _RIGHT_HIP, start + 3 * _LEFT_HIP
            slope[0], slope[1], slope[2] = 1.0, -0.5, -0.5
            _add(band, pull, at[:3], slope[:3], _value(flat, at[:3], slope[:3]), hips)


@kernel
def add_motion(
    band: np.ndarray, pull: np.ndarray, flat: np.ndarray, curvature: np.ndarray, points: np.ndarray, bones: np.ndarray
) -> None:
    """Accelerations, by curvature (N, 3), are small: weights (N, 15, 3) for the points and (N, 14) for the bones."""
    at, slope = np.empty(6, np.int64), np.empty(6)
    for t in range(1, len(curvature) - 1):
        if curvature[t, 1] == 0:
            continue
        for step in range(3):
            slope[step], slope[step + 3] = curvature[t, step], -curvature[t, step]
        for axis in range(3):
            for point in range(points.shape[1]):
                for step in range(3):
                    at[step] = PER_FRAME * (t - 1 + step) + 3 * point + axis
                _add(band, pull, at[:3], slope[:3], _value(flat, at[:3], slope[:3]), points[t, point, axis])
            for bone in range(len(_PARENTS)):
                for step in range(3):
                    start = PER_FRAME * (t - 1 + step) + axis
                    at[step], at[step + 3] = start + 3 * _CHILDREN[bone], start + 3 * _PARENTS[bone]
                _add(band, pull, at, slope, _value(flat, at, slope), bones[t, bone])
