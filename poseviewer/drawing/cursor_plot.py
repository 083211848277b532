"""Curves with a cursor: angles over time, the swarm's score, probability against distance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent

from poseviewer.drawing.palette import LIGHT, Palette, translucent
from poseviewer.drawing.plots import colour_plot, make_plot

_SHORT = 2000  # points; wide or smoothed lines through more are slow to draw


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
        self._looks: list[tuple[str, str, bool, bool, bool]] = []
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
        self._darkness = 125 if colours is LIGHT else 100
        self.cursor.setPen(pyqtgraph.mkPen(colours.text, width=1))
        self._looks = []  # The legend's entries take their colour when they are made.
        self.set_curves(self.curves)

    def set_curves(self, curves: Sequence[Curve]) -> None:
        """Lines are kept while their looks stay the same, since they are slow to make."""
        self.curves = curves
        looks = [(c.name, c.colour, c.dashed, c.filled, len(c.x) < _SHORT) for c in curves]
        if looks != self._looks:
            for line in self._lines:
                self.widget.removeItem(line)
            self._lines, self._looks = [self._add_line(*look) for look in looks], looks
        for line, curve in zip(self._lines, curves, strict=True):
            line.setData(curve.x, curve.y)
        if curves:
            low, high = min(np.nanmin(curve.y) for curve in curves), max(np.nanmax(curve.y) for curve in curves)
            legend = 0.55 * (high - low) * any(curve.name for curve in curves)
            self.widget.setYRange(float(low), float(high + legend), padding=0.05)
        for side in ("left", "bottom"):
            self.widget.getAxis(side).setStyle(showValues=bool(curves))

    def _add_line(self, name: str, colour: str, dashed: bool, filled: bool, short: bool) -> pyqtgraph.PlotDataItem:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        # Plots count widths in the screen's own pixels.
        width = (1 if dashed else 1.6) * self.widget.devicePixelRatioF() if short else 1
        pen = pyqtgraph.mkPen(QColor(colour).darker(self._darkness), width=width, style=style)
        fill = {"fillLevel": 0, "brush": translucent(colour, 0.2)} if filled else {}
        line = self.widget.plot(name=name or None, pen=pen, connect="finite", antialias=short, **fill)
        line.setDownsampling(auto=not short, method="peak")
        return line

    def set_cursor(self, x: float | None) -> None:
        self.cursor.setVisible(x is not None)
        self.cursor.setValue(x or 0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.buttons() & Qt.MouseButton.LeftButton:
            place = self.widget.mapToScene(event.position().toPoint())
            self.picked.emit(self.widget.getViewBox().mapSceneToView(place).x())
            return True
        return False
