"""From a person's box to each landmark's chances, and on to vote maps."""

from dataclasses import dataclass

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.support.archive import Tree
from poseviewer.voting.hourglass.crop import CELLS, cell_centres, crop_of, read_crop
from poseviewer.voting.hourglass.learning import chances
from poseviewer.voting.hourglass.net import Hourglass
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import CELLS_PER_BOX, GRID_CELLS, maps_over

BANDWIDTH = 0.03  # of the box's longest side
_LEAST_BLUR = 0.7  # cells; with less, peaks are drawn towards the cells' centres
_FAINTEST = 2e-4


@dataclass(frozen=True, eq=False)
class Reader:
    net: Hourglass
    labelled: np.ndarray  # (L,) bool: the landmarks that it has been taught

    def read(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chances (L, CELLS, CELLS) and the learned features (FEATURES, CELLS, CELLS) of one crop's inputs."""
        odds, features = self.net.forward(inputs[:, None])
        found = chances(odds[:, 0])
        return found * ((found > _FAINTEST) & self.labelled[:, None, None]), features[:, 0]

    def maps(self, image: np.ndarray, box: Box, guessed: bool = False, mirror: np.ndarray | None = None) -> VoteMaps:
        """With `mirror`, the order that swaps left and right, they are read from the mirror image."""
        crop = crop_of(image, box)
        found = self.read(read_crop(crop if mirror is None else cv2.flip(crop, 1), box, guessed))[0]
        return maps_of(found if mirror is None else found[mirror, :, ::-1], box, BANDWIDTH)

    def to_tree(self) -> Tree:
        return {**self.net.to_tree(), "labelled": self.labelled.tolist()}

    @classmethod
    def from_tree(cls, tree: Tree) -> "Reader":
        labelled = np.array(tree["labelled"], bool).reshape(-1)
        return cls(Hourglass.from_tree(tree, len(labelled)), labelled)


def maps_of(found: np.ndarray, box: Box, bandwidth: float) -> VoteMaps:
    """Every cell votes for its own place, with its chances (L, CELLS, CELLS) as the weights."""
    places = maps_over(box, np.empty(0)).to_cells(cell_centres(box)[:CELLS])[:, 0]
    deviation = max(bandwidth * CELLS_PER_BOX, _LEAST_BLUR * (places[1] - places[0]))
    away = (np.arange(GRID_CELLS)[:, None] - places) / deviation
    spread = (np.exp(-0.5 * away**2) * (abs(away) < 4) / (deviation * np.sqrt(2 * np.pi))).astype(np.float32)
    return maps_over(box, spread @ np.ascontiguousarray(found) @ spread.T)
