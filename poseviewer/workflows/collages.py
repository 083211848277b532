"""Rendered lessons for the hourglass: its head start, and what it rehearses while it learns from labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from poseviewer.body.box import Box
from poseviewer.body.mapping import map_points
from poseviewer.body.skeleton import BODY, Joint, Skeleton
from poseviewer.features.dense import cut_out
from poseviewer.support.parallel import parallel_map
from poseviewer.support.progress import SILENT, Progress
from poseviewer.synthetic.clutter import as_filmed, backdrops, paste
from poseviewer.synthetic.cutouts import Cutout, cutouts
from poseviewer.synthetic.textures import grain
from poseviewer.voting.augmentation import Portrait, Variety, recolour, vary
from poseviewer.voting.bending import bones_of
from poseviewer.voting.hourglass.crop import CELLS, DIAGONAL, SIDE, read_crop, to_cells
from poseviewer.voting.hourglass.learning import NOBODY, Lesson
from poseviewer.voting.litter import litter

_VIEWS_PER_ROOM = 16
_VARIETY = Variety(np.empty(0, int), bones_of(BODY))
_NOBODY = np.full((len(BODY), 2), NOBODY)


@dataclass(frozen=True, eq=False)
class Collages:
    """Figures pasted over backgrounds, among other people and behind things. No two are alike."""

    figures: Sequence[Cutout]
    backgrounds: Sequence[np.ndarray]

    @classmethod
    def rendered(cls, figures: int, rooms: int, seed: int = 0, progress: Progress = SILENT) -> "Collages":
        drawn = list(progress.track(cutouts(figures, 1.08 * DIAGONAL, seed), figures, "Rendering figures"))
        views = parallel_map(lambda k: backdrops(_VIEWS_PER_ROOM, np.random.default_rng((seed, k, 2))), range(rooms))
        return cls(drawn, [view for room in views for view in room])

    def lesson_for(self, skeleton: Skeleton, number: int) -> Lesson:
        """Only the places of those of the skeleton's landmarks that the body has."""
        lesson = self.lesson(number)
        return Lesson(lesson.inputs, map_points(lesson.cells, BODY, skeleton))

    def lesson(self, number: int) -> Lesson:
        crop, box, guessed, xy, depth, opacity = self.picture(number)
        outline = cv2.resize(opacity, (CELLS, CELLS), interpolation=cv2.INTER_AREA) / np.float32(255)
        return Lesson(read_crop(crop, box, guessed), to_cells(xy), depth, outline)

    def picture(self, number: int) -> tuple[np.ndarray, Box, bool, np.ndarray, np.ndarray, np.ndarray]:
        """The crop, its box, whether that is guessed, the landmarks, their depths and the figure's opacity."""
        random = np.random.default_rng((number, 3))
        layer, xy, depth = self.figures[number % len(self.figures)]
        if random.random() < 0.5:
            layer, xy, depth = (
                cv2.flip(layer, 1),
                xy[BODY.mirror] * (-1, 1) + (layer.shape[1] - 1, 0),
                depth[BODY.mirror],
            )
        guessed = random.random() < 0.6
        if random.random() < 0.25:  # Some skeletons have no head, and so a smaller box.
            xy = np.where(np.arange(len(xy))[:, None] == Joint.HEAD, np.nan, xy)
        copy, box = vary(Portrait(layer, xy, xy), _VARIETY, random, guessed)
        image, opacity, xy = self._background(random), cv2.extractChannel(copy.image, 3), copy.xy
        if random.random() < 0.06:
            # Nobody, or someone who is far too large or small for the box.
            if random.random() < 0.4:
                image = paste(self._passer_by(random, random.choice([0.33, 2.8]), 25), image)
            opacity, xy = np.zeros_like(opacity), _NOBODY
        else:
            image = self._among_others(_stained(copy.image, random), image, random)
        if random.random() < 0.35:
            litter(image, int(random.integers(1, 6)), 5, random)
        return recolour(as_filmed(image, random), random), box, guessed, xy, depth, opacity

    def _background(self, random: Generator) -> np.ndarray:
        image = self.backgrounds[int(random.integers(len(self.backgrounds)))]
        scale = random.uniform(0.7, 1.5)
        shift = -random.random(2) * (scale * len(image) - SIDE)
        image = cut_out(image, np.column_stack([scale * np.eye(2), shift]), (SIDE, SIDE))
        return recolour(cv2.flip(image, 1) if random.random() < 0.5 else image, random)

    def _among_others(self, layer: np.ndarray, image: np.ndarray, random: Generator) -> np.ndarray:
        for _ in range(random.choice(3, p=(0.8, 0.14, 0.06))):
            image = paste(self._passer_by(random, random.uniform(0.4, 1.05), random.uniform(18, 60)), image)
        image = paste(layer, image)
        if random.random() < 0.05:
            image = paste(self._passer_by(random, random.uniform(0.9, 1.3), random.uniform(30, 65)), image)
        return image

    def _passer_by(self, random: Generator, scale: float, aside: float) -> np.ndarray:
        layer, xy, _ = self.figures[int(random.integers(len(self.figures)))]
        place = SIDE / 2 + np.array([aside * random.choice([-1, 1]), random.normal(0, 14)])
        return cut_out(layer, np.column_stack([scale * np.eye(2), place - scale * xy.mean(0)]), (SIDE, SIDE))


def _stained(layer: np.ndarray, random: Generator) -> np.ndarray:
    """With the folds, badges and uneven light that a rendering lacks."""
    colour, opacity = cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), cv2.extractChannel(layer, 3)
    if random.random() < 0.3:
        badges = colour.copy()
        litter(badges, 10, 2.5, random)
        cv2.copyTo(badges, cv2.erode((opacity > 250).view(np.uint8), np.ones((3, 3))), colour)
    cells = int(random.integers(5, 50))
    shade = cv2.convertScaleAbs(
        grain(random, (SIDE, SIDE), (cells, cells)), alpha=128 * random.uniform(0, 0.16), beta=128
    )
    return cv2.merge([cv2.multiply(colour, cv2.cvtColor(shade, cv2.COLOR_GRAY2RGB), scale=1 / 128), opacity])
