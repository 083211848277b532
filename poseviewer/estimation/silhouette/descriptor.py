"""The silhouette's descriptor: signed distances on a grid in a box, reduced by PCA.

A box here is (x, y, size) in the pixels of a square crop: its centre, and the silhouette's longer side.
"""

from dataclasses import dataclass

import cv2
import numpy as np

CROP = 128
# The size of a silhouette in its crop, which leaves room for boxes that miss it a little.
SIZE_IN_CROP = 96
GRID_SHAPE = (26, 22)
# Further than this from the outline, as a share of the size, the distance says no more about the pose.
FARTHEST = 0.08

_ROWS, _COLUMNS = (
    (np.mgrid[: GRID_SHAPE[0], : GRID_SHAPE[1]].reshape(2, -1).T - np.subtract(GRID_SHAPE, 1) / 2) / 24
).T
GRID = np.array([_COLUMNS, _ROWS], np.float32)


def signed_distances(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the outline of a mask of 0 and 255; negative inside."""
    outside, inside = (cv2.distanceTransform(image, cv2.DIST_L2, 3) for image in (~mask, mask))
    return np.where(mask, 0.5 - inside, outside - 0.5).clip(-CROP, CROP)


def measure_box(mask: np.ndarray) -> np.ndarray:
    """Centred across on the centre of mass, which swinging limbs hardly move."""
    _, top, width, height = cv2.boundingRect(mask)
    columns = cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0]
    return np.array(
        [columns @ np.arange(len(columns)) / max(columns.sum(), 1), top + (height - 1) / 2, max(width, height, 1)]
    )


def sample_grid(distances: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The distances (N, grid points) in boxes (N, 3), from -1 to 1."""
    x, y, size = boxes.T.astype(np.float32)[..., None]
    samples = cv2.remap(distances, x + size * GRID[0], y + size * GRID[1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.clip(samples / (FARTHEST * size), -1, 1)


@dataclass(frozen=True, eq=False)
class Subspace:
    """Principal components."""

    mean: np.ndarray  # (D,)
    axes: np.ndarray  # (d, D), orthonormal

    @classmethod
    def fit(cls, samples: np.ndarray, count: int) -> "Subspace":
        mean = samples.mean(0)
        centred = samples - mean
        axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:count]
        return cls(mean.astype(np.float32), np.ascontiguousarray(axes, np.float32))

    def reduce(self, samples: np.ndarray) -> np.ndarray:
        return (samples - self.mean) @ self.axes.T

    def restore(self, reduced: np.ndarray) -> np.ndarray:
        return reduced @ self.axes + self.mean

    def left_over(self, samples: np.ndarray, reduced: np.ndarray) -> np.ndarray:
        """The squared distance of each sample from the subspace."""
        centred = samples - self.mean
        return np.einsum("nd,nd->n", centred, centred) - np.einsum("nd,nd->n", reduced, reduced)
