"""Curves with a cursor: angles over time, the swarm's score, probability against distance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QMouseEvent

from poseviewer.drawing.palette import Palette, translucent
from poseviewer.drawing.plots import colour_plot, make_plot


class Curve(NamedTuple):
    name: str  # empty to stay out of the legend
    x: np.ndarray
    y: np.ndarray  # NaN breaks the line
    colour: str
    dashed: bool = False
    filled: bool = False


class CursorPlot(QObject):
    """A press or a drag on `widget` picks a place along x."""

    picked = Signal(float)

    def __init__(self, name: str, x_label: str, y_label: str, colours: Palette) -> None:
        super().__init__()
        self.widget = make_plot(name, x_label, y_label, colours)
        self.curves: Sequence[Curve] = ()
        self.cursor = pyqtgraph.InfiniteLine()
        self._lines: list[pyqtgraph.PlotDataItem] = []
        self.setParent(self.widget)
        self.widget.setMinimumHeight(110)
        self.widget.getPlotItem().setContentsMargins(4, 4, 8, 2)
        self.widget.setMouseEnabled(False, False)
        self.widget.addLegend(offset=(-6, 1), colCount=4, verSpacing=-6)
        self.widget.addItem(self.cursor, ignoreBounds=True)
        self.widget.viewport().installEventFilter(self)
        self.set_colours(colours)
        self.set_cursor(None)

    def set_colours(self, colours: Palette) -> None:
        colour_plot(self.widget, colours)
        self.widget.getPlotItem().legend.setBrush(translucent(colours.backdrop, 0.7))
        self.cursor.setPen(pyqtgraph.mkPen(colours.text, width=1))
        self.set_curves(self.curves)

    def set_curves(self, curves: Sequence[Curve]) -> None:
        for line in self._lines:
            self.widget.removeItem(line)
        self.curves, self._lines = curves, []
        for curve in curves:
            style = Qt.PenStyle.DashLine if curve.dashed else Qt.PenStyle.SolidLine
            # Wide or smoothed lines through many points are slow to draw.
            short = len(curve.x) < 2000
            pen = pyqtgraph.mkPen(curve.colour, width=1.6 if short and not curve.dashed else 1, style=style)
            fill = {"fillLevel": 0, "brush": translucent(curve.colour, 0.2)} if curve.filled else {}
            line = self.widget.plot(
                curve.x, curve.y, name=curve.name or None, pen=pen, connect="finite", antialias=short, **fill
            )
            line.setDownsampling(auto=not short, method="peak")
            self._lines.append(line)
        if curves:
            low, high = min(np.nanmin(curve.y) for curve in curves), max(np.nanmax(curve.y) for curve in curves)
            legend = 0.35 * (high - low) * any(curve.name for curve in curves)
            self.widget.setYRange(float(low), float(high + legend), padding=0.05)
        for side in ("left", "bottom"):
            self.widget.getAxis(side).setStyle(showValues=bool(curves))

    def set_cursor(self, x: float | None) -> None:
        self.cursor.setVisible(x is not None)
        self.cursor.setValue(x or 0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.buttons() & Qt.MouseButton.LeftButton:
            place = self.widget.mapToScene(event.position().toPoint())
            self.picked.emit(self.widget.getViewBox().mapSceneToView(place).x())
            return True
        return False
