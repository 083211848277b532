"""One set of limb lengths for a person, and how strictly the clip keeps to them."""

from typing import NamedTuple

import numpy as np

from poseviewer.body.kinematics import CHILDREN, MIRRORED_LIMBS, PARENTS, dot, unit
from poseviewer.estimation.auto.bones import bones_of
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.proposal import Proposal

_MOST_FRAMES = 120
# The lengths that are tried, over the proposal's.
_RATIOS = np.exp(np.linspace(-0.2, 0.2, 41)).astype(np.float32)
# How much each bone stretches at the least, as a share of its length. Only the long bones of the limbs are rigid.
STRETCH = np.array([0.015, 0.04, *[0.05, 0.008, 0.008] * 2, *[0.008, 0.005, 0.005] * 2])
LOOSENESS = np.array([0.0, 0.015, 0.03, 0.06])
PRIOR, ASYMMETRY, LASTS, SLACK, BLUR, WIDEN = 0.05, 0.015, 0.3, 2.5, 0.4, 1.3
SCALE_ERROR, LOOSE_SLACK = 0.005, 4.0


class Lengths(NamedTuple):
    metres: np.ndarray  # (14,), or (N, 14) where each frame shows someone else
    slack: np.ndarray  # the same shape: the standard deviation of the length


class Foreshortening(NamedTuple):
    """Each bone (N, 14) split into the part that the picture shows and the part along its line of sight."""

    sight: np.ndarray  # (N, 14, 3) unit vectors
    across: np.ndarray
    depth: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> "Foreshortening":
        bones, sight = bones_of(points), unit(points[:, CHILDREN] + points[:, PARENTS])
        depth = dot(bones, sight)
        return cls(sight, np.sqrt(np.maximum(dot(bones, bones) - depth**2, 0)), depth)


def proposed_lengths(proposal: Proposal) -> Lengths:
    """For stills. The network shortens a bone whose direction it doubts, which its spread makes up for."""
    metres = np.sqrt(dot(proposal.bones, proposal.bones) + proposal.spread[..., 1] ** 2)
    metres = (metres + metres[:, MIRRORED_LIMBS]) / 2
    return Lengths(metres, 0.08 * metres)


def judge_lengths(points: np.ndarray, proposal: Proposal, noise: np.ndarray, clock: Clock) -> Lengths:
    """The lengths that best explain how long the bones of points (N, 15, 3) look, whatever their depths.

    A bone shows its full length only when it lies across the view, and noise can make it look longer still. So each
    length is scored by summing over the depths that the proposal allows. `noise` (N, 15) is infinite where unseen.
    """
    rows = np.unique(np.linspace(0, len(points) - 1, _MOST_FRAMES).astype(int))
    guess = np.median(proposed_lengths(proposal).metres, axis=0)
    view = Foreshortening.of(points[rows])
    blur = BLUR * np.hypot(noise[rows][:, CHILDREN], noise[rows][:, PARENTS]) / guess
    counts = np.minimum(clock.spans[rows, None] * len(points) / len(rows) / LASTS, 1) * np.isfinite(blur)

    # For each frame and bone, the density of its length on the grid of ratios.
    edges = np.linspace(-5, 5, 41, dtype=np.float32)
    depths = dot(proposal.bones[rows], view.sight)[..., None] + WIDEN * proposal.spread[rows, :, 1:] * edges
    cells = np.log(np.hypot(view.across[..., None], depths) / guess[:, None] + 1e-9) / 0.01 + 40
    cells = np.clip(cells, 0, 79.999)
    low = cells.astype(int)
    chance = np.exp(-np.abs(edges)) / np.exp(-np.abs(edges)).sum()
    slots = (low + 81 * np.arange(low[..., 0].size).reshape(*low.shape[:2], 1)).ravel()
    size = 81 * low[..., 0].size
    density = np.bincount(slots, (chance * (1 + low - cells)).ravel(), size)
    density += np.bincount(slots + 1, (chance * (cells - low)).ravel(), size)
    density = density.reshape(len(rows), -1, 81).transpose(1, 0, 2)

    typical_blur = np.array([np.median(b[np.isfinite(b)]) if np.isfinite(b).any() else 1.0 for b in blur.T])
    gaps = np.linspace(-0.4, 0.4, 81)[:, None] - np.log(_RATIOS)
    widths = np.sqrt(LOOSENESS[:, None] ** 2 + STRETCH**2 + typical_blur**2 + SCALE_ERROR**2)[..., None, None]
    kernels = np.exp(-0.5 * (gaps / widths) ** 2) / widths
    scores = (np.log(density @ kernels + 0.05) * counts.T[..., None]).sum(2)  # (looseness, bone, ratio)
    scores -= 0.25 * (np.log(_RATIOS) / PRIOR) ** 2
    top = scores.max(-1, keepdims=True)
    odds = np.exp(scores - top) + 1e-30
    alike = np.exp(-0.5 * (np.log(_RATIOS / _RATIOS[:, None]) / ASYMMETRY) ** 2)
    paired = (np.arange(len(guess)) != MIRRORED_LIMBS)[:, None]
    joint = odds * np.where(paired, odds[:, MIRRORED_LIMBS] @ alike, 1)
    evidence = (np.log(odds.sum(-1)) + top[..., 0]).sum(1)
    belief = np.exp((evidence - evidence.max()) / 4)
    belief /= belief.sum()
    metres = guess * (belief @ (joint @ _RATIOS / joint.sum(-1)))
    return Lengths(metres, SLACK * metres * np.hypot(STRETCH, LOOSE_SLACK * belief @ LOOSENESS))
