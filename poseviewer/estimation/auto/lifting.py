"""From a body's 2D track to its 3D: the steps of the default method, in order."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from poseviewer.body.kinematics import CHAINS, CHILDREN, dot, unit
from poseviewer.estimation.auto.bones import bones_of
from poseviewer.estimation.auto.candidates import depth_votes, frames_in_doubt
from poseviewer.estimation.auto.clock import LONGEST_GAP, Clock
from poseviewer.estimation.auto.depth_path import choose_depths, users_flips, with_depths, within_limits
from poseviewer.estimation.auto.fit import Sight, fit, onto_rays, place
from poseviewer.estimation.auto.flat import Flat
from poseviewer.estimation.auto.flat_path import choose_peaks
from poseviewer.estimation.auto.lengths import Build, Foreshortening, Lengths, judge_lengths, proposed_lengths, resizing
from poseviewer.estimation.auto.noise import root_slack
from poseviewer.estimation.auto.proposal import Proposal, propose, with_guess
from poseviewer.estimation.conditions import Conditions
from poseviewer.support.progress import Progress

# The vertical is averaged over this many seconds either way, which allows for a camera in the hand.
_UP_REACH = 4.0
# The shares of the two kinds of noise that are left after smoothing, and the error of a point that was only bridged.
_WHITE_LEFT, _LASTING_LEFT, _BRIDGED = 0.45, 0.8, 0.03


# The radians by which a healthy knee or elbow bends backwards, and the metres within which one is held back from more.
_GIVE, _FIRMLY = 0.09, 0.005
# So many frames tell a person's build for good.
_TELLS_BUILD = 300


class Lifted(NamedTuple):
    points: np.ndarray  # (N, 15, 3) metres, for a person of the default height
    chosen: np.ndarray  # (N, 15, 2) the peaks that they were fitted to
    up: np.ndarray  # (3,)
    misfit: np.ndarray  # (N,) metres by which the first proposal's bones miss those that are seen
    build: Build | None


def lift_points(flat: Flat, conditions: Conditions, progress: Progress, thorough: bool, build: Build | None) -> Lifted:
    """Every frame of `flat` shows enough of the body, or lies in a short gap."""
    poses, clock, chosen, noise = flat.track.poses, flat.clock, flat.chosen, flat.noise
    seen = np.isfinite(chosen[..., 0])
    sight = Sight(conditions.rays(poses.frame, chosen), noise, clock, root_slack(chosen, flat.scale, noise))
    # The network fills long gaps better than a smooth line does.
    shown = np.isfinite(clock.average(np.where(seen, 1.0, np.nan), LONGEST_GAP / 2))[..., None]
    rays = conditions.rays(poses.frame, np.where(shown, flat.smoothed, np.nan))
    white = np.where(clock.spans[:, None] < 0.1, _WHITE_LEFT, 1) * noise.white
    told = np.hypot(white, _LASTING_LEFT * noise.lasting + _BRIDGED * ~seen)

    up = np.tile(conditions.ground.up, (len(poses), 1)) if conditions.ground else None
    proposal = propose(rays, told, clock, up, views=2)
    placed = place(proposal.bones, rays, told, clock)
    misses = np.linalg.norm(bones_of(onto_rays(placed, rays) - placed), axis=-1)
    points = fit(onto_rays(placed, rays), sight, proposal, proposed_lengths(proposal), rounds=2)
    progress.update(0.3)

    # The first fit tells the second proposal the vertical, and what a detector should have seen.
    if flat.track.rivals is not None:
        chosen = choose_peaks(flat.track, flat.scale, clock, conditions.pixels(poses.frame, points))
        sight = replace(sight, rays=conditions.rays(poses.frame, chosen))
    if noise.lasting.any():
        rays = np.where(shown, points[..., :2] / points[..., 2:], np.nan)
    if up is None and not conditions.stills:
        up = unit(Clock(poses.time).average(proposal.up, _UP_REACH))
    proposal = propose(rays, told, clock, up, views=4)
    lengths = proposed_lengths(proposal)
    proposal = with_guess(proposal, poses.xyz, clock)
    points = fit(points, sight, proposal, lengths, rounds=1)
    if build:
        lengths = build.lengths
    elif not conditions.stills:
        lengths = judge_lengths(
            points, proposal, np.where(seen, np.hypot(noise.white, 2 * noise.lasting), np.inf), clock
        )
    progress.update(0.6)

    doubtful = frames_in_doubt(proposal.spread[..., 1].mean(1), clock) if thorough else np.empty(0, int)
    votes = depth_votes(replace(poses, xy=chosen), doubtful, conditions, progress)
    start, proposal = _settle_depths(points, proposal, lengths, flat, votes, conditions)
    points = fit(start, sight, proposal, lengths, rounds=3, earlier=points)
    if limited := _held_to_limits(points, proposal, clock, conditions):
        points = fit(points, sight, limited, lengths, rounds=2)
    if not conditions.stills:
        factor = build.resizing if build else resizing(points, seen, conditions.prior)
        points *= factor
        if build or seen.sum(0)[CHILDREN[CHAINS[:, -1]]].min() >= _TELLS_BUILD:
            build = Build(lengths, factor)
    progress.update(1)
    return Lifted(points, chosen, proposal.up.sum(0), misses.sum(1) / np.maximum(seen.sum(1) - 1, 1), build)


def _held_to_limits(points: np.ndarray, proposal: Proposal, clock: Clock, conditions: Conditions) -> Proposal | None:
    """A proposal that firmly straightens the limbs that the points bend the wrong way, or None if none is."""
    bones = bones_of(points)
    limited = within_limits(bones, conditions.prior.joints)
    beyond = np.linalg.norm(limited - bones, axis=-1) / np.maximum(np.linalg.norm(bones, axis=-1), 1e-6)
    share = np.clip(2 * clock.average(np.clip(beyond / _GIVE - 1, 0, 1), 0.07), 0, 1)[..., None]
    if not share.any():
        return None
    spread = proposal.spread * np.minimum(_FIRMLY / proposal.spread, 1) ** share
    return proposal._replace(bones=proposal.bones + share * (limited - proposal.bones), spread=spread)


def _settle_depths(
    points: np.ndarray, proposal: Proposal, lengths: Lengths, flat: Flat, votes: np.ndarray, conditions: Conditions
) -> tuple[np.ndarray, Proposal]:
    """The poses on the best path through the depth flips, and the proposal with the user's flips."""
    view, joints = Foreshortening.of(points), conditions.prior.joints
    depths = choose_depths(points, proposal, lengths, flat.clock, joints, votes)
    flips = users_flips(depths, conditions.depths_of(flat.track.poses), flat.clock)
    depths = np.where(flips, -depths, depths)
    bones = proposal.bones + (flips * (depths - dot(proposal.bones, view.sight)))[..., None] * view.sight
    start = onto_rays(with_depths(points, view, depths), points[..., :2] / points[..., 2:])
    return start, proposal._replace(bones=bones)
