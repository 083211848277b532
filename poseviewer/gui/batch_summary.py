"""The table that follows estimating all of a project's videos."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from poseviewer.gui.widgets import button, column, plain_tip, row

if TYPE_CHECKING:
    from poseviewer.workflows.batch import Outcome

_TITLES = ["Video", "Status", "Model", "Rate (fps)", "Frames", "People", "Doubtful (%)", "Frames a second", "Note"]


class BatchSummary(QDialog):
    def __init__(self, parent: QWidget, outcomes: "list[Outcome]") -> None:
        super().__init__(parent)
        self.setWindowTitle("All videos")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(_TITLES)
        for outcome in outcomes:
            QTreeWidgetItem(self.table, outcome.cells).setToolTip(len(_TITLES) - 1, plain_tip(outcome.note))
        for index in range(len(_TITLES)):
            self.table.resizeColumnToContents(index)
        self.setLayout(column(self.table, row(None, button("Close", self.accept)), margin=12))
        self.resize(940, 380)
