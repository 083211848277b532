"""Windows of recorded motion, varied into other people doing other things.

An hour of motion capture holds few builds, one definition of each landmark, and little hanging or deep flexion.
Arrays are (3, bones, taps, batch) in metres, with y up.
"""

from collections.abc import Sequence

import numpy as np

from poseviewer.body.kinematics import LIMB_TO, MIRRORED_LIMBS
from poseviewer.body.skeleton import BODY, ROOT, Joint
from poseviewer.estimation.auto.bones import BONES, TO_LANDMARKS, bones_of
from poseviewer.estimation.auto.windows import TAPS

RATE = 30
_TRUNK, _HEAD = 0, 1
_COLLARS, _UPPER_ARMS, _FOREARMS, _HIPS, _THIGHS, _SHINS = (
    [LIMB_TO[Joint[f"{side}_{part}"]] for side in ("RIGHT", "LEFT")]
    for part in ("SHOULDER", "ELBOW", "HAND", "HIP", "KNEE", "FOOT")
)


class Dice:
    """Random float32 arrays whose last axis is the batch."""

    def __init__(self, random: np.random.Generator, batch: int) -> None:
        self.random, self.batch = random, batch

    def normal(self, *shape: int) -> np.ndarray:
        return self.random.standard_normal((*shape, self.batch), np.float32)

    def uniform(self, low: float, high: float, *shape: int) -> np.ndarray:
        return low + (high - low) * self.random.random((*shape, self.batch), np.float32)

    def log_uniform(self, low: float, high: float, *shape: int) -> np.ndarray:
        return low * (high / low) ** self.uniform(0, 1, *shape)

    def chance(self, share: float, *shape: int) -> np.ndarray:
        return self.uniform(0, 1, *shape) < share


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(0))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (_length(vectors) + 1e-6)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])


def turned(vectors: np.ndarray, axis: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Rodrigues' rotation, with the coordinates first."""
    cosine = np.cos(angle)
    return vectors * cosine + _cross(axis, vectors) * np.sin(angle) + axis * ((axis * vectors).sum(0) * (1 - cosine))


def _chest_axes(bones: np.ndarray) -> np.ndarray:
    """Right, up and forward: (3 axes, 3, taps, batch)."""
    up = _unit(bones[:, _TRUNK])
    forward = _unit(_cross(up, bones[:, _COLLARS[0]] - bones[:, _COLLARS[1]]))
    return np.stack([_cross(forward, up), up, forward])


class Bodies:
    """Draws windows from trials (frames, 15, 3) in millimetres with y down, at 30 frames a second."""

    def __init__(self, trials: Sequence[np.ndarray], random: np.random.Generator) -> None:
        gap = np.full((60, *trials[0].shape[1:]), np.nan)
        points = np.concatenate([gap, *(part for trial in trials for part in (trial, gap))])
        points = (points / [1000, -1000, -1000]).astype(np.float32)
        mirrored = points[:, BODY.mirror] * np.array([-1, 1, 1], np.float32)
        points = np.concatenate([points, mirrored])
        self._table = np.concatenate([bones_of(points), points[:, ROOT, None]], 1)
        self._frames = np.flatnonzero(np.isfinite(points).all((1, 2)))
        self._shares = np.cumsum(self._rarity(random))

    def _rarity(self, random: np.random.Generator) -> np.ndarray:
        """Weights that favour poses unlike the rest, since most of any recording is standing and walking."""
        bones = self._table[self._frames, :BONES].T[:, :, None]
        local = np.einsum("aitb,iktb->bak", _chest_axes(bones), bones).reshape(len(self._frames), -1)
        poses = np.concatenate([local, bones[1, [_TRUNK, *_THIGHS], 0].T], 1)
        centres = poses[random.choice(len(poses), 600)]
        sizes, lengths = (poses**2).sum(1), (centres**2).sum(1)
        near = [
            np.exp((2 * poses[start : start + 8192] @ centres.T - lengths - sizes[start : start + 8192, None]) / 0.08)
            for start in range(0, len(poses), 8192)
        ]
        return (np.concatenate([block.sum(1, dtype=float) for block in near]) + 0.3) ** -0.5

    def _recorded(self, dice: Dice, seconds: np.ndarray) -> np.ndarray:
        centre = self._frames[np.searchsorted(self._shares, dice.random.uniform(0, self._shares[-1], dice.batch))]
        frames = centre + np.rint(seconds * RATE).astype(int)
        return np.ascontiguousarray(self._table[frames].transpose(3, 2, 0, 1))

    def draw(self, dice: Dice) -> tuple[np.ndarray, np.ndarray]:
        """Bones (3, 14, taps, B), and the root's path (3, taps, B) from the first tap."""
        speed = np.where(dice.chance(0.08), dice.log_uniform(0.12, 0.6), dice.log_uniform(0.6, 1.6))
        seconds = TAPS[:, None] * np.where(dice.chance(0.35), -speed, speed)
        window = self._recorded(dice, seconds)
        bones, root = window[:, :BONES], window[:, BONES]
        axes = _chest_axes(bones)
        self._borrow_arms(bones, axes, dice, seconds)
        _bend(bones, axes, dice)
        _reshape(bones, axes, dice)
        return bones, root - root[:, :1]

    def _borrow_arms(self, bones: np.ndarray, axes: np.ndarray, dice: Dice, seconds: np.ndarray) -> None:
        some = dice.batch // 6
        other = self._recorded(Dice(dice.random, some), seconds[:, :some])
        arms = [*_COLLARS, *_UPPER_ARMS, *_FOREARMS]
        local = np.einsum("aitb,iktb->aktb", _chest_axes(other), other[:, arms])
        bones[:, arms, :, :some] = np.einsum("aitb,aktb->iktb", axes[..., :some], local)


def _bend(bones: np.ndarray, axes: np.ndarray, dice: Dice) -> None:
    """Swing each limb a little; now and then raise the arms overhead or tuck the legs in."""
    right = axes[0][:, None]
    change = dice.chance(0.6) * dice.uniform(0, 1)
    slow = 1 + 0.6 * dice.normal() * TAPS[:, None].astype(np.float32)
    hanging, tucked = dice.chance(0.1), dice.chance(0.12) * dice.uniform(0, 1)
    for upper, lower, swing in ((_UPPER_ARMS, _FOREARMS, 0.5), (_THIGHS, _SHINS, 0.25)):
        a, b = bones[:, upper], bones[:, lower]
        is_leg = upper is _THIGHS
        bend = np.arccos(np.clip((_unit(a) * _unit(b)).sum(0), -1, 1))
        # A straight limb's own plane is noise, so its hinge leans on the body's.
        hinge = _unit(_cross(_unit(a), _unit(b)) + (-0.1 if is_leg else 0.1) * right)
        more = swing * change * dice.normal(2, 1) + (1.9 * tucked * slow if is_leg else 0)
        b = turned(b, hinge, np.clip(bend + more, np.minimum(bend, 0.05), np.maximum(bend, 2.7)) - bend)
        lowered = (_unit(a[:, :, :1]) * axes[1][:, None, :1]).sum(0) < -0.4
        if is_leg:
            lift = lowered * tucked * dice.uniform(0, 1.6) * slow
        else:
            lift = lowered * hanging * (dice.uniform(0.6, 2.9) + 0.8 * (slow - 1))
        axis = _unit(np.einsum("aitb,akb->iktb", axes, dice.normal(3, 2)))
        angle = swing * change * dice.normal(2, 1) * slow
        bones[:, upper], bones[:, lower] = (turned(turned(part, right, lift), axis, angle) for part in (a, b))


def _reshape(bones: np.ndarray, axes: np.ndarray, dice: Dice) -> None:
    """Other builds, and the places where other data sets put the head, neck, shoulders and hips."""

    def in_chest(right: float, up: float, forward: float) -> np.ndarray:
        return np.einsum("aitb,ab->itb", axes, dice.normal(3) * np.array([[right], [up], [forward]], np.float32))

    spread = np.full(BONES, 0.05, np.float32)
    spread[[_TRUNK, _HEAD, *_COLLARS, *_FOREARMS, *_HIPS]] = 0.035, 0.12, 0.07, 0.07, 0.1, 0.1, 0.09, 0.09
    change = dice.normal(BONES)
    change = (change + change[MIRRORED_LIMBS]) / np.where(np.arange(BONES) == MIRRORED_LIMBS, 2, 2**0.5)[:, None]
    factor = np.exp(spread[:, None] * change.astype(np.float32) + 0.012 * dice.normal(BONES))
    # The recordings end the forearm short of the wrist that people label.
    by_eye = dice.chance(0.45)
    factor[_FOREARMS] *= np.where(by_eye, 1.3, 1).astype(np.float32)
    factor[_HIPS] *= np.where(by_eye, 1.12, 1).astype(np.float32)
    factor[_COLLARS] *= np.where(by_eye, dice.uniform(0.72, 1.05), 1)
    bones *= factor[:, None]

    between_shoulders = bones[:, _COLLARS].mean(1)
    lowered = by_eye & dice.chance(0.7)
    neck = np.where(lowered, between_shoulders, in_chest(0.002, 0.012, 0.015))
    bones[:, _TRUNK] += neck + by_eye * in_chest(0, 0.015, 0.01)
    bones[:, _COLLARS] -= neck[:, None]
    face = by_eye * dice.chance(0.5) * dice.uniform(0, 1)
    bones[:, _HEAD] += (
        face * (0.12 * axes[2] - 0.05 * axes[1]) + in_chest(0.005, 0.01, 0.02) - neck * dice.uniform(0, 1)
    )
    # Markers slide on the skin, so their bones stretch as the body moves.
    stretch = 0.035 * by_eye * dice.uniform(0, 1) * dice.normal(BONES, 1) * dice.normal(1, len(TAPS))
    bones *= 1 + stretch


def landmarks(bones: np.ndarray) -> np.ndarray:
    """Bones (3, 14, ...) to landmarks (3, 15, ...) relative to the root."""
    return (TO_LANDMARKS @ bones.reshape(3, BONES, -1)).reshape(3, -1, *bones.shape[2:])
