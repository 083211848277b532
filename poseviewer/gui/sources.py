"""Choosing what sees people: the built-in model, the network, a model of the project, or a file."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import choice, label, row
from poseviewer.labels.project import Project
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.voting.network_files import download_path
from poseviewer.voting.source import VoteSource
from poseviewer.workflows import download

BUILT_IN = "Built-in model"
NETWORK = "BlazePose network"
_WITH_NETWORK = " + network"
_FROM_FILE = "From a file…"
_QUESTION = (
    f"Download Google's BlazePose networks ({download.SIZE / 1e6:.1f} MB)? They find people without any labels. "
    "None of your data is sent."
)


def _load(name: str, project: Project | None, files: list[str]) -> VoteSource:
    from poseviewer.voting.model import builtin_model
    from poseviewer.voting.sources import load_source

    if files or name == NETWORK:
        return load_source(files or download_path())
    if name == BUILT_IN or not project:
        return builtin_model()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pvmodel")
        path.write_bytes(project.model(name.removesuffix(_WITH_NETWORK)))
        return load_source([path, download_path()] if name.endswith(_WITH_NETWORK) else path)


def shows_sample(state: AppState) -> bool:
    return bool(state.opened and state.opened[0].videos.path(state.opened[1]).is_relative_to(SAMPLE_DATA))


class SourceChooser(QWidget):
    """A project starts with its newest model; without one, with the network if that has been downloaded."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.list = choice({}, self._choose, "What finds the landmarks")
        self.list.setMinimumContentsLength(18)
        self.setLayout(row(label("Model", "muted"), self.list))
        self.chosen_by_user = False
        self._waiting: list[Callable[[], object]] = []
        state.project_changed.connect(self._use_default)
        state.source_changed.connect(self._on_source)
        self._use_default()

    def when_ready(self, callback: Callable[[], object]) -> None:
        if self.state.source and not self.state.jobs.is_running("source"):
            callback()
        else:
            self._waiting = [callback]

    def use(self, name: str, files: list[str] | None = None) -> None:
        state = self.state
        project = state.project
        state.jobs.start(
            "source",
            lambda _: _load(name, project, files or []),
            partial(state.use_source, name),
            title="Loading the model",
            on_error=partial(self._fall_back, name),
        )

    def offer_network(self, then: Callable[[], object] | None = None) -> None:
        """Ask before downloading. With `then`, the user may also carry on with the built-in model."""
        question = QMessageBox(QMessageBox.Icon.Question, "Download the network", _QUESTION, parent=self)
        question.setDetailedText(download.question())
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        agree = question.addButton("Download", QMessageBox.ButtonRole.AcceptRole)
        agree.clicked.connect(lambda: self._download(then))
        question.setDefaultButton(agree)
        if then:
            question.setInformativeText(
                "The built-in model knows only rendered figures, and is less accurate on real video."
            )
            decline = question.addButton("Use the built-in model", QMessageBox.ButtonRole.ActionRole)
            decline.clicked.connect(lambda: self._keep_built_in(then))
        question.addButton(QMessageBox.StandardButton.Cancel)
        question.open()

    def _keep_built_in(self, then: Callable[[], object]) -> None:
        self.chosen_by_user = True
        then()

    def _download(self, then: Callable[[], object] | None) -> None:
        def use_it(_: Path) -> None:
            self.use(NETWORK)
            if then:
                self.when_ready(then)

        self.state.jobs.start("download", download.download_network, use_it, title="Downloading the network")

    def _use_default(self) -> None:
        state = self.state
        self.chosen_by_user, self._waiting = False, []
        state.use_source("", None)
        if state.project:
            # The samples are there to show features and votes, which the network does not have.
            general = NETWORK if download_path().is_file() and not shows_sample(state) else BUILT_IN
            self.use([general, *state.project.models()][-1])

    def _fall_back(self, name: str, error: Exception) -> None:
        self._waiting = []
        self.state.jobs.failed.emit(error)
        if not self.state.source and name != BUILT_IN:
            self.use(BUILT_IN)

    def _choose(self, name: str) -> None:
        self._list_sources()
        if name == self.state.source_name:
            return
        self.chosen_by_user = True
        if name == NETWORK and not download_path().is_file():
            self.offer_network()
        elif name != _FROM_FILE:
            self.use(name)
        elif files := QFileDialog.getOpenFileNames(self, "Choose a model", "", "Models (*.pvmodel *.task *.tflite)")[0]:
            places = list(dict.fromkeys(str(Path(f).parent) if f.endswith(".tflite") else f for f in files))
            self.use(" + ".join(Path(place).name for place in places), places)

    def _on_source(self) -> None:
        self._list_sources()
        while self.state.source and self._waiting:
            self._waiting.pop()()

    def _list_sources(self) -> None:
        current = self.state.source_name
        own = self.state.project.models() if self.state.project else []
        combined = [name + _WITH_NETWORK for name in own if download_path().is_file()]
        self.list.clear()
        for name in dict.fromkeys(filter(None, [BUILT_IN, NETWORK, *own, *combined, current, _FROM_FILE])):
            self.list.addItem(name, name)
        self.list.setCurrentIndex(self.list.findData(current))
