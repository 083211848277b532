"""Joint limits and joint probabilities, learned from motion capture.

A pose's probability is a product over its parts. Given the trunk, the head and the four limbs are independent.
"""

from dataclasses import asdict, dataclass

import numpy as np

from poseviewer.body.kinematics import (
    ANGLE_NAMES,
    CHAIN_ANGLES,
    CHAINS,
    angle_weights,
    joint_angles,
    local_directions,
    mirrored,
    trunk_frames,
    wrapped,
)
from poseviewer.body.skeleton import BODY, Joint
from poseviewer.priors.mixture import Mixture
from poseviewer.support.archive import Tree
from poseviewer.support.progress import SILENT, Progress

BINS = 72
BIN_CENTRES = (np.arange(BINS) + 0.5) * 2 * np.pi / BINS - np.pi

PARTS = ("trunk", "head", "right_arm", "left_arm", "right_leg", "left_leg")
PART_LIMBS = ((0, 2, 5, 8, 11), (1,), *(tuple(chain) for chain in CHAINS.tolist()))
PART_ANGLES = ((0, 1, 4, 5, 6, 7), (2, 3), *(tuple(angles) for angles in CHAIN_ANGLES.tolist()))

# Each mixture is over these rows of `body_vectors`, with this many components. Left limbs are mirrored onto the right.
_DOWN = len(BODY.limbs)
_MIXTURES = {
    "girdles": ((0, 2, 5, 8, 11), 6),
    "posture": ((_DOWN,), 8),
    "head": ((1,), 4),
    "arm": ((3, 4), 24),
    "leg": ((9, 10, _DOWN), 24),
}
_LEFT_ROWS = {"arm": (6, 7), "leg": (12, 13, _DOWN)}
_MIRROR = np.array([1, 1, -1], np.float32)
_BLUR = 0.03
# The limits leave out this share of the frames at each end, which are mostly glitches, and then add a margin.
_RARE = 0.0005
_MARGIN = np.radians(10)
_CLEAR = 0.5


def body_vectors(xyz: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Poses (..., 15, 3) to their `local_directions`, and then gravity in the pelvis's frame."""
    frames = trunk_frames(xyz)
    return np.concatenate([local_directions(xyz, frames), (down @ frames[0])[..., None, :]], -2)


@dataclass(frozen=True, eq=False)
class JointStatistics:
    frequencies: np.ndarray  # (24, BINS) each angle's share of frames in bins from -pi to pi
    limits: np.ndarray  # (24, 2) least and greatest; either may lie beyond pi where a range wraps around
    mixtures: dict[str, Mixture]

    @classmethod
    def learn(cls, xyz: np.ndarray, progress: Progress = SILENT) -> "JointStatistics":
        """From poses (N, 15, 3) with y down, and their mirror images."""
        xyz = np.concatenate([xyz, mirrored(xyz)])
        angles = joint_angles(xyz)
        frequencies = np.array([np.histogram(wrapped(a), BINS, (-np.pi, np.pi))[0] for a in angles.T]) / len(xyz)

        # Data sets put the upper spine anywhere from the base of the neck down to between the shoulders.
        lowered = np.random.default_rng(0).uniform(-1, 2, (len(xyz), 1)).clip(0, 1).astype(xyz.dtype)
        between = xyz[:, [Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER]].mean(1)
        xyz[:, Joint.UPPER_SPINE] += lowered * (between - xyz[:, Joint.UPPER_SPINE])
        angles = joint_angles(xyz)
        limits = np.array([_range_of(*pair) for pair in zip(angles.T, angle_weights(angles).T, strict=True)])
        vectors = body_vectors(xyz, np.array([0, 1, 0], xyz.dtype))
        mixtures = {
            name: Mixture.fit(vectors[:, rows].reshape(len(xyz), -1), components, _BLUR)
            for name, (rows, components) in progress.track(_MIXTURES.items(), len(_MIXTURES))
        }
        return cls(frequencies, limits + np.array([-_MARGIN, _MARGIN]), mixtures)

    def excess(self, angles: np.ndarray) -> np.ndarray:
        """How far each of the angles (..., 24) lies beyond its limits, in radians; 0 within them or if missing."""
        low, high = self.limits.T.astype(angles.dtype)
        return np.fmax(np.abs(wrapped(angles - (low + high) / 2)) - (high - low) / 2, 0)

    def probabilities(self, limb_spread: np.ndarray, down_spread: float) -> "PartProbabilities":
        """For poses whose limb directions (14,) and whose vertical are known to within so many radians."""
        return PartProbabilities(self, np.append(limb_spread, down_spread))

    def to_tree(self) -> Tree:
        return asdict(self) | {"angles": ANGLE_NAMES}

    @classmethod
    def from_tree(cls, tree: Tree) -> "JointStatistics":
        mixtures = {
            name: Mixture.from_tree(tree["mixtures"][name], 3 * len(rows)) for name, (rows, _) in _MIXTURES.items()
        }
        frequencies = np.asarray(tree["frequencies"], float).reshape(len(ANGLE_NAMES), BINS)
        return cls(frequencies, np.asarray(tree["limits"], float).reshape(len(ANGLE_NAMES), 2), mixtures)


def _range_of(angles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Only frames that show an angle well count. A straight knee has any twist, and would let knees bend backwards."""
    clear = angles[weights >= min(_CLEAR, np.median(weights))]
    middle = np.angle(np.exp(1j * clear).sum())
    return middle + np.quantile(wrapped(clear - middle), (_RARE, 1 - _RARE))


class PartProbabilities:
    def __init__(self, statistics: JointStatistics, spread: np.ndarray) -> None:
        self.statistics = statistics
        sides = [(name, rows, False) for name, (rows, _) in _MIXTURES.items()]
        sides += [(name, rows, True) for name, rows in _LEFT_ROWS.items()]
        self._densities = {
            (name, left): (rows, statistics.mixtures[name].widened(spread[list(rows)])) for name, rows, left in sides
        }

    def log(self, vectors: np.ndarray) -> np.ndarray:
        """`body_vectors` (..., 15, 3) to the log probability density (..., 6) of each of `PARTS`."""

        def log(name: str, left: bool = False) -> np.ndarray:
            rows, density = self._densities[name, left]
            chosen = vectors[..., rows, :] * _MIRROR if left else vectors[..., rows, :]
            return density.log(chosen.reshape(*chosen.shape[:-2], -1))

        # The legs' mixtures include gravity, since legs mostly stand under the body; the trunk accounts for it once.
        posture = log("posture")
        limbs = log("arm"), log("arm", True), log("leg") - posture, log("leg", True) - posture
        return np.stack([log("girdles") + posture, log("head"), *limbs], -1)
