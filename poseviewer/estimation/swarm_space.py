"""What a prior gives the swarm to search: where its swarms start, and the dimension that it may add."""

from functools import lru_cache

import numpy as np

from poseviewer.estimation.swarm_evidence import TABLE_SIZE
from poseviewer.estimation.swarm_kernels import EXAMPLES, GRAPH, SPLINES, Space
from poseviewer.priors.graph import covering_edges, neighbour_lists
from poseviewer.priors.prior import Prior
from poseviewer.priors.splines import cut_splines

_SHIFT = 0.08 * TABLE_SIZE
# Turn, tilt (positive looks down on the person), roll, shift in x and y, and size. A rough box is mostly too large.
_RANGES = [(-np.pi, np.pi), (-0.6, 0.9), (-0.6, 0.6), (-_SHIFT, _SHIFT), (-_SHIFT, _SHIFT), (-0.35, 0.15)]
# A swarm finds one good place, so a long spline with many gets a swarm for every few supporting poses.
_SPLINE_PIECE = 8
# One swarm may settle on a lesser peak, so a small prior's poses get several each.
_FEWEST_SWARMS = 256
# What a pose gains for being e times as common as another.
_COMMON_BONUS = 0.005


@lru_cache(maxsize=4)
def search_space(prior: Prior) -> tuple[Space, np.ndarray]:
    """The space, for a person of the default height, and each swarm's first anchor (S, 2)."""
    links, starts, ranges = np.zeros(1, int), np.zeros(1, int), _RANGES
    if prior.kind == "splines":
        pieces = cut_splines(prior.splines, _SPLINE_PIECE)
        links, starts = np.concatenate(pieces), np.cumsum([0, *map(len, pieces)])
        kind, ranges, anchors = SPLINES, [*ranges, (0, 1)], np.arange(len(pieces)).repeat(2).reshape(-1, 2)
    elif prior.kind == "graph":
        links, starts = neighbour_lists(prior.edges, len(prior))
        kind, ranges, anchors = GRAPH, [*ranges, (-1, 2)], covering_edges(prior.edges, len(prior))
    else:
        kind, anchors = EXAMPLES, np.arange(len(prior)).repeat(2).reshape(-1, 2)

    def floats(values: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(values, np.float32)

    def whole(values: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(values, np.int64)

    low, high = np.array(ranges).T
    space = Space(
        kind,
        floats(prior.poses),
        floats(prior.directions.reshape(len(prior), -1)),
        floats(prior.limb_lengths()),
        floats(_COMMON_BONUS * np.log(prior.shares / prior.shares.max())),
        whole(links),
        whole(starts),
        floats(low),
        floats(high),
    )
    return space, whole(np.tile(anchors, (-(-_FEWEST_SWARMS // len(anchors)), 1)))
