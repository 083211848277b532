"""BlazePose's detector: where there may be people, as views for the landmark network."""

from collections.abc import Iterable

import cv2
import numpy as np

from poseviewer.voting.network_runner import Runner
from poseviewer.voting.network_views import View, view_around

_SIDE = 224
# The cells along a side of each output grid, and the anchors in a cell.
_GRIDS = ((28, 2), (14, 2), (7, 6))
_ANCHORS = np.concatenate(
    [(np.mgrid[:cells, :cells][::-1].reshape(2, -1).T.repeat(each, axis=0) + 0.5) / cells for cells, each in _GRIDS]
)
_LEAST_SCORE = 0.15
_SAME_HEAD = 0.6  # of a head's width


class Detector:
    def __init__(self, content: bytes) -> None:
        self._run = Runner(content, _SIDE, [(len(_ANCHORS), 12), (len(_ANCHORS), 1)], darkest=-1)

    def propose(self, image: np.ndarray, tiles: Iterable[View]) -> list[tuple[float, View]]:
        """A score and a view for each head that is found in the tiles, best first."""
        found = np.concatenate([self._scan(image, tile) for tile in tiles])
        found = found[np.argsort(-found[:, 0], kind="stable")]
        proposals = []
        while len(found):
            same = np.linalg.norm(found[:, 2:4] - found[0, 2:4], axis=1) <= _SAME_HEAD * abs(found[0, 1])
            same[0] = True
            mean = np.average(found[same], axis=0, weights=found[same, 0] ** 2)
            proposals.append((float(found[0, 0]), view_around(mean[4:6], mean[6:8])))
            found = found[~same]
        return proposals

    def _scan(self, image: np.ndarray, tile: View) -> np.ndarray:
        """Rows of: score, the head's width, and the x and y of the head, the hips and the top of the body's circle."""
        # A whole picture shrinks so much that single samples would miss most of a face.
        values, odds = self._run(
            cv2.resize(tile.picture(image, 2 * _SIDE), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        )
        scores = 0.5 + 0.5 * np.tanh(odds[:, 0] / 2)
        rows = np.flatnonzero(scores > _LEAST_SCORE)
        shares = values[rows].reshape(-1, 6, 2) / _SIDE
        points = tile.to_image(shares[:, [0, 2, 3]] + _ANCHORS[rows, None])
        return np.column_stack([scores[rows], shares[:, 1, 0] * 2 * abs(tile.up), points.reshape(-1, 6)])


def tiles_over(width: int, height: int, side: float) -> list[View]:
    """Upright squares that cover the picture and overlap by a fifth or more."""
    x, y = (
        np.linspace(side / 2, length - side / 2, min(int(np.ceil((length - side) / (0.8 * side))) + 1, 8))
        if length > side
        else [length / 2]
        for length in (width, height)
    )
    return [View(complex(column - 0.5, row - 0.5), -0.5j * side) for row in y for column in x]
