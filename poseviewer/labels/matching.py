"""Tell by position which poses are the same person."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from poseviewer.labels.poses import whole_frames
from poseviewer.labels.rows import Rows, placed

# Poses further apart than this share of their size are different people.
SAME_PERSON = 0.25
_SMALLEST_SIZE_PX = 40.0
_PAIRS_AT_ONCE = 2048


def pose_sizes(xy: np.ndarray) -> np.ndarray:
    """(N,): the longest side of each pose (N, L, 2), and a least size for a pose of a point or two."""
    # NumPy reduces the first axis of an array many times faster than a short, later one.
    by_landmark = np.ascontiguousarray(np.moveaxis(xy, 1, 0))
    width, height = (np.fmax.reduce(by_landmark) - np.fmin.reduce(by_landmark)).T
    return np.fmax(np.fmax(width, height), _SMALLEST_SIZE_PX)


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N,): the mean distance of poses (N, L, 2) over the points that both have, as a share of their size.

    Infinite where they share none.
    """
    return _mean_distances(a, b) / np.maximum(pose_sizes(a), pose_sizes(b))


def pair_distances(a: np.ndarray, b: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """`distances(a[i], b[j])`, for many more pairs than poses."""
    if not len(i):
        return np.empty(0)
    parts = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(i), _PAIRS_AT_ONCE))
    apart = np.concatenate([_mean_distances(a[i[part]], b[j[part]]) for part in parts])
    return apart / np.maximum(pose_sizes(a)[i], pose_sizes(b)[j])


def _mean_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squares = np.square(a - b)
    apart, ones = np.sqrt(squares[..., 0] + squares[..., 1]), np.ones(squares.shape[-2])
    shared = (apart >= 0) @ ones
    return np.where(shared > 0, np.fmax(apart, 0) @ ones / np.maximum(shared, 1), np.inf)


def pairs_in_frames(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices into two sorted lists of frames, for every pair that is in the same frame."""
    first, last = np.searchsorted(b, a), np.searchsorted(b, a, "right")
    counts = last - first
    return np.repeat(np.arange(len(a)), counts), np.arange(counts.sum()) - np.repeat(counts.cumsum() - last, counts)


def each_once(pairs: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Without the pairs that share either end with an earlier one."""
    used_a, used_b = set(), set()
    for a, b in pairs:
        if a not in used_a and b not in used_b:
            used_a.add(a)
            used_b.add(b)
            yield a, b


def nearest_pairs(a: np.ndarray, b: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """(K, 2): the pairs of indices that are near enough to be one person, nearest first, with each index used once."""
    near = np.flatnonzero(distance < SAME_PERSON)
    pairs = np.stack([a, b], 1)[near[np.argsort(distance[near], kind="stable")]].astype(np.int64)
    taken, left = np.zeros(len(pairs), bool), np.arange(len(pairs))
    # As `each_once`, in rounds: a pair is taken if it is the nearest that is left for both of its ends.
    while len(left):
        best, free = np.ones((2, len(left)), bool)
        for ends in pairs[left].T:
            nearest = np.full(ends.max() + 1, len(pairs))
            np.minimum.at(nearest, ends, left)
            best &= nearest[ends] == left
        for ends in pairs[left].T:
            free &= ~np.isin(ends, ends[best], kind="table")
        taken[left[best]], left = True, left[free]
    return pairs[taken]


def most_shared_points(a: Rows, b: Rows) -> int:
    """The most landmarks that two people both have in one frame. With none, nothing shows that they are two."""
    _, i, j = np.intersect1d(a.frame, b.frame, return_indices=True)
    return int((placed(a.points[i]) & placed(b.points[j])).sum(1).max(initial=0))


def match_rows(a: Rows, b: Rows) -> np.ndarray:
    """(K, 2): pairs of rows that show the same person in the same frame."""
    pairs = [np.empty((0, 2), np.int64)]
    for rows in whole_frames(a.frame, _PAIRS_AT_ONCE) if len(b) else ():
        first, stop = np.searchsorted(b.frame, (a.frame[rows.start], a.frame[rows.stop - 1] + 1))
        i, j = pairs_in_frames(a.frame[rows], b.frame[first:stop])
        apart = pair_distances(a.points["xy"][rows].copy(), b.points["xy"][first:stop].copy(), i, j)
        pairs.append(nearest_pairs(i, j, apart) + np.array([rows.start, first]))
    return np.concatenate(pairs)


def count_matches(a: Rows, b: Rows) -> Counter[tuple[int, int]]:
    """In how many frames each person of `a` is each person of `b`."""
    i, j = match_rows(a, b).T
    return Counter(zip(a.person[i].tolist(), b.person[j].tolist(), strict=True))
