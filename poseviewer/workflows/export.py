"""A project's labels and results, in any format."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from poseviewer.body.ground import estimate_ground
from poseviewer.body.mapping import map_points
from poseviewer.body.skeleton import ROOT
from poseviewer.formats.label_file import LabelFile
from poseviewer.formats.matching import video_key
from poseviewer.formats.registry import check_target, describe_media, save_labels
from poseviewer.labels.project import LABELS, TRUTH, Project
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.wording import listed
from poseviewer.workflows.convert import narrowed, summary
from poseviewer.workflows.room import check_still_camera, save_path
from poseviewer.workflows.setting import ground_of


def export(
    project: Project | StrPath,
    output: StrPath,
    format_name: str | None = None,
    *,
    video: int | str | None = None,
    layer: str | None = None,
    person: int | None = None,
    frames: range | None = None,
    rate: float | None = None,
) -> list[str]:
    """Without `layer`, what the window shows: the labels over the current results. Returns what the user should know.

    `video` is an id or a name, and is needed if the project has several. `rate` is that of C3D, TRC or BVH output.
    """
    if not isinstance(project, Project):
        with Project.open(project, read_only=True) as opened:
            return export(
                opened, output, format_name, video=video, layer=layer, person=person, frames=frames, rate=rate
            )
    name = check_target(output, format_name, _own_files(project))
    file = narrowed(_project_file(project, find_video(project, video), layer, frames), person)
    if not len(file.poses):
        raise InputError("there are no poses to export", project.path)
    return [summary(file, Path(output)), *save_labels(output, file, name, rate)]


def export_path(
    project: Project,
    output: StrPath,
    *,
    video: int,
    layer: str | None = None,
    person: int | None = None,
    frames: range | None = None,
) -> list[str]:
    """As `export`, for people's paths through the room. Refused if the camera moves."""
    check_target(output, "csv", _own_files(project))
    file = narrowed(_project_file(project, video, layer, frames), person)
    body = map_points(file.poses.xyz, file.poses.skeleton)
    if np.isnan(body[:, ROOT]).all():
        raise InputError("there are no 3D poses to take a path from", project.path)
    with project.videos.open(video) as media:
        check_still_camera(media, frames)
    ground = file.ground or estimate_ground(body)
    save_path(output, file.poses, ground.to_world(body[:, ROOT]))
    return [f"Wrote {output}."]


def _own_files(project: Project) -> list[StrPath]:
    return [project.path, *map(project.videos.path, project.videos.ids)]


def find_video(project: Project, video: int | str | None) -> int:
    """By id or by name. None is the only video."""
    found = [v.id for v in project.videos if video in (None, v.id, v.name)]
    found = found or [v.id for v in project.videos if video_key(v.name) == video_key(str(video)) or str(v.id) == video]
    if len(found) != 1:
        names = listed(f"{v.name} ({v.id})" for v in project.videos) or "none"
        raise InputError(f"choose one of its videos with --video: {names}", project.path)
    return found[0]


def _project_file(project: Project, video: int, layer: str | None = None, frames: range | None = None) -> LabelFile:
    """One layer of a video, with all that formats need to know about it."""
    facts, path = project.videos[video], project.videos.path(video)
    if layer and layer not in project.layers(video):
        raise InputError(f"{facts.name} has no layer {layer!r}, only {', '.join(project.layers(video))}", project.path)
    span = (0, facts.frames) if frames is None else (frames.start, frames.stop)
    poses = project.read(video, layer, *span) if layer else project.shown(video, *span)
    there = set() if layer == TRUTH else set(poses.people)
    file = LabelFile(
        poses,
        people={p.id: p.name for p in project.people(video) if p.id in there and p.is_named},
        size=(facts.width, facts.height),
        video=str(path),
        ground=ground_of(project, video, None if layer == LABELS else layer),
        pixel_aspect=facts.pixel_aspect,
    )
    if not path.is_dir() and (facts.frames > 1 or not path.exists()):
        return file
    with project.videos.open(video) as media:
        return describe_media(replace(file, video=""), media)
