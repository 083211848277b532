"""The export dialog: a click on a format asks where to save it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLayout, QPushButton, QVBoxLayout, QWidget

from poseviewer.formats.registry import FORMATS
from poseviewer.gui.dialogs import Dialog, ask_for_target, home_folder, tell
from poseviewer.gui.exchange.training import TrainingSetDialog
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import button, choice, column, form, heading, label, row
from poseviewer.labels.project import LABELS, TRUTH
from poseviewer.workflows.export import export, export_path

# By format: its icon, and what it is good for.
_MOTION = {
    "trc": ("walk", "Markers in millimetres with Y up, standing on the floor"),
    "c3d": ("axis-arrow", "Markers in millimetres with Z up, standing on the floor"),
    "bvh": ("human", "One person as a rig, in metres"),
    "angles": ("angle-acute", "Knee, elbow, hip and shoulder flexion over time, for a spreadsheet"),
}
_PATH_TITLE = "Path through the room"
_LABELS = {
    "csv": ("table", "Everything that the points carry, in 2D and 3D"),
    "coco": ("code-json", "One JSON file"),
    "deeplabcut": ("file-delimited-outline", "Labels by picture, or predictions by frame"),
    "sleap": ("graph-outline", "A .slp file that points to the video"),
    "cvat": ("xml", "Tracks of a video, or the skeletons of images"),
    "openpose": ("folder-outline", "A folder with a file for each frame"),
    "yolo": ("folder-text-outline", "A folder of labels without the images"),
}


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__(parent, state, "Export")
        assert state.opened
        self.project, self.video = project, video = state.opened
        methods = project.methods(video)
        layers: dict[str, str | None] = {"Labels and results, as shown" if methods else "Labels": None}
        layers |= {"Labels only": LABELS} if methods else {}
        layers |= {f"Results of {method} only": method for method in methods}
        layers |= {"Truth": TRUTH} if TRUTH in project.layers(video) else {}
        self.layer = choice(layers, lambda _: self._look_for_motion())
        self.person, self.motion_person = (choice({"Everyone": None}, lambda _: None) for _ in range(2))
        for box in (self.person, self.motion_person):
            for person in project.people(video):
                box.addItem(person.name, person.id)
        # A model or a rig takes one person, and the user means the one whose figure and angles are on show.
        if self.motion_person.count() > 2:
            self.motion_person.setCurrentIndex(max(self.motion_person.findData(state.person), 0))
        self.frames = state.frame_range
        span = f"{self.frames.start} to {self.frames.stop - 1}" if self.frames else ""
        self.only_selected = QCheckBox(f"Only the selected frames, {span}")
        if not span:
            self.only_selected.hide()
        self.rate = QDoubleSpinBox(decimals=2, maximum=10_000, suffix=" fps")
        self.rate.setSpecialValueText("As the video")
        self.rate.setToolTip("TRC, C3D and BVH are resampled evenly at this rate")
        self.buttons: dict[str, QPushButton] = {}
        self._no_motion = label("There is no 3D yet. Estimate the video first.", "muted", wrap=True)
        self.training = button("Frames with their labels…", self._ask_for_training_set, "image-multiple-outline", "row")
        tip = "Where the lower spine is over time, for a spreadsheet. It needs a still camera"
        self.room_path = button(f"{_PATH_TITLE}…", self._ask_for_path, "map-marker-path", "row", tip)
        motion = self._group("Motion and angles", form(("Of", self.motion_person), ("Rate", self.rate)), _MOTION)
        for item in (self.room_path, self._no_motion, heading("Training set"), self.training):
            motion.addWidget(item)
        motion.addStretch(1)
        labels = self._group("Labels", form(("Of", self.person)), _LABELS)
        labels.addStretch(1)
        columns = row(motion, labels, spacing=20)
        for index in range(2):
            columns.setStretch(index, 1)
        self.fill(
            form(("Poses", self.layer)),
            self.only_selected,
            columns,
            width=540,
        )
        self._look_for_motion()

    def _group(self, title: str, options: QLayout, formats: dict[str, tuple[str, str]]) -> QVBoxLayout:
        for name, (icon, tip) in formats.items():
            self.buttons[name] = button(f"{FORMATS[name].title}…", partial(self._ask, name), icon, "row", tip)
        return column(heading(title), options, *(self.buttons[name] for name in formats), spacing=4)

    def _look_for_motion(self) -> None:
        """Labels seldom have 3D and results nearly always do, which serves until the poses have been read."""
        project, video, layer = self.project, self.video, self.layer.currentData()
        self._offer_motion((layer or project.method(video)) not in (None, LABELS))

        def has_motion() -> bool:
            poses = project.read(video, layer) if layer else project.shown(video)
            return bool(np.isfinite(poses.xyz).any())

        self.preview(has_motion, self._offer_motion, lambda _: None)

    def _offer_motion(self, possible: bool) -> None:
        for name, each in self.buttons.items():
            each.setEnabled(possible or FORMATS[name].holds != "3D")
        self.room_path.setEnabled(possible)
        self._no_motion.setVisible(not possible)

    def _ask(self, name: str) -> None:
        chosen = FORMATS[name]
        tag = f"_{name}" if name in ("angles", "deeplabcut") or not chosen.suffix else ""
        if path := self._target(chosen.title, tag, chosen.suffix):
            self.write(name, path)

    def _ask_for_path(self) -> None:
        if path := self._target(_PATH_TITLE, "_path", ".csv"):
            self._start(export_path, path, self.motion_person.currentData())

    def _target(self, title: str, tag: str, suffix: str) -> Path | None:
        stem = Path(self.project.videos[self.video].name).stem
        return ask_for_target(self, title, home_folder(self.state) / (stem + tag + suffix), suffix)

    def write(self, name: str, path: Path) -> None:
        person = (self.motion_person if name in _MOTION else self.person).currentData()
        self._start(partial(export, format_name=name, rate=self.rate.value() or None), path, person)

    def _start(self, writer: Callable[..., list[str]], path: Path, person: int | None) -> None:
        work = partial(
            writer,
            self.project,
            path,
            video=self.video,
            layer=self.layer.currentData(),
            person=person,
            frames=self.frames if self.only_selected.isChecked() else None,
        )
        self.state.jobs.start(
            ("export", path), lambda _: work(), partial(tell, self.state), title=f"Writing {path.name}"
        )
        self.accept()

    def _ask_for_training_set(self) -> None:
        TrainingSetDialog(self.parentWidget() or self, self.state).open()
        self.accept()
