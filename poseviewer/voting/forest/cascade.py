"""The shape model of dense features: stages that each read the maps of the one before, and a Hough forest."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features.dense import APPEARANCE, CELL, REACH, cut_out
from poseviewer.features.keypoints import Features
from poseviewer.support.archive import Tree
from poseviewer.voting.forest.hough import HoughForest, target_count
from poseviewer.voting.forest.perceptron import Perceptron, learned_bytes
from poseviewer.voting.forest.view import View, context_pattern, crop_layout, crop_scale
from poseviewer.voting.strategies import OW, Strategy
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import CELLS_PER_BOX, GRID_CELLS, Matches, Votes, maps_over, smooth

PATCH_RADIUS = (REACH + 1) * CELL  # crop pixels
_MOST_PATCHES = 8


class Cascade:
    """A word is a leaf of the forest. `gallery` holds a few training crops as JPEG, each with its box's size.

    Each reader but the last makes maps for the next. The last one adds learned features to what the forest sees.
    """

    def __init__(
        self,
        readers: Sequence[Perceptron],
        forest: HoughForest,
        gallery: Sequence[tuple[np.ndarray, Sequence[float]]] = (),
    ) -> None:
        self.readers, self.forest = list(readers), forest
        self._gallery = gallery
        self._landmarks = forest.weight.shape[1]
        self._pattern = context_pattern(self._landmarks)

    def match(self, image: np.ndarray, box: Box, guessed: bool = False) -> Matches:
        to_crop, size = crop_layout(box)
        xy, leaves = self._leaves(cut_out(image, to_crop, size), box, guessed)
        count, trees = leaves.shape
        flat = np.zeros(count, np.float32)
        features = Features(xy, flat + PATCH_RADIUS, flat, flat + 1, np.empty((count, 0), np.float32))
        return Matches(
            box,
            features.moved(1 / to_crop[0, 0], -to_crop[:, 2] / to_crop[0, 0]),
            np.arange(count, dtype=np.int32).repeat(trees),
            leaves.ravel(),
            np.full(leaves.size, 1 / trees, np.float32),
        )

    def _leaves(self, crop: np.ndarray, box: Box, guessed: bool = False) -> tuple[np.ndarray, np.ndarray]:
        view = View(crop, box, self._pattern, guessed)
        for reader in self.readers[:-1]:
            view.consult(reader, self._landmarks)
        descriptors = view.describe(view.cells, learned_bytes(target_count(self._landmarks)))
        self.readers[-1].enrich(descriptors)
        return view.pixels(view.cells), self.forest.leaves(descriptors)

    def cast(self, matches: Matches, strategy: Strategy) -> Votes:
        """A leaf holds one observation of each landmark: the mean of its training patches, or their Gaussian."""
        forest, word, scale = self.forest, matches.word, crop_scale(matches.box)
        xy = matches.features.xy[matches.feature]
        offset, weight = forest.offset[word].astype(np.float32), forest.weight[word]
        keep = forest.counts(weight) if strategy.weighted else weight > 0
        if strategy.nearby_only:
            keep &= np.hypot(offset[..., 0], offset[..., 1]) < PATCH_RADIUS
        if strategy.same_place:
            strayed = np.linalg.norm((xy - matches.box.centre) * scale - forest.place[word, :2], axis=1)
            keep &= (strayed < strategy.tolerance * matches.box.longest_side * scale + forest.place[word, 2])[:, None]
        pair, landmark = np.nonzero(keep)
        strength = matches.probability[pair] * (weight[keep] / np.float32(255) if strategy.weighted else 1)
        covariance = None
        if strategy.mixture:
            covariance = np.outer((forest.spread[word][keep] / scale) ** 2, (1, 0, 1)).astype(np.float32)
        places = xy[pair] + offset[keep] / np.float32(scale)
        return Votes(landmark.astype(np.int32), places, strength, matches.feature[pair], covariance)

    def vote_maps(self, matches: Matches, strategy: Strategy) -> VoteMaps:
        """Under OW alone, a map adds up to less than 1 where the forest saw little of its landmark."""
        box = matches.box
        if (strategy.weighted, strategy.same_place, strategy.nearby_only, strategy.mixture) != _OW_ALONE:
            return self.cast(matches, strategy).to_maps(box, self._landmarks, strategy.bandwidth)
        cell = box.longest_side / CELLS_PER_BOX
        xy = (matches.features.xy - box.centre) / cell + (GRID_CELLS - 1) / 2
        leaves = matches.word.reshape(-1, len(self.forest.roots))
        counts = self.forest.tally(
            leaves, xy[matches.feature[:: leaves.shape[1]]], 1 / (cell * crop_scale(box)), (GRID_CELLS, GRID_CELLS)
        )
        counts = np.ascontiguousarray(counts.transpose(2, 0, 1))
        return maps_over(box, smooth(counts, np.maximum(counts.sum((1, 2)), _FULL_MASS), strategy.bandwidth))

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
        pictures = [(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), Box(0, 0, *size)) for jpeg, size in self._gallery]
        return [(crop, *self._leaves(crop, box)) for crop, box in pictures if crop is not None]

    def to_tree(self) -> Tree:
        return {
            "readers": [reader.to_tree() for reader in self.readers],
            "forest": self.forest.to_tree(),
            "gallery": [{"jpeg": jpeg, "box": list(size)} for jpeg, size in self._gallery],
        }

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        landmarks = tree["forest"]["weight"].shape[1]
        readers = [
            Perceptron.from_tree(
                reader, 8 * len(context_pattern(landmarks) if later else APPEARANCE), target_count(landmarks)
            )
            for later, reader in enumerate(tree["readers"])
        ]
        features = readers[-1].inputs + learned_bytes(target_count(landmarks))
        forest = HoughForest.from_tree(tree["forest"], features, landmarks)
        return cls(readers, forest, [(picture["jpeg"], picture["box"]) for picture in tree["gallery"]])


_OW_ALONE = (OW.weighted, OW.same_place, OW.nearby_only, OW.mixture)
_FULL_MASS = 1.0
