"""The 3D scene of the current frame, and the small view of it that stays beside the video."""

import numpy as np
from PySide6.QtGui import QShowEvent

from poseviewer.body.ground import Ground
from poseviewer.drawing.scene import Scene
from poseviewer.drawing.staging import bodies, figures_of
from poseviewer.gui.scene_view import SceneView
from poseviewer.gui.state import AppState
from poseviewer.workflows.setting import ground_of


def current_scene(state: AppState) -> Scene:
    """The current method's results, or their previews, with the truth as ghosts."""
    if not state.opened:
        return Scene()
    truth = bodies(state.truth) if state.display.truth else {}
    figures = figures_of(bodies(state.results) | state.previews, truth, state.person)
    if not figures:
        return Scene()
    ground = ground_of(*state.opened) or Ground().under(np.array([figure.xyz for figure in figures]))
    return Scene(figures, ground, state.camera)


class FrameSceneView(SceneView):
    """Keeps up with the state while it is visible."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state.jobs, "No 3D pose in this frame yet.\nChoose “Estimate video”.")
        self.state = state
        self.setAccessibleName("3D view")
        for signal in (state.poses_changed, state.selection_changed, state.preview_changed, state.display_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        if self.isVisible():
            self.set_scene(current_scene(self.state))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
