"""Silhouettes of people of many builds, with the faults of background subtraction. Fast enough for 100,000.

A body is a set of tapered capsules. Poses are in mm with y down, and the camera looks at the lower spine.
"""

import cv2
import numpy as np
from numpy.random import Generator

from poseviewer.body.kinematics import unit
from poseviewer.body.skeleton import Joint
from poseviewer.support.kernels import kernel

_TOE, _FINGERS, _SIDE, _CROWN = 15, 17, 19, 23
_HEAD, _NECK, _TRUNK, _ARM, _LEG, _HAND, _FOOT = range(7)
# (first point, second point, their radii, the part whose girth they share). Points past 14 are those of `_extras`.
_CAPSULES = np.array(
    [(0, _CROWN, 92, 92, _HEAD), (0, 1, 52, 58, _NECK), (1, 2, 70, 112, _TRUNK), (3, 6, 58, 58, _ARM)]
    + [
        capsule
        for side, arm, leg in ((0, 3, 9), (1, 6, 12))
        for capsule in (
            (_SIDE + side, _SIDE + 2 + side, 108, 104, _TRUNK),
            (arm, arm + 1, 56, 43, _ARM),
            (arm + 1, arm + 2, 43, 32, _ARM),
            (arm + 2, _FINGERS + side, 34, 26, _HAND),
            (leg, leg + 1, 90, 62, _LEG),
            (leg + 1, leg + 2, 62, 46, _LEG),
            (leg + 2, _TOE + side, 56, 34, _FOOT),
        )
    ]
)


@kernel
def draw_capsules(capsules: np.ndarray, mask: np.ndarray) -> None:
    """Set the pixels of mask (rows, columns) within capsules (C, 2, 3): x, y and radius at each end."""
    rows, columns = mask.shape
    for capsule in capsules:
        x, y, radius = capsule[0, 0], capsule[0, 1], capsule[0, 2]
        dx, dy, taper = capsule[1, 0] - x, capsule[1, 1] - y, capsule[1, 2] - radius
        reach, length2 = max(radius, radius + taper), dx * dx + dy * dy + 1e-9
        for row in range(max(int(y + min(dy, 0) - reach), 0), min(int(y + max(dy, 0) + reach) + 1, rows)):
            for column in range(max(int(x + min(dx, 0) - reach), 0), min(int(x + max(dx, 0) + reach) + 1, columns)):
                s = min(max(((column - x) * dx + (row - y) * dy) / length2, 0.0), 1.0)
                if (column - x - s * dx) ** 2 + (row - y - s * dy) ** 2 < (radius + s * taper) ** 2:
                    mask[row, column] = 255


def _extras(xyz: np.ndarray, random: Generator) -> np.ndarray:
    """Toes, fingertips, the flanks of the chest and the belly, and the crown, for poses (N, 15, 3)."""

    def size(low: float, high: float) -> np.ndarray:
        return random.uniform(low, high, (len(xyz), 1, 1))

    left = unit(xyz[:, Joint.LEFT_HIP] - xyz[:, Joint.RIGHT_HIP])[:, None]
    shins, forearms = unit(xyz[:, [11, 14]] - xyz[:, [10, 13]]), unit(xyz[:, [5, 8]] - xyz[:, [4, 7]])
    ahead = np.cross(shins, left)
    # A foot that bears weight lies flat, however the shin leans.
    lifted = np.clip((xyz[:, [11, 14], 1].max(1, keepdims=True) - xyz[:, [11, 14], 1]) / 120, 0, 1)
    ahead[..., 1] = np.minimum(ahead[..., 1], lifted)
    # Feet and hands are thin and move fast, so they are often lost.
    feet, hands = np.clip(size(-0.8, 2.4), 0, 1), np.clip(size(-0.8, 2), 0, 1)
    toes = xyz[:, [11, 14]] + feet * (size(130, 190) * unit(ahead) + 40 * shins)
    fingers = xyz[:, [5, 8]] + hands * size(110, 170) * forearms
    neck, root = xyz[:, Joint.UPPER_SPINE, None], xyz[:, Joint.LOWER_SPINE, None]
    forward, breadth = np.cross(unit(root - neck), left), size(0.1, 1.25) ** 0.7
    chest = neck + 0.22 * (root - neck) + 0.36 * breadth * (xyz[:, [3, 6]] - neck) * (1, 0, 1) + size(-15, 35) * forward
    belly = root + 0.68 * breadth * (xyz[:, [9, 12]] - root) + size(-25, 25) * forward
    crown = xyz[:, :1] + size(0, 35) * unit(xyz[:, :1] - neck) + size(-25, 35) * forward
    return np.concatenate([toes, fingers, chest, belly, crown], 1)


def body_capsules(xyz: np.ndarray, random: Generator) -> np.ndarray:
    """A random build around each pose (N, 15, 3), as capsules (N, C, 2, 4): x, y, z and radius at each end."""
    points = np.concatenate([xyz, _extras(xyz, random)], 1)
    girth = np.exp(random.normal(-0.02, 0.12, (len(xyz), 1)) + random.normal(0, 0.1, (len(xyz), 7)))
    girth[:, _HEAD] = random.uniform(0.9, 1.2, len(xyz))
    radii = _CAPSULES[:, 2:4] * girth[:, _CAPSULES[:, 4], None]
    # Loose clothes hide how limbs taper.
    limbs = np.isin(_CAPSULES[:, 4], (_ARM, _LEG))
    loose = np.clip(random.uniform(-0.6, 1.2, (len(xyz), 1, 1)), 0, 1)
    even = np.where(_CAPSULES[limbs, 4] == _ARM, 46, 62)[:, None] * girth[:, _CAPSULES[limbs, 4], None]
    radii[:, limbs] += loose * (even - radii[:, limbs])
    return np.concatenate([points[:, _CAPSULES[:, :2]], radii[..., None]], -1)


def spoil(mask: np.ndarray, random: Generator) -> np.ndarray:
    """A mask with, at random, ragged edges, bites, stuck-on patches and a remnant of shadow at the feet."""
    left, top, width, height = cv2.boundingRect(mask)
    if random.random() < 0.5:
        coarse = random.standard_normal((len(mask) // 7, len(mask) // 7), np.float32) * np.float32(
            random.uniform(15, 60)
        )
        noise = cv2.resize(coarse, mask.shape[::-1]).clip(-100, 100)
        mask = (cv2.blur(mask, (5, 5)) + noise > random.uniform(105, 150)).astype(np.uint8) * 255
    for _ in range(random.poisson(0.7)):
        centre = (int(left + width * random.random()), int(top + height * random.random()))
        axes = (1 + height * random.uniform(0.01, 0.06, 2)).astype(int).tolist()
        cv2.ellipse(mask, centre, axes, 0, 0, 360, 255 * (random.random() < 0.3), -1)
    if random.random() < 0.12:
        centre = (int(left + width * random.random()), top + height - 2)
        cv2.ellipse(mask, centre, (int(height * random.uniform(0.05, 0.2)), 2), 0, 0, 360, 255, -1)
    return mask
