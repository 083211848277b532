"""Propagation from the window, and solving again after a correction."""

from collections import deque
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from poseviewer.gui.state import AppState
from poseviewer.labels.project import Project
from poseviewer.labels.store import Step
from poseviewer.media.source import Media
from poseviewer.support.progress import Cancelled, Progress
from poseviewer.support.wording import counted
from poseviewer.workflows.project_tracking import (
    labelled_people,
    propagate_in_project,
    solve_correction,
    tracked_beside,
    up_to_next_key,
)

if TYPE_CHECKING:
    from poseviewer.tracking.propagation import Propagator


class Tracker(QObject):
    """The tracking code is imported by the jobs, because that takes too long for the UI thread."""

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.flow = "dis"
        self.all_landmarks = True
        self.follows_corrections = True
        self._propagator: tuple[str, Propagator] | None = None
        self._corrections: deque[tuple[Step, int, int, list[int]]] = deque()
        state.video_changed.connect(self._forget_video)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def _running(self) -> list[tuple]:
        return [job.key for job in self.state.jobs.running if isinstance(job.key, tuple) and job.key[0] is self]

    def propagator(self, media: Media) -> "Propagator":
        """From any thread. One is kept for the video, since it holds the flow."""
        from poseviewer.tracking.propagation import Propagator

        kept = self._propagator
        if kept is None or kept[0] != self.flow or kept[1].media is not media:
            self._propagator = kept = self.flow, Propagator(media, self.flow)
        return kept[1]

    def _forget_video(self) -> None:
        """What has been stored stays."""
        self._propagator, self._corrections = None, deque()
        for key in self._running:
            self.state.jobs.cancel(key)

    def propagate(self, direction: str, everyone: bool = False) -> None:
        state = self.state
        if not state.opened or not (media := state.media):
            return
        (project, video), frame, selected = state.opened, state.frame, state.frame_range
        chosen = None if everyone else state.person
        landmarks = None if self.all_landmarks else [state.landmark]

        def work(progress: Progress) -> int:
            people, filled = [chosen] if chosen is not None else labelled_people(project, video), 0
            with project.step("Propagate", frame if not selected or frame in selected else None):
                for done, person in enumerate(people):
                    frames, share = selected, progress.part(done / len(people), (done + 1) / len(people))
                    if not frames and direction in ("forward", "backward"):
                        frames = up_to_next_key(project, video, person, frame, direction, landmarks)
                    propagator = self.propagator(media)
                    filled += propagate_in_project(
                        project, video, propagator, person, direction, landmarks, frames, share
                    )
            return filled

        def tell(count: int) -> None:
            why = "it needs two labelled frames" if direction == "between" else "no label leads there"
            tracked = f"Tracked {counted(count, 'pose')}. N goes to the one most worth correcting."
            state.said.emit(tracked if count else f"Nothing to track: {why}")

        state.jobs.start((self, chosen), work, tell, title="Propagating")

    def corrected(self, step: Step, person: int, frame: int, landmarks: Collection[int]) -> None:
        """Bring the tracks and estimates beside a correction up to date, in its step, so one undo takes back all."""
        state = self.state
        if not self.follows_corrections or not state.opened or not (media := state.media):
            return
        (project, video), corrections = state.opened, self._corrections
        corrections.append((step, person, frame, list(landmarks)))
        work = partial(self._solve_all, project, video, media, corrections)
        state.jobs.start((self, "corrections"), work, title="Following the correction", interrupt=False)

    def _solve_all(self, project: Project, video: int, media: Media, corrections: deque, progress: Progress) -> None:
        while corrections:
            step, person, frame, landmarks = correction = corrections.popleft()
            # A run of nudges needs only its last solution, and a step that was undone needs none.
            if correction not in corrections.copy() and not step.undone:
                with suppress(Cancelled), step:
                    if stale := tracked_beside(project, video, person, frame, landmarks):
                        solve_correction(project, video, self.propagator(media), person, frame, stale, progress)
                    if project.method(video):
                        from poseviewer.workflows.correct import refit_around

                        refit_around(project, video, person, frame, step)
            if progress.cancelled:
                corrections.clear()
