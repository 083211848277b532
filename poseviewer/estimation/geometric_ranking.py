"""The probabilities of all 16,384 candidates at each distance, from only 128 poses.

The trunk's five limbs have 32 choices of sign. Given those, the head and each arm and leg are independent, and have at
most four choices each, so the four can be tried on all of them at once.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from poseviewer.body.kinematics import CHILDREN, angle_weights, angles_of
from poseviewer.body.skeleton import BODY
from poseviewer.estimation.geometric_depths import Limbs, Sight
from poseviewer.priors.joints import PART_ANGLES, PART_LIMBS, PartProbabilities, body_vectors

TRUNK_CHOICES, LIMB_CHOICES = 32, 4
# A part beyond its limits is e to this power less probable. That prunes it, unless nothing else is left.
PRUNED = 12.0

# (32, 4, 14) the signs of the poses that are built.
SIGNS = np.empty((TRUNK_CHOICES, LIMB_CHOICES, len(BODY.limbs)), np.int8)
_LIMB_IN_PART = np.zeros((len(BODY.limbs), len(PART_LIMBS)), np.float32)
_ANGLE_IN_PART = np.zeros((sum(map(len, PART_ANGLES)), len(PART_LIMBS)), np.float32)
_PART_OF_LANDMARK = np.zeros(len(BODY), int)
for _part, _limbs in enumerate(PART_LIMBS):
    _choice = np.arange(LIMB_CHOICES) if _part else np.arange(TRUNK_CHOICES)[:, None]
    for _bit, _limb in enumerate(_limbs):
        SIGNS[..., _limb] = 1 - 2 * (_choice >> _bit & 1)
    _LIMB_IN_PART[_limbs, _part] = _ANGLE_IN_PART[PART_ANGLES[_part], _part] = 1
    _PART_OF_LANDMARK[CHILDREN[list(_limbs)]] = _part
# How many of the four choices differ for each part.
_CHOICES = (1, *(2 ** len(limbs) for limbs in PART_LIMBS[1:]))


@dataclass(frozen=True, eq=False)
class Problem:
    """One 2D pose, and everything that its candidates are judged by."""

    sight: Sight
    limbs: Limbs
    probabilities: PartProbabilities
    down: np.ndarray  # (3,) gravity in the camera's frame
    slack: np.ndarray  # (6,) how far each part may pass its joint limits, in radians

    def judge(self, distance: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The poses (..., 15, 3), and for each part (..., 6) its log probability and whether it breaks a limit."""
        xyz, fit = self.sight.follow(distance, signs, self.limbs)
        vectors = body_vectors(xyz.astype(np.float32), self.down.astype(np.float32))
        angles = angles_of(vectors)
        excess = self.probabilities.statistics.excess(angles) * angle_weights(angles)
        broken = (excess > _ANGLE_IN_PART @ self.slack) @ _ANGLE_IN_PART > 0
        return xyz, self.probabilities.log(vectors) + fit @ _LIMB_IN_PART - PRUNED * broken, broken


class Ranking:
    """Every candidate at each of `distances` (D,). `depths` (14,) fixes the signs that are not zero."""

    def __init__(self, problem: Problem, distances: np.ndarray, depths: np.ndarray | None = None) -> None:
        self.distances = distances
        # (D, 32, 4, 15, 3), and twice (D, 32, 4, 6)
        self._xyz, self._log, self._broken = problem.judge(distances[:, None, None], SIGNS)
        refused = np.arange(LIMB_CHOICES)[:, None] >= _CHOICES
        if depths is not None:
            refused = refused | ((SIGNS * depths < 0) @ _LIMB_IN_PART > 0)
        # Finite, since a trunk that is refused outright must still have a largest term.
        self._log = np.where(refused, -1e9, self._log)
        top = self._log.max(2, keepdims=True)
        self._given_trunk = np.exp(self._log - top)
        total = self._given_trunk.sum(2, keepdims=True)
        self._given_trunk /= total
        self._trunks = (top + np.log(total)).sum((2, 3))

    @cached_property
    def log_evidence(self) -> np.ndarray:
        """(D,) the log of the summed probability of each distance's candidates."""
        return np.logaddexp.reduce(self._trunks, axis=1)

    @property
    def best_distance(self) -> int:
        return int(self.log_evidence.argmax())

    def mean(self) -> np.ndarray:
        """The mean (15, 3) of all candidates at all distances, weighted by probability."""
        trunks = np.exp(self._trunks - np.logaddexp.reduce(self.log_evidence))
        weights = (trunks[..., None, None] * self._given_trunk)[..., _PART_OF_LANDMARK]
        return np.einsum("dtcj,dtcjk->jk", weights, self._xyz)

    def candidates(self, count: int | None = None, prune: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The most probable poses (K, 15, 3) at the best distance, and each one's share (K,) of the probability.

        Pruning leaves out those that break a joint limit, unless all do.
        """
        at = self.best_distance
        trunk, *choices = np.indices((TRUNK_CHOICES, *_CHOICES)).reshape(1 + len(_CHOICES), -1)
        parts = trunk[:, None], np.transpose(choices), np.arange(len(_CHOICES))
        log, broken = self._log[at][parts].sum(1), self._broken[at][parts].any(1)
        allowed = log > -1e8
        if prune and (allowed & ~broken).any():
            allowed &= ~broken
        order = np.flatnonzero(allowed)[np.argsort(-log[allowed], kind="stable")][:count]
        poses = self._xyz[at][parts[0][order], parts[1][order][:, _PART_OF_LANDMARK], np.arange(len(BODY))]
        return poses, np.exp(log[order] - np.logaddexp.reduce(log[allowed]))
