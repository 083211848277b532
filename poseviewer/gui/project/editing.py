"""Make an edit from the window, whatever its size, without freezing it."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressDialog, QWidget

from poseviewer.gui.state import AppState
from poseviewer.labels.project import Project
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Progress

T = TypeVar("T")
# An edit of this many frames still fits between two pictures.
_INSTANT_FRAMES = 300
_QUIET_MS = 300


def edit(
    parent: QWidget,
    state: AppState,
    title: str,
    change: Callable[[Project, int], T],
    frames: int | None = 1,
    then: Callable[[T], object] | None = None,
) -> None:
    """Call `change(project, video)`, which touches so many frames; None is the whole video."""
    if not (opened := state.opened):
        return
    project, video = opened
    if (project.videos[video].frames if frames is None else frames) > _INSTANT_FRAMES:
        long_edit(parent, state, title, lambda _: change(project, video), then)
        return
    try:
        with project.store.edit(title):
            result = change(project, video)
    except (InputError, OSError) as error:
        state.jobs.failed.emit(error)
        return
    state.refresh()
    if then:
        then(result)


def long_edit(
    parent: QWidget,
    state: AppState,
    title: str,
    change: Callable[[Progress], T],
    then: Callable[[T], object] | None = None,
) -> None:
    """All or nothing, in the background. Other edits would have to wait for it, so a dialog holds them off."""
    if not (project := state.project):
        return

    def work(progress: Progress) -> T:
        with project.store.edit(title):
            result = change(progress)
            progress.check()
        return result

    dialog = QProgressDialog("Working…", "Cancel", 0, 0, parent)
    dialog.setWindowTitle(title)
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    dialog.setMinimumDuration(_QUIET_MS)
    dialog.setValue(0)

    def end() -> None:
        dialog.reset()
        dialog.deleteLater()

    dialog.canceled.connect(state.jobs.start(object(), work, then, title=title, on_end=end).cancel)
