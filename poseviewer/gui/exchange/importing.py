"""The import dialog, which says what will be matched before anything is written."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QRadioButton, QSpinBox, QWidget

from poseviewer.formats.label_file import LabelFile
from poseviewer.formats.matching import choose_video, video_key
from poseviewer.formats.registry import load_labels
from poseviewer.gui.dialogs import Dialog
from poseviewer.gui.exchange.pairing import PairingDialog
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import button, choice, column, form, heading, label, row
from poseviewer.labels.poses import Origin
from poseviewer.workflows.importing import ImportPlan, ImportReport, Kind, apply_import, plan_import

_KINDS: dict[Kind | None, str] = {
    None: "Labels and predictions, as the file says of each point",
    "labels": "Labels: protected, and trained on",
    "predictions": "Predictions: results to review and correct",
    "truth": "Truth: only to measure errors against",
}


def start_import(parent: QWidget, state: AppState, path: Path) -> None:
    if not (opened := state.opened):
        return
    facts = opened[0].videos[opened[1]]

    def show(file: LabelFile) -> None:
        if state.opened == opened:
            ImportDialog(parent, state, path.name, file).open()

    load = partial(load_labels, path, size=(facts.width, facts.height), images=opened[0].videos.path(opened[1]))
    state.jobs.start("read labels", lambda _: load(), show, title=f"Reading {path.name}")


class ImportDialog(Dialog):
    def __init__(self, parent: QWidget, state: AppState, source: str, file: LabelFile) -> None:
        super().__init__(parent, state, "Import")
        assert state.opened
        self.project, self.video = state.opened
        self.source, self.file = source, file
        self.plan: ImportPlan | None = None
        self.landmarks: dict[str, str] = {}

        self.kinds = {kind: QRadioButton(text) for kind, text in _KINDS.items()}
        labelled, exists = file.poses.confirmed, file.poses.exists
        predicted = file.poses.origin == Origin.ESTIMATED
        said: Kind | None = (
            "labels" if (labelled == exists).all() else "predictions" if (predicted == exists).all() else None
        )
        self._said = said if file.knows_kind else None
        self.kinds[None].setVisible(file.knows_kind and said is None)
        self.kinds[said].setChecked(file.knows_kind)
        self.videos = self._video_choice()
        self.offset = QSpinBox(minimum=-10_000_000, maximum=10_000_000, suffix=" frames")
        self.offset.setToolTip("Added to the file's frame numbers; -1 for a file that counts from 1")
        self.replace = QCheckBox("Where both have a label, take the file's")
        self.replace.setToolTip("Otherwise the project's stays, and the file's waits in the review list")
        self.found, self.problems = label("", "muted", wrap=True), label("", "warning", wrap=True)
        self.found.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        pair = button("Match landmarks…", self._ask_for_landmarks)
        self.confirm, footer = self.footer("Import", self._import)
        footer.insertWidget(0, pair)
        fields = [("Video in the file", self.videos)] * (self.videos.count() > 1)
        self.fill(
            label(source, "strong", wrap=True),
            self.found,
            self.problems,
            heading("Its points are"),
            column(*self.kinds.values()),
            form(*fields, ("Shift by", row(self.offset, None))),
            self.replace,
            footer,
        )
        for each in self.kinds.values():
            each.clicked.connect(self._replan)
        self.offset.valueChanged.connect(self._replan)
        self._replan()

    def _video_choice(self) -> QComboBox:
        videos, ours = self.file.videos, video_key(self.project.videos[self.video].name)
        box = choice({video: video for video in videos}, lambda _: self._replan())
        box.setCurrentIndex(next((i for i, video in enumerate(videos) if video_key(video) == ours), 0))
        return box

    def _replan(self) -> None:
        chosen = [kind for kind, each in self.kinds.items() if each.isChecked()]
        # What the file says itself keeps each point's own origin.
        kind = "labels" if not chosen else None if chosen[0] == self._said else chosen[0]
        self.plan = None
        self.confirm.setEnabled(False)
        self.replace.setEnabled(chosen in (["labels"], [None]))
        several = self.videos.count() > 1 and not self.project.videos.path(self.video).is_dir()
        file, name = self.file, self.videos.currentData()
        plan = partial(plan_import, self.project, self.video, source=self.source, kind=kind, offset=self.offset.value())
        plan = partial(plan, landmarks=dict(self.landmarks))
        self.preview(lambda: plan(choose_video(file, name) if several else file), self._show_plan, self._show_problem)

    def _show_plan(self, plan: ImportPlan) -> None:
        found, problems = plan.describe()
        if plan.skeleton != self.project.skeleton:
            found.append(f"The project has no labels yet, and will take the file's skeleton, {plan.skeleton.name}.")
        answered = any(each.isChecked() for each in self.kinds.values())
        self.found.setText("\n".join(found))
        self._show_problem(
            "\n".join(problems + ["The file does not say who placed its points. Choose below."] * (not answered))
        )
        self.plan = plan
        self.confirm.setEnabled(answered)

    def _show_problem(self, text: str) -> None:
        self.problems.setText(text)
        self.problems.setVisible(bool(text))
        self.adjustSize()

    def _ask_for_landmarks(self) -> None:
        ours, theirs = self.project.skeleton.landmarks, self.file.poses.skeleton.landmarks
        chosen = {name: [other] for name, other in self.landmarks.items()}
        dialog = PairingDialog(
            self, "Match landmarks", "The file's name for each landmark of the project.", ours, theirs, chosen
        )
        if dialog.exec():
            self.landmarks = {name: others[0] for name, others in dialog.pairs().items()}
            self._replan()

    def _import(self) -> None:
        if not (plan := self.plan):
            return
        state, opened = self.state, (self.project, self.video)
        work = partial(apply_import, *opened, plan, replace_labels=self.replace.isChecked())

        def finished(report: ImportReport) -> None:
            state.said.emit(report.summary)
            if report.problems or report.labels.disputed or report.labels.replaced:
                state.warned.emit(" ".join([report.summary, *report.problems]))
            if state.opened == opened and not len(plan.file.poses.at(state.frame)):
                state.go_to(int(plan.file.poses.frame[0]))

        state.jobs.start(("import", self.source), lambda progress: work(progress=progress), finished, title="Importing")
        self.accept()
