"""Many different training pictures from each labelled one."""

from typing import NamedTuple

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.features.dense import cut_out
from poseviewer.voting.forest.view import DIAGONAL, crop_layout

_KEPT_AROUND = 0.3  # of the box's diagonal
TILT = 12.0
ROUGH = 0.06


class Portrait(NamedTuple):
    """A labelled person cut out of their frame, or an `empty` part of a frame with a pose that only gives it a box."""

    image: np.ndarray
    xy: np.ndarray  # (L, 2); NaN where there is no label
    outline: np.ndarray  # (K, 2) the points whose extent is the box: the labels, and guesses for those left out
    empty: bool = False

    @property
    def box(self) -> Box:
        box = Box.around(self.outline)
        assert box
        return box

    def moved(self, image: np.ndarray, change: np.ndarray) -> "Portrait":
        """The same person in another image, which the affine map (2, 3) leads to."""
        xy, outline = (points @ change[:, :2].T + change[:, 2] for points in (self.xy, self.outline))
        return Portrait(image, xy, outline, self.empty)


def portrait(source: Portrait, diagonal: float = 1.1 * DIAGONAL) -> Portrait:
    """The part of the picture around the box, scaled to give the box that diagonal."""
    size = float(np.hypot(*source.box[2:]))
    scale, region = diagonal / size, source.box.padded(_KEPT_AROUND * size)
    to_crop = np.array([[scale, 0, -scale * region.x], [0, scale, -scale * region.y]])
    crop = cut_out(source.image, to_crop, (round(scale * region.width), round(scale * region.height)))
    return source.moved(crop, to_crop)


def empty_place(person: Portrait, people: list[Box], random: np.random.Generator) -> Portrait | None:
    """A box like the person's somewhere in their frame where none of the people is, if there is room for one."""
    for _ in range(10):
        centre = random.uniform(0.1, 0.9, 2) * person.image.shape[1::-1]
        scale = random.uniform(0.5, 1.2)
        moved = person.moved(person.image, np.column_stack([scale * np.eye(2), centre - scale * person.box.centre]))
        if all(moved.box.overlap(box.padded(0.05 * box.longest_side)) < 0.03 for box in people):
            return moved._replace(empty=True)
    return None


def roughen(box: Box, roughness: float, random: np.random.Generator) -> Box:
    """Move each side by about `roughness` of the longest."""
    left, top, right, bottom = random.normal(0, roughness * box.longest_side, 4).tolist()
    least = 0.1 * box.longest_side
    width, height = max(box.width + right - left, least), max(box.height + bottom - top, least)
    x, y = (box.centre + np.array([left + right - width, top + bottom - height]) / 2).tolist()
    return Box(x, y, width, height)


def recolour(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Another exposure, white balance, contrast and saturation."""
    saturation, contrast = np.exp(random.normal(0, (0.2, 0.15)))
    mix = (saturation * np.eye(3) + (1 - saturation) / 3) * np.exp(random.normal(0, 0.04, (3, 1))) * contrast
    lift = 110 * (1 - contrast) + random.normal(0, 12)
    return cv2.transform(image, np.column_stack([mix, np.full(3, lift)]))


def distort(source: Portrait, mirror: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, Portrait]:
    """A random mirroring, tilt and stretch (2, 2), and the portrait with its points, but not yet its image, changed."""
    angle = np.radians(random.normal(0, TILT))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    change = turn @ (np.eye(2) + random.normal(0, 0.05, (2, 2)))
    xy = source.xy
    if len(mirror) and random.random() < 0.5:
        change, xy = change * (-1, 1), xy[mirror]
    return change, Portrait(source.image, xy @ change.T, source.outline @ change.T, source.empty)


def vary(source: Portrait, mirror: np.ndarray, random: np.random.Generator) -> tuple[Portrait, Box]:
    """A distorted and recoloured copy in a rough box, laid out by `crop_layout` of that box."""
    change, distorted = distort(source, mirror, random)
    # Most boxes are nearly exact, so that an exact one is still made the most of.
    box = roughen(distorted.box, ROUGH * random.random() ** 2, random)
    to_crop, size = crop_layout(box)
    crop = cut_out(source.image, np.column_stack([to_crop[:, :2] @ change, to_crop[:, 2]]), size)
    return distorted.moved(recolour(crop, random), to_crop), box


def usable_mirror(skeleton: Skeleton, poses: np.ndarray) -> np.ndarray:
    """The skeleton's mirror order, or an empty one where mirroring the poses (N, L, 2) would teach something false.

    That is so when only one of a pair was ever labelled, or when nothing says which landmarks are twins.
    """
    labelled = np.isfinite(poses[..., 0]).any(0)
    return skeleton.mirror if skeleton.pairs and (labelled == labelled[skeleton.mirror]).all() else np.empty(0, int)
