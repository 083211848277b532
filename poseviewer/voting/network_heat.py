"""The landmark network's heatmaps, turned onto a box's grid as vote maps."""

import numpy as np

from poseviewer.support.kernels import kernel
from poseviewer.voting.network_landmarks import HEAT_CELLS, Glance
from poseviewer.voting.vote_maps import VoteMaps

_FAINTEST = 0.004  # the heat that is kept
_COLD = -9.0  # log odds that add nothing to it


def draw_heat(maps: VoteMaps, glance: Glance, blend: np.ndarray, xy: np.ndarray, confidence: np.ndarray) -> None:
    """Fill the maps of the landmarks `xy` (L, 2), each with its confidence as its mass.

    A landmark between two of the network's, such as the lower spine, takes both their maps, moved to it and weighed by
    `blend` (L, 33).
    """
    # A heatmap's cell i stands for the share i / HEAT_CELLS of the view, which is its corner, not its centre.
    matrix = glance.view.matrix(HEAT_CELLS)
    landmarks, sources = np.nonzero(blend)
    to_heat = np.linalg.inv(matrix[:, :2])
    corners = matrix[:, 2] - matrix[:, :2].sum(1) / 2 + xy[landmarks] - glance.xy[sources]
    starts, steps = (maps.origin - corners) @ to_heat.T, to_heat * maps.cell
    density = maps.density
    cells = np.arange(density.shape[1], dtype=np.float32)
    across, down = np.exp(-((cells - maps.to_cells(xy).T[..., None].astype(np.float32)) ** 2).clip(max=200) / 8)
    # A hidden landmark has next to no heat, and then its regressed place is all that there is.
    np.multiply(0.05 * down[..., None], across[:, None], out=density)
    add_heat(glance.heat, glance.order[sources], starts, steps, blend[landmarks, sources], landmarks.copy(), density)
    density *= density >= _FAINTEST
    density *= (confidence / np.maximum(density.sum((1, 2)), 1e-6)).astype(np.float32)[:, None, None]


@kernel
def add_heat(
    heat: np.ndarray,
    channels: np.ndarray,
    starts: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    planes: np.ndarray,
    density: np.ndarray,
) -> None:
    """Add channels (N,) of the log odds heat (H, W, C), as chances times weights (N,), to planes (N,) of density.

    Cell (column, row) of density (L, rows, columns) is read bilinearly at starts (N, 2) + steps (2, 2) @ (column, row).
    The steps only turn, mirror and scale.
    """
    height, width = heat.shape[:2]
    chance = np.zeros((height + 2, width + 2), np.float32)  # with a cold rim
    for n in range(len(channels)):
        left, right, top, bottom = width + 2, 0, height + 2, 0
        for j in range(1, height + 1):
            for i in range(1, width + 1):
                odds = heat[j - 1, i - 1, channels[n]]
                chance[j, i] = 0
                if odds > _COLD:
                    chance[j, i] = weights[n] / (1 + np.exp(-odds))
                    left, right, top, bottom = min(left, i - 1), max(right, i + 1), min(top, j - 1), max(bottom, j + 1)
        # Only the cells within reach of the warm patch's centre can fall on it.
        dx, dy = (left + right) / 2 - 1 - starts[n, 0], (top + bottom) / 2 - 1 - starts[n, 1]
        square = steps[0, 0] ** 2 + steps[1, 0] ** 2
        across, down = (steps[0, 0] * dx + steps[1, 0] * dy) / square, (steps[0, 1] * dx + steps[1, 1] * dy) / square
        reach = np.hypot(right - left, bottom - top) / (2 * np.sqrt(square)) + 1
        for row in range(max(int(down - reach), 0), min(int(down + reach) + 1, density.shape[1])):
            for column in range(max(int(across - reach), 0), min(int(across + reach) + 1, density.shape[2])):
                x = 1 + starts[n, 0] + steps[0, 0] * column + steps[0, 1] * row
                y = 1 + starts[n, 1] + steps[1, 0] * column + steps[1, 1] * row
                if left < x < right and top < y < bottom:
                    i, j = min(int(x), width), min(int(y), height)
                    upper = chance[j, i] + (x - i) * (chance[j, i + 1] - chance[j, i])
                    lower = chance[j + 1, i] + (x - i) * (chance[j + 1, i + 1] - chance[j + 1, i])
                    density[planes[n], row, column] += upper + (y - j) * (lower - upper)
