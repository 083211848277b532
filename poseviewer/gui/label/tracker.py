"""Propagation from the window, and solving again after a correction."""

from collections import deque
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from poseviewer.gui.state import AppState
from poseviewer.labels.poses import Origin
from poseviewer.labels.project import LABELS, Project
from poseviewer.labels.store import Step
from poseviewer.media.source import Media
from poseviewer.support.progress import Cancelled, Progress

if TYPE_CHECKING:
    from poseviewer.tracking.propagation import Propagator

_PROPAGATING, _CORRECTING = "propagate", "correct"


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
        return self.state.jobs.is_running(_PROPAGATING) or self.state.jobs.is_running(_CORRECTING)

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
        for key in (_PROPAGATING, _CORRECTING):
            self.state.jobs.cancel(key)

    def propagate(self, direction: str) -> None:
        state = self.state
        if not state.opened or not (media := state.media):
            return
        (project, video), person, frame, selected = state.opened, state.person, state.frame, state.frame_range
        landmarks = None if self.all_landmarks else [state.landmark]

        def work(progress: Progress) -> int:
            from poseviewer.workflows.project_tracking import propagate_in_project, up_to_next_key

            frames = selected
            if not frames and direction in ("forward", "backward"):
                frames = up_to_next_key(project, video, person, frame, direction, landmarks)
            with project.step("Propagate", frame if not frames or frame in frames else None):
                return propagate_in_project(
                    project, video, self.propagator(media), person, direction, landmarks, frames, progress
                )

        def tell(count: int) -> None:
            nothing = "Nothing to track: " + (
                "it needs two labelled frames" if direction == "between" else "no label leads there"
            )
            state.said.emit(f"Tracked {count:,} frames. N goes to the one most worth correcting." if count else nothing)

        state.jobs.start(_PROPAGATING, work, tell, title="Propagating")

    def corrected(self, step: Step, person: int, frame: int, landmarks: Collection[int]) -> None:
        """The new tracks join the correction's step, so that one undo takes back both."""
        state = self.state
        if not self.follows_corrections or not state.opened or not (media := state.media):
            return
        (project, video), corrections = state.opened, self._corrections
        if not (stale := tracked_beside(project, video, person, frame, landmarks)):
            return
        corrections.append((step, person, frame, stale))
        state.jobs.start(
            _CORRECTING,
            lambda progress: self._solve_all(project, video, media, corrections, progress),
            title="Tracking from the correction",
            interrupt=False,
        )

    def _solve_all(self, project: Project, video: int, media: Media, corrections: deque, progress: Progress) -> None:
        from poseviewer.workflows.project_tracking import solve_correction

        while corrections:
            step, person, frame, landmarks = corrections.popleft()
            # A run of nudges needs only its last solution, and a step that was undone needs none.
            if (step, person, frame, landmarks) not in corrections.copy() and not step.undone:
                with suppress(Cancelled), step:
                    solve_correction(project, video, self.propagator(media), person, frame, landmarks, progress)
            if progress.cancelled:
                corrections.clear()


def tracked_beside(project: Project, video: int, person: int, frame: int, landmarks: Collection[int]) -> list[int]:
    """Those of the landmarks whose tracks a change in this frame makes out of date."""
    near = project.rows(video, LABELS, max(frame - 1, 0), frame + 2).of_person(person)
    return [index for index in landmarks if (near.points["origin"][:, index] == Origin.TRACKED).any()]
