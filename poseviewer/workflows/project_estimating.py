"""Estimating and lifting a project's video, with everything that the project knows about it."""

from dataclasses import replace
from typing import Any

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.labels.boxes import Boxes, boxes_around
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import LABELS, Project
from poseviewer.labels.results import ResultWriter
from poseviewer.support.errors import InputError
from poseviewer.support.progress import SILENT, Progress
from poseviewer.workflows.depths import stored_depths
from poseviewer.workflows.estimate import estimate
from poseviewer.workflows.lift import lift
from poseviewer.workflows.result import Estimate

# A pose with fewer of its landmarks than this does not show the person's extent.
_SHOWS_EXTENT = 0.7


def estimate_in_project(
    project: Project,
    video: int,
    frames: range | None = None,
    *,
    method: str = "auto",
    everyone: bool = False,
    progress: Progress = SILENT,
    **options: Any,
) -> Estimate:
    """Store the results under the method's name, as one step and as they come, so a cancelled run keeps them.

    If people have boxes or labels in these frames, the project's people are followed. Otherwise, or with `everyone`,
    all who can be found are. Other options are those of `estimate`.
    """
    span = frames or range(project.videos[video].frames)
    labels = project.read(video, LABELS, span.start, span.stop)
    who: dict[str, Any] = {} if everyone or method == "silhouette" else _who_to_follow(project, video, span, labels)
    people = sorted({person for boxes in who.values() for frame in boxes.values() for person in frame}) or None
    writer = ResultWriter(project, video, method, identified=bool(who))
    with project.videos.open(video) as media:
        result = estimate(
            media,
            labels=labels,
            everyone=not who,
            method=method,
            frames=span,
            on_poses=writer.store,
            progress=progress.part(0, 0.98),
            **who,
            **_known(project, video, span),
            **options,
        )
    _store(writer, result, span, people)
    return result


def lift_in_project(
    project: Project, video: int, frames: range | None = None, *, method: str = "auto", **options: Any
) -> Estimate:
    """The 3D behind the 2D points that are shown, without looking at the video. Options are those of `lift`."""
    facts = project.videos[video]
    span = frames or range(facts.frames)
    points = project.shown(video, span.start, span.stop)
    if not np.isfinite(points.xy).any():
        raise InputError("there are no 2D points to lift yet; label some frames, or import points")
    known = _known(project, video, span)
    known["camera"] = known["camera"] or Camera.typical(facts.width, facts.height, facts.pixel_aspect)
    result = lift(points, method=method, **known, **options)
    # The labels stay in their own layer, where deleting one removes it.
    origin = np.where(result.poses.exists, np.uint8(Origin.ESTIMATED), result.poses.origin)
    writer = ResultWriter(project, video, method, identified=True)
    _store(writer, replace(result, poses=replace(result.poses, origin=origin)), span, points.people)
    return result


def _known(project: Project, video: int, span: range) -> dict[str, Any]:
    facts = project.videos[video]
    return {
        "camera": facts.camera,
        "ground": facts.ground,
        "height_mm": {person.id: person.height_mm for person in project.people(video)},
        "depths": stored_depths(project, video, span.start, span.stop),
    }


def _who_to_follow(project: Project, video: int, span: range, labels: Poses) -> dict[str, Boxes]:
    drawn = project.boxes(video, span.start, span.stop)
    if len(drawn) == len(span) > 1:
        return {"boxes": drawn}
    seeds = boxes_around(_whole(labels))
    for frame, boxes in drawn.items():
        seeds.setdefault(frame, {}).update(boxes)
    if not seeds:
        return {}
    # Those whom an earlier run found start from where it was surest of them.
    seeded = {person for boxes in seeds.values() for person in boxes}
    shown = _whole(project.shown(video, span.start, span.stop))
    for track in (shown.of_person(person) for person in shown.people if person not in seeded):
        surest = np.nan_to_num(track.confidence).sum(1).argmax(keepdims=True)
        for frame, boxes in boxes_around(track[surest]).items():
            seeds.setdefault(frame, {}).update(boxes)
    return {"seeds": seeds}


def _whole(poses: Poses) -> Poses:
    return poses[np.isfinite(poses.xy[..., 0]).mean(1) >= _SHOWS_EXTENT]


def is_estimated(project: Project, video: int, method: str) -> bool:
    """Whether the method has been through the whole video."""
    return bool(project.layer_info(video, method).get("whole"))


def _store(writer: ResultWriter, result: Estimate, span: range, people: list[int] | None) -> None:
    """A part of the video knows less about the floor and the lens than an earlier, whole run did."""
    whole = len(span) == writer.project.videos[writer.video].frames
    keeps_earlier = not whole and is_estimated(writer.project, writer.video, writer.layer)
    info = None if keeps_earlier else result.info | {"whole": whole}
    writer.store(result.poses, frames=span, people=people, info=info)
