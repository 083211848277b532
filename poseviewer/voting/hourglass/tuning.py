"""Teaching a reader the user's landmarks, people and places, from varied copies of the labelled pictures."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.mapping import recipes
from poseviewer.body.skeleton import Skeleton
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.augmentation import Portrait, Variety, draw_evenly, recolour, vary
from poseviewer.voting.hourglass.crop import read_crop, to_cells
from poseviewer.voting.hourglass.learning import NOBODY, Lesson, learn
from poseviewer.voting.hourglass.net import Hourglass
from poseviewer.voting.hourglass.reader import Reader
from poseviewer.voting.litter import litter

_BATCH, _RATE = 16, 4e-3
_EMPTY_EVERY, _REHEARSED_EVERY = 12, 4
_GUESSED_BOXES, _LITTERED = 0.5, 0.3
# Else the box around legs that were wrongly drawn hanging down confirms them in frame after frame.
_STRAY = 0.5


class HeadStart(NamedTuple):
    net: Hourglass
    # Lessons like those that it has had. Without them it forgets every pose and person that the labels lack.
    rehearsal: Callable[[int], Lesson] | None = None


def adapted(net: Hourglass, source: Skeleton, target: Skeleton) -> Hourglass:
    """With outputs for other landmarks. Those that the source's can be made into start from them, the rest from nil."""
    *inner, last = net.matrices
    mix = np.zeros((len(target), len(source)), np.float32)
    for row, ways in zip(mix, recipes(source, target), strict=True):
        for landmark, share in (ways[0] if ways else {}).items():
            row[landmark] = share
    return Hourglass([*inner, mix @ last])


def varied(source: Portrait, variety: Variety, random: np.random.Generator) -> tuple[np.ndarray, Box, np.ndarray]:
    """The hourglass's inputs for a new copy, its box, and its landmarks in the crop."""
    guessed = random.random() < _GUESSED_BOXES
    copy, box = vary(source, variety, random, guessed, _STRAY * random.random())
    if random.random() < _LITTERED:
        litter(copy.image, int(random.integers(1, 6)), 5, random)
    return read_crop(recolour(copy.image, random), box, guessed), box, copy.xy


def tune(
    start: HeadStart,
    portraits: Sequence[Portrait],
    variety: Variety,
    copies: int,
    seed: int,
    progress: Progress = SILENT,
) -> Reader:
    """At least one of the portraits is not empty."""
    people, empties = ([source for source in portraits if source.empty == empty] for empty in (False, True))
    labelled = np.isfinite([source.xy[:, 0] for source in people]).sum(0) > 0
    blanks = copies // _EMPTY_EVERY if empties else 0
    sources = draw_evenly(people, copies - blanks) + [empties[i * len(empties) // blanks] for i in range(blanks)]
    order = np.random.default_rng((seed, copies)).permutation(copies)

    def lesson(number: int) -> Lesson:
        if start.rehearsal and number % _REHEARSED_EVERY == 0:
            return start.rehearsal(copies + number // _REHEARSED_EVERY)
        source = sources[order[number]]
        inputs, _, xy = varied(source, variety, np.random.default_rng((seed, copies, number)))
        return Lesson(inputs, np.full_like(xy, NOBODY) if source.empty else to_cells(xy))

    net = learn(start.net, lesson, copies // _BATCH, _BATCH, _RATE, progress)
    # As it is stored, so that a model gives the same poses before and after it is saved.
    return Reader(Hourglass.from_tree(net.to_tree(), net.outputs), labelled)
