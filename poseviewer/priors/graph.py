"""The pose graph: example poses, joined wherever a recorded motion went straight from one to another."""

from collections.abc import Sequence

import numpy as np


def join_poses(paths: Sequence[np.ndarray]) -> np.ndarray:
    """The different edges (E, 2) that the paths, each a row of pose numbers, walk along."""
    steps = np.sort(np.concatenate([np.stack([path[:-1], path[1:]], -1) for path in paths]), axis=1)
    return np.unique(steps[steps[:, 0] != steps[:, 1]], axis=0)


def neighbour_lists(edges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Pose i's neighbours are `neighbours[starts[i] : starts[i + 1]]`. A pose without edges is its own neighbour."""
    alone = np.setdiff1d(np.arange(count), edges)
    both_ways = np.unique(np.concatenate([edges, edges[:, ::-1], np.stack([alone, alone], -1)]), axis=0)
    return both_ways[:, 1], np.searchsorted(both_ways[:, 0], np.arange(count + 1))


def covering_edges(edges: np.ndarray, count: int) -> np.ndarray:
    """Few edges (S, 2) that between them touch every pose: where searches of the graph start."""
    neighbours, starts = neighbour_lists(edges, count)
    covered = np.zeros(count, bool)
    chosen = []
    # Poses with few neighbours choose first, while those neighbours are still free.
    for pose in np.argsort(np.diff(starts), kind="stable"):
        if not covered[pose]:
            around = neighbours[starts[pose] : starts[pose + 1]]
            partner = around[covered[around].argmin()]
            covered[[pose, partner]] = True
            chosen.append((pose, partner))
    return np.array(chosen)
