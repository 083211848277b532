"""Tell by position which poses are the same person."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from poseviewer.labels.rows import Rows, placed

# Poses further apart than this share of their size are different people.
SAME_PERSON = 0.25
_SMALLEST_SIZE_PX = 40.0


def pose_sizes(xy: np.ndarray) -> np.ndarray:
    """(N,): the longest side of each pose (N, L, 2), and a least size for a pose of a point or two."""
    return np.fmax(np.fmax.reduce(np.fmax.reduce(xy, 1) - np.fmin.reduce(xy, 1), 1), _SMALLEST_SIZE_PX)


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N,): the mean distance of poses (N, L, 2) over the points that both have, as a share of their size.

    Infinite where they share none.
    """
    apart = np.hypot(*np.moveaxis(a - b, -1, 0))
    shared = np.isfinite(apart).sum(-1)
    size = np.maximum(pose_sizes(a), pose_sizes(b))
    return np.where(shared > 0, np.nansum(apart, -1) / np.maximum(shared, 1) / size, np.inf)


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


def nearest_pairs(a: np.ndarray, b: np.ndarray, distance: np.ndarray) -> Iterator[tuple[int, int]]:
    """The pairs that are near enough to be one person, nearest first, with each of `a` and `b` used once."""
    order = np.argsort(distance, kind="stable")[: np.count_nonzero(distance < SAME_PERSON)]
    return each_once(zip(a[order].tolist(), b[order].tolist(), strict=True))


def most_shared_points(a: Rows, b: Rows) -> int:
    """The most landmarks that two people both have in one frame. With none, nothing shows that they are two."""
    _, i, j = np.intersect1d(a.frame, b.frame, return_indices=True)
    return int((placed(a.points[i]) & placed(b.points[j])).sum(1).max(initial=0))


def match_rows(a: Rows, b: Rows) -> list[tuple[int, int]]:
    """Pairs of rows that show the same person in the same frame."""
    i, j = pairs_in_frames(a.frame, b.frame)
    return list(nearest_pairs(i, j, distances(a.points["xy"][i], b.points["xy"][j])))


def count_matches(a: Rows, b: Rows) -> Counter[tuple[int, int]]:
    """In how many frames each person of `a` is each person of `b`."""
    return Counter((int(a.person[i]), int(b.person[j])) for i, j in match_rows(a, b))
