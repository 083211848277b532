"""The body diagram, and what is known about the selected point."""

from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QWidget

from poseviewer.gui.label.commands import Commands, spoken
from poseviewer.gui.label.diagram import Diagram
from poseviewer.gui.widgets import column, label, row, tool_button
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.labels.rows import DELETED, confirmed, placed


class PoseCard(QWidget):
    def __init__(self, commands: Commands, actions: list[QAction]) -> None:
        super().__init__()
        self.commands, self.state = commands, commands.state
        self.diagram = Diagram()
        self.diagram.setFixedSize(124, 150)
        self.name = label(role="subtitle", wrap=True)
        self.status, self.count = label(role="muted", wrap=True), label(role="muted")
        buttons = [tool_button(each, with_text=True) for each in actions]
        layout = row(self.diagram, column(self.name, self.status, None, *buttons, self.count, spacing=0), spacing=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFixedHeight(156)
        self.diagram.chosen.connect(commands.aim)
        for signal in (self.state.poses_changed, self.state.selection_changed):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        skeleton, points = self.state.skeleton, self.commands.points
        landmark = self.state.landmark
        point = points[landmark]
        self.diagram.show_pose(skeleton, points, landmark)
        self.name.setText(spoken(skeleton.landmarks[landmark]).capitalize())
        self.count.setText(f"{confirmed(points).sum()} of {len(points)} labelled")
        if point["origin"] in (Origin.NONE, DELETED):
            self.status.setText("Deleted" if point["origin"] == DELETED else "Not placed yet")
            return
        words = [Origin(point["origin"]).name.capitalize()]
        if point["visibility"] != Visibility.VISIBLE:
            words.append(Visibility(point["visibility"]).name.lower())
        if placed(point) and not confirmed(point) and point["confidence"] >= 0:
            words.append(f"{point['confidence']:.0%} sure")
        self.status.setText(", ".join(words))
