"""What the user has said about limbs' depths: kept in the project, and honoured by every later reconstruction."""

from dataclasses import replace

import numpy as np

from poseviewer.body.kinematics import CHILDREN
from poseviewer.body.skeleton import BODY
from poseviewer.estimation.geometric_depths import FARTHER, FREE, NEARER, impose_depths
from poseviewer.labels.project import Project
from poseviewer.labels.store import END

# A note for each pose: the landmark at a limb's far end -> "nearer" or "farther" than the limb's other end.
DEPTHS = "depths"
DEPTH_WORDS = {NEARER: "nearer", FARTHER: "farther"}

_SIGNS = {word: sign for sign, word in DEPTH_WORDS.items()}
_FAR_ENDS = [BODY.landmarks[child] for child in CHILDREN]


def stored_depths(project: Project, video: int, start: int = 0, stop: int = END) -> dict[tuple[int, int], np.ndarray]:
    """By (frame, person), each limb's sign (14,)."""
    return {
        pose: np.array([_SIGNS.get(note.get(name), FREE) for name in _FAR_ENDS], np.int8)
        for pose, note in project.notes(video, DEPTHS, start, stop).items()
    }


def depths_at(project: Project, video: int, frame: int, person: int) -> np.ndarray:
    return stored_depths(project, video, frame, frame + 1).get((frame, person), np.zeros(len(_FAR_ENDS), np.int8))


def set_depths(project: Project, video: int, frame: int, person: int, depths: np.ndarray, title: str) -> None:
    """Remember the signs (14,), and flip the current method's pose to agree with them, as one step."""
    note = {name: DEPTH_WORDS[sign] for name, sign in zip(_FAR_ENDS, depths.tolist(), strict=True) if sign != FREE}
    with project.one_step(title):
        project.set_note(video, frame, person, DEPTHS, note or None, title)
        if method := project.method(video):
            pose = project.read(video, method, frame, frame + 1).of_person(person)
            if len(pose) and pose.skeleton.landmarks == BODY.landmarks and np.isfinite(pose.xyz).any():
                project.write(video, method, replace(pose, xyz=impose_depths(pose.xyz[0], depths)[None]), title)
