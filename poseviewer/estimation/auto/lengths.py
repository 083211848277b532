"""One set of limb lengths for a person, and how strictly the clip keeps to them."""

from typing import NamedTuple

import numpy as np

from poseviewer.body.kinematics import CHAINS, CHILDREN, MIRRORED_LIMBS, PARENTS, dot, unit
from poseviewer.body.measures import limb_lengths
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.estimation.auto.bones import BONES, bones_of
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.proposal import Proposal
from poseviewer.priors.prior import Prior

_MOST_FRAMES = 120
# Logarithms of lengths over the proposal's: those that a frame may show, and those that are tried for the person.
_SHOWN, _TRIED = np.linspace(-0.4, 0.4, 81), np.linspace(-0.2, 0.2, 41)
# As shares of its length: how much each bone stretches in any clip, and how much more it may in one made from markers.
_STRETCH = np.array([0.015, 0.02, *[0.025, 0.008, 0.008] * 2, *[0.008, 0.005, 0.005] * 2])
_LOOSENESS = np.array([0.0, 0.015, 0.03, 0.06])
# Likewise: the error of the proposal's lengths, the difference of left from right, and the error of a frame's scale.
_PROPOSED_ERROR, _ASYMMETRY, _SCALE_ERROR = 0.07, 0.01, 0.005
# The seconds of a clip that count as one sample, and the share of the points' noise that is left after the fit.
_SAMPLE_SECONDS, _NOISE_LEFT = 0.3, 0.4
_SHOULDERS, _LEGS = [Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER], CHAINS[2:].ravel()


class Lengths(NamedTuple):
    metres: np.ndarray  # (14,), or (N, 14) where each frame shows someone else
    slack: np.ndarray  # the same shape: the standard deviation of the length


class Build(NamedTuple):
    """A person's limb lengths as the fit keeps to them, and the factor that then brings them to the default height."""

    lengths: Lengths
    resizing: float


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
    """Each frame's own. The network shortens a bone whose direction it doubts, which its spread makes up for."""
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
    density = _length_densities(points[rows], Proposal(*(column[rows] for column in proposal)), guess)
    blur = _NOISE_LEFT * np.hypot(noise[rows][:, CHILDREN], noise[rows][:, PARENTS]) / guess
    counts = np.minimum(clock.spans[rows] * len(points) / len(rows) / _SAMPLE_SECONDS, 1) * np.isfinite(blur.T)
    typical_blur = np.array([np.median(own[np.isfinite(own)]) if np.isfinite(own).any() else 1.0 for own in blur.T])

    widths = np.sqrt(_LOOSENESS[:, None] ** 2 + _STRETCH**2 + typical_blur**2 + _SCALE_ERROR**2)[..., None, None]
    bells = np.exp(np.maximum(-0.5 * ((_SHOWN[:, None] - _TRIED) / widths) ** 2, -50)) / widths
    scores = (np.log(density @ bells + 0.05) * counts[..., None]).sum(2)  # (looseness, bone, length)
    scores -= 0.5 * (_TRIED / _PROPOSED_ERROR) ** 2
    top = scores.max(-1, keepdims=True)
    odds = np.exp(scores - top) + 1e-30
    alike = np.exp(np.maximum(-0.5 * ((_TRIED - _TRIED[:, None]) / _ASYMMETRY) ** 2, -50))
    both = odds * np.where((np.arange(BONES) != MIRRORED_LIMBS)[:, None], odds[:, MIRRORED_LIMBS] @ alike, 1)
    # Bones share their errors, so all fourteen are not as sure of the looseness as they add up to.
    evidence = (np.log(odds.sum(-1)) + top[..., 0]).sum(1) / 4
    belief = np.exp(evidence - np.logaddexp.reduce(evidence))
    metres = guess * (belief @ (both @ np.exp(_TRIED) / both.sum(-1)))
    # A bone that stretches stays stretched for many frames, so it needs far more slack than it stretches.
    return Lengths(metres, metres * np.hypot(1.5 * _STRETCH, 6 * belief @ _LOOSENESS))


def _length_densities(points: np.ndarray, proposal: Proposal, guess: np.ndarray) -> np.ndarray:
    """For each bone and frame, the chance (14, N, cells) of each of the `_SHOWN` lengths over `guess` (14,)."""
    view, errors = Foreshortening.of(points), np.linspace(-5, 5, 41)
    chance = np.exp(-np.abs(errors)) / np.exp(-np.abs(errors)).sum()
    depths = dot(proposal.bones, view.sight)[..., None] + 1.3 * proposal.spread[..., 1:] * errors
    logs = np.log(np.hypot(view.across[..., None], depths) / guess[:, None] + 1e-9)
    cells = np.clip((logs - _SHOWN[0]) / (_SHOWN[1] - _SHOWN[0]), 0, len(_SHOWN) - 1.001)
    low, size = cells.astype(int), view.across.size * len(_SHOWN)
    slots = (low + np.arange(0, size, len(_SHOWN)).reshape(-1, BONES, 1)).ravel()
    density = np.bincount(slots, (chance * (1 + low - cells)).ravel(), size)
    density += np.bincount(slots + 1, (chance * (cells - low)).ravel(), size)
    return density.reshape(-1, BONES, len(_SHOWN)).transpose(1, 0, 2)


def resizing(points: np.ndarray, seen: np.ndarray, prior: Prior) -> float:
    """The factor that brings points (N, 15, 3) nearer to the prior's leg and trunk, which tell height best.

    The network judges size from all the proportions, which helps as well, so it keeps a third of the say.
    """

    def leg_and_trunk(xyz: np.ndarray) -> np.ndarray:
        trunk = np.linalg.norm(xyz[:, _SHOULDERS].mean(1) - xyz[:, ROOT], axis=-1)
        return trunk + limb_lengths(xyz)[:, _LEGS].sum(1) / 2

    whole = seen[:, [Joint.RIGHT_FOOT, Joint.LEFT_FOOT]].any(1) & seen[:, _SHOULDERS].any(1)
    if not whole.any():
        return 1.0
    usual = np.average(leg_and_trunk(prior.poses), weights=prior.shares) / 1000
    return float(np.clip(usual / np.median(leg_and_trunk(points[whole])), 0.8, 1.25)) ** (2 / 3)
