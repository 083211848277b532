"""From 2D landmarks to 3D."""

from collections.abc import Callable

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground
from poseviewer.body.skeleton import BODY
from poseviewer.estimation.auto.track import Track, unseen
from poseviewer.estimation.conditions import Conditions, Depths, Heights
from poseviewer.estimation.geometric import FEWEST_LANDMARKS
from poseviewer.estimation.per_frame import OnSearch
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.label_file import LabelFile
from poseviewer.formats.matching import choose_video
from poseviewer.formats.registry import load_one_video
from poseviewer.labels.poses import Poses
from poseviewer.labels.remap import to_body
from poseviewer.priors.prior import Prior, load_prior
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Cancelled, Progress
from poseviewer.workflows.chapters import Cast, chapters_of
from poseviewer.workflows.result import Estimate, Unfinished
from poseviewer.workflows.solving import (
    Finished,
    Solved,
    cameras_for,
    check_heights,
    check_method,
    conclude,
    solve_frames,
    with_fitted_lens,
)

_FRAMES_AT_ONCE = 64
# No picture is this many pixels across.
_FARTHEST_PIXEL = 1e6


def lift(
    labels: Poses | LabelFile | StrPath,
    *,
    camera: Camera | StrPath | None = None,
    size: tuple[int, int] | None = None,
    height_mm: Heights = None,
    fps: float | None = None,
    method: str = "auto",
    prior: Prior | StrPath = "examples",
    stills: bool = False,
    frames: range | None = None,
    ground: Ground | None = None,
    depths: Depths | None = None,
    seed: int = 0,
    on_poses: Callable[[Poses], None] | None = None,
    on_search: OnSearch | None = None,
    progress: Progress = SILENT,
) -> Estimate:
    """The body's 3D poses behind labels of any skeleton that maps onto it. Labels keep their 2D places.

    Without a `camera`, a phone's is assumed for pictures of `size`, or of the size that the labels tell or suggest.
    The other options are those of `estimate`.
    """
    method = check_method(method)
    if method == "silhouette":
        raise InputError("the silhouette method needs the video; use estimate")
    check_heights(height_mm)
    path = None if isinstance(labels, Poses | LabelFile) else labels
    try:
        file = _label_file(labels, size)
        poses = _evidence(file.poses if frames is None else file.poses.between(frames.start, frames.stop), fps)
    except InputError as error:
        raise InputError(error.cause, error.path or path) from None
    size = size or file.size
    if camera is not None and not isinstance(camera, Camera):
        camera = load_camera(camera, size=size)
    size = size or ((camera.width, camera.height) if camera else _suggested_size(poses.xy))
    camera_at = cameras_for(camera, lambda frame: file.picture(frame).size or size, file.pixel_aspect)
    # A file that does not say who is who, and is no video's, is a collection of photographs.
    stills = stills or not file.is_tracked
    conditions = Conditions(camera_at, load_prior(prior), height_mm, ground, depths or {}, stills, seed)
    conditions = with_fitted_lens(method, poses, conditions)
    finished = Finished(BODY)

    def finish() -> Estimate:
        solved = finished.whole()
        flat = int(np.isnan(solved.poses.xyz).all((1, 2)).sum())
        warning = f"{flat:,} of {len(solved.poses):,} poses have no 3D: it needs at least {FEWEST_LANDMARKS} landmarks."
        return conclude(solved, method, conditions, int(poses.frame[0]), warnings=[warning] * bool(flat))

    def keep(solved: Solved) -> None:
        finished.add(solved)
        if on_poses:
            on_poses(solved.poses)

    try:
        if method == "auto":
            numbers, rows = np.unique(poses.frame, return_index=True)
            cast, chapters = Cast(BODY, conditions), chapters_of(numbers, poses.time[rows])
            for done, chapter in enumerate(chapters):
                some = poses.between(chapter.fitted.start, chapter.fitted.stop)
                step = progress.part(done / len(chapters), (done + 1) / len(chapters))
                tracks = [Track(some.of_person(person)) for person in some.people]
                keep(cast.cut(cast.fit(tracks, progress=step), chapter))
        else:
            for start in range(0, len(poses), _FRAMES_AT_ONCE):
                step = progress.part(start / len(poses), min((start + _FRAMES_AT_ONCE) / len(poses), 1))
                keep(solve_frames(method, poses[start : start + _FRAMES_AT_ONCE], conditions, on_search, step))
    except Cancelled:
        raise Unfinished(finish) from None
    return finish()


def _label_file(labels: Poses | LabelFile | StrPath, size: tuple[int, int] | None) -> LabelFile:
    if isinstance(labels, Poses):
        return LabelFile(labels)
    return choose_video(labels, "") if isinstance(labels, LabelFile) else load_one_video(labels, size)


def _evidence(poses: Poses, fps: float | None) -> Poses:
    """The body's 2D alone, with times."""
    if fps is not None and not 0 < fps < np.inf:
        raise InputError(f"the frame rate must be above zero, not {fps}")
    if not np.isfinite(poses.xy).any():
        raise InputError("there are no 2D landmarks to lift")
    if (np.abs(poses.xy) > _FARTHEST_PIXEL).any():
        raise InputError(f"x and y are in pixels, but some lie beyond {_FARTHEST_PIXEL:,.0f}")
    flat = to_body(unseen(poses))
    flat = Poses.create(
        BODY,
        flat.frame,
        flat.person,
        xy=flat.xy,
        time=flat.seconds(fps),
        confidence=flat.confidence,
        visibility=flat.visibility,
        origin=flat.origin,
    )
    flat = flat[np.flatnonzero(flat.exists.any(1))]
    if not np.isfinite(flat.xy).any():
        raise InputError("none of its 2D landmarks belongs to the body")
    backwards = np.flatnonzero((np.diff(flat.time) <= 0) & (np.diff(flat.frame) > 0))
    if len(backwards):
        raise InputError(f"the time does not rise at frame {flat.frame[backwards[0] + 1]}; give the frame rate instead")
    return flat


def _suggested_size(xy: np.ndarray) -> tuple[int, int]:
    """A picture with the action in its middle."""
    low, high = np.nanmin(xy, (0, 1)), np.nanmax(xy, (0, 1))
    width, height = np.maximum(np.ceil(high + np.maximum(low, 0)) + 1, 2)
    return int(width), int(height)
