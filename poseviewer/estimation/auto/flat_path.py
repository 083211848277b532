"""The best path through a track's 2D evidence: which side is which, and which peak is the landmark."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from poseviewer.body.skeleton import Skeleton
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.solvers import cheapest_paths
from poseviewer.estimation.auto.track import Track

# How far a landmark strays between frames, apart from the body: at once (metres) and with time (metres a second).
_STRAY, _STRAY_SPEED = 0.05, 1.5
# What it costs, for each second and pair of landmarks, to overrule the source on left and right, and to do so
# for the arms without the legs.
_SWAP_COST, _TWIST_COST = 5.0, 10.0
# The same for taking another peak, for each factor of e by which it is lower, and for lying far from the 3D fit.
_RIVAL_COST, _LOWER_COST, _FAR_COST = 15.0, 15.0, 15.0
_MOST_GROUPS = 3
_PIECE, _MARGIN = 2000, 2.0
_FORBIDDEN = 1e6


def side_groups(skeleton: Skeleton) -> list[list[int]]:
    """Paired landmarks that change sides together, because limbs join them: for the body, the arms and the legs."""
    group = {landmark: {left, right} for left, right in skeleton.pairs for landmark in (left, right)}
    for a, b in skeleton.limbs:
        if a in group and b in group:
            joined = group[a] | group[b]
            group.update(dict.fromkeys(joined, joined))
    groups = sorted(
        {tuple(sorted(members)) for members in group.values()}, key=lambda members: (-len(members), members)
    )
    return [list(members) for members in groups[:_MOST_GROUPS]]


def _step_costs(states: np.ndarray, scale: np.ndarray, clock: Clock) -> np.ndarray:
    """The cost (N - 1, L, S, S) of moving between places (N, L, S, 2), beyond how the whole person moved."""
    shifts = np.diff(states[:, :, 0], axis=0)
    known = np.isfinite(shifts)
    drift = np.where(known, shifts, 0).sum(1) / np.maximum(known.sum(1), 1)
    allowed = (np.hypot(_STRAY, _STRAY_SPEED * clock.steps) * scale[1:])[:, None, None, None]
    x, y = (
        (states[1:, :, None, :, axis] - states[:-1, :, :, None, axis] - drift[:, axis, None, None, None]) / allowed
        for axis in range(2)
    )
    return np.nan_to_num(2 * np.log1p((x * x + y * y) / 2)) * clock.linked[:, None, None, None]


def _path(costs: np.ndarray, steps_of: Callable[[slice], np.ndarray], clock: Clock) -> np.ndarray:
    return np.concatenate(
        [cheapest_paths(costs[rows], steps_of(rows))[kept] for rows, kept in clock.pieces(_PIECE, _MARGIN)]
    )


def settle_sides(track: Track, scale: np.ndarray, clock: Clock) -> Track:
    """Swap left and right where that spares the limbs a jump. `scale` (N,) is pixels a metre."""
    poses = track.poses
    groups, mirror = side_groups(poses.skeleton), poses.skeleton.mirror
    movable = track.movable
    if not groups or not clock.linked.any() or not (movable & poses.exists).any():
        return track
    swapped = np.zeros((2 ** len(groups), len(mirror)), bool)
    for number, members in enumerate(groups):
        swapped[:, members] = (np.arange(len(swapped)) >> number & 1)[:, None]
    # Where one side is labelled, the label keeps its place and the rest of the limb is free to join it.
    free = movable & movable[:, mirror]
    orders = np.where(swapped & free[:, None], mirror, np.arange(len(mirror)))  # (N, S, L)
    rows = np.arange(len(poses))[:, None]
    sure = np.nan_to_num(poses.confidence, nan=1) * np.isfinite(poses.xy[..., 0])
    count = swapped.sum(1)
    twisted = np.minimum(count, count.max() - count) / 2
    costs = clock.spans[:, None] * (_SWAP_COST * sure @ swapped.T / 2 + _TWIST_COST * twisted + 1e-6 * count)
    costs += _FORBIDDEN * (
        np.stack([(~movable[:, g]).sum(1) > len(g) / 2 for g in groups], 1) @ swapped[:, [g[0] for g in groups]].T
    )

    def steps(part: slice) -> np.ndarray:
        places = poses.xy[rows[part, None], orders[part]].transpose(0, 2, 1, 3)
        return _step_costs(places, scale[part], clock[part]).sum(1, keepdims=True)

    order = orders[rows[:, 0], _path(costs[:, None], steps, clock)[:, 0]]
    columns = {name: getattr(poses, name)[rows, order] for name in ("xy", "confidence", "visibility", "origin")}
    # A source that mistook the sides has mistaken the depths too.
    columns["xyz"] = np.where((order == np.arange(len(mirror)))[..., None], poses.xyz, np.nan)
    return Track(replace(poses, **columns), None if track.rivals is None else track.rivals[rows, order])


def choose_peaks(track: Track, scale: np.ndarray, clock: Clock, expected: np.ndarray | None = None) -> np.ndarray:
    """The places (N, L, 2) along each landmark's steadiest path through its peaks, near `expected` ones if given."""
    poses = track.poses
    if track.rivals is None:
        return poses.xy
    places = np.concatenate([poses.xy[:, :, None], track.rivals[..., :2]], 2)
    costs = np.zeros(places.shape[:3])
    costs[..., 1:] = _RIVAL_COST * np.nan_to_num(poses.confidence)[..., None] - _LOWER_COST * np.log(
        track.rivals[..., 2]
    )
    if expected is not None:
        apart = np.linalg.norm(places - expected[:, :, None], axis=-1) / scale[:, None, None]
        costs += _FAR_COST * np.nan_to_num(2 * np.log1p((apart / 0.08) ** 2 / 2))
    costs = np.nan_to_num(costs * np.minimum(clock.spans, 0.1)[:, None, None], nan=_FORBIDDEN)
    costs[..., 1:] += _FORBIDDEN * ~np.isfinite(poses.xy[..., :1])
    states = _path(costs, lambda part: _step_costs(places[part], scale[part], clock[part]), clock)
    return np.take_along_axis(places, states[..., None, None], 2)[:, :, 0]
