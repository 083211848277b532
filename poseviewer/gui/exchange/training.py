"""The dialog for a training set, which counts the frames as the choices change."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from poseviewer.formats.registry import FORMATS
from poseviewer.gui.dialogs import Dialog, ask_for_target, home_folder
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import choice, form, label
from poseviewer.workflows.training_set import (
    TRAINING_FORMATS,
    TrainingSet,
    export_training_set,
    plan_training_set,
    project_clips,
)

_SPLITS = {"Whole videos if there are five or more": "auto", "Whole videos": "video", "The end of each video": "time"}


class TrainingSetDialog(Dialog):
    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__(parent, state, "Export a training set")
        assert state.project
        self.project = state.project
        self._clips = cache(partial(project_clips, self.project))
        self.format = choice({FORMATS[name].title: name for name in TRAINING_FORMATS}, lambda _: None)
        self.stride = QSpinBox(minimum=1, maximum=100_000)
        self.stride.setToolTip("Neighbouring frames are near copies")
        self.validation = QSpinBox(minimum=0, maximum=90, value=20, suffix=" %")
        self.split = choice(_SPLITS, lambda _: self._count())
        self.everything = QCheckBox("Also take frames that are partly labelled or doubtful")
        self.counts = label("Counting…", wrap=True)
        self.counts.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.confirm, footer = self.footer("Export…", self._ask)
        self.fill(
            label("The labelled frames of every video, as images with their labels.", "muted", True),
            form(
                ("Format", self.format),
                ("Frames apart, at least", self.stride),
                ("Validation", self.validation),
                ("Hold out", self.split),
            ),
            self.everything,
            self.counts,
            footer,
        )
        for changed in (self.stride.valueChanged, self.validation.valueChanged, self.everything.toggled):
            changed.connect(self._count)
        self._count()

    def _choices(self) -> dict[str, Any]:
        return {
            "stride": self.stride.value(),
            "validation": self.validation.value() / 100,
            "split": self.split.currentData(),
            "everything": self.everything.isChecked(),
        }

    def _count(self) -> None:
        choices, clips = self._choices(), self._clips
        self.confirm.setEnabled(False)
        self.preview(lambda: plan_training_set([*map(replace, clips())], **choices)[0], self._show, self.counts.setText)

    def _show(self, planned: TrainingSet) -> None:
        self.counts.setText(str(planned) if planned.train or planned.left_out else "No frame is labelled yet.")
        self.confirm.setEnabled(planned.train > 0)

    def _ask(self) -> None:
        suggested = home_folder(self.state) / f"training_set_{self.format.currentData()}"
        if path := ask_for_target(self, "A new folder for the training set", suggested, ""):
            self.write(path)

    def write(self, path: Path) -> None:
        state = self.state
        work = partial(export_training_set, path, [self.project], (), self.format.currentData(), **self._choices())
        state.jobs.start(
            ("export", path),
            lambda progress: work(progress=progress),
            lambda result: state.said.emit(f"Wrote {path}: {result}"),
            title="Writing the training set",
        )
        self.accept()
