"""Browsing a prior and its joint statistics, playing motion capture, and building a prior from it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QSpinBox, QStackedWidget

from poseviewer.body.kinematics import joint_angles
from poseviewer.drawing.joint_plots import draw_joint_statistics
from poseviewer.drawing.scene import Scene
from poseviewer.formats.mocap import MOCAP_SUFFIXES, Motion, UnmappedMarkers
from poseviewer.gui.dialogs import ask_for_file, ask_for_target, file_filter
from poseviewer.gui.picture import Picture
from poseviewer.gui.pose3d.motion_files import Reading, read_motions
from poseviewer.gui.pose3d.page import Page
from poseviewer.gui.pose3d.prior_choice import KIND_TITLES, use_prior_file
from poseviewer.gui.pose3d.reels import Reel, motion_reel, prior_reel, reel_count
from poseviewer.gui.pose3d.stepper import Stepper
from poseviewer.gui.scene_view import SceneView
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import button, choice, column, heading, label, plain_tip, row
from poseviewer.priors.joints import JointStatistics
from poseviewer.priors.prior import SUFFIX, Prior, load_prior, save_prior
from poseviewer.support.errors import InputError
from poseviewer.support.files import check_output
from poseviewer.support.progress import Progress
from poseviewer.workflows.prior import BuiltPrior, build_prior


class JointSheet(Picture):
    joints: JointStatistics | None = None
    marked: np.ndarray | None = None

    def paint(self, painter: QPainter, area: QRectF) -> None:
        if self.joints:
            draw_joint_statistics(painter, area, self.joints, palette(), self.marked)


class PriorPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.view, self.sheet, self._stack = SceneView(state.jobs), JointSheet(), QStackedWidget()
        self.view.setAccessibleName("Poses")
        self.sheet.setAccessibleName("Joint statistics")
        for widget in (self.view, self.sheet):
            self._stack.addWidget(widget)
        self.views.append(self.view)
        self.setLayout(column(self._stack))

        self.showing = choice({"Poses": 0, "Joint limits and frequencies": 1}, self._stack.setCurrentIndex)
        self.summary, self.caption = label(role="muted", wrap=True), label(wrap=True)
        self.number = QSpinBox(minimum=1)
        self.number.setKeyboardTracking(False)
        self.number.valueChanged.connect(self._show_prior)
        self.stepper = Stepper("the poses", loop=True)
        self.stepper.moved.connect(self._show_step)
        self.back = button("Close", self._show_prior, tip="Go back to the prior's poses")
        self.play = button("Play a file…", self._ask_to_play, "play-box-outline", tip="C3D, BVH, TRC or AMC")
        self.kind = choice({title: kind for kind, title in KIND_TITLES.items()}, lambda _: None, "The kind to build")
        self.from_files = button("From files…", self._ask_for_files, "file-multiple-outline")
        self.from_folder = button("From a folder…", self._ask_for_folder, "folder-outline")
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setMaximumHeight(110)
        browsing = self.summary, heading("Show"), self.showing, self.number, self.stepper, self.caption
        playing = heading("Your motion capture"), row(self.play, self.back)
        building = heading("Build a prior from it"), self.kind, row(self.from_files, self.from_folder), self.report
        self.panel.setLayout(column(*browsing, *playing, *building))
        for control in (self.report, self.back, self.number):
            control.hide()
        self.prior: Prior | None = None
        self.motion: Motion | None = None
        self._reel: Reel | None = None
        self._asked: object = None

    def catch_up(self) -> None:
        # By identity: choosing a file again, after it has been rebuilt, must read it again.
        if (settings := self.state.settings) is not self._asked:
            self._asked = settings
            self.state.jobs.start(self, lambda _: load_prior(settings.prior), self._arrive)

    def play_motion(self, path: Path) -> None:
        def show(reading: Reading) -> None:
            if reading.motions:
                self._show_motion(reading.motions[0])
            elif reading.failures and not isinstance(reading.failures[0], UnmappedMarkers):
                self.state.jobs.failed.emit(reading.failures[0])

        read_motions(self, self.state, [path], show)

    def build(self, paths: Sequence[Path], output: Path) -> None:
        kind = self.kind.currentData()

        def learn(reading: Reading, progress: Progress) -> BuiltPrior:
            if not reading.motions:
                cause = reading.skipped[0] if reading.skipped else "there is no motion capture there"
                raise InputError(f"No prior was built: {cause}")
            check_output(output, paths)
            built = build_prior(reading.motions, kind, progress=progress)
            save_prior(output, built.prior)
            return replace(built, skipped=(*reading.skipped, *built.skipped))

        def start(reading: Reading) -> None:
            self.state.jobs.start(output, partial(learn, reading), finish, title="Learning the prior")

        def finish(built: BuiltPrior) -> None:
            self.report.setPlainText("\n".join([built.summary, *(f"Skipped {line}" for line in built.skipped)]))
            self.report.show()
            self.motion = None
            use_prior_file(self.state, output)

        read_motions(self, self.state, paths, start)

    def _ask_to_play(self) -> None:
        if path := ask_for_file(self, self.state, "Motion capture", MOCAP_SUFFIXES):
            self.play_motion(path)

    def _ask_for_files(self) -> None:
        kinds = file_filter("Motion capture", MOCAP_SUFFIXES)
        self._ask_for_output(QFileDialog.getOpenFileNames(self, "Motion capture to learn from", "", kinds)[0])

    def _ask_for_folder(self) -> None:
        self._ask_for_output([QFileDialog.getExistingDirectory(self, "A folder of motion capture to learn from")])

    def _ask_for_output(self, names: list[str]) -> None:
        if not (paths := [Path(name) for name in names if name]):
            return
        if output := ask_for_target(self, "Prior", paths[0].parent / f"{paths[0].stem or 'motion'}{SUFFIX}", SUFFIX):
            self.build(paths, output)

    def _arrive(self, prior: Prior) -> None:
        if prior is self.prior:
            return
        first, self.prior, self.sheet.joints = self.prior is None, prior, prior.joints
        self.summary.setText(f"{prior.summary}.")
        self.summary.setToolTip(plain_tip(prior.credit) if prior.credit else "")
        self.number.blockSignals(True)
        self.number.setRange(1, reel_count(prior))
        self.number.setPrefix("Spline " if prior.kind == "splines" else "Walk ")
        self.number.setSuffix(f" of {reel_count(prior):,}")
        self.number.blockSignals(False)
        if not (first and self.motion):
            self._show_prior()

    def _show_prior(self, *_: object) -> None:
        self.motion = None
        self._start(prior_reel(self.prior, self.number.value() - 1) if self.prior else None)

    def _show_motion(self, motion: Motion) -> None:
        self.motion = motion
        self.report.setPlainText(
            "\n".join([f"{motion.path.name}: {motion.frames:,} frames at {motion.fps:.4g} a second.", *motion.notes])
        )
        self.report.show()
        self._start(motion_reel(motion))
        self.stepper.play()

    def _start(self, reel: Reel | None) -> None:
        self._reel = None
        self.stepper.go_to(0)
        self.stepper.set_count(reel.count if reel else 0)
        self._reel, self.stepper.rate = reel, reel.rate if reel else 1
        self.back.setVisible(self.motion is not None)
        self.number.setVisible(self.motion is None and self.number.maximum() > 1)
        self._show_step()

    def _show_step(self, *_: object) -> None:
        scene, caption = self._reel.show(self.stepper.index) if self._reel else (Scene(), "")
        self.view.set_scene(scene)
        self.caption.setText(caption)
        self.sheet.marked = joint_angles(scene.figures[0].xyz) if scene.figures else None
        self.sheet.update()
