"""Flipping a limb's depth with a click, and the list of this frame's flips."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from poseviewer.body.kinematics import CHILDREN, PARENTS
from poseviewer.body.skeleton import BODY
from poseviewer.drawing.figure import Figure
from poseviewer.estimation.geometric_depths import NEARER, depth_signs
from poseviewer.gui.label.tracker import Tracker
from poseviewer.gui.scene_view import SceneView
from poseviewer.gui.widgets import button, column, heading, label, row
from poseviewer.workflows.depths import depths_at, set_depths

_HINT = "Click a limb of the 3D figure to flip it towards or away from the camera. Later estimates keep the choice."


class Flips(QWidget):
    """The first figure of `view` must be the selected person's whenever `mark` was given it."""

    def __init__(self, tracker: Tracker, view: SceneView) -> None:
        super().__init__()
        self.state, self._tracker = tracker.state, tracker
        self._xyz: np.ndarray | None = None
        self.text = label(_HINT, "muted", wrap=True)
        self.forget = button("Forget", self._forget, tip="Let later estimates choose this frame's depths again")
        self.setLayout(column(row(heading("Depth flips"), None, self.forget), self.text))
        view.limb_clicked.connect(self.flip)

    @property
    def depths(self) -> np.ndarray:
        state = self.state
        return depths_at(*state.opened, state.frame, state.person) if state.opened else np.zeros(len(CHILDREN), np.int8)

    def mark(self, figure: Figure | None) -> Figure | None:
        """The figure with its flipped limbs outlined. Clicks now flip this figure."""
        depths = self.depths
        self._xyz, limbs = figure.xyz if figure else None, np.flatnonzero(depths).tolist()
        self.text.setText("\n".join(_sentence(limb, depths[limb]) for limb in limbs) or _HINT)
        self.forget.setVisible(bool(limbs))
        return figure and replace(figure, marked_limbs=tuple(limbs))

    def flip(self, limb: int) -> None:
        state, depths = self.state, self.depths
        if self._xyz is not None and state.opened:
            state.pause_requested.emit()
            depths[limb] = -(depths[limb] or depth_signs(self._xyz)[limb])
            with state.opened[0].step("Flip a limb") as step:
                set_depths(*state.opened, state.frame, state.person, depths, step.title)
            self._tracker.corrected(step, state.person, state.frame, [])
            state.said.emit(_sentence(limb, depths[limb]))

    def _forget(self) -> None:
        if self.state.opened:
            set_depths(*self.state.opened, self.state.frame, self.state.person, 0 * self.depths, "Forget the flips")


def _sentence(limb: int, sign: int) -> str:
    child, parent = (BODY.landmarks[ends[limb]].replace("_", " ") for ends in (CHILDREN, PARENTS))
    parent = parent.removeprefix(child.split()[0] + " ")
    return f"{child.capitalize()} is {'nearer' if sign == NEARER else 'farther'} than the {parent}."
