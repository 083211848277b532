"""From a video to everyone's 2D and 3D poses."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.estimation.conditions import Conditions, Depths, Heights
from poseviewer.estimation.per_frame import OnSearch
from poseviewer.formats.boxes_csv import load_boxes
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.registry import poses_for
from poseviewer.labels.boxes import Boxes
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.remap import to_skeleton
from poseviewer.media.opening import open_video
from poseviewer.media.source import Media
from poseviewer.priors.prior import Prior, load_prior
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Cancelled, Progress
from poseviewer.tracking.following import Sighting, follow
from poseviewer.tracking.point_votes import sightings_of
from poseviewer.voting.source import VoteSource
from poseviewer.voting.sources import load_source
from poseviewer.voting.strategies import Strategy, strategy_named
from poseviewer.workflows.result import Estimate, Unfinished
from poseviewer.workflows.runs import FrameRun, MotionRun, Run
from poseviewer.workflows.sightings import Sightings, seeds_from
from poseviewer.workflows.solving import Finished, Solved, cameras_for, check_heights, check_method, conclude

_SILHOUETTE_SUFFIX = ".pvsilhouette"
_SIZES_COMPARED = 20
_LOOKING_SHARE = 0.93


def estimate(
    media: Media | StrPath,
    *,
    model: VoteSource | StrPath | list[StrPath] | None = None,
    detections: Poses | StrPath | None = None,
    boxes: Boxes | StrPath | None = None,
    seeds: Boxes | None = None,
    labels: Poses | StrPath | None = None,
    everyone: bool = False,
    camera: Camera | StrPath | None = None,
    height_mm: Heights = None,
    fps: float | None = None,
    strategy: Strategy | str | None = None,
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
    """Estimate the people in `boxes`; else follow those in `seeds` or fully labelled; else, or with `everyone`, all.

    `detections`, another program's 2D poses, can take the place of the model.
    Manual and accepted `labels` are evidence that is never moved. `ground` and `depths` are the user's corrections.
    `on_poses` gets each stretch of frames as it is finished. With the default method those are a first fit, and the
    result, which is fitted a minute at a time, replaces them. `on_search` watches the swarm of the method "pso".
    A cancelled run hands on what it has seen, and raises `Unfinished`.
    """
    method = check_method(method)
    if method == "auto" and isinstance(model, str | os.PathLike) and str(model).lower().endswith(_SILHOUETTE_SUFFIX):
        method = "silhouette"
    check_heights(height_mm)
    strategy = strategy_named(strategy) if isinstance(strategy, str) else strategy
    with ExitStack() as opened:
        if not isinstance(media, Media):
            media = opened.enter_context(open_video(media, fps))
        elif fps is not None:
            media = opened.enter_context(open_video(media.path, fps))
        span = _span(media, frames)
        if camera is not None and not isinstance(camera, Camera):
            camera = load_camera(camera, size=media.size(span.start))
        # Pictures of different sizes are not one shot.
        stills = stills or len({media.size(frame) for frame in span[:: -(-len(span) // _SIZES_COMPARED)]}) > 1
        camera_at = cameras_for(camera, media.size, media.pixel_aspect)
        conditions = Conditions(camera_at, load_prior(prior), height_mm, ground, depths or {}, stills, seed)
        camera_at(span.start)
        if method == "silhouette":
            others = {"labels": labels, "boxes": boxes, "detections": detections}
            unused = [f"The silhouette method does not use the {name}." for name, given in others.items() if given]
            return _track_silhouette(media, model, conditions, span, on_poses, unused, progress)

        looking, source = progress.part(0, _LOOKING_SHARE), None
        if detections is not None:
            if model is not None or boxes is not None:
                raise InputError("detections take the place of a model and boxes, so give one or the other")
            detected = poses_for(detections, media)
            evidence, identified = _labels(labels, media, detected.skeleton, span), False
            stream = _watched(sightings_of(detected, span), span, looking)
        else:
            given = _boxes(boxes, media)
            source = load_source(model) if model is None or isinstance(model, str | os.PathLike | list) else model
            evidence = _labels(labels, media, source.skeleton, span)
            if given is None and seeds is None and not everyone:
                seeds = seeds_from(evidence) or None
            identified = given is not None or seeds is not None
            stream = follow(
                media, source, boxes=given, seeds=seeds, strategy=strategy, stills=stills, frames=span, progress=looking
            )
        sightings = Sightings(evidence.skeleton, media.timestamps, evidence, identified, stills)
        run: Run
        if method == "auto":
            run = MotionRun(sightings, conditions, span, on_poses)
        else:
            run = FrameRun(sightings, conditions, span, on_poses, method, on_search)

        def finish(progress: Progress = SILENT) -> Estimate:
            solved = run.result(progress)
            doubt = source.doubt(sightings.certainties) if source and hasattr(source, "doubt") else None
            warning = doubt or (None if len(solved.poses) else "Nobody was found.")
            return conclude(solved, method, run.conditions, span.start, identified, [warning] if warning else [])

        try:
            with closing(stream):  # type: ignore[type-var]
                run.take(stream)
            result = finish(progress.part(_LOOKING_SHARE, 1))
        except Cancelled:
            run.hand_on(run.reached)
            raise Unfinished(finish) from None
        if on_poses and isinstance(run, MotionRun):
            on_poses(result.poses.between(run.handed, span.stop))
        return result


def _span(media: Media, frames: range | None) -> range:
    if frames is None:
        return range(len(media))
    if frames.step != 1 or not 0 <= frames.start < min(frames.stop, len(media)):
        wanted = f"frames {frames.start} to {frames.stop - 1}"
        raise InputError(f"{wanted} are not a run of its frames, which are 0 to {len(media) - 1}", media.path)
    return range(frames.start, min(frames.stop, len(media)))


def _boxes(boxes: Boxes | StrPath | None, media: Media) -> Boxes | None:
    if boxes is None:
        return None
    loaded, path = (boxes, None) if isinstance(boxes, dict) else (load_boxes(boxes), boxes)
    if not any(loaded.values()):
        raise InputError("there are no boxes; leave them out to have people found", path)
    if max(loaded) >= len(media):
        raise InputError(f"there is a box in frame {max(loaded)}, but {media.path.name} ends at {len(media) - 1}", path)
    return loaded


def _watched(stream: Iterator[Sighting], span: range, progress: Progress) -> Iterator[Sighting]:
    for sighting in stream:
        progress.update((sighting.frame - span.start) / len(span), "Reading detections")
        yield sighting


def _labels(labels: Poses | StrPath | None, media: Media, skeleton: Skeleton, span: range) -> Poses:
    """The labels that are evidence, in the source's skeleton and with the video's times."""
    if labels is None:
        return Poses.empty(skeleton)
    poses, path = poses_for(labels, media).between(span.start, span.stop), None if isinstance(labels, Poses) else labels
    mapped = to_skeleton(poses, skeleton)
    if path and poses.exists.any() and not mapped.exists.any():
        raise InputError("none of its landmarks is one of the model's", path)
    placed = np.isfinite(mapped.xy[..., 0]) | (mapped.visibility != 0)
    evidence = (mapped.confirmed | (mapped.origin == Origin.TRACKED)) & placed
    mapped = replace(
        mapped,
        time=media.timestamps[mapped.frame],
        xy=np.where(evidence[..., None], mapped.xy, np.nan),
        xyz=np.full(mapped.xyz.shape, np.nan),
        origin=np.where(evidence, mapped.origin, np.uint8(Origin.NONE)),
    )
    return mapped[evidence.any(1)]


def _track_silhouette(
    media: Media,
    model: object,
    conditions: Conditions,
    span: range,
    on_poses: Callable[[Poses], None] | None,
    warnings: list[str],
    progress: Progress,
) -> Estimate:
    from poseviewer.estimation.silhouette.model import SilhouetteModel
    from poseviewer.estimation.silhouette.tracker import track_silhouette

    if conditions.stills:
        raise InputError("the silhouette method follows a person through a video, so it cannot take stills", media.path)
    finished = Finished(BODY)

    def finish() -> Estimate:
        return conclude(finished.whole(), "silhouette", conditions, span.start, False, warnings)

    stretches = track_silhouette(
        media,
        conditions.camera_at(span.start),
        model=model if isinstance(model, SilhouetteModel | str | os.PathLike) else None,
        height_mm=conditions.height_of(0),
        frames=span,
        seed=conditions.seed,
        warn=warnings.append,
        progress=progress,
    )
    try:
        for stretch in stretches:
            finished.add(Solved(stretch.poses, stretch.poses))
            if on_poses:
                on_poses(stretch.poses)
    except Cancelled:
        raise Unfinished(finish) from None
    return finish()
