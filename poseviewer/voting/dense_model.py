"""The shape model of dense features: an hourglass reads them, and a Hough forest makes words of what it read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features.dense import CELL, LINE
from poseviewer.features.keypoints import Features
from poseviewer.support.archive import Tree
from poseviewer.support.parallel import parallel_map
from poseviewer.voting.augmentation import Portrait, Variety, draw_evenly
from poseviewer.voting.forest.hough import HoughForest, choose_patches
from poseviewer.voting.hourglass.crop import CELLS, IN_CROP, SIDE, cell_centres, crop_of, crop_scale, read_crop
from poseviewer.voting.hourglass.reader import Reader, maps_of
from poseviewer.voting.hourglass.tuning import varied
from poseviewer.voting.strategies import Strategy
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import Matches, Votes

PATCH_RADIUS = 4 * CELL  # crop pixels
_MARGIN = 3 * CELL  # around the box, beyond which a patch counts only if it has some chance
_MOST_PATCHES, _GALLERY = 8, 48
_PATCHES_A_COPY, _TREES = 80, 4


@dataclass(frozen=True, eq=False)
class DenseMatches(Matches):
    cells: np.ndarray  # (N,) each feature's place among the crop's cells, row by row
    chances: np.ndarray  # (N, L)


class DenseModel:
    """A word is a leaf of the forest. `gallery` holds a few training crops as JPEG, each with its box's size."""

    def __init__(
        self, reader: Reader, forest: HoughForest, gallery: Sequence[tuple[np.ndarray, Sequence[float]]] = ()
    ) -> None:
        self.reader, self.forest, self._gallery = reader, forest, gallery

    @classmethod
    def grow(cls, reader: Reader, people: Sequence[Portrait], variety: Variety, copies: int, seed: int) -> Self:
        sources = draw_evenly(people, copies)

        def patches_of(number: int) -> tuple[np.ndarray, ...]:
            random = np.random.default_rng((seed, number, 1))
            inputs, box, xy = varied(sources[number], variety, random)
            cells, descriptors, _ = _describe(reader, inputs, box)
            chosen, offsets = choose_patches(IN_CROP[cells], xy.astype(np.float32), _PATCHES_A_COPY, random)
            return descriptors[chosen], offsets, IN_CROP[cells[chosen]] - (SIDE - 1) / 2

        descriptors, offsets, places = map(np.concatenate, zip(*parallel_map(patches_of, range(copies)), strict=True))
        grow = partial(HoughForest.of_one_tree, descriptors, offsets, places)
        trees = parallel_map(grow, [np.random.default_rng((seed, tree, 2)) for tree in range(_TREES)])
        shown = people[:: -(-len(people) // _GALLERY)]
        gallery = [(cv2.imencode(".jpg", crop_of(one.image, one.box))[1], one.box[2:]) for one in shown]
        return cls(reader, HoughForest.join(trees), gallery)

    def match(self, image: np.ndarray, box: Box, guessed: bool = False) -> DenseMatches:
        cells, descriptors, chances = _describe(self.reader, read_crop(crop_of(image, box), box, guessed), box)
        leaves, flat = self.forest.leaves(descriptors), np.zeros(len(cells), np.float32)
        radius = flat + np.float32(PATCH_RADIUS / crop_scale(box))
        return DenseMatches(
            box,
            Features(
                cell_centres(box)[cells].astype(np.float32), radius, flat, flat + 1, np.empty((len(cells), 0), "f")
            ),
            np.arange(len(cells), dtype=np.int32).repeat(leaves.shape[1]),
            leaves.ravel(),
            np.full(leaves.size, 1 / leaves.shape[1], np.float32),
            cells,
            chances,
        )

    def cast(self, matches: Matches, strategy: Strategy) -> Votes:
        """A leaf holds one observation of each landmark: the mean of its training patches, or their Gaussian.

        A weighted patch votes for its own place instead, by the hourglass's chance that the landmark is there.
        """
        assert isinstance(matches, DenseMatches)
        forest, word, scale = self.forest, matches.word, crop_scale(matches.box)
        xy, offset = matches.features.xy[matches.feature], forest.offset[word].astype(np.float32)
        weight = matches.chances[matches.feature] if strategy.weighted else forest.labelled[word].astype(np.float32)
        keep = weight > 0
        if strategy.nearby_only:
            keep &= np.hypot(offset[..., 0], offset[..., 1]) < PATCH_RADIUS
        if strategy.same_place:
            strayed = np.linalg.norm((xy - matches.box.centre) * scale - forest.place[word, :2], axis=1)
            keep &= (strayed < strategy.tolerance * matches.box.longest_side * scale + forest.place[word, 2])[:, None]
        pair, landmark = np.nonzero(keep)
        covariance = None
        if strategy.mixture:
            covariance = np.outer((forest.spread[word][keep] / scale) ** 2, (1, 0, 1)).astype(np.float32)
        places = xy[pair] if strategy.weighted else xy[pair] + offset[keep] / np.float32(scale)
        strength = matches.probability[pair] * weight[keep]
        return Votes(landmark.astype(np.int32), places, strength, matches.feature[pair], covariance)

    def vote_maps(self, matches: Matches, strategy: Strategy) -> VoteMaps:
        """Under OW alone, a map lacks of 1 the chance that its landmark is nowhere near the box."""
        assert isinstance(matches, DenseMatches)
        landmarks = len(self.reader.labelled)
        if not strategy.weighted or strategy.same_place or strategy.nearby_only or strategy.mixture:
            return self.cast(matches, strategy).to_maps(matches.box, landmarks, strategy.bandwidth)
        found, voters = np.zeros((landmarks, CELLS * CELLS), np.float32), np.unique(matches.feature)
        found[:, matches.cells[voters]] = matches.chances[voters].T
        return maps_of(found.reshape(-1, CELLS, CELLS), matches.box, strategy.bandwidth)

    def patches(self, word: int) -> np.ndarray:
        side = 2 * PATCH_RADIUS
        found = [
            cv2.getRectSubPix(crop, (side, side), centre.tolist())
            for crop, xy, leaves in self._gallery_leaves
            for centre in xy[(leaves == word).any(1)][:1]
        ]
        return np.array(found[:_MOST_PATCHES], np.uint8).reshape(-1, side, side, 3)

    @cached_property
    def _gallery_leaves(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        found = []
        for jpeg, size in self._gallery:
            crop, box = cv2.imdecode(jpeg, cv2.IMREAD_COLOR), Box(0, 0, *size)
            if crop is not None and crop.shape[:2] == (SIDE, SIDE):
                cells, descriptors, _ = _describe(self.reader, read_crop(crop, box, False), box)
                found.append((crop, IN_CROP[cells], self.forest.leaves(descriptors)))
        return found

    def to_tree(self) -> Tree:
        return {
            "reader": self.reader.to_tree(),
            "forest": self.forest.to_tree(),
            "gallery": [{"jpeg": jpeg, "box": list(size)} for jpeg, size in self._gallery],
        }

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        reader = Reader.from_tree(tree["reader"])
        forest = HoughForest.from_tree(tree["forest"], LINE, len(reader.labelled))
        return cls(reader, forest, [(picture["jpeg"], picture["box"]) for picture in tree["gallery"]])


def _describe(reader: Reader, inputs: np.ndarray, box: Box) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells (N,) that are worth a look, their descriptors (N, LINE) uint8 and their chances (N, L)."""
    chances, features = (planes.reshape(len(planes), -1) for planes in reader.read(inputs))
    reach = np.array(box[2:]) * crop_scale(box) / 2 + _MARGIN
    cells = np.flatnonzero((abs(IN_CROP - (SIDE - 1) / 2) < reach).all(1) | (chances.max(0) > 1e-3))
    values = np.concatenate([features, inputs.reshape(len(inputs), -1)])[:LINE, cells]
    return cells, (40 * values.T + 128).clip(0, 255).astype(np.uint8, order="C"), chances[:, cells].T
