"""Sums of many 2D Gaussians: drawing them on a grid, and climbing to their peaks.

A covariance is the three numbers xx, xy and yy.
"""

import math
from functools import lru_cache

import numpy as np

from poseviewer.support.kernels import inline_kernel, kernel

_LEVELS = 8  # of blur, each with twice the variance of the last
_MOST_PIECES = 12
_BINOMIAL = np.array([[math.comb(n, k) / 2**n for k in range(_MOST_PIECES + 1)] for n in range(_MOST_PIECES + 1)], "f")


@inline_kernel
def decay(t: np.float32) -> np.float32:
    """exp(-t) for t >= 0, right to 0.003. Unlike exp, it vectorises."""
    t = min(t, np.float32(60)) * np.float32(0.125)
    root = np.float32(1) / (np.float32(1) + t * (np.float32(1) + t * (np.float32(0.5) + t * np.float32(0.2))))
    root *= root
    root *= root
    return root * root


def ellipse_axes(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Covariances (N, 3) to the long and short standard deviations, and the long one's angle from the x axis."""
    xx, xy, yy = covariance.T
    middle, swing = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return np.sqrt(middle + swing), np.sqrt(np.maximum(middle - swing, 0)), np.arctan2(2 * xy, xx - yy) / 2


def draw_gaussians(
    side: int, planes: int, plane: np.ndarray, mean: np.ndarray, covariance: np.ndarray, weight: np.ndarray, blur: float
) -> np.ndarray:
    """The sums (planes, side, side) of weighted Gaussians, each widened by `blur`. All lengths are in cells.

    Drawing each one cell by cell would cost more than the points that it stands for. So a Gaussian becomes a short
    row of round ones, which are counted as points on a grid for their size, and each grid is blurred once.
    """
    least = max(blur, 0.7)
    spacing, margin, spreads = _pyramid(side, least)
    sides = np.array([spread.shape[1] for spread in spreads])
    starts = np.concatenate([[0], np.cumsum(planes * sides**2)])
    counts = np.zeros(starts[-1], np.float32)
    _count_pieces(counts, starts, sides, spacing, margin, plane, mean, covariance, weight, np.float32(least**2))
    # Rows are spread level by level; one product then spreads the columns of every level and adds the levels.
    levels = np.split(counts, starts[1:-1])
    rows = [s @ level.reshape(planes, n, n) for s, level, n in zip(spreads, levels, sides, strict=True)]
    return (np.concatenate(rows, 2).reshape(planes * side, -1) @ np.hstack(spreads).T).reshape(planes, side, side)


@lru_cache(16)
def _pyramid(side: int, least: float) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Each level's spacing, how far its grid reaches past the cells, and its blur as a matrix (side, points)."""
    sigma = least * np.sqrt(2) ** np.arange(_LEVELS)
    spacing, margin = 1.2 * sigma, 2.4 * sigma
    spreads = []
    for level in range(_LEVELS):
        points = np.arange(-margin[level], side + margin[level] + spacing[level], spacing[level])
        # Sharing a point among its neighbours on the grid has already blurred it a little.
        variance = sigma[level] ** 2 - spacing[level] ** 2 / 6
        squares = (np.arange(side)[:, None] - points) ** 2 / (2 * variance)
        # Cut off, since tiny numbers slow the processor down.
        spreads.append((np.exp(-squares) * (squares < 12) / np.sqrt(2 * np.pi * variance)).astype(np.float32))
    return spacing.astype(np.float32), margin.astype(np.float32), spreads


@kernel
def _count_pieces(
    counts: np.ndarray,
    starts: np.ndarray,
    sides: np.ndarray,
    spacing: np.ndarray,
    margin: np.ndarray,
    plane: np.ndarray,
    mean: np.ndarray,
    covariance: np.ndarray,
    weight: np.ndarray,
    least: np.float32,
) -> None:
    """Add each Gaussian, as points along its long axis with binomial weights, to the level of its short axis."""
    half = np.float32(0.5)
    for i in range(len(weight)):
        xx, xy, yy = covariance[i, 0] + least, covariance[i, 1], covariance[i, 2] + least
        lean = half * (xx - yy)
        swing = np.sqrt(lean * lean + xy * xy)
        level = np.uint64(0)
        for step in range(_LEVELS - 1):
            level += np.uint64(half * (xx + yy) - swing > np.float32(1.41 * 2**step) * least)
        gaps = min(int((swing + swing) / (least * np.float32(1 << int(level))) + np.float32(0.7)), _MOST_PIECES)
        scale, side = np.float32(1) / spacing[level], sides[level]
        reach = np.float32(4) / np.float32(max(gaps, 1))
        step_x = scale * np.sqrt(reach * abs(swing + lean))
        step_y = scale * np.copysign(np.sqrt(reach * abs(swing - lean)), xy)
        x = (mean[i, 0] + margin[level]) * scale - half * np.float32(gaps) * step_x
        y = (mean[i, 1] + margin[level]) * scale - half * np.float32(gaps) * step_y
        first, last = starts[level] + plane[i] * side * side, np.float32(side - 1)
        for piece in range(gaps + 1):
            if (x >= 0) & (x < last) & (y >= 0) & (y < last):
                share_point(counts, first, side, x, y, weight[i] * _BINOMIAL[np.uint64(gaps), piece])
            x, y = x + step_x, y + step_y


@inline_kernel
def share_point(counts: np.ndarray, first: int, side: int, x: float, y: float, weight: float) -> None:
    """Share a weight among the four cells around (x, y), in the square that begins at `first` of flat counts."""
    column, row = int(x), int(y)
    right, lower = np.float32(x) - np.float32(column), np.float32(weight) * (np.float32(y) - np.float32(row))
    upper, cell = np.float32(weight) - lower, first + row * side + column
    counts[np.uint64(cell)] += upper - upper * right
    counts[np.uint64(cell + 1)] += upper * right
    counts[np.uint64(cell + side)] += lower - lower * right
    counts[np.uint64(cell + side + 1)] += lower * right


def climb(seed: np.ndarray, mean: np.ndarray, covariance: np.ndarray, weight: np.ndarray, blur: float) -> np.ndarray:
    """The peak (2,) that hill climbing reaches from the seed, on Gaussians widened by `blur`."""
    xx, xy, yy = covariance[:, 0] + blur**2, covariance[:, 1], covariance[:, 2] + blur**2
    determinant = xx * yy - xy**2
    terms = np.array([*mean.T, yy / determinant, -xy / determinant, xx / determinant, weight / np.sqrt(determinant)])
    return np.array(_climb(terms.astype(np.float32), np.float32(seed[0]), np.float32(seed[1]), 0.01 * float(blur)))


@kernel
def _climb(terms: np.ndarray, x: np.float32, y: np.float32, still: float) -> tuple[float, float]:
    """`terms` (6, N) are the means, the inverse covariances and the Gaussians' heights.

    Each step goes to the mean of the means, weighted by density and inverse covariance, which never goes downhill.
    """
    for _ in range(100):
        xx = xy = yy = pull_x = pull_y = np.float32(0)
        for i in range(terms.shape[1]):
            dx, dy = terms[0, i] - x, terms[1, i] - y
            u, v = terms[2, i] * dx + terms[3, i] * dy, terms[3, i] * dx + terms[4, i] * dy
            density = terms[5, i] * decay(np.float32(0.5) * (u * dx + v * dy))
            pull_x, pull_y = pull_x + density * u, pull_y + density * v
            xx, xy, yy = xx + density * terms[2, i], xy + density * terms[3, i], yy + density * terms[4, i]
        determinant = float(xx) * yy - float(xy) * xy
        if not determinant > 0:
            break
        step_x, step_y = (
            (float(yy) * pull_x - xy * pull_y) / determinant,
            (float(xx) * pull_y - xy * pull_x) / determinant,
        )
        x, y = np.float32(x + step_x), np.float32(y + step_y)
        if abs(step_x) + abs(step_y) < still:
            break
    return float(x), float(y)
