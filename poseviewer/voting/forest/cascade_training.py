"""Training the cascade: varied copies of the labelled pictures pass through one stage after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from poseviewer.features.dense import APPEARANCE, LINE, cut_out
from poseviewer.support.parallel import parallel_map, parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.forest.augmentation import Portrait, Variety, draw_evenly, vary
from poseviewer.voting.forest.cascade import Cascade
from poseviewer.voting.forest.hough import FAR, MISSING, HoughForest, choose_patches, fill_targets, target_count
from poseviewer.voting.forest.perceptron import HIDDEN, Perceptron, fit_perceptron, learned_bytes
from poseviewer.voting.forest.view import View, context_pattern, crop_layout

_BATCH = 20  # copies in one job for the pool
_GALLERY = 48
_EMPTY_EVERY = 10
_HANDICAP = 0.8
_GUESSED_BOXES = 0.4


@dataclass(frozen=True)
class CascadeSize:
    copies: int = 4400  # varied pictures
    patches: int = 280_000  # taken from them for each stage
    steps: tuple[int, ...] = (1800, 2600)  # of each stage's perceptron
    trees: int = 10
    min_leaf: int = 14

    @classmethod
    def for_examples(cls, count: int) -> "CascadeSize":
        """Few labels hold less to learn, so they train sooner. Many get more copies, of fewer patches each."""
        size = cls().scaled(min(0.25 + count / 600, 1))
        return replace(size, copies=max(size.copies, min(count, 10_000)))

    def scaled(self, share: float) -> "CascadeSize":
        steps = tuple(round(share**0.8 * steps) for steps in self.steps)
        return replace(self, copies=round(share * self.copies), patches=round(share * self.patches), steps=steps)


class _Copy(NamedTuple):
    view: View
    xy: np.ndarray
    empty: bool


class _Patches(NamedTuple):
    descriptors: np.ndarray
    targets: np.ndarray
    offsets: np.ndarray
    places: np.ndarray


def train_cascade(
    portraits: Sequence[Portrait],
    variety: Variety,
    size: CascadeSize,
    seed: int,
    progress: Progress = SILENT,
    start: Sequence[Perceptron] = (),
) -> Cascade:
    """Learn from portraits, of which at least one is not empty. `start` holds readers to go on from."""
    people, empties = ([source for source in portraits if source.empty == empty] for empty in (False, True))
    landmarks = len(people[0].xy)
    pattern, spare = context_pattern(landmarks), learned_bytes(target_count(landmarks))
    copies = _make_copies(people, empties, variety, pattern, size.copies, seed, progress.part(0, 0.1))
    each = min(max(size.patches // len(copies), 16), min(len(copy.view.cells) for copy in copies))
    total = each * len(copies)
    patches = _Patches(
        np.empty((total, 8 * len(pattern) + spare), np.uint8),
        np.zeros((total, target_count(landmarks)), np.int8),
        np.empty((total, landmarks, 2), np.int8),
        np.empty((total, 2), np.int8),
    )
    readers: list[Perceptron] = []
    for stage, steps in enumerate(size.steps):
        part = progress.part(0.1, 0.8).part(stage / len(size.steps), (stage + 1) / len(size.steps))
        part.update(0, f"Training stage {stage + 1} of {len(size.steps)}")
        _collect(copies, readers[-1:], patches, (seed, stage), part.part(0, 0.4))
        inputs, random = 8 * len(pattern if readers else APPEARANCE), np.random.default_rng((seed, stage))
        known = start[stage] if stage < len(start) else None
        readers.append(
            fit_perceptron(patches.descriptors, inputs, patches.targets, steps, random, part.part(0.4, 1), known)
        )
    del copies
    parallel_map(lambda first: readers[-1].enrich(patches.descriptors[first : first + 1000]), range(0, total, 1000))
    grow = partial(HoughForest.of_one_tree, *patches, size.min_leaf, spare // LINE)
    trees = parallel_stream(grow, [np.random.default_rng((seed, tree, 2)) for tree in range(size.trees)])
    forest = HoughForest.join(list(progress.part(0.8, 1).track(trees, size.trees, "Growing the forest")))
    return Cascade(readers, forest, [_keepsake(source) for source in people[:: -(-len(people) // _GALLERY)]])


def _make_copies(
    people: Sequence[Portrait],
    empties: Sequence[Portrait],
    variety: Variety,
    pattern: np.ndarray,
    count: int,
    seed: int,
    progress: Progress,
) -> list[_Copy]:
    blanks = count // _EMPTY_EVERY if empties else 0
    sources = draw_evenly(people, count - blanks) + [empties[i * len(empties) // blanks] for i in range(blanks)]

    def make(first: int) -> list[_Copy]:
        random = np.random.default_rng((seed, first, 8))
        copies = []
        for source in sources[first : first + _BATCH]:
            guessed = random.random() < (0.7 if source.empty else _GUESSED_BOXES)
            copy, box = vary(source, variety, random, guessed)
            copies.append(_Copy(View(copy.image, box, pattern, guessed), copy.xy.astype(np.float32), copy.empty))
        return copies

    firsts = range(0, count, _BATCH)
    batches = progress.track(parallel_stream(make, firsts), len(firsts), "Varying the labelled frames")
    return [copy for batch in batches for copy in batch]


def _collect(
    copies: Sequence[_Copy], earlier: Sequence[Perceptron], patches: _Patches, seed: tuple, progress: Progress
) -> None:
    """Fill `patches` for the stage after `earlier`, which the copies have yet to consult."""
    descriptors, targets, offsets, places = patches
    each = len(descriptors) // len(copies)

    def collect(first: int) -> None:
        random = np.random.default_rng((*seed, first, 1))
        for index, (view, xy, empty) in enumerate(copies[first : first + _BATCH], first):
            for reader in earlier:
                # A stage does better on its own training pictures than on new ones, so it is handicapped here.
                view.consult(reader, len(xy), (1 + _HANDICAP * random.uniform(-1, 1, HIDDEN)).astype(np.float32))
            rows = slice(index * each, (index + 1) * each)
            cells = view.cells[choose_patches(view.pixels(view.cells), xy, view.guesses, random, offsets[rows])]
            if empty:
                offsets[rows][offsets[rows] != MISSING] = FAR
            fill_targets(offsets[rows], targets[rows])
            described = view.describe(cells)
            descriptors[rows, : described.shape[1]], places[rows] = described, view.places(cells)

    firsts = range(0, len(copies), _BATCH)
    for _ in progress.track(parallel_stream(collect, firsts), len(firsts)):
        pass


def _keepsake(source: Portrait) -> tuple[np.ndarray, Sequence[float]]:
    return cv2.imencode(".jpg", cut_out(source.image, *crop_layout(source.box)))[1], source.box[2:]
