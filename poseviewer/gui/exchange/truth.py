"""The dialog that makes a video's truth from motion capture and a calibration."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QWidget

from poseviewer.body.camera import Camera
from poseviewer.formats.calibration import CALIBRATION_SUFFIXES, fit_to_size, load_cameras
from poseviewer.formats.label_file import LabelFile
from poseviewer.formats.mocap import Motion, load_mocap
from poseviewer.gui.dialogs import Dialog, ask_for_file
from poseviewer.gui.exchange.markers import MarkerChoice, retry_with_markers
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import button, choice, form, label, row, without_mnemonics
from poseviewer.support.progress import Progress
from poseviewer.workflows.importing import apply_import, plan_import, store_truth
from poseviewer.workflows.truth import make_truth

_AXES = {
    "The same in both": None,
    "Y up in the recording, Z up in the calibration (Pose2Sim)": "zxy",
    "Y up in the recording, Z up in the calibration (X shared)": "x-zy",
    "Z up in the recording, Y up in the calibration (X shared)": "xz-y",
    "The same, though the camera is turned or overhead": "xyz",
}


def start_truth(parent: QWidget, state: AppState, path: Path, markers: MarkerChoice | None = None) -> None:
    opened = state.opened

    def show(motion: Motion) -> None:
        if opened and state.opened == opened:
            TruthDialog(parent, state, motion).open()

    retry = retry_with_markers(parent, state, partial(start_truth, parent, state, path))
    state.jobs.start(
        "read mocap", lambda _: load_mocap(path, markers), show, title=f"Reading {path.name}", on_error=retry
    )


class TruthDialog(Dialog):
    def __init__(self, parent: QWidget, state: AppState, motion: Motion) -> None:
        super().__init__(parent, state, "Truth from motion capture")
        assert state.opened
        self.project, self.video = state.opened
        self.facts, self.motion = self.project.videos[self.video], motion
        self.truth: tuple[LabelFile, Camera] | None = None
        self.cameras: dict[str, Camera] = {}
        self.load_button = button("Load…", self._ask_for_calibration)
        self.camera = choice({}, lambda _: self._remake())
        self.offset = QDoubleSpinBox(decimals=3, minimum=-1e6, maximum=1e6, singleStep=0.01, suffix=" s")
        self.offset.setToolTip("From the recording's first frame to the video's; negative if the video began first")
        self.offset.valueChanged.connect(self._remake)
        self.axes = choice(_AXES, lambda _: self._remake())
        self.as_labels = QCheckBox("Also add the points as labels, to train on")
        self.found, self.problem = label("", "muted", wrap=True), label("", "warning", wrap=True)
        self.confirm, footer = self.footer("Add the truth", self._store)
        self.fill(
            label(motion.path.name, "strong", wrap=True),
            form(
                ("Calibration", self.load_button),
                ("Camera", self.camera),
                ("The video starts after", row(self.offset, None)),
                ("Axes", self.axes),
            ),
            self.as_labels,
            self.found,
            self.problem,
            footer,
            width=560,
        )
        own = self.facts.camera
        self._offer({"The video's own": own} if own and own.rotation else {})

    def _ask_for_calibration(self) -> None:
        if path := ask_for_file(self, self.state, "Calibration", CALIBRATION_SUFFIXES):
            self.load_calibration(path)

    def load_calibration(self, path: Path) -> None:
        self.load_button.setText(without_mnemonics(path.name))
        self._offer({})
        self.preview(
            partial(load_cameras, path, (self.facts.width, self.facts.height)), self._offer, self._show_problem
        )

    def _offer(self, cameras: dict[str, Camera]) -> None:
        self.cameras = cameras
        self.camera.clear()
        self.camera.addItems(list(cameras))
        self.camera.setEnabled(len(cameras) > 1)
        # The first of several would be a guess.
        self.camera.setPlaceholderText("Which one took this video?" if cameras else "")
        self.camera.setCurrentIndex(0 if len(cameras) == 1 else -1)
        self._remake()

    def _remake(self) -> None:
        self.truth = None
        self.confirm.setEnabled(False)
        self._show_problem("")
        if self.camera.currentIndex() < 0:
            self.found.setText("It needs a calibration that holds this camera's position and rotation.")
            return
        project, facts, motion = self.project, self.facts, self.motion
        camera, offset, axes = self.cameras[self.camera.currentText()], self.offset.value(), self.axes.currentData()

        def work() -> tuple[LabelFile, Camera]:
            with project.videos.open(facts.id) as media:
                return make_truth(media, motion, camera, offset, axes=axes), fit_to_size(camera, media.size())

        self.preview(work, self._show_truth, self._show_problem)

    def _show_truth(self, truth: tuple[LabelFile, Camera]) -> None:
        self.truth = truth
        self.found.setText(" ".join(truth[0].notes))
        self.confirm.setEnabled(True)

    def _show_problem(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))
        self.found.clear()

    def _store(self) -> None:
        if not self.truth:
            return
        (file, camera), project, video, name = self.truth, self.project, self.video, self.motion.path.name
        as_labels, state = self.as_labels.isChecked(), self.state

        def work(progress: Progress) -> str:
            with project.store.edit(f"Add the truth from {name}"):
                project.videos.set_camera(video, camera)
                store_truth(project, video, file)
                if not as_labels:
                    return f"Added the truth. {file.notes[0]}"
                # The 3D stays with the truth, which is never evidence.
                flat = replace(file, poses=replace(file.poses, xyz=file.poses.xyz * float("nan")))
                return apply_import(project, video, plan_import(project, video, flat, name), progress=progress).summary

        state.jobs.start(("truth", video), work, state.said.emit, title="Adding the truth")
        self.accept()
