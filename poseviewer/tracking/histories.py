"""One person's poses over time, in the form that the checks need."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from poseviewer.body.measures import person_size
from poseviewer.body.skeleton import Skeleton
from poseviewer.labels.overview import never_seen
from poseviewer.labels.poses import Origin, Poses

TRACKED_TOLERANCE, ESTIMATED_TOLERANCE = 0.05, 0.1  # of the height: what each kind of confidence is the chance of

_LIMB_NAMES = {
    ("shoulder", "elbow"): "upper arm",
    ("elbow", "hand"): "forearm",
    ("elbow", "wrist"): "forearm",
    ("hip", "knee"): "thigh",
    ("knee", "foot"): "shin",
    ("knee", "ankle"): "shin",
    ("lower spine", "upper spine"): "trunk",
    ("upper spine", "head"): "neck",
}


@dataclass(frozen=True, eq=False)
class History:
    """N rows in the order of their frames."""

    skeleton: Skeleton
    person: int
    frame: np.ndarray  # (N,)
    seconds: np.ndarray  # (N,)
    xy: np.ndarray  # (N, L) complex, in square pixels
    size: np.ndarray  # (N,) the person's height, steadied over time
    origin: np.ndarray  # (N, L)
    doubt: np.ndarray  # (N, L) one less the confidence of automatic points, and 0 for all others

    @classmethod
    def all_of(cls, poses: Poses, fps: float | None = None, pixel_aspect: float = 1.0) -> Iterator["History"]:
        seconds, doubt = poses.seconds(fps), doubts(poses)
        for person in poses.people:
            rows = np.flatnonzero(poses.person == person)
            xy = poses.xy[rows] * (pixel_aspect, 1)
            sample = slice(None, None, 1 + len(rows) // 5000)
            sizes = person_size(xy[sample], poses.skeleton)
            known = sizes > 0
            # A lone landmark has no size, so a usual one stands in.
            size = np.full(len(rows), 300.0)
            if known.any():
                size = np.interp(rows, rows[sample][known], running_median(sizes[known], 31))
            history = (poses.frame[rows], seconds[rows], xy.view(complex)[..., 0], size, poses.origin[rows])
            yield cls(poses.skeleton, person, *history, doubt[rows])


def doubts(poses: Poses) -> np.ndarray:
    automatic = (poses.origin >= Origin.TRACKED) & np.isfinite(poses.confidence)
    automatic &= ~never_seen(poses.confidence == 0, poses.origin == Origin.ESTIMATED)
    return np.where(automatic, 1 - poses.confidence, 0).clip(0, 1)


def expected_error(doubt: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The median, as a share of the height, of heavy-tailed errors with this much beyond the tolerance."""
    tolerance = np.where(origin == Origin.TRACKED, TRACKED_TOLERANCE, ESTIMATED_TOLERANCE)
    return tolerance * np.sqrt(doubt / (1.03 - doubt))


def running_median(values: np.ndarray, width: int) -> np.ndarray:
    """Of (N,) values without NaN."""
    from scipy.ndimage import median_filter

    return (
        median_filter(values, width, mode="reflect") if len(values) > width else np.full_like(values, np.median(values))
    )


def runs(flagged: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row and the one past the last of each run of flagged rows in consecutive frames."""
    joined = flagged[1:] & flagged[:-1] & (np.diff(frames) == 1)
    return np.flatnonzero(flagged & ~np.append(False, joined)), np.flatnonzero(flagged & ~np.append(joined, False)) + 1


def spoken(skeleton: Skeleton, landmark: int) -> str:
    return skeleton.landmarks[landmark].replace("_", " ")


def spoken_list(skeleton: Skeleton, landmarks: tuple[int, ...]) -> str:
    names = [spoken(skeleton, landmark) for landmark in landmarks]
    if len(names) > 3:
        names = [*names[:2], f"{len(names) - 2} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def spoken_limb(skeleton: Skeleton, limb: tuple[int, int]) -> str:
    a, b = (spoken(skeleton, landmark) for landmark in limb)
    for side in ("left ", "right ", ""):
        if a.startswith(side) and b.startswith(side) and (name := _LIMB_NAMES.get((a[len(side) :], b[len(side) :]))):
            return side + name
    return f"the link from {a} to {b}"


def spoken_pair(skeleton: Skeleton, pair: tuple[int, int]) -> str:
    left, right = (spoken(skeleton, landmark) for landmark in pair)
    return f"left and {right}" if left.startswith("left ") and right == f"right {left[5:]}" else f"{left} and {right}"
