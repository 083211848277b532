"""Plots in the window's colours. Importing pyqtgraph takes a moment, so import this only where a plot is shown."""

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsScene

from poseviewer.drawing.palette import Palette
from poseviewer.drawing.stills import save_still
from poseviewer.support.files import StrPath


def make_plot(name: str, x_label: str, y_label: str, colours: Palette) -> pyqtgraph.PlotWidget:
    """`name` is what the plot is called when the user saves a picture of it."""
    pyqtgraph.setConfigOptions(antialias=True)
    plot = pyqtgraph.PlotWidget(enableMenu=False)
    # Qt's spatial index keeps pointers to curves whose bounds changed before they were removed, and crashes on them.
    plot.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
    plot.setAccessibleName(name)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.hideButtons()
    plot.showGrid(x=True, y=True, alpha=0.15)
    for side, text in (("bottom", x_label), ("left", y_label)):
        plot.getAxis(side).enableAutoSIPrefix(False)
        if text:
            plot.setLabel(side, text)
    colour_plot(plot, colours)
    return plot


def colour_plot(plot: pyqtgraph.PlotWidget, colours: Palette) -> None:
    """Call this again when the theme changes."""
    plot.setBackground(colours.backdrop)
    for side in ("bottom", "left"):
        plot.getAxis(side).setPen(colours.muted)
        plot.getAxis(side).setTextPen(colours.muted)
    if legend := plot.getPlotItem().legend:
        legend.setLabelTextColor(colours.text)


def save_plot(path: StrPath, plot: pyqtgraph.PlotWidget, width: int, height: int, ratio: float) -> None:
    """As `save_still`, for a plot that is not on screen."""
    plot.resize(width, height)
    # A plot finds its ranges and its layout only as it is painted.
    plot.grab()
    plot.grab()
    save_still(path, plot.render, width, height, ratio)
