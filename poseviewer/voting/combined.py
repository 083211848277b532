"""The network together with a model trained on the user's own labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.mapping import map_points, recipes
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.voting.model import Model
from poseviewer.voting.network import Network
from poseviewer.voting.source import Detection, Observation, same_person
from poseviewer.voting.strategies import Strategy

_AGREEMENT = 0.07  # of the box's diagonal: points this far apart are less than half blended


@dataclass(frozen=True, eq=False)
class Combined:
    """A `VoteSource` in the model's skeleton.

    The network knows people in general, finds them and frames them; the model knows this footage and where this user
    puts each landmark. Their points are blended where they agree, and elsewhere the surer one wins.
    """

    network: Network
    model: Model
    settles_itself = True

    @property
    def skeleton(self) -> Skeleton:
        return self.model.skeleton

    def observe(
        self, image: np.ndarray, box: Box, strategy: Strategy | None = None, pose: np.ndarray | None = None
    ) -> Observation:
        expected = None if pose is None else map_points(pose, self.skeleton)
        general = self._in_own_skeleton(self.network.observe(image, box, pose=expected))
        return self._joined(general, self.model.observe(image, box, strategy), box)

    def find_people(self, image: np.ndarray) -> list[Detection]:
        """Those whom the network finds, and any others of whom the model is sure."""
        people = [
            (found, self.observe(image, found.box, pose=self._pose_of(found)))
            for found in self.network.find_people(image)
        ]
        for found in self.model.find_people(image):
            seen = found.observation or self.model.observe(image, found.box)
            if (found.score > 0.6 or not people) and not any(same_person(seen.xy, other.xy) for _, other in people):
                people.append((found, seen))
        detections = (Detection(Box.around(seen.xy) or found.box, seen.certainty, seen) for found, seen in people)
        return sorted(detections, key=lambda detection: -detection.score)

    def tighten(self, image: np.ndarray, drawn: Box) -> Box:
        return self.model.tighten(image, self.network.tighten(image, drawn))

    def doubt(self, certainties: Sequence[float] | np.ndarray) -> str | None:
        return self.network.doubt(certainties)

    def _pose_of(self, found: Detection) -> np.ndarray | None:
        return map_points(found.observation.xy, BODY, self.skeleton) if found.observation else None

    def _in_own_skeleton(self, seen: Observation) -> Observation:
        if self.skeleton.landmarks == BODY.landmarks:
            return seen
        # Only what has a twin of its own among the body's landmarks has a map.
        twin = np.array(
            [next(iter(ways[0])) if ways and len(ways[0]) == 1 else -1 for ways in recipes(BODY, self.skeleton)]
        )
        known = twin >= 0
        maps = replace(seen.maps, density=seen.maps.density[twin] * known[:, None, None])
        return Observation(maps, np.where(known[:, None], seen.xy[twin], np.nan), seen.confidence[twin] * known)

    def _joined(self, general: Observation, own: Observation, box: Box) -> Observation:
        size = _AGREEMENT * np.hypot(box.width, box.height)
        mirror = self.skeleton.mirror
        straight, crossed = (np.nansum(np.linalg.norm(general.xy - xy, axis=-1)) for xy in (own.xy, own.xy[mirror]))
        if crossed < 0.8 * straight:
            # They disagree on left and right, which a small model tells apart far worse.
            own = Observation(
                replace(own.maps, density=own.maps.density[mirror]), own.xy[mirror], own.confidence[mirror]
            )
        chances = np.array([general.confidence, own.confidence])
        odds = chances / (1.02 - chances)
        shares = odds / np.maximum(odds.sum(0), 1e-12)
        agreement = np.nan_to_num(0.5 ** ((((general.xy - own.xy) / size) ** 2).sum(-1)))
        surer = np.array([odds[0] >= odds[1], odds[0] < odds[1]])
        weights = agreement * shares + (1 - agreement) * surer
        xy = (weights[..., None] * np.nan_to_num([general.xy, own.xy])).sum(0)
        best, other = chances.max(0), chances.min(0)
        confidence = best + agreement * (1 - best) * other - (1 - agreement) * best * other * shares.min(0)
        parts = (seen.maps.density for seen in (general, own))
        density = sum(
            d * (share / np.maximum(d.sum((1, 2)), 1e-9))[:, None, None] for d, share in zip(parts, shares, strict=True)
        )
        maps = replace(own.maps, density=(density * confidence[:, None, None]).astype(np.float32))
        return Observation(maps, np.where(best[:, None] > 0, xy, np.nan), confidence, general.xyz)
