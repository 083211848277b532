"""The window's page for an open project: four workspaces between the project, the 3D view and the timeline."""

from functools import partial
from pkgutil import resolve_name
from typing import cast

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QScrollArea, QSplitter, QStackedWidget, QWidget

from poseviewer.gui.canvas import VideoCanvas
from poseviewer.gui.estimate_bar import EstimateBar
from poseviewer.gui.exchange.menu import ask_to_export
from poseviewer.gui.frame_scene import FrameSceneView
from poseviewer.gui.playback import Transport
from poseviewer.gui.pose3d.live import LiveFigure
from poseviewer.gui.project.panel import ProjectPanel
from poseviewer.gui.state import AppState
from poseviewer.gui.status import Banner
from poseviewer.gui.timeline.panel import TimelinePanel
from poseviewer.gui.widgets import action, button, column, panel, row, tool_button
from poseviewer.gui.workspace import Workspace

# Each is imported and built when it is first asked for, so that the window appears sooner.
WORKSPACES = {
    "Label": ("cursor-default-click-outline", "poseviewer.gui.label.workspace:LabelWorkspace"),
    "Inspect": ("image-filter-center-focus", "poseviewer.gui.inspect.workspace:InspectWorkspace"),
    "3D": ("axis-arrow", "poseviewer.gui.pose3d.workspace:Pose3DWorkspace"),
    "Evaluate": ("chart-line", "poseviewer.gui.evaluate.workspace:EvaluateWorkspace"),
}
_ZOOM_STEP = 1.5


def _splitter(orientation: Qt.Orientation, widgets: list[QWidget], sizes: list[int], growing: int) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for widget in widgets:
        splitter.addWidget(widget)
    splitter.setStretchFactor(growing, 1)
    splitter.setSizes(sizes)
    return splitter


class Editor(QWidget):
    def __init__(self, state: AppState, history: list[QAction]) -> None:
        super().__init__()
        self.state = state
        self._workspaces: dict[str, Workspace] = {}
        self._stages, self._panels = QStackedWidget(), QStackedWidget()
        self.scene_view = FrameSceneView(state)
        self.transport = Transport(state)
        self.banner = Banner()
        self.estimate_bar = EstimateBar(state)
        self.timeline = TimelinePanel(state)
        self.project_panel = ProjectPanel(state)
        self.export_button = button("Export", partial(ask_to_export, self, state), "export-variant")
        self.tabs = self._make_tabs()
        self.view_actions = self._make_view_actions()

        stage = panel(column(self.banner, self._stages, self.transport, spacing=0))
        stage.layout().setStretch(1, 1)  # type: ignore[union-attr]
        vertical, horizontal = Qt.Orientation.Vertical, Qt.Orientation.Horizontal
        middle = _splitter(vertical, [stage, self.timeline], [560, 110], growing=0)
        right = _splitter(vertical, [self.scene_view, self._panels], [270, 400], growing=1)
        right.setStretchFactor(0, 1)
        right.setCollapsible(0, True)
        columns = _splitter(horizontal, [self.project_panel, middle, right], [215, 830, 320], growing=1)
        columns.setCollapsible(0, True)
        self._splitters = {"middle": middle, "right": right, "columns": columns}

        tabs = [tool_button(tab, with_text=True) for tab in self.tabs.values()]
        for tab in tabs:
            tab.setProperty("role", "tab")
        left = row(row(*tabs, spacing=2), row(*map(tool_button, history), spacing=0), spacing=14)
        header = row(left, None, self.estimate_bar, self.export_button)
        header.setContentsMargins(6, 0, 8, 0)
        layout = column(panel(header, "header"), columns, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        state.warned.connect(self.banner.warn)
        state.video_changed.connect(self.banner.hide)
        state.video_changed.connect(lambda: self.export_button.setEnabled(state.opened is not None))
        LiveFigure.of(state)

    @property
    def current(self) -> str | None:
        return next((name for name, tab in self.tabs.items() if tab.isChecked()), None)

    def workspace(self, name: str) -> Workspace:
        if name not in self._workspaces:
            self._workspaces[name] = workspace = resolve_name(WORKSPACES[name][1])(self.state)
            scroller = QScrollArea(widgetResizable=True)
            scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            scroller.setWidget(workspace.panel)
            scroller.setMinimumWidth(300)
            self._stages.addWidget(workspace)
            self._panels.addWidget(scroller)
        return self._workspaces[name]

    def show_workspace(self, name: str) -> None:
        workspace = self.workspace(name)
        self.tabs[name].setChecked(True)
        self._stages.setCurrentWidget(workspace)
        self._panels.setCurrentIndex(self._stages.currentIndex())
        self.scene_view.setVisible(workspace.shows_scene)
        workspace.setFocus()

    def save_layout(self, settings: QSettings) -> None:
        for name, splitter in self._splitters.items():
            settings.setValue(f"layout/{name}", splitter.saveState())

    def restore_layout(self, settings: QSettings) -> None:
        for name, splitter in self._splitters.items():
            splitter.restoreState(cast(QByteArray, settings.value(f"layout/{name}", QByteArray())))

    def _make_tabs(self) -> dict[str, QAction]:
        group, tabs = QActionGroup(self), {}
        for number, (name, (icon_name, _)) in enumerate(WORKSPACES.items(), 1):
            tabs[name] = action(self, name, partial(self.show_workspace, name), f"Ctrl+{number}", icon_name)
            tabs[name].setCheckable(True)
            group.addAction(tabs[name])
        return tabs

    def _make_view_actions(self) -> list[QAction]:
        state = self.state

        def toggle(text: str, field: str, key: str, icon_name: str) -> QAction:
            def change(on: bool) -> None:
                if on != getattr(state.display, field):
                    state.change_display(**{field: on})

            result = action(self, text, change, key, icon_name, getattr(state.display, field))
            state.display_changed.connect(lambda: result.setChecked(getattr(state.display, field)))
            return result

        tools = [
            toggle("Draw the person's box", "box_tool", "B", "vector-square"),
            toggle("Show overlays", "overlays", "H", "eye-outline"),
            toggle("Show the truth", "truth", "Shift+H", "ghost-outline"),
            action(self, "Zoom out", partial(self._zoom, 1 / _ZOOM_STEP), "-", "magnify-minus-outline"),
            action(self, "Zoom in", partial(self._zoom, _ZOOM_STEP), ["+", "="], "magnify-plus-outline"),
            action(self, "Zoom to the person, or back out", self._fit, "F", "fit-to-screen-outline"),
        ]
        for tool in tools:
            self.transport.tools.addWidget(tool_button(tool))
        return tools

    def _canvas(self) -> VideoCanvas | None:
        return next((canvas for canvas in self._stages.findChildren(VideoCanvas) if canvas.isVisible()), None)

    def _zoom(self, factor: float) -> None:
        if canvas := self._canvas():
            canvas.zoom_by(factor)

    def _fit(self) -> None:
        canvas, box = self._canvas(), self.state.box
        if canvas and box and self.state.display.zoom == 1:
            canvas.zoom_to(box.padded(0.2 * box.longest_side))
        else:
            self.state.change_display(zoom=1.0, centre=None)
