"""People followed from frame to frame, for files that list them in any order."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from poseviewer.labels.matching import distances
from poseviewer.labels.poses import Poses

# How far a person can have moved, as a share of their size: at once, and for each frame in which they were not seen.
_REACH, _REACH_PER_FRAME = 0.5, 0.05
_MOST_REMEMBERED = 100


def link_people(poses: Poses) -> Poses:
    """Give each pose to the nearest person seen before, or to a new one. People are numbered as they appear."""
    if not (np.diff(poses.frame) == 0).any():
        return replace(poses, person=np.zeros_like(poses.person))
    person = np.full(len(poses), -1)
    last_row: dict[int, int] = {}  # by person, the most recently seen last
    count = 0
    for start, stop in pairwise([0, *np.flatnonzero(np.diff(poses.frame)) + 1, len(poses)]):
        known = np.array(list(last_row.values())[-_MOST_REMEMBERED:], int)
        rows, earlier = np.arange(start, stop).repeat(len(known)), np.tile(known, stop - start)
        gap = poses.frame[rows] - poses.frame[earlier]
        apart = distances(poses.xy[rows], poses.xy[earlier])
        near = np.flatnonzero(apart < _REACH + _REACH_PER_FRAME * gap)
        taken = set()
        for pair in near[np.argsort(apart[near] + 1e-3 * np.minimum(gap[near], 100), kind="stable")].tolist():
            if person[rows[pair]] < 0 and earlier[pair] not in taken:
                person[rows[pair]] = person[earlier[pair]]
                taken.add(earlier[pair])
        for row in range(start, stop):
            if person[row] < 0:
                person[row], count = count, count + 1
            last_row.pop(int(person[row]), None)
            last_row[int(person[row])] = row
    return Poses.concatenate(poses.skeleton, [replace(poses, person=person)])
