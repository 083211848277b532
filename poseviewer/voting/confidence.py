"""Reading landmarks from vote maps, and how likely each is to be right."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from poseviewer.support.archive import Tree
from poseviewer.voting.vote_maps import VoteMaps

TOLERANCE = 0.1  # of the person's height: a point within it counts as right
_NEIGHBOURHOOD = 2.2  # cells
_FLOOR = 2e-3
# Cells: within the first, a vote counts in full, and the second is the deviation by which it then falls to the third.
_AS_EXPECTED, _STRAYING, _UNEXPECTED = 3.0, 4.0, 0.08
_TYPICAL = np.array([1.0, 0.5, 0.5, 0.5, 0.0, 4.0])  # slopes and intercept


def neighbourhoods(maps: VoteMaps) -> np.ndarray:
    """The vote mass around each cell (L, rows, columns), from 0 to 1."""
    return _nearness(maps.density.shape[1]) @ maps.density @ _nearness(maps.density.shape[2])


@cache
def _nearness(cells: int) -> np.ndarray:
    apart = abs(np.arange(cells) - np.arange(cells)[:, None])
    return (np.exp(-0.5 * (apart / _NEIGHBOURHOOD) ** 2) * (apart <= 5)).astype(np.float32)


def locate(maps: VoteMaps, around: np.ndarray, expected: np.ndarray | None = None) -> np.ndarray:
    """The landmarks (L, 2). A broad hill of votes beats a slightly higher spike, whose top is then still found.

    Far from where a landmark is `expected` (L, 2), votes count for less: they are often for the next person's.
    """
    density = maps.density + np.float32(0.08) * around
    if expected is not None:
        away = abs(np.arange(density.shape[1]) - maps.to_cells(expected).T[..., None])
        across, down = np.exp(-0.5 * (np.nan_to_num(away - _AS_EXPECTED).clip(0, 50) / _STRAYING) ** 2).astype("f")
        density *= np.maximum(down[:, :, None] * across[:, None], np.float32(_UNEXPECTED))
    return replace(maps, density=density).peaks()


def clues(maps: VoteMaps, around: np.ndarray, xy: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """What tells a right point from a wrong one (L, 5). A missing point looks like one without votes.

    They are the mass at the point, its share of the map, its twin's share of the mass there, and the mean mass and
    share of all the points, as logarithms.
    """
    placed = np.flatnonzero(np.isfinite(xy[:, 0]))
    found = np.tile(np.log([_FLOOR, 0.1, 1, _FLOOR, 0.1]), (len(xy), 1))
    if len(placed):
        column, row = np.rint(maps.to_cells(xy[placed])).astype(int).clip(0, np.array(around.shape[:0:-1]) - 1).T
        mass = around[placed, row, column] + _FLOOR
        twin = np.where(mirror[placed] == placed, 0, around[mirror[placed], row, column])
        own = np.log([mass, mass / (maps.density.sum((1, 2))[placed] + 10 * _FLOOR)])
        found[placed, :2], found[placed, 2], found[placed, 3:] = own.T, np.log(mass / (mass + twin)), own.mean(1)
    return found


@dataclass(frozen=True, eq=False)
class Calibration:
    """A logistic regression from `clues` to the chance that a point is within `TOLERANCE`."""

    slopes: np.ndarray  # (5,)
    intercepts: np.ndarray  # (L,)

    def __call__(self, found: np.ndarray) -> np.ndarray:
        return _logistic(found @ self.slopes + self.intercepts)

    @classmethod
    def fit(cls, found: np.ndarray, right: np.ndarray) -> "Calibration":
        """Learn from clues (N, L, 5) and whether each point was right (N, L): 1, 0, or NaN if that is not known.

        Slopes are drawn towards typical ones, which matters when the held-out points are few or nearly all right.
        """
        from scipy.optimize import minimize

        known = np.isfinite(right)
        landmarks = right.shape[1]
        design = np.column_stack([found[known], np.ones(known.sum()), np.eye(landmarks)[np.nonzero(known)[1]]])
        typical = np.concatenate([_TYPICAL, np.zeros(landmarks)])
        pull = np.concatenate([np.full(5, 4.0), [0.05], np.full(landmarks, 10.0)])

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            odds, strayed = design @ values, values - typical
            cost = (np.logaddexp(0, odds) - right[known] * odds).sum() + pull @ strayed**2 / 2
            return cost, design.T @ (_logistic(odds) - right[known]) + pull * strayed

        # More votes must never mean less confidence, or pictures unlike the held-out ones would look sure.
        bounds = [(0.6 * slope, None) for slope in _TYPICAL[:5]] + [(None, None)] * (landmarks + 1)
        values = minimize(loss, typical, jac=True, bounds=bounds, options={"maxiter": 200}).x
        return cls(values[:5], values[5] + values[6:])

    def to_tree(self) -> Tree:
        return {"slopes": self.slopes.tolist(), "intercepts": self.intercepts.tolist()}

    @classmethod
    def from_tree(cls, tree: Tree, landmarks: int) -> "Calibration":
        return cls(np.array(tree["slopes"], float).reshape(5), np.array(tree["intercepts"], float).reshape(landmarks))


def _logistic(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(odds / 2)
