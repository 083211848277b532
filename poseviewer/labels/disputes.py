"""Other people's points that disagree with the project's. They wait in a note until the user decides."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from poseviewer.labels.edits import DISPUTED
from poseviewer.labels.poses import Visibility
from poseviewer.labels.project import Project
from poseviewer.labels.rows import Rows, exists, placed

# Its "xy", "visibility" and "source".
Rival = dict[str, Any]


def differing(ours: np.ndarray, theirs: np.ndarray, tolerance: float | np.ndarray) -> np.ndarray:
    """Which points are more than `tolerance` pixels apart, differ in visibility, or are not among ours."""
    moved = np.linalg.norm(ours["xy"] - theirs["xy"], axis=-1) > tolerance
    return moved | ~exists(ours) | (ours["visibility"] != theirs["visibility"])


def dispute(project: Project, video: int, theirs: Rows, chosen: np.ndarray, source: str) -> int:
    """Keep the `chosen` points (N, L) as rivals of the project's. Returns how many were not known yet."""
    names, added = project.skeleton.landmarks, 0
    for row in np.flatnonzero(chosen.any(1)):
        rivals = {names[index]: [_rival(theirs.points[row, index], source)] for index in np.flatnonzero(chosen[row])}
        added += add_rivals(project, video, int(theirs.frame[row]), int(theirs.person[row]), rivals)
    return added


def add_rivals(project: Project, video: int, frame: int, person: int, rivals: Mapping[str, list[Rival]]) -> int:
    """By landmark. Returns how many were not known yet, from whichever source."""
    note, added = project.note(video, frame, person, DISPUTED) or {}, 0
    for name, offered in rivals.items():
        known = note.setdefault(name, [])
        for rival in offered:
            if not any(rival | {"source": other["source"]} == other for other in known):
                known.append(rival)
                added += 1
    project.set_note(video, frame, person, DISPUTED, note or None)
    return added


def _rival(point: np.ndarray, source: str) -> Rival:
    xy = point["xy"].tolist() if placed(point) else None
    return {"xy": xy, "visibility": Visibility(int(point["visibility"])).name.lower(), "source": source}
