"""From one frame's poses to the figures of a scene."""

import numpy as np

from poseviewer.body.mapping import maps_onto_body
from poseviewer.body.skeleton import ROOT
from poseviewer.drawing.figure import Figure
from poseviewer.drawing.palette import TRUTH_COLOUR, series_colour
from poseviewer.labels.poses import Poses
from poseviewer.labels.remap import to_body

# A true pose belongs to an estimate whose root is at most this far from it, across the line of sight.
_SAME_PERSON_MM = 500


def bodies(poses: Poses) -> dict[int, np.ndarray]:
    """The 3D body (15, 3) of each person of one frame who has one."""
    if not np.isfinite(poses.xyz).any() or not maps_onto_body(poses.skeleton):
        return {}
    found = zip(poses.person.tolist(), to_body(poses).xyz, strict=True)
    return {person: xyz for person, xyz in found if np.isfinite(xyz).any()}


def figures_of(estimates: dict[int, np.ndarray], truth: dict[int, np.ndarray], selected: int | None) -> list[Figure]:
    """The selected person first, and the truth as ghosts. Trunks take their person's colour if there are several."""
    order = sorted(estimates, key=lambda person: person != selected)
    figures = [Figure(estimates[person], series_colour(person) if len(order) > 1 else None) for person in order]
    ghosts = [truth[person] for person in sorted(truth, key=lambda person: person != selected)]
    return [*figures, *(Figure(_on_estimate(xyz, figures), TRUTH_COLOUR, ghost=True) for xyz in ghosts)]


def _on_estimate(truth: np.ndarray, figures: list[Figure]) -> np.ndarray:
    """Errors are measured from the lower spine, so the ghost shares that point with its estimate."""
    roots = np.array([figure.xyz[ROOT] for figure in figures]).reshape(-1, 3)
    apart = np.nan_to_num(np.linalg.norm(roots * truth[ROOT, 2] / roots[:, 2:] - truth[ROOT], axis=-1), nan=np.inf)
    if not len(roots) or apart.min() > _SAME_PERSON_MM:
        return truth
    return truth - truth[ROOT] + roots[apart.argmin()]
