"""Pose splines: a motion as the few supporting poses between which the others can be interpolated."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from poseviewer.body.kinematics import wrapped
from poseviewer.priors.upright import comparable_angles, interpolate
from poseviewer.support.progress import SILENT, Progress

SPLINE_TOLERANCE = np.radians(10)

# Motions are cut into pieces of this many frames, which all advance together in one array.
_PIECE = 400
# Tried around the fraction that fits the limb directions best, which is seldom far from the best for the angles.
_NUDGES = np.array([0, -0.08, 0.08], np.float32)


def supporting_poses(
    motions: Sequence[np.ndarray], tolerance: float = SPLINE_TOLERANCE, progress: Progress = SILENT
) -> list[np.ndarray]:
    """For each motion's limb directions (frames, 14, 3), the frames to keep.

    Each is pushed as far from the last as it can go while every frame between them is within `tolerance`, in all
    joint angles, of some interpolated pose.
    """
    directions = np.concatenate(motions).astype(np.float32)
    angles, weights = comparable_angles(directions)
    offsets = np.cumsum([0, *map(len, motions)])
    pieces = [
        (start, min(start + _PIECE, stop - 1))
        for first, stop in pairwise(offsets)
        for start in range(first, stop, _PIECE)
    ]
    starts, ends = np.array(pieces).T
    keep = np.zeros(len(directions), bool)
    keep[starts] = keep[ends] = True
    anchors = starts.copy()
    for step in progress.track(range(2, _PIECE + 1), _PIECE - 1):
        going = np.flatnonzero(starts + step <= ends)
        if not len(going):
            break
        first, last = anchors[going], starts[going] + step
        piece = np.repeat(np.arange(len(going)), last - first - 1)
        between = first[piece] + 1 + np.arange(len(piece)) - np.searchsorted(piece, piece)
        a, b = directions[first[piece]], directions[last[piece]]
        fraction = ((directions[between] - a) * (b - a)).sum((1, 2)) / np.maximum(((b - a) ** 2).sum((1, 2)), 1e-12)
        misses = np.arange(len(piece))
        for nudge in _NUDGES:
            tried, counts = comparable_angles(interpolate(a[misses], b[misses], (fraction[misses] + nudge).clip(0, 1)))
            gaps = np.abs(wrapped(tried - angles[between[misses]])) * np.minimum(counts, weights[between[misses]])
            misses = misses[gaps.max(-1) > tolerance]
            if not len(misses):
                break
        stuck = going[np.unique(piece[misses])]
        anchors[stuck] = starts[stuck] + step - 1
        keep[anchors[stuck]] = True
    return [np.flatnonzero(part) for part in np.split(keep, offsets[1:-1])]


def along_spline(supports: np.ndarray, position: np.ndarray | float) -> np.ndarray:
    """The limb directions at `position` (...), from 0 to 1, along the supporting poses (N, 14, 3)."""
    place = np.asarray(position) * (len(supports) - 1)
    index = np.floor(place).astype(int)
    return interpolate(supports[index], supports[np.minimum(index + 1, len(supports) - 1)], place - index)


def cut_splines(splines: Sequence[np.ndarray], longest: int) -> list[np.ndarray]:
    """The different pieces, of at most `longest` supporting poses, that cover the splines from end to end."""
    pieces = (
        tuple(spline[start : start + longest].tolist())
        for spline in splines
        for start in range(0, max(len(spline) - 1, 1), longest - 1)
    )
    return [np.array(piece) for piece in dict.fromkeys(min(piece, piece[::-1]) for piece in pieces)]
