"""The menu that picks whose results are shown under the labels, and removes results."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import without_mnemonics


class ResultsMenu(QMenu):
    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__("Results", parent)
        self.state = state
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        opened = self.state.opened
        if not opened or not (current := opened[0].method(opened[1])):
            self.addAction("None yet: choose “Estimate video”").setEnabled(False)
            return
        project, video = opened
        for method in project.methods(video):
            entry = self.addAction(without_mnemonics(method), partial(project.choose_method, video, method))
            entry.setCheckable(True)
            entry.setChecked(method == current)
        self.addSeparator()

        def remove() -> None:
            self.state.jobs.start(object(), lambda _: project.remove_layer(video, current), title="Removing results")

        self.addAction(without_mnemonics(f"Remove the results of {current}"), remove)
