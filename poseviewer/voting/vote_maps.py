"""Vote maps: what every source of evidence produces and every estimator consumes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class VoteMaps:
    """One density for each landmark, on one grid over a person's region.

    A map of zeros is no evidence, not a vote for its corner.
    """

    density: np.ndarray  # (L, rows, columns) float32, never negative
    origin: tuple[float, float]  # the pixel (x, y) at the centre of cell [0, 0]
    cell: tuple[float, float]  # a cell's width and height in pixels

    @property
    def has_evidence(self) -> np.ndarray:
        return self.density.max((1, 2)) > 0

    def to_pixels(self, cells: np.ndarray) -> np.ndarray:
        """(column, row) to (x, y), along the last axis."""
        return cells * self.cell + self.origin

    def to_cells(self, xy: np.ndarray) -> np.ndarray:
        return (xy - self.origin) / self.cell

    def peaks(self) -> np.ndarray:
        """Each map's highest point (L, 2) in pixels, placed between cells by a parabola; NaN without evidence."""
        count, rows, columns = self.density.shape
        maps = np.arange(count)
        row, column = np.divmod(self.density.reshape(count, -1).argmax(1), columns)
        top = self.density[maps, row, column]

        def shift(before: np.ndarray, after: np.ndarray, inside: np.ndarray) -> np.ndarray:
            bend = 2 * top - before - after
            return np.divide(after - before, 2 * bend, out=np.zeros(count), where=inside & (bend > 0))

        left, right = (self.density[maps, row, (column + step) % columns] for step in (-1, 1))
        above, below = (self.density[maps, (row + step) % rows, column] for step in (-1, 1))
        x = column + shift(left, right, (column > 0) & (column < columns - 1))
        y = row + shift(above, below, (row > 0) & (row < rows - 1))
        return np.where((top > 0)[:, None], self.to_pixels(np.stack([x, y], -1)), np.nan)
