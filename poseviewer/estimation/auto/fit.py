"""All of a track's points at once, fitted to their rays, the proposal, the limb lengths and each other."""

from dataclasses import dataclass

import numpy as np

from poseviewer.body.skeleton import ROOT
from poseviewer.estimation.auto import smoothing
from poseviewer.estimation.auto.bones import TO_LANDMARKS, bones_of
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.fit_kernels import (
    BAND_WIDTH,
    add_lengths,
    add_motion,
    add_proposal,
    add_rays,
)
from poseviewer.estimation.auto.lengths import Lengths
from poseviewer.estimation.auto.noise import Noise
from poseviewer.estimation.auto.proposal import Proposal
from poseviewer.estimation.auto.solvers import solve_banded
from poseviewer.support.parallel import parallel_map

# The seconds that are solved together, and those of context on each side. Pieces bound memory and share the cores.
_PIECE, _MARGIN = 4.0, 0.6
_FEWEST_FRAMES, _MOST_FRAMES = 64, 400
# Across, down and in depth: the seconds that a proposal's error lasts, and the weights of its size and its change.
_LASTS, _TRUST, _DRIFT = np.array([(0.2, 0.2, 0.3), (0.15, 0.15, 1.6), (0.0, 0.0, 3.2)])
# How the penalty on acceleration is shared between the points, along the same axes, and the bones.
_POINT_STIFFNESS, _BONE_STIFFNESS = np.array([0.7, 0.7, 1.5]), 0.5
# In metres.
_NEAREST, _FARTHEST, _LONGEST_STEP = 0.2, 300.0, 0.5
# It keeps the equations solvable where nothing else fixes the distance.
_DAMPING = 0.5


@dataclass(frozen=True, eq=False)
class Sight:
    """What was seen of one person's body."""

    rays: np.ndarray  # (N, 15, 2), NaN where missing
    noise: Noise
    clock: Clock
    root_slack: float  # how far the lower spine may be from between the hips, in metres


def place(bones: np.ndarray, rays: np.ndarray, noise: np.ndarray, clock: Clock) -> np.ndarray:
    """The points (N, 15, 3) of poses with these bones, moved to where they best meet their rays."""
    pose = TO_LANDMARKS @ bones
    weights = np.isfinite(rays[..., :1]) / (noise[..., None] ** 2 + 0.02**2)
    weights = weights / np.maximum(weights.sum(1, keepdims=True), 1e-9)
    rays = np.nan_to_num(rays)
    # A point is on its ray where the root's (x, y) = ray * the root's depth + offset.
    offsets = rays * pose[..., 2:] - pose[..., :2]
    mean_ray, mean_offset = ((weights * values).sum(1, keepdims=True) for values in (rays, offsets))
    # Matching the two spreads, unlike least squares, keeps a pose that fits badly from flying off or behind us.
    seen, posed = ((weights * values**2).sum((1, 2)) for values in (rays - mean_ray, offsets - mean_offset))
    depth = np.sqrt(posed / np.where(seen > 1e-12, seen, np.nan))
    known = np.isfinite(depth)
    depth = np.interp(clock.seconds, clock.seconds[known], depth[known]) if known.any() else np.full(len(pose), 4.0)
    depth = np.clip(depth, _NEAREST - pose[..., 2].min(1), _FARTHEST)[:, None, None]
    return pose + np.concatenate([mean_ray * depth + mean_offset, depth], -1)


def onto_rays(points: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """The points (N, 15, 3), slid sideways onto those rays that there are."""
    across = np.where(np.isfinite(rays), rays * points[..., 2:], points[..., :2])
    return np.concatenate([across, points[..., 2:]], -1)


def fit(
    start: np.ndarray,
    sight: Sight,
    proposal: Proposal,
    lengths: Lengths,
    rounds: int,
    earlier: np.ndarray | None = None,
) -> np.ndarray:
    """Points (N, 15, 3) after some rounds of Gauss-Newton from `start`.

    How fast the person moves is judged from `earlier` points, or the start.
    """
    clock = sight.clock
    earlier = start if earlier is None else earlier
    distance = np.median(start[..., 2], axis=1, keepdims=True)
    ray_weights = np.isfinite(sight.rays[..., 0]) * (distance / sight.noise.per_frame) ** 2
    outlier = sight.noise.outlier / distance
    targets = proposal.bones @ proposal.axes.transpose(0, 2, 1)
    spread = np.ascontiguousarray(proposal.spread[..., [0, 0, 1]])
    trust = _TRUST * np.minimum(clock.spans[:, None] / _LASTS, 1)
    drift = _DRIFT * np.append(0, clock.linked / clock.steps)[:, None] * _LASTS
    # Distance is too uncertain to say how fast someone moves.
    steady = earlier.copy()
    steady[..., 2] -= earlier[:, ROOT, None, 2]
    point_stiffness = smoothing.stiffness(steady, clock)[..., None] * _POINT_STIFFNESS
    bone_stiffness = smoothing.stiffness(bones_of(earlier), clock) * _BONE_STIFFNESS
    length_weights = lengths.slack**-2.0 * np.ones((len(start), 1))
    metres = lengths.metres * np.ones((len(start), 1))

    def solve(rows: slice) -> np.ndarray:
        points = start[rows].copy()
        flat, changes = points.reshape(-1), drift[rows].copy()
        changes[0] = 0
        band, pull = np.empty((len(flat), BAND_WIDTH + 1)), np.empty(len(flat))
        for _ in range(rounds):
            band[:], pull[:] = 0, 0
            band[:, -1] = _DAMPING
            add_rays(
                band, pull, flat, sight.rays[rows].reshape(-1, 2), ray_weights[rows].ravel(), outlier[rows].ravel()
            )
            add_proposal(band, pull, flat, proposal.axes[rows], targets[rows], spread[rows], trust[rows], changes)
            add_lengths(band, pull, flat, metres[rows], length_weights[rows], sight.root_slack**-2)
            add_motion(band, pull, flat, clock.curvature[rows], point_stiffness[rows], bone_stiffness[rows])
            solve_banded(band, pull)
            steps = np.nan_to_num(pull).reshape(points.shape)
            points += steps * (_LONGEST_STEP / np.maximum(np.abs(steps).max((1, 2), keepdims=True), _LONGEST_STEP))
            np.maximum(points[..., 2], _NEAREST, out=points[..., 2])
        return points

    frames = int(np.clip(_PIECE / np.median(clock.spans), _FEWEST_FRAMES, _MOST_FRAMES))
    pieces = clock.pieces(frames, _MARGIN)
    return _joined(pieces, parallel_map(solve, [rows for rows, _ in pieces]))


def _joined(pieces: list[tuple[slice, slice]], answers: list[np.ndarray]) -> np.ndarray:
    """Neighbours differ by millimetres, mostly in distance, so each fades in over the rows that they share."""
    points = np.empty((pieces[-1][0].stop, *answers[0].shape[1:]))
    filled = 0
    for (rows, _), answer in zip(pieces, answers, strict=True):
        shared = filled - rows.start
        shares = np.sin(np.linspace(0, np.pi / 2, shared + 2)[1:-1, None, None]) ** 2
        points[rows.start : filled] += shares * (answer[:shared] - points[rows.start : filled])
        points[filled : rows.stop], filled = answer[shared:], rows.stop
    return points
