"""A figure's head, with a painted face and a shell of hair, about the head landmark."""

import numpy as np
from numpy.random import Generator

from poseviewer.synthetic.looks import Look
from poseviewer.synthetic.meshes import Patch, blob, loft, ring_angles, rounded, tube
from poseviewer.synthetic.textures import filled, grain, paint_ellipse

_CHIN, _CROWN = -118, 112
_SKULL = rounded(
    [(_CHIN, 0, 0, 58), (_CHIN, 30, 34, 54), (-88, 60, 72, 26), (-35, 73, 93, 10), (30, 79, 100, 4),
     (82, 68, 88, 0), (_CROWN, 32, 44, 0), (_CROWN, 0, 0, 0)]
)  # fmt: skip
# The height of the hairline at these angles from the front, and the hair's thickness.
_HAIRLINE_ANGLES = np.radians([0, 35, 60, 78, 100, 130, 180])
_HAIR = {
    "short": ((62, 62, 40, -8, 8, -50, -66), 11),
    "cropped": ((68, 68, 48, 2, 12, -42, -56), 4),
    "bun": ((64, 56, 30, 4, 4, -46, -58), 8),
    "bob": ((58, 46, -60, -105, -115, -120, -122), 14),
}


def _face(look: Look) -> np.ndarray:
    image = filled((96, 192), look.skin)
    skin, hair = np.array(look.skin), np.array(look.hair)

    def paint(x: float, y: float, width: float, height: float, rgb: np.ndarray, opacity: float = 1) -> None:
        around, tall = 540, _CROWN - _CHIN
        paint_ellipse(image, (0.5 + x / around, (_CROWN - y) / tall), (width / around, height / tall), rgb, opacity)

    for side in (-1, 1):
        paint(side * 50, -36, 22, 18, skin * (1, 0.8, 0.8), 0.25)
        paint(side * 36, 6, 23, 14, skin * 0.8, 0.45)
        paint(side * 36, 5, 16, 7.5, hair * 0.4)
        paint(side * 36, 2.5, 15, 6, np.array([238, 234, 228]))
        paint(side * 35, 3.5, 7.5, 7, np.array([48, 36, 30]))
        paint(side * 38, 26, 21, 4, hair * 0.8)
    paint(0, -42, 16, 4, skin * 0.7, 0.6)
    for x in np.linspace(-1, 1, 11):
        paint(32 * x, -68 + 9 * x * x, 8, 6.5 - 4 * x * x, skin * (0.8, 0.56, 0.56), 0.8)
    return image


def _hair(look: Look, random: Generator) -> list[Patch]:
    hairline, thickness = _HAIR[look.hair_style]
    angles = ring_angles(36)
    rise = np.sin(np.linspace(0, np.pi / 2, 14))[:, None]
    edge = np.interp(np.abs(angles), _HAIRLINE_ANGLES, hairline) + 9 * np.sin(2 * angles) * (np.abs(angles) < 1)
    y = edge + (_CROWN - edge) * rise
    # Long hair falls straight from the widest part of the skull.
    level = np.maximum(y, 0.25 * y) if look.hair_style == "bob" else y
    width, depth, shift = (np.interp(level, _SKULL[:, 0], _SKULL[:, column]) for column in (1, 2, 3))
    lift = thickness * np.minimum(0.1 + 5 * rise, 1)
    swell = 1 + lift / 80
    rings = np.stack([width * swell * np.sin(angles), y + lift * rise**2, depth * swell * np.cos(angles) + shift], -1)
    strands = filled((32, 96), look.hair) * (1 + 0.13 * grain(random, (32, 96), (3, 70)))
    bun = [blob((0, 62, -112), (44, 44, 42), strands)] if look.hair_style == "bun" else []
    return [tube(rings, strands), *bun]


def head_patches(look: Look, random: Generator) -> list[Patch]:
    nose = loft(rounded([(-42, 0, 0, 100), (-40, 18, 20, 102), (-22, 13, 17, 101), (14, 6, 4, 98)], 1), look.skin, 8)
    ears = [blob((side * 76, -10, 0), (9, 27, 17), np.multiply(look.skin, (0.97, 0.9, 0.88))) for side in (-1, 1)]
    return [loft(_SKULL, _face(look), 24), nose, *ears, *_hair(look, random)]
