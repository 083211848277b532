"""Many different training pictures from each labelled one."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.features.dense import cut_out
from poseviewer.voting.bending import bend, bones_of, warp
from poseviewer.voting.hourglass.crop import DIAGONAL, SIDE, crop_layout

_KEPT = 1.5  # diagonals of the box, across and down
# Standard deviations. Twice as much of any of them costs more accuracy than it brings.
_TILT = 12.0  # degrees
_BEND = 5.0  # degrees at each joint
_BONE_STRETCH = 0.025
_STRETCH = 0.05
_ROUGH = 0.06  # of the box's longest side, for each side of the roughest boxes
_GUESSED = 0.04  # the same for a box that is guessed
_MISSED = 0.25
_ALIKE = 0.06  # of the diagonal: how far apart the points of like poses are
_BALANCE = 0.8  # 1 would give every kind of pose the same number of copies


class Portrait(NamedTuple):
    """A labelled person cut out of their frame, or an `empty` part of a frame with a pose that only gives it a box."""

    image: np.ndarray
    xy: np.ndarray  # (L, 2); NaN where there is no label
    outline: np.ndarray  # (L, 2) the labels and guesses for those left out, whose extent is the box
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
    scale, side = diagonal / size, round(_KEPT * diagonal)
    to_crop = np.column_stack([scale * np.eye(2), side / 2 - scale * source.box.centre])
    return source.moved(cut_out(source.image, to_crop, (side, side)), to_crop)


def empty_place(person: Portrait, people: list[Box], random: np.random.Generator) -> Portrait | None:
    """A box of the person's shape that holds nobody, or only a part of someone; None if the frame has no room."""
    part = random.random() < 0.25
    for _ in range(10):
        centre = random.uniform(0.05, 0.95, 2) * person.image.shape[1::-1]
        if part:
            centre = random.choice(person.outline[np.isfinite(person.outline[:, 0])])
        scale = random.uniform(0.25, 0.5) if part else random.uniform(0.35, 1.1)
        moved = person.moved(person.image, np.column_stack([scale * np.eye(2), centre - scale * person.box.centre]))
        if all(moved.box.overlap(box.padded(0.05 * box.longest_side)) < (0.25 if part else 0.03) for box in people):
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
    saturation, contrast = np.exp(random.normal(0, (0.36, 0.27)))
    mix = (saturation * np.eye(3) + (1 - saturation) / 3) * np.exp(random.normal(0, 0.07, (3, 1))) * contrast
    lift = 110 * (1 - contrast) + random.normal(0, 12)
    return cv2.transform(image, np.column_stack([mix, np.full(3, lift)]))


class Variety(NamedTuple):
    """How a skeleton's poses may be changed."""

    mirror: np.ndarray  # the order that swaps left and right, or nothing if poses must not be mirrored
    bones: np.ndarray

    @classmethod
    def of(cls, skeleton: Skeleton, poses: np.ndarray) -> "Variety":
        """Mirroring teaches something false if no twins are named, or only one of a pair is in the poses (N, L, 2)."""
        labelled = np.isfinite(poses[..., 0]).any(0)
        symmetric = skeleton.pairs and (labelled == labelled[skeleton.mirror]).all()
        return cls(skeleton.mirror if symmetric else np.empty(0, int), bones_of(skeleton))


def distort(source: Portrait, variety: Variety, random: np.random.Generator) -> tuple[np.ndarray, Portrait]:
    """A random mirroring, tilt and stretch (2, 2), and the portrait with its points, but not yet its image, changed."""
    angle = np.radians(random.normal(0, _TILT))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    change = turn @ (np.eye(2) + random.normal(0, _STRETCH, (2, 2)))
    order = np.arange(len(source.xy))
    if len(variety.mirror) and random.random() < 0.5:
        change, order = change * (-1, 1), variety.mirror
    return change, Portrait(source.image, source.xy[order] @ change.T, source.outline[order] @ change.T, source.empty)


def vary(
    source: Portrait, variety: Variety, random: np.random.Generator, guessed: bool = False, stray: float = 0.0
) -> tuple[Portrait, Box]:
    """A distorted and bent copy in a rough box, laid out by `crop_layout` of that box.

    A `guessed` box also holds a point that has strayed by about that share of its size.
    """
    change, straight = distort(source, variety, random)
    count = len(variety.bones)
    turns, stretches = random.normal(0, np.radians(_BEND), count), np.exp(random.normal(0, _BONE_STRETCH, count))
    outline = bend(straight.outline, variety.bones, turns, stretches)
    bent = straight._replace(xy=np.where(np.isnan(straight.xy), np.nan, outline), outline=outline)
    # Most boxes are nearly exact, so that an exact one is still made the most of.
    box = roughen(bent.box, _ROUGH * random.random() ** 2, random)
    if guessed:
        # As an estimate's box is: without the landmarks that it missed.
        points = outline[random.random(len(outline)) > _MISSED]
        if stray:
            points = np.concatenate(
                [points, random.normal(0, stray * box.longest_side, (2, 2)) + random.choice(outline, 2)]
            )
        found = Box.around(points)
        box = roughen(found if found and found.longest_side > 0.6 * box.longest_side else box, _GUESSED, random)
    to_crop = crop_layout(box)
    to_image = cv2.invertAffineTransform(np.column_stack([to_crop[:, :2] @ change, to_crop[:, 2]]))
    before, after = (points * to_crop[0, 0] + to_crop[:, 2] for points in (straight.outline, outline))
    crop = warp(source.image, to_image, before, after, variety.bones, (SIDE, SIDE))
    return bent.moved(crop, to_crop), box


def draw_evenly(people: Sequence[Portrait], count: int) -> list[Portrait]:
    """Take `count` portraits, rare poses more often than common ones, so that standing about does not swamp a leap."""
    boxes = [person.box for person in people]
    poses = [(person.outline - box.centre) / np.hypot(*box[2:]) for person, box in zip(people, boxes, strict=True)]
    flat = np.nan_to_num(poses).reshape(len(people), -1).astype(np.float32) / np.sqrt(len(poses[0]))
    some = flat[:: -(-len(flat) // 500)]
    squares = (flat**2).sum(1)[:, None] + (some**2).sum(1) - 2 * flat @ some.T
    shares = np.cumsum(np.maximum(np.exp(-squares / (2 * _ALIKE**2)).sum(1), 1) ** -_BALANCE, dtype=float)
    return [people[i] for i in np.searchsorted(shares, (np.arange(count) + 0.5) * shares[-1] / count)]
