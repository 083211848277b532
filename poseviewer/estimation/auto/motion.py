"""From one person's 2D evidence to their motion."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from poseviewer.body.mapping import maps_onto_body
from poseviewer.body.skeleton import BODY
from poseviewer.estimation.auto.clock import LONGEST_GAP
from poseviewer.estimation.auto.flat import Flat, flatten
from poseviewer.estimation.auto.lengths import Build
from poseviewer.estimation.auto.lifting import lift_points
from poseviewer.estimation.auto.track import Track
from poseviewer.estimation.conditions import Conditions
from poseviewer.estimation.geometric import FEWEST_LANDMARKS
from poseviewer.estimation.geometric_depths import impose_depths
from poseviewer.estimation.other_skeletons import with_body
from poseviewer.labels.poses import Poses
from poseviewer.labels.remap import to_body
from poseviewer.support.progress import SILENT, Progress

# No person is seen if the nearest human pose misses the points by this many metres in three frames of four.
_IMPLAUSIBLE = 0.045
# What travels this many metres is seldom furniture, and more often someone in a hard pose, so it may miss by more.
_TRAVELLED, _IMPLAUSIBLE_IF_MOVING = 0.5, 0.09


class Motion(NamedTuple):
    poses: Poses  # in the track's own skeleton
    body: Poses | None
    up: np.ndarray  # (3,) the sum of every frame's idea of the vertical
    plausible: bool
    build: Build | None = None  # if there was enough to tell it by


def estimate_motion(
    track: Track, conditions: Conditions, progress: Progress = SILENT, thorough: bool = True, build: Build | None = None
) -> Motion:
    """2D for any skeleton, and 3D for one that maps onto the body. Only a `thorough` run calls on other methods."""
    flat = flatten(track, conditions.stills)
    skeleton = track.poses.skeleton
    if skeleton.landmarks == BODY.landmarks:
        return _body_motion(flat, conditions, progress, thorough, build)
    own = flat.finished(flat.smoothed, conditions)
    if not maps_onto_body(skeleton):
        return Motion(own, None, np.zeros(3), True)
    mapped = to_body(replace(flat.track.poses, xy=flat.chosen))
    motion = _body_motion(
        Flat.through(Track(mapped), flat.clock, flat.scale, mapped.xy), conditions, progress, thorough, build
    )
    return motion._replace(poses=with_body(own, motion.poses, conditions))


def _body_motion(flat: Flat, conditions: Conditions, progress: Progress, thorough: bool, build: Build | None) -> Motion:
    poses, usable = flat.track.poses, _usable_rows(flat)
    xy, chosen, xyz = flat.smoothed.copy(), flat.chosen.copy(), np.full(poses.xyz.shape, np.nan)
    up, plausible = np.zeros(3), False
    if usable.any():
        lifted = lift_points(flat.only(usable), conditions, progress, thorough, build)
        xyz[usable], build = lifted.points * conditions.scale_of(flat.track.person), lifted.build
        wanted = conditions.depths_of(poses)
        for row in np.flatnonzero(wanted.any(1) & usable):
            xyz[row] = impose_depths(xyz[row], wanted[row])
        xy[usable], chosen[usable] = conditions.pixels(poses.frame[usable], xyz[usable]), lifted.chosen
        up, plausible = lifted.up, bool(np.quantile(lifted.misfit, 0.25) < _misfit_allowed(flat, usable))
        if conditions.stills:
            # With no other frames to go by, the fit moves more points off their landmark than onto it.
            xy = np.where(np.isnan(flat.chosen), xy, flat.chosen)
            chosen = flat.chosen
    body = replace(flat._replace(chosen=chosen).finished(xy, conditions), xyz=xyz)
    return Motion(body, body, up, plausible, build)


def _misfit_allowed(flat: Flat, rows: np.ndarray) -> float:
    xy = flat.smoothed[rows]
    ranges = np.linalg.norm(np.fmax.reduce(xy, 0) - np.fmin.reduce(xy, 0), axis=-1)
    moving = np.median(np.nan_to_num(ranges)) > _TRAVELLED * np.median(flat.scale[rows])
    return _IMPLAUSIBLE_IF_MOVING if moving else _IMPLAUSIBLE


def _usable_rows(flat: Flat) -> np.ndarray:
    """The frames that show enough of the body for a pose, and those in short gaps between them."""
    spread_out = (np.fmax.reduce(flat.chosen, 1) - np.fmin.reduce(flat.chosen, 1) > 1e-3).any(-1)
    enough = (np.isfinite(flat.chosen[..., 0]).sum(1) >= FEWEST_LANDMARKS) & spread_out
    before = np.maximum.accumulate(np.where(enough, flat.clock.seconds, -np.inf))
    after = np.minimum.accumulate(np.where(enough, flat.clock.seconds, np.inf)[::-1])[::-1]
    return after - before <= LONGEST_GAP
