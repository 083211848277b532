"""Second opinions from the swarm and the geometric method, at starts and where the proposal is in doubt."""

import numpy as np

from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.lengths import Foreshortening
from poseviewer.estimation.conditions import Conditions
from poseviewer.estimation.per_frame import lift_frame
from poseviewer.labels.poses import Poses
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import Progress

# The mean spread of the proposal's depths, in metres, above which a frame is doubtful.
_DOUBTFUL = 0.05
# A search costs as much as fitting dozens of frames, so there is at most one in this many.
_FRAMES_PER_SEARCH = 60


def frames_in_doubt(doubt: np.ndarray, clock: Clock) -> np.ndarray:
    """Rows: the starts of runs, and the most doubtful frame of each stretch if it is doubtful at all."""
    starts = np.flatnonzero(np.append(True, ~clock.linked) & np.append(clock.linked, False))
    urgency = doubt.copy()
    urgency[starts] = np.maximum(urgency[starts], _DOUBTFUL)
    rows = [
        start + urgency[start : start + _FRAMES_PER_SEARCH].argmax()
        for start in range(0, len(doubt), _FRAMES_PER_SEARCH)
    ]
    return np.array([row for row in rows if urgency[row] >= _DOUBTFUL], int)


def depth_votes(poses: Poses, rows: np.ndarray, conditions: Conditions, progress: Progress) -> np.ndarray:
    """(N, 14) from -1 to 1: how firmly the two methods point each bone away from the camera in those rows."""
    tasks = [(method, row) for row in rows.tolist() for method in ("pso", "geometric")]
    searches = parallel_stream(lambda task: lift_frame(task[0], poses, task[1], conditions), tasks)
    found = list(progress.part(0.6, 0.8).track(searches, len(tasks)))
    votes = np.zeros((len(poses), len(poses.skeleton.limbs)))
    if found:
        view = Foreshortening.of(np.array(found))
        firmness = np.nan_to_num(np.clip(2 * view.depth / (np.hypot(view.depth, view.across) + 1e-9), -1, 1))
        votes[rows] = firmness.reshape(len(rows), 2, -1).mean(1)
    return votes
