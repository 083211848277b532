"""Individual votes, and the grid on which they become vote maps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features.keypoints import Features
from poseviewer.support.kernels import kernel
from poseviewer.voting.gaussians import draw_gaussians, share_point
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

    def as_arrays(self) -> tuple[np.ndarray, ...]:
        """For kernels: feature, word and probability of each pair, then the features' centres and radii."""
        arrays = self.feature, self.word, self.probability, self.features.xy, self.features.radius
        return tuple(np.ascontiguousarray(array, kind) for array, kind in zip(arrays, "iifff", strict=True))


@dataclass(frozen=True, eq=False)
class Votes:
    """Where features say that the landmarks are: points, or Gaussians where there is a `covariance`."""

    landmark: np.ndarray  # (V,) int32
    xy: np.ndarray  # (V, 2) float32 pixels
    weight: np.ndarray  # (V,) float32
    feature: np.ndarray  # (V,) int32, the row of `Matches.features` that cast it
    covariance: np.ndarray | None = None  # (V, 3) float32: xx, xy and yy in square pixels

    @classmethod
    def empty(cls, count: int) -> "Votes":
        """Room for a kernel to fill."""
        return cls(np.empty(count, "i"), np.empty((count, 2), "f"), np.empty(count, "f"), np.empty(count, "i"))

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, rows: slice | np.ndarray) -> "Votes":
        covariance = None if self.covariance is None else self.covariance[rows]
        return Votes(self.landmark[rows], self.xy[rows], self.weight[rows], self.feature[rows], covariance)

    def to_maps(self, box: Box, landmarks: int, bandwidth: float) -> VoteMaps:
        """Each cell holds its share of the landmark's whole vote mass, so votes off the grid leave a sum under 1."""
        if self.covariance is None:
            return count_votes([self], box, landmarks, bandwidth)
        grid = maps_over(box, np.empty(0))
        cell = np.float32(grid.cell[0])
        mass = np.bincount(self.landmark, self.weight, landmarks).astype(np.float32)
        mean, shares = (self.xy - np.array(grid.origin, "f")) / cell, self.weight / mass[self.landmark]
        blur = bandwidth * CELLS_PER_BOX
        density = draw_gaussians(GRID_CELLS, landmarks, self.landmark, mean, self.covariance / cell**2, shares, blur)
        return replace(grid, density=density)


def count_votes(batches: Iterable[Votes], box: Box, landmarks: int, bandwidth: float) -> VoteMaps:
    """`Votes.to_maps` for point votes that come a batch at a time."""
    maps = maps_over(box, np.zeros((landmarks, GRID_CELLS, GRID_CELLS), np.float32))
    mass = np.zeros(landmarks)
    for votes in batches:
        _add_points(maps.density.ravel(), mass, votes.landmark, votes.xy, votes.weight, *maps.origin, maps.cell[0])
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
def _add_points(
    counts: np.ndarray,
    mass: np.ndarray,
    landmark: np.ndarray,
    xy: np.ndarray,
    weight: np.ndarray,
    left: float,
    top: float,
    cell: float,
) -> None:
    """Add votes at pixels (V, 2) to their landmark's grid in flat `counts`, and all of their weight to mass (L,)."""
    for vote in range(len(weight)):
        x, y = (xy[vote, 0] - left) / cell, (xy[vote, 1] - top) / cell
        mass[np.uint32(landmark[vote])] += weight[vote]
        if (x >= 0) & (x < GRID_CELLS - 1) & (y >= 0) & (y < GRID_CELLS - 1):
            share_point(counts, landmark[vote] * GRID_CELLS * GRID_CELLS, GRID_CELLS, x, y, weight[vote])
