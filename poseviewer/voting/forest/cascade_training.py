"""Training the cascade.

A stage must learn from maps as bad as those of a new picture, not from the near-perfect ones that a forest gives for
its own training frames. So frames are split in two folds, each grows half the trees, and each reads the other's maps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from poseviewer.features.dense import APPEARANCE, cut_out
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.forest.augmentation import Portrait, vary
from poseviewer.voting.forest.cascade import Cascade, trees_blind_to
from poseviewer.voting.forest.hough import FAR, MISSING, HoughForest, choose_patches, split_targets
from poseviewer.voting.forest.view import View, context_pattern, crop_layout

_BATCH = 20  # copies in one job for the pool
_GALLERY = 48
_EMPTY_EVERY = 14


@dataclass(frozen=True)
class CascadeSize:
    """Numbers are for each of the two folds."""

    copies: int = 2500  # varied pictures
    patches: int = 200_000  # taken from them for each stage
    trees: tuple[int, ...] = (3, 3, 3, 6)  # for each stage
    min_leaf: int = 12

    @classmethod
    def for_examples(cls, count: int) -> "CascadeSize":
        """Few labels hold less to learn, so they train sooner. Every example is used at least once."""
        copies = min(500 + 10 * count, cls.copies)
        return cls(max(copies, count * 6 // 10), cls.patches * copies // cls.copies)


class _Copy(NamedTuple):
    view: View
    xy: np.ndarray
    empty: bool


def train_cascade(
    folds: Sequence[Sequence[Portrait]], mirror: np.ndarray, size: CascadeSize, seed: int, progress: Progress = SILENT
) -> Cascade:
    """Learn from two folds of portraits, each with at least one person."""
    pattern = context_pattern(len(folds[0][0].xy))
    copies = [
        _make_copies(fold, mirror, pattern, size.copies, (seed, k), progress.part(0.1 * k, 0.1 * (k + 1)))
        for k, fold in enumerate(folds)
    ]
    stages: list[HoughForest] = []
    steps = np.linspace(0.2, 1, 2 * len(size.trees) + 1).tolist()
    for stage, count in enumerate(size.trees):
        halves = []
        for k in range(2):
            part = progress.part(*steps[2 * stage + k :][:2])
            width = 8 * len(pattern if stages else APPEARANCE)
            halves.append(_grow_half(copies[k], k, stages[-1:], width, count, size, (seed, k, stage), part))
        stages.append(HoughForest.join([tree for pair in zip(*halves, strict=True) for tree in pair]))
    people = [source for fold in folds for source in fold if not source.empty]
    return Cascade(stages, [_keepsake(source) for source in people[:: -(-len(people) // _GALLERY)]])


def _make_copies(
    fold: Sequence[Portrait], mirror: np.ndarray, pattern: np.ndarray, count: int, seed: tuple, progress: Progress
) -> list[_Copy]:
    people, empties = ([source for source in fold if source.empty == empty] for empty in (False, True))
    blanks = count // _EMPTY_EVERY if empties else 0
    sources = [people[i % len(people)] for i in range(count - blanks)]
    sources += [empties[i * len(empties) // blanks] for i in range(blanks)]

    def make(first: int) -> list[_Copy]:
        random = np.random.default_rng((*seed, first))
        varied = (vary(source, mirror, random) for source in sources[first : first + _BATCH])
        return [_Copy(View(copy.image, box, pattern), copy.xy.astype(np.float32), copy.empty) for copy, box in varied]

    firsts = range(0, count, _BATCH)
    batches = progress.track(parallel_stream(make, firsts), len(firsts), "Varying the labelled frames")
    return [copy for batch in batches for copy in batch]


def _grow_half(
    copies: Sequence[_Copy],
    fold: int,
    earlier: Sequence[HoughForest],
    width: int,
    trees: int,
    size: CascadeSize,
    seed: tuple,
    progress: Progress,
) -> list[HoughForest]:
    """One fold's trees for the stage after `earlier`, which the copies have yet to consult."""
    each = min(max(size.patches // len(copies), 16), min(len(copy.view.cells) for copy in copies))
    total = each * len(copies)
    descriptors = np.empty((total, width), np.uint8)
    offsets, places = np.empty((total, len(copies[0].xy), 2), np.int8), np.empty((total, 2), np.int8)

    def collect(first: int) -> None:
        random = np.random.default_rng((*seed, first, 1))
        for index, (view, xy, empty) in enumerate(copies[first : first + _BATCH], first):
            for stage in earlier:
                view.consult(stage, trees_blind_to(fold))
            rows = slice(index * each, (index + 1) * each)
            cells = view.cells[choose_patches(view.pixels(view.cells), xy, random, offsets[rows])]
            if empty:
                offsets[rows][offsets[rows] != MISSING] = FAR
            descriptors[rows], places[rows] = view.describe(cells), view.places(cells)

    message = f"Growing forest {seed[-1] + 1} of {len(size.trees)}"
    firsts = range(0, len(copies), _BATCH)
    for _ in progress.part(0, 0.4).track(parallel_stream(collect, firsts), len(firsts), message):
        pass
    grow = partial(HoughForest.of_one_tree, descriptors, split_targets(offsets), offsets, places, size.min_leaf)
    randoms = [np.random.default_rng((*seed, tree, 2)) for tree in range(trees)]
    return list(progress.part(0.4, 1).track(parallel_stream(grow, randoms), trees))


def _keepsake(source: Portrait) -> tuple[np.ndarray, Sequence[float]]:
    return cv2.imencode(".jpg", cut_out(source.image, *crop_layout(source.box)))[1], source.box[2:]
