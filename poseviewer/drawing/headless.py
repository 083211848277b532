"""Drawing where there is no window, and perhaps no display."""

from functools import cache

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QApplication


@cache
def ensure_application() -> QCoreApplication:
    """Fonts and plots need an application. Unless the window has made one, this makes one that shows nothing."""
    return QApplication.instance() or QApplication(["poseviewer", "-platform", "offscreen"])
