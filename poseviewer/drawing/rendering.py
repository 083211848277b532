"""Overlay videos, figures and angle plots as files. None of this needs a display."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from poseviewer.drawing.composition import HEIGHT, NEED_A_SOURCE, OVERLAYS, Composition, Look
from poseviewer.drawing.headless import ensure_application
from poseviewer.drawing.images import painted
from poseviewer.drawing.palette import PALETTES
from poseviewer.drawing.scene import VIEWPOINTS
from poseviewer.drawing.stills import STILL_SUFFIXES, save_still
from poseviewer.formats.paths import protect_inputs
from poseviewer.labels.poses import Poses
from poseviewer.labels.project import SUFFIX, Project
from poseviewer.media.opening import open_video
from poseviewer.media.writing import WRITABLE_SUFFIXES, write_video
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.source import VoteSource
from poseviewer.workflows.export import find_video
from poseviewer.workflows.footage import Footage

DEFAULT_HEIGHT = 720


def render(
    media: StrPath,
    output: StrPath,
    *,
    poses: Poses | StrPath | None = None,
    truth: Poses | StrPath | None = None,
    camera: StrPath | None = None,
    video: int | str | None = None,
    fps: float | None = None,
    frames: range | None = None,
    overlays: Iterable[str] = ("poses",),
    show: str = "both",
    viewpoint: str | None = None,
    theme: str = "dark",
    person: int | None = None,
    model: StrPath | list[StrPath] | None = None,
    landmark: str | None = None,
    strategy: str | None = None,
    plot: str | None = None,
    height: int = DEFAULT_HEIGHT,
    progress: Progress = SILENT,
) -> None:
    """Draw a video with `poses`, or a project's `video`. A .png or .svg shows the first of `frames`, or a `plot`.

    `show` is "video", "3d" or "both". `plot` is a joint angle, such as "knee".
    """
    chosen = frozenset(overlays) | ({"truth"} if truth is not None else set())
    for value, known, what in (
        *((overlay, OVERLAYS, "overlay") for overlay in chosen),
        (show, ("video", "3d", "both"), "view"),
        (theme, PALETTES, "theme"),
        (viewpoint or "front", VIEWPOINTS, "viewpoint"),
    ):
        if value not in known:
            raise InputError(f"there is no {what} {value!r}; choose from {', '.join(known)}")
    ensure_application()
    with _footage(media, video, fps, poses, truth, camera) as footage:
        files = [path for path in (poses, truth, camera) if not isinstance(path, Poses)]
        protect_inputs(output, [media, footage.media.path, *files])
        if person is not None and person not in footage.poses.people:
            raise InputError(f"there is no person {person}", media)
        if plot:
            from poseviewer.drawing.angle_plot import save_angle_plot

            save_angle_plot(output, footage, plot, person, frames, PALETTES[theme], height)
            return
        source = _source(model) if chosen & NEED_A_SOURCE else None
        if source and landmark and landmark not in source.skeleton.landmarks:
            raise InputError(f"there is no landmark {landmark!r}; choose from {', '.join(source.skeleton.landmarks)}")
        index = source.skeleton.index(landmark) if source and landmark else None
        look = Look(
            chosen, show != "3d", show != "video", viewpoint or Look.viewpoint, PALETTES[theme], person, index, strategy
        )
        write_composition(output, Composition(footage, look, source), frames, height, progress)


def write_composition(
    output: StrPath, composition: Composition, frames: range | None, height: int, progress: Progress = SILENT
) -> None:
    media, suffix = composition.footage.media, Path(output).suffix.lower()
    span = range(len(media))[slice(frames.start, frames.stop) if frames else slice(None)]
    if suffix not in STILL_SUFFIXES + WRITABLE_SUFFIXES:
        raise InputError(f"its name must end in one of {', '.join(WRITABLE_SUFFIXES + STILL_SUFFIXES)}", output)
    if not span:
        raise InputError(f"it has only frames 0 to {len(media) - 1}", media.path)
    if not composition.width:
        raise InputError("there are no 3D poses to draw", media.path)
    ratio = height / HEIGHT
    if suffix in STILL_SUFFIXES:
        save_still(output, composition.painting(span[0], media[span[0]]), composition.width, HEIGHT, ratio)
        return
    size = 2 * round(composition.width * ratio / 2), height + height % 2
    numbered = progress.track(zip(span, media.frames(span.start, span.stop), strict=True), len(span), "Drawing")
    pictures = (painted(composition.painting(frame, image), *size, ratio) for frame, image in numbered)
    times = media.timestamps[span.start : span.stop]
    steady = len(times) < 3 or np.ptp(np.diff(times)) < 2e-3
    write_video(output, pictures, media.fps, timestamps=None if steady else times)


def _source(model: StrPath | list[StrPath] | None) -> VoteSource:
    from poseviewer.voting.sources import load_source

    return load_source(model)


@contextmanager
def _footage(
    path: StrPath,
    video: int | str | None,
    fps: float | None,
    poses: Poses | StrPath | None,
    truth: Poses | StrPath | None,
    camera: StrPath | None,
) -> Iterator[Footage]:
    if Path(path).suffix.lower() != SUFFIX:
        with open_video(path, fps) as media:
            yield Footage.of_files(media, poses, truth, camera)
        return
    if any(given is not None for given in (poses, truth, camera)):
        raise InputError("a project has its own poses, truth and camera; give the video to draw others", path)
    with Project.open(path, read_only=True) as project:
        chosen = find_video(project, video)
        with open_video(project.videos.locate(chosen), fps or project.videos[chosen].fps) as media:
            yield Footage.of_project(project, chosen, media)
