"""The selected person in this frame, taken from the window so that a job can work on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.camera import Camera
from poseviewer.body.mapping import map_points, maps_onto_body
from poseviewer.body.measures import errors_3d
from poseviewer.body.skeleton import BODY, ROOT
from poseviewer.drawing.staging import bodies
from poseviewer.estimation.per_frame import body_maps
from poseviewer.gui.state import AppState
from poseviewer.labels.poses import Poses, Visibility
from poseviewer.labels.remap import to_body
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.voting.model import Model
from poseviewer.voting.source import Observation, VoteSource
from poseviewer.voting.strategies import STRATEGIES
from poseviewer.voting.vote_maps import VoteMaps

NO_BODY = "3D needs a skeleton with shoulders, elbows, hips and knees."


@dataclass(frozen=True)
class Subject:
    """Two subjects are equal if looking at them would give the same votes and the same poses."""

    media: Media
    frame: int
    person: int
    box: Box | None
    camera: Camera
    height_mm: float | None
    source: VoteSource | None
    features: tuple[str, ...] | None
    strategy: str | None
    image: np.ndarray = field(compare=False)

    @classmethod
    def of(cls, state: AppState) -> "Subject | None":
        if not state.opened or state.media is None or state.image is None or not state.camera:
            return None
        project, video = state.opened
        height = next((person.height_mm for person in project.people(video) if person.id == state.person), None)
        settings, place = state.settings, (state.media, state.frame, state.person, state.box, state.camera, height)
        return cls(*place, state.source, settings.features, settings.strategy, state.image)

    def is_same_pose(self, other: "Subject | None") -> bool:
        return other is not None and (self.media, self.frame, self.person) == (other.media, other.frame, other.person)

    @property
    def voter(self) -> VoteSource:
        if self.source is None:
            raise InputError("The model is still loading.")
        if not maps_onto_body(self.source.skeleton):
            raise InputError(NO_BODY)
        if isinstance(self.source, Model) and self.features:
            return self.source.only(self.features)
        return self.source

    def find_box(self) -> Box:
        """The person's own box, or else that of the clearest person in the picture."""
        if self.box:
            return self.box
        if people := self.voter.find_people(self.image):
            return people[0].box
        raise InputError("Nobody was found in this frame. Draw the person's box (B).")

    def observe(self, box: Box) -> Observation:
        return self.voter.observe(self.image, box, STRATEGIES[self.strategy] if self.strategy else None)

    def body_maps(self, box: Box) -> VoteMaps:
        seen, skeleton = self.observe(box), self.voter.skeleton
        return body_maps(seen.maps, skeleton, map_points(seen.xy, skeleton))


def body_points(poses: Poses, person: int) -> tuple[np.ndarray, np.ndarray]:
    """One frame's pixels (15, 2) of the person's body, NaN where there are none, and which of them are occluded."""
    own = poses.of_person(person)
    if not len(own) or not maps_onto_body(own.skeleton):
        return np.full((len(BODY), 2), np.nan), np.zeros(len(BODY), bool)
    body = to_body(own)
    visibility = body.visibility[0]
    return np.where(visibility[:, None] == Visibility.OUTSIDE, np.nan, body.xy[0]), visibility == Visibility.OCCLUDED


def errors_of(state: AppState, poses: Sequence[np.ndarray]) -> list[float | None]:
    """Each one's mean error in millimetres against the true pose that is nearest in the picture, if there is one."""
    truths = np.array([truth for truth in bodies(state.truth).values() if truth[ROOT, 2] > 0]).reshape(-1, len(BODY), 3)
    places = truths[:, ROOT] / truths[:, ROOT, 2:]

    def error(xyz: np.ndarray) -> float:
        truth = truths[np.linalg.norm(places - xyz[ROOT] / xyz[ROOT, 2], axis=-1).argmin()]
        return float(np.nanmean(errors_3d(xyz, truth)))

    return [error(xyz) if len(truths) and xyz[ROOT, 2] > 0 else None for xyz in poses]
