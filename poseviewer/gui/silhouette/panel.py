"""Beside the silhouette's stages: this frame in words, the model, and the way to keep the results."""

from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from poseviewer.estimation.silhouette.belief import Belief
from poseviewer.estimation.silhouette.model import SUFFIX, load_silhouette_model
from poseviewer.formats.mocap import MOCAP_SUFFIXES
from poseviewer.gui.dialogs import ask_for_file, ask_for_target, file_filter
from poseviewer.gui.silhouette.session import Session
from poseviewer.gui.widgets import Item, button, choice, column, heading, label, row
from poseviewer.support.files import check_output
from poseviewer.support.progress import Progress
from poseviewer.workflows.silhouette_model import (
    TrainedSilhouetteModel,
    check_silhouette_model_name,
    train_silhouette_model,
)

_BUILT_IN = "Walking and running (built in)"


def _in_words(belief: Belief) -> str:
    if belief.particles:
        effective = 1 / np.exp(2 * belief.particles.log_weights).sum()
        return (
            f"View angle {np.degrees(belief.angle) % 360:.0f}°, confidence {belief.confidence:.0%}.\n"
            f"{len(belief.particles.angles)} particles, {effective:.0f} of them effective."
        )
    if belief.xyz is not None:
        return "The silhouette is unclear here, so the pose is bridged from the frames around it."
    if belief.evidence.fit > -np.inf:
        return "The silhouette is cut off, or is not a movement that this model knows."
    return "Nothing is in front of the background."


class SilhouettePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.state = session, session.state
        self.facts, self.summary = label(wrap=True), label(role="muted", wrap=True)
        self.density = QCheckBox("Show the landmarks' 2D density")
        self.density.toggled.connect(session.show_density)
        self.models = choice({_BUILT_IN: None}, self._use, "The movements that the tracker knows")
        self.estimate = button(
            "Estimate with silhouettes",
            self._estimate,
            "walk",
            "primary",
            "Store the poses of the selected frames, or all",
        )
        files = row(
            button("Open…", self._ask_to_open, "folder-open-outline", tip="Use a silhouette model from a file"),
            button("Train…", self._ask_to_train, "school-outline", tip="Learn a model from your own motion capture"),
        )
        items: list[Item] = [
            heading("This frame"),
            self.facts,
            self.density,
            heading("Model"),
            self.models,
            self.summary,
            files,
        ]
        self.setLayout(column(*items, self.estimate, None, margin=10, spacing=8))
        session.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        belief, source = self.session.belief, self.state.settings.silhouette_model
        self.facts.setText(_in_words(belief) if belief else "One person, wholly in view of a still camera.")
        self.summary.setText(f"{belief.model.summary}." if belief else "")
        if source and self.models.findData(source) < 0:
            self.models.addItem(Path(source).name, source)
        self.models.setCurrentIndex(self.models.findData(source) if source else 0)
        self.estimate.setEnabled(self.state.media is not None)

    def _use(self, path: str | None) -> None:
        self.state.change_settings(silhouette_model=path)

    def _estimate(self) -> None:
        from poseviewer.gui.estimating import estimate_frames

        self.state.change_settings(method="silhouette", stills=False)
        estimate_frames(self.state, self.state.frame_range)

    def _ask_to_open(self) -> None:
        if path := ask_for_file(self, self.state, "Silhouette model", [SUFFIX]):
            self.state.jobs.start(
                "silhouette model", lambda _: load_silhouette_model(path), lambda _: self._use(str(path))
            )

    def _ask_to_train(self) -> None:
        kinds = file_filter("Motion capture", MOCAP_SUFFIXES)
        if not (paths := QFileDialog.getOpenFileNames(self, "Motion capture to learn from", "", kinds)[0]):
            return
        if output := ask_for_target(self, "Silhouette model", Path(paths[0]).with_suffix(SUFFIX), SUFFIX):
            self.train(paths, str(output))

    def train(self, paths: list[str], output: str) -> None:
        def work(progress: Progress) -> TrainedSilhouetteModel:
            check_output(output, paths)
            check_silhouette_model_name(output)
            trained = train_silhouette_model(paths, progress=progress)
            trained.model.save(output)
            return trained

        def use(trained: TrainedSilhouetteModel) -> None:
            self._use(output)
            self.session.forget()
            self.state.said.emit(f"Learned {trained.model.summary}.")
            if trained.skipped:
                self.state.warned.emit(f"Skipped {len(trained.skipped)} of the files. {trained.skipped[0]}")

        self.state.jobs.start("train silhouette", work, use, title="Learning a silhouette model")
