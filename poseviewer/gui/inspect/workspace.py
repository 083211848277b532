"""The Inspect workspace: a bar that chooses the view and its marks, above that view."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup, QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from poseviewer.gui.inspect.controls import Controls
from poseviewer.gui.inspect.exhibit import Mode
from poseviewer.gui.inspect.frame_view import FrameView
from poseviewer.gui.inspect.inspector import Inspector
from poseviewer.gui.inspect.tiles import TileView
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import action, column, panel, row, tool_button
from poseviewer.gui.workspace import Workspace

if TYPE_CHECKING:
    from poseviewer.gui.silhouette.view import SilhouetteView

_MODE_ICONS = {
    Mode.FRAME: "image-outline",
    Mode.LANDMARKS: "view-grid-outline",
    Mode.STRATEGIES: "compare-horizontal",
    Mode.FEATURES: "layers-triple-outline",
    Mode.SILHOUETTE: "walk",
}
_MARKS = {
    "heatmap": ("Show the heatmap", "M", "blur"),
    "features": ("Show the features", "C", "circle-multiple-outline"),
    "votes": ("Show individual votes", "D", "scatter-plot-outline"),
    "pose": ("Show the pose", "P", "human"),
}


class InspectWorkspace(Workspace):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.inspector = inspector = Inspector(state, self)
        self.frame_view, self.tile_view = FrameView(inspector), TileView(inspector)
        self.controls = Controls(inspector)
        self._panels = column(self.controls)
        self.panel.setLayout(self._panels)
        self.silhouette_view: SilhouetteView | None = None
        self._views = QStackedWidget()
        for view in (self.frame_view, self.tile_view):
            self._views.addWidget(view)

        group, self.modes = QActionGroup(self), {}
        for number, (mode, icon_name) in enumerate(_MODE_ICONS.items(), 1):
            self.modes[mode] = action(self, mode.value, partial(inspector.set_mode, mode), str(number), icon_name)
            self.modes[mode].setCheckable(True)
            group.addAction(self.modes[mode])
        self.marks = {
            name: action(self, text, partial(self._mark, name), key, icon_name, checked=False)
            for name, (text, key, icon_name) in _MARKS.items()
        }
        for text, key, step in (("Previous landmark", "W", -1), ("Next landmark", "S", 1)):
            action(self, text, partial(self._step_landmark, step), key)
        tabs = [tool_button(each, with_text=True) for each in self.modes.values()]
        bar = row(*tabs, None, *map(tool_button, self.marks.values()), margin=4, spacing=2)
        self.setLayout(column(panel(bar, "header"), self._views, spacing=0, growing=[self._views]))
        inspector.asked.connect(self._show_mode)
        state.display_changed.connect(self._offer_box_tool)
        self._show_mode()

    def _mark(self, name: str, on: bool) -> None:
        if on != getattr(self.inspector.marks, name):
            self.inspector.mark(**{name: on})

    def _step_landmark(self, step: int) -> None:
        self.inspector.choose_landmark(self.inspector.landmark + step)

    def _offer_box_tool(self) -> None:
        if self.state.display.box_tool and self.isVisible():
            self.inspector.set_mode(Mode.FRAME)

    def _show_mode(self) -> None:
        inspector = self.inspector
        self.modes[inspector.mode].setChecked(True)
        votes = inspector.mode is not Mode.SILHOUETTE
        view = self.frame_view if inspector.mode is Mode.FRAME else self.tile_view
        self._views.setCurrentWidget(view if votes else self._silhouette())
        self.controls.setVisible(votes)
        if self.silhouette_view:
            self.silhouette_view.panel.setVisible(not votes)
        for name, on in asdict(inspector.marks).items():
            self.marks[name].setChecked(on)
            self.marks[name].setEnabled(votes and (bool(inspector.kinds) or name not in ("features", "votes")))

    def _silhouette(self) -> "SilhouetteView":
        """Built on first use, so that the sample opens sooner."""
        from poseviewer.gui.silhouette.view import SilhouetteView

        if not self.silhouette_view:
            self.silhouette_view = SilhouetteView(self.state)
            self._views.addWidget(self.silhouette_view)
            self._panels.addWidget(self.silhouette_view.panel)
        return self.silhouette_view

    def showEvent(self, event: QShowEvent) -> None:
        self.inspector.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.inspector.set_active(False)
