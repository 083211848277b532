"""Varied bodies as random cameras, labellers and detectors would report them."""

from typing import NamedTuple

import numpy as np

from poseviewer.body.skeleton import BODY, Joint
from poseviewer.estimation.auto.bones import LANDMARKS
from poseviewer.estimation.auto.network import UNIT
from poseviewer.estimation.auto.training.bodies import Bodies, Dice, landmarks, turned
from poseviewer.estimation.auto.windows import TAPS, encode

_SECONDS = TAPS[:, None].astype(np.float32)
_LOWER_LEGS = [Joint.RIGHT_KNEE, Joint.LEFT_KNEE, Joint.RIGHT_FOOT, Joint.LEFT_FOOT]
_LIMB_ENDS = np.array([name.endswith(("elbow", "hand", "knee", "foot")) for name in BODY.landmarks])


class Batch(NamedTuple):
    features: np.ndarray  # (F, B)
    bones: np.ndarray  # (3, 14, B) in the network's frame and unit
    up: np.ndarray  # (3, B)
    weight: np.ndarray  # (B,): less for inputs so poor that their errors would drown the rest


def _cameras(dice: Dice) -> np.ndarray:
    """Rotations (3, 3, B) from a world with y up: mostly level and a little above, sometimes anyhow."""
    x, y, z = np.eye(3, dtype=np.float32)[:, :, None, None]
    pitch = np.where(dice.chance(0.12), dice.uniform(-0.7, 1.4), 0.17 + 0.22 * dice.normal())
    roll = np.where(dice.chance(0.06), dice.uniform(-np.pi, np.pi), dice.log_uniform(0.01, 0.2) * dice.normal())
    axes = turned(np.eye(3, dtype=np.float32)[:, :, None], y, dice.uniform(-np.pi, np.pi)[None])
    return turned(turned(axes, x, np.pi + pitch), z, roll)


def _errors(dice: Dice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Offsets (2, 15, taps, B) in metres, the size that is declared for them (15, B), and their level (B,)."""
    level = np.where(dice.chance(0.35), dice.uniform(0, 0.006), dice.log_uniform(0.006, 0.055))
    detector = (level > 0.015) & dice.chance(0.6)
    size = level * np.exp(np.where(detector, 0.5, 0.15).astype(np.float32) * dice.normal(LANDMARKS))
    lasting = dice.uniform(0.2, 0.95)
    wander = dice.normal(2, LANDMARKS, 1) * np.cos(3 * _SECONDS) + dice.normal(2, LANDMARKS, 1) * np.sin(3 * _SECONDS)
    offsets = lasting * wander + np.sqrt(1 - lasting**2) * dice.normal(2, LANDMARKS, len(TAPS))
    lost = detector & dice.chance(0.05, LANDMARKS) & _LIMB_ENDS[:, None]
    declared = size * np.exp(0.3 * dice.normal(LANDMARKS) + 0.25 * dice.normal()) * (1 + lost * dice.uniform(0, 2))
    return offsets * (size + lost * np.float32(0.13))[:, None], declared, level


def _missing(dice: Dice) -> np.ndarray:
    """(15, taps, B): landmarks that a file lacks, occlusions, the ends of a clip, and stills."""
    absent = dice.chance(0.15) & (dice.uniform(0, 1, LANDMARKS) < dice.uniform(0, 0.3))
    absent[Joint.HEAD] |= dice.chance(0.25)
    absent[_LOWER_LEGS[2:]] |= dice.chance(0.02)
    absent[_LOWER_LEGS] |= dice.chance(0.02)
    hidden = dice.chance(0.1) & dice.chance(0.15, LANDMARKS, len(TAPS))
    beyond = dice.chance(0.15) & (dice.uniform(0, 0.9) < _SECONDS * np.sign(dice.normal()))
    beyond |= dice.chance(0.12) & (_SECONDS != 0)
    return absent[:, None] | hidden | beyond


def draw_batch(bodies: Bodies, dice: Dice) -> Batch:
    bones, path = bodies.draw(dice)
    camera = _cameras(dice)
    bones = np.einsum("ijb,jktb->iktb", camera, bones)
    path = np.einsum("ijb,jtb->itb", camera, path)
    # A camera in the hand follows the person, and drifts.
    held = dice.chance(0.3)
    path = path * (1 - held * dice.uniform(0, 1)) + held * 0.25 * dice.normal(3, 1) * _SECONDS
    points = landmarks(bones) + path[:, None]
    offsets, declared, level = _errors(dice)
    depth = points[2] + dice.log_uniform(1.8, 14)
    depth[_missing(dice) | (depth < 0.5)] = np.nan
    wrong_lens = np.exp(0.3 * dice.chance(0.2) * dice.normal())
    rays = (points[:2] + offsets) * (wrong_lens / depth)

    up = camera[:, 1]
    told = up + 0.07 * dice.normal(3)
    features, turn = encode(rays, declared, told / np.linalg.norm(told, axis=0) * dice.chance(0.4))
    target = np.einsum("ijb,jkb->ikb", turn, bones[:, :, 0]) / UNIT
    return Batch(features, target, np.einsum("ijb,jb->ib", turn, up), 1.3 / (1 + level / 0.04))
