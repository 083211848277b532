"""What the pages of the 3D workspace share."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from poseviewer.body.ground import Ground
from poseviewer.drawing.cursor_plot import CursorPlot
from poseviewer.drawing.figure import Figure
from poseviewer.drawing.scene import Scene
from poseviewer.drawing.staging import bodies, figures_of
from poseviewer.gui.scene_view import SceneView
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import column
from poseviewer.workflows.setting import ground_of

_AFTER_PLAY_MS = 150


class Page(QWidget):
    """One view of the workspace, with its own `panel`. It does nothing while hidden."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.panel = QWidget()
        self.views: list[SceneView] = []
        self._after_play = QTimer(self, singleShot=True, interval=_AFTER_PLAY_MS)
        self._after_play.timeout.connect(self.refresh)
        for signal in (state.poses_changed, state.selection_changed, state.settings_changed, state.source_changed):
            signal.connect(self.refresh)
        state.display_changed.connect(self.refresh)

    def refresh(self) -> None:
        if self.isVisible():
            self.catch_up()
            if self.state.playing:
                self._after_play.start()

    def catch_up(self) -> None:
        """Show the state as it is now."""
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def lay_out(self, video: QWidget, scene: SceneView, plot: CursorPlot) -> None:
        """The video beside the 3D view, above a plot."""
        above = QSplitter(Qt.Orientation.Horizontal, handleWidth=1)
        whole = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        for splitter, widgets, sizes in (
            (above, (video, scene), [4000, 4300]),
            (whole, (above, plot.widget), [3400, 1500]),
        ):
            for widget in widgets:
                splitter.addWidget(widget)
            splitter.setSizes(sizes)
        self.setLayout(column(whole))
        self.views.append(scene)
        self._plot, self._colours = plot, palette()
        self.state.display_changed.connect(self._follow_theme)

    def _follow_theme(self) -> None:
        if self._colours is not palette():
            self._colours = palette()
            self._plot.set_colours(self._colours)

    def scene_of(self, figure: Figure, others: Sequence[Figure] = ()) -> Scene:
        """A pose of the selected person on the video's floor, with the truth as a ghost."""
        state = self.state
        truth = bodies(state.truth) if state.display.truth else {}
        ghosts = figures_of({state.person: figure.xyz}, truth, state.person)[1:]
        ground = (ground_of(*state.opened) if state.opened else None) or Ground().under(figure.xyz)
        return Scene([figure, *others, *ghosts], ground, state.camera)
