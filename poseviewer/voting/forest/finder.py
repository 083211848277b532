"""Finding people: patches of an image pyramid vote for a person's centre and size, and mean shift finds the modes."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features import dense
from poseviewer.features.dense import APPEARANCE, CELL
from poseviewer.support.archive import Tree
from poseviewer.support.kernels import kernel
from poseviewer.voting.forest.trees import check_trees, find_leaves

DIAGONAL = 64  # of a person's box at the pyramid level that suits them
STEP = 2**0.5  # between levels
# The kernel grows with the person, as a balloon estimator's does.
_PLACE_BANDWIDTH = 0.1  # of the diagonal
_SIZE_BANDWIDTH = 0.25  # in its logarithm
_LEAST_VOTE = 0.04
_MOST_SEEDS = 40
_LEAST_STRENGTH = 0.5
_LEAST_OF_BEST = 0.15
_SMALLEST_DIAGONAL = 40  # pixels


class Hypothesis(NamedTuple):
    box: Box
    strength: float  # the votes of its own features; no probability, as small and bent people have fewer
    features: np.ndarray  # (N, 2) pixels: the patches that were assigned to it


@dataclass(frozen=True, eq=False)
class PersonFinder:
    nodes: np.ndarray
    roots: np.ndarray
    # (leaves, 5) float32: weight, offset to the centre, log of the diagonal over DIAGONAL, width over diagonal
    votes: np.ndarray
    smallest: float  # the shortest diagonal to look for, as a share of the picture's shorter side

    def hypotheses(self, image: np.ndarray, most: int = 12) -> list[Hypothesis]:
        """Places that may hold a person, strongest first. A patch supports only the first one that it voted for."""
        votes, voter, patches, seeds = self._vote(image)
        found: list[Hypothesis] = []
        modes = seeds[np.argsort(-seeds[:, 0], kind="stable")[:_MOST_SEEDS]]
        share = np.empty(len(votes), np.float32)
        for mode in modes:
            shift_to_mode(votes, mode, share)
        while len(modes) and len(found) < most:
            best = int(modes[:, 0].argmax())
            mode, claimed = modes[best], modes[best, 0]
            shift_to_mode(votes, mode, share)
            if mode[0] < 0.9 * claimed:
                continue  # Its voters went to someone else, so it waits its turn again.
            if mode[0] < max(_LEAST_STRENGTH, _LEAST_OF_BEST * found[0].strength if found else 0):
                break
            own = np.unique(voter[share > 0.3])
            found.append(Hypothesis(_box_of(mode), float(mode[0]), patches[own]))
            votes[np.isin(voter, own), 0] = 0
            modes = np.delete(modes, best, 0)
        return found

    def _vote(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Votes (V, 5) in the picture's pixels, the patch that cast each, the patches (N, 2), and seeds like votes."""
        height, width = image.shape[:2]
        diagonal = max(self.smallest * min(width, height), _SMALLEST_DIAGONAL) * STEP**0.5
        empty = np.empty((0, 5), np.float32)
        votes, seeds, voters, patches = [empty], [empty], [np.empty(0, int)], [empty[:, :2]]
        while diagonal < STEP * np.hypot(width, height) and min(width, height) * DIAGONAL / diagonal > 2 * CELL:
            scale = DIAGONAL / diagonal
            size = (CELL * round(width * scale / CELL), CELL * round(height * scale / CELL))
            level = dense.cut_out(image, np.array([[scale, 0, 0], [0, scale, 0]]), size)
            xy, descriptors = describe_all(level)
            leaves = find_leaves(self.nodes, self.roots, descriptors)
            patch, tree = np.nonzero(self.votes[:, 0][leaves] > _LEAST_VOTE)
            cast = self.votes[leaves[patch, tree]]
            cast[:, 0] /= len(self.roots)
            cast[:, 1:3] += xy[patch]
            peaks = _crowded_cells(cast, size)
            for table in (cast, peaks):
                table[:, 1:3] /= scale
                table[:, 3] += np.log(diagonal)
            votes.append(cast)
            seeds.append(peaks)
            voters.append(patch + sum(map(len, patches)))
            patches.append(xy / scale)
            diagonal *= STEP
        return np.concatenate(votes), np.concatenate(voters), np.concatenate(patches), np.concatenate(seeds)

    def to_tree(self) -> Tree:
        return {"nodes": self.nodes, "roots": self.roots, "votes": self.votes, "smallest": self.smallest}

    @classmethod
    def from_tree(cls, tree: Tree) -> "PersonFinder":
        finder = cls(tree["nodes"], tree["roots"], tree["votes"].astype(np.float32), float(tree["smallest"]))
        if finder.votes.shape[1:] != (5,):
            raise ValueError("its leaves are malformed")
        check_trees(finder.nodes, finder.roots, 8 * len(APPEARANCE), len(finder.votes))
        return finder


def describe_all(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres (N, 2) and descriptors of every other cell, as on a chessboard."""
    planes = dense.channels(picture).planes
    rows, columns = np.indices(planes.shape[1:3], np.int32).reshape(2, -1)
    cells = np.stack([columns, rows], 1)[(rows + columns) % 2 == 0]
    return dense.centres(cells), dense.describe(planes, cells)


def _crowded_cells(votes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Where to start mean shift (S, 5): the cells of one level that hold more votes than their neighbours."""
    columns, rows = size[0] // CELL, size[1] // CELL
    x, y = (votes[:, 1:3] / CELL).astype(int).clip(0, (columns - 1, rows - 1)).T
    raw = np.bincount(y * columns + x, votes[:, 0], rows * columns).reshape(rows, columns).astype(np.float32)
    counts = cv2.GaussianBlur(raw, (0, 0), 1.3)
    y, x = np.nonzero((counts == cv2.dilate(counts, np.ones((3, 3)))) & (counts > _LEAST_STRENGTH / 40))
    return np.column_stack([counts[y, x], (x + 0.5) * CELL, (y + 0.5) * CELL, 0 * x, 0 * x]).astype(np.float32)


def _box_of(mode: np.ndarray) -> Box:
    _, x, y, log_diagonal, wide = mode.tolist()
    width, height = float(np.exp(log_diagonal)) * wide, float(np.exp(log_diagonal) * np.sqrt(max(1 - wide**2, 0)))
    return Box(x - width / 2, y - height / 2, width, height)


@kernel
def shift_to_mode(votes: np.ndarray, mode: np.ndarray, share: np.ndarray) -> None:
    """Climb from mode (5,) through votes (V, 5): weight, x, y, log size, shape.

    The mode's weight becomes the density there, its shape the mean of its votes', and share (V,) each vote's kernel.
    """
    sums = np.empty(5)
    for _ in range(12):
        reach = np.float32(1 / (_PLACE_BANDWIDTH * np.exp(mode[3])))
        sums[:] = 0
        for v in range(len(votes)):
            square = ((votes[v, 1] - mode[1]) * reach) ** 2 + ((votes[v, 2] - mode[2]) * reach) ** 2
            square += ((votes[v, 3] - mode[3]) / np.float32(_SIZE_BANDWIDTH)) ** 2
            share[v] = 0
            if square < 6:
                share[v] = np.exp(np.float32(-0.5) * square)
                sums[0] += share[v] * votes[v, 0]
                for k in range(1, 5):
                    sums[k] += share[v] * votes[v, 0] * votes[v, k]
        mode[0] = sums[0]
        if sums[0] <= 0:
            return
        moved = (abs(sums[1] / sums[0] - mode[1]) + abs(sums[2] / sums[0] - mode[2])) * reach
        for k in range(1, 5):
            mode[k] = sums[k] / sums[0]
        if moved < 0.05:
            return
