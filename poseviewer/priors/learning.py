"""Priors of every kind from stretches of motion."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from poseviewer.body.kinematics import MIRRORED_LIMBS, mirrored
from poseviewer.body.measures import body_height, limb_lengths
from poseviewer.priors.examples import EXAMPLE_SPACING, Clusters, cluster_poses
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
        self._recorded = [motion.astype(np.float32) for motion in motions if len(motion)]
        self._motions = self._recorded + ([mirrored(motion) for motion in self._recorded] if mirror else [])
        self._directions = [upright_directions(motion) for motion in self._motions]
        self._spacing, self._tolerance, self._fewest_members = spacing, tolerance, fewest_members
        self._credit, self._progress = credit, progress

    def learn(self, kind: str) -> Prior:
        check_kind(kind)
        frames = sum(map(len, self._recorded))
        proportions, joints = self._proportions(), self._joints
        if kind == "splines" and self._fewest_members == 1:
            poses = [motion[kept] for motion, kept in zip(self._directions, self._supports, strict=True)]
            ends = np.cumsum([len(spline) for spline in poses])
            splines = tuple(np.split(np.arange(ends[-1]), ends[:-1]))
            shares = np.full(ends[-1], 1 / ends[-1])
            return Prior(
                kind, np.concatenate(poses), shares, proportions, joints, splines, frames=frames, credit=self._credit
            )
        centres, members = self._clusters
        shares = np.bincount(members) / len(members)
        prior = Prior(kind, centres, shares, proportions, joints, frames=frames, credit=self._credit)
        if kind == "examples":
            return prior
        by_motion = np.split(members, np.cumsum([len(motion) for motion in self._motions])[:-1])
        paths = [numbers[kept] for numbers, kept in zip(by_motion, self._supports, strict=True)]
        if kind == "graph":
            return replace(prior, edges=join_poses(paths))
        return replace(prior, splines=tuple(path[np.diff(path, prepend=-1) != 0] for path in paths))

    def _proportions(self) -> np.ndarray:
        xyz = np.concatenate(self._recorded).astype(float)
        shares = np.median(limb_lengths(xyz) / body_height(xyz)[:, None], axis=0) / STATURE_PER_BODY_HEIGHT
        return (shares + shares[MIRRORED_LIMBS]) / 2

    @cached_property
    def _joints(self) -> JointStatistics:
        self._progress.update(0, "Learning joint statistics")
        return JointStatistics.learn(np.concatenate(self._recorded), self._progress.part(0, 0.3))

    @cached_property
    def _clusters(self) -> Clusters:
        self._progress.update(0.3, "Choosing example poses")
        directions = np.concatenate(self._directions)
        return cluster_poses(directions, self._spacing, self._fewest_members, self._progress.part(0.3, 0.6))

    @cached_property
    def _supports(self) -> list[np.ndarray]:
        self._progress.update(0.6, "Fitting splines")
        kept = supporting_poses(self._directions[: len(self._recorded)], self._tolerance, self._progress.part(0.6, 1))
        # A mirror image needs the same frames.
        return kept * (len(self._motions) // len(self._recorded))
