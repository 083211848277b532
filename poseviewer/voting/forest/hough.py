"""A Hough forest: trees whose leaves remember where the landmarks lay, and vote for the same offsets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from poseviewer.support.archive import Tree
from poseviewer.support.kernels import kernel
from poseviewer.voting.forest.trees import check_trees, find_leaves, grow_tree, join_trees

MISSING = -128  # in place of an offset
FAR = 127
# Pixels of the crop. A patch counts for a landmark by a Gaussian of its distance, with this deviation.
NEAR = 9.0
_NEARNESS = np.exp(-0.5 * (np.arange(-128, 128) / NEAR) ** 2).astype(np.float32)
_FAR_CHANCE = 0.15  # of a patch far from all landmarks being learned from, against 1 for one on a landmark
_DIRECTION_GAIN = 0.7
_MIN_LEAF = 14
_MIN_VARIANCE = 1500.0  # of the targets, below which a small node is not worth splitting


@dataclass(frozen=True, eq=False)
class HoughForest:
    nodes: np.ndarray  # see `trees`
    roots: np.ndarray  # (trees,) int32
    offset: np.ndarray  # (leaves, L, 2) int8, crop pixels from the patch to the landmark
    labelled: np.ndarray  # (leaves, L) bool: whether any of the leaf's patches had the landmark
    spread: np.ndarray  # (leaves, L) uint8, crop pixels: the offsets' deviation along each axis
    place: np.ndarray  # (leaves, 3) int8, crop pixels: the patches' mean offset from the box's centre, and deviation

    @classmethod
    def of_one_tree(
        cls,
        descriptors: np.ndarray,
        offsets: np.ndarray,
        places: np.ndarray,
        random: np.random.Generator,
    ) -> "HoughForest":
        """Learn from patches with offsets (N, L, 2) int8 to the landmarks, at places (N, 2) about the box's centre."""
        targets = np.zeros((len(offsets), target_count(offsets.shape[1])), np.int8)
        fill_targets(offsets, targets)
        nodes, leaf = grow_tree(descriptors, targets, _MIN_LEAF, _MIN_VARIANCE * _MIN_LEAF, random)
        leaves = (len(nodes) + 1) // 2
        sums = np.zeros((leaves, offsets.shape[1], 5), np.float32)
        _add_up(leaf, offsets, sums)
        mass = np.maximum(sums[..., 1], 1e-12)
        offset = sums[..., 2:4] / mass[..., None]
        spread = np.sqrt(np.maximum(sums[..., 4] / mass - (offset**2).sum(-1), 0) / 2)
        x, y = places.T.astype(float)
        count = np.bincount(leaf, minlength=leaves)
        mean_x, mean_y, square = (np.bincount(leaf, values, leaves) / count for values in (x, y, x * x + y * y))
        place = np.stack([mean_x, mean_y, np.sqrt(np.maximum(square - mean_x**2 - mean_y**2, 0) / 2)], 1)
        return cls(
            nodes,
            np.zeros(1, np.int32),
            np.rint(offset).astype(np.int8),
            sums[..., 0] > 0,
            np.rint(spread).astype(np.uint8),
            np.rint(place).astype(np.int8),
        )

    @classmethod
    def join(cls, trees: Sequence["HoughForest"]) -> "HoughForest":
        tables = (np.concatenate([getattr(tree, name) for tree in trees]) for name in _LEAF_TABLES)
        return cls(*join_trees([tree.nodes for tree in trees]), *tables)

    def leaves(self, descriptors: np.ndarray) -> np.ndarray:
        return find_leaves(self.nodes, self.roots, descriptors)

    def to_tree(self) -> Tree:
        return {name: getattr(self, name) for name in ("nodes", "roots", *_LEAF_TABLES)}

    @classmethod
    def from_tree(cls, tree: Tree, features: int, landmarks: int) -> "HoughForest":
        forest = cls(**tree)
        leaves = len(forest.labelled)
        shapes = [getattr(forest, name).shape for name in _LEAF_TABLES]
        if shapes != [(leaves, landmarks, 2), (leaves, landmarks), (leaves, landmarks), (leaves, 3)]:
            raise ValueError("its leaves are malformed")
        check_trees(forest.nodes, forest.roots, features, leaves)
        return forest


_LEAF_TABLES = ("offset", "labelled", "spread", "place")


def choose_patches(
    patches: np.ndarray, xy: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Some rows of the patches (N, 2), most of them near the landmarks xy (L, 2), and their offsets (K, L, 2) int8."""
    waits = random.standard_exponential(len(patches), np.float32)
    _favour_near(patches, xy, waits)
    chosen = np.argsort(waits)[:count]
    offsets = np.empty((len(chosen), len(xy), 2), np.int8)
    pack_offsets(patches[chosen], xy, offsets)
    return chosen, offsets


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
