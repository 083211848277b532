"""A chart whose points can be clicked, and a table."""

from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from poseviewer.drawing.charts import make_chart_plot, show_chart
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import column, plain_tip
from poseviewer.workflows.evaluation.report import Chart, Table

_ROW_HEIGHT = 22
_SHORT_NAME = 8  # such names need no more room than the numbers


class ChartView(QWidget):
    point_chosen = Signal(str, int)  # a series' name, and a row of it
    category_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self.plot = make_chart_plot(palette())
        self._cursor = pyqtgraph.InfiniteLine()
        self.setLayout(column(self.plot))
        self.plot.scene().sigMouseClicked.connect(self._clicked)

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        show_chart(self.plot, chart, palette())
        self.plot.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if chart.points or chart.categories else Qt.CursorShape.ArrowCursor
        )
        if chart.points:
            self._cursor.setPen(palette().accent)
            self.plot.addItem(self._cursor, ignoreBounds=True)

    def show_frame(self, frame: int) -> None:
        self._cursor.setPos(frame)

    def _clicked(self, event: Any) -> None:
        box, chart = self.plot.getViewBox(), self.chart
        if not chart or not box.sceneBoundingRect().contains(event.scenePos()):
            return
        place, (across, down) = box.mapSceneToView(event.scenePos()), box.viewPixelSize()
        if chart.categories:
            self.category_chosen.emit(chart.categories[min(max(round(place.x()), 0), len(chart.categories) - 1)])
        elif chart.points:
            apart = [np.hypot((s.x - place.x()) / across, (s.y - place.y()) / down) for s in chart.series]
            apart = [np.nan_to_num(distances, nan=np.inf) for distances in apart]
            nearest = int(np.argmin([distances.min(initial=np.inf) for distances in apart]))
            self.point_chosen.emit(chart.series[nearest].name, int(apart[nearest].argmin()))


class TableView(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.horizontalHeader().setHighlightSections(False)

    def show_table(self, table: Table) -> None:
        self.clear()
        self.setColumnCount(len(table.header))
        self.setRowCount(len(table.rows))
        flag = Qt.AlignmentFlag
        short_names = all(len(str(row[0])) <= _SHORT_NAME for row in table.rows)
        for index, texts in enumerate(zip(table.header, *table.texts(), strict=True)):
            words = not table.rows or isinstance(table.rows[0][index], str)
            for row, text in enumerate(texts, -1):
                item = QTableWidgetItem(text)
                item.setTextAlignment((flag.AlignLeft if words else flag.AlignRight) | flag.AlignVCenter)
                item.setToolTip(plain_tip(text) if words else "")
                if row < 0:
                    self.setHorizontalHeaderItem(index, item)
                else:
                    self.setItem(row, index, item)
            mode = QHeaderView.ResizeMode.Stretch if words or short_names else QHeaderView.ResizeMode.ResizeToContents
            self.horizontalHeader().setSectionResizeMode(index, mode)

    def fit_rows(self, most: int) -> None:
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + _ROW_HEIGHT * min(self.rowCount(), most) + 4)
