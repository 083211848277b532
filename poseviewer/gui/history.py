"""Undo and redo, which also go to the place that they change."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import action, without_mnemonics
from poseviewer.labels.project import Project
from poseviewer.labels.store import StepInfo
from poseviewer.support.progress import Progress


class History(QObject):
    """A step can hold a whole video's results, so it is exchanged in the background, in the order asked for."""

    def __init__(self, owner: QWidget, state: AppState) -> None:
        super().__init__(owner)
        self.state = state
        self.undo = action(owner, "Undo", lambda: self._ask("Undid", Project.undo), "Ctrl+Z", "undo")
        self.redo = action(owner, "Redo", lambda: self._ask("Redid", Project.redo), ["Ctrl+Shift+Z", "Ctrl+Y"], "redo")
        state.project_changed.connect(self._refresh)
        state.edited.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        project = self.state.project
        steps = (project.next_undo, project.next_redo) if project else (None, None)
        for control, verb, step in zip((self.undo, self.redo), ("Undo", "Redo"), steps, strict=True):
            control.setEnabled(step is not None)
            control.setText(without_mnemonics(f"{verb}: {step.title}") if step else verb)
            control.setIconText(verb)

    def _ask(self, verb: str, exchange: Callable[[Project], StepInfo | None]) -> None:
        if not (project := self.state.project):
            return
        earlier = [job for job in self.state.jobs.running if isinstance(job.key, tuple) and job.key[0] is self]

        def work(_: Progress) -> StepInfo | None:
            for job in earlier:
                job.wait()
            return exchange(project)

        self.state.jobs.start((self, object()), work, lambda step: self._visit(verb, step))

    def _visit(self, verb: str, step: StepInfo | None) -> None:
        state = self.state
        self._refresh()
        if not step or not state.project:
            return
        state.pause_requested.emit()
        state.said.emit(f"{verb}: {step.title}")
        if step.video not in state.project.videos:
            return
        if step.video != state.video:
            state.show_video(step.video, step.frame or 0)
        elif step.frame is not None:
            state.go_to(step.frame)
        if step.video is not None and step.person in [person.id for person in state.project.people(step.video)]:
            state.select(person=step.person)
