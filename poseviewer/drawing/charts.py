"""An evaluation's charts, in the window and as files."""

import html
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyqtgraph
from PySide6.QtGui import QColor

from poseviewer.drawing.headless import ensure_application
from poseviewer.drawing.palette import LIGHT, Palette, series_colour, translucent
from poseviewer.drawing.plots import colour_plot, make_plot, save_plot
from poseviewer.workflows.evaluation.report import Chart, Series

_BAR_GROUP = 0.8
_MOST_MARKERS = 1500
_FILE_SIZE = 860, 480
_SHORT = {"left": "L", "right": "R"}


class _Axis(pyqtgraph.AxisItem):
    whole = False  # there is no frame 130.5

    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        levels = super().tickSpacing(minVal, maxVal, size)
        return ([level for level in levels if level[0] % 1 == 0] or [(1, 0)]) if self.whole else levels


def make_chart_plot(colours: Palette) -> pyqtgraph.PlotWidget:
    plot = make_plot("Chart", "", "", colours)
    item = plot.getPlotItem()
    item.setAxisItems({"bottom": _Axis("bottom")})
    item.getAxis("bottom").enableAutoSIPrefix(False)
    # Under the axis, where it can hide no curve.
    item.legend = pyqtgraph.LegendItem(offset=None, horSpacing=12, verSpacing=-4)
    item.layout.addItem(item.legend, 4, 1)
    item.layout.setContentsMargins(4, 4, 14, 0)
    return plot


def show_chart(plot: pyqtgraph.PlotWidget, chart: Chart, colours: Palette) -> None:
    """pyqtgraph reads all text as HTML, and names come from users."""
    item = plot.getPlotItem()
    item.clear()
    item.legend.clear()
    item.legend.setColumnCount(6 if max(len(series.name) for series in chart.series) < 10 else 3)
    colour_plot(plot, colours)
    plot.setAccessibleName(chart.title)
    item.setTitle(html.escape(chart.title), color=colours.text)
    for side, text in (("bottom", chart.x_label), ("left", chart.y_label)):
        item.setLabel(side, html.escape(text))
    names = [
        (index, "\n".join(_SHORT.get(w, w) for w in name.split("_"))) for index, name in enumerate(chart.categories)
    ]
    item.getAxis("bottom").whole = chart.points
    item.getAxis("bottom").setTicks([names] if names else None)
    item.getAxis("bottom").setHeight(40 if names else None)
    item.getAxis("bottom").setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 9.0 if names else 0.7)])
    item.showGrid(x=not names, y=True, alpha=0.15)
    item.setMouseEnabled(x=chart.points, y=False)
    for index, series in enumerate(chart.series):
        colour = QColor(series_colour(index)).darker(118 if colours is LIGHT else 100)
        width = _BAR_GROUP / len(chart.series)
        drawn = _bars(series, colour, width, (index + 0.5) * width) if names else _curve(series, colour, chart.points)
        item.addItem(drawn)
        item.legend.addItem(drawn, html.escape(series.name))
    item.enableAutoRange()
    item.setYRange(0, 1.05 * max(np.nanmax(np.append(series.y, 1e-6)) for series in chart.series), padding=0)


def _bars(series: Series, colour: QColor, width: float, offset: float) -> pyqtgraph.BarGraphItem:
    x = series.x - _BAR_GROUP / 2 + offset
    return pyqtgraph.BarGraphItem(x=x, height=np.nan_to_num(series.y), width=width, brush=colour, pen=(0, 0, 0, 0))


def _curve(series: Series, colour: QColor, points: bool) -> pyqtgraph.PlotDataItem:
    if not points:
        return pyqtgraph.PlotDataItem(series.x, series.y, pen=pyqtgraph.mkPen(colour, width=2), connect="finite")
    several_people = (np.diff(series.x) == 0).any()
    marked = several_people or len(series.x) <= _MOST_MARKERS
    known = np.isfinite(series.y)
    return pyqtgraph.PlotDataItem(
        series.x[known],
        series.y[known],
        pen=None if several_people else pyqtgraph.mkPen(translucent(colour, 0.55 if marked else 1)),
        symbol="o" if marked else None,
        symbolSize=5,
        symbolBrush=colour,
        symbolPen=None,
    )


def save_charts(folder: Path, charts: Sequence[Chart], suffix: str = ".png") -> None:
    """One file each, on light paper. This needs no display."""
    ensure_application()
    plot = make_chart_plot(LIGHT)
    for chart in charts:
        show_chart(plot, chart, LIGHT)
        plot.setBackground("#ffffff")
        save_plot(folder / f"{chart.name}{suffix}", plot, *_FILE_SIZE, ratio=2)
    plot.close()
