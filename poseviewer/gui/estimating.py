"""Estimating from the window, in the background, with the window's settings."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from poseviewer.gui.state import AppState, EstimateSettings
from poseviewer.support.progress import Progress
from poseviewer.support.wording import counted
from poseviewer.voting.source import VoteSource

if TYPE_CHECKING:
    from poseviewer.estimation.swarm import SwarmStep
    from poseviewer.workflows.batch import Outcome
    from poseviewer.workflows.result import Estimate

JOB = "estimate"
_PREVIEW_SECONDS = 1 / 60


def estimate_frames(state: AppState, frames: range | None = None) -> None:
    """With no frames, the whole video."""
    if not state.opened:
        return
    (project, video), settings, source = state.opened, state.settings, state.source
    last_preview = 0.0

    def show_search(frame: int, person: int, step: "SwarmStep") -> None:
        nonlocal last_preview
        if (video, frame) == (state.video, state.frame) and time.monotonic() > last_preview + _PREVIEW_SECONDS:
            last_preview = time.monotonic()
            state.jobs.post(state.preview, frame, person, step.xyz)

    def work(progress: Progress) -> "Estimate":
        from poseviewer.workflows.project_estimating import estimate_in_project

        options = _options(settings, source)
        return estimate_in_project(project, video, frames, on_search=show_search, progress=progress, **options)

    _start(state, work, "Estimating", frames or range(state.frame_count))


def estimate_all(state: AppState, on_done: Callable[[list["Outcome"]], object]) -> None:
    """Videos that the method has finished are passed over, unless it has finished them all."""
    if not (project := state.project):
        return
    settings, source, name = state.settings, state.source, state.source_name

    def work(progress: Progress) -> list["Outcome"]:
        from poseviewer.workflows.batch import batch_in_project
        from poseviewer.workflows.project_estimating import is_estimated

        again = all(is_estimated(project, video, settings.method) for video in project.videos.ids)
        return batch_in_project(project, name, again=again, progress=progress, **_options(settings, source))

    state.jobs.start(JOB, work, on_done, title="Estimating all videos")


def _options(settings: EstimateSettings, source: VoteSource | None) -> dict[str, Any]:
    from poseviewer.voting.model import Model

    if settings.method == "silhouette":
        return {"method": settings.method, "model": settings.silhouette_model}
    model = source.only(settings.features) if settings.features and isinstance(source, Model) else source
    chosen = ("method", "strategy", "prior", "stills", "everyone")
    return {"model": model} | {name: getattr(settings, name) for name in chosen}


def lift_frames(state: AppState, frames: range | None = None) -> None:
    if not state.opened:
        return
    (project, video), settings = state.opened, state.settings

    def work(progress: Progress) -> "Estimate":
        from poseviewer.workflows.project_estimating import lift_in_project

        options: dict[str, Any] = {"method": settings.method, "prior": settings.prior, "stills": settings.stills}
        return lift_in_project(project, video, frames, progress=progress, **options)

    _start(state, work, "Lifting to 3D", range(0))


def _start(state: AppState, work: Callable[[Progress], "Estimate"], title: str, expected: range) -> None:
    """`expected` are the frames in which the project's own people should have been found."""
    video = state.video

    def report(result: "Estimate") -> None:
        people, frames = len(result.poses.people), np.unique(result.poses.frame)
        counts = f"{counted(people, 'person', 'people')} in {counted(len(frames), 'frame')}"
        state.said.emit(f"Estimated {counts}. {result.assumptions if people else ''}")
        warnings = list(result.warnings)
        if people and result.identified and len(missed := np.setdiff1d(expected, frames)):
            warnings.append(
                f"There is no pose in {len(missed):,} of {len(expected):,} frames, first in frame {missed[0]}. "
                "If the person is there, label one of them and train or estimate again."
            )
        if state.video == video:
            state.warned.emit(" ".join(warnings))

    # A look at one frame, or a start on another video, must not throw a long run away.
    state.jobs.start((JOB, video, len(expected) == 1), work, report, title=title, on_end=state.clear_previews)
