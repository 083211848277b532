"""A clothed figure: modelled once standing, then bent into any pose."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from poseviewer.body.skeleton import Joint
from poseviewer.synthetic.head import head_patches
from poseviewer.synthetic.looks import Look
from poseviewer.synthetic.meshes import Mesh, Patch, blob, loft, rounded, turn_about
from poseviewer.synthetic.rig import ANKLE_HEIGHT, ARMS, LEGS, REST, Bone, bone_transforms, first_bone, skin_weights
from poseviewer.synthetic.textures import fabric, filled, paint_ellipse

MODELLED_HEIGHT = 1725.0

# Rows of (y, half width, half depth, shift forward), with y from the limb's first landmark.
_ARM = rounded(
    [(-535, 20, 25, 0), (-500, 21, 26, 0), (-370, 38, 41, 0), (-290, 34, 36, 0), (-170, 45, 50, 0), (-30, 54, 57, 0),
     (22, 38, 46, 0), (32, 0, 0, 0)]
)  # fmt: skip
_LEG = rounded(
    [(-850, 29, 34, 0), (-760, 29, 33, 0), (-560, 56, 62, -10), (-430, 47, 50, 0), (-370, 55, 59, 3), (-160, 82, 88, 4),
     (0, 80, 92, -2), (60, 52, 64, 0), (70, 0, 0, 0)]
)  # fmt: skip
# (first landmark, second landmark, radius) of the capsules that cast the shadow. They lie within the skin.
_SHADOW = np.array(
    [(0, 0, 72), (3, 9, 72), (6, 12, 72), (1, 2, 60), (3, 4, 38), (4, 5, 26), (6, 7, 38), (7, 8, 26),
     (9, 10, 56), (10, 11, 38), (12, 13, 56), (13, 14, 38)]
)  # fmt: skip
_SOLE = np.array([(0, -42, -30), (0, -46, 140)])

# A patch, and the fractional bone number of its vertices.
Part = tuple[Patch, ArrayLike]


def _shirt_front(look: Look, random: Generator) -> np.ndarray:
    image = fabric(random, look.pattern, look.shirt, look.accent, 560)
    if look.pattern == "print":
        paint_ellipse(image, (0.5, 0.38), (0.075, 0.135), look.accent)
        paint_ellipse(image, (0.5, 0.38), (0.055, 0.1), look.shirt)
        paint_ellipse(image, (0.5, 0.38), (0.032, 0.058), look.accent)
        image[56:58, 40:56] = image[61:63, 43:53] = look.accent
    elif look.pattern == "plaid":
        image[:, 47:49] *= 0.7
        image[14::14, 47:49] = 235
    paint_ellipse(image, (0.5, 0), (0.16, 0.115), np.multiply(look.shirt, 0.72))
    paint_ellipse(image, (0.5, 0), (0.135, 0.09), look.skin)
    image[-3:] *= 0.85
    return image


def _trunk(look: Look, random: Generator) -> Iterator[Part]:
    curves, belly = look.curves, 90 * max(look.girth - 1, 0)
    hips, waist, chest = 172 + 10 * curves, 160 - 26 * curves + belly / 2, 176 - 22 * curves
    girth = np.array([1, look.girth**0.7, look.girth, 1])
    hem = 20 - 25 * look.looseness
    shirt = girth * rounded(
        [(hem, hips + 10, 124, -3), (60, hips + 4, 120, 0), (180, waist, 106 + belly / 2, 6 + belly / 2),
         (340, chest, 120 + 8 * curves, 10 + 12 * curves), (440, chest + 6, 104, 4), (490, 226 / girth[1], 74, -4),
         (524, 112, 62, -6), (552, 52, 52, -4)]
    )  # fmt: skip
    seat = girth * rounded([(-108, 0, 0, -14), (-100, 110, 64, -14), (-30, hips, 112, -16), (70, hips - 16, 100, -2)])
    neck = np.array([(500, 60, 56, -4), (560, 48, 50, -2), (600, 46, 50, 2), (670, 50, 54, 4)])
    for patch in (
        loft(shirt, _shirt_front(look, random), 24, 0.18),
        loft(seat, fabric(random, "plain", look.trousers, look.trousers, 180), 20, 0.15),
        loft(neck, np.multiply(look.skin, 0.94), 12),
    ):
        yield patch, np.interp(patch.vertices[:, 1], (40, 400, 552, 650), (0, 1, 1, 2))
    for patch in head_patches(look, random):
        yield patch.moved(REST[Joint.HEAD]), Bone.HEAD


def _limb(look: Look, limb: Joint, cloth: np.ndarray, covered: float) -> Iterator[Part]:
    """Skin from the end of the limb up to the cloth, and the cloth from there."""
    top, middle, end = REST[limb : limb + 3, 1] - REST[limb, 1]
    bare = (_ARM if limb in ARMS else _LEG) * (1, look.girth, look.girth, 1)
    if limb in ARMS:
        bare[:, 1:3] *= 1 - 0.12 * look.curves
    hem = top + covered * end
    heights = np.union1d(bare[:, 0], [hem, middle - 60, middle, middle + 60])
    bare = np.column_stack([heights, *(np.interp(heights, bare[:, 0], column) for column in bare.T[1:])])
    dressed = bare[heights >= hem]
    # Cloth hangs from the thick parts instead of following the thin ones.
    hanging = np.interp(dressed[:, 0], (end, middle, top), (32, 40, 0) if limb in ARMS else (46, 62, 0))[:, None]
    dressed[:, 1:3] += np.maximum(hanging * look.girth - dressed[:, 1:3], 0) * min(look.looseness, 1)
    dressed[:-1, 1:3] += 2 + 4 * look.looseness * np.clip(-dressed[:-1, :1] / 200, 0, 1)
    cloth = cloth.copy()
    cloth[-3:] *= 0.82
    for patch in (loft(bare[heights <= hem + 70], look.skin, 12), loft(dressed, cloth, 14)):
        bones = np.interp(patch.vertices[:, 1], (middle - 60, middle, middle + 60), (2, 1, 0))
        yield patch.moved(REST[limb]), first_bone(limb) + bones


def _hand(look: Look, side: int) -> list[Patch]:
    palm = rounded([(-112, 0, 0, 0), (-108, 12, 38, 0), (-55, 19, 45, 2), (-10, 18, 27, 0), (15, 18, 23, 0)], 1)
    curl = turn_about(2, -side * 0.4)
    fingers = [
        blob((0, -30, z), (10, length, 11), look.skin, 0.3, 6).moved((0, -92, 0), curl)
        for z, length in ((-29, 38), (-10, 48), (10, 52), (29, 47))
    ]
    thumb = blob((0, -36, 0), (12, 44, 13), look.skin, 0.2, 6).moved((-side * 8, -32, 24), turn_about(0, -0.6))
    return [loft(palm, look.skin, 10), thumb, *fingers]


def _shoe(look: Look) -> Patch:
    floor = -ANKLE_HEIGHT
    profile = [(floor, 0, 0, 56), (floor, 46, 130, 56), (floor + 22, 49, 134, 57), (floor + 50, 45, 126, 52),
               (floor + 66, 40, 78, 12), (floor + 98, 37, 50, -4)]  # fmt: skip
    leather = filled((32, 32), look.shoes)
    if look.shoes != look.skin:
        leather[25:] = (232, 228, 220) if look.seed % 3 else (50, 44, 40)
        leather[2:14:3, 14:18] = 225
    return loft(rounded(profile, 1), leather, 16, 0.2)


def _parts(look: Look) -> Iterator[Part]:
    random = np.random.default_rng(look.seed)
    yield from _trunk(look, random)
    for side, arm, leg in zip((-1, 1), ARMS, LEGS, strict=True):
        sleeve = fabric(random, look.pattern, look.shirt, look.accent, 50 + 520 * look.sleeves)
        if not look.sleeves:
            sleeve[:] = look.skin
        pattern = "panels" if look.pattern == "panels" else "plain"
        trouser_leg = fabric(random, pattern, look.trousers, look.accent, 70 + 830 * look.trouser_length)
        yield from _limb(look, arm, sleeve, max(look.sleeves, 0.05))
        yield from _limb(look, leg, trouser_leg, look.trouser_length)
        yield from ((patch.moved(REST[arm + 2]), first_bone(arm) + 3) for patch in _hand(look, side))
        yield _shoe(look).moved(REST[leg + 2], turn_about(1, side * 0.1)), first_bone(leg) + 3


class Figure:
    def __init__(self, look: Look) -> None:
        self.look = look
        self.scale = look.height / MODELLED_HEIGHT
        parts = list(_parts(look))
        self._standing = Mesh.of([patch for patch, _ in parts])
        self._weights = skin_weights(np.concatenate([np.full(len(patch.vertices), bones) for patch, bones in parts]))

    def posed(self, joints: np.ndarray) -> tuple[Mesh, np.ndarray]:
        """The figure around the landmarks (15, 3), and the capsules (two ends and a radius) that cast its shadow."""
        bones = bone_transforms(joints, self.scale)
        moves = (self._weights @ bones.reshape(-1, 12)).reshape(-1, 3, 4)
        vertices = np.einsum("vij,vj->vi", moves[..., :3], self._standing.vertices) + moves[..., 3]
        normals = np.einsum("vij,vj->vi", moves[..., :3], self._standing.normals)
        return replace(self._standing, vertices=vertices, normals=normals), self._capsules(joints, bones)

    def _capsules(self, joints: np.ndarray, bones: np.ndarray) -> np.ndarray:
        inset = joints.copy()
        inset[[*ARMS, *LEGS]] += 0.15 * (joints[1:3].mean(0) - joints[[*ARMS, *LEGS]])
        radii = _SHADOW[:, 2] * self.scale * min(self.look.girth, 1.1)
        capsules = [np.column_stack([inset[_SHADOW[:, 0]], inset[_SHADOW[:, 1]], radii])]
        for leg in LEGS:
            foot = bones[first_bone(leg) + 3]
            capsules.append(np.append((REST[leg + 2] + _SOLE) @ foot[:, :3].T + foot[:, 3], 32 * self.scale))
        return np.vstack(capsules)
