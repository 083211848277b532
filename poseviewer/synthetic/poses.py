"""Poses for rendered figures: walking, the example poses, and the reaching, crouching and tumbling that those lack."""

import numpy as np
from numpy.random import Generator

from poseviewer.body.kinematics import CHAINS, MIRRORED_LIMBS, unit
from poseviewer.priors.prior import load_prior
from poseviewer.synthetic.gait import FLIP, Gait
from poseviewer.synthetic.meshes import turn_about

# Radians, from least to most: swing forwards, swing outwards, twist, and the bend of the middle joint.
_ARM_RANGES = np.array([(-0.9, -0.25, -1.1, 0.0), (3.1, 1.6, 1.1, 2.5)])
_LEG_RANGES = np.array([(-0.5, -0.12, -0.45, 0.0), (2.4, 0.9, 0.45, 2.6)])
# Shares of those ranges are raised to these powers, since a little is more usual than a lot.
_ARM_SKEW, _LEG_SKEW = np.array([1, 2, 1, 1.6]), np.array([1.1, 3, 1, 1.2])
_ARMS, _LEGS = CHAINS[:2], CHAINS[2:]


class Poser:
    """Y is up, and before it is turned a figure faces +z, with its left at +x."""

    def __init__(self) -> None:
        self._gait = Gait.load()
        self._examples = load_prior("examples").directions * FLIP

    def pose(self, random: Generator, height: float) -> np.ndarray:
        """Landmarks (15, 3) in millimetres about the lower spine, facing any way."""
        directions = self._examples[random.integers(len(self._examples))].copy()
        if random.random() < 0.4:
            vigour = random.choice([0, 0, random.random(), 1, 1.2])
            directions = self._gait.directions(random.random(1), random.normal(0, 1, len(self._gait.styles)), vigour)[0]
        lean = 0.0
        if random.random() < 0.5:
            _swing(directions, _ARMS, _ARM_RANGES, _ARM_SKEW, -1, random)
        if random.random() < 0.38:
            # Whoever draws both knees up may be sitting or hanging, or bent over them.
            lean = max(_swing(directions, _LEGS, _LEG_RANGES, _LEG_SKEW, 1, random), 0) * random.uniform(-0.25, 0.85)
        if random.random() < 0.07:
            lean = random.uniform(-np.pi, np.pi)
        if random.random() < 0.5:
            directions = directions[MIRRORED_LIMBS] * (-1, 1, 1)
        directions[1] += random.normal(0, 0.15, 3)
        directions = unit(directions + random.normal(0, 0.035, directions.shape))
        proportions = random.normal(1, 0.06, len(directions))
        # The recordings end the forearm short of the wrist.
        proportions[_ARMS[:, 1]] *= random.uniform(1, 1.3)
        joints = self._gait.poses(directions * (proportions + proportions[MIRRORED_LIMBS])[:, None] / 2, height)
        tilt = turn_about(0, lean + random.normal(0, 0.08)) @ turn_about(2, random.normal(0, 0.06))
        return joints @ (turn_about(1, random.uniform(0, 2 * np.pi)) @ tilt).T


def _swing(
    directions: np.ndarray, limbs: np.ndarray, ranges: np.ndarray, skew: np.ndarray, hinge: int, random: Generator
) -> float:
    """Point the right and left limb anew, often alike. Returns the lesser of their swings forwards."""
    up = unit(directions[0])
    left = directions[limbs[1, 0] - 1] - directions[limbs[0, 0] - 1]
    left = unit(left - up * (left @ up))
    trunk = np.column_stack([left, up, np.cross(left, up)])
    alike, shares = random.random() < 0.5, random.random((2, 4))
    if alike:
        shares[1] = np.clip(shares[0] + random.normal(0, random.uniform(0.01, 0.1), 4), 0, 1)
    angles = ranges[0] + (ranges[1] - ranges[0]) * shares**skew
    moved = [0, 1] if alike or random.random() < 0.5 else [0]
    for side in moved:
        forwards, outwards, twist, bend = angles[side] * (1, 2 * side - 1, 2 * side - 1, 1)
        turn = trunk @ turn_about(0, -forwards) @ turn_about(2, outwards) @ turn_about(1, twist)
        directions[limbs[side]] = -turn[:, 1], -(turn @ turn_about(0, hinge * bend))[:, 1]
        if hinge < 0:
            directions[limbs[side, 0] - 1] += 0.3 * max(directions[limbs[side, 0]] @ up, 0) * up
    return float(angles[:, 0].min()) if len(moved) == 2 else 0.0
