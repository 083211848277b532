"""From one person's 2D evidence to their motion: the steps of the default method, in order."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from poseviewer.body.kinematics import dot, unit
from poseviewer.body.mapping import maps_onto_body
from poseviewer.body.skeleton import BODY
from poseviewer.estimation.auto.bones import BONES
from poseviewer.estimation.auto.candidates import depth_votes, frames_in_doubt
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.depth_path import choose_depths, users_flips, with_depths
from poseviewer.estimation.auto.fit import Sight, fit, onto_rays, place
from poseviewer.estimation.auto.flat_path import choose_peaks, settle_sides
from poseviewer.estimation.auto.lengths import Foreshortening, judge_lengths, proposed_lengths
from poseviewer.estimation.auto.noise import judge_noise, root_offsets
from poseviewer.estimation.auto.proposal import Proposal, propose, with_guess
from poseviewer.estimation.auto.smoothing import smooth
from poseviewer.estimation.auto.track import Track, units_per_metre
from poseviewer.estimation.conditions import Conditions
from poseviewer.estimation.geometric import FEWEST_LANDMARKS
from poseviewer.estimation.geometric_depths import impose_depths
from poseviewer.estimation.other_skeletons import with_body
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.remap import to_body
from poseviewer.priors.joints import JointStatistics, PartProbabilities
from poseviewer.support.progress import SILENT, Progress

# The share of a lasting error that counts in each frame, in the fit and for the network.
LASTING_SHARE, LASTING_TOLD, WHITE_TOLD, WHITE_TOLD_AGAIN = 0.6, 1.0, 0.6, 0.5
# The vertical is averaged over this many seconds either way, which allows for a camera in the hand.
_UP_REACH = 4.0
_SURE_ENOUGH, _FAR_OFF = 0.15, 0.17
USE_PATH, USE_VOTES, USE_UP, VIEWS, FLIP, AGAIN, RECHOOSE = True, True, True, 4, 0.0, False, True


class Flat(NamedTuple):
    """A track's 2D evidence after the best path through it."""

    track: Track
    clock: Clock
    scale: np.ndarray  # (N,) pixels a metre
    white: np.ndarray  # (N, L) metres
    lasting: np.ndarray  # (N, L) metres
    chosen: np.ndarray  # (N, L, 2) the peaks on the path
    smoothed: np.ndarray  # (N, L, 2)

    @property
    def noise(self) -> np.ndarray:
        return np.hypot(self.white, LASTING_SHARE * self.lasting)


class Motion(NamedTuple):
    poses: Poses  # in the track's own skeleton
    body: Poses | None
    up: np.ndarray  # (3,) the sum of every frame's idea of the vertical
    plausible: bool


def flatten(track: Track, stills: bool = False) -> Flat:
    """Settle sides and peaks, bridge short gaps and smooth. It serves any skeleton."""
    track = track if stills else track.bridged()
    clock = Clock.of(track.poses.time, stills)
    scale = units_per_metre(track.poses.xy, clock)
    track = settle_sides(track, scale, clock)
    chosen = choose_peaks(track, scale, clock)
    flat = Flat(track, clock, scale, *judge_noise(replace(track.poses, xy=chosen), scale, clock), chosen, chosen)
    return flat._replace(smoothed=smooth(chosen, flat.noise, scale, clock))


def finished(flat: Flat, xy: np.ndarray, conditions: Conditions) -> Poses:
    """The track's poses with estimated points at `xy` (N, L, 2), marked where they were bridged and not seen."""
    poses = flat.track.poses
    moved = flat.track.movable & np.isfinite(xy[..., 0])
    near = np.linalg.norm(xy - flat.chosen, axis=-1) < np.maximum(_FAR_OFF, 4 * flat.white) * flat.scale[:, None]
    seen = near & ~(poses.confidence < _SURE_ENOUGH) & (poses.visibility != Visibility.OCCLUDED)
    visibility = np.where(seen, Visibility.VISIBLE, Visibility.OCCLUDED)
    for camera, rows in conditions.cameras(poses.frame):
        beyond = ((xy[rows] < -0.5) | (xy[rows] > (camera.width - 0.5, camera.height - 0.5))).any(-1)
        visibility[rows] = np.where(beyond, Visibility.OUTSIDE, visibility[rows])
    return replace(
        poses,
        xy=np.where(moved[..., None], xy, poses.xy),
        confidence=np.where(moved & ~near, 0, poses.confidence),
        visibility=np.where(moved, visibility, poses.visibility).astype(np.uint8),
        origin=np.where(moved, np.uint8(Origin.ESTIMATED), poses.origin),
    )


def as_body(flat: Flat) -> Flat:
    if flat.track.poses.skeleton.landmarks == BODY.landmarks:
        return flat
    poses = to_body(replace(flat.track.poses, xy=flat.chosen))
    noise = judge_noise(poses, flat.scale, flat.clock)
    return Flat(
        Track(poses),
        flat.clock,
        flat.scale,
        *noise,
        poses.xy,
        smooth(poses.xy, np.hypot(*noise), flat.scale, flat.clock),
    )


def usable_rows(flat: Flat) -> np.ndarray:
    """The frames that show enough of the body for a pose, and those in short gaps between them."""
    enough = (np.isfinite(flat.chosen[..., 0]).sum(1) >= FEWEST_LANDMARKS) & (
        np.fmax.reduce(flat.chosen, 1) > np.fmin.reduce(flat.chosen, 1)
    ).any(-1)
    seconds = flat.clock.seconds
    before = np.maximum.accumulate(np.where(enough, seconds, -np.inf))
    after = np.minimum.accumulate(np.where(enough, seconds, np.inf)[::-1])[::-1]
    return after - before <= 0.501


def estimate_motion(track: Track, conditions: Conditions, progress: Progress = SILENT, thorough: bool = True) -> Motion:
    """2D for any skeleton, and 3D for one that maps onto the body."""
    flat = flatten(track, conditions.stills)
    if not maps_onto_body(track.poses.skeleton):
        return Motion(finished(flat, flat.smoothed, conditions), None, np.zeros(3), True)
    body, up, plausible = _lift(as_body(flat), conditions, progress)
    return Motion(with_body(finished(flat, flat.smoothed, conditions), body, conditions), body, up, plausible)


def _lift(whole: Flat, conditions: Conditions, progress: Progress) -> tuple[Poses, np.ndarray, bool]:
    usable = usable_rows(whole)
    xyz = np.full((len(usable), len(BODY), 3), np.nan)
    if not usable.any():
        return replace(finished(whole, whole.smoothed, conditions), xyz=xyz), np.zeros(3), False
    rivals = None if whole.track.rivals is None else whole.track.rivals[usable]
    flat = Flat(
        Track(whole.track.poses[usable], rivals), Clock.of(whole.clock.seconds[usable]), *(c[usable] for c in whole[2:])
    )
    poses = flat.track.poses
    points, proposal, chosen = _solve(flat, conditions, progress)
    xyz[usable] = points * conditions.scale_of(int(poses.person[0]))
    wanted = conditions.depths_of(whole.track.poses)
    for row in np.flatnonzero(wanted.any(1) & usable):
        xyz[row] = impose_depths(xyz[row], wanted[row])
    xy, evidence = whole.smoothed.copy(), whole.chosen.copy()
    xy[usable], evidence[usable] = conditions.pixels(poses.frame, xyz[usable]), chosen
    result = replace(finished(whole._replace(chosen=evidence), xy, conditions), xyz=xyz)
    return result, proposal.up.sum(0), True


@lru_cache(maxsize=4)
def _probabilities(joints: JointStatistics) -> PartProbabilities:
    return joints.probabilities(np.full(BONES, 0.15), 0.3)


def _solve(flat: Flat, conditions: Conditions, progress: Progress) -> tuple[np.ndarray, Proposal, np.ndarray]:
    poses, clock, chosen = flat.track.poses, flat.clock, flat.chosen
    offsets = root_offsets(chosen, flat.scale)
    slack = max(0.003, abs(float(np.median(offsets[:, 0]))) - float(np.median(flat.noise))) if len(offsets) else 0.003
    sight = Sight(conditions.rays(poses.frame, chosen), flat.noise, clock, slack)
    shown = np.isfinite(clock.average(np.where(np.isfinite(chosen[..., 0]), 1.0, np.nan), 0.26))
    rays = conditions.rays(poses.frame, np.where(shown[..., None], flat.smoothed, np.nan))
    smoothable = (clock.curvature[:, 1:2] != 0) | (clock.spans[:, None] < 0.1)
    blind = np.where(np.isfinite(chosen[..., 0]), 0, 0.03)

    def told(white_share: float) -> np.ndarray:
        return np.hypot(np.where(smoothable, white_share, 1) * flat.white, LASTING_TOLD * flat.lasting + blind)

    up = np.tile(conditions.ground.up, (len(poses), 1)) if conditions.ground else None
    proposal = propose(rays, told(WHITE_TOLD), clock, up)
    start = onto_rays(place(proposal.bones, rays, told(WHITE_TOLD), clock), rays)
    points = fit(start, sight, proposal, proposed_lengths(proposal), 2)
    progress.update(0.3)

    if RECHOOSE and flat.track.rivals is not None:
        chosen = choose_peaks(flat.track, flat.scale, clock, conditions.pixels(poses.frame, points))
        sight = replace(sight, rays=conditions.rays(poses.frame, chosen))
        points = fit(points, sight, proposal, proposed_lengths(proposal), 1)
    if AGAIN:
        rays = np.where(shown[..., None], points[..., :2] / points[..., 2:], np.nan)
    if up is None and USE_UP and not conditions.stills:
        up = unit(Clock(poses.time).average(proposal.up, _UP_REACH))
    proposal = propose(rays, told(WHITE_TOLD_AGAIN), clock, up, VIEWS)
    lengths = proposed_lengths(proposal)
    if np.isfinite(poses.xyz).any():
        proposal = with_guess(proposal, poses.xyz, clock)
    points = fit(points, sight, proposal, lengths, 1)
    if not conditions.stills:
        lengths = judge_lengths(
            points, proposal, np.where(blind > 0, np.inf, np.hypot(flat.white, 2 * flat.lasting)), clock
        )
    progress.update(0.6)

    view, start = Foreshortening.of(points), points
    depths = view.depth
    if USE_PATH:
        doubtful = frames_in_doubt(proposal.spread[..., 1].mean(1), clock) if USE_VOTES else np.empty(0, int)
        votes = depth_votes(replace(poses, xy=chosen), doubtful, conditions)
        joints = conditions.prior.joints
        depths = choose_depths(points, proposal, lengths, clock, joints, _probabilities(joints), votes)
        proposed = dot(proposal.bones, view.sight)
        proposal = proposal._replace(
            bones=proposal.bones - (FLIP * proposed * (proposed * depths < 0))[..., None] * view.sight
        )
    flips = users_flips(depths, conditions.depths_of(poses), clock)
    if flips.any():
        depths = np.where(flips, -depths, depths)
        bones = proposal.bones + (flips * (depths - dot(proposal.bones, view.sight)))[..., None] * view.sight
        proposal = proposal._replace(bones=bones)
    start = onto_rays(with_depths(points, view, depths), points[..., :2] / points[..., 2:])
    points = fit(start, sight, proposal, lengths, 4, points)
    progress.update(1)
    return points, proposal, chosen
