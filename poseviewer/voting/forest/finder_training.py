"""Training the forest that finds people, on patches of people and of the scenes around them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.features.dense import CELL, REACH, cut_out
from poseviewer.support.parallel import parallel_map
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.augmentation import Portrait, Variety, distort, draw_evenly, recolour
from poseviewer.voting.forest.finder import DIAGONAL, STEP, PersonFinder, describe_all
from poseviewer.voting.forest.trees import find_leaves, grow_tree, join_trees

_SCENE_SIDE = 400  # pixels along the shorter side
_SMALLEST = 0.25
_ON_PERSON = 0.09  # of the diagonal: how far from a landmark a patch still shows the person
_COPIES = 1200
_PATCHES = 30  # from each copy of a person
_SCENE_CROP = 160
_ROUNDS = (2, 2, 4)  # trees; each round after the first looks hardest at the scenery that fooled those before
_MIN_LEAF = 10


class Scene(NamedTuple):
    """A whole frame, made small, and the boxes of all who are labelled in it."""

    image: np.ndarray
    people: list[Box]


def scene_of(image: np.ndarray, people: Sequence[Box]) -> Scene:
    scale = min(_SCENE_SIDE / min(image.shape[:2]), 3 * _SCENE_SIDE / max(image.shape[:2]), 1)
    size = (max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1))
    small = cut_out(image, np.array([[scale, 0, 0], [0, scale, 0]]), size)
    return Scene(small, [Box(*(scale * side for side in box)) for box in people])


def train_finder(
    people: Sequence[Portrait], scenes: Sequence[Scene], variety: Variety, seed: int, progress: Progress = SILENT
) -> PersonFinder:
    copies = min(_COPIES // 3 + 4 * len(people), _COPIES)
    shares = [np.hypot(*box[2:]) / min(scene.image.shape[:2]) for scene in scenes for box in scene.people]
    smallest = float(np.clip(0.6 * np.percentile(shares, 5), 0.05, _SMALLEST))
    progress.update(0, "Learning to find people")
    chosen = draw_evenly(people, copies)
    parts = parallel_map(
        lambda k: _person_patches(chosen[k], variety, np.random.default_rng((seed, k, 3))), range(copies)
    )
    descriptors, votes = (np.concatenate(tables) for tables in zip(*parts, strict=True))
    trees: list[np.ndarray] = []
    tables: list[np.ndarray] = []
    crops = copies // 4
    for turn, count in enumerate(_ROUNDS):
        progress.update(0.25 * (turn + 1))
        so_far = PersonFinder(*join_trees(trees), np.concatenate(tables), smallest) if trees else None
        jobs = [(scenes[k * len(scenes) // crops], smallest, so_far, (seed, k, turn, 4)) for k in range(crops)]
        descriptors = np.concatenate([descriptors, *parallel_map(lambda job: _scenery(*job), jobs)])
        votes = np.concatenate([votes, np.zeros((len(descriptors) - len(votes), 5))])
        grown = _grow_trees(descriptors, votes, [(seed, turn, tree, 5) for tree in range(count)])
        trees += [nodes for nodes, _ in grown]
        tables += [table for _, table in grown]
    return PersonFinder(*join_trees(trees), np.concatenate(tables), smallest)


def _person_patches(source: Portrait, variety: Variety, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors on a varied copy of the person, and the votes (N, 5) that they should cast."""
    change, distorted = distort(source, variety, random)
    xy, box = distorted.outline, distorted.box
    # Seen from much too close a person is no person, or every limb would be found as one.
    too_close = random.random() < 0.15
    diagonal = DIAGONAL * STEP ** (random.uniform(1.5, 3) if too_close else random.uniform(-0.65, 0.65))
    scale = diagonal / np.hypot(*box[2:])
    width, height = (CELL * (round(side * scale / CELL) + 2 * REACH + 2) for side in box[2:])
    centre = np.array([width, height]) / 2 + random.uniform(-2, 2, 2)
    shift = centre - scale * box.centre
    crop = cut_out(source.image, np.column_stack([scale * change, shift]), (width, height))
    patches, descriptors = describe_all(recolour(crop, random))
    distance = np.nanmin(np.linalg.norm(patches[:, None] - (scale * xy + shift), axis=-1), 1)
    chosen = random.permutation(np.flatnonzero(distance < _ON_PERSON * diagonal))[: _PATCHES * (1 + 2 * too_close)]
    votes = np.tile([1, 0, 0, np.log(diagonal / DIAGONAL), box.width * scale / diagonal], (len(chosen), 1))
    votes[:, 1:3] = centre - patches[chosen]
    return descriptors[chosen], votes * (not too_close)


def _scenery(scene: Scene, smallest: float, so_far: PersonFinder | None, seed: tuple) -> np.ndarray:
    """Descriptors from one level of the scene's pyramid that show nobody of that level's size."""
    random = np.random.default_rng(seed)
    extent = np.array(scene.image.shape[1::-1])
    diagonal = extent.min() * smallest ** (random.random() ** 0.7)
    scale = DIAGONAL / diagonal
    size = np.clip(extent * scale // CELL * CELL, 2 * CELL, _SCENE_CROP).astype(int)
    shift = -random.random(2) * np.maximum(extent * scale - size, 0)
    crop = recolour(cut_out(scene.image, np.column_stack([scale * np.eye(2), shift]), tuple(size.tolist())), random)
    mirrored = random.random() < 0.5
    patches, descriptors = describe_all(crop[:, ::-1].copy() if mirrored else crop)
    if mirrored:
        patches[:, 0] = size[0] - 1 - patches[:, 0]
    chance = np.ones(len(patches))
    if so_far:
        chance = 0.002 + so_far.votes[:, 0][find_leaves(so_far.nodes, so_far.roots, descriptors)].mean(1)
    for box in scene.people:
        if 0.5 < np.hypot(*box[2:]) / diagonal < 2:
            reach = np.array(box[2:]) / 2 + 0.08 * diagonal
            chance[(abs((patches - shift) / scale - box.centre) < reach).all(1)] = 0
    free = np.flatnonzero(chance)
    return descriptors[free[np.argsort(random.exponential(size=len(free)) / chance[free])[: 3 * _PATCHES]]]


def _grow_trees(descriptors: np.ndarray, votes: np.ndarray, seeds: list[tuple]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each tree's nodes and its leaves' votes, which weigh less the more their patches disagree."""
    targets = np.zeros((len(votes), 8), np.int8)
    targets[:, :5] = (votes * (60, 2.5, 2.5, 60, 20)).clip(-127, 127)

    def grow(seed: tuple) -> tuple[np.ndarray, np.ndarray]:
        nodes, leaf = grow_tree(descriptors, targets, _MIN_LEAF, 300.0 * _MIN_LEAF, np.random.default_rng(seed))
        on_person = np.bincount(leaf, votes[:, 0])
        table = np.stack([np.bincount(leaf, column) for column in votes.T], 1) / np.maximum(on_person, 1)[:, None]
        scatter = np.bincount(leaf, votes[:, 0] * ((votes - table[leaf])[:, 1:3] ** 2).sum(1))
        spread = scatter / np.maximum(on_person, 1) / (0.15 * DIAGONAL) ** 2
        table[:, 0] = (on_person / np.bincount(leaf)) ** 2 / (1 + spread)
        return nodes, table.astype(np.float32)

    return parallel_map(grow, seeds)
