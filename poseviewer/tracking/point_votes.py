"""Another detector's points as votes, in place of what a model sees."""

from collections.abc import Iterator

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.measures import person_size
from poseviewer.labels.poses import Poses, Visibility
from poseviewer.tracking.following import Sighting
from poseviewer.voting.source import Observation
from poseviewer.voting.votes import GRID_CELLS, maps_over

# The spread of a point's vote, as a share of the person's height, at a confidence of 1 and of 0.
_SUREST_SPREAD, _LEAST_SURE_SPREAD = 0.02, 0.1
# For a point that comes without one.
_USUAL_CONFIDENCE = 0.9


def observe_points(xy: np.ndarray, confidence: np.ndarray, box: Box, height: float) -> Observation:
    """A round vote for each point (L, 2): the surer, the taller and narrower. A missing point is no evidence."""
    present = np.isfinite(xy[:, 0])
    confidence = np.where(present, np.nan_to_num(confidence, nan=_USUAL_CONFIDENCE), 0)
    grid = maps_over(box, np.empty(0))
    spread = (_LEAST_SURE_SPREAD + (_SUREST_SPREAD - _LEAST_SURE_SPREAD) * confidence) * height / grid.cell[0]
    apart = np.arange(GRID_CELLS) - np.nan_to_num(grid.to_cells(xy))[..., None]
    along = np.exp(-0.5 * (apart / np.maximum(spread, 0.7)[:, None, None]) ** 2).astype(np.float32)
    density = confidence.astype(np.float32)[:, None, None] * along[:, 1, :, None] * along[:, 0, None, :]
    return Observation(maps_over(box, density), xy, confidence)


def sightings_of(poses: Poses, frames: range | None = None) -> Iterator[Sighting]:
    """As `follow` yields them. The skeleton is that of the poses; `to_body` gives the body's."""
    poses = poses.between(frames.start, frames.stop) if frames else poses
    for row, (frame, person) in enumerate(zip(poses.frame.tolist(), poses.person.tolist(), strict=True)):
        xy = np.where((poses.visibility[row] == Visibility.OUTSIDE)[:, None], np.nan, poses.xy[row])
        if (box := Box.around(xy)) and box.longest_side > 0:
            height = float(person_size(xy, poses.skeleton))
            yield Sighting(frame, person, box, observe_points(xy, poses.confidence[row], box, height))
