"""Individual votes, and the grid on which they become vote maps."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features.keypoints import Features
from poseviewer.support.kernels import kernel
from poseviewer.voting.vote_maps import VoteMaps

# Every shape model votes on one square grid, centred on the box, so that their maps can be added.
GRID_CELLS = 64
CELLS_PER_BOX = 48  # along the box's longest side


def maps_over(box: Box, density: np.ndarray) -> VoteMaps:
    """Place densities (L, GRID_CELLS, GRID_CELLS) on the box's grid."""
    cell = box.longest_side / CELLS_PER_BOX
    x, y = box.centre - cell * (GRID_CELLS - 1) / 2
    return VoteMaps(density, (float(x), float(y)), (cell, cell))


@dataclass(frozen=True, eq=False)
class Matches:
    """One person's features and the words that they were taken for: all that voting needs from the picture.

    A word is a cluster of a codebook or a leaf of a forest. Pairs are sorted by feature, likeliest word first.
    """

    box: Box
    features: Features  # in the frame's pixels
    feature: np.ndarray  # (M,) int32, a row of `features`
    word: np.ndarray  # (M,) int32
    probability: np.ndarray  # (M,) float32; a feature's words add up to 1

    def of_features(self, keep: np.ndarray) -> "Matches":
        """Only the pairs of the features in the mask (N,). Rows of `features` keep their numbers."""
        pairs = keep[self.feature]
        return replace(self, feature=self.feature[pairs], word=self.word[pairs], probability=self.probability[pairs])


@dataclass(frozen=True, eq=False)
class Votes:
    """Where features say that the landmarks are: points, or Gaussians where there is a `covariance`."""

    landmark: np.ndarray  # (V,) int32
    xy: np.ndarray  # (V, 2) float32 pixels
    weight: np.ndarray  # (V,) float32
    feature: np.ndarray  # (V,) int32, the row of `Matches.features` that cast it
    covariance: np.ndarray | None = None  # (V, 3) float32: xx, xy and yy in square pixels

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, rows: slice | np.ndarray) -> "Votes":
        covariance = None if self.covariance is None else self.covariance[rows]
        return Votes(self.landmark[rows], self.xy[rows], self.weight[rows], self.feature[rows], covariance)

    def to_maps(self, box: Box, landmarks: int, bandwidth: float) -> VoteMaps:
        """Each cell holds its share of the landmark's whole vote mass, so votes off the grid leave a sum under 1."""
        maps = maps_over(box, np.zeros((landmarks, GRID_CELLS, GRID_CELLS), np.float32))
        cells = maps.to_cells(self.xy).astype(np.float32)
        _add_points(maps.density, self.landmark, cells, self.weight)
        mass = np.bincount(self.landmark, self.weight, landmarks)
        return replace(maps, density=smooth(maps.density, mass, bandwidth))


def smooth(counts: np.ndarray, mass: np.ndarray, bandwidth: float) -> np.ndarray:
    """Blur vote counts (L, rows, columns) in place, and divide each by its landmark's vote mass (L,)."""
    for plane, total in zip(counts, mass, strict=True):
        if total > 0:
            if bandwidth > 0:
                cv2.GaussianBlur(plane, (0, 0), bandwidth * CELLS_PER_BOX, plane, borderType=cv2.BORDER_CONSTANT)
            plane /= total
    return counts


@kernel
def _add_points(counts: np.ndarray, landmark: np.ndarray, cells: np.ndarray, weight: np.ndarray) -> None:
    """Share each vote, at cells (V, 2), among its four nearest cells of counts (L, rows, columns)."""
    for vote in range(len(weight)):
        x, y = cells[vote, 0], cells[vote, 1]
        if 0 <= x < counts.shape[2] - 1 and 0 <= y < counts.shape[1] - 1:
            column, row = int(x), int(y)
            right, lower = x - column, weight[vote] * (y - row)
            upper = weight[vote] - lower
            counts[landmark[vote], row, column] += upper * (1 - right)
            counts[landmark[vote], row, column + 1] += upper * right
            counts[landmark[vote], row + 1, column] += lower * (1 - right)
            counts[landmark[vote], row + 1, column + 1] += lower * right
