"""Correcting the vertical and the floor."""

import numpy as np
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from poseviewer.body.ground import Ground
from poseviewer.body.kinematics import unit
from poseviewer.body.skeleton import Joint
from poseviewer.drawing.scene import Scene
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import button, column, form, heading, label, row

# title, unit, least, most, step, decimals
_FIELDS = (
    ("Camera looks down", "°", -89, 89, 1, 1),
    ("Vertical leans", "°", -180, 180, 1, 1),
    ("Camera height", " m", -100, 100, 0.02, 2),
)


class GroundControls(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self._scene = Scene()
        fields = form()
        self.boxes = []
        for title, suffix, least, most, step, decimals in _FIELDS:
            box = QDoubleSpinBox(minimum=least, maximum=most, singleStep=step, decimals=decimals, suffix=suffix)
            box.setKeyboardTracking(False)
            fields.addRow(title, box)
            self.boxes.append(box)
        self.pitch, self.roll, self.camera_height = self.boxes
        self.pitch.valueChanged.connect(self._tilt)
        self.roll.valueChanged.connect(self._tilt)
        self.camera_height.valueChanged.connect(self._raise)
        self.stand = button(
            "Standing here",
            self._stand,
            "human-male-height",
            tip="The person stands upright on the floor in this frame",
        )
        self.reset = button("Reset", lambda: self._store(None), "restore", tip="Use the estimated vertical and floor")
        self.origin = label(role="muted")
        self.setLayout(
            column(row(heading("Vertical and floor"), None, self.origin), fields, row(self.stand, self.reset))
        )

    def show_scene(self, scene: Scene) -> None:
        self._scene, ground, opened = scene, scene.ground, self.state.opened
        for box, value in zip(self.boxes, (ground.pitch, ground.roll, ground.camera_height / 1000), strict=True):
            box.blockSignals(True)
            if abs(box.value() - value) > 0.5 * 10 ** -box.decimals():
                box.setValue(value)
            box.blockSignals(False)
        given = bool(opened and opened[0].videos[opened[1]].ground)
        for control in (*self.boxes, self.stand):
            control.setEnabled(bool(scene.figures))
        self.reset.setEnabled(given)
        self.origin.setText("set by you" if given else "estimated" if scene.figures else "")

    def _tilt(self) -> None:
        """The floor turns about the place under the figure, which would otherwise sink or float."""
        ground, tilted = self._scene.ground, Ground.from_angles(self.pitch.value(), self.roll.value())
        if self._scene.figures:
            below = ground.to_camera(np.nanmean(ground.to_world(self._scene.figures[0].xyz), 0) * (1, 0, 1))
            self._store(Ground(tilted.up, -float(below @ tilted.up)))

    def _raise(self) -> None:
        self._store(Ground(self._scene.ground.up, 1000 * self.camera_height.value()))

    def _stand(self) -> None:
        xyz = self._scene.figures[0].xyz
        up = unit(xyz[Joint.UPPER_SPINE] - xyz[[Joint.RIGHT_FOOT, Joint.LEFT_FOOT]].mean(0))
        if np.isfinite(up).all():
            self._store(Ground(tuple(up)).under(xyz))
        else:
            self.state.said.emit("This pose lacks its feet or its neck.")

    def _store(self, ground: Ground | None) -> None:
        if self.state.opened:
            project, video = self.state.opened
            project.videos.set_ground(video, ground)
