"""Priors of every kind from stretches of motion."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from poseviewer.body.kinematics import MIRRORED_LIMBS, mirrored
from poseviewer.body.measures import body_height, limb_lengths
from poseviewer.priors.examples import EXAMPLE_SPACING, Clusters, cluster_poses, nearest_poses
from poseviewer.priors.graph import join_poses
from poseviewer.priors.joints import JointStatistics
from poseviewer.priors.prior import Prior, check_kind
from poseviewer.priors.splines import SPLINE_TOLERANCE, supporting_poses
from poseviewer.priors.upright import upright_directions
from poseviewer.support.errors import InputError
from poseviewer.support.progress import SILENT, Progress

# A person's full height over `body_height`, which leaves out part of the head and the feet. It gives the legs, from
# hip to ankle, their usual 49 % of the height.
STATURE_PER_BODY_HEIGHT = 1.096
# Neighbouring frames are near copies, so statistics and examples come from at most this many, evenly spaced.
_MOST_FRAMES = 200_000


class PriorLearner:
    """Learns from motions (frames, 15, 3) with y down, no gaps and no missing landmarks. Kinds share their work.

    Mirror images are learned too, unless `mirror` is off. With `fewest_members` above one, every stored pose is the
    mean of at least that many frames, so the prior holds nothing that was recorded.
    """

    def __init__(
        self,
        motions: Sequence[np.ndarray],
        *,
        mirror: bool = True,
        spacing: float = EXAMPLE_SPACING,
        tolerance: float = SPLINE_TOLERANCE,
        fewest_members: int = 1,
        credit: str = "",
        progress: Progress = SILENT,
    ) -> None:
        if not sum(map(len, motions)):
            raise InputError("there is no motion to learn from")
        self._motions = [motion for motion in motions if len(motion)]
        self._mirror, self._spacing, self._tolerance, self._fewest_members = mirror, spacing, tolerance, fewest_members
        self._credit, self._progress = credit, progress
        self._frames = sum(map(len, self._motions))
        step = 1 + self._frames // _MOST_FRAMES
        self._sample = np.concatenate([motion[::step] for motion in self._motions], dtype=np.float32)

    def learn(self, kind: str) -> Prior:
        check_kind(kind)
        make = partial(
            Prior, kind, proportions=self._proportions(), joints=self._joints, frames=self._frames, credit=self._credit
        )
        if kind == "splines" and self._fewest_members == 1:
            supports, ends = np.concatenate(self._supports), np.cumsum([len(spline) for spline in self._supports])
            splines = tuple(np.split(np.arange(len(supports)), ends[:-1]))
            return make(supports, np.full(len(supports), 1 / len(supports)), splines=splines)
        centres, shares = self._clusters
        if kind == "examples":
            return make(centres, shares)
        paths = [nearest_poses(supports, centres) for supports in self._supports]
        if kind == "graph":
            return make(centres, shares, edges=join_poses(paths))
        return make(centres, shares, splines=tuple(path[np.diff(path, prepend=-1) != 0] for path in paths))

    def _with_mirrors(self, motions: list[np.ndarray]) -> list[np.ndarray]:
        """As limb directions."""
        both = [*motions, *map(mirrored, motions)] if self._mirror else motions
        return [upright_directions(motion.astype(np.float32)) for motion in both]

    def _proportions(self) -> np.ndarray:
        xyz = self._sample.astype(float)
        shares = np.median(limb_lengths(xyz) / body_height(xyz)[:, None], axis=0) / STATURE_PER_BODY_HEIGHT
        return (shares + shares[MIRRORED_LIMBS]) / 2

    @cached_property
    def _joints(self) -> JointStatistics:
        self._progress.update(0, "Learning joint statistics")
        return JointStatistics.learn(self._sample, self._progress.part(0, 0.3))

    @cached_property
    def _clusters(self) -> Clusters:
        self._progress.update(0.3, "Choosing example poses")
        directions = np.concatenate(self._with_mirrors([self._sample]))
        return cluster_poses(directions, self._spacing, self._fewest_members, self._progress.part(0.3, 0.6))

    @cached_property
    def _supports(self) -> list[np.ndarray]:
        """Each spline's supporting poses. A mirror image needs the same frames."""
        batches = np.cumsum([len(motion) for motion in self._motions]) // _MOST_FRAMES
        kept = []
        for batch in np.unique(batches):
            progress = self._progress.part(0.6, 1).part(batch / (batches[-1] + 1), (batch + 1) / (batches[-1] + 1))
            progress.update(0, "Fitting splines")
            motions = [self._motions[index] for index in np.flatnonzero(batches == batch)]
            frames = supporting_poses(
                [upright_directions(m.astype(np.float32)) for m in motions], self._tolerance, progress
            )
            kept += [motion[chosen] for motion, chosen in zip(motions, frames, strict=True)]
        return self._with_mirrors(kept)
