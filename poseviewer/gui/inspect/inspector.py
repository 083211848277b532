"""The state of the Inspect workspace. It keeps an exhibit in step with the window, and its views only paint that."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from poseviewer.drawing.heatmaps import HeatScale
from poseviewer.gui.inspect.exhibit import Exhibit, Mode, Panel, Subject, make_exhibit
from poseviewer.gui.state import AppState
from poseviewer.workflows.inspection import Question, Study, Voter, trained_model

_EXHIBIT_JOB, _STUDY_JOB = "inspect", "inspect a feature"
_AFTER_PLAY_MS = 150
_OUTLINING_SHARE = 0.6  # of a pose's landmarks must be placed before their extent can stand for the person's box


@dataclass(frozen=True)
class Marks:
    """What is drawn. Each view has its own."""

    heatmap: bool = True
    features: bool = False
    votes: bool = False
    pose: bool = False


class Picked(NamedTuple):
    panel: Panel
    peak: np.ndarray
    voters: list[Voter]


class Inspector(QObject):
    asked = Signal()  # the mode, the question, the landmark or the look has changed
    changed = Signal()  # there is something new to paint

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.active = False
        self.mode, self.question, self.landmark = Mode.FRAME, Question(), 0
        self.heat = HeatScale()
        self._marks = dict.fromkeys(Mode, Marks()) | {
            Mode.FRAME: Marks(features=True, pose=True),
            Mode.STRATEGIES: Marks(votes=True),
            Mode.FEATURES: Marks(votes=True),
        }
        self.study: Study | None = None
        self.picked: Picked | None = None
        self._exhibit: Exhibit | None = None
        self._subject: Subject | None = None
        self._request: object = None
        self._hovered: tuple[str, int] | None = None
        self._warm: set[Mode] = set()
        state.poses_changed.connect(self.refresh)
        self._after_play = QTimer(self, singleShot=True, interval=_AFTER_PLAY_MS)
        self._after_play.timeout.connect(self.refresh)
        state.video_changed.connect(self._forget)
        state.selection_changed.connect(self._follow_selection)
        state.source_changed.connect(self._follow_source)
        state.settings_changed.connect(self._follow_settings)
        self._follow_source()

    @property
    def exhibit(self) -> Exhibit | None:
        """Of this frame. During play the last one is held, and is then drawn with its own picture."""
        exhibit = self._exhibit
        fits = (
            exhibit and exhibit.mode is self.mode and (self.state.playing or exhibit.subject.frame == self.state.frame)
        )
        return exhibit if fits else None

    @property
    def marks(self) -> Marks:
        return self._marks[self.mode]

    @property
    def kinds(self) -> list[str]:
        model = trained_model(self.state.source)
        return list(model.shape_models) if model else []

    @property
    def hint(self) -> str:
        """Why there is nothing to see."""
        exhibit = self.exhibit
        if self.state.image is None:
            return self.state.problem or "Open a video to see its features and votes."
        if self.state.source is None:
            return "Loading the model…"
        if exhibit is None:
            return "Counting the votes…"
        if exhibit.inspection is None:
            return "Nobody was found in this frame. Press B, and draw a box around the person in the Frame view."
        return "" if exhibit.panels else "A network has no votes. Under Model, choose the built-in one or your own."

    def set_active(self, active: bool) -> None:
        self.active = active
        self.refresh()

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self._after_asking()

    def ask(self, **changes: Any) -> None:
        self.question = replace(self.question, **changes)
        self._after_asking()

    def mark(self, **changes: bool) -> None:
        self._marks[self.mode] = replace(self.marks, **changes)
        self._after_asking()

    def change_heat(self, **changes: float) -> None:
        self.heat = replace(self.heat, **changes)
        self._after_asking()

    def choose_landmark(self, landmark: int) -> None:
        """By its number in the source's skeleton, which need not be the project's."""
        if source := self.state.source:
            self.landmark = landmark % len(source.skeleton)
            if (name := source.skeleton.landmarks[self.landmark]) in self.state.skeleton.landmarks:
                self.state.select(landmark=self.state.skeleton.index(name))
            self._after_asking()

    def hover(self, feature: tuple[str, int] | None) -> None:
        if feature == self._hovered:
            return
        self._hovered, self.study, exhibit = feature, None, self.exhibit
        self.state.jobs.cancel(_STUDY_JOB)
        if feature and exhibit and (inspection := exhibit.inspection):
            questions = [panel.tally.question for panel in exhibit.panels]
            self.state.jobs.start(_STUDY_JOB, lambda _: inspection.study(*feature, questions), self._show_study)
        self.changed.emit()

    def pick(self, panel: Panel | None, peak: np.ndarray | None = None) -> None:
        self.picked, exhibit = None, self.exhibit
        if panel and peak is not None and exhibit and exhibit.inspection:
            self.picked = Picked(panel, peak, panel.tally.voters(peak, exhibit.inspection.box))
        self.changed.emit()

    def refresh(self) -> None:
        subject = self._current_subject() if self.active and self.mode is not Mode.SILHOUETTE else None
        with_votes = not self.state.playing or self.marks.votes
        request = subject and (subject, self.mode, self.question, self.landmark, with_votes)
        if subject and request != self._request:
            earlier = self._exhibit.inspection if self._exhibit and self._exhibit.subject is subject else None
            work = partial(make_exhibit, subject, earlier, self.mode, self.question, self.landmark, with_votes)
            # Only a view's first answer, which may have kernels to compile, is slow enough to be announced.
            title = "" if self.mode in self._warm else "Counting the votes"
            self.state.jobs.start(_EXHIBIT_JOB, work, self._show, title=title, interrupt=False)
        if subject and self.state.playing:
            self._after_play.start()  # votes and measures are left out during play, and follow once it stops
        self._request = request
        self.changed.emit()

    def _current_subject(self) -> Subject | None:
        state, last = self.state, self._subject
        if state.source is None or state.image is None:
            return None
        poses, truth = state.poses, state.truth
        outlined = np.isfinite(poses.of_person(state.person).xy[..., 0]).sum() >= _OUTLINING_SHARE * len(poses.skeleton)
        box = state.box if outlined or state.person in state.drawn_boxes else None
        same = last and last.source is state.source and (last.frame, last.box) == (state.frame, box)
        if not (last and same and last.poses is poses):
            self._subject = Subject(state.source, state.frame, state.image, box, poses, truth)
        return self._subject

    def _show(self, exhibit: Exhibit) -> None:
        self._warm.add(exhibit.mode)
        self._exhibit, self.picked = exhibit, None
        self.hover(None)
        self.changed.emit()

    def _show_study(self, study: Study) -> None:
        self.study = study
        self.changed.emit()

    def _after_asking(self) -> None:
        self.asked.emit()
        self.refresh()

    def _forget(self) -> None:
        self.state.jobs.cancel(_EXHIBIT_JOB)
        self.hover(None)
        self._exhibit = self._subject = self._request = self.picked = None

    def _follow_selection(self) -> None:
        name, source = self.state.skeleton.landmarks[self.state.landmark], self.state.source
        if source and name in source.skeleton.landmarks:
            self.landmark = source.skeleton.index(name)
        self._after_asking()

    def _follow_source(self) -> None:
        self._forget()
        self._warm.clear()
        self.landmark = 0
        self.question = self._as_estimated()
        self._follow_selection()

    def _follow_settings(self) -> None:
        self.question = self._as_estimated()
        self._after_asking()

    def _as_estimated(self) -> Question:
        """The question whose answer the window's estimates use."""
        settings = self.state.settings
        kinds = [kind for kind in settings.features or self.kinds if kind in self.kinds]
        return replace(self.question, kind=kinds[0] if len(kinds) == 1 else None, strategy=settings.strategy)
