"""Start the window."""

import ctypes
import logging
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtWidgets import QApplication

from poseviewer import __version__
from poseviewer.drawing.palette import DARK, PALETTES
from poseviewer.gui.preferences import preferences
from poseviewer.gui.status import log_path
from poseviewer.gui.theme import apply_theme
from poseviewer.gui.window import MainWindow

# Each call into Qt gives the GIL away, and busy background work would keep it for 5 ms every time.
_GIL_SWITCH_SECONDS = 0.0001
_M_ARENA_MAX = -8


def create_application() -> QApplication:
    existing = QApplication.instance()
    application = existing if isinstance(existing, QApplication) else QApplication(sys.argv[:1])
    application.setApplicationName("poseviewer")
    application.setApplicationVersion(__version__)
    apply_theme(application, PALETTES.get(str(preferences().value("theme")), DARK))
    sys.setswitchinterval(_GIL_SWITCH_SECONDS)
    if sys.platform == "linux":
        # glibc gives each thread a heap that seldom shrinks, so the frame cache would take several times its limit.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    return application


def run_window(paths: list[Path]) -> int:
    log_path().parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(log_path(), maxBytes=2**20, backupCount=1, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(name)s %(message)s")
    application = create_application()
    window = MainWindow()
    sys.excepthook = lambda _kind, error, _trace: window.state.jobs.post(window.errors.report, error)
    window.show()
    if paths:
        window.open_paths(paths)
    return application.exec()
