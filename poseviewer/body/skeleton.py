"""Skeletons as data, and the two that are built in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from poseviewer.support.errors import InputError


class Side(IntEnum):
    """The person's own left and right."""

    MIDDLE = 0
    LEFT = 1
    RIGHT = 2


@dataclass(frozen=True)
class Skeleton:
    """Landmark names, the limbs between them and the (left, right) pairs, the last two as indices."""

    name: str
    landmarks: tuple[str, ...]
    limbs: tuple[tuple[int, int], ...] = ()
    pairs: tuple[tuple[int, int], ...] = ()

    def __post_init__(self) -> None:
        if not self.landmarks:
            raise InputError("a skeleton needs at least one landmark")
        if len(set(self.landmarks)) < len(self.landmarks):
            raise InputError("a skeleton's landmarks need different names")
        if any(a == b or not (0 <= a < len(self) and 0 <= b < len(self)) for a, b in self.limbs + self.pairs):
            raise InputError("each limb and left/right pair must join two different landmarks of the skeleton")
        if len({index for pair in self.pairs for index in pair}) < 2 * len(self.pairs):
            raise InputError("a landmark can be in only one left/right pair")

    @classmethod
    def from_names(
        cls,
        name: str,
        landmarks: Sequence[str],
        limbs: Iterable[Sequence[str]] = (),
        pairs: Iterable[Sequence[str]] | None = None,
    ) -> "Skeleton":
        """Without `pairs`, names that differ only by "left" and "right" are paired."""
        index = {landmark: i for i, landmark in enumerate(landmarks)}
        if pairs is None:
            lower = {landmark.lower(): landmark for landmark in landmarks}
            twins = ((key, key.replace("left", "right")) for key in lower if "left" in key)
            pairs = [(lower[left], lower[right]) for left, right in twins if right in lower]
        try:
            joined, paired = (tuple((index[a], index[b]) for a, b in links) for links in (limbs, pairs))
        except KeyError as error:
            raise InputError(f"the skeleton has no landmark {error}") from None
        return cls(name, tuple(landmarks), joined, paired)

    def __len__(self) -> int:
        return len(self.landmarks)

    def index(self, landmark: str) -> int:
        return self.landmarks.index(landmark)

    @cached_property
    def mirror(self) -> np.ndarray:
        """The order of landmarks that swaps left and right."""
        order = np.arange(len(self))
        for left, right in self.pairs:
            order[[left, right]] = right, left
        return order

    @cached_property
    def sides(self) -> tuple[Side, ...]:
        side = {left: Side.LEFT for left, _ in self.pairs} | {right: Side.RIGHT for _, right in self.pairs}
        return tuple(side.get(index, Side.MIDDLE) for index in range(len(self)))

    def limb_side(self, limb: tuple[int, int]) -> Side:
        """A limb from the middle outwards takes the outer side; one that joins left to right has none."""
        sides = {self.sides[index] for index in limb} - {Side.MIDDLE}
        return sides.pop() if len(sides) == 1 else Side.MIDDLE

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "landmarks": self.landmarks, "limbs": self.limbs, "pairs": self.pairs}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Skeleton":
        limbs, pairs = (tuple((int(a), int(b)) for a, b in data[key]) for key in ("limbs", "pairs"))
        return cls(data["name"], tuple(data["landmarks"]), limbs, pairs)


class Joint(IntEnum):
    """The landmarks of `BODY`. The hand is the wrist and the foot is the ankle."""

    HEAD = 0
    UPPER_SPINE = 1
    LOWER_SPINE = 2
    RIGHT_SHOULDER = 3
    RIGHT_ELBOW = 4
    RIGHT_HAND = 5
    LEFT_SHOULDER = 6
    LEFT_ELBOW = 7
    LEFT_HAND = 8
    RIGHT_HIP = 9
    RIGHT_KNEE = 10
    RIGHT_FOOT = 11
    LEFT_HIP = 12
    LEFT_KNEE = 13
    LEFT_FOOT = 14


ROOT = int(Joint.LOWER_SPINE)
DEFAULT_HEIGHT_MM = 1695.0

# Limbs run from parent to child, and a parent is always reached before its children.
BODY = Skeleton(
    "Body (15)",
    tuple(joint.name.lower() for joint in Joint),
    ((2, 1), (1, 0), (1, 3), (3, 4), (4, 5), (1, 6), (6, 7), (7, 8),
     (2, 9), (9, 10), (10, 11), (2, 12), (12, 13), (13, 14)),
    ((6, 3), (7, 4), (8, 5), (12, 9), (13, 10), (14, 11)),
)  # fmt: skip

_SIDES = ("left", "right")
_COCO_PARTS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_COCO_CHAINS = (
    ("eye", "ear"), ("shoulder", "elbow"), ("elbow", "wrist"), ("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle"),
)  # fmt: skip

COCO17 = Skeleton.from_names(
    "COCO (17)",
    ["nose", *(f"{side}_{part}" for part in _COCO_PARTS for side in _SIDES)],
    [
        *(("nose", f"{side}_eye") for side in _SIDES),
        *((f"left_{part}", f"right_{part}") for part in ("shoulder", "hip")),
        *((f"{side}_{a}", f"{side}_{b}") for a, b in _COCO_CHAINS for side in _SIDES),
    ],
)

PRESETS = (BODY, COCO17)
