"""A Hough forest: trees whose leaves remember where the landmarks lay, and vote for the same offsets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from poseviewer.features.dense import CELL
from poseviewer.support.archive import Tree
from poseviewer.support.kernels import kernel
from poseviewer.voting.forest.trees import check_trees, find_leaves, grow_tree, join_trees

MISSING = -128  # in place of an offset
FAR = 127
# Pixels of the crop. A patch counts for a landmark by a Gaussian of its distance, with this deviation.
NEAR = 9.0
_NEARNESS = np.exp(-0.5 * (np.arange(-128, 128) / NEAR) ** 2).astype(np.float32)
_LEAST_WEIGHT = 10  # of 255; lighter votes change no map, and leaving them out makes voting several times faster
_FAR_CHANCE = 0.15  # of a patch far from all landmarks being learned from, against 1 for one on a landmark
_DIRECTION_GAIN = 0.7
_MIN_VARIANCE = 1500.0  # of the targets, below which a small node is not worth splitting


@dataclass(frozen=True, eq=False)
class HoughForest:
    nodes: np.ndarray  # see `trees`
    roots: np.ndarray  # (trees,) int32
    offset: np.ndarray  # (leaves, L, 2) int8, crop pixels from the patch to the landmark
    weight: np.ndarray  # (leaves, L) uint8: how near the landmark usually was; 0 where it was never labelled
    spread: np.ndarray  # (leaves, L) uint8, crop pixels: the offsets' deviation along each axis
    place: np.ndarray  # (leaves, 3) int8, crop pixels: the patches' mean offset from the box's centre, and deviation

    @classmethod
    def of_one_tree(
        cls,
        descriptors: np.ndarray,
        targets: np.ndarray,
        offsets: np.ndarray,
        places: np.ndarray,
        min_leaf: int,
        favoured: int,
        random: np.random.Generator,
    ) -> "HoughForest":
        """Learn from patches with targets from `fill_targets`, offsets (N, L, 2) int8 and places (N, 2) int8."""
        nodes, leaf = grow_tree(descriptors, targets, min_leaf, _MIN_VARIANCE * min_leaf, random, favoured)
        leaves = (len(nodes) + 1) // 2
        sums = np.zeros((leaves, offsets.shape[1], 5), np.float32)
        _add_up(leaf, offsets, sums)
        mass = np.maximum(sums[..., 1], 1e-12)
        offset = sums[..., 2:4] / mass[..., None]
        spread = np.sqrt(np.maximum(sums[..., 4] / mass - (offset**2).sum(-1), 0) / 2)
        weight = np.ceil(254 * sums[..., 1] / np.maximum(sums[..., 0], 1))
        x, y = places.T.astype(float)
        count = np.bincount(leaf, minlength=leaves)
        mean_x, mean_y, square = (np.bincount(leaf, values, leaves) / count for values in (x, y, x * x + y * y))
        place = np.stack([mean_x, mean_y, np.sqrt(np.maximum(square - mean_x**2 - mean_y**2, 0) / 2)], 1)
        return cls(
            nodes,
            np.zeros(1, np.int32),
            np.rint(offset).astype(np.int8),
            weight.astype(np.uint8),
            np.rint(spread).astype(np.uint8),
            np.rint(place).astype(np.int8),
        )

    @classmethod
    def join(cls, trees: Sequence["HoughForest"]) -> "HoughForest":
        tables = (np.concatenate([getattr(tree, name) for tree in trees]) for name in _LEAF_TABLES)
        return cls(*join_trees([tree.nodes for tree in trees]), *tables)

    def leaves(self, descriptors: np.ndarray) -> np.ndarray:
        return find_leaves(self.nodes, self.roots, descriptors)

    def tally(self, leaves: np.ndarray, xy: np.ndarray, scale: float, shape: tuple[int, int]) -> np.ndarray:
        """The weighted votes (rows, columns, L) of patches at xy (N, 2) on a grid with `scale` cells to a crop pixel.

        The votes for a landmark that every tree is sure of add up to about 1.
        """
        counts = np.zeros((*shape, self.weight.shape[1]), np.float32)
        unit = CELL**2 / (255 * 2 * np.pi * NEAR**2 * leaves.shape[1])
        _tally(leaves, xy.astype(np.float32), *self._ballots, np.float32(scale), np.float32(unit), counts)
        return counts

    @staticmethod
    def counts(weight: np.ndarray) -> np.ndarray:
        """Which weighted votes are heavy enough to be cast."""
        return weight >= _LEAST_WEIGHT

    @cached_property
    def _ballots(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each leaf's votes start, and the votes (V, 4) int16: landmark, offset and weight."""
        heavy = self.counts(self.weight)
        start = np.concatenate([[0], heavy.sum(1).cumsum()]).astype(np.int32)
        return start, np.column_stack([np.nonzero(heavy)[1], self.offset[heavy], self.weight[heavy]]).astype(np.int16)

    def to_tree(self) -> Tree:
        return {name: getattr(self, name) for name in ("nodes", "roots", *_LEAF_TABLES)}

    @classmethod
    def from_tree(cls, tree: Tree, features: int, landmarks: int) -> "HoughForest":
        forest = cls(**tree)
        leaves = len(forest.weight)
        shapes = [getattr(forest, name).shape for name in _LEAF_TABLES]
        if shapes != [(leaves, landmarks, 2), (leaves, landmarks), (leaves, landmarks), (leaves, 3)]:
            raise ValueError("its leaves are malformed")
        check_trees(forest.nodes, forest.roots, features, leaves)
        return forest


_LEAF_TABLES = ("offset", "weight", "spread", "place")


def choose_patches(
    patches: np.ndarray, xy: np.ndarray, guesses: np.ndarray, random: np.random.Generator, offsets: np.ndarray
) -> np.ndarray:
    """Draw K of the patches (N, 2), and fill in their offsets (K, L, 2) int8 to the landmarks xy (L, 2).

    Most are near a landmark or one of an earlier stage's guesses (G, 2), whose mistakes the next must learn to see.
    """
    waits = random.standard_exponential(len(patches), np.float32)
    _favour_near(patches, np.concatenate([xy, guesses]), waits)
    chosen = np.argpartition(waits, len(offsets) - 1)[: len(offsets)]
    pack_offsets(patches[chosen], xy, offsets)
    return chosen


@kernel
def _favour_near(patches: np.ndarray, xy: np.ndarray, waits: np.ndarray) -> None:
    """Divide waits (N,) by each patch's chance of being drawn; the shortest are then a weighted sample."""
    for n in range(len(patches)):
        least = np.float32(1e9)
        for landmark in range(len(xy)):
            square = (xy[landmark, 0] - patches[n, 0]) ** 2 + (xy[landmark, 1] - patches[n, 1]) ** 2
            least = square if square < least else least
        waits[n] /= _FAR_CHANCE + np.exp(-0.5 * least / NEAR**2)


@kernel
def pack_offsets(patches: np.ndarray, xy: np.ndarray, offsets: np.ndarray) -> None:
    """Fill offsets (N, L, 2) int8 with the way from patches (N, 2) to landmarks xy (L, 2), or `MISSING`."""
    for n in range(len(patches)):
        for landmark in range(len(xy)):
            for axis in range(2):
                way = xy[landmark, axis] - patches[n, axis]
                offsets[n, landmark, axis] = MISSING if np.isnan(way) else np.int32(np.rint(min(max(way, -FAR), FAR)))


def target_count(landmarks: int) -> int:
    """Three for each landmark, rounded up to whole vector registers."""
    return (3 * landmarks + 15) // 16 * 16


@kernel
def fill_targets(offsets: np.ndarray, targets: np.ndarray) -> None:
    """From offsets (N, L, 2) fill targets (N, 3 L or more) int8: how near each landmark is, and which way."""
    landmarks = offsets.shape[1]
    for n in range(len(offsets)):
        for landmark in range(landmarks):
            dx, dy = offsets[n, landmark, 0], offsets[n, landmark, 1]
            near = 100 * _NEARNESS[dx + 128] * _NEARNESS[dy + 128]
            targets[n, 3 * landmark] = np.int32(near)
            targets[n, 3 * landmark + 1] = np.int32(near * dx * _DIRECTION_GAIN / NEAR)
            targets[n, 3 * landmark + 2] = np.int32(near * dy * _DIRECTION_GAIN / NEAR)


@kernel
def _add_up(leaf: np.ndarray, offsets: np.ndarray, sums: np.ndarray) -> None:
    """Add to sums (leaves, L, 5): labelled patches, their nearness, and by that their x, y and squared offset."""
    for n in range(len(leaf)):
        own = sums[leaf[n]]
        for landmark in range(offsets.shape[1]):
            dx, dy = np.int32(offsets[n, landmark, 0]), np.int32(offsets[n, landmark, 1])
            if dx != MISSING:
                # The floor gives a far landmark its plain mean offset.
                near = max(_NEARNESS[np.uint8(dx + 128)], 1e-9) * max(_NEARNESS[np.uint8(dy + 128)], 1e-9) + 1e-4
                own[landmark, 0] += 1
                own[landmark, 1] += near
                own[landmark, 2] += near * dx
                own[landmark, 3] += near * dy
                own[landmark, 4] += near * (dx * dx + dy * dy)


@kernel
def _tally(
    leaves: np.ndarray,
    xy: np.ndarray,
    start: np.ndarray,
    votes: np.ndarray,
    scale: np.float32,
    unit: np.float32,
    counts: np.ndarray,
) -> None:
    """Share each vote of the leaves (N, trees), cast from xy (N, 2), among four cells of counts (rows, columns, L)."""
    one = np.uint64(1)
    for n in range(len(leaves)):
        for tree in range(leaves.shape[1]):
            leaf = leaves[n, tree]
            for vote in range(np.uint32(start[leaf]), np.uint32(start[leaf + 1])):
                x = xy[n, 0] + scale * np.float32(votes[vote, 1])
                y = xy[n, 1] + scale * np.float32(votes[vote, 2])
                if 0 <= x < counts.shape[1] - 1 and 0 <= y < counts.shape[0] - 1:
                    column, row, landmark = np.uint64(np.int32(x)), np.uint64(np.int32(y)), np.uint16(votes[vote, 0])
                    weight = unit * np.float32(votes[vote, 3])
                    right, lower = x - np.float32(np.int32(x)), weight * (y - np.float32(np.int32(y)))
                    upper = weight - lower
                    counts[row, column, landmark] += upper - upper * right
                    counts[row, column + one, landmark] += upper * right
                    counts[row + one, column, landmark] += lower - lower * right
                    counts[row + one, column + one, landmark] += lower * right
