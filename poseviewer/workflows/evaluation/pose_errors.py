"""How far poses are from a reference, point by point."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from poseviewer.body.mapping import maps_onto_body, recipes
from poseviewer.body.measures import aligned_errors_3d, errors_2d, errors_3d, person_size
from poseviewer.body.skeleton import ROOT, Skeleton
from poseviewer.formats.label_file import has_only_3d
from poseviewer.labels.matching import SAME_PERSON, nearest_pairs, pair_distances, pairs_in_frames
from poseviewer.labels.poses import Poses, Visibility
from poseviewer.labels.remap import to_body, to_skeleton
from poseviewer.support.errors import InputError

# What a point that was left out counts as. No 2D error counts as more.
WORST_2D = 1.0
MISSING_3D_MM = 1000.0


@dataclass(frozen=True, eq=False)
class PoseErrors:
    """One row for each reference pose. NaN where the reference has nothing to compare with."""

    skeleton: Skeleton
    frame: np.ndarray  # (N,)
    person: np.ndarray  # (N,) as the reference numbers them
    found: np.ndarray  # (N, L, 2) pixels
    truth: np.ndarray  # (N, L, 2) pixels
    flat: np.ndarray  # (N, L) shares of the height h
    plain: np.ndarray  # (N, L) millimetres, relative to the lower spine
    aligned: np.ndarray  # (N, L) millimetres, after the best shift, turn and scale
    missing: np.ndarray  # (N, L) bool: in the reference, and left out of the result

    @classmethod
    def joined(cls, parts: Sequence["PoseErrors"]) -> "PoseErrors":
        if len({part.skeleton.landmarks for part in parts}) > 1:
            raise InputError("the test clips of one experiment need the same skeleton")
        columns = (np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)[1:])
        return cls(parts[0].skeleton, *columns)

    def __getitem__(self, rows: np.ndarray) -> "PoseErrors":
        return PoseErrors(self.skeleton, *(getattr(self, field.name)[rows] for field in fields(self)[1:]))


def mean(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Of the values that are there; NaN, and no warning, where there are none."""
    count = np.isfinite(values).sum(axis)
    return np.nansum(values, axis) / np.where(count, count, np.nan)


def within(errors: np.ndarray, limit: float) -> np.ndarray:
    """1 for an error under the limit and 0 for another; NaN stays NaN. Its mean is the PCK."""
    return np.where(np.isnan(errors), np.nan, errors < limit)


def as_reference(truth: Poses) -> Poses:
    """Without what lies outside the picture, and as the body wherever there is 3D to compare."""
    outside = (truth.visibility == Visibility.OUTSIDE)[..., None]
    truth = replace(truth, xy=np.where(outside, np.nan, truth.xy))
    truth = truth[np.isfinite(truth.xy[..., 0]).any(1) | np.isfinite(truth.xyz[..., 0]).any(1)]
    return to_body(truth) if np.isfinite(truth.xyz).any() and maps_onto_body(truth.skeleton) else truth


def heights(truth: Poses, stills: bool) -> np.ndarray:
    """h (N,) in pixels. In a video it is each person's median, since foreshortening shrinks that of single poses."""
    body = to_body(truth) if maps_onto_body(truth.skeleton) else truth
    size = person_size(body.xy, body.skeleton)
    size[size == 0] = np.nan
    for person in [] if stills else truth.people:
        own = size[(truth.person == person) & np.isfinite(size)]
        size[truth.person == person] = np.median(own) if len(own) else np.nan
    return size


def compare(found: Poses, truth: Poses, stills: bool = False) -> PoseErrors:
    """People are paired by position, frame by frame. Landmarks that `found`'s skeleton cannot give are not scored."""
    truth = as_reference(truth)
    possible = np.array([bool(ways) for ways in recipes(found.skeleton, truth.skeleton)])
    if not possible.any():
        raise InputError("the result and the reference have no landmark in common")
    found = to_skeleton(found, truth.skeleton)
    xy, xyz = np.full_like(truth.xy, np.nan), np.full_like(truth.xyz, np.nan)
    own, other = _pair_people(truth, found)
    xy[own], xyz[own] = found.xy[other], found.xyz[other]

    height = heights(truth, stills)
    asked = np.isfinite(truth.xy[..., 0] / height[:, None]) & possible & (not has_only_3d(found))
    flat = np.where(asked, np.fmin(errors_2d(xy, truth.xy, height), WORST_2D), np.nan)
    missing = asked & np.isnan(xy[..., 0])
    plain = aligned = np.full(flat.shape, np.nan)
    if np.isfinite(found.xyz).any() and np.isfinite(truth.xyz).any() and maps_onto_body(truth.skeleton):
        asked = np.isfinite(truth.xyz[..., 0] + truth.xyz[:, ROOT, :1]) & possible
        plain, aligned = (
            np.where(asked, np.nan_to_num(measure(xyz, truth.xyz), nan=MISSING_3D_MM), np.nan)
            for measure in (errors_3d, aligned_errors_3d)
        )
        missing |= asked & np.isnan(xyz[..., 0])
    return PoseErrors(truth.skeleton, truth.frame, truth.person, xy, truth.xy, flat, plain, aligned, missing)


def _pair_people(truth: Poses, found: Poses) -> np.ndarray:
    """Rows (2, K) of the two. Poses without pixels, as in motion capture, are paired by their person's number."""
    own, other = pairs_in_frames(truth.frame, found.frame)
    apart = pair_distances(truth.xy, found.xy, own, other)
    apart[np.isinf(apart) & (truth.person[own] == found.person[other])] = 1e6
    known = np.isfinite(apart)
    # However bad a pose is, it is scored: every distance is squeezed under the limit for one person.
    squeezed = SAME_PERSON * apart[known] / (1 + apart[known])
    return nearest_pairs(own[known], other[known], squeezed).T
