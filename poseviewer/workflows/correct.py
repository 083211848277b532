"""Solving again around a correction, from stored results alone."""

from dataclasses import replace

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground
from poseviewer.body.kinematics import CHILDREN, ON_PATH, PARENTS
from poseviewer.body.mapping import map_points
from poseviewer.body.skeleton import ROOT
from poseviewer.estimation.auto.bones import bones_of
from poseviewer.estimation.auto.motion import estimate_motion
from poseviewer.estimation.auto.track import Track, unseen
from poseviewer.estimation.conditions import Conditions, Depths
from poseviewer.estimation.other_skeletons import with_body
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import LABELS, Project
from poseviewer.labels.remap import to_body, to_skeleton
from poseviewer.labels.results import ResultWriter
from poseviewer.labels.store import Step
from poseviewer.priors.prior import Prior, load_prior
from poseviewer.support.files import StrPath
from poseviewer.workflows.depths import stored_depths
from poseviewer.workflows.setting import camera_of, ground_of
from poseviewer.workflows.sightings import confirmed_xy

# Seconds either way: the frames that may change, and those that are looked at.
REACH, CONTEXT = 0.5, 1.0
_MOST_CONTEXT_FRAMES = 240
_SAME_PIXEL = 0.05


def correct(
    results: Poses,
    labels: Poses,
    frame: int,
    person: int,
    *,
    camera: Camera,
    height_mm: float | None = None,
    prior: Prior | StrPath = "examples",
    ground: Ground | None = None,
    depths: Depths | None = None,
    stills: bool = False,
) -> Poses:
    """The person's rows of `results` that change once they honour the labels and depths of `frame`.

    Only the corrected landmarks move in the picture, and only their limbs are solved again. The change fades out
    within half a second either way.
    """
    stored = results.between(frame - _MOST_CONTEXT_FRAMES, frame + _MOST_CONTEXT_FRAMES + 1).of_person(person)
    if frame not in stored.frame:
        return stored[:0]
    stored = replace(stored, time=stored.seconds())
    apart = np.abs(stored.time - stored.time[stored.frame == frame])
    near = stored.frame == frame if stills else apart <= CONTEXT
    stored, apart = stored[near], apart[near]
    given = to_skeleton(labels.between(stored.frame[0], stored.frame[-1] + 1).of_person(person), stored.skeleton)
    given = given[np.isin(given.frame, stored.frame)]
    given = replace(given, time=stored.time[np.searchsorted(stored.frame, given.frame)])
    conditions = Conditions(lambda _: camera, load_prior(prior), height_mm, ground, depths or {}, stills)

    moved = (np.abs(confirmed_xy(given.at(frame)) - stored.at(frame).xy) > _SAME_PIXEL).any((0, 2))
    flipped = conditions.depths_of(stored.at(frame))[0] != 0
    if not moved.any() and not flipped.any():
        return stored[:0]
    # A label that has been deleted since must not stay pinned.
    evidence = unseen(replace(stored, origin=np.where(stored.exists, np.uint8(Origin.ESTIMATED), stored.origin)))
    track = Track(replace(evidence, xyz=np.full(stored.xyz.shape, np.nan))).with_labels(given, stills)
    motion = estimate_motion(track, conditions, thorough=False)
    rows = np.isin(motion.poses.frame, stored.frame)
    solved, share = motion.poses[rows], np.clip(2 - 2 * apart / REACH, 0, 1)

    fading = (share[:, None] * moved)[..., None]
    xy = np.where(fading > 0, stored.xy + fading * np.nan_to_num(solved.xy - stored.xy), stored.xy)
    pinned = solved.confirmed & np.isfinite(solved.xy[..., 0])
    poses = replace(stored, xy=np.where(pinned[..., None], solved.xy, xy))
    if motion.body is not None:
        shifted = (np.abs(map_points(poses.xy - stored.xy, poses.skeleton)) > _SAME_PIXEL).any((0, 2))
        limbs = shifted[CHILDREN] | shifted[PARENTS] | flipped
        body = to_body(poses)
        xyz = _blended(body, motion.body.xyz[rows], share[:, None] * limbs, conditions)
        poses = with_body(poses, replace(body, xyz=xyz), conditions)
    return poses[share > 0]


def _blended(body: Poses, solved: np.ndarray, shares: np.ndarray, conditions: Conditions) -> np.ndarray:
    """The stored poses with a share (N, 14) of each limb's new depth, and every landmark on its ray."""
    stored = np.where(np.isfinite(body.xyz).all((1, 2), keepdims=True), body.xyz, solved)
    change = np.nan_to_num(bones_of(solved) * stored[:, ROOT, None, 2:] / solved[:, ROOT, None, 2:] - bones_of(stored))
    xyz = stored + ON_PATH @ (shares[..., None] * change)
    rays = np.insert(conditions.rays(body.frame, body.xy), 2, 1, axis=-1)
    touched = shares @ ON_PATH.T > 0
    touched[:, ROOT] = touched[:, CHILDREN[PARENTS == ROOT]].all(1)
    return np.where(touched[..., None] & np.isfinite(rays[..., :1]), rays * xyz[..., 2:], xyz)


def refit_around(project: Project, video: int, person: int, frame: int, step: Step | None = None) -> None:
    """After a correction, bring the default method's stored results into line, as part of the correction's `step`."""
    if project.method(video) != "auto":
        return
    start, stop = max(frame - _MOST_CONTEXT_FRAMES, 0), frame + _MOST_CONTEXT_FRAMES + 1
    results = project.read(video, "auto", start, stop)
    if frame not in results.of_person(person).frame:
        return
    info = project.layer_info(video, "auto")
    poses = correct(
        results,
        project.read(video, LABELS, start, stop),
        frame,
        person,
        camera=camera_of(project, video, "auto"),
        height_mm=project.person(video, person).height_mm,
        ground=None if info.get("stills") else ground_of(project, video, "auto"),
        depths=stored_depths(project, video, start, stop),
        stills=bool(info.get("stills")),
    )
    if len(poses):
        ResultWriter(project, video, "auto", identified=True, step=step).store(poses)
