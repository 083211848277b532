"""Brightness and contrast, which change only what is shown."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSlider, QWidget, QWidgetAction

from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import button, column, form, panel, row

_STEPS = 100


def tone_curve(brightness: float, contrast: float) -> np.ndarray:
    """(256,) uint8, for settings from -1 to 1. Brightness is a gamma, which opens shadows and keeps highlights."""
    levels = (np.arange(256) / 255) ** (3.0**-brightness)
    return np.round(255 * np.clip((levels - 0.5) * 3.0**contrast + 0.5, 0, 1)).astype(np.uint8)


class TonesMenu(QMenu):
    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__(parent)
        self.state = state
        self.brightness, self.contrast = QSlider(Qt.Orientation.Horizontal), QSlider(Qt.Orientation.Horizontal)
        for slider in (self.brightness, self.contrast):
            slider.setRange(-_STEPS, _STEPS)
            slider.setMinimumWidth(160)
            slider.valueChanged.connect(self._apply)
        sliders = form(("Brightness", self.brightness), ("Contrast", self.contrast))
        holder = QWidgetAction(self)
        holder.setDefaultWidget(panel(column(sliders, row(None, button("Reset", self._reset)), margin=8)))
        self.addAction(holder)

    def _apply(self) -> None:
        settings = self.brightness.value() / _STEPS, self.contrast.value() / _STEPS
        self.state.change_display(tones=tone_curve(*settings) if any(settings) else None)

    def _reset(self) -> None:
        self.brightness.setValue(0)
        self.contrast.setValue(0)
